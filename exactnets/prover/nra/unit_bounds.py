"""The tightest unit clause in each direction, and the units that follow from them by signs of factors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from math import gcd

from exactnets.trusted.kernel.circuit import MAX_DEGREE, Monomial

from .clauses import (
    IdentityClause,
    IntegerTerms,
    LinearKey,
    LiteralTable,
    PolynomialClause,
    PolynomialLiteral,
    build_farkas_clause,
    resolve_clauses,
    round_literals,
)
from .polynomials import PolynomialRing, RationalPolynomial

MAX_PAIRS_PER_KEY = 16  # of units whose sum is a multiple of one variable

type WeightedLiterals = Sequence[tuple[int, PolynomialLiteral]]


def _divide_monomial(monomial: Monomial, variable: int) -> Monomial:
    index = monomial.index(variable)
    return monomial[:index] + monomial[index + 1 :]


def _add_literals(summands: WeightedLiterals) -> IntegerTerms:
    total: IntegerTerms = defaultdict(int)
    for weight, literal in summands:
        for monomial, c in literal.terms.items():
            total[monomial] += weight * c
    return {monomial: c for monomial, c in total.items() if c}


class UnitBounds:
    def __init__(self, table: LiteralTable) -> None:
        self.table = table
        self.units: dict[LinearKey, PolynomialClause] = {}

    def add_unit(self, unit: PolynomialClause) -> None:
        """Add a unit clause that the others do not imply."""
        self.units[unit.literals[0].direction] = unit

    def implies_literal(self, literal: PolynomialLiteral) -> bool:
        """Return whether the unit in the direction of `literal` is at least as tight."""
        unit = self.units.get(literal.direction)
        return unit is not None and unit.literals[0].lower_bound >= literal.lower_bound

    def prove_literal(self, literal: PolynomialLiteral) -> PolynomialClause:
        """Return the unit clause of an implied `literal`."""
        unit = self.units[literal.direction]
        if (bound := unit.literals[0]) is literal:
            return unit
        return resolve_clauses(
            build_farkas_clause([(bound, 1), (literal.negation, 1)]), {bound.negation: unit}
        )

    def _derive_unit(
        self,
        conclusion: PolynomialLiteral,
        products: Sequence[tuple[int, Sequence[PolynomialLiteral]]],
        multiples: Sequence[tuple[PolynomialLiteral, RationalPolynomial]] = (),
    ) -> PolynomialClause:
        """Return the rounded unit of `conclusion`, by an identity in its negation and in implied literals."""
        factors = dict.fromkeys([literal for _, literals in products for literal in literals])
        factors |= dict.fromkeys(
            [side for equation, _ in multiples for side in (equation, equation.opposite)]
        )
        identity = IdentityClause(tuple([literal.negation for literal in factors]), products, multiples)
        sides = {x.negation: self.prove_literal(x) for x in factors if x is not conclusion.negation}
        return round_literals(resolve_clauses(identity, sides))

    def find_positive_literal(self, variable: int) -> PolynomialLiteral | None:
        """Return the literal `variable` > 0 if a unit implies it."""
        literal = self.table.intern_literal({(variable,): 1}, True)
        return literal if self.implies_literal(literal) else None

    def factor_into_positives(self, terms: IntegerTerms) -> list[PolynomialLiteral]:
        """Return implied strict literals whose product is a multiple of `terms`; empty if none are found."""
        literal = self.table.intern_literal(terms, True)
        for signed in (literal, self.table.intern_literal(literal.negation.terms, True)):
            if self.implies_literal(signed):
                return [signed]
        factors = [self.find_positive_literal(v) for v in next(iter(terms))] if len(terms) == 1 else []
        return [factor for factor in factors if factor] if all(factors) else []

    def _generate_sums(self, variable: int) -> Iterator[WeightedLiterals]:
        """Yield the units, and sums of two, whose non-constant terms are all multiples of `variable`."""
        groups: defaultdict[LinearKey, list[tuple[int, PolynomialLiteral]]] = defaultdict(list)
        for unit in self.units.values():
            if variable in (literal := unit.literals[0]).variables or literal.degree == 1:
                rest = [(m, c) for m, c in literal.direction if variable not in m]
                scale = gcd(*[c for _, c in rest])
                groups[tuple([(m, c // scale) for m, c in rest])].append((scale * literal.scale, literal))
        self.table.work += len(self.units) / 10
        for key, group in groups.items():
            if not key:
                yield from ([(1, literal)] for _, literal in group if literal.degree > 1)
            elif key[0][1] > 0:
                pairs = product(group, groups.get(tuple([(m, -c) for m, c in key]), ()))
                nonlinear = ([(b, f), (a, g)] for (a, f), (b, g) in pairs if f.degree > 1 or g.degree > 1)
                yield from islice(nonlinear, MAX_PAIRS_PER_KEY)

    def _cancel_factor(self, variable: int, positive: PolynomialLiteral) -> Iterator[PolynomialClause]:
        """From b*t >= k for the `positive` variable b and a constant k >= 0, yield the sign of t.

        For an integer t, rounding then gives t >= 1. This is what makes quotients and remainders unique.
        """
        for summands in self._generate_sums(variable):
            total = _add_literals(summands)
            constant = total.pop((), 0)
            quotient = {_divide_monomial(monomial, variable): c for monomial, c in total.items()}
            self.table.work += 0.5
            if constant > 0 or not any(quotient):
                continue
            is_strict = constant < 0 or any(literal.is_strict for _, literal in summands)
            sign = self.table.intern_literal(quotient, is_strict)
            if (sign.is_integer or len(quotient) == 1) and not self.implies_literal(sign.rounded):
                products = [(weight, [literal]) for weight, literal in summands]
                yield self._derive_unit(
                    sign, [*products, (gcd(*quotient.values()), [positive, sign.negation])]
                )

    def _derive_equal_reciprocals(self) -> list[PolynomialClause]:
        """From r*z = c and s*z = c with a constant c other than 0, return the two units of r = s."""
        reciprocals: dict[frozenset[tuple[Monomial, int]], tuple[int, PolynomialLiteral]] = {}
        units = []
        for unit in self.units.values():
            literal = unit.literals[0]
            if (
                not 2 <= literal.degree < MAX_DEGREE
                or literal.terms.get((), 0) >= 0
                or not self.implies_literal(literal.opposite)
            ):
                continue
            for variable in sorted(literal.variables.intersection(*filter(None, literal.terms))):
                key = frozenset(
                    [(m and _divide_monomial(m, variable) + (0,), c) for m, c in literal.terms.items()]
                )
                other, other_literal = reciprocals.setdefault(key, (variable, literal))
                if other != variable and other_literal is not literal:
                    units += [self._order_reciprocals(variable, literal, other, other_literal)]
                    units += [self._order_reciprocals(other, other_literal, variable, literal)]
        return units

    def _order_reciprocals(
        self, r: int, r_equation: PolynomialLiteral, s: int, s_equation: PolynomialLiteral
    ) -> PolynomialClause:
        """Return the unit r >= s, since s*(r*z - c) - r*(s*z - c) = c*(r - s)."""
        ring = PolynomialRing([r, s])
        conclusion = self.table.intern_literal({(r,): 1, (s,): -1}, False)
        multiples = [(r_equation, ring.get_variable(s)), (s_equation, -ring.get_variable(r))]
        return self._derive_unit(conclusion, [(-r_equation.terms[()], [conclusion.negation])], multiples)

    def _derive_signs(self, literals: Iterable[PolynomialLiteral]) -> list[PolynomialClause]:
        """Return new units: signs of cofactors, and the signs of the products that `literals` bound alone."""
        multiplied, signs = set[int](), []
        for literal in literals:
            if literal.degree > 1:
                multiplied.update(*[monomial for monomial in literal.terms if len(monomial) > 1])
                if len(literal.direction) == 1:
                    sign = self.table.intern_literal({literal.direction[0][0]: 1}, True)
                    if len(factors := self.factor_into_positives(sign.terms)) > 1:
                        signs.append(self._derive_unit(sign, [(1, factors), (1, [sign.negation])]))
        for variable in sorted(multiplied):
            if (positive := self.find_positive_literal(variable)) is not None:
                signs += self._cancel_factor(variable, positive)
        return signs

    def _derive_cuts(self) -> Iterator[PolynomialClause]:
        """Yield each sum of two units that cancels a monomial, reads only integers, and gains by rounding."""
        table, occurrences = self.table, defaultdict[tuple[Monomial, bool], list[PolynomialLiteral]](list)
        for unit in self.units.values():
            if len((literal := unit.literals[0]).direction) > 1 and literal.variables & table.integers:
                for monomial, c in literal.direction:
                    occurrences[monomial, c > 0].append(literal)
        for (monomial, is_lower), lowers in occurrences.items():
            uppers = occurrences.get((monomial, False), ()) if is_lower else ()
            for lower, upper in islice(product(lowers, uppers), MAX_PAIRS_PER_KEY):
                summands = [(-upper.terms[monomial], lower), (lower.terms[monomial], upper)]
                total, is_strict = _add_literals(summands), lower.is_strict or upper.is_strict
                table.work += 0.3
                scale = gcd(*[c for other, c in total.items() if other])
                if (
                    scale
                    and (is_strict or total.get((), 0) % scale)
                    and all(map(table.is_integer_monomial, total))
                ):
                    cut = table.intern_literal(total, is_strict)
                    if not self.implies_literal(cut.rounded):
                        products = [(weight, [literal]) for weight, literal in summands]
                        yield self._derive_unit(cut, [*products, (gcd(*total.values()), [cut.negation])])

    def derive_units(self, literals: Iterable[PolynomialLiteral]) -> list[PolynomialClause]:
        """Return units that follow from several others. `literals` are those of all clauses."""
        return self._derive_equal_reciprocals() or [*self._derive_signs(literals), *self._derive_cuts()]
