"""The kernel and the second checker agree, and the comparison detects an injected fault."""

import ast
import sys
from pathlib import Path

import pytest

from exactnets import Network, prove
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.kernel import rules
from tests.fuzz.mutators import replace_at_path
from tests.second import checker
from tests.second.adapter import to_plain_problem
from tests.second.comparison import (
    Tally,
    compare_network_gates,
    load_saved_certificates,
    make_chord_certificate,
    round_trip_json,
)
from tests.second.mutants import RULES

SAVED = load_saved_certificates()

# The number of mutants per certificate. Together these cover integers, symbols, gates and refutations.
MUTANT_COUNTS = {
    "minwidth.lemma7.json": 500,
    "minwidth.lemma15.json": 200,
    "resnet.A3.json": 900,
    "resnet.A3.all-parameters.proved.1.json.gz": 500,
    "minwidth.lemma28.all-parameters.proved.1.json.gz": 80,
    "minwidth.lemma22.all-parameters.json.gz": 40,
    "user.sawtooth.json": 80,
    "minwidth.lemma16.as-printed.json": 300,
    "minwidth.lemma14.as-printed.json": 100,
    "minwidth.lemma16.all-parameters.refuted.1.json.gz": 100,
}


def test_the_second_checker_imports_the_standard_library_alone():
    nodes = list(ast.walk(ast.parse(Path(checker.__file__).read_text(encoding="utf-8"))))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert modules <= sys.stdlib_module_names


def is_long_induction(data):
    """Return whether `data` is a family proof so large that only `python -m tests.second` checks it."""
    return "examples" in (data.get("witness") or ()) and len(data["proof"]) > 100


@pytest.mark.parametrize("name", [name for name, data in SAVED.items() if not is_long_induction(data)])
def test_checkers_agree_on_a_saved_certificate(name):
    tally = Tally()
    tally.compare_certificate(name, SAVED[name])
    assert tally.disagreements == []
    assert list(tally.certificates) == [SAVED[name]["verdict"]]


def test_checkers_agree_on_mutants_that_use_every_rule():
    tally, wide = Tally(), make_chord_certificate()
    tally.compare_certificate("searched", wide)
    tally.compare_mutants("searched", wide, 40)
    assert tally.accepted["chord"] == tally.mutants["proved"] > 0
    for name, count in MUTANT_COUNTS.items():
        tally.compare_mutants(name, SAVED[name], count)
    assert tally.disagreements == []
    assert tally.mutants["proved"] > 500 and tally.mutants["invalid"] > 500 and tally.mutants["refuted"] > 50
    assert [rule for rule in RULES if not (tally.accepted[rule] and tally.rejected[rule])] == []


@pytest.mark.parametrize(
    ("rule", "faulty"),
    [
        ("off", lambda state, y, reason: state.known.append(({y: 1}, "="))),
        ("relu", lambda state, y: state.known.extend([({y: 1}, ">=")] * 2)),
        ("close", lambda state, reasons: rules._end_case(state)),
    ],
)
def test_a_fault_in_a_rule_is_a_disagreement(monkeypatch, rule, faulty):
    monkeypatch.setitem(rules.RULES, rule, faulty)
    tally = Tally()
    tally.compare_mutants("A3", SAVED["resnet.A3.json"], 100)
    assert tally.disagreements


LEAKY = {"name": "leaky_relu", "alpha": "1/3"}


@pytest.mark.parametrize(
    ("data", "path"),
    [
        (SAVED["minwidth.lemma15.json"], ("layers", 1, "bias", 0)),
        (SAVED["resnet.C1.json"], ("blocks", -1, "b")),
        (SAVED["resnet.C1.json"], ("blocks", 0, "v", 0)),
        (None, ("activation", "alpha")),
    ],
)
def test_a_circuit_that_differs_from_the_network_is_detected(data, path):
    leaky = Network.from_arrays([[[2], [-1]], [[1, 3]]], [[0, 1], [0]], LEAKY)
    data = data or round_trip_json(prove(leaky, "x == 0", "y == 3").certificate.data)
    question = build_query(data)
    assert compare_network_gates(data, question, to_plain_problem(question)) == [True]
    assert compare_network_gates(
        replace_at_path(data, ("network", *path), "1e-30"), question, to_plain_problem(question)
    ) == [False]
