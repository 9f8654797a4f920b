import random
from fractions import Fraction

from exactnets import check_lemma
from tests.benchmarks.workloads import Workload


def draw_polyline(piece_count):
    """Return equally spaced knots on [0, 1], and seeded values that are multiples of 1/100 in [-1, 1]."""
    generator = random.Random(piece_count)
    knots = [Fraction(i, piece_count) for i in range(piece_count + 1)]
    return {"knots": knots, "values": [Fraction(generator.randint(-100, 100), 100) for _ in knots]}


WORKLOADS = {
    "Lemma 15, 10,000 pieces": Workload(lambda: check_lemma("lemma15", **draw_polyline(10_000)), 20),
    "Lemma 15, 100,000 pieces": Workload(lambda: check_lemma("lemma15", **draw_polyline(100_000)), 200, 2),
    "Lemma 16, M = 12": Workload(lambda: check_lemma("lemma16", M=12), 20),
    "Lemma 14, dy = M = 8": Workload(lambda: check_lemma("lemma14", dy=8, M=8), 20),
}
