"""Simplifies a circuit inside one case of a proof, by fixing phases and merging proportional ReLUs."""
