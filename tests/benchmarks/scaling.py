"""`python -m tests.benchmarks.scaling [KEYWORD...]` runs workloads at a size and at ten times that size.

Each run is a fresh process that uses only the public interfaces. Its time excludes the imports.
"""

import json
import random
import resource
import sys
import time
from itertools import pairwise
from pathlib import Path

from exactnets import Network, check_lemma, measure, prove
from exactnets.lemma import check_file
from tests.support.paths import run_python

MAX_FACTOR = 15
LINE, ON_LINE = [[-2, 2]], "-2 <= x <= 2"


def draw_network(*sizes):
    generator = random.Random(0)

    def draw_row(length):
        return [generator.gauss(0, 1) for _ in range(length)]

    weights = [[draw_row(a) for _ in range(b)] for a, b in pairwise(sizes)]
    return Network.from_arrays(weights, [draw_row(b) for b in sizes[1:]])


def draw_layer(width):
    return draw_network(1, width, 1)


def prove_sharp_bound(width):
    network = draw_layer(width)
    return prove(network, ON_LINE, f"y <= {measure.output_range(network, LINE).high}")


def check_pieces(count, has_outline):
    return check_file(Path(__file__).with_name("piecewise_lemma.py"), count=count, has_outline=has_outline)


# Each workload has its smaller size, and returns whether it succeeded.
WORKLOADS = {
    "`y <= 10^6`, 1-n-1": (1000, lambda n: prove(draw_layer(n), ON_LINE, "y <= 10^6")),
    "`y <= 10^6`, 2-n-1": (
        1000,
        lambda n: prove(draw_network(2, n, 1), "0 <= x1 <= 1, 0 <= x2 <= 1", "y <= 10^6"),
    ),
    "The maximum, measured and then proved, 1-n-1": (500, prove_sharp_bound),
    "`abs(y - x^2) <= 10^6`, 1-n-1": (100, lambda n: prove(draw_layer(n), ON_LINE, "abs(y - x^2) <= 10^6")),
    "Range, 1-n-1": (500, lambda n: measure.output_range(draw_layer(n), LINE).finished),
    "Lipschitz constant, 1-n-1": (500, lambda n: measure.lipschitz(draw_layer(n), LINE).finished),
    "Pieces, 1-n-1": (500, lambda n: measure.pieces(draw_layer(n), LINE).finished),
    "L^1 error, 1-n-1": (300, lambda n: measure.error(draw_layer(n), "sin(x)", LINE, 1).finished),
    "L^inf error, 1-n-1": (300, lambda n: measure.error(draw_layer(n), "sin(x)", LINE).finished),
    "n claims on one domain, 1-20-1": (
        50,
        lambda n: prove(draw_layer(20), ON_LINE, [f"y <= x + {100 + k}" for k in range(n)]),
    ),
    "A lemma file with n pieces and claims": (200, lambda n: check_pieces(n, True)),
    "The same, with no outline": (200, lambda n: check_pieces(n, False)),
    "`yarotsky.square` for each m up to n": (
        4,
        lambda n: all(check_lemma("yarotsky.square", m=m) for m in range(1, n + 1)),
    ),
}
QUADRATIC_WORKLOADS = {"`yarotsky.square` for each m up to n"}  # the total depth is n(n + 1)/2


def measure_workload(name, size):
    prove(draw_layer(2), ON_LINE, "y <= 100")  # loads the prover
    start = time.process_time()
    if not WORKLOADS[name][1](int(size)):
        sys.exit(f"{name} did not succeed at n = {size}")
    mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps([time.process_time() - start, mib]))


def run_workload(name, size):
    run = run_python("-m", __spec__.name, "--one", name, str(size))
    if run.returncode:
        sys.exit(run.stderr)
    return json.loads(run.stdout.splitlines()[-1])


def main(keywords):
    print("| Workload | n | CPU s | At 10n | Factor in time | In memory |\n" + "| --- " * 6 + "|")
    missed_count = 0
    for name, (size, _) in WORKLOADS.items():
        if not keywords or any(keyword.lower() in name.lower() for keyword in keywords):
            (seconds, mib), (large_seconds, large_mib) = (run_workload(name, n) for n in (size, 10 * size))
            factors = large_seconds / seconds, large_mib / mib
            missed_count += max(factors) > MAX_FACTOR and name not in QUADRATIC_WORKLOADS
            cells = [name, size, f"{seconds:.2f}", f"{large_seconds:.2f}", *[f"{f:.1f}" for f in factors]]
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    return 1 if missed_count else 0


if __name__ == "__main__":
    sys.exit(measure_workload(*sys.argv[2:]) if sys.argv[1:2] == ["--one"] else main(sys.argv[1:]))
