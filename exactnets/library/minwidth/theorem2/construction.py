"""Theorem 2, as in Section D.2: the network of Theorem 1, with Lemma 23's network for each ReLU."""

from dataclasses import replace
from fractions import Fraction
from typing import cast

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.approximation_goal import create_goal
from exactnets.library.minwidth.definitions.substitution import substitute_activation
from exactnets.library.minwidth.lemma4.construction import build_approximant
from exactnets.library.minwidth.lemma4.refutation import find_refutation
from exactnets.library.minwidth.lemma23.scale_selection import choose_n
from exactnets.library.minwidth.theorem1.construction import build_lower_bound_witness
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Value

from .statement import bound_activation_error

ERRATA = [
    "For ELU and SELU with alpha > 1, standard SELU included, the iterates of Lemma 23 do not converge to "
    "ReLU. For ELU, CELU and SELU each ReLU becomes phi(n*x)/(lam*n)."
]
ACTIVATION_ERROR_FRACTION = Fraction(1, 256)  # of eps; halving it costs one more bit of n


def build_construction(
    encoder: str | None, narrow: Network | str | None, **parameters: Value
) -> Construction:
    goal = create_goal("dense", parameters)
    lower_witness = build_lower_bound_witness(narrow, goal)
    relu = build_approximant(replace(goal, eps=goal.eps * (1 - ACTIVATION_ERROR_FRACTION)), encoder)
    f, phi = cast(DenseNetwork, relu.network), goal.activation
    max_error = goal.eps * ACTIVATION_ERROR_FRACTION * Fraction(9, 10)  # the bounds are rounded up
    n = choose_n(phi, lambda n: bound_activation_error(f, phi, n, goal.box, goal.p), max_error, f.depth)
    witness = {"original": f, "n": Fraction(n), "approximation": relu.witness}
    return Construction(substitute_activation(f, phi, n), relu.outline, witness | lower_witness)


LIBRARY_ENTRY = LibraryEntry(build_construction, ERRATA, find_refutation=find_refutation)
