"""Section F: the dense network that equals a ResNet."""

import random
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput, InvalidCertificate, check_lemma, verify
from exactnets.api.certifying import certify_construction
from exactnets.api.result import Result
from exactnets.builders.construction import Construction
from exactnets.storage.serialization import Certificate
from tests.support.dense import (
    HAT,
    TINY,
    build_dense,
    create_evaluator,
    perturb_network,
    rationals,
    widen_network,
)
from tests.support.residual import build_resnet, create_residual_evaluator, resnets

TENT = build_resnet(([-1], 0, [2]), ([1], -1, [-1]), weight=[[-1]], bias=[1])  # max(0, 1 - |x|)


def check_dense_network(R, network, vanishes=False):
    """Check F with N = 1 for the ResNet `R` and a dense `network` that the package did not build."""
    parameters = {"network": R, "N": Fraction(1)}
    return certify_construction(
        Result("resnet.F", "instance"), parameters, Construction(network, None, {"vanishes": vanishes})
    )


@given(resnets(), rationals(Fraction(1, 4), 3), st.data())
def test_f_equals_any_resnet_on_the_cube(R, N, data):
    result = check_lemma("F", network=R, N=N)
    assert result and result.network.kind == "dense" and result.network.width == R.inputs + R.width
    f, g = create_evaluator(result.network), create_residual_evaluator(R)
    for _ in range(4):
        x = [data.draw(rationals(-6, 6)) for _ in range(R.inputs)]
        assert f(*x) == g(*[min(max(x_i, -N), N) for x_i in x])
        assert f(*x) == g(*x) or not result.figures["everywhere"]


@pytest.mark.parametrize(
    "knots", [[[-1, 0, "1/3", 1]], [[0, "1/2", 1], [-1, "1e-30", 1]], [[0, 1], [0, "1/2", 1], [-1, 0]]]
)
def test_f_equals_a_step_network_everywhere(knots):
    R = check_lemma("C1", knots=knots).network
    result = check_lemma("F", network=R, N=1)
    assert result.figures["everywhere"] and "all of R^" in result.notes[0]
    f, g, rng = create_evaluator(result.network), create_residual_evaluator(R), random.Random(0)
    for _ in range(20):
        x = [rng.choice([Fraction(rng.randint(-17, 17), 16)] * 3 + [10**9, -(10**9)]) for _ in knots]
        assert f(*x) == g(*x)


def test_f_claims_the_cube_alone_if_the_support_is_a_little_wider():
    assert check_lemma("F", network=TENT, N=1).figures["everywhere"]
    result = check_lemma("F", network=TENT, N=1 - TINY)
    assert result and not result.figures["everywhere"] and result.network([2]) != TENT([2])


def test_f_finds_by_search_that_terms_cancel():
    # x1 becomes |x1|, and x2 copies that, so the output is 0 although neither coordinate is bounded.
    R = build_resnet(
        ([0, 1], 0, [0, -1]),
        ([0, -1], 0, [0, 1]),
        ([-1, 0], 0, [2, 0]),
        ([1, 0], 0, [0, 1]),
        weight=[[1, -1]],
    )
    assert check_lemma("F", network=R).figures["everywhere"]


def test_f_has_one_fact_per_block_and_no_nested_splits():
    rng = random.Random(1)

    def draw_row():
        return [Fraction(rng.randint(-99, 99), 101) for _ in range(3)]

    R = build_resnet(*[(draw_row(), draw_row()[0], draw_row()) for _ in range(60)], weight=[draw_row()])
    proof = check_lemma("F", network=R).certificate.data["proof"]
    assert len(proof) == R.depth + 2
    assert max(sum(step[0] == "split" for step in fact["steps"]) for fact in proof) == 1


@pytest.mark.parametrize("position", [(0, 0, None), (1, 0, 0), (2, 1, None), (3, 0, 0), (-1, 0, None)])
def test_f_refutes_a_perturbed_weight(position):
    broken = perturb_network(
        check_lemma("F", network=TENT).network, *position, by=TINY if position != (3, 0, 0) else 2
    )
    result = check_dense_network(TENT, broken)
    assert verify(result.certificate).verdict == "refuted"
    assert create_evaluator(broken)(*result.counterexample) != TENT(result.counterexample)


def test_f_refutes_one_neuron_too_many():
    result = check_dense_network(TENT, widen_network(check_lemma("F", network=TENT).network, 2))
    assert result.verdict == "refuted" and "width" in result.reasons[0]


@pytest.mark.parametrize("side", [1, -1])
def test_f_is_not_proved_everywhere_unless_both_networks_vanish(side):
    leaking = build_resnet(([-side], 1, [side]), weight=[[side]], bias=[-1])  # relu(side * x - 1)
    zero, ramp = build_dense(([[0]], [0])), build_dense(([[side]], [-1]), ([[1]], [0]))
    for R, network in ((leaking, zero), (build_resnet(weight=[[0]]), ramp)):
        assert check_dense_network(R, network)
        assert check_dense_network(R, network, vanishes=True).verdict == "unknown"


def test_f_refuses_a_forged_witness():
    data = check_lemma("F", network=TENT, N="1/2").certificate.data
    with pytest.raises(InvalidCertificate):
        verify(Certificate({**data, "witness": {"vanishes": True}}))


def test_f_takes_the_network_of_a_certificate(cli):
    assert cli("check", "C1", "--out", ".").code == 0
    (line,) = cli("check", "F", "--set", "network=@resnet.C1.json", "--json").lines
    assert (line["verdict"], line["width"], line["everywhere"]) == ("proved", 3, True)


@pytest.mark.parametrize(
    ("parameters", "cause"), [({"network": HAT}, "kind must be resnet"), ({"N": 0}, "N must be positive")]
)
def test_bad_input_names_its_cause(parameters, cause):
    with pytest.raises(BadInput, match=cause):
        check_lemma("F", **parameters)
