"""Propositions B.1 and C.1, and Definition B.3."""

import random
from fractions import Fraction
from itertools import accumulate, pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, check_lemma, verify
from tests.support.dense import TINY, rationals
from tests.support.residual import (
    append_blocks,
    build_resnet,
    create_residual_evaluator,
    get_blocks_and_output,
    perturb_block,
)

HALF = Fraction(1, 2)
TWO_CELLS = {"knots": [0, 1, 2], "values": [HALF, -1], "delta": "1/4"}


@st.composite
def grids(draw, d, most_cells):
    widths = [draw(st.lists(rationals(Fraction(1, 4), 2), min_size=1, max_size=most_cells)) for _ in range(d)]

    def values(axis):
        return draw(rationals()) if axis == d else [values(axis + 1) for _ in widths[axis]]

    delta = min(map(min, widths)) * draw(st.sampled_from([Fraction(49, 100), Fraction(1, 7), TINY]))
    knots = [list(accumulate(axis, initial=draw(rationals()))) for axis in widths]
    return {"knots": knots, "values": values(0), "delta": delta}


any_grid = st.one_of(grids(1, 4), grids(2, 3), grids(3, 2), grids(4, 1))


def list_axis_points(axis, delta):
    """Points of one axis, each with its cell: a number on an interior, else "band" or "outside"."""
    points = [(x, "outside") for x in (axis[0] - 10**9, axis[0] - TINY, axis[-1], axis[-1] + 10**9)]
    for k, (a, b) in enumerate(pairwise(axis)):
        points += [(x, k) for x in (a + delta, (a + b) / 2, b - delta)]
        points += [(x, "band") for x in (a, a + delta / 3, a + delta * (1 - TINY), b - delta / 7)]
    return points


def list_sample_points(knots, delta):
    """The centre of every cell, and a seeded choice from interiors, edges, bands and the outside."""
    rng, axes = random.Random(0), [list_axis_points(axis, delta) for axis in knots]
    centres = product(*[[((a + b) / 2, k) for k, (a, b) in enumerate(pairwise(axis))] for axis in knots])
    interiors = [[axis_point for axis_point in axis if type(axis_point[1]) is int] for axis in axes]
    others = [
        [axis_point if j == i else rng.choice(pool[j]) for j in range(len(axes))]
        for i, axis in enumerate(axes)
        for axis_point in axis
        for pool in (axes, interiors)
    ]
    return [tuple(zip(*point, strict=True)) for point in [*centres, *others]]


def get_cell_value(values, cell):
    return get_cell_value(values[cell[0]], cell[1:]) if cell else values


def compute_max_magnitude(values):
    return max(map(compute_max_magnitude, values)) if isinstance(values, list) else abs(values)


def check_three_clauses(result, knots, values, delta):
    assert result and result.network.width == 1
    R = create_residual_evaluator(result.network)
    for x, cell in list_sample_points(knots, delta):
        (y,) = R(*x)
        assert abs(y) <= compute_max_magnitude(values)
        if "outside" in cell:
            assert y == 0
        elif "band" not in cell:
            assert y == get_cell_value(values, cell)


@given(grids(1, 6))
def test_b1_agrees_with_the_paper(grid):
    (knots,), values, delta = grid.values()
    result = check_lemma("B1", knots=knots, values=values, delta=delta)
    check_three_clauses(result, **grid)
    assert result.error_bound == 4 * len(values) * delta * compute_max_magnitude(values)


@given(any_grid)
def test_c1_agrees_with_the_paper(grid):
    check_three_clauses(check_lemma("C1", **grid), **grid)


@pytest.mark.parametrize(
    "values", [[[0, 0], [0, 0]], [[-1, -2], [-3, -4]], [[5, 5], [5, 5]], [[7]], [0], [-1]]
)
def test_c1_takes_zero_negative_and_equal_values_and_one_cell(values):
    knots = [list(map(Fraction, range(len(values) + 1)))] * (2 if isinstance(values[0], list) else 1)
    grid = {"knots": knots, "values": values, "delta": Fraction(1, 4)}
    check_three_clauses(check_lemma("C1", **grid), **grid)
    assert check_lemma("B3", **grid)


def test_c1_bounds_the_error_by_the_bands():
    result = check_lemma("C1", knots=[[0, 1], [0, 1, 3]], values=[[1, -2]], delta="1/4")
    assert result.error_bound == 2 * 2 * (3 - HALF * 2)


@pytest.mark.parametrize(
    ("id", "parameters"),
    [
        ("B1", {"values": [1, 2, 3]}),
        ("C1", {"values": [[1, 2, 3], [4, 5, 6]]}),
        ("B1", {"knots": [0, 1, 5]}),
        ("C1", {"knots": [0, 1]}),
        ("C1", {"knots": [[0, 1, 2]] * 3}),
    ],
)
def test_the_defaults_fit_what_is_given(id, parameters):
    assert check_lemma(id, **parameters)


def test_b1_follows_the_induction_of_the_paper():
    names = {entry.get("name", "").split(" at ")[0] for entry in check_lemma("B1").certificate.data["proof"]}
    assert names >= {"C1", "C2", "C3", "C4", "C5", "(a)", "(b)", "(c)", "(d)"}


@pytest.mark.parametrize(
    ("block", "key", "step"),
    [(9, "v", "C5 fails at m = 3"), (10, "b", "C5 fails at m = 3"), (11, "b", "C3 fails at m = 3")],
)
def test_b1_names_the_step_that_a_network_breaks(block, key, step):
    result = check_lemma("B1", network=perturb_block(check_lemma("B1").network, block, key))
    assert result.verdict == "refuted" and step in result.reasons[1]


@pytest.mark.parametrize("by", [TINY, -TINY])
@pytest.mark.parametrize("block", range(12))
def test_b1_refutes_a_perturbation_in_any_block(block, by):
    network = check_lemma("B1", **TWO_CELLS).network
    broken = perturb_block(network, block, "b" if block in (4, 5, 7, 8, 10, 11) else "v", by=by)
    result = check_lemma("B1", network=broken, **TWO_CELLS)
    assert verify(result.certificate).verdict == "refuted"
    assert create_residual_evaluator(broken)(*result.counterexample) != network(result.counterexample)


@pytest.mark.parametrize(("block", "key"), [(3 * 40, "v"), (3 * 41 + 1, "b"), (3 * 17 + 2, "b"), (-25, "v")])
def test_b1_refutes_a_perturbation_among_too_many_regions_to_search(block, key):
    knots = list(range(61))
    broken = perturb_block(check_lemma("B1", knots=knots).network, block, key)
    assert check_lemma("B1", knots=knots, network=broken, timeout=30).verdict == "refuted"


@pytest.mark.parametrize(("block", "key", "i"), [(4, "b", 0), (15, "v", 1), (22, "v", 0), (-1, "u", 1)])
def test_c1_refutes_a_perturbed_weight(block, key, i):
    result = check_lemma("C1", network=perturb_block(check_lemma("C1").network, block, key, i), timeout=30)
    assert verify(result.certificate).verdict == "refuted"


@pytest.mark.parametrize(
    ("knots", "values", "clause"),
    [
        ([[-TINY, 1], [0, 1]], [[1]], "zero outside"),
        ([[0, 1 + TINY], [0, 1]], [[1]], "zero outside"),
        ([[0, 1], [-TINY, 1]], [[1]], "zero outside"),
        ([[0, 1], [0, 1 + TINY]], [[1]], "zero outside"),
        ([[TINY, 1], [0, 1]], [[1]], "cell (1, 1)"),
        ([[0, 1], [0, 1 - TINY]], [[1]], "cell (1, 1)"),
        ([[0, 1], [0, 1]], [[1 - TINY]], "cell (1, 1)"),
    ],
)
def test_c1_refutes_a_network_that_misses_one_clause(knots, values, clause):
    # The value times min(1, 4 * depth in the cell), which is 0 nowhere in the cell's interior.
    (a, b), (c, d) = knots
    blocks = [([-1, 0], (a + b) * HALF, [2, 0]), ([0, -1], (c + d) * HALF, [0, 2])]
    blocks += [([-1, 1], b - d, [1, 0]), ([1, 0], -b, [-1, 0]), ([-1, 0], b - Fraction(1, 4), [1, 0])]
    network = build_resnet(*blocks, weight=[[-4 * values[0][0], 0]], bias=[4 * b * values[0][0]])
    assert check_lemma("C1", knots=knots, values=values, delta="1/4", network=network)
    result = check_lemma("C1", knots=[[0, 1], [0, 1]], values=[[1]], delta="1/4", network=network)
    assert result.verdict == "refuted" and result.reasons[0].startswith(f'"{clause}"')


@pytest.mark.parametrize("sign", [1, -1])
def test_b1_refutes_a_spike_in_a_band(sign):
    one_cell = {"knots": [0, 1], "values": [sign], "delta": "1/4"}
    peak = 1 + TINY  # where the ramp is at 1/2
    blocks, _ = get_blocks_and_output(check_lemma("B1", **one_cell | {"values": [1]}).network)
    spike = [([1], 0, [2 * peak - 1]), ([1], -peak, [-1 - (peak - 1) / peak])]
    result = check_lemma("B1", network=build_resnet(*blocks, *spike, weight=[[sign]]), **one_cell)
    assert result.verdict == "refuted" and result.reasons[0].startswith('"the bound"')


def test_c1_as_printed_misses_its_value():
    result = check_lemma("C1", as_printed=True)
    assert (verify(result.certificate).verdict, result.counterexample) == ("refuted", (HALF, HALF))
    assert create_residual_evaluator(result.network)(HALF, HALF) == (0,)
    assert check_lemma("C1", as_printed=True, knots=[[0, 1, 3]])


def check_with_thresholds(values, thresholds):
    """Check C.1 on a 1-by-2 grid, whose levels are 3/2 and 5/2, with `thresholds` in the adjustment."""
    grid = {"knots": [[0, 1], [0, 1, 2]], "values": [values], "delta": "1/4"}
    adjustments = zip([3 * HALF, 5 * HALF], values, thresholds, strict=True)
    blocks = [([1, 0], -below, [(h - g) / (g - below), 0]) for g, h, below in adjustments]
    return check_lemma("C1", network=append_blocks(check_lemma("B3", **grid).network, *blocks[::-1]), **grid)


def test_c1_refutes_evenly_spaced_thresholds():
    assert check_with_thresholds([-1, 1], [1, 3 * HALF])
    result = check_with_thresholds([-1, 1], [1, 2])
    assert result.reasons[0].startswith('"the bound"')
    assert abs(create_residual_evaluator(result.network)(*result.counterexample)[0]) > 1


def test_c1_refutes_a_lowest_threshold_of_zero():
    assert check_with_thresholds([1, 1], [1, 3 * HALF])
    assert check_with_thresholds([1, 1], [0, 3 * HALF]).reasons[0].startswith('"cell (1, 2)"')


@given(any_grid)
def test_b3_builds_a_grid_indicator_function(grid):
    result = check_lemma("B3", **grid)
    assert result
    g, levels = create_residual_evaluator(result.network), {}
    for x, cell in list_sample_points(grid["knots"], grid["delta"]):
        (y,) = g(*x)
        assert 0 <= y <= max(result.figures["levels"])
        if "outside" in cell:
            assert y == 0
        elif "band" not in cell:
            assert y == levels.setdefault(cell, y) > compute_max_magnitude(grid["values"])
    assert list(levels.values()) == result.figures["levels"] and len(set(levels.values())) == len(levels)


def check_indicator(levels, *blocks, knots=(0, 1, 2)):
    """Check B.3 for h = (1/2, -1), on a step network with `levels` that is followed by `blocks`."""
    network = check_lemma("B1", knots=knots, values=levels, delta="1/4").network
    return check_lemma("B3", network=append_blocks(network, *blocks), **TWO_CELLS)


def test_b3_adjusts_a_user_indicator():
    assert check_indicator([3, 2], ([-1], 0, [1])).figures["levels"] == [3, 2]


@pytest.mark.parametrize(
    ("levels", "blocks", "knots", "clause"),
    [
        ([2, 2], [], [0, 1, 2], "the levels are distinct"),
        ([1, 2], [], [0, 1, 2], "every level above H"),
        ([2, 3], [], [-TINY, 1, 2], "zero outside"),
        ([2, 3], [], [0, 1 + TINY, 2], "cell 2"),
        ([1, 3], [([1], 0, [3]), ([1], -8, [-3 * HALF])], [0, 1, 2], "from -H to the top level"),
        ([-4, -5], [([-1], -3, [6]), ([1], -2, [1])], [0, 1, 2], "from -H to the top level"),
    ],
)
def test_b3_refutes_a_network_that_misses_one_clause(levels, blocks, knots, clause):
    result = check_indicator(levels, *blocks, knots=knots)
    assert verify(result.certificate).verdict == "refuted" and clause in result.reasons[0]


@pytest.mark.parametrize(
    ("id", "parameters", "cause"),
    [
        ("B1", {"knots": [0, 2, 3], "delta": HALF}, r"narrowest cell, but knots\[2\] - knots\[1\] = 1"),
        ("C1", {"knots": [[0, 4], [0, 1, 3]], "delta": HALF}, r"knots\[1\]\[1\] - knots\[1\]\[0\] = 1"),
        ("B1", {"delta": 0}, "delta must be positive"),
        ("B1", {"knots": [0, 2, 1]}, r"knots\[2\] = 1 is below"),
        ("C1", {"knots": [[0, 1], [1, 1]]}, r"knots\[1\]\[1\] = 1 repeats"),
        ("C1", {"knots": []}, "needs at least 1"),
        ("B1", {"knots": [0]}, "needs at least 2"),
        ("B1", {"knots": [0, 1], "values": [1, 2]}, "values has 2 entries, but needs 1"),
        (
            "C1",
            {"knots": [[0, 1, 2]] * 2, "values": [[1, 2], [3]]},
            r"values\[1\] has 1 entries, but needs 2",
        ),
        ("B3", {"knots": [[0, 1]] * 2, "values": [1]}, r"values\[0\] must be a list"),
        ("C1", {"knots": [[0, 1]], "values": [[1]]}, r"values\[0\] must be a number"),
        ("C1", {"knots": [[0, 1]], "values": ["one"]}, r"values\[0\] is 'one'"),
        ("C1", {"knots": [[0, 1, 2]] * 30}, "cells: .* past the limit"),
        ("B3", {"knots": list(range(5000))}, "cells times blocks"),
        ("C1", {"network": build_resnet()}, "inputs must be 2"),
    ],
)
def test_bad_input_names_its_cause(id, parameters, cause):
    with pytest.raises(BadInput, match=cause):
        check_lemma(id, **parameters)
