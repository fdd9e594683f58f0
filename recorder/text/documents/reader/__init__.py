"""The program that reads PDFs and pictures, in a process of its own.

PDFium aborts when it runs out of memory, and a few kilobytes can ask it for gigabytes or hours. In another
process, that costs the text and not the capture. So that it starts quickly, it imports none of the models.
"""
