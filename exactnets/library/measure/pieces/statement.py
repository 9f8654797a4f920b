"""The number of a network's pieces on a box."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from sys import maxsize

from exactnets.library.measure.definitions.bounds import (
    PARAMETERS,
    add_enclosure_conditions,
    begin_measurement,
)
from exactnets.library.measure.definitions.interval_bounds import compute_interval_bounds
from exactnets.trusted.analysis.pieces import (
    AffinePiece,
    compute_centroid,
    count_free_dimensions,
    enumerate_pieces,
)
from exactnets.trusted.base.validators import Box, Vector, allow_none, expect_integer, parse_object
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Statement


def group_collinear_pieces(pieces: Iterable[AffinePiece]) -> Iterator[list[AffinePiece]]:
    """Greedily group consecutive `pieces` of a line into maximal intervals on which the network is affine."""
    group: list[AffinePiece] = []
    reference = None  # a full-dimensional piece of the group, or else its single point
    for piece in pieces:
        if reference is not None:
            tested, other = (piece, reference) if reference.cell.is_full_dimensional else (reference, piece)
            if any(tested.find_differences(other.outputs)):
                yield group
                group = []
        reference = piece if piece.cell.is_full_dimensional or not group else reference
        group.append(piece)
    if group:
        yield group


def get_piece_representatives(pieces: Iterable[AffinePiece], box: Box) -> list[Vector]:
    """Return one point for each counted piece: its left end on a line, and otherwise an interior point."""
    if count_free_dimensions(box) > 1:
        return [compute_centroid(cell.vertices)[1:] for cell, _ in pieces if cell.is_full_dimensional]
    return [
        min(vertex.point for vertex in group[0].cell.vertices)[1:] for group in group_collinear_pieces(pieces)
    ]


def encode_claims(problem: Problem, box: Box, low: Fraction, high: Fraction | None) -> None:
    network = begin_measurement(problem, box, low, high)
    witness = parse_object(problem.witness, "witness", ["cells"])
    cell_limit = allow_none(expect_integer(0, maxsize))(witness["cells"], "witness.cells")
    points = tuple(get_piece_representatives(islice(enumerate_pieces(network, box), cell_limit), box))
    problem.figures["points"] = points
    proved_high = None
    if cell_limit is None:  # every cell was enumerated
        proved_high = len(points)
    elif high is not None:
        proved_high = compute_interval_bounds(network, box).pieces
    add_enclosure_conditions(problem, low, high, max(len(points), 1), proved_high)
    problem.figures["counts"] = (
        "activation regions" if count_free_dimensions(box) > 1 else "maximal affine pieces"
    )


STATEMENT = Statement(
    "The pieces of a network",
    "On the `box`, the network has from `low` to `high` pieces. Where one input varies, they are its maximal "
    "affine pieces. Where more do, they are its activation regions that have an interior.",
    PARAMETERS,
    encode_claims,
)
