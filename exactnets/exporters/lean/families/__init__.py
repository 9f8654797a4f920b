"""The export of a family's certificate: theorems for all parameters, whose inductions Lean checks."""
