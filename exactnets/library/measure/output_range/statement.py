"""The least and the greatest value of a network on a box."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.library.measure.definitions.bounds import (
    PARAMETERS,
    add_enclosure_conditions,
    begin_measurement,
    read_witness_points,
)
from exactnets.library.measure.definitions.interval_bounds import compute_interval_bounds
from exactnets.trusted.analysis.pieces import AffinePiece, compute_centroid, enumerate_pieces
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import parse_rational
from exactnets.trusted.base.validators import (
    MAX_ITEMS,
    Box,
    Vector,
    allow_none,
    expect_choice,
    expect_integer,
    parse_object,
)
from exactnets.trusted.kernel.forms import between, constrain_to_box
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement

read_output = allow_none(expect_integer(1, MAX_ITEMS))


class Extremum(NamedTuple):
    """An infimum or a supremum. If it is not `attained`, it is a limit of the network's values at `point`."""

    value: Fraction
    attained: bool
    point: Vector


def select_outputs(network: Network, output: int | None) -> range:
    """Return the indices of all outputs, or that of the one numbered `output` from 1."""
    if output is not None and output > network.outputs:
        raise BadInput(f"output is {output}, but the network has {network.outputs} outputs")
    return range(network.outputs) if output is None else range(output - 1, output)


def find_extrema(pieces: Iterable[AffinePiece], outputs: Sequence[int]) -> list[Extremum]:
    """Return the infimum and the supremum of `outputs`. On a cell, an affine map has both at vertices."""
    best: dict[int, Extremum] = {}
    for cell, forms in pieces:
        for y, sign in [(forms[j], sign) for j in outputs for sign in (-1, 1)]:
            value = sign * max(sign * y.evaluate_at(vertex.point) for vertex in cell.vertices)
            attained = cell.intersects_face(face := cell.select_face(y, value))
            if sign not in best or (sign * value, attained) > (sign * best[sign].value, best[sign].attained):
                best[sign] = Extremum(value, attained, compute_centroid(face)[1:])
    return [best[-1], best[1]]


def _evaluate_witness_points(network: Network, points: Sequence[Vector], indices: range) -> list[Extremum]:
    """Return the minimum of the selected outputs at the first point, and their maximum at the second."""
    low_point, high_point = points
    return [
        Extremum(min(network(low_point)[indices.start : indices.stop]), True, low_point),
        Extremum(max(network(high_point)[indices.start : indices.stop]), True, high_point),
    ]


def encode_claims(problem: Problem, box: Box, low: Fraction, high: Fraction, output: int | None) -> None:
    network = begin_measurement(problem, box, low, high)
    witness = parse_object(problem.witness, "witness", ["by"], ["points"])
    indices = select_outputs(network, output)
    method = expect_choice("pieces", "proof", "intervals")(witness["by"], "witness.by")
    if method == "pieces":
        minimum, maximum = find_extrema(enumerate_pieces(network, box), indices)
        add_enclosure_conditions(problem, low, high, minimum.value, maximum.value)
    elif method == "proof":
        minimum, maximum = _evaluate_witness_points(network, read_witness_points(witness, box), indices)
        x = problem.add_inputs(network.inputs)
        y = problem.run_network(network, x)
        in_range = [bound for index in indices for bound in between(low, y[index], high)]
        problem.add_claim("the range", constrain_to_box(x, box), in_range)
    else:
        minimum, maximum = _evaluate_witness_points(network, read_witness_points(witness, box), indices)
        lows, highs = zip(
            *compute_interval_bounds(network, box).ranges[indices.start : indices.stop], strict=True
        )
        add_enclosure_conditions(problem, low, high, min(lows), max(highs))
    problem.figures.update(
        values=(minimum.value, maximum.value),
        points=(minimum.point, maximum.point),
        attained=(minimum.attained and minimum.value == low, maximum.attained and maximum.value == high),
        finished=(minimum.value, maximum.value) == (low, high),
    )


STATEMENT = Statement(
    "The range of a network",
    "At every point of the `box`, each output of the network, or the one numbered `output`, is from "
    "`low` to `high`.",
    [
        *PARAMETERS[:2],
        Parameter("high", parse_rational, None, "the upper bound"),
        Parameter("output", read_output, None, "one output, counted from 1"),
    ],
    encode_claims,
)
