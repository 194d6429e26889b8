"""The answers to a claim's questions, for one model or for a whole batch of structures."""
