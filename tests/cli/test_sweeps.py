"""Parameter sweeps, and suites that list lemma files."""

import os
import pickle
from pathlib import Path
from xml.etree import ElementTree

import pytest

from exactnets import verify
from exactnets.importers.settings import parse_settings, resolve_files
from exactnets.importers.suite import read_suite
from tests.support.dense import HAT

CAPPED = """
from pathlib import Path
from exactnets.lemma import Claim, Construction, DenseBuilder, Statement
Path("ran").touch()
PARAMETERS = {"k": 1}
def state(k):
    return Statement("Below 2", {"below": Claim("0 <= x <= 1", "y <= 2")})
def build(k):
    net = DenseBuilder(1)
    return Construction(net.finish(k * net.layer(net.x[0])[0]))
"""


def test_two_ranges_give_a_result_and_a_certificate_for_each_pair(cli):
    run = cli("check", "lemma14", "--set", "M=1..2", "--set", "dy=2..3", "--out", "c", "--json")
    pairs = [{"M": M, "dy": dy} for M in (1, 2) for dy in (2, 3)]
    assert (run.code, [line["set"] for line in run.lines]) == (0, pairs)
    assert [
        {key: verify(line["certificate"]).parameters[key] for key in ("M", "dy")} for line in run.lines
    ] == pairs
    assert run.lines[0]["certificate"] == os.path.join("c", "minwidth.lemma14.M=1.dy=2.json")


def test_sweep_of_a_lemma_file_prints_the_failing_value(cli):
    Path("capped.py").write_text(CAPPED)
    run = cli("check", "capped.py", "--set", "k=-1..3", "--json")
    assert (run.code, [line["verdict"] for line in run.lines]) == (1, ["proved"] * 4 + ["refuted"])
    assert "\n    k = 3\n" in cli("check", "capped.py", "--set", "k=3..3").out


def test_rejected_value_is_named_and_the_sweep_continues(cli):
    run = cli("check", "lemma14", "--set", "dy=0..1", "--json")
    assert (run.code, len(run.lines)) == (2, 1) and run.err.startswith("exactnets: dy = 0: ")


@pytest.mark.parametrize(
    ("sets", "cause"),
    [
        (["M=3..1"], "the range 3..1 is empty"),
        (["M=1..999999999999"], "past the limit of 10,000"),
        (["M=1..101", "dy=1..100"], "results in a sweep: 10,100"),
        (["M=0.5..2"], "not a number"),
    ],
)
def test_invalid_range_is_bad_input(cli, sets, cause):
    assert cause in cli("check", "lemma14", *[f"--set={setting}" for setting in sets]).get_error_line()


def test_quoted_text_is_not_a_range():
    assert parse_settings(['a="1..3"', "b=1..3"]) == {"a": "1..3", "b": range(1, 4)}


def test_a_suite_runs_a_lemmas_file_only_when_it_is_allowed(cli):
    os.mkdir("paper")
    Path("paper/capped.py").write_text(CAPPED)
    case = '[[case]]\nid = "capped.py"\nexpect = "{}"\nset = {{ k = {} }}\n'
    Path("paper/a.toml").write_text(case.format("proved", '"1..2"'))
    Path("paper/b.toml").write_text(case.format("refuted", 3))
    arguments = ["check", "--suite", "paper/a.toml", "--suite", "paper/b.toml", "--out", "c"]
    assert "--allow-python" in cli(*arguments).get_error_line() and not os.path.exists("ran")
    run = cli(*arguments, "--allow-python")
    assert run.code == 0 and "3 of 3 as expected" in run.out
    assert sorted(os.listdir("c")) == [
        "user.capped.1.k=1.json",
        "user.capped.1.k=2.json",
        "user.capped.2.json",
    ]


@pytest.mark.parametrize("spelling", ["hat.json", "@hat.json"])
def test_a_worker_gets_the_network_and_never_its_path(tmp_path, spelling):
    HAT.save(tmp_path / "hat.json")
    (tmp_path / "s.toml").write_text(f'[[case]]\nid = "prove"\nexpect = "proved"\nset.network = "{spelling}"')
    sent = pickle.dumps(read_suite(str(tmp_path / "s.toml"))[0].settings)
    (tmp_path / "hat.json").unlink()
    assert b"hat.json" not in sent and resolve_files(pickle.loads(sent))["network"] in (HAT, HAT.to_json())


def test_lemma_files_with_the_same_name_are_distinguished(cli):
    for directory, text in (("a", CAPPED), ("b", CAPPED.replace("y <= 2", "y < 1"))):
        Path(directory).mkdir()
        Path(directory, "capped.py").write_text(text)
    run = cli("check", "a/capped.py", "b/capped.py", "--json", "--junit", "j.xml")
    found = [(line["file"], line["verdict"]) for line in run.lines]
    assert found == [("a/capped.py", "proved"), ("b/capped.py", "refuted")]
    names = [case.get("name") for case in ElementTree.parse("j.xml").iter("testcase")]
    assert names == ["user.capped.1", "user.capped.2"]


def test_the_file_of_a_family_takes_all_parameters_and_no_setting(cli):
    text = "family shift\nreal c\ninput x\ng := relu(x - c)\noutput g\nclaim y >= x - c"
    Path("shift.py").write_text(f"FAMILY = {text!r}")
    (line,) = cli("check", "shift.py", "--all-parameters", "--json").lines
    assert (line["verdict"], line["covers"]) == ("proved", "the families as stated")
    assert "export its certificate with --set" in cli("check", "shift.py", "--set", "c=1").get_error_line()
