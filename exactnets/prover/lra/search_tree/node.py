"""One case of a search tree: equalities solved for some variables, bounds on the free ones, and its steps.

Bounds on a single variable are stored apart from the others, so that most queries need no simplex tableau.
"""

from collections.abc import Container, Iterable, Sequence
from copy import copy
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple, NoReturn

from exactnets.prover.lra.constraint_store import ConstraintStore
from exactnets.prover.lra.primal_simplex import minimize_row
from exactnets.prover.lra.simplex import FeasibleTableau, Infeasible, solve_inequalities, strip_derivation
from exactnets.prover.lra.tracked_rows import (
    GOAL_KEY,
    combine_derivations,
    explain_by_contradiction,
    extract_explanation,
    substitute_equalities,
)
from exactnets.prover.proof.steps import (
    AbsurdStep,
    CloseStep,
    CutStep,
    Explanation,
    FarkasExplanation,
    ProofStep,
    ProofSteps,
    SplitStep,
    SumStep,
    UseStep,
)
from exactnets.trusted.kernel.forms import Constraint, Row, add_multiple, make_primitive, scale_row
from exactnets.trusted.kernel.rules import Sequent

from .slack_table import SlackTable

MAX_DERIVATION_LENGTH = 8  # a longer derivation becomes a known constraint of its own
MAX_BRANCH_VARIABLES = 4


class InfeasibleNode(Exception):
    """The node's constraints are infeasible, and its steps now end with the refutation."""


class TrackedBound(NamedTuple):
    """The tracked `row` is non-negative, or positive if `strict`."""

    row: Row
    strict: bool


class ProofTree:
    """The steps of a node, followed by the proofs of the cases into which it was split."""

    def __init__(self) -> None:
        self.steps: ProofSteps = []
        self.children: Sequence[ProofTree] = ()

    def flatten_steps(self) -> ProofSteps:
        """Return all steps in preorder, which is the order that the kernel expects."""
        steps, pending = [], [self]
        while pending:
            tree = pending.pop()
            steps += tree.steps
            pending += reversed(tree.children)
        return steps


def list_variables(row: Row) -> list[int]:
    """Return the variables and slacks of a tracked `row`."""
    return [key for key in row if key > 0]


def _proves_goal(minimum: TrackedBound, strict: bool) -> bool:
    """Return whether a goal with this `minimum` is non-negative, or positive if `strict`."""
    value: int = minimum.row.get(0, 0)
    return value > 0 or (not value and (minimum.strict or not strict))


class SearchNode(ConstraintStore):
    """Any method may raise `InfeasibleNode`.

    `box` has a variable's lower bound under the variable, and its upper bound under its negation.
    `pinned_variables` are never dropped. `branch_variables` are the latest integers whose value was fixed.
    """

    def __init__(
        self, slack_table: SlackTable, constraint_count: int = 0, pinned_variables: Iterable[int] = ()
    ) -> None:
        self.slack_table, self.proof_tree = slack_table, ProofTree()
        self.constraint_count = constraint_count
        self.pivots = {}
        self.box: dict[int, TrackedBound] = {}
        self.general_bounds: list[TrackedBound] = []
        self.pinned_variables = frozenset(pinned_variables)
        self.branch_variables: tuple[int, ...] = ()
        self._tableau: tuple[list[TrackedBound], FeasibleTableau] | None = None

    def fork_node(self) -> SearchNode:
        """Return a copy of this node with an empty proof tree."""
        child = copy(self)
        child.proof_tree, child.pivots, child.box = ProofTree(), self.pivots.copy(), self.box.copy()
        child.general_bounds, child._tableau = self.general_bounds.copy(), None
        self.slack_table.work += 1
        return child

    def drop_dead_variables(self, live: Container[int]) -> None:
        """Delete the equalities of solved variables that are not `live`, pinned or branched on."""
        self.pivots = {
            v: row
            for v, row in self.pivots.items()
            if v in live or v in self.pinned_variables or v in self.branch_variables
        }

    def add_branch_variable(self, variable: int) -> None:
        if variable not in self.branch_variables:
            self.branch_variables = (*self.branch_variables[1 - MAX_BRANCH_VARIABLES :], variable)

    def add_step(self, step: ProofStep) -> None:
        self.proof_tree.steps.append(step)
        self.slack_table.work += 1

    # Assertions

    def append_constraints(self, constraints: Sequence[Constraint]) -> None:
        """Assert the `constraints` that the kernel has just appended."""
        first_position = self.constraint_count
        self.constraint_count += len(constraints)
        self.import_constraints(list(enumerate(constraints, first_position)))

    def import_constraints(self, positioned: Sequence[tuple[int, Constraint]], scale: int = 1) -> None:
        """Assert constraints, each of which is `scale` times the kernel's constraint at its position."""
        for position, (row, relation) in positioned:
            if relation == "=":
                self._add_equality(row | {-2 - position: scale})
        for position, (row, relation) in positioned:
            if relation != "=":
                self._add_bound(row | {-2 - position: scale}, relation == ">")

    def define_variable(self, variable: int, tracked: Row) -> None:
        """Assert a reduced equality that defines a `variable` which the node does not read yet."""
        is_long = len(tracked) > MAX_DERIVATION_LENGTH < sum([key < 0 for key in tracked])
        if is_long and (divisor := gcd(*self.slack_table.expand_slacks(tracked).values())):
            self.add_step(SumStep(extract_explanation(1, tracked, 1)[1:]))
            tracked = make_primitive(strip_derivation(tracked) | {-2 - self.constraint_count: divisor})
            self.constraint_count += 1
        self.pivots[variable] = tracked

    def define_slack(self, slack: int, identity: Row) -> None:
        """Assert the tracked `identity` that relates `slack` to other variables."""
        if slack in self.pivots or slack in self.pinned_variables:
            self._add_equality(identity.copy())
        else:
            self.define_variable(slack, substitute_equalities(identity.copy(), self.pivots))

    def _refute_node(self, contradiction: Row, sign: int = 1) -> NoReturn:
        self.add_step(AbsurdStep(extract_explanation(1, contradiction, sign)))
        raise InfeasibleNode

    def _add_equality(self, tracked: Row) -> None:
        if not (variables := list_variables(substitute_equalities(tracked, self.pivots))):
            if 0 in tracked:
                self._refute_node(tracked, 1 if tracked[0] < 0 else -1)
            return
        pivot = self.slack_table.select_pivot(tracked, variables)
        self.pivots[pivot], self._tableau = tracked, None
        if pivot not in self.pinned_variables:
            self.pinned_variables |= {pivot}
        stale = [self.box.pop(side) for side in (pivot, -pivot) if side in self.box]
        stale += [bound for bound in self.general_bounds if pivot in bound.row]
        self.general_bounds = [bound for bound in self.general_bounds if pivot not in bound.row]
        for row, strict in stale:
            self._add_bound(row.copy(), strict)

    def _add_bound(self, tracked: Row, strict: bool) -> None:
        if not (variables := list_variables(substitute_equalities(tracked, self.pivots))):
            if (constant := tracked.get(0, 0)) < 0 or (strict and not constant):
                self._refute_node(tracked)
            return
        if all(map(self.slack_table.is_integer, variables)):
            tracked, strict = self._round_bound(tracked, strict, variables), False
        if len(variables) == 1:
            self._add_box_bound(variables[0], tracked, strict)
        elif not (
            (minimum := self._minimize_on_box(strip_derivation(tracked))) and _proves_goal(minimum, strict)
        ):
            self.general_bounds.append(TrackedBound(tracked, strict))
            self._tableau = None

    def _add_box_bound(self, variable: int, tracked: Row, strict: bool) -> None:
        self._tableau = None
        constant, magnitude = tracked.get(0, 0), abs(tracked[variable])
        side = variable if tracked[variable] > 0 else -variable
        if (old := self.box.get(side)) is not None and (
            (old.row.get(0, 0) * magnitude, not old.strict) <= (constant * abs(old.row[variable]), not strict)
        ):
            return
        self.box[side] = TrackedBound(tracked, strict)
        if (opposite := self.box.get(-side)) is not None:
            opposite_magnitude = abs(opposite.row[variable])
            width = opposite.row.get(0, 0) * magnitude + constant * opposite_magnitude
            if width < 0 or (not width and (strict or opposite.strict)):
                multipliers = {0: opposite_magnitude, 1: magnitude}
                self._refute_node(combine_derivations([self.box[side], opposite], multipliers))
            if not width and self.slack_table.proof:
                self._fix_variable(variable, strip_derivation(tracked))

    def _round_bound(self, tracked: Row, strict: bool, variables: list[int]) -> Row:
        """Tighten a bound on integer `variables` to an integer, by a cut whose first case is infeasible."""
        divisor, constant = gcd(*[tracked[v] for v in variables]), tracked.get(0, 0)
        if not strict and not constant % divisor:
            return tracked
        row, bound = {v: tracked[v] // divisor for v in variables}, (-constant - (not strict)) // divisor
        position = self.constraint_count
        self.add_step(CutStep(row, bound))
        self.add_step(AbsurdStep([*extract_explanation(1, tracked, 1), position, divisor]))
        self.constraint_count += 1
        return row | ({0: -bound - 1} if bound != -1 else {}) | {-2 - position: 1}

    def _fix_variable(self, variable: int, row: Row) -> None:
        """Turn equal lower and upper bounds into an equality, which in the kernel needs a lemma."""
        sequent = Sequent(
            [Constraint(row, ">="), Constraint(scale_row(row, -1), ">=")], [Constraint(row, "=")]
        )
        if self.slack_table.is_integer(variable):
            self.add_branch_variable(variable)
        steps: ProofSteps = [CloseStep([[[1, 0, 1], [1, 1, 1]]])]
        self.use_lemma(self.slack_table.add_lemma("two bounds meet", sequent, steps), sequent)

    def use_lemma(self, fact_index: int, sequent: Sequent) -> None:
        """Assert the conclusions of a lemma whose premises follow."""
        self.add_step(UseStep(fact_index, self.explain_constraints(sequent.premises)))
        self.append_constraints(sequent.conclusions)

    def create_children(self, step: SplitStep | CutStep, cases: Iterable[Constraint]) -> list[SearchNode]:
        """Split the node by `step` into `cases`, and return the children not found infeasible."""
        self.add_step(step)
        children, proof_trees = [], []
        for constraint in cases:
            child = self.fork_node()
            proof_trees.append(child.proof_tree)
            try:
                child.append_constraints([constraint])
            except InfeasibleNode:
                continue
            children.append(child)
        self.proof_tree.children = proof_trees
        return children

    # Queries

    def list_bounds(self) -> list[TrackedBound]:
        return [*self.box.values(), *self.general_bounds]

    def solve_tableau(self) -> tuple[list[TrackedBound], FeasibleTableau]:
        """Return the general bounds and their variables' box bounds, and a feasible tableau of them."""
        if self._tableau is None:
            coupled = dict.fromkeys([v for row, _ in self.general_bounds for v in row if v > 0])
            bounds = [self.box[side] for v in coupled for side in (v, -v) if side in self.box]
            bounds += self.general_bounds
            outcome = solve_inequalities(bounds)
            self.slack_table.work += len(bounds) * (1 + len(coupled) // 4)
            if isinstance(outcome, Infeasible):
                self._refute_node(combine_derivations(bounds, outcome.multipliers))
            self._tableau = bounds, outcome
        return self._tableau

    def _minimize_on_box(self, goal: Row, kept: Sequence[int] = ()) -> TrackedBound | None:
        """Replace each variable of `goal` but the `kept` ones by its bound. Return None if one has none."""
        box, used, scale, strict = self.box, [], 1, False
        for v, c in goal.items():
            if v > 0 and v not in kept:
                if (bound := box.get(v if c > 0 else -v)) is None:
                    return None
                row = bound.row
                used.append((c, row[v], row))
                strict = strict or bound.strict
                if c % row[v]:
                    scale = lcm(scale, row[v] // gcd(c, row[v]))
        if not used:
            return TrackedBound(goal, False)
        total = {key: scale * c for key, c in goal.items() if key <= 0 or key in kept}
        for c, bound_coefficient, row in used:
            multiplier = scale * c // bound_coefficient
            for key, entry in row.items():
                if key <= 0:
                    total[key] = total.get(key, 0) - multiplier * entry
        self.slack_table.work += len(used) // 8
        return TrackedBound(total, strict)

    def minimize_goal(self, goal: Row) -> TrackedBound | None:
        """Return the infimum of a reduced `goal` with its derivation, or None if it is unbounded below.

        The infimum is the entry 0 over the entry `GOAL_KEY`. If the result is strict, it is not attained.
        """
        general = self.general_bounds
        coupled = [v for v in goal if v > 0 and any(v in row for row, _ in general)] if general else []
        if (remainder := self._minimize_on_box(goal, coupled)) is None or not coupled:
            return remainder
        bounds, tableau = self.solve_tableau()
        objective_key = ~len(bounds)
        self.slack_table.work += 1 + len(bounds) // 4
        if (optimum := minimize_row(tableau, strip_derivation(remainder.row), objective_key)) is None:
            return None
        multipliers = {~key: m for key, m in optimum.items() if objective_key < key < 0}
        total = combine_derivations(bounds, multipliers)
        add_multiple(total, optimum[objective_key], {key: c for key, c in remainder.row.items() if key <= 0})
        is_strict = remainder.strict or any(bounds[index].strict for index in multipliers)
        return TrackedBound(make_primitive(total), is_strict)

    def compute_minimum(self, row: Row) -> Fraction | None:
        """Return the infimum of `row`, or None if it is unbounded below."""
        minimum = self.minimize_goal(self.reduce_goal(row))
        return None if minimum is None else Fraction(minimum.row.get(0, 0), minimum.row[GOAL_KEY])

    def compute_range(self, row: Row) -> tuple[Fraction | None, Fraction | None]:
        """Return the infimum and the supremum of `row`, with None where it is unbounded."""
        negated_maximum = self.compute_minimum(scale_row(row, -1))
        return self.compute_minimum(row), None if negated_maximum is None else -negated_maximum

    def explain_goal(self, goal: Row, strict: bool = False) -> FarkasExplanation | None:
        minimum = self._minimize_on_box(goal)
        if self.general_bounds and not (minimum and _proves_goal(minimum, strict)):
            minimum = self.minimize_goal(goal)
            if strict and minimum and not minimum.strict and not minimum.row.get(0, 0):
                return self._explain_positive(goal)
        if minimum and _proves_goal(minimum, strict):
            return extract_explanation(minimum.row[GOAL_KEY], minimum.row, -1)
        return None

    def _explain_positive(self, goal: Row) -> FarkasExplanation | None:
        """Explain a `goal` whose infimum is 0 by a strict bound that the optimal basis did not use."""
        self.solve_tableau()
        outcome = explain_by_contradiction(self.list_bounds(), goal, strict=True)
        return None if isinstance(outcome, FeasibleTableau) else outcome

    def explain_constraints(self, constraints: Sequence[Constraint]) -> list[Explanation]:
        explanations = super().explain_constraints(constraints)
        self.slack_table.work += len(explanations) // 2
        return explanations

    def find_point(self, inequality: Constraint) -> dict[int, Fraction] | None:
        """Return values of the free variables that also satisfy `inequality`. A missing variable is 0."""
        self.solve_tableau()
        extra_bound = TrackedBound(self.reduce_goal(inequality.row), inequality.relation == ">")
        bounds = [*self.list_bounds(), extra_bound]
        self.slack_table.work += 2 * len(bounds)
        outcome = solve_inequalities(bounds)
        return outcome.compute_point() if isinstance(outcome, FeasibleTableau) else None

    def evaluate_row(self, row: Row, point: dict[int, Fraction]) -> Fraction:
        """Return the value of `row` where the free variables have the values in `point`."""
        goal = self.reduce_goal(row)
        return sum([c * point[v] for v, c in goal.items() if v in point], Fraction(0)) / int(goal[GOAL_KEY])
