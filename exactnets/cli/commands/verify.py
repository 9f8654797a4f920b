"""Replay certificates, or directories of them, and print each claim as it was parsed."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from exactnets.api.result import Result
from exactnets.cli.options import add_task_options, find_certificate_paths
from exactnets.cli.output import BAD_INPUT, PROVED, UNKNOWN, ExtraOutput
from exactnets.cli.statement_text import build_statement_json, format_statement_lines
from exactnets.cli.tasks import make_replay_task, run_tasks
from exactnets.trusted.base.errors import BadInput


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a certificate, or a directory")
    parser.add_argument(
        "--claims", action="store_true", help="also print every linear claim and side condition"
    )
    parser.add_argument("--lean", action="store_true", help="also check each certificate with Lean 4")
    add_task_options(parser)


def _describe_statement(include_claims: bool, result: Result) -> ExtraOutput:
    return ExtraOutput(format_statement_lines(result, include_claims), build_statement_json(result))


def _describe_lean_outcome(
    exit_code: int, message: str, theorems: Sequence[str] = (), omissions: Sequence[str] = ()
) -> ExtraOutput:
    """Return the output for a Lean run. `exit_code` is 0 whenever Lean agrees, even with a refutation."""
    is_accepted = exit_code == PROVED
    fields = {"accepted": is_accepted, "message": message, "theorems": theorems, "not_checked": omissions}
    return ExtraOutput([message, *omissions], {"lean": fields}, exit_code)


def _check_with_lean(timeout: float | None, checker_directory: Path | None, result: Result) -> ExtraOutput:
    from exactnets.exporters.lean.file import build_lean_file
    from exactnets.exporters.lean.runner import run_lean

    if result.checked_verdict is None:
        return _describe_lean_outcome(UNKNOWN, "Lean was not run.")
    try:
        file = build_lean_file(result.checked_verdict)
    except BadInput as error:
        return _describe_lean_outcome(BAD_INPUT, f"Lean was not run: {error}.")
    if (lean_error := run_lean(file, timeout, checker_directory)) is not None:
        return _describe_lean_outcome(UNKNOWN, f"Lean did not accept it: {lean_error}.")
    message = f"Lean accepts {len(file.theorems)} theorem{'s' * (len(file.theorems) > 1)}."
    return _describe_lean_outcome(PROVED, message, file.theorems, file.list_omissions())


def run_command(arguments: Namespace) -> int:
    paths = find_certificate_paths(arguments.paths)
    extra_outputs = [partial(_describe_statement, arguments.claims)]
    if not arguments.lean:
        return run_tasks([make_replay_task(path, *extra_outputs) for path in paths], arguments)
    from exactnets.exporters.lean.runner import compile_checker, find_lean_executable

    find_lean_executable()  # raises with installation instructions before any certificate is replayed
    with TemporaryDirectory() as name:
        # The workers of a cluster do not see this directory, so each of their files holds the checker.
        is_shared = len(paths) > 1 and not arguments.scheduler and compile_checker(Path(name))
        extra_outputs.append(partial(_check_with_lean, arguments.timeout, Path(name) if is_shared else None))
        return run_tasks([make_replay_task(path, *extra_outputs) for path in paths], arguments)
