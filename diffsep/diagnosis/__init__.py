"""Algebra and graphs side by side: explanations and the faithfulness audit."""
