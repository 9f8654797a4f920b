"""Equisatisfiable simplification: unit propagation, substitution, and unconstrained variables."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flint import fmpq

from exactnets.trusted.kernel.circuit import Monomial

from .clauses import (
    LiteralRing,
    LiteralTable,
    PolynomialClause,
    PolynomialLiteral,
    collect_clause_variables,
    list_literals,
    resolve_clauses,
    satisfies_clauses,
)
from .polynomials import ZERO, RationalPoint, evaluate_terms, list_linear_variables
from .rewriting import ClauseRewriter, RewriteRule, UnitEquation, find_equations
from .unit_bounds import UnitBounds

MAX_PASSES = 100
MAX_DERIVATION_ROUNDS = 5
MAX_DENOMINATOR_TERMS = 2
MAX_CLEARED_TERMS = 60  # estimated, in one literal that is multiplied by a denominator
MAX_SUBSTITUTED_TERMS = 400  # estimated, in one literal
WORK_PER_LITERAL = 0.1


class DefinedVariable(NamedTuple):
    variable: int
    equation: PolynomialLiteral

    def assign_value(self, point: RationalPoint) -> None:
        at_zero, at_one = (
            evaluate_terms(self.equation.terms, point | {self.variable: x}) for x in (ZERO, fmpq(1))
        )
        point[self.variable] = at_zero / (at_zero - at_one)


class UnconstrainedVariable(NamedTuple):
    """Moving `variable` far enough in the direction `sign` satisfies all the `clauses` that read it."""

    variable: int
    sign: int
    clauses: list[PolynomialClause]

    def assign_value(self, point: RationalPoint) -> None:
        for clause in self.clauses:
            if not satisfies_clauses(point, [clause]):
                literal = next(literal for literal in clause.literals if self.variable in literal.variables)
                deficit = -evaluate_terms(literal.terms, point) / abs(literal.terms[self.variable,])
                point[self.variable] = point.get(self.variable, ZERO) + self.sign * (deficit.floor() + 1)


class ClauseSimplifier:
    """Simplifies normalized `clauses`. Each new clause is derived from the old ones.

    If they are found unsatisfiable, `clauses` is the empty clause alone. Raises `PolynomialTooLarge`.
    """

    def __init__(
        self, table: LiteralTable, clauses: Sequence[PolynomialClause], clear_fractions: bool = False
    ) -> None:
        self.table, self.clauses = table, list(clauses)
        self._bounds = UnitBounds(table)
        self._eliminated: list[DefinedVariable | UnconstrainedVariable] = []
        self._replaced_integers: set[int] = set()  # each occurs only in the equation that replaced it
        self._ring = LiteralRing(table, collect_clause_variables(clauses))
        remaining_rounds = MAX_DERIVATION_ROUNDS
        for _ in range(MAX_PASSES):
            self._propagate_units()
            if self.empty_clause is not None:
                break
            if self._drop_unconstrained() or self._substitute_equations():
                continue
            if clear_fractions and self._clear_fraction():
                continue
            if not remaining_rounds:
                break
            units = self._bounds.derive_units(list_literals(self.clauses))
            if not units:
                break
            self.clauses += units
            remaining_rounds -= 1
        else:
            self._propagate_units()

    @property
    def empty_clause(self) -> PolynomialClause | None:
        return self.clauses[0] if self.clauses and not self.clauses[0].literals else None

    def extend_model(self, point: RationalPoint) -> RationalPoint:
        """Return a model of the original clauses, given one of the simplified clauses."""
        extended = point.copy()
        for eliminated in reversed(self._eliminated):
            eliminated.assign_value(extended)
        return extended

    def _apply_units(self, clause: PolynomialClause) -> PolynomialClause | None:
        """Return `clause` without the literals that units contradict, or None if a unit implies it."""
        bounds = self._bounds
        self.table.work += WORK_PER_LITERAL * len(clause.literals)
        if any(map(bounds.implies_literal, clause.literals)):
            return None
        denied = [literal for literal in clause.literals if bounds.implies_literal(literal.negation)]
        return resolve_clauses(
            clause, {literal: bounds.prove_literal(literal.negation) for literal in denied}
        )

    def _propagate_units(self) -> None:
        self._bounds = UnitBounds(self.table)
        pending, has_new_unit = sorted(self.clauses, key=lambda clause: len(clause.literals) > 1), True
        while has_new_unit:
            remaining: dict[frozenset[PolynomialLiteral], PolynomialClause] = {}
            has_new_unit = False
            for clause in filter(None, map(self._apply_units, pending)):
                if not clause.literals:
                    self.clauses = [clause]
                    return
                if len(clause.literals) == 1:
                    self._bounds.add_unit(clause)
                    has_new_unit = bool(remaining)
                else:
                    remaining.setdefault(frozenset(clause.literals), clause)
            pending = list(remaining.values())
        self.clauses = [*self._bounds.units.values(), *pending]

    def _drop_unconstrained(self) -> bool:
        """Drop the clauses that an unconstrained variable can satisfy. Return whether there were any."""
        clause_count = len(self.clauses)
        while True:
            signs: dict[
                int, int
            ] = {}  # 0 for a variable that is multiplied, or has coefficients of both signs
            for literal in list_literals(self.clauses):
                for monomial, c in literal.terms.items():
                    sign = 0 if len(monomial) > 1 else 1 if c > 0 else -1
                    for variable in monomial:
                        if signs.setdefault(variable, sign) != sign:
                            signs[variable] = 0
            self.table.work += WORK_PER_LITERAL * len(self.clauses)
            unconstrained = {v: UnconstrainedVariable(v, sign, []) for v, sign in signs.items() if sign}
            if not unconstrained:
                return len(self.clauses) < clause_count
            kept = []
            for clause in self.clauses:
                if variables := collect_clause_variables([clause]) & unconstrained.keys():
                    unconstrained[min(variables)].clauses.append(clause)
                else:
                    kept.append(clause)
            self.clauses = kept
            self._eliminated += unconstrained.values()

    def _rewrite_clauses(
        self, clauses: Iterable[PolynomialClause], rules: Sequence[RewriteRule]
    ) -> list[PolynomialClause]:
        return ClauseRewriter(self._ring, self._bounds, rules).rewrite_clauses(clauses)

    def _select_variable(self, equation: PolynomialLiteral, exponents: dict[int, int]) -> int | None:
        """Return the variable to solve `equation` for. An integer's definition must be an integer."""
        candidates = [
            variable
            for variable in list_linear_variables(equation.terms)
            if variable not in self.table.integers
            or (equation.is_integer and abs(equation.terms[variable,]) == 1)
            if (len(equation.terms) - 1) ** exponents[variable] <= MAX_SUBSTITUTED_TERMS
        ]
        return max(candidates, key=lambda variable: (-exponents[variable], variable), default=None)

    def _substitute_equations(self) -> bool:
        """Eliminate the variables that unit equations define, or else reduce by the other equations.

        Return whether any clause changed.
        """
        equations = find_equations(self.clauses)
        exponents: dict[int, int] = {}  # the highest of each variable in a product; 0 if it is in none
        for monomial in {m for clause in self.clauses for literal in clause.literals for m in literal.terms}:
            for variable in monomial:
                exponent = monomial.count(variable) if len(monomial) > 1 else 0
                exponents[variable] = max(exponents.get(variable, 0), exponent)
        rules: list[RewriteRule] = []
        for original in equations:
            for equation in find_equations(self._rewrite_clauses(original.units.values(), rules)):
                if (pivot := self._select_variable(equation.literal, exponents)) is not None:
                    for other in equation.literal.variables:
                        exponents[other] = max(exponents[other], exponents[pivot])
                    rules.append(RewriteRule(equation, (pivot,)))
                    self._eliminated.append(DefinedVariable(pivot, equation.literal))
        if rules:
            self.clauses = self._rewrite_clauses(self.clauses, rules)
            return True
        return sum(map(self._reduce_by_equation, equations)) > 0

    def _find_fraction(self, equation: UnitEquation) -> RewriteRule | None:
        """Return a rule that solves `equation` for a real variable whose coefficient has a known sign."""
        terms = equation.literal.terms
        for variable in sorted(equation.literal.variables - self.table.integers, reverse=True):
            if all(monomial.count(variable) < 2 for monomial in terms):
                coefficient = {
                    tuple([v for v in m if v != variable]): c for m, c in terms.items() if variable in m
                }
                if any(coefficient) and (denominator := self._bounds.factor_into_positives(coefficient)):
                    sizes = [
                        len(literal.terms)
                        * len(terms) ** max(monomial.count(variable) for monomial in literal.terms)
                        for literal in list_literals(self.clauses)
                        if variable in literal.variables
                    ]
                    if max(sizes) <= MAX_CLEARED_TERMS and len(coefficient) <= MAX_DENOMINATOR_TERMS:
                        return RewriteRule(equation, (variable,), denominator)
        return None

    def _clear_fraction(self) -> bool:
        """Eliminate one variable that equals a fraction. Return whether there was one."""
        if (rule := next(filter(None, map(self._find_fraction, find_equations(self.clauses))), None)) is None:
            return False
        self.clauses = self._rewrite_clauses(self.clauses, [rule])
        self._eliminated.append(DefinedVariable(rule.pivot[0], rule.equation.literal))
        return True

    def _reduce_by_equation(self, equation: UnitEquation) -> bool:
        """Rewrite the other clauses by a nonlinear `equation` that stays, and return whether any changed.

        An equation such as 2*n = a*b replaces its integer n, and one such as r*z = 1 simplifies products.
        """
        terms, units = equation.literal.terms, list(equation.units.values())
        others = [clause for clause in self.clauses if clause not in units]
        if equation.literal.degree < 2 or len(others) + 2 != len(self.clauses):
            return False
        pivots: list[Monomial]
        if equation.literal.variables <= self.table.integers and (integers := list_linear_variables(terms)):
            if equation.literal.variables & self._replaced_integers - {integers[-1]}:
                return False
            self._replaced_integers.add(integers[-1])
            pivots = [(integers[-1],)]
        else:
            products = [monomial for monomial in terms if len(monomial) == equation.literal.degree]
            pivots = [m for m in products if set(m).difference(*[other for other in terms if other != m])]
        rewritten = self._rewrite_clauses(others, [RewriteRule(equation, pivot) for pivot in pivots])
        self.clauses = [*units, *rewritten]
        return rewritten != others
