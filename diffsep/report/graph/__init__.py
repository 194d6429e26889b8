"""A difference graph as text, JSON, exports, pictures and a page."""
