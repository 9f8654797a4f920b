"""Many goals on small boxes of one wide network."""

import random
from fractions import Fraction

import pytest

from exactnets import prove
from exactnets.prover.strategy import PARTIAL_EVALUATION
from tests.prover.helpers import draw_network, restrict_strategy
from tests.second.adapter import run_second_checker
from tests.support.dense import TINY, create_evaluator

BOX_COUNT, BOX_WIDTH = 18, Fraction(1, 1000)


@pytest.fixture(autouse=True)
def use_only_partial_evaluation(monkeypatch):
    restrict_strategy(monkeypatch, PARTIAL_EVALUATION)


def format_local_bounds(network, corners):
    """Return a claim for the box at each of `corners`: the output is within 1 of its value at that corner."""
    claims = []
    for corner in corners:
        box = " and ".join(f"{low} <= x{i} <= {low + BOX_WIDTH}" for i, low in enumerate(corner, 1))
        (value,) = network(corner)
        claims.append(f"not ({box}) or {value - 1} <= y <= {value + 1}")
    return claims


@pytest.mark.parametrize("activation", ["relu", "leaky_relu"])
@pytest.mark.parametrize("input_count", [1, 2])
def test_bounds_on_small_boxes_pass_both_checkers(input_count, activation):
    generator = random.Random(input_count)
    network = draw_network(input_count, input_count, 10, 10, 10, 1, activation=activation)
    corners = [
        [Fraction(generator.randint(-999, 999), 700) for _ in range(input_count)] for _ in range(BOX_COUNT)
    ]
    result = prove(network, show=format_local_bounds(network, corners))
    assert result and run_second_checker(result.certificate.data).verdict == "proved"
    assert "the network on a box" in {entry.get("name") for entry in result.certificate.data["proof"]}


@pytest.mark.parametrize(("deficit", "verdict"), [(0, "proved"), (TINY, "refuted")])
def test_bound_attained_at_a_breakpoint_inside_a_box_is_decided_exactly(deficit, verdict):
    network, breakpoint = draw_network(0, 1, 14, 14, 1), Fraction(1, 3)
    corners = [[Fraction(i, BOX_COUNT) + 1] for i in range(BOX_COUNT)]
    peak = f"y - 1000*abs(x - {breakpoint}) <= {create_evaluator(network)(breakpoint)[0] - deficit}"
    box = f"{breakpoint - BOX_WIDTH / 3} <= x <= {breakpoint + BOX_WIDTH / 2}"
    result = prove(network, show=[*format_local_bounds(network, corners), f"not ({box}) or {peak}"])
    assert result.verdict == verdict == run_second_checker(result.certificate.data).verdict
    assert result or abs(result.counterexample[0] - breakpoint) < TINY
