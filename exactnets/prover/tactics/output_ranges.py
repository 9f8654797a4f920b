"""A polynomial claim on a large network often needs only the ranges of its outputs, and none of its regions.

Simulation suggests the ranges. They are proved only if the claim follows from them.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, floor

from exactnets.prover.circuits.cone_of_influence import (
    collect_constraint_cone,
    collect_fanin,
    collect_variables,
    split_fanin,
)
from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.elaboration.elaborator import elaborate_hints
from exactnets.prover.nra.positivstellensatz.regions import refute_regions
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.sampling.simulation import Simulation, sample_points
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, between
from exactnets.trusted.kernel.rules import Sequent

from .protocol import SolverContext, Tactic, TacticRun

MIN_NETWORK_GATES = 16  # the regions of a smaller network are soon enumerated
MAX_OUTPUTS = 4
SAMPLE_COUNT = 48
MAX_ATTEMPTS = 3
DELAY = 2000  # work that the other tactics do first


def _has_product(circuit: Circuit, variables: Sequence[int]) -> bool:
    return any(circuit.kinds[variable] is GateKind.PRODUCT for variable in variables)


def _estimate_ranges(
    simulation: Simulation, premises: Sequence[Constraint], outputs: Sequence[int]
) -> Iterator[Constraint]:
    """Yield each output's bounds on the samples that satisfy `premises`, rounded outward to short numbers."""
    points = set(range(len(simulation.points))).intersection(
        *map(simulation.find_satisfying_points, premises)
    )
    for output in [AffineForm({variable: 1}) for variable in outputs if points]:
        values = list(map(simulation.evaluate_expression(output).get_coefficient, points))
        width = max(values) - min(values) or Fraction(1)
        unit = Fraction(2) ** (width.numerator.bit_length() - width.denominator.bit_length() - 2)
        yield from between(floor(min(values) / unit) * unit, output, ceil(max(values) / unit) * unit)


def prove_by_output_ranges(context: SolverContext, goal: Sequent, subgoal_tactic: Tactic) -> TacticRun:
    """Prove `goal` from ranges of the networks' outputs, which `subgoal_tactic` proves."""
    circuit, proof = context.circuit, context.proof
    if GateKind.PRODUCT not in context.get_profile(goal).kinds:
        return None
    yield DELAY
    all_outputs = {variable for run in proof.problem.runs for y in run.outputs for variable in y.row}
    claim_gates, read_outputs = split_fanin(circuit, collect_variables(*goal), all_outputs)
    outputs = sorted(read_outputs)
    network_gates = collect_fanin(circuit, outputs)
    if (
        len(outputs) > MAX_OUTPUTS
        or len(network_gates) < MIN_NETWORK_GATES
        or _has_product(circuit, network_gates)
    ):
        return None
    if (outcome := (yield from refute_regions(circuit, goal, claim_gates))) is not None:
        return outcome
    linear = [p for p in goal.premises if not _has_product(circuit, collect_constraint_cone(circuit, [p]))]
    simulation = Simulation(circuit, sample_points(circuit, InputBox(circuit, linear), SAMPLE_COUNT))
    for _ in range(MAX_ATTEMPTS):
        ranges = Sequent(linear, list(_estimate_ranges(simulation, linear, outputs)))
        yield len(network_gates)
        if not ranges.conclusions:
            break
        restricted = Sequent([*goal.premises, *ranges.conclusions], goal.conclusions)
        if not isinstance(goal_steps := (yield from refute_regions(circuit, restricted, claim_gates)), list):
            break
        if isinstance(outcome := (yield from subgoal_tactic(context, ranges)), list):
            lemmas = ("the ranges", ranges, outcome), ("the goal within the ranges", restricted, goal_steps)
            hints = [LemmaReference(*lemma[:2], proof.add_lemma(*lemma)) for lemma in lemmas]
            return elaborate_hints(circuit, goal, hints)
        if outcome is None:
            break
        simulation.add_point(outcome.point)
    return None
