"""The outcome of a trial as text, JSON and a page."""
