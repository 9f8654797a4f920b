"""An independent Monte Carlo estimate of the L^p distance of a recurrent network from a target."""

import numpy as np

from tests.support.recurrent import create_evaluator


def estimate_distance(network, target, T, p=2, box=None, points=4096):
    """`target(x, t)` gives the outputs at token t, counted from 0, where x[t][j] is an array of samples."""
    box = box or [(0, 1)] * network.inputs
    rng = np.random.default_rng(0)
    x = [[rng.uniform(low, high, points) for low, high in box] for _ in range(T)]
    y = create_evaluator(network, lambda z: np.maximum(z, 0), float)(x)
    total = sum(np.mean(abs(a - b) ** p) for t in range(T) for a, b in zip(y[t], target(x, t), strict=True))
    return float(total * np.prod([high - low for low, high in box]) ** T) ** (1 / p)


def compute_running_mean(x, t):
    return [sum(token[0] for token in x[: t + 1]) / (t + 1)]


def reverse_tokens(x, t):
    return x[-1 - t]
