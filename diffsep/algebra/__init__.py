"""Exact covariances and coefficients, and the exact equality oracle."""
