import random
from fractions import Fraction
from itertools import pairwise

from exactnets import Network, check_lemma
from tests.benchmarks.workloads import Workload
from tests.support.narrow import build_staircase


def draw_network(*sizes):
    """Return a seeded ReLU network with 24-bit weights, as in float32, and output biases of 1."""
    generator = random.Random(0)

    def draw_row(length):
        return [Fraction(generator.randint(-(2**23), 2**23), 2**25) for _ in range(length)]

    weights = [[draw_row(m) for _ in range(n)] for m, n in pairwise(sizes)]
    return Network.from_arrays(weights, [*map(draw_row, sizes[1:-1]), [1] * sizes[-1]])


WORKLOADS = {
    "Lemma 21, layers of 784, 256, 256, 10": Workload(
        lambda: check_lemma("lemma21", network=draw_network(784, 256, 256, 10)), 20
    ),
    "Lemma 8, layers of 784, 256, 256, 10": Workload(
        lambda: check_lemma("lemma8", network=draw_network(784, 256, 256, 10)), 20
    ),
    "Theorem 3, dx = 3, dy = 6, wrong on slivers of 10^-30": Workload(
        lambda: check_lemma("theorem3", network=build_staircase(3, 6)), 20
    ),
    "Proposition E.1, layers of 100, 50, 50, 1": Workload(
        lambda: check_lemma("E1", network=draw_network(100, 50, 50, 1)), 20
    ),
}
