"""`list`, `check`, `verify` and `prove`, as a user runs them."""

import json
import os
import pty
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import exactnets
from exactnets.importers.result_ids import list_result_ids
from exactnets.library.minwidth.lemma16 import construction as lemma16
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.checker import registry
from tests.support.dense import HAT
from tests.support.paths import ENVIRONMENT, ROOT

REQUIRED_JSON_KEYS = {"id", "verdict", "scope", "width", "depth", "counterexample", "certificate", "seconds"}


def test_every_result_is_proved_saved_and_replayed(cli):
    checked, replayed = cli("check", "--out", "d", "--json"), cli("verify", "d", "--json")
    assert (checked.code, replayed.code) == (0, 0)
    assert [line["id"] for line in checked.lines] == list_result_ids()
    assert all(
        line.keys() >= REQUIRED_JSON_KEYS and line["verdict"] == "proved"
        for line in checked.lines + replayed.lines
    )
    assert {line["certificate"] for line in checked.lines} == {line["certificate"] for line in replayed.lines}


def test_every_printed_form_is_refuted(cli):
    checked, replayed = cli("check", "--as-printed", "--out", "d", "--json"), cli("verify", "d", "--json")
    assert (checked.code, replayed.code) == (1, 1)
    assert {line["verdict"] for line in checked.lines + replayed.lines} == {"refuted"}


def test_saved_certificates_still_replay(cli):
    saved = cli("verify", ROOT / "proofs" / "certificates", "--json")
    assert saved.err == ""
    assert all(
        line["verdict"] == os.path.basename(os.path.dirname(line["certificate"])) for line in saved.lines
    )
    assert {line["id"] for line in saved.lines if line["verdict"] == "proved"} >= set(list_result_ids())


@pytest.mark.parametrize("result_id", list_result_ids())
def test_list_describes_each_result(cli, result_id):
    assert result_id in cli("list").out
    described = cli("list", result_id.upper())
    assert described.code == 0 and "Errata" in described.out
    assert all(parameter.name in described.out for parameter in registry.load_statement(result_id).parameters)


def test_a_refutation_shows_the_claim_the_input_and_both_values(cli):
    run = cli("check", "lemma16", "--set", "M=1", "--set", "delta=1", "--as-printed")
    assert run.code == 1 and '"the range (4)" fails at x = 0: expected y2 >= 0; found y2 = -1/2' in run.out


def test_set_takes_lists_and_files(cli, tmp_path):
    (tmp_path / "values.json").write_text('[0.1, "1/3", -2]')
    run = cli(
        "check", "lemma15", "--set", "knots=[0, 1/3, 2^-1]", "--set", "values=@values.json", "--out", "."
    )
    saved = json.loads((tmp_path / "minwidth.lemma15.json").read_text())["parameters"]
    assert (run.code, saved["knots"], saved["values"]) == (0, ["0", "1/3", "1/2"], ["1/10", "1/3", "-2"])
    assert cli("check", "lemma15", "--set", "network=@minwidth.lemma15.json").code == 1


@pytest.mark.parametrize(
    ("command_line", "cause"),
    [
        ("", "give a command"),
        ("chek", "did you mean check"),
        ("check lema16", "did you mean lemma16"),
        ("check lemma16 --set detla=1", "did you mean delta"),
        ("check lemma16 --set M", "NAME=VALUE"),
        ("check lemma16 --set M=1 --set M=2", "twice"),
        ("check lemma16 --set M=1000", "past the limit of 18"),
        ("check lemma16 --set delta=1e-1000000000", "past the limit"),
        ("check lemma16 --set delta=@none.json", "none.json: cannot be read"),
        ("check lemma16 --timeout 0", "timeout must be positive"),
        ("check lemma16 --jobs 0", "--jobs"),
        ("check lemma16 --fast", "unrecognized"),
        ("check lemma12 --all-parameters", "no proof for all parameters"),
        ("check --set M=2", "needs the id"),
        ("check lemma16 --suite s.toml", "from the file alone"),
        ("check lemma16 --set M=4 delta=1/100", "a --set of its own"),
        ("check s.toml", "check --suite"),
        ("check c.json", "`verify` for a certificate"),
        ("list mine.py", "run it with `exactnets check`"),
        ("verify mine.py", "`check --out DIR` saves"),
        ("prove mine.py --show y<=1", "run by `check`"),
        ("prove hat.json y==1", "follows --assume or --show"),
        ("verify", "required"),
        ("verify .", "holds no .json"),
        ("verify none.json", "cannot be read"),
    ],
)
def test_bad_input_prints_one_error_line(cli, command_line, cause):
    assert cause in cli(*command_line.split()).get_error_line()


def test_one_invalid_certificate_does_not_hide_the_others(cli, tmp_path):
    cli("check", "lemma7", "--out", "d")
    (tmp_path / "d" / "a.json").write_text("{}")
    run = cli("verify", "d", "--json")
    assert (run.code, len(run.lines), run.err.count("\n")) == (2, 1, 1)


def test_verify_escapes_control_characters_in_claims(cli, tmp_path):
    HAT.save(tmp_path / "hat.json")
    assert (
        cli("prove", "hat.json", "--assume", "0 <= x\n\x1c<= 1", "--show", "y <= 1", "--out", ".").code == 0
    )
    out = cli("verify", "prove.json", "--claims").out
    assert "assume = 0 <= x <= 1" in out and "if x >= 0, x <= 1 then y <= 1" in out


def test_timeout_is_unknown_and_saves_nothing(cli, tmp_path):
    run = cli("check", "lemma16", "--set", "M=14", "--timeout", "1e-6", "--json", "--out", "d")
    assert (run.code, run.lines[0]["verdict"], run.lines[0]["certificate"]) == (3, "unknown", None)
    cli("check", "lemma16", "--out", "d")
    assert cli("verify", "d", "--timeout", "1e-9").code == 3


@pytest.mark.parametrize("error", [MemoryError(), ZeroDivisionError("ours")])
def test_a_crash_is_unknown(cli, monkeypatch, error):
    def build(**parameters):
        raise error

    monkeypatch.delenv("EXACTNETS_DEBUG", raising=False)
    monkeypatch.setattr(lemma16, "LIBRARY_ENTRY", replace(lemma16.LIBRARY_ENTRY, build=build))
    run = cli("check", "lemma16", "lemma7", "--json")
    assert (run.code, [line["verdict"] for line in run.lines]) == (3, ["unknown", "proved"])


def test_invalid_proof_from_the_prover_is_unknown(monkeypatch):
    record = Outline.record_claim
    monkeypatch.setattr(Outline, "record_claim", lambda self, number, steps: record(self, number, steps[:-1]))
    result = exactnets.check_lemma("lemma16")
    assert (result.verdict, result.certificate, bool(result)) == ("unknown", None, False)


def test_a_terminal_shows_progress():
    controller, terminal = pty.openpty()
    program = (
        "from exactnets.cli import main, progress; progress.DISPLAY_DELAY_SECONDS = 0;"
        "main(['check', 'lemma16'])"
    )
    environment = {**ENVIRONMENT, "TERM": "xterm"}
    subprocess.run(
        [sys.executable, "-c", program], stderr=terminal, stdout=subprocess.DEVNULL, env=environment
    )
    os.close(terminal)
    assert b"minwidth.lemma16: " in os.read(controller, 10_000)
    os.close(controller)


SUITE = """
[[case]]
id = "lemma16"
as_printed = true
expect = "refuted"

[[case]]
id = "prove"
expect = "{expect}"
set = {{ network = "@hat.json", assume = "x == 0.1", show = "y == 1/5" }}
"""


@pytest.mark.parametrize(("expect", "code"), [("proved", 0), ("refuted", 1)])
def test_a_suite_compares_verdicts(cli, tmp_path, expect, code):
    HAT.save(tmp_path / "in" / "hat.json")
    (tmp_path / "in" / "suite.toml").write_text(SUITE.format(expect=expect))
    run = cli("check", "--suite", "in/suite.toml", "--junit", "out.xml")
    assert run.code == code and f"{2 - code} of 2 as expected" in run.out
    suite = ElementTree.parse(tmp_path / "out.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("2", str(code), "0")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", 'lacks "case"'),
        ("[[case]\n", "line 1"),
        ('[[case]]\nid = "lemma16"', 'case 1 lacks "expect"'),
        (
            '[[case]]\nid = "mine.py"\nexpect = "proved"',
            "case 1: mine.py is a program; if you trust it, give --allow-python",
        ),
        (
            '[[case]]\nid = "lemma16"\nexpect = "proved"\nset = { delta = -0.5 }',
            "case 1: minwidth.lemma16: delta",
        ),
    ],
)
def test_malformed_suite_prints_one_error_line(cli, tmp_path, text, cause):
    (tmp_path / "suite.toml").write_text(text)
    assert cause in cli("check", "--suite", "suite.toml").get_error_line()


def test_every_public_name_exists():
    assert [name for name in exactnets.__all__ if not callable(getattr(exactnets, name))] == [
        "measure",
        "nets",
    ]


def test_a_claim_may_begin_with_a_minus(cli, tmp_path):
    exactnets.check_lemma("lemma15").network.save(tmp_path / "f.json")
    assert cli("prove", "f.json", "--assume", "-x<=0,x<=1", "--show", "-1<=y").code == 0
    assert cli("prove", "f.json", "--assume", "-x<=0,x<=1", "--show", "-y<=0").code == 1


def test_a_setting_that_some_results_lack_is_refused_once_before_any_work(cli):
    run = cli("check", "minwidth", "--set", "M=2", "--json")
    assert (run.code, run.lines, len(run.err.splitlines())) == (2, [], 1)
    assert "minwidth.theorem1 has no parameter 'M'" in run.err
    assert cli("check", "lemma14", "lemma16", "--set", "M=2").code == 0
