"""Symbolic execution of deep, narrow circuits: advance paths layer by layer, and merge those that rejoin.

`layers` partitions the circuit, and finds the few linear forms that are live across each cut between two
layers. `summaries` lets a path skip layers that earlier paths executed in the same phases. Paths that must
split at the same layer are projected (`polyhedra`) and merged (`merging`). Each merged state becomes a lemma:
the conclusions follow from this state.
"""
