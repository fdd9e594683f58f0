"""Shares pages out among this process, child processes and Dask workers."""
