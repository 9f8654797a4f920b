"""`python -m tests.benchmarks.lean` times Lean on exported files, including compilation of the checker.

Each argument is a result id, a lemma file or a certificate, with optional settings: `lemma16,M=6`.
The setting `all_parameters=1` selects a result's family.
"""

import resource
import sys
import time

from exactnets import check_lemma, verify
from exactnets.api.lemma_files import check_file
from exactnets.exporters.lean.file import build_lean_file
from exactnets.exporters.lean.runner import run_lean
from exactnets.trusted.base.errors import BadInput
from tests.support.paths import ROOT

DEFAULT_CASES = ["minwidth.lemma16,M=6", f"{ROOT / 'proofs' / 'sawtooth.py'},k=40"]
FAMILY_IDS = ["yarotsky.square", "telgarsky.sawtooth", "resnet.B1", "arora.max"]
FAMILY_IDS += [f"minwidth.lemma{number}" for number in (7, 14, 15, 16, 22)]
DEFAULT_CASES += [f"{id},all_parameters=1" for id in FAMILY_IDS]
TARGET_SECONDS = 60
FAMILY_TARGET_SECONDS = 180


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(cases):
    print("| Result | Theorems | kB | CPU s | Wall s | Outcome |\n| --- | --- | --- | --- | --- | --- |")
    missed_count = 0
    for case in cases:
        name, *settings = case.split(",")
        parameters = {key: int(value) for key, value in (setting.split("=") for setting in settings)}
        if is_family := "all_parameters" in parameters:
            parameters["all_parameters"] = True
        target_seconds = FAMILY_TARGET_SECONDS if is_family else TARGET_SECONDS
        compute_result = (
            check_file if name.endswith(".py") else verify if name.endswith((".json", ".gz")) else check_lemma
        )
        result = compute_result(name, **parameters)
        label = ", ".join([result.id, *settings])
        try:
            file = build_lean_file(result.checked_verdict)
        except BadInput:
            print(f"| {label} | | | | | refused |")
            continue
        cpu, wall = get_child_cpu_seconds(), time.perf_counter()
        error = run_lean(file)
        cpu, wall = get_child_cpu_seconds() - cpu, time.perf_counter() - wall
        outcome = error or ("partial" if file.unchecked else "complete") + ", too slow" * (
            cpu > target_seconds
        )
        missed_count += error is not None or cpu > target_seconds
        size = len(file.format_text().encode()) // 1000
        print(f"| {label} | {len(file.theorems)} | {size} | {cpu:.0f} | {wall:.0f} | {outcome} |", flush=True)
    return 1 if missed_count else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or DEFAULT_CASES))
