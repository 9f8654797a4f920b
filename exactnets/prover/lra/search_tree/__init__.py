"""A tree of case splits whose nodes can be suspended and resumed in any order.

`node` holds the constraints of one case, `phase_propagation` opens gates in it, and `leaf_check` closes it.
"""
