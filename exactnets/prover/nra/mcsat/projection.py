"""Explanations of conflicts: clauses that the earlier variables violate, without the current variable.

Linear literals are combined as in Fourier-Motzkin elimination. A literal of a higher degree is first
factored, or pseudo-divided by one of a lower degree. That can fail, so the search is not complete.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from flint import fmpq, fmpq_poly

from exactnets.prover.nra.clauses import (
    LiteralRing,
    PolynomialClause,
    PolynomialInequality,
    PolynomialLiteral,
    build_identity,
    resolve_clauses,
)
from exactnets.prover.nra.polynomials import RationalPolynomial, list_linear_variables

from .assignment import OrderedAssignment
from .intervals import UnresolvedClause

MAX_LITERAL_PAIRS = 200  # in eliminating a variable from two clauses


class ProjectionFailure(Exception):
    """No rule eliminates the current variable from the conflict."""


class PseudoDivision(NamedTuple):
    """The product of the positive `scale` factors and a dividend is divisor * quotient + remainder."""

    quotient: RationalPolynomial
    remainder: RationalPolynomial
    scale: list[PolynomialInequality]


class ConflictProjector:
    def __init__(self, ring: LiteralRing, assignment: OrderedAssignment) -> None:
        self.ring, self.table, self.assignment = ring, ring.table, assignment

    def _evaluate_polynomial(self, polynomial: RationalPolynomial) -> fmpq:
        return polynomial.evaluate_at(self.assignment.point)

    def _get_univariate(self, literal: PolynomialLiteral) -> fmpq_poly:
        return self.assignment[literal].substitute_earlier(self.assignment.point)

    def _get_leading_coefficient(self, literal: PolynomialLiteral) -> RationalPolynomial:
        ordered = self.assignment[literal]
        return self.ring.get_polynomial(literal).collect_power(ordered.variable, ordered.degree)

    def _list_current_literals(self, clause: PolynomialClause) -> list[PolynomialLiteral]:
        return [x for x in clause.literals if self.assignment[x].level == self.assignment.level]

    def _is_reducible(self, literal: PolynomialLiteral) -> bool:
        if literal.degree < 2 or list_linear_variables(literal.terms):
            return False
        return sum([exponent for _, exponent in self.ring.get_polynomial(literal).factorization[1]]) > 1

    def _explain_by_factors(self, literal: PolynomialLiteral) -> PolynomialClause:
        """Return the lemma that a false `literal` implies that a factor has another sign than at present."""
        polynomial = self.ring.get_polynomial(literal)
        sign, factors = polynomial.factorization
        signs: list[PolynomialInequality] = []
        for factor, exponent in factors:
            if self._evaluate_polynomial(factor) < 0:
                factor, sign = -factor, sign * (-1) ** exponent
            signs += [(factor, not literal.is_strict)] * exponent
        if sign > 0:  # the literal is false only because a factor is 0
            index = next(i for i, (factor, _) in enumerate(signs) if not self._evaluate_polynomial(factor))
            signs[index] = -signs[index][0], False
        return build_identity(self.table, [(polynomial, literal.is_strict)], signs)

    def factor_literals(self, clause: PolynomialClause) -> PolynomialClause:
        """Return a false clause that follows from a false one, with only irreducible earlier literals."""
        earlier = [
            x for x in clause.literals if x.degree > 1 and self.assignment[x].level < self.assignment.level
        ]
        return resolve_clauses(
            clause, {x: self._explain_by_factors(x) for x in earlier if self._is_reducible(x)}
        )

    def _explain_by_zero(
        self, literal: PolynomialLiteral, divisor: RationalPolynomial, division: PseudoDivision
    ) -> PolynomialClause:
        """Return the lemma that `literal` implies the same of its remainder, unless `divisor` is not 0."""
        quotient, remainder, scale = division
        dividend = [*scale, (self.ring.get_polynomial(literal), literal.is_strict)]
        denial = [(-remainder, not literal.is_strict)]
        if quotient.is_constant:
            sign = 1 if self._evaluate_polynomial(quotient) > 0 else -1
            return build_identity(
                self.table, dividend, denial, [(divisor * -sign, False), (quotient * sign, False)]
            )
        above = build_identity(self.table, dividend, denial, [(-divisor, False), (quotient, False)])
        below = build_identity(self.table, dividend, denial, [(divisor, False), (-quotient, True)])
        return resolve_clauses(above, {self.table.intern_polynomial(-quotient, True): below})

    def drop_vanishing_terms(self, clause: PolynomialClause) -> PolynomialClause:
        """Return a clause that follows, without the leading terms whose coefficients are 0 at present."""
        while True:
            lemmas = {}
            for literal in self._list_current_literals(clause):
                ordered = self.assignment[literal]
                if literal.degree > 1 and self._get_univariate(literal).degree() < ordered.degree:
                    leading = self._get_leading_coefficient(literal)
                    power = self.ring.get_variable(ordered.variable) ** ordered.degree
                    division = PseudoDivision(power, self.ring.get_polynomial(literal) - leading * power, [])
                    lemmas[literal] = self._explain_by_zero(literal, leading, division)
            if not lemmas:
                return clause
            clause = resolve_clauses(clause, lemmas)

    def _combine_bounds(self, lower: PolynomialLiteral, upper: PolynomialLiteral) -> PolynomialClause:
        """Return the lemma that a lower and an upper bound on the current variable are in order."""
        a, b = self._get_leading_coefficient(lower), -self._get_leading_coefficient(upper)
        f, g = self.ring.get_polynomial(lower), self.ring.get_polynomial(upper)
        return build_identity(
            self.table,
            [(b, True), (f, lower.is_strict)],
            [(a, True), (g, upper.is_strict)],
            [(-(b * f + a * g), not (lower.is_strict or upper.is_strict))],
        )

    def eliminate_cover(self, cover: Sequence[UnresolvedClause]) -> PolynomialClause:
        """Eliminate the current variable from linear clauses whose infeasible intervals cover the line."""
        result = self.drop_vanishing_terms(cover[0].clause)
        for source in cover[1:]:
            clause = self.drop_vanishing_terms(source.clause)
            lowers = self._list_current_literals(result)
            uppers = [x for x in self._list_current_literals(clause) if self._get_univariate(x)[1] < 0]
            if len(lowers) * len(uppers) > MAX_LITERAL_PAIRS:
                raise ProjectionFailure
            denials = {
                upper: resolve_clauses(
                    result, {x: self._combine_bounds(x, upper) for x in lowers if x is not upper.negation}
                )
                for upper in uppers
            }
            result = resolve_clauses(clause, denials)
        return self.factor_literals(result)

    def _divide_literal(self, dividend: PolynomialLiteral, divisor: PolynomialLiteral) -> PseudoDivision:
        variable, degree = self.assignment.variable, self.assignment[divisor].degree
        leading = self._get_leading_coefficient(divisor)
        sign = 1 if self._evaluate_polynomial(leading) > 0 else -1
        factor, generator = leading * sign, self.ring.get_variable(variable)
        quotient, remainder, scale = leading * 0, self.ring.get_polynomial(dividend), []
        for exponent in range(self.assignment[dividend].degree, degree - 1, -1):
            term = remainder.collect_power(variable, exponent) * generator ** (exponent - degree) * sign
            quotient = quotient * factor + term
            remainder = remainder * factor - term * self.ring.get_polynomial(divisor)
            scale.append((factor, True))
        return PseudoDivision(quotient, remainder, scale)

    def substitute_equation(
        self,
        clause: PolynomialClause,
        equation: PolynomialLiteral,
        denials: Mapping[PolynomialLiteral, PolynomialClause],
    ) -> PolynomialClause:
        """Eliminate the current variable from `clause` by an `equation` that is linear in it.

        `denials` maps the two literals that say that the equation fails to the clauses that exclude them.
        """
        zero = self.ring.get_polynomial(equation)
        lemmas = {
            literal: self._explain_by_zero(literal, zero, self._divide_literal(literal, equation))
            for literal in self._list_current_literals(clause)
        }
        result = resolve_clauses(clause, lemmas)
        return self.factor_literals(
            resolve_clauses(result, {x: denials[x] for x in result.literals if x in denials})
        )

    def _list_divisors(
        self, literal: PolynomialLiteral, others: Sequence[UnresolvedClause]
    ) -> list[tuple[PolynomialLiteral, fmpq_poly, UnresolvedClause]]:
        """Return literals to divide by: linear ones, nearest root first, then the vertex, then the others."""
        assignment = self.assignment
        value, derivative = assignment.point[assignment.variable], self.ring.get_polynomial(literal)
        divisors = [
            (divisor, univariate, source)
            for source in others
            for divisor, univariate in source.univariate.items()
            if univariate.degree() == assignment[divisor].degree
        ]
        divisors.sort(
            key=lambda d: (d[1].degree(), len(d[2].univariate), abs(d[1](value) / d[1][d[1].degree()]))
        )
        for _ in range(assignment[literal].degree - 1):
            derivative = derivative.compute_partial_derivative(assignment.variable)
        vertex = self.table.intern_polynomial(derivative, False)
        linear_count = sum(univariate.degree() == 1 for _, univariate, _ in divisors)
        divisors.insert(linear_count, (vertex, self._get_univariate(vertex), others[0]))
        return divisors

    def _explain_by_division(
        self, literal: PolynomialLiteral, others: Sequence[UnresolvedClause]
    ) -> PolynomialClause:
        """Return a lemma by which a false nonlinear `literal` implies false literals of lower degrees."""
        if self._is_reducible(literal):
            return self._explain_by_factors(literal)
        value, dividend = self.assignment.point[self.assignment.variable], self._get_univariate(literal)
        divisors = self._list_divisors(literal, others)
        for divisor, univariate, source in divisors:
            degree, remainder_value = univariate.degree(), (dividend % univariate)(value)
            if degree > dividend.degree() or literal.accepts_value(remainder_value):
                continue
            if remainder_value < dividend(value):
                continue
            if degree > 1 and [x for x, p in source.univariate.items() if x.accepts_value(p(value))] != [
                divisor
            ]:
                continue
            polynomial, division = self.ring.get_polynomial(divisor), self._divide_literal(literal, divisor)
            is_root = not univariate(value)
            if degree == 1 and is_root and any(divisor.opposite is other for other, _, _ in divisors):
                return self._explain_by_zero(literal, polynomial, division)
            is_positive = (
                self._evaluate_polynomial(division.quotient) <= 0 if is_root else univariate(value) > 0
            )
            sign = 1 if is_positive else -1
            lemma = build_identity(
                self.table,
                [*division.scale, (self.ring.get_polynomial(literal), literal.is_strict)],
                [(-division.remainder, not literal.is_strict)],
                [(polynomial * sign, divisor.is_strict and degree > 1), (division.quotient * -sign, False)],
            )
            if degree == 1:
                return lemma
            if is_positive:
                is_used = divisor.negation in lemma.literals
                return resolve_clauses(lemma, {divisor.negation: source.clause} if is_used else {})
        raise ProjectionFailure

    def linearize_clause(
        self, clause: PolynomialClause, others: Sequence[UnresolvedClause]
    ) -> PolynomialClause:
        """Return a consequence of a false `clause` that is false too, and has a lower degree."""
        clause = self.drop_vanishing_terms(clause)
        degree = max([self.assignment[x].degree for x in self._list_current_literals(clause)], default=0)
        for _ in range(2 * degree):
            nonlinear = [x for x in self._list_current_literals(clause) if self.assignment[x].degree > 1]
            lemmas = {literal: self._explain_by_division(literal, others) for literal in nonlinear}
            clause = self.drop_vanishing_terms(resolve_clauses(clause, lemmas))
        return self.factor_literals(clause)
