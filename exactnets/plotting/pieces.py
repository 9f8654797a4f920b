"""A network drawn from its exact pieces: its graph over a line, and its regions in a plane."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice, pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from exactnets.trusted.analysis.pieces import AffinePiece, compute_centroid, enumerate_pieces
from exactnets.trusted.base.validators import Box
from exactnets.trusted.networks.network import Network

from .canvas import BLUE, to_float_array
from .sampling import Array

# The limit on weights times pieces in one picture. A count, unlike a timeout, keeps pictures reproducible.
PIECE_BUDGET = 400_000
MAX_MARKED_JUMPS = 64  # with more, the endpoints of jumps are not marked


def collect_pieces(network: Network, box: Box, budget: int = PIECE_BUDGET) -> list[AffinePiece] | None:
    """Return the exact pieces of `network` on `box`, or None if it has none or they exceed `budget`."""
    if not network.activation.is_exact or network.kind in ("rnn", "brnn"):
        return None
    max_count = budget // sum(len(argument.row) + 1 for argument in network.lowered[0].arguments)
    pieces = list(islice(enumerate_pieces(network, box), max_count + 1)) if max_count else []
    return pieces if 0 < len(pieces) <= max_count else None


def draw_exact_graph(
    axes: Axes,
    pieces: Sequence[AffinePiece],
    input_index: int,
    output_index: int,
    label: str,
    colour: str = BLUE,
) -> None:
    """Plot one output against one input. At a jump, a filled dot marks the value and a hollow dot a limit."""
    endpoints: list[tuple[Fraction, Fraction, bool]] = []
    for cell, outputs in pieces:
        for vertex in min(cell.vertices), max(cell.vertices):
            endpoints.append(
                (
                    vertex.point[input_index + 1],
                    outputs[output_index].evaluate_at(vertex.point),
                    cell.intersects_face([vertex]),
                )
            )
    line, jumps = [to_float_array(endpoints[0][:2])], []
    for before, after in pairwise(endpoints):
        if before[0] == after[0] and before[1] != after[1]:
            line.append(np.full(2, np.nan))
            jumps.append((before, after))
        line.append(to_float_array(after[:2]))
    axes.plot(*np.array(line).T, color=colour, label=label, linewidth=1.4 if len(pieces) < 200 else 0.3)
    for is_value, face in [(False, "white"), (True, colour)] if len(jumps) <= MAX_MARKED_JUMPS else []:
        if dots := [end[:2] for jump in jumps for end in jump if end[2] == is_value]:
            axes.plot(*to_float_array(dots).T, "o", color=colour, mfc=face, ms=4, clip_on=False)


def _get_polygon(piece: AffinePiece, free_axes: Sequence[int]) -> Array:
    vertices = to_float_array([[vertex.point[i + 1] for i in free_axes] for vertex in piece.cell.vertices])
    x, y = (vertices - vertices.mean(axis=0)).T
    return vertices[np.argsort(np.arctan2(y, x))]


def draw_regions(
    axes: Axes, pieces: Sequence[AffinePiece], free_axes: Sequence[int], output_index: int | None = None
) -> PolyCollection:
    """Draw the boundaries of `pieces`. With `output_index`, colour each by that output at its centroid."""
    full_dimensional = [piece for piece in pieces if piece.cell.is_full_dimensional]
    polygons = PolyCollection(
        [_get_polygon(piece, free_axes) for piece in full_dimensional], edgecolors="white", linewidths=0.4
    )
    if output_index is None:
        polygons.set_facecolor("none")
    else:
        polygons.set_array(
            to_float_array(
                [
                    outputs[output_index].evaluate_at(compute_centroid(cell.vertices))
                    for cell, outputs in full_dimensional
                ]
            )
        )
    axes.add_collection(polygons)
    return polygons
