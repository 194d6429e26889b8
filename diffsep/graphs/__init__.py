"""Reachability, ancestors and Meek's rules on plain adjacency, so that they also run on an edited graph."""
