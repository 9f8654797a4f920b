"""Sampling of inputs at which a certificate's claims fix the network's outputs by an equality."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor, gcd
from random import Random
from typing import NamedTuple

from exactnets.prover.circuits.input_box import InputBox
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem

_MAX_DRAWS = 50  # attempts at one point that satisfies the premises on the inputs
_GRID_SIZE = 1024  # subdivisions of the range of a sampled coordinate


class SamplePoint(NamedTuple):
    """An input, with its tokens concatenated, and the indices of the outputs that are fixed there."""

    x: Vector
    output_indices: tuple[int, ...]


class SampleSet(NamedTuple):
    """Sample points, and what the claims say of each output.

    `codeword_gaps[j]` is the least distance between two codewords of output j. An output is in
    `continuous_outputs` if some claim equates it with a function of a real input.
    """

    points: list[SamplePoint]
    codeword_gaps: dict[int, Fraction]
    continuous_outputs: set[int]


class _EqualityClaim(NamedTuple):
    """A claim's premises, and the indices of the outputs that its conclusions fix."""

    premises: Sequence[Constraint]
    output_indices: tuple[int, ...]


def compute_min_gap(values: Iterable[Fraction]) -> Fraction | None:
    """Return the least distance between two distinct values, or None if there are not two."""
    return min((upper - lower for lower, upper in pairwise(sorted(set(values)))), default=None)


def _index_outputs(problem: Problem, network: Network, prefix: str) -> dict[int, int]:
    """Map each variable named like y, y2, y[3] or y2[3] to its index among the concatenated outputs."""
    indices = {}
    for name, form in problem.forms.items():
        if match := re.fullmatch(prefix + r"([0-9]*)(?:\[([0-9]+)\])?", name):
            output, token = (int(number or 1) - 1 for number in match.groups())
            indices[max(form.row)] = token * network.outputs + output
    return indices


def _collect_equality_claims(
    problem: Problem, output_indices: dict[int, int]
) -> tuple[list[_EqualityClaim], SampleSet]:
    """Return the claims that fix an output, and a sample set that has no points yet."""
    claims, continuous_outputs = [], set()
    codewords: dict[int, set[Fraction]] = defaultdict(set)
    for claim in problem.claims:
        premises, conclusions = claim.sequent
        fixed_outputs = set()
        for row in [row for row, relation in conclusions if relation == "="]:
            for variable in row.keys() & output_indices.keys():
                index, others = output_indices[variable], row.keys() - {0, variable}
                fixed_outputs.add(index)
                if all(problem.circuit.kinds[other] is GateKind.INTEGER for other in others):
                    codeword = Fraction(-row.get(0, 0), row[variable])
                    spacing = Fraction(gcd(*[row[other] for other in others]), row[variable])
                    codewords[index] |= {codeword, codeword + spacing}
                else:
                    continuous_outputs.add(index)
        if fixed_outputs:
            claims.append(_EqualityClaim(premises, tuple(sorted(fixed_outputs))))
    gaps = {index: gap for index, values in codewords.items() if (gap := compute_min_gap(values))}
    return claims, SampleSet([], gaps, continuous_outputs)


def _get_sampling_range(variable: int, box: InputBox) -> tuple[Fraction, Fraction]:
    """Return the variable's bounds. A missing one is 2 from the other, and the default is [-1, 1]."""
    low, high = box.get_interval(variable)
    if low is None:
        low = (Fraction(1) if high is None else high) - 2
    return low, low + 2 if high is None else high


def _draw_point(
    circuit: Circuit, premises: Sequence[Constraint], random: Random, corner: int | None
) -> dict[int, Fraction]:
    """Return a point in the premises' box, moved onto their equalities.

    `corner` is 0 for the lowest corner of the box, 1 for the highest, and None for a random point.
    """
    values, free_variables, box = {0: Fraction(1)}, set(), InputBox(circuit, premises)
    for variable in circuit.inputs:
        low, high = _get_sampling_range(variable, box)
        if circuit.kinds[variable] is GateKind.INTEGER:
            bounds = sorted([ceil(low), floor(high)])
            values[variable] = Fraction(random.randint(*bounds) if corner is None else bounds[corner])
        else:
            position = Fraction(random.randrange(1, _GRID_SIZE), _GRID_SIZE) if corner is None else corner
            values[variable] = low + (high - low) * position
            if low < high:
                free_variables.add(variable)
    for row, relation in premises:
        if relation == "=" and (candidates := free_variables & row.keys()):
            pivot = max(candidates)
            values[pivot] -= AffineForm(row).evaluate_at(values) / row[pivot]
            free_variables -= candidates
    return values


def _find_feasible_point(
    circuit: Circuit, premises: Sequence[Constraint], random: Random, attempt: int
) -> dict[int, Fraction] | None:
    """Return inputs that satisfy the premises that read no gate. Attempts 0 and 1 try a corner first."""
    inputs = {0, *circuit.inputs}
    input_premises = [premise for premise in premises if premise.row.keys() <= inputs]
    for corner in [attempt] * (attempt < 2) + [None] * _MAX_DRAWS:
        values = _draw_point(circuit, input_premises, random, corner)
        if all(premise.is_satisfied(values) for premise in input_premises):
            return values
    return None


def _schedule_claims(claim_count: int, point_count: int, random: Random) -> Iterator[tuple[int, int]]:
    """Yield (claim index, attempt number): the first claim, the last, and then others at random."""
    random_indices = random.sample(range(claim_count), min(claim_count, point_count))
    indices = list(dict.fromkeys([0, claim_count - 1, *random_indices]))[:point_count]
    is_staggered = len(indices) >= point_count  # with one point for each claim, not all are corners
    for attempt in range(4 * point_count // len(indices) + 1):
        for position, index in enumerate(indices):
            yield index, attempt + position % 3 if is_staggered else attempt


def sample_claims(problem: Problem, network: Network, point_count: int, prefix: str = "y") -> SampleSet:
    """Return up to `point_count` inputs at which a claim fixes a variable whose name begins with `prefix`."""
    circuit, random = problem.circuit, Random(0)
    claims, samples = _collect_equality_claims(problem, _index_outputs(problem, network, prefix))
    if not (claims and problem.x):
        return samples
    points: dict[SamplePoint, None] = {}  # an ordered set
    for index, attempt in _schedule_claims(len(claims), point_count, random):
        report_progress("choosing points", len(points), point_count)
        premises, output_indices = claims[index]
        if (values := _find_feasible_point(circuit, premises, random, attempt)) is None:
            continue
        rows = [premise.row for premise in premises] + [x.row for x in problem.x]
        if any(row.keys() - values.keys() for row in rows):
            # Sampling ignores premises on gates, so use any claim whose premises the point satisfies.
            values = dict(
                enumerate(circuit.evaluate_variables([values[variable] for variable in circuit.inputs]))
            )
            applicable = (
                claim.output_indices
                for claim in [claims[index], *claims]
                if all(premise.is_satisfied(values) for premise in claim.premises)
            )
            output_indices = next(applicable, ())
        if output_indices:
            points[SamplePoint(tuple(x.evaluate_at(values) for x in problem.x), output_indices)] = None
        if len(points) == point_count:
            break
    return samples._replace(points=list(points))


def sample_sequences(
    tokens: Sequence[Vector], length: int, output_count: int, point_count: int
) -> list[SamplePoint]:
    """Return sequences of `tokens`, in pairs that differ at one position and so have the nearest codes."""
    random, points = Random(0), []
    output_indices = tuple(range(length * output_count))
    for pair in range(max(point_count // 2, 1)):
        sequence = [random.randrange(len(tokens)) for _ in range(length)]
        position = (0, length - 1, random.randrange(length))[pair % 3]
        for shift in (0, 1):
            sequence[position] = (sequence[position] + shift) % len(tokens)
            points.append(
                SamplePoint(tuple(entry for index in sequence for entry in tokens[index]), output_indices)
            )
    return list(dict.fromkeys(points))
