"""The search for the causal order that both environments share."""
