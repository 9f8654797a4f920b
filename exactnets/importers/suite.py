"""Suites: TOML lists of cases, each with its expected verdict. docs/suites.md describes the format."""

import os
import tomllib
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import (
    expect_choice,
    expect_list,
    parse_boolean,
    parse_object,
    parse_string,
)
from exactnets.trusted.checker import registry
from exactnets.trusted.specification.statement import ALL_PARAMETERS, INSTANCE

from .result_ids import resolve_result_id
from .settings import Settings, is_user_file, parse_suite_value, wrap_network_paths
from .text_files import read_user_text

SUITE_FORMAT = "exactnets.suite/1"


class SuiteEntry(NamedTuple):
    """One case of a suite. `id` is a result's id or the path of a lemma file."""

    id: str
    scope: str
    as_printed: bool
    settings: Settings
    expected_verdict: str
    location: str


def _parse_case(value: object, path: str, number: int) -> SuiteEntry:
    location, directory = f"{path}: case {number}", os.path.dirname(path)
    data = parse_object(value, location, ["id", "expect"], ["as_printed", "all_parameters", "set"])
    try:
        written_id, table = parse_string(data["id"], "id"), data.get("set", {})
        scope = (
            ALL_PARAMETERS if parse_boolean(data.get("all_parameters", False), "all_parameters") else INSTANCE
        )
        if is_user_file(written_id):  # its parameters are unknown until it is run
            id, names = os.path.join(directory, written_id), list(table) if isinstance(table, dict) else []
        else:
            id = "prove" if written_id.lower() == "prove" else resolve_result_id(written_id)
            names = [parameter.name for parameter in registry.load_statement(id, scope).parameters]
        table = parse_object(table, "set", [], [*names, "network", "witness"])
        settings: Settings = {name: parse_suite_value(item, directory, name) for name, item in table.items()}
        if not is_user_file(written_id):
            settings = wrap_network_paths(settings, directory)
        as_printed = parse_boolean(data.get("as_printed", False), "as_printed")
        expected_verdict = expect_choice("proved", "refuted")(data["expect"], "expect")
        return SuiteEntry(id, scope, as_printed, settings, expected_verdict, location)
    except BadInput as error:
        raise error.with_location(location) from None


def read_suite(path: str) -> list[SuiteEntry]:
    """Return the cases of a suite file. A TOML float is kept as text, so that it is read exactly."""
    source = read_user_text(path)
    try:
        data = tomllib.loads(source, parse_float=lambda text: text.replace("_", ""))
    except ValueError as error:
        raise BadInput(f"{path}: not TOML: {error}") from None
    except RecursionError:
        raise BadInput(f"{path}: TOML is nested too deeply") from None
    parse_object(data, path, ["case"], ["format"])
    expect_choice(SUITE_FORMAT)(data.get("format", SUITE_FORMAT), f"{path}: format")
    cases = expect_list(lambda value, _: value)(data["case"], f"{path}: case")
    return [_parse_case(value, path, number) for number, value in enumerate(cases, 1)]
