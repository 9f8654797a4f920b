"""Any polynomial constraints: find an absurd sum of their products, or else bisect a variable's range.

This proves what follows by multiplying hypotheses, and what holds on a box with a positive margin.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, islice

from exactnets.prover.nra.polynomials import evaluate_terms

from .derivations import (
    PointCallback,
    SignCondition,
    SignRefutation,
    find_bisection_point,
    find_interval,
    multiply_conditions,
    multiply_equality,
    split_on_sign,
    square_polynomial,
)
from .relaxation import RelaxationSolver, extract_point

MAX_PRODUCTS = 300
MAX_RELAXATIONS = 120
MAX_PAIRED_VARIABLES = 4  # whose sums and differences are squared


def _generate_products(
    conditions: Sequence[SignCondition], variables: Sequence[int], degree: int
) -> Iterator[SignCondition]:
    """Yield the products of at most this `degree`, those with the fewest factors first."""
    for condition in conditions:
        if condition.relation == "=":
            for size in range(1, degree - condition.polynomial.degree + 1):
                for monomial in combinations_with_replacement(variables, size):
                    yield multiply_equality(
                        condition, condition.polynomial.ring.build_polynomial({monomial: 1})
                    )
    factors = [condition for condition in conditions if condition.relation != "="]
    products = list(enumerate(factors))  # each with the index of its last factor
    while products:
        shorter, products = products, []
        for last_index, product in shorter:
            for index in range(last_index, len(factors)):
                if product.polynomial.degree + factors[index].polynomial.degree <= degree:
                    products.append((index, multiply_conditions(product, factors[index])))
                    yield products[-1][1]


class _HandelmanSearch:
    def __init__(
        self, solver: RelaxationSolver, nonlinear: Sequence[SignCondition], offer_point: PointCallback
    ) -> None:
        self.solver, self.nonlinear, self.offer_point = solver, nonlinear, offer_point
        self.ring = nonlinear[0].polynomial.ring
        monomials = [monomial for condition in nonlinear for monomial in condition.polynomial.terms]
        self.variables = sorted(
            {variable for monomial in monomials if len(monomial) > 1 for variable in monomial}
        )
        roots = [self.ring.get_variable(variable) for variable in self.variables]
        roots += [a + b * sign for a, b in combinations(roots[:MAX_PAIRED_VARIABLES], 2) for sign in (-1, 1)]
        self.squares = [square_polynomial(root) for root in roots]
        self.remaining_relaxations = MAX_RELAXATIONS

    def refute_box(self, linear: list[SignCondition], degree: int, depth: int = 0) -> SignRefutation | None:
        self.remaining_relaxations -= 1
        intervals = {variable: find_interval(linear, variable) for variable in self.variables}
        box = [bound for interval in intervals.values() for bound in interval if bound]
        coupling = [
            c for c in linear if len(c.polynomial.variables) > 1 and c.polynomial.variables & intervals.keys()
        ]
        factors = [*self.nonlinear, *box, *coupling, *self.squares]
        products = islice(_generate_products(factors, self.variables, degree), MAX_PRODUCTS)
        values = self.solver.solve_relaxation([*linear, *self.nonlinear, *self.squares, *products])
        if isinstance(values, SignCondition):
            return values
        point = extract_point(values)
        self.offer_point(point)
        self.offer_point(
            point | {variable: find_bisection_point(*ends) for variable, ends in intervals.items()}
        )
        worst = max(values, key=lambda monomial: abs(values[monomial] - evaluate_terms({monomial: 1}, point)))
        candidates = sorted(set(worst).intersection(intervals))
        if self.remaining_relaxations < 0 or not candidates:
            return None
        variable = candidates[depth % len(candidates)]
        if all(all(intervals[candidate]) for candidate in candidates):  # take the widest interval
            variable = max(
                candidates, key=lambda v: sum([b.polynomial.get_coefficient() for b in intervals[v] if b])
            )
        return split_on_sign(
            self.ring.get_variable(variable) - find_bisection_point(*intervals[variable]),
            lambda bound: self.refute_box([*linear, bound], degree, depth + 1),
        )


def refute_by_products(
    solver: RelaxationSolver,
    linear: list[SignCondition],
    nonlinear: Sequence[SignCondition],
    offer_point: PointCallback,
) -> SignRefutation | None:
    """Bisect with products of the constraints' own degree, then try the next even degree once."""
    search = _HandelmanSearch(solver, nonlinear, offer_point)
    degree = max(condition.polynomial.degree for condition in nonlinear)
    if refutation := search.refute_box(linear, degree):
        return refutation
    search.remaining_relaxations = 0
    return search.refute_box(linear, degree + 2 - degree % 2)
