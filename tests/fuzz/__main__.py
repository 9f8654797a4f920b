"""Fuzz the input parsers. A case is seeded by its generator's name and its index, so it is reproducible."""

import random
import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from time import process_time

from tests.fuzz.cases import GENERATORS
from tests.fuzz.runner import OUTCOME_BY_EXIT_CODE, limit_process_memory, run_case, write_files

MAX_MEMORY_BYTES = 2 * 2**30
COLUMNS = [*OUTCOME_BY_EXIT_CODE.values(), "fault", "confirmed", "points"]


def get_generator_name(generator):
    return generator.__name__.removeprefix("generate_")


def run_cases(generator, indices, keep):
    counts, seen = Counter(), set()
    for index in indices:
        rng = random.Random(f"{get_generator_name(generator)} {index}")
        case = generator(rng, index)
        outcome = run_case(case, rng)
        counts.update({outcome.label: 1, "confirmed": outcome.confirmed, "points": outcome.points})
        if outcome.fault and outcome.fault not in seen:
            seen.add(outcome.fault)
            description = case.description or " ".join(case.arguments)
            print(
                f"FAULT {get_generator_name(generator)} {index}: {outcome.fault}\n    {description[:200]!a}",
                flush=True,
            )
            if keep is not None:
                directory = keep / f"{get_generator_name(generator)}-{index}"
                directory.mkdir(parents=True, exist_ok=True)
                write_files(
                    case._replace(files={**case.files, "words": "\n".join(case.arguments)}), directory
                )
    return counts


def main():
    names = {get_generator_name(generator): generator for generator in GENERATORS}
    parser = ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("generators", nargs="*", metavar="GENERATOR", help=", ".join(names))
    parser.add_argument("--share", type=float, default=1, help="the fraction of a full run")
    parser.add_argument("--start", type=int, default=0, help="the index of the first case")
    parser.add_argument("--cases", type=int, help="the number of cases per generator; overrides --share")
    parser.add_argument("--keep", type=Path, help="a directory for the command and the files of each fault")
    arguments, faults = parser.parse_args(), 0
    if unknown := set(arguments.generators) - names.keys():
        parser.error(f"there is no generator {min(unknown)}")
    limit_process_memory(MAX_MEMORY_BYTES)
    print(f"{'generator':16}", *[f"{label:>9}" for label in COLUMNS], "    CPU s")
    for generator in map(names.get, arguments.generators or names):
        start, count = process_time(), arguments.cases or round(GENERATORS[generator] * arguments.share)
        counts = run_cases(generator, range(arguments.start, arguments.start + count), arguments.keep)
        row = [f"{counts[label]:9}" for label in COLUMNS]
        print(f"{get_generator_name(generator):16}", *row, f"{process_time() - start:9.1f}", flush=True)
        faults += counts["fault"]
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
