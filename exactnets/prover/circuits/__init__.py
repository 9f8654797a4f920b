"""Structural analysis of circuits and goals. Nothing here writes a proof step."""
