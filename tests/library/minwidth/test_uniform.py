"""Theorem 3, and Lemmas 8 and 9 of its proof."""

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, InvalidCertificate, Network, check_lemma, prove, verify
from exactnets.builders.regions import enumerate_regions
from exactnets.library.minwidth.lemma9 import construction as lemma9
from exactnets.library.minwidth.theorem3 import construction as theorem3
from tests.support.dense import (
    HAT,
    TINY,
    build_dense,
    perturb_json,
    perturb_network,
    rationals,
    widen_network,
)
from tests.support.narrow import (
    PIECEWISE,
    THIRD,
    build_staircase,
    chain_layers,
    compute_theorem3_error,
    create_evaluator,
    describe_leaky_relu,
    forge_certificate,
    get_layers,
    get_witness_vector,
    networks,
)
from tests.support.paths import ROOT

SHARP = Network.load(ROOT / "proofs" / "networks" / "theorem3-width3.json")
REGION_CLAIMS = [
    ("0 <= x <= 1/3", "y1 == 1 - 6*x and y2 == 0"),
    ("2/3 <= x <= 1", "y1 == 0 and y2 == 6*x - 5"),
]


def find_error_point(network):
    result = check_lemma("theorem3", network=network, timeout=60)
    assert verify(result.certificate) and result.network == network
    assert (
        compute_theorem3_error(network, get_witness_vector(result, "point"))
        == result.figures["error"]
        > THIRD
    )
    return result.figures["point"]


@settings(max_examples=80)
@given(st.integers(1, 3), st.data())
def test_theorem3_finds_an_error_in_every_narrow_network(dx, data):
    dy = data.draw(st.integers(dx + 1, 2 * dx))
    find_error_point(data.draw(networks(dx, dy, dy, PIECEWISE)))


@pytest.mark.parametrize(("dx", "dy"), [(1, 2), (2, 3), (2, 4)])
def test_theorem3_finds_a_tiny_violating_region(dx, dy):
    network = build_staircase(dx, dy)
    grid = product([0, Fraction(1, 7), THIRD], repeat=dx)
    assert network.width == dy and all(compute_theorem3_error(network, x) <= THIRD for x in grid)
    assert any(0 < (24 * x_i - 1) % 2 <= 24 * TINY for x_i in find_error_point(network))


def test_theorem3_finds_a_tiny_region_without_enumeration(monkeypatch):
    network = check_lemma("theorem3").network
    monkeypatch.setattr(theorem3, "MAX_ENUMERATED_DIMENSIONS", 0)
    monkeypatch.setattr(theorem3, "BISECTIONS_PER_ROUND", 0)
    find_error_point(network)


def test_theorem3_finds_a_tiny_region_among_very_many():
    """Each input first gains a faint sawtooth of 2^40 pieces."""
    half = Fraction(1, 2)
    amplitude = Fraction(1, 10**20)
    identity_rows = [[1, 0, 0, 0], [0, 1, 0, 0]]
    fold = [*identity_rows, [0, 0, 2, -4], [0, 0, 2, -4]], [0, 0, 0, -half]
    add_sawtooth_and_swap = [
        ([[1, 0], [0, 1], [1, 0], [1, 0]], [0, 0, 0, -half]),
        *[fold] * 39,
        ([[0, 1, 0, 0], [1, 0, 2 * amplitude, -4 * amplitude]], [0, 0]),
    ]
    find_error_point(
        build_dense(
            *chain_layers(add_sawtooth_and_swap, add_sawtooth_and_swap, get_layers(build_staircase(2, 4)))
        )
    )


def test_theorem3_takes_many_dimensions():
    identity_rows = [[int(i == j) for j in range(30)] for i in range(30)]
    exact_on_D1 = [[-6 * w for w in row] for row in identity_rows] + [[0] * 30] * 20, [1] * 30 + [0] * 20
    assert find_error_point(build_dense((identity_rows, [0] * 30), exact_on_D1))[-1] == 1


@given(st.integers(1, 3), st.data())
def test_region_vertices_attain_the_extreme_outputs(dx, data):
    network = data.draw(networks(dx, 1, 3, PIECEWISE))
    f, box = create_evaluator(network), [(Fraction(-2), Fraction(1))] * dx
    corners = {corner for region in enumerate_regions(network, box) for corner in region}
    assert all(f(*x) == y and all(-2 <= x_i <= 1 for x_i in x) for x, y in corners)
    inside = [f"-2 <= x{i + 1} <= 1" for i in range(dx)]
    (low,), (high,) = min(y for _, y in corners), max(y for _, y in corners)
    assert prove(network, inside, f"{low} <= y <= {high}")


def test_theorem3_is_sharp():
    assert SHARP.width == 3 and all(prove(SHARP, *claim) for claim in REGION_CLAIMS)
    assert all(compute_theorem3_error(SHARP, [Fraction(k, 30)]) == 0 for k in [*range(11), *range(20, 31)])
    assert all(prove(perturb_network(SHARP, 1, 0), *claim).verdict == "refuted" for claim in REGION_CLAIMS)


@pytest.mark.parametrize(
    ("point", "reason"),
    [
        ([THIRD + TINY, 0], "a point of D1 or D2"),
        ([-TINY, 0], "a point of D1 or D2"),
        ([1, 1 - TINY], "a point of D1 or D2"),
        ([2 * THIRD - TINY, 1], "a point of D1 or D2"),
        (["1/9", "1/6"], "an error above 1/3; found 1/3"),
        ([Fraction(1, 9) - TINY, "1/6"], None),
        ([2 * THIRD, 1], None),
    ],
)
def test_theorem3_checks_its_witness(point, reason):
    zero = build_dense(([[0, 0]], [0]), ([[0]] * 3, [0] * 3))
    result = check_lemma("theorem3", network=zero, witness={"point": point})
    assert result if reason is None else result.verdict == "unknown" and reason in result.reasons[0]


@given(st.integers(1, 3), st.integers(1, 2), st.sampled_from([100, Fraction(1, 7), TINY]), st.data())
def test_lemma8_stays_within_eps(dx, dy, eps, data):
    network = data.draw(networks(dx, dy, 3, PIECEWISE))
    result = check_lemma("lemma8", network=network, eps=eps)
    assert verify(result.certificate) and result.network.width == network.width
    assert result.network.activation.name == "leaky_relu" and result.network.activation.alpha > 0
    f, g = create_evaluator(network), create_evaluator(result.network)
    for x in [*product([0, 1], repeat=dx), [data.draw(rationals(0, 1)) for _ in range(dx)]]:
        assert max(abs(a - b) for a, b in zip(f(*x), g(*x), strict=True)) <= result.error_bound <= eps


@given(networks(2, 1, 3, PIECEWISE), rationals(0, 5).filter(bool), st.data())
def test_lemma8_bounds_the_error_of_any_slope(network, alpha, data):
    other = build_dense(*get_layers(network), activation=describe_leaky_relu(alpha))
    result = verify(
        forge_certificate(check_lemma("lemma8", network=network, eps=10**30), network=other.to_json())
    )
    for x in [*product([0, 1], repeat=2), [data.draw(rationals(0, 1)) for _ in range(2)]]:
        assert abs(create_evaluator(network)(*x)[0] - create_evaluator(other)(*x)[0]) <= result.error_bound


def test_lemma8_takes_a_deep_network():
    network = check_lemma("lemma16", M=5).network
    result = check_lemma("lemma8", network=network, eps="1e-9")
    pairs = zip(create_evaluator(network)(THIRD), create_evaluator(result.network)(THIRD), strict=True)
    assert 0 < max(abs(a - b) for a, b in pairs) <= result.error_bound


def build_leaky_hat(alpha):
    return build_dense(*get_layers(HAT), activation=describe_leaky_relu(alpha))


@pytest.mark.parametrize(
    ("network", "reason"),
    [
        (HAT, "must be leaky_relu"),
        (build_leaky_hat(0), "injective"),
        (build_leaky_hat(-TINY), "injective"),
        (widen_network(build_leaky_hat(TINY)), "width 2"),
        (perturb_network(build_leaky_hat(TINY), 1, 0, by=1), "the weights"),
        (
            build_leaky_hat(Fraction(1, 2000) + TINY),
            "an error of at most",
        ),  # the true error is 2*alpha, at x = 0
    ],
)
def test_lemma8_rejects_a_forged_network(network, reason):
    result = check_lemma("lemma8", network=HAT, eps="1/1000")
    assert verify(forge_certificate(result, network=build_leaky_hat(Fraction(1, 2000)).to_json()))
    with pytest.raises(InvalidCertificate, match=reason):
        verify(forge_certificate(result, network=network.to_json()))


def append_output_clip(network):
    d = network.outputs
    flip = [[-(i == j) for j in range(d)] for i in range(d)], [1] * d
    return build_dense(*get_layers(network), flip, flip)


@pytest.mark.parametrize("newton_steps", [0, lemma9.NEWTON_STEPS])
@given(st.integers(1, 3), st.data())
def test_lemma9_finds_a_fixed_point(newton_steps, d, data):
    network = append_output_clip(data.draw(networks(d, d, 2)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lemma9, "NEWTON_STEPS", newton_steps)
        result = check_lemma("lemma9", network=network)
    x = verify(result.certificate).figures["fixed_point"]
    assert create_evaluator(network)(*x) == x and all(0 <= x_i <= 1 for x_i in x)


def test_lemma9_finds_the_fixed_point_of_a_steep_fall():
    fall = build_dense(
        *chain_layers(
            [([[1 / TINY]], [-THIRD / TINY])], get_layers(append_output_clip(build_dense(([[-1]], [1]))))
        )
    )
    assert check_lemma("lemma9", network=fall).figures["fixed_point"] == ((THIRD + TINY) / (1 + TINY),)


def test_lemma9_proves_a_clipped_network_from_its_last_layers():
    tent = [([[1], [1]], [0, Fraction(-1, 2)]), ([[2, -4]], [0])]
    result = check_lemma(
        "lemma9", network=append_output_clip(build_dense(*chain_layers(*[tent] * 60))), timeout=60
    )
    assert result and result.certificate.data["proof"][0]["name"] == "clip"


def test_lemma9_requires_a_self_map_of_the_cube():
    assert check_lemma("lemma9", network=HAT)
    for perturbed in (
        perturb_network(HAT, 1, 0, 0),
        perturb_network(HAT, 1, 0, 1, -TINY),
        perturb_network(HAT, 1, 0, by=7),
    ):
        with pytest.raises(BadInput, match="maps the cube into itself, but that fails at x = "):
            check_lemma("lemma9", network=perturbed)
    with pytest.raises(InvalidCertificate):
        verify(
            forge_certificate(
                check_lemma("lemma9", network=HAT), network=perturb_json(HAT.to_json(), 1, 0, 0)
            )
        )


def test_lemma9_checks_its_witness():
    rise = build_dense(([[1]], [0]), ([[1]], [0]))
    assert check_lemma("lemma9", network=rise, witness={"point": [1]})
    assert "of the cube" in check_lemma("lemma9", network=rise, witness={"point": [1 + TINY]}).reasons[0]
    assert "fixed point" in check_lemma("lemma9", network=HAT, witness={"point": [TINY]}).reasons[0]


def build_fan_out(dy=2, activation="relu"):
    return build_dense(([[1]], [0]), ([[1]] * dy, [0] * dy), activation=activation)


@pytest.mark.parametrize(
    ("id", "network", "message"),
    [
        ("theorem3", SHARP, "not narrow"),
        ("theorem3", build_fan_out(1), "dx < dy"),
        ("theorem3", build_fan_out(3), "dx < dy"),
        ("theorem3", build_fan_out(2, "elu"), "activation"),
        ("theorem3", build_fan_out(2, describe_leaky_relu(-1)), "activation"),
        ("theorem3", build_dense(([[1], [1]], [0, 0])), "no hidden layer"),
        ("lemma8", build_fan_out(1, "gelu"), "activation"),
        ("lemma8", build_fan_out(1, describe_leaky_relu(-1)), "activation"),
        ("lemma8", build_dense(([[1]], [0])), "no hidden layer"),
        ("lemma9", build_fan_out(2), "to itself"),
        ("lemma9", build_fan_out(1, "elu"), "activation"),
        ("lemma9", build_dense(([[1]], [0])), "no hidden layer"),
    ],
)
def test_other_networks_are_bad_input(id, network, message):
    with pytest.raises(BadInput, match=message):
        check_lemma(id, network=network)
    changes = (
        {"parameters": {"network": network.to_json()}} if id == "lemma8" else {"network": network.to_json()}
    )
    with pytest.raises(InvalidCertificate, match=message):
        verify(forge_certificate(check_lemma(id), **changes))
