"""The command line. Each module of `commands` defines `configure_parser` and `run_command`."""

import errno
import io
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr
from importlib import import_module
from typing import NoReturn

import exactnets
from exactnets.api.execution import describe_internal_error
from exactnets.parallel import ClusterLostError
from exactnets.trusted.base.errors import BadInput, ExactnetsError, quote_value, suggest_name

from .output import BAD_INPUT, INTERRUPTED, UNKNOWN, print_error, redirect_to_devnull

COMMANDS = {
    "list": "show the results; with an id, its statement, parameters and errata",
    "check": "build and prove results, or run a suite",
    "verify": "replay certificates, or directories of them",
    "prove": "prove or refute your own claim about your own network",
    "measure": "find a network's range, Lipschitz constant, pieces or error over a box",
    "approximate": "build a minimum-width network with a certified error",
    "precision": "measure the working precision that a certificate's network needs",
    "export": "write a network or a certificate's claim for another tool",
    "report": "write one HTML page about certificates, with pictures",
}

_STREAM_ERRNOS = (errno.EPIPE, errno.ENOSPC, errno.EBADF, errno.EIO, errno.EFBIG, errno.EDQUOT)


class _RaisingArgumentParser(ArgumentParser):
    """A parser that raises `BadInput` instead of exiting."""

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}; see `{self.prog} --help`")


class _LazyCommandParser(_RaisingArgumentParser):
    """A subparser that imports its command on first use, and allows options between positional arguments."""

    def parse_known_args(  # type: ignore[override]
        self, args: Iterable[str], namespace: Namespace | None = None
    ) -> tuple[Namespace, list[str]]:
        if self.get_default("run_command"):  # `parse_intermixed_args` may re-enter this method
            return super().parse_known_args(list(args), namespace)
        command = import_module(f".commands.{self.prog.split()[-1]}", __name__)
        self.description = command.__doc__
        command.configure_parser(self)
        self.set_defaults(run_command=command.run_command)
        return self.parse_intermixed_args(list(args), namespace), []


def build_parser() -> ArgumentParser:
    parser = _RaisingArgumentParser(
        prog="exactnets",
        description=exactnets.__doc__,
        epilog="`exactnets COMMAND --help` describes one command. "
        "Exit codes: 0 proved, 1 refuted, 2 bad input or an invalid certificate, 3 unknown.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"exactnets {exactnets.__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True, parser_class=_LazyCommandParser)
    for name, summary in COMMANDS.items():
        subparsers.add_parser(
            name, help=summary, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False
        )
    return parser


def _dispatch_command(argv: list[str]) -> int:
    """Parse `argv`, run the command that it names, and return the exit code."""
    if not argv:
        raise BadInput(f"give a command: {', '.join(COMMANDS)}; see `exactnets --help`")
    if argv[0] not in (*COMMANDS, "help", "-h", "--help", "--version"):
        raise BadInput(f"there is no command {quote_value(argv[0])}; {suggest_name(argv[0], COMMANDS)}")
    try:
        arguments = build_parser().parse_args([*argv[1:2], "--help"] if argv[0] == "help" else argv)
    except SystemExit:  # argparse has printed the help or the version
        return 0
    exit_code: int = arguments.run_command(arguments)
    return exit_code


def _run_and_report_errors(argv: list[str]) -> int:
    """Run the command, and convert any exception to one line on standard error and an exit code."""
    try:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "standard output is closed")
        exit_code = _dispatch_command(argv)
        sys.stdout.flush()
        return exit_code
    except ExactnetsError as error:
        print_error(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        print_error("interrupted")
        return INTERRUPTED
    except ClusterLostError as error:
        print_error(str(error))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _STREAM_ERRNOS:  # file errors are `BadInput`
            print_error(f"the output cannot be written, so the run has stopped: {error.strerror}")
            redirect_to_devnull(sys.stdout or io.StringIO())
        else:
            print_error(describe_internal_error(error))
    return UNKNOWN


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line on `argv`, which defaults to `sys.argv[1:]`, and return the exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the terminal's encoding may not cover a user's text
            stream.reconfigure(errors="backslashreplace")
    with redirect_stderr(sys.stderr or io.StringIO()):
        return _run_and_report_errors(list(sys.argv[1:] if argv is None else argv))
