"""Decide one quadratic constraint on a polyhedron, in any dimension.

As a function of one variable x, a quadratic is greatest at a bound of x or at its vertex, and which it is
depends on the signs of linear forms in the other variables. In each case, adding a product of two known signs
substitutes that value for x, which leaves a quadratic in fewer variables. So a sharp bound costs no more than
a loose one, and a satisfiable constraint has a rational solution.
"""

from collections.abc import Callable, Sequence

from flint import fmpq

from exactnets.prover.nra.polynomials import ZERO, RationalPoint, RationalPolynomial

from .derivations import (
    CaseRefuter,
    PointCallback,
    SignCondition,
    SignRefutation,
    add_conditions,
    list_bounds,
    multiply_conditions,
    split_equality,
    split_on_sign,
    square_polynomial,
)
from .relaxation import RelaxationSolver, extract_point

MAX_CASES = 2000
INTERIOR_WEIGHTS = [ZERO, *[fmpq(1, 2**4**k) for k in range(7)]]  # that move a boundary point inside

# Refutes a case, given its linear conditions. The last of them is the case's own assumption.
type Continuation = Callable[[list[SignCondition]], SignRefutation | None]
type BoundContinuation = Callable[[list[SignCondition], SignCondition | None], SignRefutation | None]


class _QuadraticElimination:
    """If a case is not refuted, `point` satisfies the quadratic and the closure of the linear conditions."""

    def __init__(self, solver: RelaxationSolver) -> None:
        self.solver = solver
        self.point: RationalPoint | None = None
        self.case_count = 0

    def _split_linear(
        self,
        linear: list[SignCondition],
        form: RationalPolynomial,
        nonnegative: Continuation,
        negative: Continuation,
    ) -> SignRefutation | None:
        """Continue with each sign of the linear `form` that is feasible."""

        def guard_case(continuation: Continuation) -> CaseRefuter:
            def refute_case(assumption: SignCondition) -> SignRefutation | None:
                if assumption.is_absurd:
                    return assumption
                conditions = [*linear, assumption]
                if form.degree and isinstance(
                    absurd := self.solver.solve_relaxation(conditions), SignCondition
                ):
                    return absurd
                return continuation(conditions)

            return refute_case

        return split_on_sign(form, guard_case(nonnegative), guard_case(negative))

    def _select_tightest(
        self, linear: list[SignCondition], bounds: Sequence[SignCondition], continuation: BoundContinuation
    ) -> SignRefutation | None:
        """Split until one of the `bounds`, which are on the same side of a variable, implies the others."""
        if len(bounds) < 2:
            return continuation(linear, bounds[0] if bounds else None)
        first, second, *rest = bounds
        if (difference := second.polynomial - first.polynomial).is_constant:
            is_tighter = (difference.get_coefficient(), first.relation == ">") > (ZERO, False)
            return self._select_tightest(linear, [first if is_tighter else second, *rest], continuation)
        return self._split_linear(
            linear,
            difference,
            lambda case: self._select_tightest(case, [first, *rest], continuation),
            lambda case: self._select_tightest(case, [second, *rest], continuation),
        )

    def refute_case(self, linear: list[SignCondition], quadratic: SignCondition) -> SignRefutation | None:
        self.case_count += 1
        polynomial = quadratic.polynomial
        if quadratic.is_absurd:
            return quadratic
        if self.case_count > MAX_CASES:
            return None
        if polynomial.degree < 2:
            if isinstance(outcome := self.solver.solve_relaxation([*linear, quadratic]), SignCondition):
                return outcome
            self.point = extract_point(outcome)
            return None
        bounds = {
            v: list_bounds(linear, v)
            for monomial in sorted(polynomial.terms)
            if len(monomial) == 2
            for v in monomial
        }
        variable = min(bounds, key=lambda v: len(bounds[v][0]) * len(bounds[v][1]))
        lowers, uppers = bounds[variable]
        if not lowers and not uppers and polynomial.get_coefficient(variable, variable) >= 0:
            generator = polynomial.ring.get_variable(variable)
            return split_on_sign(generator, lambda bound: self.refute_case([*linear, bound], quadratic))

        def select_upper(case: list[SignCondition], lower: SignCondition | None) -> SignRefutation | None:
            return self._select_tightest(
                case,
                uppers,
                lambda final, upper: self._eliminate_variable(final, quadratic, variable, lower, upper),
            )

        others = [condition for condition in linear if not condition.polynomial.get_coefficient(variable)]
        return self._select_tightest(others, lowers, select_upper)

    def _eliminate_variable(
        self,
        linear: list[SignCondition],
        quadratic: SignCondition,
        variable: int,
        lower: SignCondition | None,
        upper: SignCondition | None,
    ) -> SignRefutation | None:
        """Eliminate `variable` x from `quadratic`, a*x^2 + b*x + c. Only `lower` and `upper` bound x."""
        a, b = (
            quadratic.polynomial.get_coefficient(variable, variable),
            quadratic.polynomial.collect_power(variable, 1),
        )
        generator = b.ring.get_variable(variable)
        if lower and upper:
            linear = [*linear, add_conditions((1, lower), (1, upper))]

        def get_direction(bound: SignCondition) -> fmpq:
            return bound.polynomial.get_coefficient(variable)

        def get_endpoint(bound: SignCondition) -> RationalPolynomial:
            return generator - bound.polynomial * get_direction(bound)

        def substitute_value(
            case: list[SignCondition], value: RationalPolynomial, increase: SignCondition
        ) -> SignRefutation | None:
            """`increase` is the quadratic at `value`, less the quadratic at x."""
            refutation = self.refute_case(case, add_conditions((1, quadratic), (1, increase)))
            if self.point is not None:
                self.point[variable] = value.evaluate_at(self.point)
            return refutation

        def maximize_at(bound: SignCondition, curvature_bound: SignCondition) -> Continuation:
            """The case's assumption says that the quadratic decreases away from `bound`."""

            def refute_case(case: list[SignCondition]) -> SignRefutation | None:
                slope = add_conditions((1, case[-1]), (abs(a), curvature_bound))
                return substitute_value(case, get_endpoint(bound), multiply_conditions(bound, slope))

            return refute_case

        def maximize_concave(
            case: list[SignCondition], bounds: Sequence[SignCondition]
        ) -> SignRefutation | None:
            if not bounds:
                vertex = b / (-2 * a)
                return substitute_value(
                    case, vertex, add_conditions((-a, square_polynomial(generator - vertex)))
                )
            bound, *rest = bounds
            decrease = (get_endpoint(bound) * (2 * a) + b) * -get_direction(bound)
            return self._split_linear(
                case, decrease, maximize_at(bound, bound), lambda c: maximize_concave(c, rest)
            )

        def follow_ray(case: list[SignCondition], bound: SignCondition) -> SignRefutation | None:
            """The quadratic is unbounded away from the only `bound`, so a feasible case has a solution."""
            if isinstance(outcome := self.solver.solve_relaxation(case), SignCondition):
                return outcome
            self.point = point = extract_point(outcome)
            start, distance = get_endpoint(bound).evaluate_at(point), get_direction(bound)
            while not quadratic.holds_at(point | {variable: start + distance}):
                distance *= 2 * abs(distance)
            point[variable] = start + distance
            return None

        bounds = [bound for bound in (lower, upper) if bound]
        if a < 0:
            return maximize_concave(linear, bounds)
        if lower and upper:
            chord_slope = (get_endpoint(lower) + get_endpoint(upper)) * a + b
            return self._split_linear(
                linear, chord_slope, maximize_at(upper, lower), maximize_at(lower, upper)
            )
        (only,) = bounds
        if a:
            return follow_ray(linear, only)
        return self._split_linear(
            linear, b * -get_direction(only), maximize_at(only, only), lambda c: follow_ray(c, only)
        )


def refute_quadratic(
    solver: RelaxationSolver,
    linear: list[SignCondition],
    quadratic: SignCondition,
    interior: RationalPoint,
    offer_point: PointCallback,
) -> SignRefutation | None:
    """Refute `quadratic` on `linear`. A solution is moved toward `interior` if necessary, and offered."""
    for inequality in split_equality(quadratic):
        elimination = _QuadraticElimination(solver)
        try:
            if (refutation := elimination.refute_case(linear, inequality)) is not None:
                return refutation
        except RecursionError:  # each variable nests deeper, so very many are left to other methods
            continue
        if (point := elimination.point) is not None:
            for weight in INTERIOR_WEIGHTS:
                moved = {
                    v: (1 - weight) * point.get(v, ZERO) + weight * interior.get(v, ZERO)
                    for v in point | interior
                }
                if all(condition.holds_at(moved) for condition in (*linear, inequality)):
                    offer_point(moved)
                    break
    return None
