"""Networks against formulas. Those in networks/ were fitted to their targets; the 2-16-16-1 one by Adam."""

from fractions import Fraction
from functools import partial
from pathlib import Path

from exactnets import measure, prove
from tests.benchmarks.workloads import Workload
from tests.support.yarotsky import build_product, build_square

NETWORKS = Path(__file__).parent / "networks"
UNIT = "0 <= x <= 1"


def prove_square_bound(m, deficit=0):
    return prove(build_square(m), UNIT, f"abs(y - x^2) <= 4^-{m + 1} - {deficit}")


def prove_square_by_invariants(m):
    g = [f"(2*h{i}_1 - 4*h{i}_2)" for i in range(m + 1)]
    invariants = [
        f"0 <= {g[i]} <= 1, h{i}_3 - {g[i]}/4^{i} == x^2 + 4^-{i}*{g[i]}*(1 - {g[i]})"
        for i in range(1, m + 1)
    ]
    return prove(build_square(m), UNIT, f"abs(y - x^2) <= 4^-{m + 1}", invariants=invariants)


def prove_product_bound(deficit=0):
    return prove(build_product(3), "0 <= x1 <= 1, 0 <= x2 <= 1", f"abs(y - x1*x2) <= 2^-7 - {deficit}")


def measure_error(network, target, inputs, p, expected=None):
    measurement = measure.error(network, target, [[0, 1]] * inputs, p, timeout=600)
    assert measurement.finished and (expected is None or measurement.low <= expected <= measurement.high)
    return measurement.result


WORKLOADS = {
    "Yarotsky's square, m = 8, sharp, with no outline": Workload(partial(prove_square_bound, 8), 5),
    "The same bound, less 10^-30": Workload(partial(prove_square_bound, 8, "1e-30"), 5, verdict="refuted"),
    "Yarotsky's square, m = 30, with invariants": Workload(partial(prove_square_by_invariants, 30), 5),
    "Yarotsky's product, m = 3, within 2^-7": Workload(prove_product_bound, 60),
    "Yarotsky's product, within 2^-7 - 10^-30": Workload(
        partial(prove_product_bound, "1e-30"), 60, 1, "refuted"
    ),
    "L^1 error of Yarotsky's square, m = 3, about 1/384": Workload(
        lambda: measure_error(build_square(3), "x^2", 1, 1, Fraction(1, 384)), 10
    ),
}
for name, file, target, inputs, seconds in [
    ("1-16-1 ReLU", "sin3x_relu", "sin(3*x)", 1, 10),
    ("1-5-1 GELU", "sin3x_gelu", "sin(3*x)", 1, 10),
    ("2-16-16-1 ReLU", "sin3x_times_y", "sin(3*x1)*x2", 2, 7),
]:
    for p in (1, 2, "inf"):
        run = partial(measure_error, NETWORKS / f"{file}.json", target, inputs, p)
        WORKLOADS[f"L^{p} error, {name}, {target}"] = Workload(run, seconds)
