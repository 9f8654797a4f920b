"""Exact evaluation at chosen points, to find counterexamples and to filter conjectures."""
