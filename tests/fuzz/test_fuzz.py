"""A short fuzzing run, and checks that the harness detects each kind of fault."""

import json
import random

import pytest

from exactnets.trusted.checker import verification
from exactnets.trusted.networks import dense
from tests.fuzz import runner
from tests.fuzz.cases import GENERATORS, HAT, Case
from tests.fuzz.mutators import replace_at_path
from tests.fuzz.oracle import check_sample_points
from tests.second.adapter import to_plain_problem
from tests.second.checker import Rejected
from tests.second.comparison import load_saved_certificates
from tests.support.paths import ROOT, run_python

pytest.importorskip("resource", reason="the caps need Unix")

HAT_BELOW_1 = Case(["prove", "n.json", "--show=y <= 1"], {"n.json": json.dumps(HAT)})


def test_a_short_run_finds_no_fault():
    run = run_python("-m", "tests.fuzz", "--share", "0.03", cwd=ROOT)
    assert (run.returncode, run.stderr) == (0, ""), run.stdout
    assert [line.split()[0] for line in run.stdout.splitlines()[1:]] == [
        generator.__name__.removeprefix("generate_") for generator in GENERATORS
    ]


def _loop_forever(*_):
    while True:
        pass


@pytest.mark.parametrize(
    ("debug", "parser", "fault"),
    [
        ("1", lambda *_: 1 // 0, "ZeroDivisionError"),
        ("", lambda *_: 1 // 0, "internal error"),
        ("1", _loop_forever, "Hang"),
    ],
)
def test_a_traceback_and_a_hang_are_faults(monkeypatch, debug, parser, fault):
    monkeypatch.setenv("EXACTNETS_DEBUG", debug)
    monkeypatch.setattr(runner, "HANG_SECONDS", 0.3 if parser is _loop_forever else 60)
    monkeypatch.setattr(runner, "TIMEOUT", "60")
    monkeypatch.setattr(dense, "parse_dense_network", parser)
    assert fault in runner.run_case(HAT_BELOW_1, random.Random(0)).fault


def _corrupt_certificate(name):
    data = load_saved_certificates()[name]
    if data["network"] is None:
        return replace_at_path(data, ("witness", "networks", "max", "blocks", 0, "u"), "1*r_alpha")
    return replace_at_path(data, ("network", "layers", -1, "bias", 0), "1e-30")


@pytest.mark.parametrize("name", ["minwidth.lemma16.json", "resnet.A3.all-parameters.proved.1.json.gz"])
def test_each_oracle_detects_a_false_proof(monkeypatch, name):
    with pytest.raises(Rejected, match="false at a point"):
        for seed in range(10):
            check_sample_points(
                to_plain_problem(verification.build_query(_corrupt_certificate(name))), random.Random(seed)
            )
    monkeypatch.setattr(runner, "TIMEOUT", "60")
    monkeypatch.setattr(verification, "check_facts", lambda *_: None)
    case = Case(["verify", "c.json"], {"c.json": json.dumps(_corrupt_certificate(name))})
    assert "the kernel says proved" in runner.run_case(case, random.Random(0)).fault
