"""Results for a paper: TikZ figures, formulas and tables, in a document that compiles as it is."""
