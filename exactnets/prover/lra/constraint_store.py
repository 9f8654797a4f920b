"""The interface of a store of linear constraints, and the queries that do not depend on its bounds."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from exactnets.prover.proof.steps import CloseStep, Explanation, FarkasExplanation, ProofStep
from exactnets.trusted.kernel.forms import Constraint, Row

from .tracked_rows import GOAL_KEY, extract_explanation, negate_goal, substitute_equalities


class ConstraintStore(ABC):
    """The constraints known in one case of a proof, kept in step with the kernel's list of them.

    `LraContext` backtracks through the cases of one proof in order. `SearchNode` is copied at a split, so
    that cases can be suspended, merged and resumed in any order.
    """

    pivots: dict[int, Row]  # the tracked equality that defines each solved variable
    constraint_count: int  # the length of the kernel's list

    @abstractmethod
    def add_step(self, step: ProofStep) -> None:
        """Append `step` to the proof of this case."""

    @abstractmethod
    def explain_goal(self, goal: Row, strict: bool = False) -> FarkasExplanation | None:
        """Return why the reduced `goal` is non-negative, or positive if `strict`.

        Return None if it is not.
        """

    def reduce_goal(self, row: Row) -> Row:
        """Return `row` as a tracked goal, with the known equalities substituted."""
        return substitute_equalities({GOAL_KEY: 1, **row}, self.pivots)

    def explain_constraint(self, constraint: Constraint) -> Explanation | None:
        """Return why `constraint` follows over the reals, or None if it does not."""
        row, relation = constraint
        goal = substitute_equalities({GOAL_KEY: 1, **row}, self.pivots)
        if relation != "=":
            return self.explain_goal(goal, relation == ">")
        if max(goal) < 0:
            return extract_explanation(goal[GOAL_KEY], goal, -1)
        if (lower := self.explain_goal(goal)) and (upper := self.explain_goal(negate_goal(goal))):
            return [lower, upper]
        return None

    def explain_constraints(self, constraints: Sequence[Constraint]) -> list[Explanation]:
        """Return the explanations of `constraints`, up to the first one that does not follow."""
        explanations = []
        for constraint in constraints:
            if (explanation := self.explain_constraint(constraint)) is None:
                break
            explanations.append(explanation)
        return explanations.copy()  # drops the spare capacity of the grown list

    def close_case(self, conclusions: Sequence[Constraint]) -> Constraint | None:
        """End the case and return None, or return the first of `conclusions` that does not follow."""
        explanations = self.explain_constraints(conclusions)
        if len(explanations) < len(conclusions):
            return conclusions[len(explanations)]
        self.add_step(CloseStep(explanations))
        return None
