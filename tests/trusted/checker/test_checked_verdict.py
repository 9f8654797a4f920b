"""Only the checker constructs a verdict, and its errors have structured attributes."""

import copy
import pickle
from types import SimpleNamespace

import pytest

from exactnets import BadInput, Certificate, InvalidCertificate, Result, check_lemma, verify
from exactnets.api.execution import replay_certificate
from exactnets.trusted.base import rationals
from exactnets.trusted.base.errors import SizeLimitExceeded
from exactnets.trusted.checker.verification import CheckedVerdict

PROVED, REFUTED = check_lemma("lemma16"), check_lemma("lemma16", as_printed=True)


def test_a_verdict_cannot_be_forged_mutated_or_subclassed():
    with pytest.raises(TypeError):
        CheckedVerdict(REFUTED.query, None)
    with pytest.raises(AttributeError):
        REFUTED.checked_verdict.refutation = None
    with pytest.raises(TypeError):
        type("Mine", (CheckedVerdict,), {})


def test_unpickling_checks_the_certificate_again():
    forged = pickle.dumps(REFUTED).replace(b'"verdict":"refuted"', b'"verdict": "proved"')
    with pytest.raises(InvalidCertificate):
        pickle.loads(forged)


def test_a_result_needs_a_verdict_for_its_own_query():
    assert Result.from_checked_verdict(PROVED.checked_verdict)
    assert not Result.from_checked_verdict(SimpleNamespace(query=REFUTED.query, refutation=None))
    for name, value in (
        ("id", "minwidth.lemma7"),
        ("scope", "all parameters"),
        ("query", REFUTED.query),
    ):
        other = copy.copy(PROVED)
        setattr(other, name, value)
        assert (other.verdict, other.certificate) == ("unknown", None)
    with pytest.raises(AttributeError):
        Result("minwidth.lemma7", "instance").checked_verdict = PROVED.checked_verdict


def test_the_checked_bytes_are_the_saved_bytes(tmp_path):
    PROVED.certificate.save(tmp_path / "c.json")
    assert (tmp_path / "c.json").read_bytes() == PROVED.checked_verdict.content


def test_a_rejected_step_sets_the_error_attributes():
    data = copy.deepcopy(PROVED.certificate.data)
    data["proof"][2]["steps"].insert(1, ["use", 9999, []])
    with pytest.raises(InvalidCertificate) as caught:
        verify(Certificate(data))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.fact, error.step, error.rule) == (2, 1, "use")
    assert (error.expected, error.found, error.too_large) == ("an earlier fact", "9999", None)


def test_an_unparsable_long_number_exceeds_a_limit(monkeypatch):
    data = copy.deepcopy(PROVED.certificate.data)
    data["proof"][0]["steps"].insert(0, ["sum", [0, 10**5000]])
    monkeypatch.setattr(rationals, "MAX_DIGITS", 5000)
    with pytest.raises(InvalidCertificate) as caught:
        replay_certificate(Certificate(data))
    assert (caught.value.too_large.found, caught.value.too_large.limit) == (5001, 5000)


def test_a_size_error_keeps_its_type_and_attributes_with_a_location():
    with pytest.raises(BadInput) as caught:
        rationals.parse_rational("1e200000", "delta")
    assert type(caught.value) is SizeLimitExceeded and (caught.value.found, caught.value.limit) == (
        200_000,
        100_000,
    )
