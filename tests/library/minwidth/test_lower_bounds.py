"""Lemmas 21 and 22, and the lower half of the theorems."""

import random
from fractions import Fraction
from itertools import product
from operator import mul

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, InvalidCertificate, check_lemma, verify
from exactnets.builders.null_space import find_null_vector
from exactnets.library.minwidth.theorem1.construction import build_narrow_network, compute_lower_witness
from exactnets.library.minwidth.theorem1.statement import certify_lower_bound
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.networks.activation import DEFAULT_PARAMETERS, RELU, parse_activation
from exactnets.trusted.specification.problem import Problem
from tests.support.dense import HAT, TINY, build_dense, perturb_json, rationals
from tests.support.narrow import (
    ANY,
    MONOTONE,
    create_evaluator,
    describe_leaky_relu,
    forge_certificate,
    get_witness_vector,
    networks,
)

NARROW_INPUT = build_dense(([[1, 2]], [0]), ([[3]], [1]))
NARROW_OUTPUT = build_dense(([[1]], [0]), ([[1], [2]], [5, 1]))


@settings(max_examples=100)
@given(st.integers(1, 5), st.integers(1, 5), st.data())
def test_lemma21_bounds_every_narrow_network(dx, dy, data):
    dx += dx == dy == 1
    network = data.draw(networks(dx, dy, data.draw(st.integers(1, max(dx, dy) - 1)), ANY))
    result = check_lemma("lemma21", network=network)
    assert verify(result.certificate) and result.network == network
    f = create_evaluator(network, lambda z: z * z - z)  # the witnesses hold for any activation
    x, other = ([data.draw(rationals()) for _ in range(dx)] for _ in range(2))
    bounds = []
    if network.width < dx:
        v = get_witness_vector(result, "direction")
        assert any(v) and f(*x) == f(*[x_i + v_i for x_i, v_i in zip(x, v, strict=True)])
        bounds.append(Fraction(1, 2 ** (dx + 5)))
    if network.width < dy:
        a = get_witness_vector(result, "normal")
        assert any(a) and sum(map(mul, a, f(*x), strict=False)) == sum(map(mul, a, f(*other), strict=False))
        bounds.append(Fraction(1, dy + 1))
    assert result.figures["lower_bound"] == max(bounds)


@pytest.mark.parametrize("v", [(0, 1), (1, 1), (1, 2), (-1, 3)])
def test_bound_holds_for_the_best_function_constant_along_a_direction(v):
    """On a grid, the best such function takes the median of the target on each line."""
    n, lines = 48, {}
    for i, j in product(range(n), repeat=2):
        value = Fraction((2 * i + 1) ** 2 + (2 * j + 1) ** 2, 4 * n * n)
        lines.setdefault(i * v[1] - j * v[0], []).append(value)
    min_error = sum(abs(y - sorted(line)[len(line) // 2]) for line in lines.values() for y in line) / n**2
    assert min_error >= check_lemma("lemma21", network=NARROW_INPUT).figures["lower_bound"]


@pytest.mark.parametrize(
    ("network", "witness", "reason"),
    [
        (NARROW_INPUT, {"direction": [0, 0]}, "not 0"),
        (NARROW_INPUT, {"direction": [2, TINY - 1]}, "neuron 1 changes"),
        (NARROW_OUTPUT, {"normal": [0, 0]}, "not 0"),
        (NARROW_OUTPUT, {"normal": [2, TINY - 1]}, "no hidden neuron"),
    ],
)
def test_lemma21_checks_its_witness(network, witness, reason):
    result = check_lemma("lemma21", network=network, witness=witness)
    assert result.verdict == "unknown" and len(result.reasons) == 1 and reason in result.reasons[0]
    with pytest.raises(InvalidCertificate, match=reason):
        verify(forge_certificate(check_lemma("lemma21", network=network), witness=to_json_value(witness)))


@pytest.mark.parametrize(("network", "layer"), [(NARROW_INPUT, 0), (NARROW_OUTPUT, 1)])
def test_certificate_is_invalid_for_a_perturbed_network(network, layer):
    result = check_lemma("lemma21", network=network)
    with pytest.raises(InvalidCertificate):
        verify(forge_certificate(result, network=perturb_json(network.to_json(), layer, 0, 0)))


@pytest.mark.parametrize("witness", [None, {}, {"direction": [1]}, {"normal": [1]}, {"direction": "2, -1"}])
def test_a_malformed_witness_is_invalid(witness):
    with pytest.raises(InvalidCertificate, match="witness"):
        verify(forge_certificate(check_lemma("lemma21", network=NARROW_INPUT), witness=witness))


@pytest.mark.parametrize("rank", [0, 17, 45])
@pytest.mark.parametrize("size", [3, 10**25])
def test_a_null_vector_is_found_at_any_rank(rank, size):
    draw = random.Random(rank)
    basis = [[draw.randint(-size, size) for _ in range(46)] for _ in range(rank)]
    rows = [[3 * w for w in draw.choice(basis or [[0] * 46])] for _ in range(45 - rank)] + basis
    v = find_null_vector(rows)
    assert any(v) and not any(sum(map(mul, row, v, strict=False)) for row in rows)


def test_a_null_vector_is_primitive_and_ends_at_the_first_dependent_column():
    assert find_null_vector([[Fraction(2, 3), 1, 5], [4, 6, 7]]) == [-3, 2, 0]


@settings(max_examples=60)
@given(networks(1, 1, 1, MONOTONE))
def test_lemma22_bounds_every_network_of_width_1(network):
    result = check_lemma("lemma22", network=network)
    assert verify(result.certificate).figures["lower_bound"] == Fraction(1, 3)
    f = create_evaluator(network, lambda z: z**3)
    values = [f(Fraction(k, 4))[0] for k in range(5)]
    assert values == sorted(values, reverse=result.certificate.data["witness"]["monotone"] == "decreasing")
    assert ("distance" in result.figures) == (network.activation.name == "relu")


@settings(max_examples=60)
@given(st.lists(st.tuples(rationals(), rationals(-1, 1)), min_size=2, max_size=4))
def test_lemma22_gives_the_integral(numbers):
    network = build_dense(*[([[w]], [b]) for w, b in numbers])
    f = create_evaluator(network)
    distance = check_lemma("lemma22", network=network).figures["distance"]
    n = 60
    below = above = 0
    for k in range(n):  # f is monotone, so its values at the ends of each step enclose it
        p, q = (f(Fraction(k + end, n))[0] - (n <= 3 * k < 2 * n) for end in (0, 1))
        below = below + (min(abs(p), abs(q)) if p * q > 0 else 0)
        above = above + max(abs(p), abs(q))
    assert below <= n * distance <= above and distance >= Fraction(1, 3)


def test_lemma22_checks_its_witness():
    decreasing = build_dense(([[1]], [0]), ([[-TINY]], [0]))
    assert check_lemma("lemma22", network=decreasing, witness={"monotone": "increasing"}).verdict == "unknown"
    assert check_lemma("lemma22", network=decreasing, witness={"monotone": "decreasing"})


def build_single_neuron(name):
    return build_dense(([[1]], [0]), ([[1]], [0]), activation=name)


@pytest.mark.parametrize(
    ("id", "network", "message"),
    [
        ("lemma21", HAT, "not narrow"),
        ("lemma21", build_single_neuron("relu"), "not narrow"),
        ("lemma21", build_dense(([[1, 2], [2, 4]], [0, 0]), ([[1, 1]], [0])), "not narrow"),
        ("lemma21", build_dense(([[1, 2]], [0]), ([[1], [1]], [0, 0]), ([[1, 1]], [0])), "not narrow"),
        ("lemma21", build_dense(([[1, 2]], [0])), "no hidden layer"),
        ("lemma22", HAT, "not narrow"),
        ("lemma22", NARROW_INPUT, "R to R"),
        ("lemma22", NARROW_OUTPUT, "R to R"),
        ("lemma22", build_dense(([[1]], [0])), "no hidden layer"),
        *[
            ("lemma22", build_single_neuron(name), "monotone")
            for name in ("gelu", "silu", "mish", describe_leaky_relu(-TINY))
        ],
    ],
)
def test_other_networks_are_bad_input(id, network, message):
    with pytest.raises(BadInput, match=message):
        check_lemma(id, network=network)
    with pytest.raises(InvalidCertificate, match=message):
        verify(forge_certificate(check_lemma(id), network=network.to_json()))


def test_the_command_line_takes_the_network(cli):
    NARROW_INPUT.save("flat.json")
    run = cli("check", "lemma21", "--set", "network=@flat.json", "--json")
    assert run.code == 0 and run.lines[0]["lower_bound"] == "1/128"
    HAT.save("hat.json")
    assert "not narrow" in cli("check", "lemma21", "--set", "network=@hat.json").get_error_line()


@pytest.mark.parametrize("name", DEFAULT_PARAMETERS)
@pytest.mark.parametrize(("dx", "dy"), [(1, 1), (1, 2), (2, 1), (3, 3)])
def test_lower_bound_adds_no_variable_or_claim(name, dx, dy):
    phi, problem = parse_activation(name, "activation"), Problem(None, None)
    narrow = build_narrow_network(dx, dy, phi)
    bound = certify_lower_bound(problem, narrow, to_json_value(compute_lower_witness(narrow)), dx, dy, phi)
    assert narrow.width == max(dx, dy, 2) - 1 and not problem.forms and not problem.claims
    if dx == dy == 1 and name in ("gelu", "silu", "mish"):
        assert bound is None and "no lower bound" in problem.notes[0] and not problem.figures
    else:
        assert bound > 0 and problem.conditions and all(c.holds for c in problem.conditions)


@pytest.mark.parametrize(
    ("narrow", "message"),
    [
        (NARROW_INPUT, "must map"),
        (build_single_neuron("elu"), "must map"),
        (HAT, "not narrow"),
        (build_dense(([[1]], [0])), "no hidden"),
    ],
)
def test_lower_bound_requires_matching_sizes_and_activation(narrow, message):
    with pytest.raises(BadInput, match=message):
        certify_lower_bound(Problem(None, None), narrow, {"monotone": "increasing"}, 1, 1, RELU)
