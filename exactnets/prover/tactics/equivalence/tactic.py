"""Circuits of gadgets: rewrite the goal over atoms, then decide it by clause learning or by cases."""

from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import cached_property

from exactnets.prover.cdcl.threshold_prover import ThresholdProver
from exactnets.prover.circuits.cone_of_influence import collect_sequent_cone
from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.elaboration.elaborator import elaborate_hints
from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.proof.hints import LemmaReference
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.tasks import Task, interleave_tasks
from exactnets.prover.sampling.simulation import Simulation, sample_points
from exactnets.prover.tactics.protocol import SolverContext, Tactic, TacticRun
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent

from .ac_normalization import AcNormalizer
from .cegar import CegarElaborator
from .sat_sweeping import SatSweeper
from .structural_hashing import StructuralHasher
from .symmetric_sums import eliminate_swaps

BATCH_SIZE, BATCH_COUNT = 32, 128  # of further samples
TERMS_PER_WORK_UNIT = 50  # that are evaluated at one sample
INITIAL_REFINEMENTS = 1
MAX_MEAN_FAN_IN = 8  # terms in the argument of a gate, on average
MAX_REMAINING_SHARE = 0.8  # of the gates, up to which rewriting has been worthwhile
CDCL_HEAD_START = 20  # work per variable, before sweeping and sampling start
MAX_CACHED_BOXES = 16

type HintSearch = Task[list[LemmaReference] | Counterexample | None]  # the lemmas imply the goal


class _BoxContext:
    """The rewriting state that the goals on one input box share."""

    def __init__(self, threshold_prover: ThresholdProver, box: InputBox) -> None:
        self.threshold_prover, self.proof, self.box = threshold_prover, threshold_prover.proof, box
        self.hasher = StructuralHasher(self.proof, box)
        self._restrictions: dict[Hashable, _BoxContext] = {}

    def restrict_to_box(self, box: InputBox) -> _BoxContext:
        if (key := frozenset(box.bounds.items())) not in self._restrictions:
            if len(self._restrictions) == MAX_CACHED_BOXES:
                del self._restrictions[next(iter(self._restrictions))]
            self._restrictions[key] = _BoxContext(self.threshold_prover, box)
        return self._restrictions[key]

    @cached_property
    def ac_normalizer(self) -> AcNormalizer:
        return AcNormalizer(self.proof, self.box)

    @cached_property
    def sat_sweeper(self) -> SatSweeper:
        return SatSweeper(self.threshold_prover, self.box)


def _create_unbounded_context(context: SolverContext) -> _BoxContext:
    proof = SpeculativeProof(context.proof)
    return _BoxContext(ThresholdProver(proof), InputBox(proof.circuit))


def _filter_nonlinear_gates(circuit: Circuit, variables: Iterable[int]) -> list[int]:
    return [v for v in variables if circuit.kinds[v] in (GateKind.RELU, GateKind.STEP, GateKind.FLOOR)]


def _count_nonlinear_gates(circuit: Circuit, goal: Sequent) -> int:
    return len(_filter_nonlinear_gates(circuit, collect_sequent_cone(circuit, goal)))


def _is_trivial(goal: Sequent) -> bool:
    """Return whether each conclusion of `goal` is a true statement about constants."""
    return all(
        not any(conclusion.row) and conclusion.is_satisfied([Fraction(1)]) for conclusion in goal.conclusions
    )


def _prove_by_cdcl(
    threshold_prover: ThresholdProver, goal: Sequent, equations: list[LemmaReference]
) -> HintSearch:
    outcome = yield from threshold_prover.prove_sequent(goal)
    return [*equations, outcome] if isinstance(outcome, LemmaReference) else outcome


def _prove_without_slack(
    box_context: _BoxContext, goal: Sequent, equations: list[LemmaReference]
) -> HintSearch:
    """Prove a <= b + c from a <= b, whose terms clause learning can pair up, if no sample violates a <= b."""
    tight = [
        Constraint({v: c for v, c in conclusion.row.items() if v}, ">=")
        if conclusion.relation != "=" and conclusion.row.get(0, 0) > 0
        else conclusion
        for conclusion in goal.conclusions
    ]
    stronger = Sequent(goal.premises, tight)
    if tight == list(goal.conclusions) or box_context.hasher.signs.samples.find_counterexample(stronger):
        return None
    outcome = yield from _prove_by_cdcl(box_context.threshold_prover, stronger, equations)
    return outcome if isinstance(outcome, list) else None


def _prove_by_case_split(
    proof: SpeculativeProof, goal: Sequent, equations: list[LemmaReference], subgoal_tactic: Tactic
) -> HintSearch:
    outcome = yield from subgoal_tactic(SolverContext.for_circuit(proof.circuit), goal)
    if isinstance(outcome, list):
        return [*equations, proof.add_lemma("the goal over atoms", goal, outcome)]
    return outcome


def _refute_by_sampling(circuit: Circuit, box: InputBox, goal: Sequent) -> HintSearch:
    term_count = sum(len(circuit.arguments[v].row) for v in collect_sequent_cone(circuit, goal))
    for seed in range(1, BATCH_COUNT + 1):
        simulation = Simulation(circuit, sample_points(circuit, box, BATCH_SIZE, seed))
        if counterexample := simulation.find_counterexample(goal):
            return counterexample
        yield BATCH_SIZE * (term_count / TERMS_PER_WORK_UNIT + len(circuit.inputs) / 4)
    return None


def _prove_by_symmetry(
    hasher: StructuralHasher, goal: Sequent, equations: list[LemmaReference]
) -> HintSearch:
    for row, relation in goal.conclusions:
        if relation == ">" or (lemmas := (yield from eliminate_swaps(hasher, AffineForm(row)))) is None:
            return None
        equations = [*equations, *lemmas]
    return equations


def _prove_by_sat_sweeping(
    box_context: _BoxContext, goal: Sequent, gate_count: int, hashed_gate_count: int, subgoal_tactic: Tactic
) -> HintSearch:
    """Prove `goal`, which has `gate_count` nonlinear gates, after merging gates that simulation suggests.

    Clause learning is already running on a rewritten goal with `hashed_gate_count` gates.
    """
    normalized, equations = yield from box_context.ac_normalizer.rewrite_goal(goal)
    if _is_trivial(normalized):
        return equations
    sweeper, circuit = box_context.sat_sweeper, box_context.sat_sweeper.circuit
    goal, equations = yield from sweeper.rewrite_goal(goal)
    if counterexample := sweeper.samples.find_counterexample(goal):
        return counterexample
    open_conclusions = []
    for conclusion in goal.conclusions:
        lemmas = None if conclusion.relation == ">" else (yield from sweeper.prove_identity(conclusion.row))
        equations += lemmas or []
        open_conclusions += [conclusion] if lemmas is None else []
    if not open_conclusions:
        return equations
    goal = Sequent(goal.premises, open_conclusions)
    atom_count, searches = _count_nonlinear_gates(circuit, goal), []
    if atom_count < hashed_gate_count:
        searches.append((_prove_by_cdcl(box_context.threshold_prover, goal, equations), 0.0))
    if atom_count <= MAX_REMAINING_SHARE * gate_count:
        searches.append((_prove_by_case_split(sweeper.proof, goal, equations, subgoal_tactic), 0.0))
    return (yield from interleave_tasks(*searches))


def _has_redundant_first_layer(hasher: StructuralHasher, gates: list[int]) -> Task[bool]:
    """Return whether hashing removes enough of the `gates` that read no other nonlinear gate."""
    circuit = hasher.circuit
    first_layer = [
        gate for gate in gates if not _filter_nonlinear_gates(circuit, circuit.arguments[gate].row)
    ]
    yield from hasher.rewrite_variables(first_layer)
    return sum(gate not in hasher.equations for gate in first_layer) <= MAX_REMAINING_SHARE * len(first_layer)


def _prove_goal(
    box_context: _BoxContext, goal: Sequent, gates: list[int], subgoal_tactic: Tactic
) -> HintSearch:
    proof, circuit = box_context.proof, box_context.proof.circuit
    box = InputBox(circuit, goal.premises)
    is_dense = sum(len(circuit.arguments[gate].row) for gate in gates) > MAX_MEAN_FAN_IN * len(gates)
    has_equality = any(relation == "=" for _, relation in goal.conclusions)
    if (
        is_dense
        and not has_equality
        and not (yield from _has_redundant_first_layer(box_context.hasher, gates))
    ):
        return None  # a trained network, which is left to branch and bound
    reduced, equations = yield from box_context.hasher.rewrite_goal(goal)
    if _is_trivial(reduced):
        return equations
    if is_dense and _count_nonlinear_gates(circuit, reduced) > MAX_REMAINING_SHARE * len(gates):
        # The floats of branch and bound cannot detect a tiny violation of an equality.
        return (yield from _refute_by_sampling(circuit, box, reduced)) if has_equality else None
    restricted = box_context.restrict_to_box(box) if box.bounds else box_context
    if box.bounds:
        reduced, equations = yield from restricted.hasher.rewrite_goal(goal)
    variables = collect_sequent_cone(circuit, reduced)
    counterexample = restricted.hasher.signs.samples.find_counterexample(reduced)
    yield len(variables) / 4
    if counterexample is not None:
        return counterexample
    outcome = (cegar := CegarElaborator(circuit, reduced, INITIAL_REFINEMENTS, {})).decide_goal()
    yield cegar.work
    if isinstance(outcome, Counterexample):
        return outcome
    if outcome is not None:
        return [*equations, proof.add_lemma("the goal over atoms", reduced, outcome)]
    atom_count, delay = len(_filter_nonlinear_gates(circuit, variables)), CDCL_HEAD_START * len(variables)
    searches = [
        (_prove_by_cdcl(box_context.threshold_prover, reduced, equations), 0),
        (_prove_without_slack(restricted, reduced, equations), 0),
        (_prove_by_symmetry(restricted.hasher, reduced, equations), 0),
        (_prove_by_sat_sweeping(restricted, goal, len(gates), atom_count, subgoal_tactic), delay),
        (_refute_by_sampling(circuit, box, reduced), delay),
    ]
    return (yield from interleave_tasks(*searches))


def prove_by_equivalence(context: SolverContext, goal: Sequent, subgoal_tactic: Tactic) -> TacticRun:
    """Prove `goal` by merging equivalent gates. `subgoal_tactic` decides what is left by cases."""
    variables, kinds = context.get_profile(goal)
    gates = _filter_nonlinear_gates(context.circuit, variables)
    if not gates or GateKind.PRODUCT in kinds:
        return None
    box_context = context.get_shared(_create_unbounded_context)
    if variables[-1] >= box_context.proof.base_size:  # the goal has gates that the copy lacks
        box_context = context.get_shared(_create_unbounded_context, anew=True)
    outcome = yield from _prove_goal(box_context, goal, gates, subgoal_tactic)
    if not isinstance(outcome, list):
        return outcome
    steps = elaborate_hints(box_context.proof.circuit, goal, outcome)
    return steps and box_context.proof.commit_steps(steps)
