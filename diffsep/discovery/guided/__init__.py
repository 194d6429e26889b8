"""The default method: learn the shared causal order, then test each coefficient given the parents."""
