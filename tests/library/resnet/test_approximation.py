"""Theorem A.2, and `approximate` with the kind resnet."""

import math
from bisect import bisect_right
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given

from exactnets import BadInput, InvalidCertificate, approximate, check_lemma, verify
from exactnets.storage.serialization import Certificate
from tests.support.dense import TINY, rationals
from tests.support.residual import build_resnet, create_residual_evaluator, perturb_block

CONSTANT_TARGET = {"target": "1", "eps": "1/4", "resnet": True}
ONE_CELL = {"knots": [[0, 1]], "values": [1], "parts": 1}


def generate_nodes(box, n):
    """Yield one point in each cell of a grid with `n` cells per axis. They avoid the knots' narrow bands."""
    return product(
        *[[low + Fraction(7 * k + 3, 7 * n) * (high - low) for k in range(n)] for low, high in box]
    )


def estimate_distance(g, f, box, n, p=1):
    """The L^p distance on the box, by a Riemann sum."""
    cell = math.prod((high - low) / n for low, high in box)
    return (sum(abs(g(*x) - f(*x)) ** p for x in generate_nodes(box, n)) * cell) ** (1 / p)


@given(rationals(), rationals(), rationals(Fraction(1, 3), 1))
def test_a2_bounds_the_error_of_its_step_function(a, b, eps):
    result = check_lemma("A2", target=f"({a})*x^2 + ({b})*x", box=[[-1, 1]], eps=eps)
    assert result and result.network is None and result.error_bound <= eps
    witness = result.certificate.data["witness"]
    knots, values = list(map(Fraction, witness["knots"][0])), list(map(Fraction, witness["values"]))
    error = estimate_distance(
        lambda x: values[bisect_right(knots, x) - 1], lambda x: a * x * x + b * x, [(-1, 1)], 301
    )
    assert error <= result.error_bound


@pytest.mark.parametrize(
    ("text", "f", "box", "eps", "p"),
    [
        ("sin(3*x)", lambda x: math.sin(3 * x), [(0, 1)], "1/40", 1),
        ("Piecewise((2, x < 1/3), (-x, True))", lambda x: 2 if x < 1 / 3 else -x, [(-1, 2)], "1/8", 1),
        ("x1*x2", lambda x, y: x * y, [(0, 1), (0, 1)], "1/10", 1),
        ("exp(x2)", lambda x, y: math.exp(y), [(0, 1), (-1, 0)], "1/10", 2),
    ],
)
def test_the_measured_error_is_within_the_certified_bound(text, f, box, eps, p):
    result = approximate([text], eps=eps, p=p, box=box, kind="resnet")
    assert result and (result.network.kind, result.network.width) == ("resnet", 1)
    assert Fraction(eps) / 2 <= verify(result.certificate).error_bound <= Fraction(eps)
    R = create_residual_evaluator(result.network)
    assert (
        estimate_distance(lambda *x: R(*x)[0], f, box, 101 if len(box) == 1 else 13, p) <= result.error_bound
    )
    for x in generate_nodes([(low - 50, high + 70) for low, high in box], 2):
        assert R(*x) == (0,)


@pytest.mark.parametrize("target", ["0", "-3"])
def test_a_constant_takes_one_cell(target):
    assert approximate(target, eps="1e-9", p=1, dx=2, kind="resnet").figures["cells"] == 1


def test_the_command_certifies_the_l1_error(cli):
    (line,) = cli("approximate", "x^2", "--eps", "1/20", "--kind", "resnet", "--out", ".", "--json").lines
    assert line["verdict"] == "proved" and Fraction(line["error_bound"]) <= Fraction(1, 20)
    assert verify(line["certificate"]).parameters["p"] == 1


def test_the_bands_count_towards_the_error():
    def get_verdict(delta):
        network = check_lemma("B1", knots=[0, 1], values=[1], delta=delta).network
        return check_lemma(
            "A2", **CONSTANT_TARGET, network=network, witness=ONE_CELL | {"delta": delta}
        ).verdict

    assert (get_verdict(Fraction(1, 16)), get_verdict(Fraction(1, 16) + TINY)) == ("proved", "unknown")


def test_a_step_function_just_past_eps_is_not_proved():
    def get_verdict(value):
        return check_lemma("A2", target="1", eps="1/4", witness=ONE_CELL | {"values": [value]}).verdict

    assert (get_verdict(Fraction(3, 4)), get_verdict(Fraction(3, 4) - TINY)) == ("proved", "unknown")


def test_a_network_that_misses_its_witness_is_neither_proved_nor_refuted():
    network = check_lemma("B1", knots=[0, 1], values=[1], delta="1/16").network
    tail = build_resnet(([1], -5, [TINY]), ([1], 0, [-1]), ([-1], 0, [1]), bias=[1])  # 1 on all of R
    for broken in (perturb_block(network, -1, "v"), tail):
        result = check_lemma("A2", **CONSTANT_TARGET, network=broken, witness=ONE_CELL | {"delta": "1/16"})
        assert result.verdict == "unknown" and "the witness is wrong" in result.reasons[-1]


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("parameters", {"eps": "1/40"}),
        ("parameters", {"target": "x^2 + 1/10"}),
        ("parameters", {"box": [[0, 2]]}),
        ("parameters", {"resnet": False}),
        ("witness", {"delta": "1e-30"}),
        ("witness", {"delta": "1"}),
        ("witness", {"knots": [[0, 1]]}),
    ],
)
def test_forgeries_are_refused(part, change):
    data = check_lemma("A2", target="x^2", eps="1/20", resnet=True).certificate.data
    with pytest.raises(InvalidCertificate):
        verify(Certificate({**data, part: {**data[part], **change}}))


@pytest.mark.parametrize(
    ("targets", "options", "cause"),
    [
        (["x", "x"], {}, "one target"),
        (["x"], {"activation": "gelu"}, "activation is relu"),
        (["x"], {"encoder": "grid"}, "no encoder"),
        (["1/x1"], {}, "1/x1"),
        (["x1*x2"], {"eps": "1e-6"}, "would fit"),
    ],
)
def test_bad_input_names_its_cause(targets, options, cause):
    with pytest.raises(BadInput, match=cause):
        approximate(targets, **{"eps": "1/10", "p": 1, "kind": "resnet"} | options)
