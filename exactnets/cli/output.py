"""The output of commands: the table of results, error messages and exit codes."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple, TextIO

from exactnets.api.formatting import escape_unprintable, format_figure
from exactnets.api.result import Result

PROVED, REFUTED, BAD_INPUT, UNKNOWN, INTERRUPTED = 0, 1, 2, 3, 130
VERDICT_EXIT_CODES = {"proved": PROVED, "refuted": REFUTED, "unknown": UNKNOWN}

_COLUMNS = ("result", "verdict", "scope", "width", "depth", "seconds", "certificate")
_ROW_FORMAT = "{:<22} {:<8} {:<15} {:>5} {:>7} {:>8}  {}"


def redirect_to_devnull(stream: TextIO) -> None:
    """Discard further output to the broken `stream`, whose flush at exit would change the exit code."""
    with suppress(OSError), open(os.devnull, "wb") as devnull:
        os.dup2(devnull.fileno(), stream.fileno())


def print_error(message: str) -> None:
    """Print `message` as one line on standard error. A failure to print is ignored."""
    try:
        print(f"exactnets: {escape_unprintable(message)}", file=sys.stderr, flush=True)
    except OSError:
        redirect_to_devnull(sys.stderr)


def combine_exit_codes(exit_codes: Iterable[int]) -> int:
    """Return the most severe of `exit_codes`: bad input, then refuted, then unknown, then proved."""
    return max(exit_codes, key=[PROVED, UNKNOWN, REFUTED, BAD_INPUT].index, default=PROVED)


class ExtraOutput(NamedTuple):
    """A command's additions to the output of one result."""

    lines: Iterable[str] = ()
    json_fields: Mapping[str, object] = {}
    exit_code: int = PROVED


class ResultTable:
    """Prints results as they arrive, as table rows or as lines of JSON."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._verdict_counts: Counter[str] = Counter()

    def print_result(self, result: Result, certificate_path: str | None, *extra_outputs: ExtraOutput) -> None:
        fields = result.to_json() | {"certificate": certificate_path}
        for extra in extra_outputs:
            fields |= extra.json_fields
        is_first_row = not self._verdict_counts
        self._verdict_counts[result.verdict] += 1
        if self._as_json:
            print(json.dumps(fields), flush=True)
            return
        if is_first_row:
            print(_ROW_FORMAT.format(*_COLUMNS))
        shape = ["-" if fields[key] is None else fields[key] for key in ("width", "depth")]
        cells = result.id, result.verdict, result.scope, *shape, f"{result.seconds:.2f}"
        figure_lines = [
            f"{name.replace('_', ' ')}: {format_figure(value)}"
            for name, value in result.figures.items()
            if isinstance(value, Fraction)
        ]
        extra_lines = [line for extra in extra_outputs for line in extra.lines]
        print(escape_unprintable(_ROW_FORMAT.format(*cells, certificate_path or "-")))
        for line in (*extra_lines, *result.reasons, *figure_lines, *result.notes):
            print(f"    {escape_unprintable(line)}")
        sys.stdout.flush()

    def print_summary(self, remark: str = "") -> None:
        """Print the count of each verdict, and `remark`. A single result with no remark needs no summary."""
        counts = self._verdict_counts
        if not self._as_json and counts.total() > (0 if remark else 1):
            summary = ", ".join(f"{counts[name]} {name}" for name in VERDICT_EXIT_CODES if counts[name])
            print(f"{summary}; {remark}" if remark else summary)
