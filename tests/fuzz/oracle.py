"""Independent checks of a certificate that the kernel has accepted."""

import json
import re
from fractions import Fraction
from math import ceil

from exactnets.trusted.checker.verification import build_query
from tests.second import checker
from tests.second.adapter import run_second_checker, to_plain_problem
from tests.second.comparison import compare_network_gates, round_trip_json

SAMPLED_CLAIMS, POINTS_PER_CLAIM = 6, 3


def _draw_symbol_values(plain, rng):
    choices = {"p": [Fraction(1, 7), 1, 5], "w": [0, Fraction(1, 2), 3], "r": [-2, 0, Fraction(1, 3)]}
    names = set(re.findall(r"\b[pwr]_\w+", json.dumps(plain))) if plain.symbolic else ()
    return {name: rng.choice(choices[name[0]]) for name in sorted(names)}


def _draw_point(circuit, premises, symbols, rng):
    """Draw each input in turn from the interval that `premises` allow, given the earlier inputs."""
    values = {0: Fraction(1)}
    for variable, kind in enumerate(circuit.kinds):
        if kind not in ("real", "integer"):
            continue
        lows, highs = [], []
        for relation, row in premises:
            if row.keys() - values.keys() == {variable} and (
                slope := checker.evaluate_number(row[variable], symbols)
            ):
                rest = sum(
                    checker.evaluate_number(c, symbols) * values[v] for v, c in row.items() if v != variable
                )
                lows += [-rest / slope] * (relation == "=" or slope > 0)
                highs += [-rest / slope] * (relation == "=" or slope < 0)
        low = max(lows, default=min(highs, default=2) - 4)
        high = min(highs, default=low + 4)
        value = low + (high - low) * rng.choice([0, 1, Fraction(rng.randint(1, 96), 97)])
        values[variable] = ceil(value) if kind == "integer" else value
    return list(values.values())[1:]


def check_sample_points(plain, rng):
    """Return how many sampled points satisfied a claim's premises. Raise if one violates a conclusion."""
    circuit, symbols, count = (
        checker.Checker(plain.circuit, plain.symbolic),
        _draw_symbol_values(plain, rng),
        0,
    )
    for claim in rng.sample(plain.claims, min(SAMPLED_CLAIMS, len(plain.claims))) * POINTS_PER_CLAIM:
        point = _draw_point(circuit, circuit.parse_constraints(claim["if"]), symbols, rng)
        evaluation = checker.Evaluation(circuit, point, symbols)
        if evaluation.satisfies_all(claim["if"]):
            checker.check_that(evaluation.satisfies_all(claim["then"]), "a proved claim is false at a point")
            count += 1
    return count


def confirm_verdict(data, verdict, rng):
    """Raise `Rejected` unless the oracles confirm `verdict`. Return the number of points checked."""
    data = round_trip_json(data)
    query = build_query(data)  # rebuilt, because a checked query also has the proof's gates
    plain = to_plain_problem(query)
    second = run_second_checker(data, plain)
    checker.check_that(
        second.verdict == verdict, f"the kernel says {verdict}, and the second checker {second}"
    )
    checker.check_that(
        all(compare_network_gates(data, query, plain)), "the circuit is not that of the network's file"
    )
    return check_sample_points(plain, rng) if verdict == "proved" else 0
