"""A backtrackable store of linear constraints, for proofs that visit their cases depth first."""

from fractions import Fraction
from math import gcd

from exactnets.prover.proof.steps import FarkasExplanation, ProofStep, ProofSteps, SumStep
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import Row, make_primitive

from .constraint_store import ConstraintStore
from .simplex import FeasibleTableau, eliminate_variable, strip_derivation
from .tracked_rows import (
    GOAL_KEY,
    Contradiction,
    explain_by_contradiction,
    extract_explanation,
    substitute_equalities,
)

MAX_DERIVATION_LENGTH = 16  # a longer derivation becomes a known constraint, so chains of gates stay linear
MAX_BOUND_SUBSTITUTIONS = 24

# An inequality: its highest variable, its tracked row, whether it is strict, and whether it has one variable.
type IndexedBound = tuple[int, Row, bool, bool]
# The constraint count, the pivot count and the bounds at the start of a scope.
type ContextScope = tuple[int, int, list[IndexedBound]]


def _explain_by_single_bound(goal: Row, bound: Row, variable: int, strict: bool) -> FarkasExplanation | None:
    """Explain `goal` by `bound`, where both read only `variable`, with the same sign.

    Most goals have this shape, so this avoids building an intermediate row.
    """
    divisor = gcd(bound[variable], goal[variable])
    goal_scale, bound_scale = abs(bound[variable]) // divisor, abs(goal[variable]) // divisor
    if goal_scale * goal.get(0, 0) - bound_scale * bound.get(0, 0) < strict:
        return None
    explanation = [goal_scale * goal[GOAL_KEY]]
    for key, multiplier in bound.items():
        if key < GOAL_KEY and (total := bound_scale * multiplier - goal_scale * goal.get(key, 0)):
            explanation += (-2 - key, total)
    for key, multiplier in goal.items():
        if key < GOAL_KEY and key not in bound:
            explanation += (-2 - key, -goal_scale * multiplier)
    return explanation.copy()


class LraContext(ConstraintStore):
    """Each equality is solved for its highest variable. Inequalities are reduced lazily, at the next query.

    Any method may raise `Contradiction`.
    """

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.steps: ProofSteps = []
        self.constraint_count = 0
        self.pivots = {}
        self._bounds: list[IndexedBound] = []
        self._highest_bounded_variable = 0
        self._has_stale_bounds = False  # whether a bound may read a solved variable
        self._violating_tableau: FeasibleTableau | None = None  # of the last goal that did not follow

    def add_step(self, step: ProofStep) -> None:
        self.steps.append(step)

    def push_scope(self) -> ContextScope:
        """Return a snapshot that `pop_scope` restores."""
        return self.constraint_count, len(self.pivots), self._bounds.copy()

    def pop_scope(self, scope: ContextScope) -> None:
        """Retract every constraint that was added since `scope` was pushed."""
        self.constraint_count, pivot_count, self._bounds = scope
        self._has_stale_bounds = True
        while len(self.pivots) > pivot_count:
            self.pivots.popitem()

    def add_constraint(self, row: Row, relation: str) -> None:
        """Assert the constraint that the kernel has just appended."""
        tracked = {**row, -2 - self.constraint_count: 1}
        self.constraint_count += 1
        if relation == "=":
            self._add_equality(substitute_equalities(tracked, self.pivots))
        else:
            highest = max(tracked)
            self._bounds.append((highest, tracked, relation == ">", len(row) - (0 in row) == 1))
            self._has_stale_bounds = True
            if highest > self._highest_bounded_variable:
                self._highest_bounded_variable = highest

    def _add_equality(self, tracked: Row) -> None:
        highest = max(tracked)
        if highest == 0:
            raise Contradiction(extract_explanation(1, tracked, 1 if tracked[0] < 0 else -1))
        if highest < 0:
            return
        self.pivots[highest] = tracked
        if highest <= self._highest_bounded_variable:
            self._has_stale_bounds = True

    def define_gate(self, gate: int, argument: Row) -> None:
        """Assert that `gate` equals its `argument`, which is given as a reduced goal."""
        tracked = argument.copy()
        scale = tracked[-2 - self.constraint_count] = tracked.pop(GOAL_KEY)
        tracked[gate] = -scale * self.circuit.arguments[gate].denominator
        self.constraint_count += 1
        if gate in self.pivots:
            substitute_equalities(tracked, self.pivots)
        elif len(tracked) > MAX_DERIVATION_LENGTH and sum(key < 0 for key in tracked) > MAX_DERIVATION_LENGTH:
            # `add_constraint` cannot do this: the kernel appends a lemma's conclusions with no step between.
            self.steps.append(SumStep(extract_explanation(1, tracked, 1)[1:]))
            tracked = make_primitive(strip_derivation(tracked)) | {-2 - self.constraint_count: 1}
            self.constraint_count += 1
        self._add_equality(tracked)

    def refresh_bounds(self) -> list[IndexedBound]:
        """Substitute new equalities into the bounds, drop those that became constant, and return the rest."""
        if self._has_stale_bounds:
            bounds, solved_variables = [], self.pivots.keys()
            for bound in self._bounds:
                tracked = bound[1]
                if not solved_variables.isdisjoint(tracked):
                    tracked = substitute_equalities(tracked.copy(), self.pivots)
                    variables = [key for key in tracked if key > 0]
                    bound = max(variables, default=0), tracked, bound[2], len(variables) == 1
                if bound[0] > 0:
                    bounds.append(bound)
                elif (constant := tracked.get(0, 0)) < 0 or (bound[2] and not constant):
                    raise Contradiction(extract_explanation(1, tracked, 1))
            self._bounds, self._has_stale_bounds = bounds, False
        return self._bounds

    def explain_by_bounds(self, goal: Row, strict: bool = False) -> FarkasExplanation | None:
        """Explain a reduced `goal` by replacing its highest variable with a bound, repeatedly.

        This is incomplete, but needs no simplex tableau.
        """
        tracked, alternatives, substitutions_left = goal, [], MAX_BOUND_SUBSTITUTIONS
        while True:
            highest = variable_count = 0
            for key in tracked:
                if key > 0:
                    variable_count += 1
                    if key > highest:
                        highest = key
            if highest:
                is_positive = tracked[highest] > 0
                bounds = self.refresh_bounds() if self._has_stale_bounds else self._bounds
                for variable, bound, is_strict, is_single in bounds:
                    if variable == highest and (bound[variable] > 0) is is_positive:
                        needs_strict = strict and not is_strict
                        if not is_single or variable_count > 1:
                            alternatives.append((tracked, bound, variable, needs_strict))
                        elif explanation := _explain_by_single_bound(tracked, bound, variable, needs_strict):
                            return explanation
            elif tracked.get(0, 0) >= strict:
                return extract_explanation(tracked[GOAL_KEY], tracked, -1)
            substitutions_left -= 1
            if not alternatives or not substitutions_left:
                return None
            tracked, bound, variable, strict = alternatives.pop()
            tracked = eliminate_variable(tracked, bound, variable)

    def explain_by_simplex(self, goal: Row, strict: bool = False) -> FarkasExplanation | None:
        """Explain a reduced `goal`. If it does not follow, `compute_model` returns a point that shows so."""
        outcome = explain_by_contradiction([bound[1:3] for bound in self.refresh_bounds()], goal, strict)
        if isinstance(outcome, FeasibleTableau):
            self._violating_tableau = outcome
            return None
        return outcome

    def explain_goal(self, goal: Row, strict: bool = False) -> FarkasExplanation | None:
        return self.explain_by_bounds(goal, strict) or self.explain_by_simplex(goal, strict)

    def compute_model(self) -> dict[int, Fraction]:
        """Return values that violate the last goal that did not follow. A missing variable is 0."""
        tableau = self._violating_tableau
        values = tableau.compute_point() if tableau else {0: Fraction(1)}
        for variable in sorted(self.pivots):
            row = self.pivots[variable]
            rest = sum([c * values.get(key, 0) for key, c in row.items() if 0 <= key < variable])
            values[variable] = Fraction(-rest) / row[variable]
        return values
