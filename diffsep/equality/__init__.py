"""Tests of whether a measure of dependence is equal in two environments."""
