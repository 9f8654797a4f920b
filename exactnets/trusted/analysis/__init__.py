"""Rigorous numerics: interval enclosures of real functions, and bounds on an L^p error."""
