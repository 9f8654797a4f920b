"""`python -m tests.benchmarks.inference [released | held-out | spacer | mutants | FILE.family]...`

Checks families that have no proof line, each in a fresh process with a CPU limit and with no timeout.

- released: the families with loops in the certificates of tests/released, with their proof lines removed.
- held-out: the families in tests/benchmarks/families, which were written before the search.
- spacer: z3's Spacer on the conditions of those.
- mutants: those, with one constant increased by 1.
"""

import gzip
import json
import re
import sys
from pathlib import Path

from tests.support.paths import ROOT

from .process_timing import BENCHMARK_DIRECTORY, format_timing, print_header, print_row, time_command

PROOF_CPU_LIMIT = 60
SPACER_CPU_LIMIT = REFUTATION_CPU_LIMIT = 10
MUTANTS_PER_FAMILY = 3

HELD_OUT_FILES = sorted((BENCHMARK_DIRECTORY / "families").glob("*.family"))
CHECK_PROGRAM = (
    "import sys; from exactnets.lemma import check_family; print(check_family(sys.argv[1]).verdict)"
)


def remove_proof_lines(text):
    return re.sub(r"(?m)^ *(invariant|have|use|indices) .*\n?", "", text)


def iterate_released_texts():
    for path in sorted(
        (ROOT / "tests/released/certificates").glob("*.all-parameters.proved.format2.json.gz")
    ):
        certificate = json.loads(gzip.decompress(path.read_bytes()))
        text = remove_proof_lines(certificate["witness"]["proof"])
        if re.search(r"(?m)^for ", text) and not certificate["id"].startswith("user."):
            yield certificate["id"], text


def iterate_mutants(text):
    """Yield (changed line, text) for constants that are evenly spaced over the assignments and the claims."""
    lines = re.finditer(r"(?m)^(claim |[^#\n]*[:+]=).*", text)
    spans = [
        (line.start() + constant.start(), line.start() + constant.end())
        for line in lines
        for constant in re.finditer(r"(?<![\w.])(?<!in )\d+\b", line[0])
    ]
    positions = sorted({k * (len(spans) - 1) // (MUTANTS_PER_FAMILY - 1) for k in range(MUTANTS_PER_FAMILY)})
    for start, end in (spans[position] for position in positions if spans):
        mutant = f"{text[:start]}{int(text[start:end]) + 1}{text[end:]}"
        yield mutant.splitlines()[text.count("\n", 0, start)].strip(), mutant


def time_check(text, expected_verdict, cpu_limit):
    return time_command(
        [sys.executable, "-c", CHECK_PROGRAM, text], expected_verdict, cpu_limit, repeat=False
    )


def print_timings(title, timings):
    print_header("Family", title)
    successes = []
    for name, timing in timings:
        print_row(name, format_timing(timing))
        successes.append(not timing.failure)
    print(f"\n{sum(successes)} of {len(successes)}", flush=True)


def time_proofs(named_texts):
    return ((name, time_check(text, "proved", PROOF_CPU_LIMIT)) for name, text in named_texts)


def read_files(paths):
    return [(path.stem, path.read_text(encoding="utf-8")) for path in paths]


def time_spacer():
    for path in HELD_OUT_FILES:
        command = [sys.executable, "-m", "tests.benchmarks.run_spacer", path]
        yield path.stem, time_command(command, "proved", SPACER_CPU_LIMIT, repeat=False)


def time_mutants():
    """A mutant that is proved is still true, so it counts as decided."""
    for name, text in read_files(HELD_OUT_FILES):
        for line, mutant in iterate_mutants(text):
            timing = time_check(mutant, "refuted", REFUTATION_CPU_LIMIT)
            yield (
                f"{name}: `{line}`",
                timing._replace(failure="", encoding="proved") if timing.failure == "wrong" else timing,
            )


def main(arguments):
    for argument in arguments or ["released", "held-out", "spacer", "mutants"]:
        match argument:
            case "released":
                print_timings("Proved", time_proofs(iterate_released_texts()))
            case "held-out":
                print_timings("Proved", time_proofs(read_files(HELD_OUT_FILES)))
            case "spacer":
                print_timings("Proved by Spacer", time_spacer())
            case "mutants":
                print_timings("Decided", time_mutants())
            case _:
                print_timings("Proved", time_proofs(read_files([Path(argument)])))


if __name__ == "__main__":
    main(sys.argv[1:])
