"""`python -m tests.benchmarks.bare [KEYWORD...] [--files FILE...] [--tools ...] [--variants ...] [--cap S]`

A keyword selects the problems whose name contains it, such as "Lemma 16" or "tree". Each entry is the CPU
time and the peak memory of a whole process. Ours reads the network, finds the proof and replays it.
"""

import argparse
import compileall
import json
import sys
import tempfile
from pathlib import Path

from exactnets.trusted.checker.verification import build_query
from exactnets.trusted.networks.network import CERTIFICATE_FORMATS
from tests.benchmarks.bare.problems import PROBLEMS, load_problem
from tests.benchmarks.process_timing import (
    build_smt_commands,
    format_timing,
    print_header,
    print_row,
    time_best_encoding,
    time_command,
)
from tests.support.gadgets import perturb_random_weight, shuffle_neurons
from tests.support.paths import ROOT

TOOLS = ["exactnets", "z3", "cvc5"]
VARIANTS = ["plain", "shuffled", "broken", "growth"]
MAX_PERTURBATIONS = 8


def serialize_task(task):
    return task._replace(network=task.network.to_json())._asdict()


class BenchmarkRunner:
    def __init__(self, arguments, directory):
        self.arguments, self.directory = arguments, directory
        self.peers = [tool for tool in TOOLS[1:] if tool in arguments.tools]

    def time_exactnets(self, task, expected_verdict="proved"):
        if "exactnets" not in self.arguments.tools:
            return None
        (path := self.directory / "task.json").write_text(json.dumps(serialize_task(task)))
        command = [sys.executable, Path(__file__).with_name("run_exactnets.py"), path]
        return time_command(command, expected_verdict, self.arguments.our_cap)

    def time_peers(self, task):
        if not self.peers:
            return []
        certificate = {"format": CERTIFICATE_FORMATS[-1], "proof": [], **serialize_task(task)}
        commands = build_smt_commands(build_query(certificate), self.directory)
        if self.arguments.one_encoding:
            commands = {peer: dict(list(commands[peer].items())[:1]) for peer in self.peers}
        return [time_best_encoding(commands[peer], "proved", self.arguments.cap) for peer in self.peers]

    def time_refutation(self, task):
        """Time the first seeded change of a weight by 10^-30 that is not proved. Some keep the claim true."""
        for seed in range(MAX_PERTURBATIONS):
            timing = self.time_exactnets(
                task._replace(network=perturb_random_weight(task.network, seed)), "refuted"
            )
            if timing is None or timing.failure != "wrong":
                break
        return timing

    def format_speedup(self, ours, peer_timings):
        """Return the time of the fastest correct peer divided by ours."""
        peer_seconds = [timing.seconds for timing in peer_timings if not timing.failure]
        has_timeout = any(timing.failure == "timeout" for timing in peer_timings)
        if ours is None or ours.failure or not (peer_seconds or has_timeout):
            return "-"
        ratio = min(peer_seconds, default=self.arguments.cap) / ours.seconds
        return "> " * (not peer_seconds) + f"{ratio:.{0 if ratio > 10 else 2}f}"

    def print_comparison(self, problems):
        variants = self.arguments.variants
        print_header("Problem", "exactnets", "Shuffled", "Broken", *self.peers, "Fastest peer ÷ exactnets")
        for name, size, build_task, _ in problems:
            task = build_task(size)
            plain, shuffled, broken, peer_timings = None, None, None, [None] * len(self.peers)
            if "plain" in variants:
                plain, peer_timings = self.time_exactnets(task), self.time_peers(task)
            if "shuffled" in variants:
                shuffled = self.time_exactnets(task._replace(network=shuffle_neurons(task.network)))
            if "broken" in variants:
                broken = self.time_refutation(task)
            cells = map(format_timing, [plain, shuffled, broken, *peer_timings])
            print_row(name.format(size), *cells, self.format_speedup(plain, list(filter(None, peer_timings))))

    def print_growth(self, problems):
        print_header("Ten times the size", "Before", "After", "Time", "Memory")
        for name, _, build_task, sizes in problems:
            small, large = (self.time_exactnets(build_task(size)) for size in sizes)
            ratios = [large.seconds / small.seconds, large.mebibytes / small.mebibytes]
            factors = ["-" if small.failure or large.failure else f"{ratio:.1f}" for ratio in ratios]
            print_row(
                name.format("{} to {}".format(*sizes)), format_timing(small), format_timing(large), *factors
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keywords", nargs="*")
    parser.add_argument("--files", nargs="+", type=Path, default=[], help="problems saved as JSON")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=VARIANTS)
    parser.add_argument("--cap", type=int, default=120, help="CPU seconds, for each encoding of a peer")
    parser.add_argument("--our-cap", type=int, default=120, help="CPU seconds")
    parser.add_argument("--one-encoding", action="store_true", help="give the peers only our SMT-LIB export")
    arguments = parser.parse_args()
    compileall.compile_dir(ROOT / "exactnets", quiet=1)  # as pip does when it installs
    keywords = arguments.keywords or ([] if arguments.files else [""])
    problems = [p for p in PROBLEMS if any(keyword in p.name.format(p.size) for keyword in keywords)]
    problems += map(load_problem, arguments.files)
    with tempfile.TemporaryDirectory() as directory:
        runner, scalable = (
            BenchmarkRunner(arguments, Path(directory)),
            [p for p in problems if p.growth_sizes],
        )
        if arguments.variants != ["growth"]:
            runner.print_comparison(problems)
        if scalable and "growth" in arguments.variants and "exactnets" in arguments.tools:
            runner.print_growth(scalable)


if __name__ == "__main__":
    main()
