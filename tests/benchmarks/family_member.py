"""`python -m tests.benchmarks.family_member` times `export --set` on a member with a million weights."""

import sys
from os import wait4, waitstatus_to_exitcode
from pathlib import Path
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory

from exactnets.lemma import check_family
from tests.benchmarks.process_timing import print_header, print_row
from tests.support.paths import ENVIRONMENT

FAMILY = """
family layers
integer d, L
assume d >= 1, L >= 0
input x[1 .. d]
h[j in 1 .. d] := x[j]
for i in 1 .. L:
    h[j in 1 .. d] := relu(sum((j - c + i)/7*h[c] for c in 1 .. d) + 1)
    invariant i >= 1 => for j in 1 .. d: h[j] >= 0
output y[j in 1 .. d] := h[j]
claim L >= 1 => y[1] >= 0
"""
# The width, the format, the expected exit code, and the target in CPU seconds. The depth is 4.
CASES = [(500, "json", 0, 10), (500, "onnx", 0, 10), (5000, "json", 2, 2)]
MAX_MEBIBYTES = 1024


def measure_export(certificate, width, to):
    """Return the exit code, the CPU seconds and the peak MiB of the command, in a fresh process."""
    arguments = ["export", certificate, "--set", f"d={width}", "--set", "L=4", "--to", to]
    command = [sys.executable, "-m", "exactnets", *arguments, "--out", certificate.with_name(f"{width}.{to}")]
    with Popen(command, stdout=DEVNULL, stderr=DEVNULL, env=ENVIRONMENT) as process:
        _, status, usage = wait4(process.pid, 0)
    mebibytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, mebibytes


def main():
    print_header("Weights", "Format", "Exit code", "CPU s", "MiB", "Target")
    missed_count = 0
    with TemporaryDirectory() as directory:
        check_family(FAMILY).certificate.save(certificate := Path(directory, "layers.json"))
        for width, to, expected_code, max_seconds in CASES:
            code, seconds, mebibytes = measure_export(certificate, width, to)
            is_missed = code != expected_code or seconds > max_seconds or mebibytes > MAX_MEBIBYTES
            missed_count += is_missed
            target = f"{max_seconds} s, 1 GiB" + ": MISSED" * is_missed
            print_row(f"{4 * width**2:,}", to, code, f"{seconds:.1f}", f"{mebibytes:.0f}", target)
    return 1 if missed_count else 0


if __name__ == "__main__":
    sys.exit(main())
