"""Searches for the difference graph, its orientation, and the result."""
