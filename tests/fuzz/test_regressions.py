"""Regression tests for faults that fuzzing found, each with a minimal input."""

import pytest

from exactnets import BadInput, Certificate, check_lemma, verify
from tests.fuzz.mutators import dump_with_raw_text
from tests.second.comparison import load_saved_certificates

SAVED = load_saved_certificates()
DEEP = "[" * 600 + "1" + "]" * 600


@pytest.mark.parametrize(
    ("name", "path", "text", "message"),
    [
        ("minwidth.theorem25.json", ("witness", "n"), "1e99999", "is past the limit of about 2^"),
        ("minwidth.theorem1.json", ("parameters", "box", 0, 0), "-1e5000", "(5001 digits)"),
    ],
)
def test_an_error_message_can_contain_a_very_long_number(cli, tmp_path, name, path, text, message):
    (tmp_path / "c.json").write_text(dump_with_raw_text(SAVED[name], path, text))
    assert message in cli("verify", "c.json").get_error_line()


@pytest.mark.parametrize("name", ["witness", "gamma", "network"])
def test_a_deeply_nested_setting_is_rejected(cli, name):
    assert f"{name}: levels of nesting" in cli("check", "lemma6", f"--set={name}={DEEP}").get_error_line()


def test_a_cyclic_witness_is_rejected():
    witness = {}
    witness["a"] = witness["b"] = witness
    with pytest.raises(BadInput, match="witness: levels of nesting"):
        check_lemma("lemma6", witness=witness)


def test_a_deeply_nested_fact_name_round_trips(tmp_path):
    name = '{"a":' * 600 + "1" + "}" * 600
    (tmp_path / "c.json").write_text(
        dump_with_raw_text(SAVED["minwidth.lemma16.json"], ("proof", 0, "name"), name)
    )
    Certificate.load(tmp_path / "c.json").save(tmp_path / "again.json")
    assert name in (tmp_path / "again.json").read_text() and verify(tmp_path / "again.json")
