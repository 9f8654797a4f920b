"""The Lipschitz constant of a network on a box, with the max-norm on both sides."""

from collections.abc import Iterator
from fractions import Fraction

from exactnets.library.measure.definitions.bounds import (
    PARAMETERS,
    add_enclosure_conditions,
    begin_measurement,
    read_witness_points,
)
from exactnets.library.measure.definitions.interval_bounds import compute_interval_bounds
from exactnets.trusted.analysis.pieces import AffinePiece, enumerate_pieces
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Box, Vector, expect_choice, parse_object
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement


class DiscontinuousNetwork(BadInput):
    """The network is not continuous on the box."""


def compute_slope(form: AffineForm) -> Fraction:
    """Return the Lipschitz constant of the affine function `form` in the max-norm."""
    return Fraction(sum(abs(weight) for variable, weight in form.row.items() if variable), form.denominator)


def compute_difference_quotient(network: Network, a: Vector, b: Vector) -> Fraction:
    """Return |f(a) - f(b)| / |a - b| in the max-norm, or 0 if a equals b."""
    output_distance = max(abs(p - q) for p, q in zip(network(a), network(b), strict=True))
    input_distance = max(abs(p - q) for p, q in zip(a, b, strict=True))
    return output_distance / (input_distance or 1)


def _check_continuous_on_closure(network: Network, box: Box, piece: AffinePiece) -> None:
    """Raise `DiscontinuousNetwork` unless the piece's affine map also holds on its cell's open facets."""
    for boundary_piece in enumerate_pieces(network, box, piece.cell._replace(open_facets=0)):
        for point in boundary_piece.find_differences(piece.outputs):
            coordinates = ", ".join(map(abbreviate_rational, point))
            raise DiscontinuousNetwork(
                f"the network jumps at ({coordinates}), so it has no Lipschitz constant on the box"
            )


def enumerate_continuous_pieces(network: Network, box: Box) -> Iterator[AffinePiece]:
    """Yield the full-dimensional pieces of `network`, and check that it is continuous on `box`.

    They are dense in the box, so the Lipschitz constant of a continuous network is their maximum slope.
    """
    circuit, _ = network.lowered
    may_jump = not {GateKind.STEP, GateKind.FLOOR}.isdisjoint(circuit.kinds)
    for piece in enumerate_pieces(network, box):
        if may_jump and piece.cell.open_facets:
            _check_continuous_on_closure(network, box, piece)
        if piece.cell.is_full_dimensional:
            yield piece


def encode_claims(problem: Problem, box: Box, low: Fraction, high: Fraction | None) -> None:
    network = begin_measurement(problem, box, low, high)
    witness = parse_object(problem.witness, "witness", ["by", "points"])
    points = problem.figures["points"] = read_witness_points(witness, box)
    proved_high: Fraction | None = None
    if expect_choice("pieces", "intervals")(witness["by"], "witness.by") == "pieces":
        pieces = enumerate_continuous_pieces(network, box)
        proved_high = max(compute_slope(output) for piece in pieces for output in piece.outputs)
    elif high is not None:
        proved_high = compute_interval_bounds(network, box).lipschitz
    add_enclosure_conditions(problem, low, high, compute_difference_quotient(network, *points), proved_high)


STATEMENT = Statement(
    "The Lipschitz constant of a network",
    "The supremum of |f(a) - f(b)| / |a - b| over the `box`, in the max-norm, is from `low` to `high`.",
    PARAMETERS,
    encode_claims,
)
