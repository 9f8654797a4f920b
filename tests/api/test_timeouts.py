"""A timeout covers reading and parsing the input, on every route."""

import os
import time

import pytest

from exactnets import ExactnetsError, approximate, check_lemma, measure, nets, prove, verify
from exactnets.lemma import check_family, check_file
from tests.support.dense import HAT

TIMEOUT = 0.05


def block_until_timeout(*_, **__):
    time.sleep(60)
    pytest.fail("the timeout did not interrupt parsing")


@pytest.mark.parametrize(
    ("parser", "call"),
    [
        ("proving._parse_arguments", lambda: prove(HAT, show="y <= 1", timeout=TIMEOUT)),
        ("approximation.parse_targets", lambda: approximate("x", 1, timeout=TIMEOUT)),
        ("checking.convert_sympy_parameter", lambda: check_lemma("lemma16", M=2, timeout=TIMEOUT)),
        ("lemma_files.read_bytes", lambda: check_file("lemma.py", timeout=TIMEOUT)),
        ("families.parse_string", lambda: check_family("family f", timeout=TIMEOUT)),
        ("verifying.read_bytes", lambda: verify("certificate.json", timeout=TIMEOUT)),
    ],
)
def test_timeout_during_parsing_gives_unknown(monkeypatch, parser, call):
    monkeypatch.setattr(f"exactnets.api.{parser}", block_until_timeout)
    assert call().reasons == ("time ran out",)


@pytest.mark.parametrize(
    ("parser", "call"),
    [
        ("compiling.compile_expression", lambda: nets.from_expression("x", timeout=TIMEOUT)),
        ("measuring.error.parse_targets", lambda: measure.error(HAT, "x", [0, 1], timeout=TIMEOUT)),
    ],
)
def test_timeout_during_parsing_raises_where_there_is_no_verdict(monkeypatch, parser, call):
    monkeypatch.setattr(f"exactnets.api.{parser}", block_until_timeout)
    with pytest.raises(ExactnetsError, match="time ran out"):
        call()


@pytest.mark.parametrize(
    "command_line",
    [
        "check --suite pipe",
        "check lemma16 --set network=@pipe",
        "verify pipe",
        "prove pipe --show y<=1",
        "measure pipe --box 0,1",
        "approximate x --eps 1 --box @pipe",
        "precision pipe",
        "export pipe --to json --out out.json",
        "report pipe --out out.html",
    ],
)
def test_command_times_out_on_an_input_that_never_arrives(cli, monkeypatch, command_line):
    monkeypatch.setattr("exactnets.cli.commands.check.MIN_PARSING_SECONDS", 0)
    os.mkfifo("pipe")
    run = cli(*command_line.split(), "--timeout", TIMEOUT)
    assert run.code == 3 and "time ran out" in run.out + run.err
