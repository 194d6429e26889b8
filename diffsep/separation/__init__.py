"""Graphical criteria: diff-separation with its paths, and the invariance criterion."""
