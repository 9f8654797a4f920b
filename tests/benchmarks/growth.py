"""`python -m tests.benchmarks.growth` measures replay, growth and start-up.

Each time is a minimum of runs.
"""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

from exactnets import check_lemma, verify
from exactnets.api.execution import limit_time_without_gc
from exactnets.storage.files import encode_json
from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.kernel.replay import append_gates, check_facts, read_sequents
from tests.benchmarks.workloads.decoder import draw_polyline
from tests.benchmarks.workloads.resnet import draw_step_function
from tests.support.paths import ENVIRONMENT, ROOT

REPLAY_CASES = {
    "Lemma 14, dy = M = 8": ("lemma14", {"dy": 8, "M": 8}),
    "Lemma 15, 1,000 pieces": ("lemma15", draw_polyline(1000)),
    "Lemma 16, M = 10": ("lemma16", {"M": 10}),
    "B.1, 1,000 cells": ("B1", draw_step_function(1000)),
}
GROWTH_CASES = {
    "Lemma 15, 1,000 to 10,000 pieces": ("lemma15", draw_polyline, 1000, 10_000),
    "B.1, 500 to 5,000 cells": ("B1", draw_step_function, 500, 5000),
    "Lemma 16, M = 9 to 12 (8 times)": ("lemma16", lambda M: {"M": M}, 9, 12),
}


def measure_min_seconds(operation, runs=3):
    times = []
    for _ in range(runs):
        with limit_time_without_gc(None):
            start = time.process_time()
            operation()
            times.append(time.process_time() - start)
    return min(times)


def build_textbook_forward(network):
    """Return a naive forward pass over lists of Fractions, which are parsed in advance."""
    data = network.to_json()

    def parse_entry(entry):
        return [parse_entry(part) for part in entry] if isinstance(entry, list) else Fraction(entry)

    maps = [
        (parse_entry(layer["weight"]), parse_entry(layer["bias"]))
        for layer in data.get("layers") or [data["output"]]
    ]
    blocks = [[parse_entry(block[key]) for key in "ubv"] for block in data.get("blocks", [])]

    def evaluate_network(x):
        for u, b, v in blocks:
            neuron = max(sum(map(Fraction.__mul__, u, x, strict=False), b), 0)
            x = [x_i + v_i * neuron for x_i, v_i in zip(x, v, strict=True)]
        for k, (weight, bias) in enumerate(maps):
            x = [max(z, 0) for z in x] if k else x
            x = [
                sum(map(Fraction.__mul__, row, x, strict=False), b)
                for row, b in zip(weight, bias, strict=True)
            ]
        return x

    return evaluate_network


def print_replay_row(name, result_id, parameters):
    result, x = check_lemma(result_id, **parameters), [Fraction(5, 13)]
    data, forward = result.certificate.data, build_textbook_forward(result.network)
    problem = build_query(data).problem
    append_gates(problem.circuit, data["gates"])
    sequents = read_sequents(problem.circuit, [claim.sequent for claim in problem.claims], data["proof"])
    assert tuple(forward(x)) == result.network(x)
    kernel = measure_min_seconds(
        lambda: check_facts(problem.circuit, sequents, data["proof"], range(len(sequents)))
    )
    verification = measure_min_seconds(lambda: verify(result.certificate))
    textbook, ours = measure_min_seconds(lambda: forward(x)), measure_min_seconds(lambda: result.network(x))
    ratios = [f"{replay / base:.1f}" for replay in (kernel, verification) for base in (textbook, ours)]
    print(f"| {name} | {' | '.join(ratios)} |")


def measure_process(*arguments, runs=1, python=sys.executable):
    """Return the CPU seconds and the peak memory of the fastest of `runs` processes."""
    usages = []
    for _ in range(runs):
        child = subprocess.Popen([python, *map(str, arguments)], stdout=subprocess.DEVNULL, env=ENVIRONMENT)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        usages.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss))
    return min(usages)


def print_growth_row(name, result_id, parameters, sizes, directory):
    figures = []
    for size in sizes:
        settings = []
        for key, value in parameters(size).items():
            (directory / key).write_bytes(encode_json(value))
            settings += ["--set", f"{key}=@{directory / key}"]
        output_directory = directory / f"{name} {size}"
        usage = measure_process(
            "-m", "exactnets", "check", result_id, *settings, "--out", output_directory, runs=2
        )
        figures.append([*usage, next(output_directory.iterdir()).stat().st_size])
    print(f"| {name} | " + " | ".join(f"{b / a:.1f}" for a, b in zip(*figures, strict=True)) + " |")


def main(directory):
    compileall.compile_dir(ROOT / "exactnets", quiet=1)  # as pip does when it installs
    # An empty environment, since the hooks of installed packages slow a bare start down.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", directory / "empty"], check=True)
    python, small = directory / "empty/bin/python", ROOT / "proofs/certificates/proved/minwidth.lemma16.json"
    bare, ours = (
        measure_process(*arguments, runs=20, python=python)[0]
        for arguments in (["-c", "pass"], ["-m", "exactnets", "verify", small])
    )
    print(
        f"Bare Python {bare * 1000:.0f} ms; verify of Lemma 16 {ours * 1000:.0f} ms: {ours / bare:.1f} times."
    )
    print("\n| Growth | Time | Memory | Certificate |\n| --- | --- | --- | --- |")
    for name, (result_id, parameters, *sizes) in GROWTH_CASES.items():
        print_growth_row(name, result_id, parameters, sizes, directory)
    print("\n| Replay | Rules ÷ textbook | Rules ÷ ours | `verify` ÷ textbook | `verify` ÷ ours |")
    print("| --- " * 5 + "|")
    for name, (result_id, parameters) in REPLAY_CASES.items():
        print_replay_row(name, result_id, parameters)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
