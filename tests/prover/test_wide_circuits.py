"""Interval bounds and breakpoint bisection, each run alone and replayed by the checker."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import Network, prove
from exactnets.prover import strategy
from tests.prover.helpers import draw_network, restrict_strategy

TINY = Fraction(1, 10**30)
SEEDS = st.integers(0, 10**6)


def prove_by_tactic(tactic, network, assume, show):
    """Return the verdict of `tactic` alone. A counterexample must come from it, and not from sampling."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        restrict_strategy(monkeypatch, tactic)
        monkeypatch.setattr("exactnets.prover.driver.generate_candidates", lambda *_: iter(()))
        result = prove(network, assume, show)
    assert not any("internal error" in reason for reason in result.reasons)
    return result.verdict


def compute_interval_range(network, box):
    for index, layer in enumerate(network.layers):
        box = [(max(low, 0), max(high, 0)) for low, high in box] if index else box
        box = [
            [
                b + sum(select(w * low, w * high) for w, (low, high) in zip(row, box, strict=True))
                for select in (min, max)
            ]
            for row, b in zip(layer.weight, layer.bias, strict=True)
        ]
    return box[0]


def compute_line_range(network, low, high):
    layer = network.layers[0]
    roots = [-b / w for (w,), b in zip(layer.weight, layer.bias, strict=True) if w]
    values = [network([x])[0] for x in (low, high, *roots) if low <= x <= high]
    return min(values), max(values)


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([(2, 6, 1), (2, 4, 4, 1), (2, 3, 3, 3, 1)]), st.booleans())
def test_interval_bounds_prove_what_interval_arithmetic_gives(seed, sizes, is_fixed):
    network = draw_network(seed, *sizes)
    assume = "-1/3 < x1 <= 2, " + ("x2 == 5/7" if is_fixed else "5/7 <= x2 <= 1")
    low, high = compute_interval_range(
        network, [(Fraction(-1, 3), 2), (Fraction(5, 7), Fraction(5, 7) if is_fixed else 1)]
    )
    show = f"{low} - 1e-6 <= y < {high} + 1e-6"
    assert prove_by_tactic(strategy.INTERVAL_BOUNDS, network, assume, show) == "proved"


@pytest.mark.parametrize(
    ("assume", "show"), [("0 <= x <= 1", f"y <= 1 - {TINY}"), ("0 <= x", "y <= 9"), ("0 <= x <= 1", "y == 0")]
)
def test_interval_bounds_give_up_on_a_false_claim(assume, show):
    network = Network.from_arrays([[[1]], [[1]]], [[0], [0]])
    assert prove_by_tactic(strategy.INTERVAL_BOUNDS, network, assume, show) == "unknown"


@settings(max_examples=15)
@given(SEEDS, st.integers(1, 25), st.sampled_from(["relu", "leaky_relu"]))
def test_bisection_decides_the_exact_range(seed, width, activation):
    network = draw_network(seed, 1, width, 1, activation=activation)
    low, high = compute_line_range(network, Fraction(-2), Fraction(3))
    for show, expected in [
        (f"{low} <= y <= {high}", "proved"),
        (f"y < {high}", "refuted"),
        (f"y >= {low + TINY}", "refuted"),
        (f"max(y, {low}) <= {high}", "proved"),
    ]:
        assert prove_by_tactic(strategy.BREAKPOINT_BISECTION, network, "-2 <= x <= 3", show) == expected


@pytest.mark.parametrize(
    ("assume", "show", "expected"),
    [
        ("true", "y >= 1", "proved"),
        ("true", "y <= 100", "refuted"),
        ("true", "y == abs(x) + abs(x - 1)", "proved"),
        ("true", f"y == abs(x) + abs(x - 1 - {TINY})", "refuted"),
        ("x > 1", "y > 1", "proved"),
        ("x >= 1", "y > 1", "refuted"),
        ("x == 2", "y == 3", "proved"),
        ("-x == 2", "y == 3", "refuted"),
        ("y == 3, x >= 0", "x == 2", "proved"),
        ("y == 3", "x == 2", "refuted"),
        ("y < 1", "x == 7", "proved"),
        ("y <= 1", "0 <= x < 1", "refuted"),
        ("y > 1", "x < 0 or x > 1", "proved"),
    ],
)
def test_bisection_respects_strictness_equalities_and_premises_on_outputs(assume, show, expected):
    network = Network.from_arrays([[[1], [-1], [1], [-1]], [[1, 1, 1, 1]]], [[0, 0, -1, 1], [0]])
    assert prove_by_tactic(strategy.BREAKPOINT_BISECTION, network, assume, show) == expected


@pytest.mark.parametrize(
    ("tactic", "show", "expected"),
    [
        (strategy.INTERVAL_BOUNDS, "-3.001 <= y <= 3.001", "proved"),
        (strategy.INTERVAL_BOUNDS, "y < 3", "unknown"),
        (strategy.BREAKPOINT_BISECTION, "-2 <= y <= 3", "proved"),
        (strategy.BREAKPOINT_BISECTION, "y < 3", "refuted"),
        (strategy.BREAKPOINT_BISECTION, "y <= 2 or x == 0", "proved"),
    ],
)
def test_step_gates(tactic, show, expected):
    """y is 2 left of 0, 3 at 0, and then 1 until it falls to -2 at 1."""
    network = Network.from_arrays([[[1], [-1], [1]], [[1, 2, -3]]], [[0, 0, -1], [0]], "step")
    assert prove_by_tactic(tactic, network, "-1 <= x <= 2", show) == expected


@pytest.mark.parametrize(
    ("assume", "show", "expected"),
    [
        ("0 <= x <= 4", "0 <= y - x^2 <= 1/4", "proved"),
        ("0 <= x <= 4", f"y - x^2 <= 1/4 - {TINY}", "refuted"),
        ("x >= 0, y > x^2", "x < 4", "proved"),
        ("x == 3", "y == x^2", "proved"),
        ("0 <= x <= 4", "abs(y - x^2) <= 1/4", "proved"),
        ("0 <= x <= 4", "x*y <= 64", "proved"),
        ("0 <= x <= 4", "x*y < 64", "refuted"),
    ],
)
def test_bisection_delegates_the_pieces_of_a_polynomial_claim(assume, show, expected):
    interpolant = Network.from_arrays([[[1]] * 4, [[1, 2, 2, 2]]], [[0, -1, -2, -3], [0]])
    assert prove_by_tactic(strategy.BREAKPOINT_BISECTION, interpolant, assume, show) == expected


def test_certificate_grows_almost_linearly_with_the_width():
    def measure_certificate(width, bound):
        weights = [[[1]] * width, [[2 * (-1) ** index for index in range(width)]]]
        network = Network.from_arrays(weights, [[-index for index in range(width)], [0]])
        result = prove(network, f"0 <= x <= {width}", f"y <= {bound}")
        assert result.verdict == "proved"
        return len(bytes(result.certificate))

    assert measure_certificate(400, 10**6) < 15 * measure_certificate(40, 10**6)
    assert measure_certificate(400, 400) < 20 * measure_certificate(40, 40)
