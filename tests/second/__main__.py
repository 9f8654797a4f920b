"""Compare the kernel with the second checker on the suite, the saved certificates and mutants of them."""

import sys
from argparse import ArgumentParser

from exactnets.importers.iter_suite_certificates import read_suite

from exactnets.api.checking import check_result
from exactnets.importers.settings import resolve_files
from exactnets.storage.files import encode_json
from tests.second.comparison import Tally, load_saved_certificates, make_chord_certificate, round_trip_json
from tests.second.mutants import RULES
from tests.support.paths import ROOT

MAX_MUTATED_BYTES = 40_000  # bytes


def iter_suite_certificates(tally):
    for path in sorted((ROOT / "proofs").glob("suite*.toml")):
        for number, case in enumerate(read_suite(str(path)), 1):
            name, given = f"{path.name}, case {number}", resolve_files(case.settings)
            witness = given.pop("witness", None)
            result = check_result(case.id, case.scope, case.as_printed, given, witness)
            if result.verdict == case.expected_verdict:
                yield name, round_trip_json(result.certificate.data)
            else:
                tally.disagreements.append(
                    f"{name}: {result.verdict}, but the suite expects {case.expected_verdict}"
                )


def format_counts(counter):
    return (
        f"{counter.replay_tree()} ({', '.join(f'{count} {word}' for word, count in sorted(counter.items()))})"
    )


def main():
    parser = ArgumentParser(prog="python -m tests.second", description=__doc__)
    parser.add_argument("--mutants", type=int, default=100, help="mutants per certificate of up to 40 kB")
    parser.add_argument("--saved", action="store_true", help="skip the suite")
    arguments, tally = parser.parse_args(), Tally()
    for source in (
        load_saved_certificates().items(),
        [("searched", make_chord_certificate())],
        [] if arguments.saved else iter_suite_certificates(tally),
    ):
        for name, data in source:
            tally.compare_certificate(name, data)
            if len(encode_json(data)) <= MAX_MUTATED_BYTES:
                tally.compare_mutants(name, data, arguments.mutants)
    print(f"certificates: {format_counts(tally.certificates)}")
    print(f"runs of a network, lowered a second time: {tally.networks}")
    print(f"mutants: {format_counts(tally.mutants)}")
    print(f"{'rule':8}{'in accepted mutants':>22}{'rejected at this rule':>22}")
    for rule in RULES:
        print(f"{rule:8}{tally.accepted[rule]:22}{tally.rejected[rule]:22}")
    print(*tally.disagreements, f"disagreements: {len(tally.disagreements)}", sep="\n")
    return 1 if tally.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
