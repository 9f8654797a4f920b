"""Measurements: bounds on a quantity of any network over a box. Each is a statement with no construction."""
