"""Equivalence checking, as for Boolean circuits: a duplicate gate is rewritten in terms of the others."""
