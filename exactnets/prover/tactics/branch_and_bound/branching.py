"""Choose how to split a subproblem: bisect an input, or fix the phase of a neuron."""

from fractions import Fraction
from math import frexp
from typing import NamedTuple

import numpy as np

from exactnets.trusted.kernel.forms import Constraint, Row, scale_row

from .float_model import FloatArray
from .lp_relaxation import RelaxationSolution
from .references import BoxFace, ConstraintReference
from .subproblem import BoundOrigin, Subproblem

MAX_BISECTION_DEPTH = 60  # past this depth only neurons are split, so that every branch terminates
MIN_INPUT_SHARE = 0.08  # of the relaxation's gap, which an input must cause to be bisected
MIN_NEURONS_PER_INPUT = 3  # with at most this many unstable neurons for each free input, none is bisected


class BranchingDecision(NamedTuple):
    """The first of `children` assumes `row >= 0`, and the second `row < 0`."""

    row: Row
    assumptions: tuple[ConstraintReference, ConstraintReference]
    children: tuple[Subproblem, Subproblem]


def _make_assumptions(row: Row) -> tuple[ConstraintReference, ConstraintReference]:
    return ConstraintReference(Constraint(row, ">=")), ConstraintReference(
        Constraint(scale_row(row, -1), ">")
    )


def _bisect_input(parent: Subproblem, index: int) -> BranchingDecision:
    low, high = (faces[index].value for faces in parent.box)
    grid = Fraction(2) ** (frexp(parent.radius[index])[1] - 8)
    middle = round((low + high) / 2 / grid) * grid
    row = {parent.model.inputs[index]: middle.denominator} | ({0: -middle.numerator} if middle else {})
    assumptions, children = _make_assumptions(row), []
    for side, assumption in enumerate(assumptions):
        box = parent.box[0].copy(), parent.box[1].copy()
        box[side][index] = BoxFace(middle, assumption)
        children.append(Subproblem(parent.model, box, parent))
    return BranchingDecision(row, assumptions, (children[0], children[1]))


def _split_phase(parent: Subproblem, gate: int) -> BranchingDecision:
    row = parent.model.circuit.arguments[gate].row
    assumptions = _make_assumptions(row)
    children = Subproblem(parent.model, parent.box, parent), Subproblem(parent.model, parent.box, parent)
    for side, (assumption, child) in enumerate(zip(assumptions, children, strict=True)):
        child.phase_splits = [*parent.phase_splits, assumption]
        child.bounds[side, gate], child.origins[side, gate] = 0, BoundOrigin(child, assumption)
    return BranchingDecision(row, assumptions, children)


def compute_input_shares(solution: RelaxationSolution, input_influence: FloatArray) -> FloatArray:
    """Return the share of the relaxation's gap that each input causes through the unstable neurons."""
    influence = input_influence[solution.neurons]
    shares = solution.gaps @ (influence / np.maximum(influence.sum(axis=1, keepdims=True), 1e-300))
    return np.asarray(shares / max(shares.sum(), 1e-300))


def select_split(
    subproblem: Subproblem, solution: RelaxationSolution, input_shares: FloatArray, is_tight: bool
) -> BranchingDecision:
    """Return the best split. If `is_tight`, the margin is about 0, and bisection would never terminate."""
    has_many_neurons = len(solution.neurons) > MIN_NEURONS_PER_INPUT * np.count_nonzero(subproblem.radius)
    may_bisect = subproblem.depth < MAX_BISECTION_DEPTH and has_many_neurons and not is_tight
    if may_bisect and input_shares.max(initial=0) >= MIN_INPUT_SHARE:
        return _bisect_input(subproblem, int(input_shares.argmax()))
    return _split_phase(subproblem, int(solution.neurons[solution.gaps.argmax()]))
