"""Least squares, robust errors, contrasts and false discovery rates, on plain arrays."""
