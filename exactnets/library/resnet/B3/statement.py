"""Definition B.3: a grid indicator function, and the adjustment that sets each level to a value."""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.library.resnet.definitions.grid import (
    PARAMETERS,
    Knots,
    NestedValues,
    check_grid_hypotheses,
    claim_plateaus,
    enumerate_cells,
    flatten_values,
    get_cell_names,
    run_one_neuron_resnet,
)
from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.kernel.forms import between
from exactnets.trusted.networks.affine import AffineMap, build_affine_form
from exactnets.trusted.networks.residual import ResidualBlock, ResidualNetwork
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import SatisfiesConstraints, make_coordinate_forms
from exactnets.trusted.specification.statement import Statement

MAX_BLOCK_EVALUATIONS = 20_000_000  # each level takes one evaluation of the network


def build_adjustment(levels: Sequence[Fraction], values: Sequence[Fraction], H: Fraction) -> ResidualNetwork:
    """Return the ResNet that maps each of `levels` to its entry of `values`.

    With g_0 = H < g_1 < ... < g_K, it adds (h_k - g_k)/(g_k - g_(k-1)) * relu(R - g_(k-1)) for k = K, ..., 1.
    """
    blocks, previous_level, unit_weight = [], H, [Fraction(1)]
    for g, h in sorted(zip(levels, values, strict=True)):
        blocks.append(
            ResidualBlock(build_affine_form(unit_weight, -previous_level), ((h - g) / (g - previous_level),))
        )
        previous_level = g
    return ResidualNetwork(blocks[::-1], AffineMap(1, (build_affine_form(unit_weight, Fraction(0)),)))


def encode_claims(problem: Problem, knots: Knots, values: NestedValues, delta: Fraction) -> None:
    h = flatten_values(values, knots)
    x, y = run_one_neuron_resnet(problem, len(knots))
    check_limit(len(h) * problem.network.depth, MAX_BLOCK_EVALUATIONS, "cells times blocks")
    levels = []
    for cell in enumerate_cells(knots):
        levels.append(problem.network([(a + b) / 2 for a, b in cell])[0])
    claim_plateaus(problem, x, y, knots, levels, delta)
    problem.require_distinct("the levels", [(level,) for level in levels])
    problem.figures["levels"] = levels

    H = max(map(abs, h))
    exceeds_H = SatisfiesConstraints(tuple(levels), [g > H for g in make_coordinate_forms(len(levels))])
    problem.add_necessary_condition(
        f"every level above H = {abbreviate_rational(H)}",
        exceeds_H,
        f"the lowest {abbreviate_rational(min(levels))}",
    )
    in_range = between(-H, y, max(levels))
    problem.add_claim("from -H to the top level", [], in_range)
    if all(
        condition.holds for condition in problem.conditions
    ):  # otherwise a side condition already refutes it
        (z,) = problem.run_network(build_adjustment(levels, h, H), [y], "z")
        problem.add_claim("adjusted: zero", [y.equals(0)], [z.equals(0)])
        for name, level, value in zip(get_cell_names(knots), levels, h, strict=True):
            problem.add_claim(f"adjusted: {name}", [y.equals(level)], [z.equals(value)])
        problem.add_claim("adjusted: the bound", in_range, between(-H, z, H))


STATEMENT = Statement(
    "Grid indicator functions, and their adjustment",
    "A ResNet g with one neuron a block is a grid indicator function: it is 0 outside the grid and a "
    "constant g_k on the delta-interior of each cell, and these levels are distinct. It can be adjusted: "
    "every level exceeds H = max |h_k|, and g lies from -H to its top level. One more block a cell then "
    "gives a z that is 0 outside, is h_k on each interior, and has -H <= z <= H.",
    PARAMETERS,
    encode_claims,
    check_grid_hypotheses,
)
