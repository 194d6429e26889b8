"""A survey as text, tables, JSON, a heat map and a page."""
