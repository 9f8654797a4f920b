"""A saved certificate replays only if its bounds are reproduced exactly, so their digests are pinned.

The other tests check soundness. A digest here may change only with a new certificate format.
"""

import hashlib
from fractions import Fraction as F
from itertools import combinations_with_replacement, product

import pytest

from exactnets import BadInput, Network
from exactnets.library.minwidth.definitions import substitution, width_one
from exactnets.trusted.analysis import elementary, intervals
from exactnets.trusted.analysis.activations import enclose_activation
from exactnets.trusted.analysis.intervals import make_interval, make_point_interval
from exactnets.trusted.analysis.targets import Target
from exactnets.trusted.networks.activation import parse_activation
from tests.support.ball_arithmetic import ACTIVATION_NAMES
from tests.trusted.analysis.test_targets import ACCEPTED

SIZES = [F(1, 3**90), F(1, 999), F(1, 2), F(5, 7), F(1), F(3, 2), F(2), F(22, 7), F(4), F(5), F(16), F(99, 2)]
SIZES += [F(3**70 + 1, 3**70), F(11356), F(11358), F(16384), F(16385), F(2**64), F(3**150, 2**100)]
POINTS = [F(0), *SIZES, *[-size for size in SIZES]]
SPANS = [make_interval(a, b) for a, b in combinations_with_replacement(POINTS[::3], 2)]
INTERVALS = [make_point_interval(x) for x in POINTS] + SPANS[::3]
LIMITS = [(n, n, d) for k in range(16383, 16387) for n, d in ((2**k, 1), (1, 3**400 << k))]
LIMITS += [(1, 2**16386, 1), (-(2**16386), 1, 1)]
NETWORK = [[["1/3", -2], [5, "2/7"]], [[1, -1], ["-1/9", 3]], [[2, "1/11"]]], [[1, "-1/2"], [0, -4], [7]]


def list_function_calls(name):
    return [(getattr(elementary, name), v, bits) for v in INTERVALS for bits in (4, 13)]


def list_activation_calls(name):
    phi = parse_activation({"name": name, "alpha": "3/7"} if name in ACTIVATION_NAMES[:5] else name, "phi")
    h = Network.from_arrays([[[3]], [["-2/3"]], [["1/7"]]], [["1/5"], [1], ["-1/9"]], phi)
    original, box = Network.from_arrays(*NETWORK), ((F(-1, 3**99), F(2)), (F(-3), F(1, 7)))
    return [
        *[(enclose_activation, phi, v, 9) for v in INTERVALS[::2]],
        *[
            (width_one.find_worst_subinterval, h, F(a), F(b), F(e), 20, 5)
            for a, b in ((-2, 1), (0, 3), (-1, 0), (1, 1))
            for e in (0, 1, 9)
        ],
        *[
            (substitution.bound_substitution_error, original, phi, n, box, e)
            for n in (1, 77)
            for e in (None, (F(1, 3), F(0)))
        ],
    ]


CALLS = {
    "rounded": lambda: (
        [(intervals.round_outward, v, bits) for v in [*INTERVALS, *SPANS, *LIMITS] for bits in (1, 3, 40)]
        + [(intervals.round_outward, (a, 5, 2**k - 1), 3) for k in range(1, 20) for a in (-999, 0, 1)]
        + [(intervals.round_outward, (3**k - 1, 3**k, 3**k + 2), 3) for k in range(1, 20)]
        + [(intervals.round_up, x, 5) for x in POINTS]
    ),
    "arithmetic": lambda: (
        [
            (getattr(intervals, name), v, w)
            for name in ("add", "subtract", "multiply", "maximum", "minimum", "hull")
            for v, w in product(SPANS[::7], repeat=2)
        ]
        + [
            (f, v)
            for f in (intervals.reciprocal, intervals.absolute)
            for v in [*INTERVALS, (0, 1, 1), (1, 2, 1)]
        ]
    ),
    "integer powers": lambda: (
        [
            (intervals.raise_to_integer, v, n, 5)
            for v in [*INTERVALS, (-1, 1, 2), (0, 1, 2), (-1, 0, 2)]
            for n in (-3, -1, 0, 1, 2, 7)
        ]
        + [(intervals.raise_to_integer, (1, 1, 1), 2**k, 5) for k in (255, 256)]
    ),
    "powers": lambda: (
        [
            (elementary.power, v, w, 5)
            for v in [*INTERVALS[:16], (0, 2, 1), (-1, 1, 1), (-2, -2, 1), (8, 27, 1)]
            for w in [
                (1, 1, 3),
                (-3, -3, 2),
                (4, 4, 2),
                (1, 1, 64),
                (1, 1, 65),
                (0, 1, 2),
                (1, 2, 1),
                (-1, 1, 3),
            ]
        ]
        + [(elementary.power, make_point_interval(2**k), (1, 1, 64), 1) for k in (2047, 2048)]
        + [(elementary.pi, bits) for bits in (1, 30)]
    ),
    **{
        name: lambda name=name: list_function_calls(name)
        for name in ("exp", "log", "sqrt", "sin", "cos", "tanh", "erf")
    },
    **{name: lambda name=name: list_activation_calls(name) for name in ACTIVATION_NAMES},
    "targets": lambda: [
        (Target(text, ["x1", "x2"]).compute_bounds, [(F(a, 12), F(b, 12)), (F(1, 8), F(c, 8))], almost)
        for text in ACCEPTED
        for (a, b), c, almost in product([(0, 12), (0, 4), (4, 6), (6, 6), (6, 11)], (1, 4, 8), (False, True))
    ],
}
DIGESTS = {
    "rounded": "c0c96e71e9f5",
    "arithmetic": "4d06707c16b3",
    "integer powers": "b0a8f05a3e42",
    "powers": "dbde7e82aca8",
    "exp": "02f0722c8671",
    "log": "69f4f89c6d2c",
    "sqrt": "4b9394b616bb",
    "sin": "a5fd2715f528",
    "cos": "86df6f23c589",
    "tanh": "3430db75e697",
    "erf": "5cc64e78e2b9",
    "softplus": "ca7d27043f4b",
    "leaky_relu": "cbd4838bb6f4",
    "elu": "e4cd272c08f2",
    "celu": "e5acc9ea91d6",
    "selu": "ce5e9d8cd37d",
    "gelu": "35f5838a57f8",
    "silu": "f3ca51dc0d14",
    "mish": "172eadf9ef31",
    "targets": "1edecddcd4e9",
}


def serialize_value(value):
    if isinstance(value, tuple):
        return f"({','.join(map(serialize_value, value))})"
    return f"{value.numerator:x}/{value.denominator:x}"


def compute_digest(name):
    hasher = hashlib.sha256()
    for function, *arguments in CALLS[name]():
        try:
            hasher.update(serialize_value(function(*arguments)).encode())
        except BadInput as error:
            hasher.update(b"Undefined" if isinstance(error, intervals.EnclosureError) else b"BadInput")
    return hasher.hexdigest()[:12]


@pytest.mark.parametrize("name", CALLS)
def test_bounds_match_the_release(name):
    assert compute_digest(name) == DIGESTS[name]
