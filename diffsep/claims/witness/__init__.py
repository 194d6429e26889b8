"""A violation as something that a reader can check."""
