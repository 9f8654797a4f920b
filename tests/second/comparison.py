"""Differential testing of the kernel against the second checker."""

import json
import random
import re
from collections import Counter
from fractions import Fraction

from exactnets import Certificate, Network, prove
from exactnets.storage.files import encode_json
from exactnets.trusted.base.strict_json import parse_json
from exactnets.trusted.checker.verification import build_query
from tests.second import lowering
from tests.second.adapter import run_kernel, run_second_checker, to_plain_problem
from tests.second.mutants import mutate_certificate
from tests.support.paths import ROOT

SAVED_PATHS = sorted((ROOT / "proofs" / "certificates").glob("*/*.json*"))
SAVED_PATHS += sorted((ROOT / "tests" / "released" / "certificates").glob("*.all-parameters.*.1.json.gz"))

# The number of leading traces that belong to the certificate's network. Later traces are of a network that
# the statement derives (B.3) or reads from the witness.
FILE_TRACE_COUNTS = {"resnet.B3": 1, "resnet.D": 1, "minwidth.theorem2": 0}


def round_trip_json(data):
    return parse_json(encode_json(data).decode(), "certificate")


def load_saved_certificates():
    return {path.name: Certificate.load(path).data for path in SAVED_PATHS}


def make_chord_certificate():
    """Return a certificate from branch and bound, the only tactic that uses the rule `chord`."""
    rng, sizes = random.Random(1), [5, 8, 8, 1]
    weights = [
        [[Fraction(rng.randint(-4, 4), 4) for _ in range(a)] for _ in range(b)]
        for a, b in zip(sizes, sizes[1:], strict=False)
    ]
    network = Network.from_arrays(weights, [[0] * size for size in sizes[1:]], "leaky_relu")
    return round_trip_json(
        prove(network, [f"-1 <= x{i} <= 1" for i in range(1, 6)], "y <= 25").certificate.data
    )


def count_rules(data):
    return Counter(step[0] for entry in data["proof"] for step in entry["steps"])


def compare_network_gates(data, query, plain):
    """Return, for each trace of a dense or residual network, whether its gates match the network file."""
    parameter = data["parameters"].get("network")
    if parameter is None and query.parameters.get("network") is not None:  # it has its default
        parameter = query.parameters["network"].to_json()
    networks = [value for value in (data["network"], parameter) if value is not None]
    networks = [value.get("network", value) for value in networks]  # a certificate may stand for its network
    if not networks or not all(map(lowering.is_described, networks)):
        return []
    matches = []
    for trace in query.problem.runs[: FILE_TRACE_COUNTS.get(query.id)]:
        inputs = [{v: Fraction(c, x.denominator) for v, c in x.row.items()} for x in trace.inputs]
        last = max(trace.outputs[-1].row)
        matches.append(
            any(lowering.contains_network(plain.circuit, network, inputs, last) for network in networks)
        )
    return matches


class Tally:
    def __init__(self):
        self.certificates, self.mutants = Counter(), Counter()  # by verdict
        self.accepted, self.rejected = Counter(), Counter()  # mutants, by the rules that they use or fail at
        self.networks = 0
        self.disagreements = []

    def _run_both_checkers(self, name, data, plain):
        first, second = run_kernel(data), run_second_checker(data, plain)
        if first.verdict != second.verdict:
            self.disagreements.append(f"{name}: the kernel says {first}, and the second checker {second}")
        return first

    def compare_certificate(self, name, data):
        query = build_query(data)
        plain = to_plain_problem(query)
        self.certificates[self._run_both_checkers(name, data, plain).verdict] += 1
        runs = compare_network_gates(data, query, plain)
        self.networks += len(runs)
        if not all(runs):
            self.disagreements.append(f"{name}: the circuit is not that of the network's file")

    def compare_mutants(self, name, data, count):
        """Compare the checkers on `count` mutants of `data`, each seeded by `name` and its index."""
        plain = to_plain_problem(build_query(data))
        for i in range(count):
            changed = json.loads(json.dumps(mutate_certificate(data, plain, random.Random(f"{name} {i}"))))
            same_statement = changed["network"] == data["network"]
            verdict = self._run_both_checkers(
                f"{name}, mutant {i}", changed, plain if same_statement else None
            )
            self.mutants[verdict.verdict] += 1
            if verdict.verdict == "proved":
                self.accepted.update(count_rules(changed).keys())
            elif rule := re.search(r"step \d+, '(\w+)'", verdict.reason):
                self.rejected[rule[1]] += 1
