from exactnets import approximate, check_lemma
from tests.benchmarks.workloads import Workload

WORKLOADS = {
    "Lemma 5, the paper's encoder, dx = 2, alpha = 1/4": Workload(
        lambda: check_lemma("lemma5", dx=2, alpha="1/4"), 60, 2
    ),
    "Lemma 5, the paper's encoder, dx = 3, alpha = 3/4": Workload(
        lambda: check_lemma("lemma5", dx=3, alpha="3/4"), 60, 2
    ),
    "Lemma 5, the grid encoder, dx = 4, 4,096 cells": Workload(
        lambda: check_lemma("lemma5", dx=4, alpha="1/4", encoder="grid"), 60, 2
    ),
    "approximate sin(3*x1)*x2, eps = 1/25, p = 2": Workload(
        lambda: approximate("sin(3*x1)*x2", "1/25", 2), 60, 2
    ),
}
