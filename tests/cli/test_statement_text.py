"""The text under a verdict states everything that was checked, and marks what was not."""

import pytest

from exactnets import approximate, check_lemma, prove
from tests.support.dense import HAT, build_dense


@pytest.fixture
def run_verify(cli, tmp_path):
    def save_and_verify(result, *options):
        result.certificate.save(tmp_path / "c.json")
        return cli("verify", "c.json", *options).out

    return save_and_verify


def test_claims_are_not_truncated(cli, run_verify, tmp_path):
    claim = "y < 0" + " " * 500 + "or " + "0*x + " * 200 + "x >= 0"
    normalized_claim = " ".join(claim.split())
    HAT.save(tmp_path / "hat.json")
    assert normalized_claim in run_verify(prove(HAT, "x >= 0", claim))
    assert normalized_claim in cli("prove", "hat.json", "--assume", "x >= 0", "--show", claim).out
    assert "198, 199]" in run_verify(check_lemma("lemma15", knots=[*range(200)], values=[0] * 200))


def test_linear_claims_are_printed_in_full(run_verify):
    out = run_verify(
        prove(build_dense(([[1] * 20], [0])), show="y == " + " + ".join(f"x{i}" for i in range(1, 21))),
        "--claims",
    )
    assert out.count("x19 + x20") == 3 and "..." not in out
    out = run_verify(prove(HAT, show="abs(abs(abs(abs(floor(y)) - 1) - 2) - 3) >= 0"), "--claims")
    assert " is floor(y)" in out


def test_a_parameter_that_is_null_is_shown(run_verify):
    assert "narrow = null" in run_verify(approximate("x", "1/4"))


def test_a_label_says_that_it_is_not_checked(run_verify):
    assert "encoder (not checked) = grid" in run_verify(check_lemma("lemma5", encoder="grid"))
