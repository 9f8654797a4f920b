"""`python -m tests.benchmarks.sizes [KEYWORD...]` measures large instances, each in a fresh process.

A keyword selects the workloads whose name, or whose module's name, contains it.
"""

import json
import pkgutil
import resource
import sys
import time
from importlib import import_module

from tests.benchmarks import workloads
from tests.support.paths import run_python


def load_workloads(module):
    return import_module(f"{workloads.__name__}.{module}").WORKLOADS


def measure_workload(module, name):
    result = load_workloads(module)[name].run()
    mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    depth = "-" if result.network is None else result.network.depth
    print(json.dumps([result.verdict, depth, time.process_time(), mib]))


def main(keywords):
    print("| Workload | Verdict | Depth | CPU s | MiB | Target |\n| --- | --- | --- | --- | --- | --- |")
    missed_count = 0
    for module in [module_info.name for module_info in pkgutil.iter_modules(workloads.__path__)]:
        for name, (_, seconds, gib, expected) in load_workloads(module).items():
            if keywords and not any(keyword.lower() in f"{module} {name}".lower() for keyword in keywords):
                continue
            run = run_python("-m", __spec__.name, "--one", module, name)
            if run.returncode:
                sys.exit(run.stderr)
            verdict, depth, cpu, mib = json.loads(run.stdout.splitlines()[-1])
            meets_target = verdict == expected and cpu <= seconds and mib <= 1024 * gib
            missed_count += not meets_target
            target = f"{seconds} s, {gib} GiB" + ("" if meets_target else ": MISSED")
            print(f"| {name} | {verdict} | {depth} | {cpu:.1f} | {mib:.0f} | {target} |", flush=True)
    return 1 if missed_count else 0


if __name__ == "__main__":
    sys.exit(measure_workload(*sys.argv[2:]) if sys.argv[1:2] == ["--one"] else main(sys.argv[1:]))
