"""Exception types, exact rational numbers, strict JSON parsing and validators for input values."""
