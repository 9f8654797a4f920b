"""`check FILE.family`: verdicts, suites, workers, error locations, and files as editors save them."""

import json
from pathlib import Path

import pytest

from tests.support.families import format_family
from tests.support.family_samples import get_family_result, get_family_text

TEXT = get_family_text("loop").replace("s + 1/2", "s + 1 - 1/2")


def test_family_file_is_proved_and_saved(cli):
    Path("sample.family").write_text(TEXT)
    (line,) = cli("check", "sample.family", "--out", "saved", "--json").lines
    assert (line["id"], line["verdict"], line["scope"]) == ("user.sample", "proved", "all parameters")
    assert cli("verify", line["certificate"]).code == 0


def test_false_family_file_exits_with_1(cli):
    Path("sample.family").write_text(get_family_text("loop", is_true=False))
    run = cli("check", "sample.family")
    assert run.code == 1 and "expected sample: sum; found that it fails at n = " in run.out


@pytest.mark.parametrize("options", [[], ["--jobs", 2]], ids=["one process", "workers"])
def test_suite_checks_family_files_without_a_flag(cli, options):
    Path("suite").mkdir()
    Path("suite/true.family").write_text(get_family_text("arrays"))
    Path("suite/false.family").write_text(get_family_text("arrays", is_true=False))
    cases = [("true", "proved"), ("false", "refuted")]
    Path("suite/all.toml").write_text(
        "".join(f'[[case]]\nid = "{stem}.family"\nexpect = "{verdict}"\n' for stem, verdict in cases)
    )
    run = cli("check", "--suite", "suite/all.toml", *options)
    assert run.code == 0 and "2 of 2 as expected" in run.out, run


def test_workers_verify_family_certificates(cli):
    for is_true in (True, False):
        get_family_result("arrays", is_true).certificate.save(f"{is_true}.json")
    lines = cli("verify", "True.json", "False.json", "--jobs", 2, "--json").lines
    assert [line["verdict"] for line in lines] == ["proved", "refuted"]


@pytest.mark.parametrize("call", ["relu(x)", "yarotsky.square(x, m = 1)"], ids=["alone", "linked"])
def test_error_gives_the_file_the_line_and_the_column(cli, call):
    Path("bad.family").write_text(format_family(f"input x; h := {call}; output 1 + h*h; claim y >= 0"))
    message = cli("check", "bad.family").get_error_line()
    assert "bad.family: line 4, column 12:" in message and "multiplies two values" in message
    assert "output 1 + h*h" in message


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("    ", "\t").encode(),
        TEXT.replace("-", "\N{MINUS SIGN}").encode(),
    ],
    ids=["byte order mark", "UTF-16", "CRLF", "tabs", "Unicode minus"],
)
def test_saved_variant_has_the_same_statement(cli, content):
    statements = []
    for name, data in (("plain", TEXT.encode()), ("variant", content)):
        Path(f"{name}.family").write_bytes(data)
        (line,) = cli("check", f"{name}.family", "--out", name, "--json").lines
        assert line["verdict"] == "proved"
        statements.append(json.loads(Path(line["certificate"]).read_text())["parameters"])
    assert statements[0] == statements[1]
