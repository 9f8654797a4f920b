"""Lemma 7, as in Section B.5: change to a basis that begins with a, apply ReLU, and change back."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.geometry import compute_inner_product
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.kernel.forms import ZERO, AffineForm, compute_dot_product


class ProjectionLayers(NamedTuple):
    """The gates and the outputs of a projection.

    A layer's first gate is relu(a.x + b). Its other gates are active for every x in the box.
    """

    gates: list[AffineForm]
    outputs: list[AffineForm]


def append_projection(
    net: DenseBuilder, x: Sequence[AffineForm], a: Vector, b: Fraction, c: Vector, box: Box
) -> ProjectionLayers:
    """Append a layer that fixes a.x + b >= 0, and projects the rest of `box` along `c` onto a.x + b = 0."""
    j = max(range(len(c)), key=lambda i: abs(c[i]))
    other_axes = [i for i in range(len(c)) if i != j]
    # The rows e_i - (c_i/c_j) e_j are a basis of the hyperplane c.x = 0, and adding K makes them >= 0.
    slopes = {i: c[i] / c[j] for i in other_axes}
    K = {i: slope * box[j][1 if slope > 0 else 0] - box[i][0] for i, slope in slopes.items()}
    gates = net.layer(compute_dot_product(a, x) + b, *[x[i] - x[j] * slopes[i] + K[i] for i in other_axes])
    transverse = [gate - K[i] for i, gate in zip(other_axes, gates[1:], strict=True)]
    transverse.insert(j, ZERO)
    distance = (gates[0] - b - compute_dot_product(a, transverse)) / compute_inner_product(a, c)
    return ProjectionLayers(gates, [w + distance * c_i for w, c_i in zip(transverse, c, strict=True)])


def build_construction(a: Vector, b: Fraction, c: Vector, box: Box) -> Construction:
    net = DenseBuilder(len(a))
    f = append_projection(net, net.x, a, b, c, box)

    def prove_claims(outline: Outline) -> None:
        outline.claim("the half-space stays fixed", [f.gates, outline.y])
        outline.claim("the rest is projected along c", [f.gates, outline.y])

    return Construction(net.finish(*f.outputs), prove_claims)


LIBRARY_ENTRY = LibraryEntry(build_construction)
