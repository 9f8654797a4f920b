"""Summaries of many layers. A segment that two paths have executed in the same phases becomes a lemma.

The lemma says that under a guard, the live forms after the segment are affine in those before it. Segments
are aligned, and each consists of two of half its length. So a path executes n layers in about log n steps.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from exactnets.prover.lra.search_tree.node import InfeasibleNode, SearchNode
from exactnets.prover.lra.search_tree.phase_propagation import (
    FloorValue,
    GatePhase,
    UndecidedPhase,
    decide_phase,
    open_gate,
)
from exactnets.prover.lra.search_tree.slack_table import SlackTable
from exactnets.prover.lra.simplex import strip_derivation
from exactnets.prover.lra.tracked_rows import GOAL_KEY
from exactnets.prover.proof.steps import UseStep
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ZERO, AffineForm, Constraint, Row, as_form
from exactnets.trusted.kernel.rules import Sequent

from .layers import ExecutionLayer, finish_layer
from .polyhedra import project_case, project_constraints

MIN_SEGMENT_LENGTH = 4  # in layers
MAX_SUMMARIES_PER_SEGMENT = 6  # with the same start and end

type Phases = tuple[bool, ...]


class NameSubstitution(dict[int, AffineForm]):
    """Maps each name to its value. A name without an entry maps to itself."""

    def __missing__(self, name: int) -> AffineForm:
        return AffineForm({name: 1})


class AffineSummary(NamedTuple):
    """Where the `guard` holds, the new names have these `values`."""

    guard: list[Constraint]
    values: NameSubstitution


@dataclass(eq=False)
class LayerSegment:
    """The layers from `start` to `end`. `length` is a power of two, or 0 for a segment that is not aligned.

    Only the segment with the last layer may be shorter than its `length`.
    """

    start: int
    end: int
    length: int
    parts: Phases | tuple[LayerSegment, LayerSegment]
    summary: AffineSummary | None = None
    equalities: Sequence[tuple[int, Row]] = ()
    fact_index: int | None = None
    visit_count: int = 0


def summarize_layers(layers: Sequence[ExecutionLayer], phases: Phases) -> AffineSummary:
    """Return the summary of `layers`, given the `phases` of their nonlinear gates in order."""
    guard, values, remaining_phases = [], NameSubstitution(), iter(phases)
    for layer in layers:
        for variable, kind, goal, denominator in (*layer.nonlinear, *layer.linear):
            z = AffineForm(strip_derivation(goal), goal[GOAL_KEY] * denominator).substitute_forms(values)
            if kind is GateKind.LINEAR:
                values[variable] = z
            elif next(remaining_phases):
                guard.append(z >= 0)
                values[variable] = as_form(1) if kind is GateKind.STEP else z
            else:
                guard.append(z < 0 if kind is GateKind.STEP else z <= 0)
                values[variable] = ZERO
        for name, identity in layer.outputs.items():
            definition = AffineForm({v: c for v, c in identity.items() if v != name}, -identity[name])
            values[name] = definition.substitute_forms(values)
    return AffineSummary(guard, values)


def _compose_summaries(left: AffineSummary, right: AffineSummary) -> AffineSummary:
    right_guard = [
        Constraint(AffineForm(row).substitute_forms(left.values).row, relation)
        for row, relation in right.guard
    ]
    values = {name: form.substitute_forms(left.values) for name, form in right.values.items()}
    return AffineSummary(left.guard + right_guard, NameSubstitution(left.values | values))


def execute_layer(node: SearchNode, layer: ExecutionLayer) -> list[GatePhase | FloorValue] | UndecidedPhase:
    """Advance `node` through `layer` and return its decisions, or stop at the first undecided gate."""
    decisions: list[GatePhase | FloorValue] = []
    for gate in layer.nonlinear:
        if isinstance(outcome := decide_phase(node, gate), UndecidedPhase):
            return outcome
        decisions.append(outcome)
    for gate, decision in zip(layer.nonlinear, decisions, strict=True):
        open_gate(node, gate, decision)
    finish_layer(node, layer)
    return decisions


def apply_summary(node: SearchNode, segment: LayerSegment) -> bool:
    """Advance `node` over `segment` if it implies the guard, and return whether it did."""
    if segment.summary is None or segment.fact_index is None:
        return False
    if len(explanations := node.explain_constraints(segment.summary.guard)) < len(segment.summary.guard):
        return False
    node.add_step(UseStep(segment.fact_index, explanations))
    first_position = node.constraint_count
    node.constraint_count += len(segment.equalities)
    for position, (name, row) in enumerate(segment.equalities, first_position):
        node.define_slack(name, row | {-2 - position: 1})
    return True


class SummarizedChain:
    """Layers of which only the `results` are read later, and the summaries that are proved of them."""

    def __init__(self, slack_table: SlackTable, layers: list[ExecutionLayer], results: list[int]) -> None:
        self.slack_table, self.layers, self.results = slack_table, layers, results
        self.summarized: dict[int, list[LayerSegment]] = {}  # by their start, the longest first
        self.failed_digits: set[tuple[int, int]] = set()  # each cut and digit for which no summary was found
        self._segments: dict[tuple[int, object], LayerSegment] = {}

    def get_live_names(self, cut: int) -> list[int]:
        return self.layers[cut].inputs if cut < len(self.layers) else self.results

    def advance_case(self, node: SearchNode, cut: int) -> tuple[int, UndecidedPhase | None]:
        """Advance `node` from `cut` until it must split. Return the cut reached, and the undecided gate."""
        trail: list[LayerSegment] = []
        phases: list[bool] | None = None  # since the last cut at which a segment can start
        while cut < len(self.layers):
            for segment in self.summarized.get(cut, ()):
                if apply_summary(node, segment):
                    cut, phases = segment.end, None
                    self._move_to_front(segment)
                    self._push_segment(node, trail, segment)
                    break
            else:
                if isinstance(decisions := execute_layer(node, self.layers[cut]), UndecidedPhase):
                    return cut, decisions
                phases = phases if cut % MIN_SEGMENT_LENGTH else []
                cut += 1
                if phases is not None:
                    layer_phases = [one.is_on for one in decisions if isinstance(one, GatePhase)]
                    phases = phases + layer_phases if len(layer_phases) == len(decisions) else None
                if phases is not None and (not cut % MIN_SEGMENT_LENGTH or cut == len(self.layers)):
                    start = (cut - 1) // MIN_SEGMENT_LENGTH * MIN_SEGMENT_LENGTH
                    executed = LayerSegment(start, cut, MIN_SEGMENT_LENGTH, tuple(phases))
                    self._push_segment(node, trail, self._visit_segment(node, executed))
        return cut, None

    def _push_segment(self, node: SearchNode, trail: list[LayerSegment], right: LayerSegment) -> None:
        """Append `right` to the `trail` of executed segments, and join it with its left halves.

        A segment that reaches the end is joined with any summary before it, so that later paths end in one
        step.
        """
        while trail and (left := trail[-1]).end == right.start:
            are_siblings = right.length == left.length > 0 and not left.start % (2 * left.length)
            if are_siblings and (left.summary is None) == (right.summary is None):
                length = 2 * left.length
            elif right.end == len(self.layers) and left.summary and right.summary:
                length = 0
            else:
                break
            joined = LayerSegment(left.start, right.end, length, (trail.pop(), right))
            right = self._visit_segment(node, joined)
        trail.append(right)

    def _visit_segment(self, node: SearchNode, visited: LayerSegment) -> LayerSegment:
        """Return the stored copy of `visited`. Its summary is proved on the second visit."""
        segment = self._segments.setdefault((visited.start, visited.parts), visited)
        segment.visit_count += 1
        if segment.visit_count == 2 and (summary := self._build_summary(node, segment)):
            with suppress(InfeasibleNode):  # the guard may be infeasible although the node is not
                self._prove_summary(segment, summary)
        elif segment.summary:
            self._move_to_front(segment)
        return segment

    def _build_summary(self, node: SearchNode, segment: LayerSegment) -> AffineSummary | None:
        """Return the summary of `segment`. A guard with many sides also gets the equalities of `node`."""
        match segment.parts:
            case (LayerSegment(summary=left), LayerSegment(summary=right)):
                if left is None or right is None:
                    return None
                summary = _compose_summaries(left, right)
            case _:
                phases = tuple(map(bool, segment.parts))
                summary = summarize_layers(self.layers[segment.start : segment.end], phases)
        live_names = self.get_live_names(segment.start)
        max_sides, guard = 2 * len(live_names) + 2, project_constraints(self.slack_table, summary.guard)
        if guard and len(guard.sides) > max_sides and (state := project_case(node, live_names)):
            equalities = [
                c for c in state.constraints if c.relation == "=" and c.row.keys() <= {0, *live_names}
            ]
            guard = project_constraints(self.slack_table, equalities + guard.constraints)
        if guard is None or len(guard.sides) > max_sides:
            return None
        new_names = [name for name in self.get_live_names(segment.end) if name not in live_names]
        values = NameSubstitution({name: summary.values[name] for name in new_names})
        return AffineSummary(guard.constraints, values)

    def _prove_summary(self, segment: LayerSegment, summary: AffineSummary) -> None:
        node = SearchNode(self.slack_table, pinned_variables=self.get_live_names(segment.start))
        node.append_constraints(summary.guard)
        match segment.parts:
            case (LayerSegment() as left, LayerSegment() as right):
                is_executed = apply_summary(node, left) and apply_summary(node, right)
            case _:
                outcomes = (execute_layer(node, layer) for layer in self.layers[segment.start : segment.end])
                is_executed = not any(isinstance(outcome, UndecidedPhase) for outcome in outcomes)
        if is_executed:
            self.add_summary(segment, summary, [node])

    def add_summary(
        self,
        segment: LayerSegment,
        summary: AffineSummary,
        nodes: Sequence[SearchNode],
        root: SearchNode | None = None,
    ) -> None:
        """Close the `nodes` into which the guard was split, and add the summary to the proof."""
        equalities = [(name, AffineForm({name: 1}).equals(form).row) for name, form in summary.values.items()]
        sequent = Sequent(summary.guard, [Constraint(row, "=") for _, row in equalities])
        if any(node.close_case(sequent.conclusions) is not None for node in nodes):
            return
        steps = (root or nodes[0]).proof_tree.flatten_steps()
        segment.fact_index = self.slack_table.add_lemma("a summary of layers", sequent, steps)
        segment.summary, segment.equalities = summary, equalities
        self._move_to_front(segment)

    def _move_to_front(self, segment: LayerSegment) -> None:
        """Try `segment` first among those with its start and end, of which only a few are kept."""
        candidates, first = self.summarized.setdefault(segment.start, []), 0
        while first < len(candidates) and candidates[first].end > segment.end:
            first += 1
        if segment not in candidates[first : first + 1]:
            candidates[first:] = [segment, *[other for other in candidates[first:] if other is not segment]]
            last = first + MAX_SUMMARIES_PER_SEGMENT
            if last < len(candidates) and candidates[last].end == segment.end:
                del candidates[last]
