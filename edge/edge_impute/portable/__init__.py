"""Imputers written in the subset that NumPy and MicroPython's ulab share."""
