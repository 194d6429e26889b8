"""Statements as predicates, and the searches for their counterexamples."""
