"""Refute a conjunction of sign conditions: solve its equations, then try each method that applies."""

from collections.abc import Sequence

from exactnets.prover.nra.polynomials import RationalPoint, RationalPolynomial, list_linear_variables

from .derivations import PointCallback, SignCondition, SignRefutation, add_conditions, multiply_equality
from .factors import FactorSigns, contradict_by_factors, list_factors, split_trichotomy
from .handelman import refute_by_products
from .quadratic import refute_quadratic
from .relaxation import RelaxationSolver, extract_point
from .univariate import refute_univariate

MAX_FACTORS = 4


def _solve_equations(
    conditions: Sequence[SignCondition],
) -> tuple[list[SignCondition], list[tuple[int, RationalPolynomial]]]:
    """Return the conditions without the variables that equations define, and those definitions in order."""
    remaining, definitions = sorted(conditions, key=lambda condition: condition.polynomial.degree), []
    while equality := next(
        (c for c in remaining if c.relation == "=" and list_linear_variables(c.polynomial.terms)), None
    ):
        equation = equality.polynomial
        variable = list_linear_variables(equation.terms)[-1]
        definitions.append(
            (variable, equation.ring.get_variable(variable) - equation / equation.get_coefficient(variable))
        )
        remaining.remove(equality)
        for index, condition in enumerate(remaining):
            if quotient := condition.polynomial.divide_by_equation(equation, (variable,)):
                remaining[index] = add_conditions((1, condition), (-1, multiply_equality(equality, quotient)))
    return remaining, definitions


def _refute_by_factors(
    solver: RelaxationSolver,
    others: list[SignCondition],
    condition: SignCondition,
    signs: FactorSigns,
    offer_point: PointCallback,
) -> SignRefutation | None:
    """Split on the signs of the factors of `condition`, which replace it in each case that it allows."""
    if isinstance(absurd := solver.solve_relaxation(others), SignCondition):
        return absurd
    factor = next((factor for factor, _ in list_factors(condition) if factor not in signs), None)
    if factor is None:
        return contradict_by_factors(condition, signs) or refute_conditions(solver, others, offer_point)
    return split_trichotomy(
        factor,
        lambda case: _refute_by_factors(
            solver, [*others, *case], condition, {**signs, factor: case}, offer_point
        ),
    )


def refute_conditions(
    solver: RelaxationSolver, conditions: Sequence[SignCondition], offer_point: PointCallback
) -> SignRefutation | None:
    """Return a refutation, or None if the conditions are satisfiable or no method decides them.

    Likely solutions are passed to `offer_point` on the way.
    """
    remaining, definitions = _solve_equations(conditions)

    def extend_point(point: RationalPoint) -> None:
        extended = point.copy()
        for variable, definition in reversed(definitions):
            extended[variable] = definition.evaluate_at(extended)
        offer_point(extended)

    if isinstance(values := solver.solve_relaxation(remaining), SignCondition):
        return values
    interior = extract_point(values)
    linear = [condition for condition in remaining if condition.polynomial.degree == 1]
    nonlinear = [condition for condition in remaining if condition.polynomial.degree > 1]
    if not nonlinear:
        extend_point(interior)
        return None
    quadratics = [condition for condition in nonlinear if condition.polynomial.degree == 2]
    for quadratic in reversed(quadratics):
        if refutation := refute_quadratic(solver, linear, quadratic, interior, extend_point):
            return refutation
    if len(nonlinear) == len(quadratics) == 1 and quadratics[0].relation == ">":
        return None  # `refute_quadratic` is complete for this case
    for variable in sorted(
        {variable for condition in nonlinear for variable in condition.polynomial.variables}
    ):
        if univariate := [
            condition for condition in nonlinear if condition.polynomial.variables == {variable}
        ]:
            refutation = refute_univariate(solver, linear, univariate, extend_point)
            if refutation or len(univariate) == len(nonlinear):
                return refutation
    for condition in reversed(nonlinear):
        factors = list_factors(condition)
        if len(factors) <= MAX_FACTORS and sum([exponent for _, exponent in factors]) > 1:
            others = [other for other in (*linear, *nonlinear) if other is not condition]
            if refutation := _refute_by_factors(solver, others, condition, {}, extend_point):
                return refutation
            break
    return refute_by_products(solver, linear, nonlinear, extend_point)
