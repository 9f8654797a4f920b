"""Sets in disjunctive normal form. A case is a conjunction of constraints, and a set is a union of cases."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd

from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.kernel.forms import Constraint

MAX_CASES = 100_000

type Case = list[Constraint]


def simplify_case(constraints: Iterable[Constraint]) -> Case | None:
    """Return an equivalent case that keeps only the tightest of parallel inequalities.

    Returns None if a constant constraint is false or two opposite inequalities contradict each other.
    Without this step, the k-th branch of a Piecewise would carry k conditions.
    """
    equalities = []
    tightest: dict[frozenset[tuple[int, int]], tuple[tuple[Fraction, bool], Constraint]] = {}
    for constraint in constraints:
        slopes = [(variable, slope) for variable, slope in constraint.row.items() if variable]
        if not slopes:
            if not constraint.is_satisfied([Fraction(1)]):
                return None
        elif constraint.relation == "=":
            equalities.append(constraint)
        else:  # direction + offset >= 0, or > 0
            scale = gcd(*[slope for _, slope in slopes])
            direction = frozenset((variable, slope // scale) for variable, slope in slopes)
            slack = Fraction(constraint.row.get(0, 0), scale), constraint.relation == ">="
            if direction not in tightest or slack < tightest[direction][0]:
                tightest[direction] = slack, constraint
    for direction, ((offset, is_weak), _) in tightest.items():
        if opposite := tightest.get(frozenset((variable, -slope) for variable, slope in direction)):
            (opposite_offset, is_opposite_weak), _ = opposite
            width = offset + opposite_offset
            if width < 0 or (width == 0 and not (is_weak and is_opposite_weak)):
                return None
    return [constraint for _, constraint in tightest.values()] + equalities


def check_case_count(count: int) -> None:
    check_limit(count, MAX_CASES, "cases in a claim")


def intersect_cases(first: Sequence[Case], second: Sequence[Case]) -> list[Case]:
    """Return the intersection of two sets."""
    check_case_count(len(first) * len(second))
    return [case for left in first for right in second if (case := simplify_case(left + right)) is not None]


def intersect_all(sets: Iterable[Sequence[Case]]) -> list[Case]:
    """Return the intersection of any number of sets."""
    common: Case = []
    disjunctions = []
    for cases in sets:
        if len(cases) == 1:
            common += cases[0]
        else:
            disjunctions.append(cases)
    intersection = intersect_cases([common], [[]])
    # The case counts of sets on disjoint variables multiply, so an excess is detected before any expansion.
    min_count, seen_variables = 1, set[int]()
    for cases in disjunctions:
        variables = {variable for case in cases for row, _ in case for variable in row if variable}
        if seen_variables.isdisjoint(variables):
            seen_variables |= variables
            min_count *= len(intersect_cases(intersection, cases))
            check_case_count(min_count)
    for cases in disjunctions:
        intersection = intersect_cases(intersection, cases)
    return intersection
