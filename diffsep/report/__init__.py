"""Results as terminal text, JSON, graph formats, pictures and pages."""
