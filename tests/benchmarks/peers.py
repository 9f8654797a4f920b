"""`python -m tests.benchmarks.peers [--cap S]`: exactnets, z3, cvc5 and Marabou on the public instances.

It needs the extra "peers". The SMT solvers get our export. Marabou reads the public files itself, and is left
out if its executable is not installed.
"""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

from exactnets import prove
from tests.benchmarks.instances import VERDICTS, load_instances
from tests.benchmarks.process_timing import (
    build_smt_commands,
    find_executable,
    format_timing,
    print_header,
    print_row,
    time_command,
)
from tests.support.paths import INSTANCES, ROOT


def build_commands(network, vnnlib, directory, marabou):
    solvers = build_smt_commands(prove(network, vnnlib=vnnlib, timeout=10).query, directory)
    return [
        [sys.executable, "-m", "exactnets", "prove", network, vnnlib, "--timeout", "1e6"],
        *[encodings["nested terms"] for encodings in solvers.values()],
        *([[marabou, network, vnnlib, "--verbosity=0"]] if marabou else []),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cap", type=int, default=20, help="the CPU limit of each run, in seconds")
    cpu_limit, marabou = parser.parse_args().cap, find_executable("Marabou")
    if not INSTANCES.is_dir():
        return f"{INSTANCES} does not exist; set EXACTNETS_INSTANCES"
    compileall.compile_dir(ROOT / "exactnets", quiet=1)  # as pip does when it installs
    print_header(
        "Network", "Property", "Expected", "exactnets", "z3", "cvc5", *(["Marabou"] if marabou else [])
    )
    with tempfile.TemporaryDirectory() as directory:
        for instance in load_instances():
            network, vnnlib = INSTANCES / instance["network"], INSTANCES / instance["property"]
            expected = VERDICTS[instance["expected"]]
            commands = build_commands(network, vnnlib, Path(directory), marabou)
            timings = [time_command(command, expected, cpu_limit) for command in commands]
            label = expected + " (stretch)" * (instance["tier"] == "stretch")
            print_row(network.stem, vnnlib.stem, label, *map(format_timing, timings))
    return 0


if __name__ == "__main__":
    sys.exit(main())
