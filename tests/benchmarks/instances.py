"""Public ONNX and VNN-LIB instances: `python -m tests.benchmarks.instances [--timeout S] [KEYWORD...]`.

Each is decided in a fresh process, and its certificate is then replayed from its file in another. "CPU s"
covers start-up, reading, the search and the first replay. A keyword selects the rows of instances.csv that
contain it. EXACTNETS_INSTANCES names the directory, whose instances.csv has the columns `network`,
`property`, `expected` (`holds` or `violated`) and `tier`.
"""

import argparse
import csv
import json
import resource
import sys
import tempfile
from pathlib import Path

from tests.support.paths import INSTANCES, run_python

VERDICTS = {"holds": "proved", "violated": "refuted"}
TARGET_SECONDS = 20


def load_instances():
    with open(INSTANCES / "instances.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def run_json_command(*arguments):
    """Return the JSON output of an exactnets command, and its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run = run_python("-m", "exactnets", *arguments, "--json")
    output = json.loads(run.stdout) if run.stdout else {"verdict": "error", "certificate": None}
    sys.stderr.write(run.stderr)
    return output, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure_instance(row, timeout):
    """Return the verdict, its CPU seconds, whether a replay agrees, and the table cells for that replay."""
    with tempfile.TemporaryDirectory() as directory:
        paths = INSTANCES / row["network"], INSTANCES / row["property"]
        output, seconds = run_json_command("prove", *paths, "--timeout", timeout, "--out", directory)
        if output["certificate"] is None:
            return output["verdict"], seconds, output["verdict"] == "unknown", "- | -"
        replayed, replay_seconds = run_json_command("verify", output["certificate"])
        agrees, size = replayed["verdict"] == output["verdict"], Path(output["certificate"]).stat().st_size
        return (
            output["verdict"],
            seconds,
            agrees,
            f"{f'{replay_seconds:.1f}' if agrees else 'FAILED'} | {size / 1e6:.1f}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keywords", nargs="*")
    parser.add_argument("--timeout", default="120")
    arguments = parser.parse_args()
    if not INSTANCES.is_dir():
        return f"{INSTANCES} does not exist; set EXACTNETS_INSTANCES"
    print("| Network | Property | Tier | Verdict | Expected | CPU s | Replay s | MB |\n" + "| --- " * 8 + "|")
    error_count, within_target = 0, []
    for row in load_instances():
        names = [Path(row["network"]).stem, Path(row["property"]).stem, row["tier"]]
        if arguments.keywords and not any(word in " ".join(names) for word in arguments.keywords):
            continue
        verdict, seconds, agrees, replay = measure_instance(row, arguments.timeout)
        expected = VERDICTS[row["expected"]]
        error_count += verdict not in (expected, "unknown") or not agrees
        if row["tier"] == "small":
            within_target.append(verdict == expected and seconds <= TARGET_SECONDS)
        print(f"| {' | '.join(names)} | {verdict} | {expected} | {seconds:.1f} | {replay} |", flush=True)
    print(
        f"\n{sum(within_target)} of {len(within_target)} small instances within {TARGET_SECONDS} s; "
        f"{error_count} wrong or invalid"
    )
    return 1 if error_count else 0


if __name__ == "__main__":
    sys.exit(main())
