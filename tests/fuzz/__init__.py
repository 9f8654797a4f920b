"""Seeded fuzzing of every input parser, under time and memory limits. Run `python -m tests.fuzz`."""
