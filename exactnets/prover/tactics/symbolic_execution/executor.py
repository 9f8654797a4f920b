"""The execution of one plan. A path runs until it must split, and waits there for all earlier paths."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import islice
from typing import NamedTuple

from exactnets.prover.circuits.cone_of_influence import collect_variables
from exactnets.prover.lra.search_tree.leaf_check import NodeAssignment, close_leaves, extract_counterexample
from exactnets.prover.lra.search_tree.node import InfeasibleNode, ProofTree, SearchNode, list_variables
from exactnets.prover.lra.search_tree.phase_propagation import propagate_gates
from exactnets.prover.lra.search_tree.slack_table import FIRST_SLACK
from exactnets.prover.lra.tracked_rows import GOAL_KEY, substitute_equalities
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.steps import CloseStep, Explanation, ProofSteps, UseStep, cite_constraints
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import FALSE, AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent

from .digits import summarize_digit
from .join import join_cases
from .layers import finish_layer
from .merging import MergedState, merge_states
from .plans import ExecutionPlan
from .polyhedra import project_case
from .summaries import apply_summary

MAX_BOUNDS = 12  # on several variables, after which a single path restarts from its projection
MAX_WAITING_PATHS = 5000  # at one cut
MAX_INTEGER_CUTS = 200  # to find an integer point in one node


@dataclass
class StateLemma:
    """A sequent that paths prove: the plan's goal, or that the conclusions follow from a merged state.

    `members` are the paths that were merged into the state. They cite the lemma before it has an index.
    """

    premises: Sequence[Constraint]
    late_premises: Sequence[tuple[int, Constraint]]
    proof_tree: ProofTree
    names: frozenset[int] = frozenset()
    members: list[ExecutionPath] = field(default_factory=list)
    use_steps: list[tuple[ProofSteps, list[Explanation]]] = field(default_factory=list)


class ExecutionPath(NamedTuple):
    node: SearchNode
    lemma: StateLemma


class SymbolicExecutor:
    """With `over_approximate`, all paths at a cut are joined into one hull, so a failure refutes nothing."""

    def __init__(self, plan: ExecutionPlan, over_approximate: bool = False) -> None:
        self.plan, self.over_approximate = plan, over_approximate
        self.chain, self.slack_table = plan.chain, plan.chain.slack_table
        self.running: list[tuple[int, ExecutionPath]] = []
        self.waiting: dict[int, list[ExecutionPath]] = {}
        self.waiting_cuts: list[int] = []  # a heap
        self.state_lemmas: list[StateLemma] = []
        self.candidates: list[Counterexample] = []  # inputs that reach some paths, for the caller to evaluate
        self.cut, self.state_count = 0, 1  # the cut of the last merge, and the paths that it left

    def execute_plan(self) -> Generator[None, None, ProofSteps | Counterexample | None]:
        """Yield after each small step. A counterexample may be spurious if the plan has cut points."""
        root, next_sample_count = (yield from self._start_paths()), 4
        while True:
            while self.running:
                if (failure := (yield from self._advance_path(*self.running.pop()))) is not None:
                    return self._trace_inputs(*failure)
                yield
            if not self.waiting_cuts:
                return self._write_proof(root)
            self.cut = heappop(self.waiting_cuts)
            if len(paths := self.waiting.pop(self.cut)) > MAX_WAITING_PATHS:
                return None
            paths = yield from self._merge_paths(paths)
            self.state_count = len(paths)
            if self.state_count >= next_sample_count:
                next_sample_count *= 2
                samples = [self._trace_inputs(*path, None) for path in (paths[len(paths) // 2], paths[-1])]
                self.candidates += filter(None, samples)
            for node, lemma in paths:
                yield from self._split_path(node, lemma)

    def _start_paths(self) -> Generator[None, None, StateLemma]:
        """Open the prefix gates, queue a path for each of their cases, and return the goal's lemma."""
        plan, slack_table = self.plan, self.slack_table
        live_names = [*self.chain.get_live_names(0), *plan.carried]
        pinned = collect_variables([premise for _, premise in plan.early_premises])
        pinned.update(live_names, *[slack_table.expand_slacks({name: 1}) for name in live_names])
        start = SearchNode(slack_table, len(plan.early_premises) + len(plan.late_premises), pinned - {0})
        root = StateLemma((), plan.late_premises, start.proof_tree)
        prefix = {gate.variable for gate in plan.prefix_gates}
        before_prefix = [entry for entry in plan.early_premises if prefix.isdisjoint(entry[1].row)]
        after_prefix = [entry for entry in plan.early_premises if not prefix.isdisjoint(entry[1].row)]
        slacks = [name for name in dict.fromkeys(live_names) if name >= FIRST_SLACK]
        with suppress(InfeasibleNode):
            start.import_constraints(before_prefix)
            for node in propagate_gates(start, plan.prefix_gates):
                with suppress(InfeasibleNode):
                    node.import_constraints(after_prefix)
                    for slack in slacks:
                        definition = slack_table.expand_slacks({slack: 1}) | {slack: -1}
                        node.define_variable(slack, substitute_equalities(definition, node.pivots))
                    self.running.append((0, ExecutionPath(node, root)))
                yield
        return root

    def _advance_path(
        self, cut: int, path: ExecutionPath
    ) -> Generator[None, None, tuple[SearchNode, StateLemma, NodeAssignment] | None]:
        """Execute `path` from `cut` until it splits or ends. Return any point that violates the goal."""
        try:
            cut, undecided = self.chain.advance_case(path.node, cut)
            while undecided and (segment := summarize_digit(self.chain, path.node, cut, undecided.row)):
                if not apply_summary(path.node, segment):
                    break
                cut, undecided = self.chain.advance_case(path.node, segment.end)
        except InfeasibleNode:
            return None
        if undecided is not None:
            if cut not in self.waiting:
                heappush(self.waiting_cuts, cut)
            path.node.drop_dead_variables(self.chain.get_live_names(cut))
            self.waiting.setdefault(cut, []).append(path)
            return None
        for node in propagate_gates(path.node, self.plan.suffix_gates):
            with suppress(InfeasibleNode):
                node.import_constraints(path.lemma.late_premises)
                for failure in close_leaves(node, self.plan.conclusions):
                    if failure:
                        return failure[0], path.lemma, failure[1]
                    yield
            yield
        return None

    def _split_path(self, start: SearchNode, lemma: StateLemma) -> Generator[None]:
        """Split on the undecided gates of the current layer, and queue the resulting paths."""
        layer = self.chain.layers[self.cut]
        for node in propagate_gates(start, layer.nonlinear):
            for gate in layer.nonlinear:
                if gate.kind is not GateKind.RELU:
                    node.add_branch_variable(gate.variable)
            with suppress(InfeasibleNode):
                finish_layer(node, layer)
                self.running.append((self.cut + 1, ExecutionPath(node, lemma)))
            yield

    def _merge_paths(self, paths: list[ExecutionPath]) -> Generator[None, None, list[ExecutionPath]]:
        """Return fewer paths that cover the `paths` waiting at the current cut."""
        if _needs_no_merge(paths, MAX_BOUNDS):
            return paths
        live = list(dict.fromkeys([*self.chain.get_live_names(self.cut), *self.plan.carried]))
        if self.over_approximate:
            paths = [path for path in paths if _is_feasible(path.node)]
            state = join_cases(self.slack_table, [node for node, _ in paths], live) if paths else None
            if state is None:
                return paths
            return self._start_merged_path(MergedState(state, [], {}), paths, live)
        states, continuing = [], []
        for i, (node, _) in enumerate(paths):
            with suppress(InfeasibleNode):
                if (state := project_case(node, live)) is None:
                    continuing.append(paths[i])
                else:
                    states.append(MergedState(state, [i], _get_fixed_tags(node)))
            yield
        for merged in merge_states(self.slack_table, states):
            members = [paths[i] for i in merged.members]
            if _needs_no_merge(members, max(MAX_BOUNDS, 2 * len(merged.state.sides))):
                continuing += members
            else:
                continuing += self._start_merged_path(merged, members, live)
            yield
        return continuing

    def _start_merged_path(
        self, merged: MergedState, members: list[ExecutionPath], live: list[int]
    ) -> list[ExecutionPath]:
        """End the `members` by the lemma of the merged state, and return the path that proves that lemma."""
        late_premises = [constraint for _, constraint in self.plan.late_premises]
        premises = merged.state.constraints + [AffineForm({v: 1}).equals(k) for v, k in merged.tags.items()]
        pinned = collect_variables(premises).union(live) - {0}
        start = SearchNode(self.slack_table, len(premises) + len(late_premises), pinned)
        positioned = list(enumerate(late_premises, len(premises)))
        lemma = StateLemma(
            [*premises, *late_premises], positioned, start.proof_tree, start.pinned_variables, members
        )
        for node, member_lemma in members:
            with suppress(InfeasibleNode):
                explanations = node.explain_constraints(premises)
                explanations += cite_constraints([position for position, _ in member_lemma.late_premises])
                lemma.use_steps.append((node.proof_tree.steps, explanations))
                self.slack_table.work += 1
                first = node.constraint_count
                node.add_step(CloseStep(cite_constraints(range(first, first + len(self.plan.conclusions)))))
        self.state_lemmas.append(lemma)
        start.branch_variables = tuple(merged.tags)
        try:
            start.import_constraints(list(enumerate(premises)))
        except InfeasibleNode:
            return []
        return [ExecutionPath(start, lemma)]

    def _write_proof(self, root: StateLemma) -> ProofSteps:
        for lemma in reversed(self.state_lemmas):
            sequent, lemma_steps = (
                Sequent(lemma.premises, self.plan.conclusions),
                lemma.proof_tree.flatten_steps(),
            )
            index = self.slack_table.add_lemma("the goal from a merged state", sequent, lemma_steps)
            for steps, explanations in lemma.use_steps:
                steps.insert(-1, UseStep(index, explanations))  # before the member's closing step
        return root.proof_tree.flatten_steps()

    def _trace_inputs(
        self, node: SearchNode, lemma: StateLemma, point: NodeAssignment | None
    ) -> Counterexample | None:
        """Return inputs that lead to `point` of `node`, or to any of its points."""
        located = _find_integer_point(node, []) if point is None else (node, point)
        while located is not None and lemma.members:
            node, point = located
            state = [AffineForm({v: 1}).equals(node.evaluate_row({v: 1}, point)) for v in sorted(lemma.names)]
            for member, member_lemma in lemma.members:
                if located := _find_integer_point(member, state):
                    lemma = member_lemma
                    break
        return located and extract_counterexample(*located)


def _needs_no_merge(paths: Sequence[ExecutionPath], max_bounds: int) -> bool:
    return len(paths) == 1 and len(paths[0].node.general_bounds) <= max_bounds


def _get_fixed_tags(node: SearchNode) -> dict[int, int]:
    """Return the values of the branch variables that `node` fixes."""
    goals = {v: node.reduce_goal({v: 1}) for v in node.branch_variables}
    return {v: goal.get(0, 0) // goal[GOAL_KEY] for v, goal in goals.items() if not list_variables(goal)}


def _is_feasible(node: SearchNode) -> bool:
    with suppress(InfeasibleNode):
        return bool(node.solve_tableau())
    return False


def _find_integer_point(
    node: SearchNode, equalities: list[Constraint]
) -> tuple[SearchNode, NodeAssignment] | None:
    """Return a point of `node` that satisfies `equalities` and gives integer values to integers."""
    trial = node.fork_node()
    with suppress(InfeasibleNode):
        trial.append_constraints(equalities)
        return next(filter(None, islice(close_leaves(trial, [FALSE]), MAX_INTEGER_CUTS)), None)
    return None
