"""Two linear structural causal models on one causal order: notation, examples and simulation."""
