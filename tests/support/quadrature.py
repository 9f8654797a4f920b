"""The midpoint rule on a dense ReLU network's file. It shares no code with the product.

`python -m tests.support.quadrature` prints the certified and the measured error of four targets.
"""

import math
from fractions import Fraction
from itertools import count, product

from flint import fmpq, fmpq_mat

from exactnets import approximate


def to_fmpq(number):
    return fmpq(*Fraction(number).as_integer_ratio())


def measure_error(network, target, p, n, box=None):
    """Return the L^p error by the midpoint rule, with the network evaluated exactly and `target` in floats.

    The first axis has `n` points, and each later axis 2 more, so that few points lie on a diagonal.
    """
    box = [(Fraction(low), Fraction(high)) for low, high in box or [(0, 1)] * network.inputs]
    axes = [
        [low + (high - low) * Fraction(2 * k + 1, 2 * m) for k in range(m)]
        for m, (low, high) in zip(count(n, 2), box, strict=False)
    ]
    points = list(product(*axes))
    rows, zero = [[to_fmpq(x) for x in axis] for axis in zip(*points, strict=True)], fmpq(0)
    for k, layer in enumerate(network.to_json()["layers"]):
        rows = [[v if v > zero else zero for v in row] for row in rows] if k else rows
        weight = [[*map(to_fmpq, w), to_fmpq(b)] for w, b in zip(layer["weight"], layer["bias"], strict=True)]
        rows = (fmpq_mat(weight) * fmpq_mat([*rows, [1] * len(points)])).tolist()
    total = sum(
        abs(int(y.p) / int(y.q) - expected) ** p
        for x, outputs in zip(points, zip(*rows, strict=True), strict=True)
        for y, expected in zip(outputs, target(*map(float, x)), strict=True)
    )
    return (total / len(points) * math.prod(high - low for low, high in box)) ** (1 / p)


TABLE = [
    (["sin(3*x1)*x2"], "1/25", 2, lambda x, y: [math.sin(3 * x) * y], 61),
    (["x1*x2*x3"], "1/20", 1, lambda x, y, z: [x * y * z], 17),
    (["x", "x^2", "cos(3*x)"], "1/50", 2, lambda x: [x, x * x, math.cos(3 * x)], 2001),
    (["Piecewise((x1, x1 < x2), (0, True))"], "1/10", 2, lambda x, y: [x * (x < y)], 61),
]

if __name__ == "__main__":
    for targets, eps, p, target, n in TABLE:
        r = approximate(targets, eps, p)
        f, shown = r.network, ", ".join(f"`{text}`" for text in targets)
        errors = f"{float(r.error_bound):.4f} | {measure_error(f, target, p, n):.4f}"
        print(f"| {shown} | {p} | {eps} | {f.width} | {f.depth:,} | {r.figures['cells']} | {errors} |")
