"""Tactics, one module or package each. A tactic imports `protocol` and `combinators`, but no other tactic."""
