"""The partial assignment of the search, and literals as polynomials in their last variable."""

from collections.abc import Sequence

from flint import fmpq, fmpq_poly

from exactnets.prover.nra.clauses import PolynomialLiteral
from exactnets.prover.nra.polynomials import ZERO, RationalPoint


class OrderedLiteral:
    """A literal under one variable order. Its last `variable` has this `level`, and this `degree` in it."""

    __slots__ = ("degree", "level", "literal", "terms", "timestamp", "truth", "variable")

    def __init__(self, literal: PolynomialLiteral, levels: dict[int, int]) -> None:
        self.literal = literal
        self.variable = variable = max(literal.variables, key=levels.__getitem__)
        self.level = levels[variable]
        self.terms = [
            (monomial.count(variable), fmpq(c), [other for other in monomial if other != variable])
            if variable in monomial
            else (0, fmpq(c), monomial)
            for monomial, c in literal.terms.items()
        ]
        self.degree = max([exponent for exponent, _, _ in self.terms])
        self.timestamp, self.truth = -1, False

    def substitute_earlier(self, point: RationalPoint) -> fmpq_poly:
        """Return the polynomial in `variable` that is left when the others have their values at `point`."""
        coefficients = [ZERO] * (self.degree + 1)
        for exponent, value, factors in self.terms:
            for factor in factors:
                value *= point[factor]
            coefficients[exponent] += value
        return fmpq_poly(coefficients)


class OrderedAssignment(dict[PolynomialLiteral, OrderedLiteral]):
    """Values of the variables in `order`, fixed below `level`. It maps each literal to its ordered form."""

    def __init__(self, order: Sequence[int], point: RationalPoint) -> None:
        self.order, self.point, self.level = order, point, 0
        self.levels = {variable: level for level, variable in enumerate(order)}
        self._timestamps = [0] * len(order)  # each changes whenever a value up to its level may have

    def __missing__(self, literal: PolynomialLiteral) -> OrderedLiteral:
        ordered = self[literal] = OrderedLiteral(literal, self.levels)
        return ordered

    @property
    def variable(self) -> int:
        return self.order[self.level]

    def fix_variable(self) -> None:
        """Keep the value of the current variable, and go to the next level."""
        self._timestamps[self.level] += 1
        self.level += 1

    def satisfies_literal(self, ordered: OrderedLiteral) -> bool:
        """Return the truth value of a literal below the current level."""
        if ordered.timestamp != (timestamp := self._timestamps[ordered.level]):
            ordered.timestamp, ordered.truth = timestamp, ordered.literal.holds_at(self.point)
        return ordered.truth
