import random
from fractions import Fraction
from math import prod

from exactnets import check_lemma
from exactnets.library.resnet.definitions.grid import nest_values
from tests.benchmarks.workloads import Workload


def draw_grid(*counts):
    """Return equal cells of the unit cube, and seeded values that are multiples of 1/100 in [-1, 1]."""
    generator = random.Random(prod(counts))
    knots = [[Fraction(i, count) for i in range(count + 1)] for count in counts]
    values = [Fraction(generator.randint(-100, 100), 100) for _ in range(prod(counts))]
    return {"knots": knots, "values": nest_values(values, knots)}


def draw_step_function(cell_count):
    instance = draw_grid(cell_count)
    return {"knots": instance["knots"][0], "values": instance["values"]}


WORKLOADS = {
    "B.1, 1,000 cells": Workload(lambda: check_lemma("B1", **draw_step_function(1000)), 20),
    "B.1, 10,000 cells": Workload(lambda: check_lemma("B1", **draw_step_function(10_000)), 200, 2),
    "C.1, 32 x 32": Workload(lambda: check_lemma("C1", **draw_grid(32, 32)), 20),
    "C.1, 8 x 8 x 8": Workload(lambda: check_lemma("C1", **draw_grid(8, 8, 8)), 20),
    "F of C.1, 16 x 16": Workload(
        lambda: check_lemma("F", network=check_lemma("C1", **draw_grid(16, 16)).network, N=1), 20
    ),
}
