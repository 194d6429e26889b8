"""The tests on the rows that each suspected change must pass."""
