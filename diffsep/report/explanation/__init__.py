"""A model, an explanation or an audit as text, JSON, pictures and a page."""
