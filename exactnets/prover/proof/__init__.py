"""Proofs as data: typed steps and hints, and the code that builds, translates and trims them."""
