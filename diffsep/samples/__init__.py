"""From tables to two aligned, checked samples, and from those to their moments."""
