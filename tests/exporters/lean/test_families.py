"""Theorems for all parameters. The tests that take the fixture `lean` need Lean on the PATH."""

import re
from functools import cache
from pathlib import Path

import pytest

from exactnets.exporters.lean.file import build_lean_file, read_checker_module
from exactnets.lemma import check_family
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.vcgen.laws import ARITHMETIC_LAWS, WITNESS_LAWS
from tests.support.results import get_result, save_result

HALVING = """
family halving
integer n
assume n >= 1
width 1
depth n
input x
suppose x >= 0
h := x
for i in 1 .. n:
    h := relu(h/2)
    invariant h == x/2^i
output h
claim "half": 0 <= y <= x/2
"""

# Its names are keywords of Lean, or names that the exported file uses.
ARRAYS = """
family fun
real K
assume K >= 0
width 1
input x
at := relu(x + K)
output at
claim y >= x

family loop
integer end
function power(u)
assume end >= 1
width end + 1
depth 2
input x[1 .. end], t
theorem := t
select[j in 1 .. end] := fun(x[j], K = j) keeping theorem
keep := sum(power(select[j]) for j in 1 .. end)
output keep
claim "-/ sorry": -1 <= end
"""


def export_result(result):
    assert result.verdict == "proved"
    return build_lean_file(result.checked_verdict)


@cache
def export_text(text):
    return export_result(check_family(text))


@pytest.mark.parametrize(
    ("id", "theorems"),
    [
        ("yarotsky.square", ["square_network", "square_claim_1", "square_claim_2", "square_claim_3"]),
        ("minwidth.lemma22", ["narrow_network", "narrow_claim_1", "narrow_claim_2"]),
    ],
)
def test_lean_accepts_library_families(lean, id, theorems):
    file = export_result(get_result(f"{id} for all parameters"))
    assert set(theorems) <= set(file.theorems)
    assert lean(file) is None


def test_lean_accepts_arrays_calls_and_reserved_names(lean):
    file = export_text(ARRAYS)
    assert file.theorems == ["fun_network", "fun_claim_1", "loop_network", "loop_claim_1"]
    assert lean(file) is None


def test_lean_accepts_the_file_that_the_rejection_tests_change(lean):
    assert lean(export_text(HALVING)) is None


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"relu \(h / 2\)", f"relu (h / 2 + 1 / {10**30})"),
        (r"(Prop := eager% fun i\S+ s\S+ => .*) / 2 \^", r"\1 / 3 ^"),
        ("n ≥ 1", "n ≥ 0"),
        ("y ≤ x / 2", f"y ≤ x / 2 - 1 / {10**30}"),
        ("network.depth ≤ n", "network.depth ≤ n - 1"),
        (r"length layer ≤ \(1 : K\)", "length layer ≤ (0 : K)"),
    ],
    ids=["weight", "invariant", "hypothesis", "bound", "depth", "width"],
)
def test_lean_rejects_a_false_change(lean, pattern, replacement):
    file = export_text(HALVING)
    body, change_count = re.subn(pattern, replacement, file.body)
    assert change_count
    assert "error: (kernel)" in lean(file._replace(body=body))


def test_theorems_state_the_sizes_and_the_claims():
    body = export_text(HALVING).body.partition("# The theorems")[2]
    assert (
        "    (n : K) (h1' : IsInteger n) (h2' : n ≥ 1) :\n"
        "    ∃ network : Network K,\n"
        "      network.depth ≤ n ∧\n"
        "      (∀ layer ∈ network.hidden, length layer ≤ (1 : K)) ∧\n"
        "      (∀ activation ∈ network.activations, activation = relu) ∧\n"
    ) in body
    assert "    let y : K := Member.«halving» n x;\n    0 ≤ y ∧ y ≤ x / 2 :=\n" in body


def test_unchecked_sizes_are_listed_in_the_file_and_on_the_terminal(cli):
    certificate = save_result(check_family(HALVING + "neurons n\n"))
    run = cli("export", certificate, "--to", "lean", "--out", "proof.lean")
    text, line = (
        Path("proof.lean").read_text(encoding="utf-8"),
        "Not checked by Lean: halving: neurons at most n.",
    )
    assert (run.code, line in run.out, f"-- {line}" in text.partition("import")[0]) == (0, True, True)
    assert not re.search(r"\b(sorry|native_decide|axiom|unsafe|addDecl)\b", text)


def test_a_refutation_of_a_family_is_refused():
    result = check_family(HALVING.replace("y <= x/2", "y <= x/4"))
    with pytest.raises(BadInput, match="refutes one"):
        build_lean_file(result.checked_verdict)


def test_every_named_law_has_a_lemma():
    lemmas = set(re.findall(r"(?m)^theorem (?:Law\.)?(\w+)", read_checker_module("Laws")))
    assert {*ARITHMETIC_LAWS, *WITNESS_LAWS} <= lemmas
