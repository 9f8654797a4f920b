"""Lemmas 13, 15 and 17."""

from fractions import Fraction
from itertools import pairwise

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, check_lemma, verify
from tests.support.dense import (
    HAT,
    TINY,
    build_dense,
    create_evaluator,
    perturb_network,
    rationals,
    widen_network,
)


def points(low, high, min_size):
    table = st.dictionaries(rationals(low, high), rationals(), min_size=min_size, max_size=7)
    return table.map(lambda pairs: sorted(pairs.items()))


@given(points(0, 1, 1))
def test_lemma13_interpolates_the_values(pairs):
    result = check_lemma("lemma13", knots=[x for x, _ in pairs], values=[y for _, y in pairs])
    assert result and result.network.width <= 2
    assert all(create_evaluator(result.network)(x) == (y,) for x, y in pairs)


@given(points(-5, 5, 2), rationals(0, 1))
def test_lemma15_interpolates_linearly(pairs, fraction):
    result = check_lemma("lemma15", knots=[x for x, _ in pairs], values=[y for _, y in pairs])
    assert result and result.network.width <= 2
    f = create_evaluator(result.network)
    for (x0, y0), (x1, y1) in pairwise(pairs):
        assert all(f(x0 + t * (x1 - x0)) == (y0 + t * (y1 - y0),) for t in (0, fraction, 1))


@given(rationals(), rationals(), rationals(-1, 1))
def test_lemma15_takes_a_sympy_target(a, b, point):
    x = sympy.Symbol("x", real=True)
    a = sympy.Rational(a)
    b = sympy.Rational(b)
    target = sympy.Piecewise((sympy.Abs(a * x - b), x < 0), (sympy.Max(abs(b), 3 * x - 1), True))
    result = check_lemma("lemma15", target=target, interval=[-1, 1])
    assert result and create_evaluator(result.network)(point) == (target.subs(x, point),)


@pytest.mark.parametrize("id", ["lemma13", "lemma15", "lemma17"])
@pytest.mark.parametrize("layer", [0, 1, -1])
def test_perturbation_is_refuted(id, layer):
    network = check_lemma(id).network
    perturbed = perturb_network(network, layer, -1, None if layer < 0 else 0)
    result = check_lemma(id, network=perturbed)
    assert verify(result.certificate).verdict == "refuted"
    assert create_evaluator(perturbed)(*result.counterexample) != create_evaluator(network)(
        *result.counterexample
    )


def test_lemma15_refutes_a_spike_between_its_knots():
    third = Fraction(1, 3)
    layers = ([[1], [1]], [0, -third]), ([[1, 0], [1, -2]], [0, TINY - third]), ([[1, 1]], [0])
    line = {"knots": [0, 1], "values": [0, 1]}
    assert abs(check_lemma("lemma15", network=build_dense(*layers), **line).counterexample[0] - third) < TINY


def test_lemma15_takes_another_network_for_the_same_function():
    assert check_lemma("lemma15", target="1 - abs(2*x - 1)", network=HAT)
    assert (
        check_lemma("lemma15", target="1 - abs(2*x - 1)", interval=[-1, 1], network=HAT).verdict == "refuted"
    )
    assert check_lemma("lemma15", target="x", interval=[2, 2]).network([2]) == (2,)


@given(st.integers(1, 2), st.integers(1, 2), st.lists(st.sampled_from([max, min]), max_size=4), st.data())
def test_lemma17_reproduces_the_string_and_its_input(dx, dy, taus, data):
    def draw_vector(size):
        return data.draw(st.lists(rationals(), min_size=size, max_size=size))

    maps = [
        {"weight": [draw_vector(dx) for _ in range(dy)], "bias": draw_vector(dy)}
        for _ in range(len(taus) + 1)
    ]
    result = check_lemma("lemma17", maps=maps, operations=[tau.__name__ for tau in taus], box=[[-4, 4]] * dx)
    assert result and result.network.width <= dx + dy and result.network.depth < len(maps)
    x = draw_vector(dx)
    f, *others = (create_evaluator(build_dense((h["weight"], h["bias"])))(*x) for h in maps)
    for tau, h in zip(taus, others, strict=True):
        f = tuple(map(tau, f, h, strict=False))
    assert create_evaluator(result.network)(*x) == (*x, *f)


def test_lemma17_checks_the_input_and_the_layers_too():
    network = check_lemma("lemma17").network
    assert "the input" in check_lemma("lemma17", network=perturb_network(network, -1, 0)).reasons[0]
    layers = [(layer["weight"], layer["bias"]) for layer in network.to_json()["layers"]]
    deeper = build_dense(([[1, 0], [0, 1]], [0, 0]), *layers)
    assert check_lemma("lemma17", network=deeper).reasons == ("expected layers at most 3; found layers 4",)


@pytest.mark.parametrize("id", ["lemma13", "lemma15", "lemma17"])
def test_one_neuron_too_many_is_refuted(id):
    assert "width" in check_lemma(id, network=widen_network(check_lemma(id).network, 1)).reasons[0]


@pytest.mark.parametrize(
    ("id", "parameters", "message"),
    [
        ("lemma15", {"knots": [0, 1, 1, 2]}, r"knots\[2\] = 1 repeats"),
        ("lemma15", {"knots": [0, 1], "values": [1, 2, 3, 4]}, "values has 4 entries, but needs 2"),
        ("lemma15", {"knots": [0, 1], "values": [0, 1], "target": "x"}, "either"),
        ("lemma15", {"target": "Piecewise((0, x < 1/2), (1, True))"}, "jumps at x = 1/2"),
        ("lemma15", {"target": "Piecewise((0, x < 1/2), (0, x > 1/2))"}, "no branch .* x = 1/2"),
        ("lemma15", {"target": "Piecewise((2*x, x <= 1/2))", "network": HAT}, "a branch of the target"),
        ("lemma15", {"target": "x*x"}, "not linear"),
        ("lemma13", {"knots": [0, 1, 2, 3]}, r"\[0, 1\]"),
        ("lemma17", {"operations": ["max", "mni"]}, "did you mean min"),
        ("lemma17", {"operations": ["max"]}, "one fewer than maps"),
    ],
)
def test_bad_input_names_its_cause(id, parameters, message):
    with pytest.raises(BadInput, match=message):
        check_lemma(id, **parameters)
