"""A network whose L^p error is above eps is refuted, and no other is."""

import copy
from fractions import Fraction

import pytest

from exactnets import BadInput, Certificate, InvalidCertificate, check_lemma, verify
from exactnets.library.minwidth.definitions.approximation_goal import ApproximationGoal, pose_refutation
from exactnets.trusted.specification.problem import Problem
from tests.support.dense import TINY, build_dense
from tests.support.recurrent import perturb_json

HALF = build_dense(([[0]], [0]), ([[0]], ["1/2"]))


def create_far_witness(tree):
    return {"far": {"by": "boxes", "tree": tree}}


@pytest.mark.parametrize(
    ("id", "parameters", "path"),
    [
        ("lemma4", {}, ("layers", -1, "bias", 0)),
        ("theorem1", {"targets": "x", "eps": "1/16"}, ("layers", 0, "weight", 0, 0)),
        ("theorem2", {"activation": "selu"}, ("layers", -1, "bias", 0)),
        ("theorem24", {"T": 2}, ("output", "bias", 0)),
        ("theorem25", {"T": 2}, ("output", "bias", 0)),
        ("theorem26", {"T": 2, "eps": "1/2"}, ("output", "bias", 0)),
        ("A2", {"resnet": True}, ("output", "bias", 0)),
    ],
)
def test_perturbed_weight_is_refuted(id, parameters, path):
    valid = check_lemma(id, **parameters).certificate.data
    assert check_lemma(id, network=valid["network"], witness=valid["witness"], **parameters)
    perturbed = perturb_json(valid["network"], *path, by=2)
    result = check_lemma(id, network=perturbed, witness=valid["witness"], **parameters)
    assert verify(result.certificate).verdict == "refuted" and "error of at most" in result.reasons[0]
    with pytest.raises(InvalidCertificate, match="refutes nothing"):
        verify(Certificate(result.certificate.data | {"network": valid["network"]}))


@pytest.mark.parametrize(
    ("id", "path", "reason"),
    [
        ("lemma4", ("layers", -1, "bias", 0), 'the witness is wrong: "cell 1" fails at'),
        ("theorem2", ("layers", -1, "bias", 0), "for each ReLU; found another map in layers["),
        ("theorem24", ("output", "bias", 0), "the witness is wrong"),
        ("theorem25", ("output", "bias", 0), "its ReLU original with the activation changed"),
    ],
)
def test_small_perturbation_only_invalidates_the_witness(id, path, reason):
    valid = check_lemma(id).certificate.data
    result = check_lemma(id, network=perturb_json(valid["network"], *path, by=TINY), witness=valid["witness"])
    assert result.verdict == "unknown" and reason in result.reasons[-1]


@pytest.mark.parametrize(("p", "below", "above"), [(1, "0.24", "1/4"), (2, "0.28", "0.2887")])
def test_lower_bound_is_tight_and_sound(p, below, above):
    """The distance of 1/2 from x is 1/4 in L^1, and 1/sqrt(12) in L^2."""
    data = copy.deepcopy(check_lemma("lemma4", targets="x", p=p, eps=below, network=HALF).certificate.data)
    assert data["verdict"] == "refuted" and data["format"].endswith("/2")
    data["parameters"]["eps"] = above
    with pytest.raises(InvalidCertificate):
        verify(Certificate(data))


def test_an_error_of_exactly_eps_is_not_refuted():
    instance = {"targets": "0", "network": HALF, "witness": create_far_witness([1, 0, 0])}
    assert check_lemma("lemma4", eps="1/2", **instance).verdict == "unknown"
    assert check_lemma("lemma4", eps=Fraction(1, 2) - TINY, **instance).verdict == "refuted"


@pytest.mark.parametrize("tree", [[0, 0], [2, 0, 0], [1, 0, 0, 0], [-2]])
def test_no_box_counts_twice(tree):
    with pytest.raises(BadInput, match="witness.far"):
        check_lemma("lemma4", targets="0", eps="0.6", network=HALF, witness=create_far_witness(tree))


def test_refutation_witness_cannot_prove():
    data = check_lemma("lemma4", targets="0", eps="1/4", network=HALF).certificate.data
    forged = data | {"verdict": "proved", "counterexample": None, "witness": create_far_witness([-1])}
    with pytest.raises(InvalidCertificate, match="from above"):
        verify(Certificate(forged))


def get_error_condition(eps, low=0):
    """Return the side condition on the L^2 distance of 1/2 from 0, on [low, 1]."""
    problem = Problem(HALF, create_far_witness([0]))
    pose_refutation(problem, ApproximationGoal("dense", ["0"], ((Fraction(low), Fraction(1)),), eps, 2))
    return problem.conditions[0]


def test_the_error_that_is_reported_is_the_true_one():
    assert get_error_condition(Fraction(1, 4)).found == "one of at least 0.5"
    assert get_error_condition(Fraction(1, 2) - TINY).found == "a larger one"


def test_there_is_no_error_on_a_flat_box():
    assert get_error_condition(TINY, low=1).holds
