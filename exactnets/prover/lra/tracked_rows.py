"""Rows that carry their own derivation, so that every consequence comes with a Farkas explanation.

The non-negative keys of a *tracked row* are an ordinary row. That row equals a linear combination of the
goal, whose multiplier is under `GOAL_KEY`, and of the kernel's known constraints: the multiplier of the
constraint at position i is under the key -2 - i. A *reduced* row has all known equalities substituted.
"""

from collections.abc import Mapping, Sequence
from math import gcd

from exactnets.prover.proof.steps import FarkasExplanation
from exactnets.trusted.kernel.forms import Row, make_primitive, scale_row

from .simplex import FeasibleTableau, Inequality, solve_inequalities

GOAL_KEY = -1


class Contradiction(Exception):
    """The known constraints are infeasible, as `explanation` shows."""

    def __init__(self, explanation: FarkasExplanation) -> None:
        self.explanation = explanation


def extract_explanation(scale: int, tracked: Row, sign: int) -> FarkasExplanation:
    """Return `scale`, followed by the positions and `sign` times the multipliers that `tracked` records."""
    explanation = [scale]
    for key, multiplier in tracked.items():
        if key < GOAL_KEY:
            explanation += (-2 - key, sign * multiplier)
    return explanation.copy()  # drops the spare capacity of the grown list


def negate_goal(goal: Row) -> Row:
    """Return the reduced goal of the negated row."""
    negated = scale_row(goal, -1)
    negated[GOAL_KEY] = goal[GOAL_KEY]
    return negated


def substitute_equalities(tracked: Row, pivots: Mapping[int, Row]) -> Row:
    """Reduce `tracked` in place by `pivots`, the equality that defines each solved variable, and return it.

    This is the prover's innermost loop, so it inlines `eliminate_variable` to avoid a copy at each pivot.
    """
    was_scaled = False
    while True:
        highest = 0
        for key in tracked:
            if key > highest and key in pivots:
                highest = key
        if not highest:
            break
        pivot_row = pivots[highest]
        scale, multiplier = pivot_row[highest], -tracked[highest]
        if scale < 0:
            scale, multiplier = -scale, -multiplier
        if scale != 1:
            divisor = gcd(scale, multiplier)
            multiplier //= divisor
            if divisor != scale:
                scale, was_scaled = scale // divisor, True
                for key in tracked:
                    tracked[key] *= scale
        for key, value in pivot_row.items():
            if key not in tracked:
                tracked[key] = multiplier * value
            elif remainder := tracked[key] + multiplier * value:
                tracked[key] = remainder
            else:
                del tracked[key]
    if was_scaled and (divisor := gcd(*tracked.values())) != 1:
        for key in tracked:
            tracked[key] //= divisor
    return tracked


def combine_derivations(inequalities: Sequence[Inequality], multipliers: Mapping[int, int]) -> Row:
    """Return the constant term and the derivation of a linear combination of tracked `inequalities`."""
    total: Row = {}
    for index, multiplier in multipliers.items():
        for key, c in inequalities[index][0].items():
            if key <= 0:
                total[key] = total.get(key, 0) + multiplier * c
    return {key: c for key, c in total.items() if c}


def explain_by_contradiction(
    bounds: Sequence[Inequality], goal: Row, strict: bool
) -> FarkasExplanation | FeasibleTableau:
    """Return why the reduced `goal` follows from `bounds`, or a tableau at which it is violated.

    Raise `Contradiction` if `bounds` are infeasible without the negated goal.
    """
    inequalities = [*bounds, (scale_row(goal, -1), not strict)]
    if isinstance(outcome := solve_inequalities(inequalities), FeasibleTableau):
        return outcome
    total = make_primitive(combine_derivations(inequalities, outcome.multipliers))
    if GOAL_KEY not in total:
        raise Contradiction(extract_explanation(1, total, 1))
    return extract_explanation(-total[GOAL_KEY], total, 1)
