"""Replay certificates, or directories of them, and write one self-contained HTML page with pictures.

exactnets report proofs/certificates --out report.html

The exit code is that of `verify`.
"""

import os
import re
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from exactnets.api.execution import describe_internal_error
from exactnets.api.formatting import escape_unprintable
from exactnets.api.result import Result
from exactnets.cli.options import add_task_options, find_certificate_paths, parse_output_directory
from exactnets.cli.output import BAD_INPUT, print_error
from exactnets.cli.output_files import OutputFile
from exactnets.cli.tasks import TaskOutcome, make_replay_task, run_tasks
from exactnets.trusted.base.errors import BadInput
from exactnets.util.timeout import DeadlineExceeded, limit_time

if TYPE_CHECKING:
    from exactnets.plotting.canvas import Picture

_UNFINISHED_PAGE = (
    b"<!DOCTYPE html><title>exactnets</title><p>The last run did not finish, so there is no report.</p>\n"
)


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a certificate, or a directory")
    parser.add_argument("--out", required=True, dest="page", metavar="FILE.html", help="the page to write")
    parser.add_argument(
        "--pictures",
        type=lambda path: parse_output_directory(path, "--pictures"),
        metavar="DIR",
        help="also save each picture in this directory, as SVG",
    )
    add_task_options(parser)


def _get_natural_sort_key(path: str) -> list[tuple[int, str]]:
    """Order digit runs by value, so that lemma5 precedes lemma10."""
    return [(len(part) * (index % 2), part) for index, part in enumerate(re.split("([0-9]+)", path))]


def _try_draw_pictures(result: Result, timeout: float | None) -> tuple[list[Picture], str]:
    """Return the pictures of `result` and a remark. If drawing fails, the remark gives the cause."""
    from exactnets.report.pictures import plot_figures

    try:
        with limit_time(timeout and timeout - result.seconds):
            return plot_figures(result) if result.checked_verdict is not None else ([], "")
    except DeadlineExceeded:
        return [], "There is no picture, since time ran out."
    except Exception as error:
        return [], f"There is no picture: {describe_internal_error(error)}."


def _save_pictures(pictures: list[Picture], directory: str, certificate_name: str) -> list[str]:
    """Save `pictures` as SVG files in `directory`, and return a message for each that was not saved."""
    stem, errors = certificate_name.removesuffix(".gz").removesuffix(".json"), []
    for number, picture in enumerate(pictures, 1):
        try:
            path = os.path.join(directory, f"{stem}-{number}.svg")
            OutputFile("--pictures", path, "svg").write_content(picture.svg)
        except BadInput as error:
            errors.append(str(error))
    return errors


def run_command(arguments: Namespace) -> int:
    output_file = OutputFile("--out", arguments.page, "html")
    if find_spec("matplotlib") is None:
        raise BadInput("report needs the matplotlib package: pip install matplotlib")
    paths = [
        path
        for argument in arguments.paths
        for path in sorted(find_certificate_paths([argument]), key=_get_natural_sort_key)
    ]
    from exactnets.report import page

    # Names are relative to the common parent, so the page does not depend on where that directory is.
    root = os.path.commonpath([os.path.dirname(os.path.abspath(path)) for path in paths])
    entries: list[page.ReportEntry] = []
    save_errors: list[str] = []
    is_accepted = False  # a run is accepted at its first certificate that is not bad input

    def add_entry(outcome: TaskOutcome) -> None:
        nonlocal is_accepted
        path, result = outcome.task.name, outcome.result
        name = os.path.relpath(os.path.abspath(path), root).replace(os.sep, "/")
        if isinstance(result, str):
            entries.append(page.create_failure_entry(name, "invalid", result.removeprefix(f"{path}: ")))
            return
        if not is_accepted:
            output_file.invalidate_previous(_UNFINISHED_PAGE)
            is_accepted = True
        pictures, remark = _try_draw_pictures(result, arguments.timeout)
        entries.append(page.create_result_entry(name, result, pictures, remark))
        if arguments.pictures is not None:
            save_errors.extend(_save_pictures(pictures, arguments.pictures, name))

    exit_code = run_tasks(list(map(make_replay_task, paths)), arguments, add_entry)
    if is_accepted:
        output_file.write_content(page.render_page(entries))
        if not arguments.json:
            print(escape_unprintable(f"wrote {arguments.page}"))
    for message in save_errors:
        print_error(message)
    return BAD_INPUT if save_errors else exit_code
