"""What the file for Lean says, and what is refused. These tests do not need Lean."""

import re
from pathlib import Path

import pytest

from exactnets import prove
from exactnets.exporters.lean import claim_translator
from exactnets.exporters.lean.file import build_lean_file
from exactnets.exporters.lean.runner import find_lean_error
from exactnets.trusted.base.errors import BadInput
from tests.support.dense import HAT
from tests.support.paths import ROOT
from tests.support.results import get_result, save_result


def run_export(cli, path):
    return cli("export", path, "--to", "lean", "--out", "proof.lean")


def test_the_theorem_keeps_the_names_and_the_order():
    result = prove(HAT, "1 >= x >= 0", "min(2*x, 2 - 2*x) == y, y != 3 or abs(n) < 0.5", integers=["n"])
    assert (
        "theorem claim_1 {K : Type} [OrderedField K] (x : K) (n : Int) :\n"
        "    ∃ y : K, network.eval [x] = [y] ∧\n"
        "      (1 ≥ x ∧ x ≥ 0 → min (2 * x) (2 - 2 * x) = y ∧ (y ≠ 3 ∨ abs (n : K) < 1 / 2)) := by\n"
    ) in build_lean_file(result.checked_verdict).body


def test_a_floor_is_assumed_only_where_one_is_used():
    assert "[HasFloor K]" not in build_lean_file(prove(HAT, show="y <= 1").checked_verdict).body
    assert "[HasFloor K]" in build_lean_file(prove(HAT, show="floor(y) <= 1").checked_verdict).body


def test_a_text_that_is_too_large_is_stated_as_its_linear_claims(monkeypatch):
    monkeypatch.setattr(claim_translator, "MAX_PIECES", 0)
    body = build_lean_file(
        prove(HAT, "x <= 1/2", "y == Piecewise((0, x < 0), (2*x, true))").checked_verdict
    ).body
    assert "-- the claim, as its linear claims\n" in body
    assert "(x < 0 → y = 0) ∧ (x ≤ 1 / 2 ∧ 0 ≤ x → y = 2 * x) := by" in body


def test_what_is_left_out_is_listed_in_the_file_and_on_the_terminal(cli):
    run = run_export(cli, save_result("resnet.B1"))
    line = "Not checked by Lean: what exactnets reports as error_bound."
    text = Path("proof.lean").read_text(encoding="utf-8")
    assert (run.code, line in run.out, f"-- {line}" in text.partition("import")[0]) == (0, True, True)
    assert not re.search(r"\b(sorry|native_decide|axiom|unsafe|addDecl)\b", text)
    assert re.findall(r"(?m)^import .*", text) == ["import Lean.Elab.Tactic.ElabTerm"]
    assert run_export(cli, "certificate.json").code == 0  # it may replace its own file


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("minwidth.lemma23", "Lean would check nothing"),
    ],
)
def test_refusals(cli, name, message):
    assert message in run_export(cli, save_result(name)).get_error_line()
    assert not Path("proof.lean").exists()


def test_a_network_or_a_broken_certificate_is_refused(cli):
    HAT.save("hat.json")
    assert "only a network" in run_export(cli, "hat.json").get_error_line()
    broken = Path(save_result(prove(HAT, show="y <= 1")))
    broken.write_text(broken.read_text().replace("y <= 1", "y <= 0"))
    assert "does not replay" in run_export(cli, broken).get_error_line()


def test_verify_says_how_to_install_lean(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "conda-forge lean4" in cli("verify", save_result("minwidth.lemma7"), "--lean").get_error_line()


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 'proof.lean:1:1: error: no'; exit 1", "error: no"),
        ("exit 0", "it did not list the axioms of claim_1"),
        ("exec /bin/sleep 60", "the timeout expired"),
    ],
)
def test_verify_is_undecided_unless_lean_agrees(cli, monkeypatch, tmp_path, script, message):
    (tmp_path / "lean").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "lean").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    run = cli("verify", save_result("minwidth.lemma7"), "--lean", "--timeout", 2)
    assert (run.code, f"Lean did not accept it: {message}." in run.out) == (3, True)


def test_only_leans_own_axioms_are_allowed():
    file = build_lean_file(get_result("minwidth.lemma7").checked_verdict)._replace(theorems=["claim_1"])
    report = "'ExactNets.Certificate.claim_1' depends on axioms: [propext,\n {}]"
    assert find_lean_error(file, 0, report.format("Quot.sound")) is None
    assert (
        find_lean_error(file, 0, report.format("Lean.ofReduceBool")) == "claim_1 depends on Lean.ofReduceBool"
    )


def classify_export(id):
    try:
        return "in part" if build_lean_file(get_result(id).checked_verdict).unchecked else "whole"
    except BadInput:
        return "refused"


@pytest.mark.parametrize("coverage", ["whole", "in part", "refused"])
def test_the_page_says_how_far_each_result_goes(coverage):
    page = (ROOT / "docs" / "lean.md").read_text(encoding="utf-8")
    rows = re.findall(rf"(?m)^\| {coverage} \| `(\w+)`: (.*?) \|", page)
    ids = [f"{paper}.{name}" for paper, names in rows for name in names.split(", ")]
    assert ids and {id: classify_export(id) for id in ids} == dict.fromkeys(ids, coverage)


def test_verify_compiles_the_checker_once_for_several_certificates(cli, monkeypatch, tmp_path):
    """The stub logs its arguments and the first line of its input."""
    log = tmp_path / "calls.txt"
    (tmp_path / "lean").write_text(f'#!/bin/sh\nread line < Proof.lean\necho "$1 $line" >> {log}\n')
    (tmp_path / "lean").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    Path("other.json").write_bytes(Path(path := save_result(prove(HAT, show="y <= 1"))).read_bytes())
    cli("verify", path, "other.json", "--lean")
    assert log.read_text().splitlines() == [
        "-o import Lean.Elab.Tactic.ElabTerm",
        *["Proof.lean import Checker"] * 2,
    ]
