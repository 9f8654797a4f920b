"""Helpers for tests that run a single tactic."""

import random
from fractions import Fraction
from itertools import pairwise

from exactnets import Network
from exactnets.prover import strategy
from exactnets.prover.tactics.combinators import build_portfolio


def restrict_strategy(monkeypatch, *tactics):
    """Replace the strategy with a portfolio of `tactics`."""
    monkeypatch.setattr(strategy, "STRATEGY", build_portfolio(*tactics))


def run_task(task):
    """Run `task` to its end. Return its result, and the list of the work that it yielded."""
    work = []
    try:
        while True:
            work.append(next(task))
    except StopIteration as stop:
        return stop.value, work


def draw_network(seed, *sizes, activation="relu"):
    """Return a dense network with layers of these `sizes` and seeded rational weights."""
    generator = random.Random(seed)

    def draw_row(length):
        return [Fraction(generator.randint(-12, 12), generator.choice([7, 8, 10])) for _ in range(length)]

    weights = [[draw_row(a) for _ in range(b)] for a, b in pairwise(sizes)]
    return Network.from_arrays(weights, [draw_row(b) for b in sizes[1:]], activation)
