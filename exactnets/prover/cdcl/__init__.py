"""Conflict-driven clause learning, with a theory of thresholds for circuits of maxima and minima.

To refute a > b, compare every term with a threshold between the two. A maximum reaches the threshold if one
operand does, and a minimum if both do, so the circuit becomes Boolean: this is the zero-one principle of
sorting networks. Each learned clause that the refutation depends on becomes a lemma of the proof.
"""
