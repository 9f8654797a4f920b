"""Decide a goal about a wide, shallow circuit of one input, by bisection at the median breakpoint.

Each case fixes the phases of the gates with no breakpoint in it, and folds them into the linear gates. A wide
sum therefore halves at each level, and n breakpoints take a proof of size O(n log n).
"""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from exactnets.prover.circuits.cone_of_influence import collect_variables
from exactnets.prover.nra.positivstellensatz.regions import refute_regions
from exactnets.prover.proof.outcomes import Counterexample, extract_input_point
from exactnets.prover.proof.steps import (
    AbsurdStep,
    CloseStep,
    Explanation,
    FarkasExplanation,
    LinearStep,
    OffStep,
    OneStep,
    OnStep,
    ProofStep,
    ProofSteps,
    SplitStep,
    SumStep,
    UseStep,
    ZeroStep,
    cite_constraints,
)
from exactnets.trusted.analysis.pieces import select_median_root
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import Constraint, Row, add_multiple, make_primitive, scale_row
from exactnets.trusted.kernel.rules import Sequent

from .protocol import SolverContext, TacticRun

MAX_NARROW_FAN_IN = 8  # of a ReLU, a step or a constraint, which are reduced again in each case
MAX_NESTED_GATES = (
    8  # other than linear ones, that read another gate; each may double the number of breakpoints
)


class _KnownRow(NamedTuple):
    """The known constraint `row relation 0`, at `position` in the kernel's list."""

    position: int
    row: Row
    relation: str = "="


class _ReducedRow(NamedTuple):
    """`scale` times an original row equals `row` plus the `combination` of known equalities."""

    row: Row
    scale: int
    combination: list[int]

    def negate_row(self) -> _ReducedRow:
        combination = self.combination.copy()
        combination[1::2] = [-multiplier for multiplier in combination[1::2]]
        return _ReducedRow(scale_row(self.row, -1), self.scale, combination)


class _LineInterval(NamedTuple):
    """The tightest known bounds on the input `x`: the lower one under the key 1, the upper one under -1.

    A row is over `x` and the constant. Each bound is paired with the sign that orients it, if it is an
    equality.
    """

    x: int
    bounds: dict[int, tuple[_KnownRow, int]]

    def explain_row(self, reduced: _ReducedRow, relation: str) -> FarkasExplanation | None:
        """Explain that the original of `reduced` is `relation` 0 on the whole interval, if it is."""
        row, scale, combination = reduced
        slope, constant = row.get(self.x, 0), row.get(0, 0)
        if not slope:
            return [scale, *combination] if constant >= (relation == ">") else None
        if (bound := self.bounds.get(1 if slope > 0 else -1)) is None:
            return None
        (position, bound_row, bound_relation), orientation = bound
        factor, multiplier = abs(bound_row[self.x]), abs(slope) * orientation
        if factor * constant - multiplier * bound_row.get(0, 0) < (relation == ">" != bound_relation):
            return None
        scaled = combination.copy()
        scaled[1::2] = [factor * entry for entry in combination[1::2]]
        return [factor * scale, position, multiplier, *scaled]

    def add_bound(self, known: _KnownRow) -> _LineInterval | FarkasExplanation:
        """Return the intersection with `known`, or the explanation of 0 > 0 if that is empty."""
        bounds = self.bounds
        for orientation in (1, -1) if known.relation == "=" else (1,):
            oriented = _ReducedRow(scale_row(known.row, orientation), 1, [])
            is_strict = known.relation == ">"
            if conflict := self.explain_row(oriented.negate_row(), ">=" if is_strict else ">"):
                return [1, known.position, orientation * conflict[0], *conflict[1:]]
            if not self.explain_row(oriented, ">" if is_strict else ">="):
                bounds = bounds | {1 if oriented.row[self.x] > 0 else -1: (known, orientation)}
        return _LineInterval(self.x, bounds)

    def select_point(self) -> Fraction:
        """Return a point of the interval, which must not be empty."""
        ends = {sign: Fraction(-row.get(0, 0), row[self.x]) for sign, ((_, row, _), _) in self.bounds.items()}
        if len(ends) == 2:
            return (ends[1] + ends[-1]) / 2
        return next((end + sign for sign, end in ends.items()), Fraction(0))


# A gate whose value is unknown in a case. A linear gate has an equality that defines it.
type OpenGate = tuple[int, _KnownRow | None]


class _BreakpointSearch:
    """Writes the proof of `goal` case by case.

    `solved[v]` is a known equality over the gate v and the input. Entries of gates that are open in the
    current case are deleted before anything reads them.
    """

    def __init__(self, context: SolverContext, goal: Sequent, x: int, nonlinear_gates: list[int]) -> None:
        self.context, self.circuit, self.goal, self.x = context, context.circuit, goal, x
        self.nonlinear_gates = nonlinear_gates  # the products, and the gates that depend on one
        self.steps: ProofSteps = []
        self.known_count = len(goal.premises)
        self.solved: dict[int, _KnownRow] = {}

    def add_step(self, step: ProofStep, row: Row, relation: str = "=") -> _KnownRow:
        """Append `step`, which makes `row relation 0` known."""
        self.steps.append(step)
        self.known_count += 1
        return _KnownRow(self.known_count - 1, row, relation)

    def reduce_row(self, row: Row) -> _ReducedRow:
        """Eliminate the solved gates from `row`."""
        pivots = [(v, self.solved[v]) for v in row if v in self.solved]
        if not pivots:
            return _ReducedRow(row, 1, [])
        scale, combination = lcm(*[known.row[v] for v, known in pivots]), list[int]()
        total = scale_row(row, scale)
        for v, known in pivots:
            multiplier = row[v] * (scale // known.row[v])
            add_multiple(total, -multiplier, known.row)
            combination += known.position, multiplier
        return _ReducedRow(total, scale, combination)

    def reduce_known(self, known: _KnownRow) -> _KnownRow:
        """Eliminate the solved gates from `known`, and make the result known too."""
        reduced = self.reduce_row(known.row)
        if not reduced.combination:
            return known
        step = SumStep([known.position, reduced.scale, *reduced.negate_row().combination])
        return self.add_step(step, make_primitive(reduced.row), known.relation)

    def _is_univariate(self, row: Row) -> bool:
        return len(row) == (0 in row) + (self.x in row)

    def _solve_phase(self, gate: int, reduced: _ReducedRow, interval: _LineInterval) -> bool:
        """Solve `gate` if its `reduced` argument has one sign on `interval`, and return whether it has."""
        z = self.circuit.arguments[gate]
        if self.circuit.kinds[gate] is GateKind.STEP:
            if explanation := interval.explain_row(reduced, ">="):
                self.solved[gate] = self.add_step(OneStep(gate, explanation), {gate: 1, 0: -1})
            elif explanation := interval.explain_row(reduced.negate_row(), ">"):
                self.solved[gate] = self.add_step(ZeroStep(gate, explanation), {gate: 1})
        elif explanation := interval.explain_row(reduced, ">="):
            equality = self.add_step(OnStep(gate, explanation), {**z.row, gate: -z.denominator})
            self.solved[gate] = self.reduce_known(equality)
        elif explanation := interval.explain_row(reduced.negate_row(), ">="):
            self.solved[gate] = self.add_step(OffStep(gate, explanation), {gate: 1})
        return explanation is not None

    def _solve_gates(
        self, gates: Sequence[OpenGate], interval: _LineInterval
    ) -> tuple[list[OpenGate], list[Row]]:
        """Solve the `gates` that are affine on `interval`. Return the others, and rows to split by."""
        remaining: list[OpenGate] = []
        splitters = []
        for gate, equality in gates:
            self.solved.pop(gate, None)
            if equality is not None:
                equality = self.reduce_known(equality)
                if len(equality.row) == 1 + (0 in equality.row) + (self.x in equality.row):
                    self.solved[gate] = equality
                    continue
            elif self._is_univariate((reduced := self.reduce_row(self.circuit.arguments[gate].row)).row):
                if self._solve_phase(gate, reduced, interval):
                    continue
                splitters.append(reduced.row)
            remaining.append((gate, equality))
        return remaining, splitters

    def _close_case(self, interval: _LineInterval) -> ProofSteps | Counterexample:
        """Close a case in which every gate is solved, or return an input that violates the goal."""
        for position, (row, relation) in enumerate(self.goal.premises):
            restricted = interval.add_bound(self.reduce_known(_KnownRow(position, row, relation)))
            if isinstance(restricted, list):
                return [AbsurdStep(restricted)]
            interval = restricted
        explanations: list[Explanation] = []
        for row, relation in self.goal.conclusions:
            reduced, sides = self.reduce_row(row), []
            for side in (reduced, reduced.negate_row()) if relation == "=" else (reduced,):
                side_relation = ">" if relation == ">" else ">="
                if (explanation := interval.explain_row(side, side_relation)) is None:
                    (negation,) = Constraint(side.row, side_relation).list_negations()
                    violating = interval.add_bound(_KnownRow(-1, *negation))
                    point = (interval if isinstance(violating, list) else violating).select_point()
                    return Counterexample(extract_input_point(self.circuit, {self.x: point}))
                sides.append(explanation)
            explanations.append(sides if relation == "=" else sides[0])
        return [CloseStep(explanations)]

    def _close_nonlinear_case(self, interval: _LineInterval) -> TacticRun:
        """As `_close_case`, by a lemma that opens only the nonlinear gates, given those that they read."""
        (premises, conclusions), arguments = self.goal, self.circuit.arguments
        operands = collect_variables(premises, conclusions).union(
            *[arguments[v].row for v in self.nonlinear_gates]
        )
        known = [
            *[
                _KnownRow(i, row, relation)
                for i, (row, relation) in enumerate(premises)
                if not self._is_univariate(row)
            ],
            *[bound for bound, _ in interval.bounds.values()],
            *[self.solved[v] for v in sorted(operands) if v in self.solved],
        ]
        subgoal = Sequent([Constraint(row, relation) for _, row, relation in known], conclusions)
        outcome = yield from refute_regions(self.circuit, subgoal, self.nonlinear_gates)
        if not isinstance(outcome, list):
            return outcome
        lemma = self.context.proof.add_lemma("a piece", subgoal, outcome)
        return [
            UseStep(lemma, cite_constraints(entry.position for entry in known)),
            CloseStep(cite_constraints(range(self.known_count, self.known_count + len(conclusions)))),
        ]

    def decide_case(
        self, gates: Sequence[OpenGate], interval: _LineInterval, assumptions: Sequence[_KnownRow]
    ) -> TacticRun:
        """Close the case of `assumptions` within `interval`, and return all steps so far if that succeeds."""
        for assumption in assumptions:
            if isinstance(restricted := interval.add_bound(assumption), list):
                self.steps.append(AbsurdStep(restricted))
                return self.steps
            interval = restricted
        yield len(gates) / 4
        gates, splitters = self._solve_gates(gates, interval)
        if not splitters:
            outcome = (
                (yield from self._close_nonlinear_case(interval))
                if self.nonlinear_gates
                else self._close_case(interval)
            )
            if not isinstance(outcome, list):
                return outcome
            self.steps += outcome
            return self.steps
        row = make_primitive(splitters[select_median_root(splitters, self.x)])
        first_case = self.add_step(SplitStep(row), row, ">=")
        if not isinstance(outcome := (yield from self.decide_case(gates, interval, [first_case])), list):
            return outcome
        self.known_count = first_case.position + 1
        second_case = _KnownRow(first_case.position, scale_row(row, -1), ">")
        return (yield from self.decide_case(gates, interval, [second_case]))


def prove_by_breakpoint_bisection(context: SolverContext, goal: Sequent) -> TacticRun:
    """Decide a `goal` of one real input, if only linear gates that read no product have many operands."""
    circuit, variables = context.circuit, [*filter(None, context.get_profile(goal).variables)]
    if not variables or circuit.kinds[x := variables[0]] is not GateKind.REAL:
        return None
    nonlinear_gates, narrow_rows, nested_count = set[int](), [row for side in goal for row, _ in side], 0
    for gate in variables[1:]:
        kind, row = circuit.kinds[gate], circuit.arguments[gate].row
        if kind not in (GateKind.RELU, GateKind.STEP, GateKind.LINEAR, GateKind.PRODUCT):
            return None
        if kind is GateKind.PRODUCT or not nonlinear_gates.isdisjoint(row):
            nonlinear_gates.add(gate)
        if kind is not GateKind.LINEAR or gate in nonlinear_gates:
            narrow_rows.append(row)
            nested_count += not row.keys() <= {0, x}
    if nested_count > MAX_NESTED_GATES or max(map(len, narrow_rows), default=0) > MAX_NARROW_FAN_IN:
        return None

    search = _BreakpointSearch(context, goal, x, sorted(nonlinear_gates))
    gates: list[OpenGate] = []
    for gate in variables[1:]:
        if gate not in nonlinear_gates:
            z, equality = circuit.arguments[gate], None
            if circuit.kinds[gate] is GateKind.LINEAR:
                equality = search.add_step(LinearStep(gate), {**z.row, gate: -z.denominator})
            gates.append((gate, equality))
    premises = [
        _KnownRow(i, *premise) for i, premise in enumerate(goal.premises) if premise.row.keys() <= {0, x}
    ]
    outcome = yield from search.decide_case(gates, _LineInterval(x, {}), premises)
    return (
        None
        if isinstance(outcome, Counterexample) and not outcome.refutes_sequent(circuit, goal)
        else outcome
    )
