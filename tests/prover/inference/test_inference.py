"""Families with no proof lines are proved, and the certificate holds what was inferred."""

import pytest

from exactnets.lemma import check_family
from exactnets.prover.inference import evidence_search, houdini
from tests.benchmarks.inference import remove_proof_lines
from tests.support.families import PARTIAL_SUMS, SQUARE, find_open_condition, format_family

BARE_SQUARE = remove_proof_lines(SQUARE)
COUNTER = "integer n; assume n >= 1; input x; suppose x >= 0; s := x; for i in 1 .. n:; >s := relu(s + 2)"
FAMILIES = {
    "polynomial": BARE_SQUARE,
    "guarded": remove_proof_lines(PARTIAL_SUMS),
    "nested loops": format_family(
        "integer n, m; assume n >= 0, m >= 0; input x; suppose x >= 0; s := x; for i in 1 .. n:;"
        ">for j in 1 .. m:; >    s := relu(s + 1); output s; claim y == x + n*m"
    ),
    "consecutive loops": format_family(
        f"{COUNTER}; for l in 1 .. n:; >s := relu(s - 1); output s; claim y == x + n"
    ),
    "array": format_family(
        "integer n, d; assume n >= 0, d >= 1; input x[1 .. d]; suppose for j in 1 .. d: x[j] >= 0;"
        "v[j in 1 .. d] := x[j]; for i in 1 .. n:; >v[j in 1 .. d] := relu(2*v[j]);"
        "output y[j in 1 .. d] := v[j]; claim for j in 1 .. d: y[j] == 2^n*x[j]"
    ),
    "rnn": format_family(
        "tokens t of T; memory h; input x; suppose for s in 1 .. T: 0 <= x[s] <= 1;"
        "h := relu(h/2 + x); output h; claim for s in 1 .. T: y[s] <= 2"
    ),
}


def list_invariant_notes(result):
    return [note for note in result.notes if note.startswith("Invariant")]


@pytest.mark.parametrize("name", FAMILIES)
def test_inferred_text_is_proved_with_no_inference(name):
    assert find_open_condition(FAMILIES[name], effort=0) is not None
    result = check_family(FAMILIES[name])
    assert result.verdict == "proved", result.reasons
    annotated = result.certificate.data["witness"]["proof"]
    assert remove_proof_lines(annotated).split() == FAMILIES[name].split()
    assert find_open_condition(annotated) is None


def test_result_prints_only_the_needed_invariant_in_the_users_names():
    text = format_family(f"real rate; {COUNTER}; output s; claim y == x + n*(rate^2 + 1)").replace(
        "s + 2", "s + gain"
    )
    text = text.replace("input x", "let gain = rate^2 + 1\ninput x")
    assert list_invariant_notes(check_family(text)) == ["Invariant of the loop over i: s == x + i*gain"]


def test_partial_invariant_is_kept_and_strengthened():
    invariant = "    invariant f == x^2 + g*(1 - g)/4^i\n"
    result = check_family(BARE_SQUARE.replace("output", invariant + "output"))
    assert result.verdict == "proved"
    assert invariant in result.certificate.data["witness"]["proof"]
    assert 1 <= len(list_invariant_notes(result)) <= 2


def test_complete_proof_runs_no_inference(monkeypatch):
    monkeypatch.delattr(evidence_search, "infer_invariants")
    result = check_family(format_family(f"{COUNTER}; >invariant s == x + 2*i; output s; claim y == x + 2*n"))
    assert (result.verdict, list_invariant_notes(result)) == ("proved", [])


def test_same_text_gives_the_same_certificate():
    first, second = (check_family(FAMILIES["guarded"]).certificate.data for _ in range(2))
    assert first == second


def test_false_invariant_of_the_user_is_named_and_proves_nothing():
    result = check_family(format_family(f"{COUNTER}; >invariant s == x + i; output s; claim y == x + 2*n"))
    assert result.verdict == "unknown"
    assert "preserves s == x + i" in result.reasons[0]


def test_candidate_that_holds_only_in_small_members_is_not_accepted():
    result = check_family(format_family(f"{COUNTER}; output s; claim y - x <= 10^9"))
    assert result.verdict == "unknown"
    assert "y - x <= 10^9" in result.reasons[0]
    assert "candidate invariants were tried" in result.reasons[1]
    assert "no counterexample was found" in result.reasons[2]
    assert not any("fails at" in reason for reason in result.reasons)


def test_exhausted_work_limit_is_reported(monkeypatch):
    monkeypatch.setattr(houdini, "MAX_SELECTION_WORK", 1)
    result = check_family(format_family(f"{COUNTER}; output s; claim y == x + 2*n"))
    assert result.verdict == "unknown"
    assert "the work limit was reached" in result.reasons[1]


@pytest.mark.parametrize(
    "text",
    [
        BARE_SQUARE.replace("4^-(m+1)", "4^-(m+1) - 10^-30"),
        format_family(f"{COUNTER}; output s; claim y - x <= 40"),
        format_family(
            f"real w; assume 0 <= w <= 9; {COUNTER}; output s; claim w > 5 => y <= x + 2*n + 7 - w"
        ),
        format_family(f"{COUNTER}; output s; depth 5; claim y >= 0"),
        format_family(f"{COUNTER}; output s; claim 7919*y != 100003"),
    ],
    ids=["tiny error", "large size", "real parameter", "size claim", "single input"],
)
def test_false_claim_is_refuted_before_inference(text, monkeypatch):
    monkeypatch.delattr(evidence_search, "infer_invariants")
    assert check_family(text).verdict == "refuted"
