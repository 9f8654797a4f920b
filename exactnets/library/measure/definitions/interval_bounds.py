"""Bounds on a network over a box by interval arithmetic, for when it has too many pieces to enumerate."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from math import comb, floor
from typing import NamedTuple

from exactnets.trusted.analysis.intervals import (
    MAX_EXPONENT,
    ONE_INTERVAL,
    ZERO_INTERVAL,
    Interval,
    enclose_form,
    get_endpoints,
    make_interval,
    maximum,
    round_outward,
    round_up,
)
from exactnets.trusted.analysis.pieces import count_free_dimensions
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import Box
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.network import Network

PRECISION_BITS = 64


class NetworkIntervalBounds(NamedTuple):
    """The range of each output, and upper bounds on the Lipschitz constant and on the number of pieces.

    A bound is None if it is at least 2^MAX_EXPONENT. `lipschitz` is also None if the network may jump.
    """

    ranges: list[tuple[Fraction, Fraction]]
    lipschitz: Fraction | None
    pieces: int | None


def _bound_piece_count(hyperplane_counts: Iterable[int], dimension: int, may_jump: bool) -> int | None:
    """Return an upper bound on the number of pieces, given the number of hyperplanes at each level.

    On a region where all earlier levels are affine, n hyperplanes leave at most the sum over j <= dimension
    of C(n, j) regions. On a line, each jump may also leave a single point that is a piece of its own.
    """
    limit, piece_count = 1 << MAX_EXPONENT, 1
    for n in hyperplane_counts:
        if may_jump and dimension == 1:
            region_count = 2 * n + 1
        else:
            region_count = sum(comb(n, j) for j in range(min(dimension, n) + 1))
        piece_count = min(piece_count * region_count, limit)
    return piece_count if piece_count < limit else None


def compute_interval_bounds(network: Network, box: Box) -> NetworkIntervalBounds:
    """Bound `network` on `box` in one forward pass. All rounding is outward."""
    circuit, outputs = network.lowered
    # For each variable: its range, its Lipschitz constant in the max-norm, and its depth in nonlinear gates.
    intervals = [ONE_INTERVAL, *[make_interval(low, high) for low, high in box]]
    slopes = [Fraction(0), *[Fraction(low < high) for low, high in box]]
    levels = [0] * len(intervals)
    hyperplanes_by_level = Counter[int]()
    may_jump = False

    def bound_form(form: AffineForm) -> tuple[Interval, Fraction]:
        absolute = AffineForm(
            {variable: abs(weight) for variable, weight in form.row.items()}, form.denominator
        )
        slope = absolute.evaluate_at(slopes)
        if slope.denominator.bit_length() > PRECISION_BITS:
            slope = round_up(slope, PRECISION_BITS)
        return round_outward(enclose_form(form, intervals.__getitem__), PRECISION_BITS), slope

    for gate in range(len(intervals), len(circuit)):
        kind, argument = circuit.kinds[gate], circuit.arguments[gate]
        interval, slope = bound_form(argument)
        low, high = get_endpoints(interval)
        hyperplane_count = 0
        if kind is GateKind.RELU:
            interval = maximum(interval, ZERO_INTERVAL)
            slope = slope if high > 0 else Fraction(0)
            hyperplane_count = int(low < 0 < high)
        elif kind in (GateKind.STEP, GateKind.FLOOR):
            min_value, max_value = (
                floor(end) if kind is GateKind.FLOOR else int(end >= 0) for end in (low, high)
            )
            interval, slope = make_interval(min_value, max_value), Fraction(0)
            hyperplane_count = max_value - min_value
            may_jump = may_jump or min_value < max_value
        elif kind is not GateKind.LINEAR:
            raise BadInput(f"a {kind} gate is not piecewise affine")
        level = max([levels[variable] for variable in argument.row], default=0) + (
            kind is not GateKind.LINEAR
        )
        intervals.append(interval)
        slopes.append(slope)
        levels.append(level)
        hyperplanes_by_level[level] += hyperplane_count

    output_bounds = [bound_form(output) for output in outputs]
    max_slope = max(slope for _, slope in output_bounds)
    return NetworkIntervalBounds(
        ranges=[get_endpoints(interval) for interval, _ in output_bounds],
        lipschitz=None if may_jump or max_slope >= 1 << MAX_EXPONENT else max_slope,
        pieces=_bound_piece_count(hyperplanes_by_level.values(), count_free_dimensions(box), may_jump),
    )
