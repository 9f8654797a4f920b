"""`python -m tests.mutation [PART...] [--tests PATH...]` mutates the trusted files with a PART in their path.

It prints each mutant that no test kills and that equivalent/*.toml does not explain, and each entry there
that names no mutant. Results are cached in .mutation/, so a second run tries only the survivors and the
changed files. Delete that for a full run.
"""

import argparse
import gc
import hashlib
import json
import sys
import tomllib
from collections import Counter, defaultdict
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.mutation.mutants import generate_mutants
from tests.mutation.runner import find_killing_test, find_loaded_functions, run_test, trace_test
from tests.support.paths import ROOT

PACKAGE = ROOT / "exactnets"
TRUSTED = ("trusted/**/*.py", "library/*/definitions/*.py", "library/*/*/statement.py")
CACHE = ROOT / ".mutation"
FAST_TEST_SECONDS = 0.2
# These start other processes, which do not have the mutant.
SUBPROCESS_TESTS = ["tests/test_docs.py", "tests/test_layers.py", "tests/parallel/test_jobs.py"]
SLOW_TESTS = ["tests/exporters", "tests/report", "tests/fuzz", "tests/second"]


class TestCoverage(NamedTuple):
    seconds: float
    lines: dict[str, frozenset[str]]  # the hashes of the covered lines, by file


def print_line(line):
    print(line, file=sys.__stdout__, flush=True)


def compute_digest(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def read_cache(name):
    path = CACHE / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def write_cache(name, value):
    CACHE.mkdir(exist_ok=True)
    (CACHE / f"{name}.json").write_text(json.dumps(value))


def load_equivalent_mutants():
    """Return the keys of the mutants for which a reason `why` they cannot affect a verdict is listed."""
    files = sorted((ROOT / "tests" / "mutation" / "equivalent").glob("*.toml"))
    entries = [entry for file in files for entry in tomllib.loads(file.read_text())["equivalent"]]
    return {key for entry in entries if entry["why"] for key in entry["mutants"]}


@cache
def hash_lines(path):
    """Return a short hash of each line of `path`, so that cached coverage survives edits above a line."""
    return (
        [compute_digest(line.strip())[:6] for line in path.read_text().split("\n")] if path.exists() else []
    )


def get_line_hashes(path, numbers):
    """Return the hashes of the lines `numbers`, ignoring numbers past the end of `path`."""
    return [line_hash for n, line_hash in enumerate(hash_lines(path), 1) if n in numbers]


def find_covering_tests(items):
    """Return the covering tests by (file, line hash), and the coverage and CPU time of each test."""
    known, by_line, traces = read_cache("coverage"), defaultdict(set), {}
    for item in items:
        version = compute_digest("".join(hash_lines(item.path)))
        traced, seconds, lines = known.get(item.nodeid, (None, 0, {}))
        if traced != version or any(set(lines[name]) - set(hash_lines(PACKAGE / name)) for name in lines):
            seconds, files = trace_test(item, [PACKAGE / "trusted", PACKAGE / "library"])
            fails, lines = files is None, {}
            for file, numbers in (files or {}).items():
                lines[str(Path(file).relative_to(PACKAGE))] = get_line_hashes(Path(file), set(numbers))
            known[item.nodeid] = None if fails else version, seconds, lines
        else:
            fails = not run_test(item)  # this also does the imports that each fork would repeat
        if fails:
            print_line(f"# not used, as it fails: {item.nodeid}")
            lines = {}
        traces[item] = TestCoverage(
            seconds, {name: frozenset(line_hashes) for name, line_hashes in lines.items()}
        )
        for name, line_hashes in lines.items():
            for line_hash in line_hashes:
                by_line[name, line_hash].add(item)
    write_cache("coverage", known)
    return by_line, traces


def select_tests(tests, name, traces, past_killers, last_killer, seconds):
    """Select `tests` up to a total of `seconds`, and return the timeout of each.

    Fast tests that killed a mutant of the same function come first, and tests with duplicate coverage last.
    """
    repetition, paths, timeouts = {}, Counter(), {}
    for item in sorted(tests, key=lambda item: (traces[item].seconds, item.nodeid)):
        paths[traces[item].lines[name]] += 1
        repetition[item] = paths[traces[item].lines[name]]

    def get_priority(item):
        cost = traces[item].seconds
        return (
            item.nodeid != last_killer,
            cost > FAST_TEST_SECONDS,
            -past_killers[item.nodeid],
            cost * repetition[item],
        )

    for item in sorted(repetition, key=get_priority):
        if seconds > 0:
            timeouts[item] = 4 * traces[item].seconds + 1
            seconds -= traces[item].seconds
    return timeouts


class Campaign:
    def __init__(self, paths, seconds):
        self.paths, self.seconds, self.counts = paths, seconds, Counter()

    def mutate_file(self, path, functions, by_line, traces, equivalent):
        name, source = str(path.relative_to(PACKAGE)), path.read_text()
        mutants, counts = list(generate_mutants(name, source)), Counter()
        kills, version, past_killers = (
            read_cache(compute_digest(name)),
            compute_digest(source),
            defaultdict(Counter),
        )
        gc.freeze()  # so that no fork copies the session in order to collect it
        for mutant in mutants:
            test, when = kills.get(mutant.key, (None, None))
            tests = set().union(*[by_line[name, hash_lines(path)[n - 1]] for n in mutant.lines])
            if when != version and mutant.key not in equivalent:
                timeouts = select_tests(
                    tests, name, traces, past_killers[mutant.function], test, self.seconds
                )
                if test := timeouts and find_killing_test(path, source, mutant, functions, timeouts):
                    kills[mutant.key] = test, version
                    write_cache(compute_digest(name), kills)
            outcome = "harmless" if mutant.key in equivalent else "killed" if test else "unexplained"
            counts[outcome] += 1
            if outcome == "killed":
                past_killers[mutant.function][test] += 1
            elif outcome == "unexplained":
                print_line(json.dumps(mutant.key) + ("," if tests else ",  # not covered"))
        for key in sorted(
            {key for key in equivalent if key.startswith(f"{name} ")} - {m.key for m in mutants}
        ):
            counts["stale"] += 1
            print_line(f"# listed, but no mutant: {json.dumps(key)}")
        print_line(f"# {name}: {dict(counts)}")
        self.counts += counts

    def pytest_runtestloop(self, session):
        for path in self.paths:
            import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        (by_line, traces), equivalent = find_covering_tests(session.items), load_equivalent_mutants()
        for path, functions in [
            (path, find_loaded_functions(path)) for path in self.paths
        ]:  # before any is frozen
            self.mutate_file(path, functions, by_line, traces, equivalent)
        return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[""])
    parser.add_argument("--tests", nargs="+", default=[str(ROOT / "tests")])
    parser.add_argument(
        "--seconds", type=float, default=60, help="of tests for a mutant, timed under coverage"
    )
    arguments = parser.parse_args()
    paths = [
        path for path in sorted(p for glob in TRUSTED for p in PACKAGE.glob(glob)) if path.stem != "__init__"
    ]
    campaign = Campaign(
        [p for p in paths if any(part in str(p.relative_to(PACKAGE)) for part in arguments.parts)],
        arguments.seconds,
    )
    options = ["-qq", "--tb=no", "--capture=sys", "-p", "no:cacheprovider", "--hypothesis-profile=mutation"]
    options += [f"--ignore={path}" for path in SUBPROCESS_TESTS + SLOW_TESTS]
    options += ["-k", "not time_limit and not timeout"]  # these could fail by the clock alone
    code = pytest.main([*options, *arguments.tests], [campaign])
    print("In all:", dict(campaign.counts))
    return code or int(campaign.counts["unexplained"] + campaign.counts["stale"] > 0)


if __name__ == "__main__":
    sys.exit(main())
