from functools import partial

from exactnets import approximate, check_lemma
from tests.benchmarks.workloads import Workload
from tests.support.ball_arithmetic import ACTIVATION_NAMES

WORKLOADS = {
    f"Lemma 23, {name}, eps = 1e-9 on [-100, 100]": Workload(
        partial(check_lemma, "lemma23", activation=name, eps="1e-9", interval=[-100, 100]), 5
    )
    for name in ACTIVATION_NAMES
} | {
    f"Theorem 2, {name}, sin(3*x1)*x2 within 1/25": Workload(
        partial(approximate, ["sin(3*x1)*x2"], eps="1/25", p=2, activation=name), 60, 2
    )
    for name in ("gelu", "leaky_relu")
}
