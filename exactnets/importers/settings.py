"""Parameter values from `--set NAME=VALUE`, and from the `set` tables of a suite."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod

from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.strict_json import parse_json

from .loading import FOREIGN_NETWORK_SUFFIXES, has_suffix, load_network
from .text_files import read_user_text

MAX_SWEEP_SIZE = 10_000  # results that the ranges of one command, or of one case of a suite, may ask for

_TABLE_SUFFIXES = (".csv", ".tsv")
_RANGE = re.compile(r"\s*([-+]?[0-9]{1,18})\s*\.\.\s*([-+]?[0-9]{1,18})\s*")
_STRING_OR_NUMBER = re.compile(r'"(?:[^"\\]|\\.)*"|([-+.0-9][-+.0-9eE^/]*)')
_JSON_INTEGER = re.compile("-?(0|[1-9][0-9]*)")

type Settings = Mapping[str, object]


class ParameterFile:
    """A value of the parameter `name` that is in a file. It is read lazily, so the timeout covers that."""

    def __init__(self, path: str, name: str, is_network: bool = False) -> None:
        self.path, self.name, self.is_network = path, name, is_network

    @cached_property
    def value(self) -> object:
        """A network or a table if the suffix says so, and otherwise JSON. `table.csv:x` is the column x."""
        path, name = self.path, self.name
        if self.is_network or has_suffix(path, *FOREIGN_NETWORK_SUFFIXES):
            return load_network(path)
        table_path, _, column = path.rpartition(":")
        is_whole_table = has_suffix(path, *_TABLE_SUFFIXES)
        if is_whole_table or has_suffix(table_path, *_TABLE_SUFFIXES):
            from .csv_table import read_csv

            return read_csv(path, name) if is_whole_table else read_csv(table_path, name, column)
        value = parse_json(read_user_text(path), path)
        networks = value.values() if name == "networks" and isinstance(value, dict) else [value]
        if name in ("network", "networks") and any(isinstance(network, str) for network in networks):
            raise BadInput(f"{path}: expected a network as a JSON object for {name}, found a string")
        return value

    def __getstate__(self) -> dict[str, object]:
        """Pickle the content alone. In a worker, the path could name another file."""
        return {"value": self.value}


def is_family_file(argument: str) -> bool:
    return argument.lower().endswith(".family")


def is_python_file(argument: str) -> bool:
    return argument.lower().endswith(".py")


def is_user_file(argument: str) -> bool:
    """Return whether `argument` is the path of a lemma file or a family file, and not a result's id."""
    return is_python_file(argument) or is_family_file(argument)


def resolve_files(settings: Settings) -> dict[str, object]:
    """Return `settings` with each `ParameterFile` replaced by its content."""
    resolved = {
        name: value.value if isinstance(value, ParameterFile) else value for name, value in settings.items()
    }
    if isinstance(networks := resolved.get("networks"), dict):
        resolved["networks"] = resolve_files(networks)
    return resolved


def wrap_network_paths(settings: Settings, directory: str = "") -> Settings:
    """Return `settings` with each string under `network` or `networks` as a file, relative to `directory`."""

    def wrap_path(value: object) -> object:
        if not isinstance(value, str):
            return value
        return ParameterFile(os.path.join(directory, value.removeprefix("@")), "network", is_network=True)

    wrapped = {name: wrap_path(value) if name == "network" else value for name, value in settings.items()}
    if isinstance(networks := wrapped.get("networks"), dict):
        wrapped["networks"] = {name: wrap_path(value) for name, value in networks.items()}
    return wrapped


def _parse_range(name: str, text: str) -> range | str:
    """Return the inclusive range that text such as `1..16` gives, and any other text unchanged."""
    if not (match := _RANGE.fullmatch(text)):
        return text
    first, last = int(match[1]), int(match[2])
    if first > last:
        raise BadInput(f"{name}: the range {text} is empty; write the smaller end first")
    return range(first, last + 1)


def expand_sweep(settings: Settings) -> list[dict[str, int]]:
    """Return the Cartesian product of the ranges in `settings`. The last range varies fastest."""
    ranges = {name: value for name, value in settings.items() if isinstance(value, range)}
    check_limit(prod(map(len, ranges.values())), MAX_SWEEP_SIZE, "results in a sweep")
    return [dict(zip(ranges, values, strict=True)) for values in product(*ranges.values())]


def parse_suite_value(value: object, directory: str, name: str) -> object:
    """Return a suite's value for the parameter `name`. An `@path` is relative to `directory`."""
    if not isinstance(value, str):
        return value
    if value.startswith("@"):
        return ParameterFile(os.path.join(directory, value[1:]), name)
    return _parse_range(name, value)


def _quote_numbers(text: str) -> str:
    """Quote each number that is no JSON integer, so that a typed list may hold 1/3 and 2^-10."""
    return _STRING_OR_NUMBER.sub(
        lambda match: f'"{match[1]}"' if match[1] and not _JSON_INTEGER.fullmatch(match[1]) else match[0],
        text,
    )


def parse_setting_value(text: str, name: str, location: str) -> object:
    """Return a command-line value: a file, JSON or a range. Other text is left to its validator."""
    if text.startswith("@"):
        return ParameterFile(os.path.expanduser(text[1:]), name)
    text = text.removeprefix("\N{BYTE ORDER MARK}").replace("\N{MINUS SIGN}", "-")
    if text.startswith(("[", "{", '"')) or text in ("true", "false", "null"):
        return parse_json(_quote_numbers(text), location)
    return _parse_range(name, text)


def parse_settings(arguments: Sequence[str]) -> Settings:
    """Return the values of `NAME=VALUE` arguments, with ranges unexpanded and files unread."""
    settings = {}
    for argument in arguments:
        name, equals, value = (part.strip() for part in argument.partition("="))
        if not (name and equals and value):
            raise BadInput(f"--set {quote_value(argument)}: expected NAME=VALUE")
        if name in settings:
            raise BadInput(f"--set gives {quote_value(name)} twice")
        settings[name] = parse_setting_value(value, name, f"--set {name}")
    return settings


def read_settings(arguments: Sequence[str]) -> dict[str, object]:
    """Return the values of `NAME=VALUE` arguments, with files read, for a command that takes no range."""
    settings = parse_settings(arguments)
    for name, value in settings.items():
        if isinstance(value, range):
            raise BadInput(f"--set {name}: only `exactnets check` takes a range")
    return resolve_files(settings)
