"""Proposition C.1: a grid indicator function, and then the adjustment of its levels."""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.builders.construction import Construction
from exactnets.builders.residual import ResidualBuilder
from exactnets.library.entry import LibraryEntry, PublishedVariant
from exactnets.library.resnet.definitions.grid import Knots, NestedValues, flatten_values
from exactnets.library.resnet.steps.clauses import prove_plateaus
from exactnets.library.resnet.steps.indicator import GridStepFunction
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.validators import Vector

ERRATA = [
    'The paper adjusts "as in the one-dimensional case", but the levels are no longer (k+1)H. For the one '
    "cell [0, 1]^2 with h = -1 and delta = 1/4, equation (4) gives 0 at (1/2, 1/2). Sort the levels "
    "g_1 < ... < g_K, put g_0 = H, and for k = K, ..., 1 add "
    "(h_k - g_k)/(g_k - g_(k-1)) * relu(R - g_(k-1)).",
    "The proof needs trapezoids of heights t_1 < t_2 < ..., which B.1 does not build. With t_0 = t_1, start "
    "with the slope -t_0/delta, flip by 1 + t_(m+1)/t_m, fold at t_(m+1)*width/(2*delta), cap at t_(m+1).",
    "The paper divides by H = max |h|. For h = 0 the levels are laid out as for H = 1. Cells are half-open.",
]


def build_step_network(
    knots: Knots, h: Sequence[Fraction], delta: Fraction, as_printed: bool = False
) -> Construction:
    """Return the ResNet for the flat list of values `h`, with the outline of its three clauses."""
    net = ResidualBuilder(len(knots))
    R = GridStepFunction(net, knots, h, delta, as_printed)
    probes: list[Vector] = [tuple((axis[0] + axis[1]) / 2 for axis in knots)]

    def write_outline(outline: Outline) -> None:
        facts = R.prove_facts(outline)
        probes.extend(prove_plateaus(outline, facts, knots, delta))
        outline.claim("the bound", [facts.bounded, outline.y])

    return Construction(net.finish(R.output), write_outline, probes=probes)


def build_construction(knots: Knots, values: NestedValues, delta: Fraction) -> Construction:
    return build_step_network(knots, flatten_values(values, knots), delta)


def build_as_printed(knots: Knots, values: NestedValues, delta: Fraction) -> Construction:
    return build_step_network(knots, flatten_values(values, knots), delta, as_printed=True)


LIBRARY_ENTRY = LibraryEntry(
    build_construction,
    ERRATA,
    published_variant=PublishedVariant(
        build_as_printed, {"knots": [[0, 1], [0, 1]], "values": [[-1]], "delta": "1/4"}
    ),
)
