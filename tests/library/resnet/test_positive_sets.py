"""Proposition E.1 and Section D."""

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, InvalidCertificate, Network, check_lemma, verify
from exactnets.library.resnet.D.construction import TRAINED_NETWORK_PATH
from tests.support.dense import HAT, TINY, build_dense, perturb_json, rationals
from tests.support.narrow import (
    create_evaluator,
    describe_leaky_relu,
    forge_certificate,
    get_layers,
    networks,
)
from tests.support.paths import ROOT, run_python


def is_witness_valid(network, figures):
    f = create_evaluator(network)
    if figures["measure"] == "0":
        return all(f(*x)[0] <= 0 for x in product([-50, -1, 0, Fraction(1, 2), 9], repeat=network.inputs))
    box, ray = figures["box"], figures["ray"]
    swept = [[a + t * v for a, v in zip(x, ray, strict=True)] for x in product(*box) for t in (0, 1, 10**40)]
    return any(ray) and all(low < high for low, high in box) and all(f(*x)[0] > 0 for x in swept)


@settings(max_examples=150)
@given(st.integers(1, 3).flatmap(lambda d: networks(d, 1, d)))
def test_e1_is_proved_for_every_narrow_network(network):
    result = verify(check_lemma("E1", network=network).certificate)
    assert result and result.network == network and is_witness_valid(network, result.figures)


@settings(max_examples=60)
@given(st.integers(1, 3), st.data())
def test_e1_finds_a_ray_from_a_barely_positive_point(d, data):
    *hidden, (weight, bias) = parts = get_layers(data.draw(networks(d, 1, d)))
    (value,) = create_evaluator(build_dense(*parts))(*[data.draw(rationals()) for _ in range(d)])
    network = build_dense(*hidden, (weight, [bias[0] - value + TINY]))
    figures = check_lemma("E1", network=network).figures
    assert figures["measure"] == "infinite" and is_witness_valid(network, figures)


def build_ridge(height):
    """Return the network height - |x1 - 1000*x2 - 1/3|."""
    return build_dense(([[1, -1000], [-1, 1000]], ["-1/3", "1/3"]), ([[-1, -1]], [height]))


def test_e1_distinguishes_a_thin_strip_from_the_empty_set():
    assert check_lemma("E1", network=build_ridge(TINY)).figures["measure"] == "infinite"
    nowhere = check_lemma("E1", network=build_ridge(0))
    assert nowhere.figures["measure"] == "0"
    with pytest.raises(InvalidCertificate):
        verify(forge_certificate(nowhere, network=perturb_json(build_ridge(0).to_json(), 1, 0)))


@pytest.mark.parametrize(
    ("witness", "reason"),
    [
        ({"box": [[0, "1/2"], [0, "1e-4"]], "ray": [1000, 1]}, None),
        ({"box": [[0, "1/2"], [0, 0]], "ray": [1000, 1]}, "no side of length 0"),
        ({"box": [[0, "1/2"], [0, "1e-4"]], "ray": [0, 0]}, "not 0"),
        ({"box": [[0, "1/2"], [0, "1e-4"]], "ray": [1000 + TINY, 1]}, "stays positive"),
        ({"box": [[0, "4/3"], [0, "1e-4"]], "ray": [1000, 1]}, "stays positive"),
        ({"positive": "nowhere"}, "nowhere positive"),
    ],
)
def test_e1_checks_the_witness(witness, reason):
    result = check_lemma("E1", network=build_ridge(1), witness=witness)
    assert result if reason is None else result.verdict == "unknown" and reason in result.reasons[0]


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (HAT, "not narrow"),
        (build_dense(([[1, 1]], [0])), "no hidden layer"),
        (build_dense(([[1]], [0]), ([[1], [1]], [0, 0])), "outputs"),
        (build_dense(([[1]], [0]), ([[1]], [0]), activation=describe_leaky_relu("1/2")), "activation"),
    ],
)
def test_other_networks_are_bad_input(network, message):
    with pytest.raises(BadInput, match=message):
        check_lemma("E1", network=network)
    with pytest.raises(InvalidCertificate, match=message):
        verify(forge_certificate(check_lemma("E1"), network=network.to_json()))


def build_pyramid(height, a=1, b=1):
    """The ResNet height - a*|x1| - b*|x2|."""
    blocks = [{"u": [-1, 0], "b": 0, "v": [2, 0]}, {"u": [0, -1], "b": 0, "v": [0, 2]}]
    output = {"weight": [[-a, -b]], "bias": [height]}
    return Network.from_json(
        {"format": "exactnets.network/1", "kind": "resnet", "blocks": blocks, "output": output}
    )


def test_d_certifies_both_networks():
    result = verify(check_lemma("D").certificate)
    trained = Network.from_json(result.certificate.data["witness"]["dense"])
    assert result.network == build_pyramid(2) and (trained.width, trained.depth) == (2, 5)
    assert result.figures["measure"] == "infinite" and is_witness_valid(trained, result.figures)
    with pytest.raises(BadInput, match="must be a resnet"):
        check_lemma("D", network=trained)
    with pytest.raises(BadInput, match="must be dense"):
        check_lemma("E1", network=result.network)


@given(rationals(1, 3), rationals(1, 2))
def test_d_decides_a_users_resnet(height, b):
    result = check_lemma("D", network=build_pyramid(height, 1, b))
    assert verify(result.certificate).verdict == ("proved" if 1 + b * b < height**2 <= 4 else "refuted")


@pytest.mark.parametrize(
    ("network", "inside"), [(build_pyramid(2 + TINY), False), (build_pyramid(5, 3, 4), True)]
)
def test_d_refutes_a_resnet_at_a_point(network, inside):
    result = check_lemma("D", network=network)
    x1, x2 = verify(result.certificate).counterexample
    (y,) = network([x1, x2])
    assert (x1**2 + x2**2 <= 1 and y <= 0) if inside else (x1**2 + x2**2 >= 4 and y > 0)


SQUARE = [[1, 0], [0, 1], [-1, 0], [0, -1]]


@pytest.mark.parametrize(
    ("network", "change", "reason"),
    [
        (build_pyramid(2), {"polygon": SQUARE}, "positive on a polygon"),
        (build_pyramid(2 + TINY), {}, "not positive outside"),
        (build_pyramid("1.414"), {}, "positive on a polygon"),
        (build_pyramid(3), {"polygon": [[2 * a for a in u] for u in SQUARE]}, "corners in the unit disc"),
        (build_pyramid(3), {"polygon": SQUARE[::-1]}, "not positive outside"),
        (build_pyramid(3), {"polygon": SQUARE * 2}, "not positive outside"),
        (build_pyramid(2), {"positive_set": {"positive": "nowhere"}}, "nowhere positive"),
    ],
)
def test_d_checks_the_witness(network, change, reason):
    witness = check_lemma("D").certificate.data["witness"] | change
    result = check_lemma("D", network=network, witness=witness)
    assert result.verdict == "unknown" and reason in result.reasons[0]


def test_d_is_not_refuted_between_the_circles():
    witness = check_lemma("D").certificate.data["witness"]
    for point in ([1, 1], [0, 2 - TINY]):
        assert check_lemma("D", witness=witness | {"point": point})


def test_the_script_trains_the_network_that_is_shipped(tmp_path):
    run = run_python(ROOT / "proofs" / "train_unit_disc.py", tmp_path / "trained.json")
    assert "262 of 300" in run.stdout
    assert Network.load(tmp_path / "trained.json") == Network.load(TRAINED_NETWORK_PATH)


def test_d_measures_a_corner_in_the_euclidean_norm():
    good = check_lemma("D")
    witness = good.certificate.data["witness"] | {"polygon": [["3/4", "3/4"], [-1, 0], [0, -1]]}
    conditions = good.query.statement.build_problem({}, good.network, witness).conditions
    assert [condition.name for condition in conditions if not condition.holds] == ["corners in the unit disc"]
