"""Claims, the questions that they may ask, and the built-in ones."""
