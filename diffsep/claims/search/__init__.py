"""Going through a scope of structures, and shrinking what is found."""
