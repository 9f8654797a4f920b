"""Searches for proofs and counterexamples. It is not trusted: the kernel replays every proof that it finds.

docs/design.md has the map of its packages.
"""
