"""Rewriting of clauses by unit equations. Given the units, each clause keeps its models."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

from exactnets.trusted.kernel.circuit import MAX_DEGREE, Monomial

from .clauses import (
    IdentityClause,
    LiteralRing,
    PolynomialClause,
    PolynomialLiteral,
    PolynomialTooLarge,
    normalize_clause,
    resolve_clauses,
)
from .polynomials import Rational, RationalPolynomial
from .unit_bounds import UnitBounds


class UnitEquation(NamedTuple):
    """`literal` and its opposite both hold. `units` maps the negation of each to its unit clause."""

    literal: PolynomialLiteral
    units: dict[PolynomialLiteral, PolynomialClause]


class RewriteRule(NamedTuple):
    """An `equation` that is solved for the monomial `pivot`.

    If the pivot's coefficient is not constant, it is a multiple of the product of the positive `denominator`
    literals, by which a literal is multiplied to clear the fraction.
    """

    equation: UnitEquation
    pivot: Monomial
    denominator: Sequence[PolynomialLiteral] = ()


def find_equations(clauses: Iterable[PolynomialClause]) -> list[UnitEquation]:
    """Return the equations among the unit `clauses`, the simplest first."""
    units = {clause.literals[0]: clause for clause in clauses if len(clause.literals) == 1}
    equations = []
    for literal in list(units):
        if literal in units and not literal.is_strict and literal.opposite in units:
            pair = {side.negation: units.pop(side) for side in (literal, literal.opposite)}
            equations.append(UnitEquation(literal, pair))
    return sorted(equations, key=lambda equation: (equation.literal.degree, len(equation.literal.terms)))


class _Rewrite:
    """The identity: the product of `factors`, plus the `multiples` of equations, is `polynomial`."""

    def __init__(self, ring: LiteralRing, literal: PolynomialLiteral) -> None:
        self.ring, self.factors, self.polynomial = ring, [literal], ring.get_polynomial(literal)
        self.multiples: list[tuple[PolynomialLiteral, RationalPolynomial]] = []
        self.units: dict[PolynomialLiteral, PolynomialClause] = {}

    def _subtract_multiple(self, equation: UnitEquation, quotient: RationalPolynomial) -> None:
        self.polynomial -= quotient * self.ring.get_polynomial(equation.literal)
        self.multiples.append((equation.literal, -quotient))
        self.units |= equation.units
        self.ring.table.work += 1

    def apply_rule(self, rule: RewriteRule) -> None:
        """A rule whose pivot is a product applies only if it lowers the degree or the number of terms."""
        polynomial, zero = self.polynomial, self.ring.get_polynomial(rule.equation.literal)
        if not rule.denominator:
            quotient = polynomial.divide_by_equation(zero, rule.pivot)
            if len(rule.pivot) > 1:
                remainder = polynomial - quotient * zero
                if (remainder.degree, len(remainder)) >= (polynomial.degree, len(polynomial)):
                    return
            if quotient:
                self._subtract_multiple(rule.equation, quotient)
            return
        (variable,) = rule.pivot
        denominator = reduce(RationalPolynomial.__mul__, map(self.ring.get_polynomial, rule.denominator))
        coefficient = zero.collect_power(variable, 1)
        ratio = next(iter(denominator.terms.values())) / next(iter(coefficient.terms.values()))
        while quotient := self.polynomial.divide_by_variable(variable):
            self.factors += rule.denominator
            self.polynomial *= denominator
            self.multiples = [(equation, multiple * denominator) for equation, multiple in self.multiples]
            self._subtract_multiple(rule.equation, quotient * ratio)


class ClauseRewriter:
    """Applies `rules` in order, and cancels the variables that `bounds` make positive."""

    def __init__(self, ring: LiteralRing, bounds: UnitBounds, rules: Sequence[RewriteRule]) -> None:
        self.ring, self.bounds, self.rules = ring, bounds, rules
        self._lemmas: dict[PolynomialLiteral, PolynomialClause | bool] = {}

    def _cancel_positive_factors(
        self, polynomial: RationalPolynomial
    ) -> tuple[RationalPolynomial, list[PolynomialLiteral]]:
        """Return `polynomial` without the positive variables that divide it, and their literals."""
        if len(polynomial) < 2 or polynomial.degree < 2 or () in polynomial.terms:
            return polynomial, []
        positives = []
        for variable in sorted(reduce(and_, map(Counter, polynomial.terms)).elements()):
            if (positive := self.bounds.find_positive_literal(variable)) is not None:
                polynomial = polynomial.divide_by_variable(variable)
                positives.append(positive)
        return polynomial, positives

    def _rewrite_literal(self, literal: PolynomialLiteral) -> PolynomialClause | bool:
        """Return the lemma that `literal` implies its rewritten form; True if valid, False if unchanged."""
        variables, rewrite = literal.variables, None
        for rule in self.rules:
            if variables.issuperset(rule.pivot):
                rewrite = rewrite or _Rewrite(self.ring, literal)
                rewrite.apply_rule(rule)
                variables |= rule.equation.literal.variables
        if rewrite is None or not rewrite.multiples:
            return False
        degrees = [equation.degree + multiple.degree for equation, multiple in rewrite.multiples]
        if max(*degrees, sum([factor.degree for factor in rewrite.factors])) > MAX_DEGREE:
            raise PolynomialTooLarge
        polynomial, cancelled = self._cancel_positive_factors(rewrite.polynomial)
        rewritten = self.ring.table.intern_polynomial(polynomial, literal.is_strict)
        if polynomial.is_constant and rewritten.holds_at({}):
            return True
        products: list[tuple[Rational, list[PolynomialLiteral]]] = [(1, rewrite.factors)]
        if not polynomial.is_constant:
            products.append((polynomial.content, [rewritten.negation, *cancelled]))
        units = rewrite.units | {
            x.negation: self.bounds.prove_literal(x) for x in (*rewrite.factors[1:], *cancelled)
        }
        literals = dict.fromkeys([*[factors[0].negation for _, factors in products], *units])
        return resolve_clauses(IdentityClause(tuple(literals), products, rewrite.multiples), units)

    def rewrite_clauses(self, clauses: Iterable[PolynomialClause]) -> list[PolynomialClause]:
        """Return the rewritten `clauses`, without the valid ones. Raises `PolynomialTooLarge`."""
        rewritten = []
        for clause in clauses:
            sides = {}
            for literal in clause.literals:
                if literal not in self._lemmas:
                    self._lemmas[literal] = self._rewrite_literal(literal)
                if (lemma := self._lemmas[literal]) is True:
                    break
                if lemma is not False:
                    sides[literal] = lemma
            else:
                rewritten.append(normalize_clause(resolve_clauses(clause, sides)) if sides else clause)
        return list(filter(None, rewritten))
