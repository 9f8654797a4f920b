"""Decide any number of polynomial constraints in one variable.

Irreducible factors share no root. So bisection ends in intervals on which at most one factor changes its
sign, and there three cases decide every constraint. It fails only where all solutions are irrational.
"""

from collections.abc import Sequence
from itertools import product

from flint import ctx, fmpq, fmpq_poly

from exactnets.prover.nra.polynomials import RationalPolynomial, approximate_real_roots

from .derivations import (
    PointCallback,
    SignCondition,
    SignRefutation,
    SignSplit,
    add_conditions,
    find_bisection_point,
    find_interval,
    multiply_conditions,
    split_on_sign,
)
from .factors import FactorSigns, contradict_by_factors, list_factors, split_trichotomy
from .relaxation import RelaxationSolver, extract_point

MAX_BISECTIONS = 160  # of one interval; enough to find the gap that a change of 10^-30 opens
MIN_CRITICAL_DEPTH = 10  # of bisection, from which an interval is split at a critical point
CRITICAL_POINT_BITS = 128


def _contradict_on_interval(
    assumption: SignCondition, variable: int, near_bound: SignCondition, far_bound: SignCondition | None
) -> SignCondition | None:
    """Return an absurd consequence of `assumption` between two bounds, if a Taylor estimate gives one.

    In powers of the distance t from `near_bound`, each step removes the highest term: t^k is at least 0, and
    at most t^(k-1) times the length of the interval.
    """
    powers = [near_bound]
    while len(powers) < assumption.polynomial.degree:
        powers.append(multiply_conditions(powers[-1], near_bound))
    for exponent in range(len(powers), 0, -1):
        monomial, estimate = [variable] * exponent, powers[exponent - 1]
        weight = assumption.polynomial.get_coefficient(*monomial) / estimate.polynomial.get_coefficient(
            *monomial
        )
        if weight > 0:
            if far_bound is None:
                return None
            estimate = multiply_conditions(far_bound, powers[exponent - 2]) if exponent > 1 else far_bound
        assumption = add_conditions((1, assumption), (abs(weight), estimate))
    return assumption if assumption.is_absurd else None


class _UnivariateSearch:
    def __init__(
        self, solver: RelaxationSolver, conditions: Sequence[SignCondition], offer_point: PointCallback
    ) -> None:
        self.solver, self.conditions, self.offer_point = solver, conditions, offer_point
        (self.variable,) = conditions[0].polynomial.variables
        self.generator = conditions[0].polynomial.ring.get_variable(self.variable)
        self.factors = list(dict.fromkeys(f for condition in conditions for f, _ in list_factors(condition)))

    def _find_contradiction(self, signs: FactorSigns) -> SignCondition | None:
        return next(
            filter(None, (contradict_by_factors(condition, signs) for condition in self.conditions)), None
        )

    def _list_critical_points(self, factor: RationalPolynomial) -> list[fmpq]:
        """Approximate the extrema of `factor`. A Taylor estimate at a minimum shows even a tiny margin."""
        coefficients = [factor.get_coefficient(*[self.variable] * k) for k in range(factor.degree + 1)]
        with ctx.workprec(CRITICAL_POINT_BITS):
            return list(approximate_real_roots(fmpq_poly(coefficients).derivative()))

    def _offer_value(self, linear: list[SignCondition], value: fmpq) -> None:
        if all(condition.holds_at({self.variable: value}) for condition in self.conditions):
            values = self.solver.solve_relaxation([*linear, SignCondition(self.generator - value, "=")])
            if not isinstance(values, SignCondition):
                self.offer_point(extract_point(values))

    def refute_interval(
        self, linear: list[SignCondition], signs: FactorSigns, depth: int
    ) -> SignRefutation | None:
        if isinstance(values := self.solver.solve_relaxation(linear), SignCondition):
            return values
        if contradiction := self._find_contradiction(signs):
            return contradiction
        unsigned = [factor for factor in self.factors if factor not in signs]
        lower, upper = find_interval(linear, self.variable)
        if root := next((factor for factor in unsigned if factor.degree == 1), None):
            return split_trichotomy(
                root, lambda case: self.refute_interval([*linear, *case], {**signs, root: case}, depth)
            )
        ends = [(near, far) for near, far in ((lower, upper), (upper, lower)) if near]
        for (near, far), factor in product(ends if depth > MIN_CRITICAL_DEPTH else ends[:1], unsigned):
            for assumption in (SignCondition(factor, ">="), SignCondition(-factor, ">=")):
                if absurd := _contradict_on_interval(assumption, self.variable, near, far):
                    sign = SignCondition(-assumption.polynomial, ">")
                    rest = self.refute_interval(linear, {**signs, factor: [sign]}, depth)
                    return None if rest is None else SignSplit(assumption, absurd, sign, rest)
        if len(unsigned) == 1:
            last = unsigned[0]
            if refutation := split_trichotomy(
                last, lambda case: self._find_contradiction({**signs, last: case})
            ):
                return refutation
        midpoint = find_bisection_point(lower, upper)
        if depth >= MIN_CRITICAL_DEPTH and lower and upper:
            points = (point for factor in unsigned for point in self._list_critical_points(factor))
            inside = (
                x
                for x in points
                if -lower.polynomial.get_coefficient() < x < upper.polynomial.get_coefficient()
            )
            midpoint = next(inside, midpoint)
        for value in (midpoint, values.get((self.variable,), midpoint)):
            self._offer_value(linear, value)
        if not unsigned or depth == MAX_BISECTIONS:
            return None
        kept = [condition for condition in linear if condition.polynomial.variables != {self.variable}]
        kept += filter(None, (lower, upper))
        return split_on_sign(
            self.generator - midpoint, lambda bound: self.refute_interval([*kept, bound], signs, depth + 1)
        )


def refute_univariate(
    solver: RelaxationSolver,
    linear: list[SignCondition],
    conditions: Sequence[SignCondition],
    offer_point: PointCallback,
) -> SignRefutation | None:
    """Refute `conditions`, which all read the same single variable, together with any `linear` ones."""
    return _UnivariateSearch(solver, conditions, offer_point).refute_interval(linear, {}, 0)
