"""Reads amounts, dates and terms as pages write them. Pure."""
