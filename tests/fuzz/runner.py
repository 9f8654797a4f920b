"""Runs one fuzz case through the command line, in this process, and classifies its outcome."""

import io
import json
import os
import signal
import tempfile
import traceback
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from exactnets import Result
from exactnets.cli import main
from exactnets.storage.files import encode_json
from exactnets.storage.serialization import Certificate
from tests.fuzz.oracle import confirm_verdict
from tests.second.checker import Rejected

TIMEOUT = "0.25"  # seconds, given to the command
HANG_SECONDS = 10  # of CPU. One step on numbers of 100,000 digits can overrun a time limit by seconds.
MAX_ORACLE_BYTES = 300_000  # of the largest certificate that the slow oracle is given
OUTCOME_BY_EXIT_CODE = {0: "proved", 1: "refuted", 2: "bad input", 3: "unknown"}


class Hang(BaseException):
    """Derives from `BaseException`, so that no handler in exactnets catches it."""


class Outcome(NamedTuple):
    label: str
    fault: str = ""
    confirmed: int = 0  # verdicts
    points: int = 0


@contextmanager
def _limit_cpu_time(seconds):
    def raise_hang(*_):
        raise Hang

    before = signal.signal(signal.SIGPROF, raise_hang)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def _format_traceback(error):
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "/exactnets/" in frame.filename]
    names = [f"{frame.filename.rpartition('/exactnets/')[2]}:{frame.lineno}" for frame in frames]
    if isinstance(error, Hang):  # frames of low-level arithmetic do not locate the cause
        names = [name for name in names if "forms.py" not in name and "intervals.py" not in name]
    return " < ".join(list(dict.fromkeys(reversed(names)))[:5])


def write_files(case, directory):
    for name, content in case.files.items():
        Path(directory, name).write_bytes(
            content.encode(errors="replace") if type(content) is str else content
        )


def _run_command(case, verdicts):
    def record_verdict(verdict, original=Result.from_checked_verdict):
        verdicts.append((Certificate.from_checked_verdict(verdict).data, (verdict.query, verdict.refutation)))
        return original(verdict)

    with (
        tempfile.TemporaryDirectory() as directory,
        chdir(directory),
        patch.object(Result, "from_checked_verdict", record_verdict),
    ):
        write_files(case, directory)
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            with _limit_cpu_time(HANG_SECONDS):
                code = main([*case.arguments, "--timeout", TIMEOUT])
            return code, out.getvalue(), err.getvalue()


def _find_output_fault(case, code, out, err, verdicts):
    if "internal error" in out + err or "memory ran out" in out + err:
        return (out + err).strip().splitlines()[-1]
    if code == 2 and not 1 <= err.count("\n") <= 1 + ("--suite" in case.arguments):
        return "expected a one-line error message"
    if code in (0, 1) and not verdicts:
        return "a verdict that the kernel never gave"
    return ""


def run_case(case, rng):
    verdicts = []
    try:
        code, out, err = _run_command(case, verdicts)
    except (Hang, Exception) as error:
        return Outcome("fault", f"{type(error).__name__} at {_format_traceback(error)}: {str(error)[:100]}")
    if fault := _find_output_fault(case, code, out, err, verdicts):
        return Outcome("fault", fault)
    small = [(data, verdict) for data, verdict in verdicts if len(encode_json(data)) <= MAX_ORACLE_BYTES]
    if case.arguments[:2] == ["prove", "n.json"] and small:  # the oracle reads the file's own text
        written = json.loads(case.files["n.json"], parse_float=str, parse_int=str)
        small = [(data | {"network": written}, verdict) for data, verdict in small]
    try:
        points = sum(
            confirm_verdict(data, "proved" if refutation is None else "refuted", rng)
            for data, (question, refutation) in small
        )
    except Rejected as error:
        return Outcome("fault", f"a false verdict: {error}")
    return Outcome(OUTCOME_BY_EXIT_CODE[code], "", len(small), points)


def limit_process_memory(memory):
    """Limit the address space to `memory` bytes, and enable tracebacks for internal errors."""
    import resource

    os.environ |= {"EXACTNETS_DEBUG": "1", "OPENBLAS_NUM_THREADS": "1"}
    resource.setrlimit(resource.RLIMIT_AS, (memory, resource.getrlimit(resource.RLIMIT_AS)[1]))
