"""Options that several commands share."""

import os
import re
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence

from exactnets.api.execution import parse_timeout
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.validators import expect_integer

MAX_JOBS = 1024


def add_task_options(parser: ArgumentParser) -> None:
    """Add the options that `run_tasks` reads."""
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each result")
    parser.add_argument(
        "--timeout", type=parse_timeout, metavar="SECONDS", help="the timeout for each result"
    )
    parser.add_argument(
        "--jobs",
        type=lambda text: expect_integer(1, MAX_JOBS)(text, "--jobs"),
        metavar="N",
        help="use N processes",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="use the Dask cluster at this address")
    parser.set_defaults(out=None, statistics=False)


def add_statistics_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--statistics", action="store_true", help="print the work done and the goals closed by each tactic"
    )


def parse_output_directory(path: str, option: str = "--out") -> str:
    """Return `path`, which must name a directory or nothing yet."""
    if not path or (os.path.exists(path) and not os.path.isdir(path)):
        raise BadInput(f"{option} {path}: not a directory")
    return path


def add_out_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=parse_output_directory, metavar="DIR", help="save the certificates in this directory"
    )


def parse_box_options(option_values: Sequence[str]) -> list[object]:
    """Return the intervals of all `--box` options. Each is `LOW,HIGH`, a JSON list, or `@file`."""
    from exactnets.importers.settings import parse_setting_value, resolve_files

    intervals: list[object] = []
    for text in map(str.strip, option_values):
        if re.search(r"(?i)\b(inf|infinity|oo)\b", text) and not text.startswith("@"):
            raise BadInput(
                f"--box is unbounded; give each input two finite bounds; found {quote_value(text)}"
            )
        setting = parse_setting_value(text if text.startswith(("[", "@")) else f"[{text}]", "box", "--box")
        value = resolve_files({"box": setting})["box"]
        intervals += value if isinstance(value, list) and value and isinstance(value[0], list) else [value]
    return intervals


def _find_json_files(directory: str) -> Iterator[str]:
    """Yield the JSON files under `directory`. Symbolic links are followed, and no directory is read twice."""

    def raise_unreadable(error: OSError) -> None:
        raise BadInput(f"{error.filename}: cannot be read: {error.strerror}")

    visited = set()
    for parent, subdirectories, file_names in os.walk(directory, onerror=raise_unreadable, followlinks=True):
        if os.path.realpath(parent) in visited:
            subdirectories.clear()
            continue
        visited.add(os.path.realpath(parent))
        subdirectories.sort()
        for name in file_names:
            if name.lower().endswith((".json", ".json.gz")) and not name.startswith("._"):
                yield os.path.join(parent, name)


def find_certificate_paths(paths: Sequence[str]) -> list[str]:
    """Return `paths`, with each directory replaced by the `.json` and `.json.gz` files under it."""
    certificate_paths = []
    for path in paths:
        if path.lower().endswith((".py", ".family")) and not os.path.isdir(path):
            raise BadInput(
                f"{path}: this is a lemma file or a family file; `check --out DIR` saves its certificate"
            )
        files = sorted(_find_json_files(path)) if os.path.isdir(path) else [path]
        if not files:
            raise BadInput(f"{path}: the directory holds no .json or .json.gz file")
        certificate_paths += files
    return certificate_paths


def allow_leading_minus(parser: ArgumentParser) -> None:
    """Make `parser` read an argument such as `-x^2` as a value. Every option but -h has two dashes."""
    parser._negative_number_matcher = re.compile(r"-(?!-|h$)")
