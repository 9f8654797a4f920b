"""Expands hints into proof steps, at once or only when a finished proof needs them."""
