"""Time several solvers on one query, as whole processes. Each solver is credited with its best encoding."""

import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from exactnets.exporters.to_smt2 import format_query
from tests.support.paths import ENVIRONMENT

BENCHMARK_DIRECTORY = Path(__file__).parent
VERDICT_BY_ANSWER = {"unsat": "proved", "sat": "refuted", "proved": "proved", "refuted": "refuted"}


class Timing(NamedTuple):
    """`failure` is "", "timeout", "wrong" or "failed". After a timeout, `seconds` is the CPU limit."""

    seconds: float
    mebibytes: float
    failure: str
    encoding: str = ""


def find_executable(name):
    """Return the path of `name` beside this Python or on the PATH, or None if it is not installed."""
    return shutil.which(name, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))


def _run_once(command, expected_verdict, cpu_limit):
    arguments = [sys.executable, "-S", BENCHMARK_DIRECTORY / "run_capped.py", math.ceil(cpu_limit), *command]
    environment = {**ENVIRONMENT, "OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run(
        list(map(str, arguments)), capture_output=True, text=True, env=environment, check=True
    )
    seconds, mebibytes, signal = map(float, run.stderr.split())
    answers = re.findall(r"(?m)^(?:\S+ +)?(unsat|sat|proved|refuted|unknown|ERROR|\(error)\b", run.stdout)
    verdicts = {VERDICT_BY_ANSWER.get(answer) for answer in answers}
    if signal and seconds > 0.9 * cpu_limit:
        return Timing(math.ceil(cpu_limit), mebibytes, "timeout")
    if signal or not verdicts or None in verdicts:
        return Timing(seconds, mebibytes, "failed")
    verdict = "refuted" if "refuted" in verdicts else "proved"
    return Timing(seconds, mebibytes, "" if verdict == expected_verdict else "wrong")


def time_command(command, expected_verdict, cpu_limit, repeat=True):
    """Return the timing of one run or, with `repeat` and under a second, the median of three."""
    first = _run_once(command, expected_verdict, cpu_limit)
    if first.failure or first.seconds > 1 or not repeat:
        return first
    return sorted([first, *(_run_once(command, expected_verdict, cpu_limit) for _ in range(2))])[1]


def time_best_encoding(commands, expected_verdict, cpu_limit):
    """Run each of `commands`, keyed by encoding, once and limited to the best time so far.

    Return the best.
    """
    timings = []
    for encoding, command in commands.items():
        limit = min([timing.seconds for timing in timings if not timing.failure], default=cpu_limit)
        timings.append(
            time_command(command, expected_verdict, limit, repeat=False)._replace(encoding=encoding)
        )
    return min(
        timings, key=lambda timing: (bool(timing.failure), timing.failure != "timeout", timing.seconds)
    )


def build_smt_commands(query, directory):
    """Write the encodings of `query` into `directory`, and return the commands by solver and by encoding."""
    nested = format_query(query)
    encodings = {
        "nested terms": nested,
        "a variable per neuron": re.sub(
            r"(?m)^\(define-fun (\S+) \(\) Real (.*)\)$", r"(declare-const \1 Real)(assert (= \1 \2))", nested
        ),
    }
    if len(claims := re.findall(r"define-fun (claim\.\d+)", nested)) > 1:
        checks = "".join(f"(push 1)(assert (not {claim}))(check-sat)(pop 1)\n" for claim in claims)
        encodings["a query per claim"] = nested[: nested.rindex("(assert (not")] + checks
    z3_path = find_executable("z3") or sys.exit('z3 is not installed; install the extra "peers"')
    z3, cvc5 = {}, {}
    for index, (encoding, text) in enumerate(encodings.items()):
        (path := directory / f"{index}.smt2").write_text(text)
        z3[encoding] = [z3_path, path]
        cvc5[encoding] = [
            sys.executable,
            BENCHMARK_DIRECTORY / "run_cvc5.py",
            path,
            str("(push" in text).lower(),
        ]
    return {"z3": z3, "cvc5": cvc5}


def format_timing(timing):
    if timing is None:
        return "-"
    if timing.failure:
        return f"> {timing.seconds} s" if timing.failure == "timeout" else timing.failure
    encoding = f" ({timing.encoding})" if timing.encoding else ""
    return f"{timing.seconds:.2f} s, {timing.mebibytes:.0f} MiB{encoding}"


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*titles):
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))
