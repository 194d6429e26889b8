"""LDiffPC and IDI, which search the conditioning sets for one that makes a pair's measure equal."""
