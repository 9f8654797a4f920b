"""Reduce the circuit once for all goals with the same domain, and refute each negated conclusion."""

from collections.abc import Hashable, Sequence
from fractions import Fraction

import numpy as np

from exactnets.prover.circuits.cone_of_influence import collect_fanin, collect_variables
from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.lra.search_tree.node import InfeasibleNode
from exactnets.prover.lra.simplex import split_equalities, strip_derivation
from exactnets.prover.lra.tracked_rows import substitute_equalities
from exactnets.prover.proof.outcomes import Counterexample, extract_input_point
from exactnets.prover.proof.steps import ProofSteps, UseStep, cite_constraints, prove_by_contradiction
from exactnets.prover.proof.tasks import Task, run_within
from exactnets.prover.tactics.protocol import SolverContext, TacticRun
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row, make_primitive, scale_row
from exactnets.trusted.kernel.rules import Sequent

from .cubes import RefutedCube
from .database import CubeDatabase
from .float_samples import InputValues
from .proof_writer import RefutationWriter
from .reduced_circuit import is_domain_premise, reduce_circuit
from .search import CubeSearch

MAX_DOMAIN_PREMISES = 512  # the lemma that unpacks the guard is quadratic in the bounds
SUPPORTED_KINDS = {GateKind.ONE, GateKind.REAL, GateKind.INTEGER, GateKind.LINEAR, GateKind.RELU}


class _DomainState:
    """The work that goals with the same domain `premises` share. Any of them may advance the reduction."""

    def __init__(self, context: SolverContext, premises: Sequence[Constraint], roots: set[int]) -> None:
        self.roots = roots
        self._reduction = reduce_circuit(SpeculativeProof(context.proof), premises, roots)
        self._result: tuple[CubeDatabase, RefutationWriter] | None = None

    def finish_reduction(self) -> Task[tuple[CubeDatabase, RefutationWriter] | None]:
        """Return None if the reduction has failed for an earlier goal."""
        while self._result is None:
            try:
                work = next(self._reduction)
            except StopIteration as stop:
                if stop.value is None:
                    return None
                self._result = CubeDatabase(stop.value), RefutationWriter(stop.value)
            else:
                yield work
        return self._result


class _DomainCache:
    """Groups the context's goals by their domain premises, and keeps the state of the latest group."""

    def __init__(self, context: SolverContext) -> None:
        self.context = context
        self._roots: dict[Hashable, set[int]] = {}
        self._latest: tuple[Hashable, _DomainState] | None = None
        for goal in context.goals:
            key = self._get_key([p for p in goal.premises if is_domain_premise(context.circuit, p)])
            self._roots.setdefault(key, set()).update(collect_variables(*goal))

    @staticmethod
    def _get_key(premises: Sequence[Constraint]) -> Hashable:
        return tuple((frozenset(row.items()), relation) for row, relation in premises)

    def get_state(self, goal: Sequent, premises: Sequence[Constraint]) -> _DomainState:
        key, roots, circuit = self._get_key(premises), collect_variables(*goal), self.context.circuit
        if self._latest is None or self._latest[0] != key or not roots <= self._latest[1].roots:
            shared_roots = roots | self._roots.get(key, set())
            if all(circuit.kinds[v] in SUPPORTED_KINDS for v in collect_fanin(circuit, shared_roots)):
                roots = shared_roots
            self._latest = key, _DomainState(self.context, premises, roots)
        return self._latest[1]


def _complete_point(database: CubeDatabase, point: InputValues) -> Counterexample:
    """Add the inputs that the domain's equalities define to `point`."""
    reduced, values = database.reduced, {0: Fraction(1), **point}
    inputs = set(database.circuit.inputs)
    for variable, (row, _) in zip(
        reduced.defined_variables, reduced.definitions_lemma.sequent.conclusions, strict=True
    ):
        if variable in inputs:
            values[variable] = Fraction(0)
            values[variable] = -AffineForm(row).evaluate_at(values) / row[variable]
    return Counterexample(extract_input_point(database.circuit, values))


def _prove_goal(context: SolverContext, goal: Sequent) -> TacticRun:
    positions = [i for i, premise in enumerate(goal.premises) if is_domain_premise(context.circuit, premise)]
    if len(positions) > MAX_DOMAIN_PREMISES:
        return None
    state = context.get_shared(_DomainCache).get_state(goal, [goal.premises[i] for i in positions])
    if (shared := (yield from state.finish_reduction())) is None:
        return None
    database, writer = shared
    reduced, guard_position = database.reduced, len(goal.premises)
    definitions = zip(reduced.defined_variables, reduced.definitions_lemma.sequent.conclusions, strict=True)
    pivots = {
        v: row | {-2 - position: 1} for position, (v, (row, _)) in enumerate(definitions, guard_position)
    }

    def reduce_inequalities(position: int, constraint: Constraint) -> list[tuple[Row, bool]]:
        tracked = substitute_equalities(constraint.row | {-2 - position: 1}, pivots)
        rows = [tracked, scale_row(tracked, -1)] if constraint.relation == "=" else [tracked]
        return [(row, constraint.relation == ">") for row in rows]

    bounds = {frozenset(row.items()) for row in reduced.bounds.values()}
    side_conditions = [
        (row, is_strict)
        for position, premise in enumerate(goal.premises)
        for row, is_strict in reduce_inequalities(position, premise)
        if is_strict
        or (key := frozenset(make_primitive(strip_derivation(row)).items()))
        and key not in bounds
    ]
    refutations: list[tuple[RefutedCube, list[Row]]] = []
    for position, conclusion in enumerate(split_equalities(goal.conclusions), guard_position + len(pivots)):
        inequalities = side_conditions + reduce_inequalities(position, conclusion.list_negations()[0])
        root = [
            database.intern_literal(make_primitive(strip_derivation(row)), strict)
            for row, strict in inequalities
        ]
        outcome = yield from CubeSearch(database, root).refute_root()
        if isinstance(outcome, dict):
            return _complete_point(database, outcome)
        cube, sources = outcome
        refutations.append((cube, [inequalities[source.parent_index or 0][0] for source in sources]))

    def write_refutation(index: int, constraint_count: int) -> ProofSteps:
        cube, tracked = refutations[index]
        writer.add_lemmas(cube)
        return writer.write_refutation(cube, tracked, guard_position, constraint_count)

    use_definitions = UseStep(reduced.definitions_lemma.get_fact_index(), cite_constraints(positions))
    steps = prove_by_contradiction(goal.conclusions, guard_position + len(pivots), write_refutation)
    return reduced.proof.commit_steps([use_definitions, *steps])


def prove_by_backward_substitution(context: SolverContext, goal: Sequent) -> TacticRun:
    """Attempt a `goal` over ReLU and linear gates. It is complete unless an integer input has many values."""
    if not context.get_profile(goal).kinds <= SUPPORTED_KINDS:
        return None
    try:
        return (yield from run_within(_prove_goal(context, goal), lambda: np.errstate(all="ignore")))
    except InfeasibleNode, OverflowError:  # the domain is empty, or a number is too large for a float
        return None
