"""Literals, and clauses that record their own derivation. Nothing here writes a proof step."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import gcd

from flint import fmpq

from exactnets.trusted.kernel.circuit import MAX_DEGREE, Monomial

from .polynomials import PolynomialRing, Rational, RationalPolynomial, evaluate_terms
from .positivstellensatz.derivations import SignCondition, SignRefutation

MAX_DERIVED_TERMS = 2000
WORK_PER_TERM = 0.5  # of a new literal

type IntegerTerms = dict[Monomial, int]
type PolynomialInequality = tuple[RationalPolynomial, bool]  # p >= 0, or p > 0 where the flag is set
type LinearKey = tuple[tuple[Monomial, int], ...]  # sorted terms, with no constant and no common factor


class PolynomialTooLarge(Exception):
    """A derivation needs a degree above the kernel's `MAX_DEGREE`, or more than `MAX_DERIVED_TERMS`."""


class PolynomialLiteral:
    """`terms >= 0`, or `terms > 0` if `is_strict`, with coprime coefficients. Instances are interned."""

    def __init__(self, table: LiteralTable, terms: IntegerTerms, is_strict: bool) -> None:
        self.table, self.terms, self.is_strict = table, terms, is_strict

    def __repr__(self) -> str:
        return f"{self.terms} {'>' if self.is_strict else '>='} 0"

    @cached_property
    def variables(self) -> frozenset[int]:
        return frozenset([variable for monomial in self.terms for variable in monomial])

    @cached_property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    @cached_property
    def negation(self) -> PolynomialLiteral:
        other = self.table.intern_literal(
            {monomial: -c for monomial, c in self.terms.items()}, not self.is_strict
        )
        other.negation = self
        return other

    @cached_property
    def opposite(self) -> PolynomialLiteral:
        """`-terms >= 0`, which together with a non-strict literal makes an equation."""
        return self.table.intern_literal(self.negation.terms, False)

    @cached_property
    def is_integer(self) -> bool:
        """Whether it is not constant, and each of its monomials is known to be an integer."""
        table = self.table
        if not self.degree or not self.variables <= table.integers:
            return False
        return self.degree == 1 or all(map(table.is_integer_monomial, self.terms))

    @cached_property
    def scale(self) -> int:
        """The common factor of the coefficients other than the constant."""
        return gcd(*[c for monomial, c in self.terms.items() if monomial])

    @cached_property
    def direction(self) -> LinearKey:
        scale = self.scale
        return tuple(sorted([(monomial, c // scale) for monomial, c in self.terms.items() if monomial]))

    @cached_property
    def lower_bound(self) -> tuple[fmpq, bool]:
        """The bound on `direction`, and `is_strict`. In one direction, a greater pair is tighter."""
        return fmpq(-self.terms.get((), 0), self.scale), self.is_strict

    @cached_property
    def rounded(self) -> PolynomialLiteral:
        """The literal with its bound rounded to an integer, where `is_integer` allows that."""
        if not self.is_integer or (self.scale == 1 and not self.is_strict):
            return self
        constant = (self.terms.get((), 0) - self.is_strict) // self.scale
        return self.table.intern_literal(dict(self.direction) | ({(): constant} if constant else {}), False)

    def accepts_value(self, value: fmpq) -> bool:
        """Return whether the literal holds where its polynomial has this value."""
        return not self.is_strict if not value else value.p > 0

    def holds_at(self, point: Mapping[int, fmpq]) -> bool:
        return self.accepts_value(evaluate_terms(self.terms, point))


class LiteralTable:
    """Interns the literals of one problem, and counts the work of all the engines that solve it.

    The kernel does not know that a product of integers is an integer. So a product counts as one only if it
    is among the `integer_products`, for which a premise says so, or with `assume_integer_products`.
    """

    def __init__(
        self, integer_products: Container[Monomial] = (), assume_integer_products: bool = False
    ) -> None:
        self.integers: set[int] = set()
        self.integer_products, self.assume_integer_products = integer_products, assume_integer_products
        self.work = 0.0
        self._literals: dict[tuple[frozenset[tuple[Monomial, int]], bool], PolynomialLiteral] = {}

    def is_integer_monomial(self, monomial: Monomial) -> bool:
        if not self.integers.issuperset(monomial):
            return False
        return len(monomial) < 2 or self.assume_integer_products or monomial in self.integer_products

    def intern_literal(self, terms: IntegerTerms, is_strict: bool) -> PolynomialLiteral:
        if (divisor := gcd(*terms.values())) > 1:
            terms = {monomial: c // divisor for monomial, c in terms.items()}
        key = frozenset(terms.items()), is_strict
        if (literal := self._literals.get(key)) is None:
            literal = self._literals[key] = PolynomialLiteral(self, terms, is_strict)
            self.work += WORK_PER_TERM * len(terms) * (1 + max(terms.values(), default=0).bit_length() / 256)
        return literal

    def intern_polynomial(self, polynomial: RationalPolynomial, is_strict: bool) -> PolynomialLiteral:
        self.work += WORK_PER_TERM * len(polynomial)
        if len(polynomial) > MAX_DERIVED_TERMS:
            raise PolynomialTooLarge
        return self.intern_literal(polynomial.primitive_terms, is_strict)

    def take_work(self) -> float:
        """Return the work done since the last call."""
        work, self.work = self.work, 0.0
        return work


class LiteralRing:
    """Converts each literal of `table` to a polynomial in `variables` only once."""

    def __init__(self, table: LiteralTable, variables: Iterable[int]) -> None:
        self.table, self._ring = table, PolynomialRing(variables)
        self._polynomials: dict[PolynomialLiteral, RationalPolynomial] = {}

    def get_variable(self, variable: int) -> RationalPolynomial:
        return self._ring.get_variable(variable)

    def get_polynomial(self, literal: PolynomialLiteral) -> RationalPolynomial:
        if (polynomial := self._polynomials.get(literal)) is None:
            polynomial = self._polynomials[literal] = self._ring.build_polynomial(literal.terms)
            polynomial.primitive_terms = literal.terms
        return polynomial


@dataclass(eq=False, slots=True)
class PolynomialClause:
    """A disjunction of `literals`. Each subclass is one reason why a clause holds."""

    literals: tuple[PolynomialLiteral, ...]


@dataclass(eq=False, slots=True)
class PremiseClause(PolynomialClause):
    """The premise of this `index`; for an equality, one of its two inequalities."""

    index: int


@dataclass(eq=False, slots=True)
class DisjunctionClause(PolynomialClause):
    """The premise of this `index`, a sum of step gates. `gates` gives the literal of each gate."""

    index: int
    gates: Mapping[int, PolynomialLiteral]


@dataclass(eq=False, slots=True)
class GateClause(PolynomialClause):
    """A part of the definition of `gate`. For a ReLU or a step, it follows once the gate's phase is split."""

    gate: int


@dataclass(eq=False, slots=True)
class AssumptionClause(PolynomialClause):
    """One literal, which is assumed until a `DischargedClause` denies it."""


@dataclass(eq=False, slots=True)
class DischargedClause(PolynomialClause):
    """The negations of the assumptions from which `refutation`, an empty clause, was derived."""

    refutation: PolynomialClause


@dataclass(eq=False, slots=True)
class IdentityClause(PolynomialClause):
    """The negations of literals that a polynomial identity contradicts.

    The weighted `products` of the literals and the `multiples` of equations add up to a negative constant, or
    to 0 with a product of strict literals. An equation is given by a literal whose opposite is assumed too.
    """

    products: Sequence[tuple[Rational, Sequence[PolynomialLiteral]]]
    multiples: Sequence[tuple[PolynomialLiteral, RationalPolynomial]] = ()


@dataclass(eq=False, slots=True)
class RoundingClause(PolynomialClause):
    """`loose` implies `loose.rounded`."""

    loose: PolynomialLiteral


@dataclass(eq=False, slots=True)
class PositivstellensatzClause(PolynomialClause):
    """The negations of the literals behind the `hypotheses` of a `refutation`."""

    refutation: SignRefutation
    hypotheses: Mapping[SignCondition, PolynomialLiteral]


@dataclass(eq=False, slots=True)
class ResolventClause(PolynomialClause):
    """`main`, resolved with the side clause of each pivot. A side may contain the pivots before its own."""

    main: PolynomialClause
    sides: Mapping[PolynomialLiteral, PolynomialClause]


def list_antecedents(clause: PolynomialClause) -> list[PolynomialClause]:
    if isinstance(clause, ResolventClause):
        return [clause.main, *clause.sides.values()]
    return [clause.refutation] if isinstance(clause, DischargedClause) else []


def list_leaves(root: PolynomialClause) -> list[PolynomialClause]:
    """Return the clauses without antecedents from which `root` is derived."""
    visited, pending, leaves = {root}, [root], []
    while pending:
        clause = pending.pop()
        if not (antecedents := list_antecedents(clause)):
            leaves.append(clause)
        for antecedent in antecedents:
            if antecedent not in visited:
                visited.add(antecedent)
                pending.append(antecedent)
    return leaves


def discharge_assumptions(refutation: PolynomialClause) -> DischargedClause:
    """Return the clause that denies the assumptions which the empty clause `refutation` uses.

    No assumption behind `refutation` may have been discharged already.
    """
    leaves = list_leaves(refutation)
    denied = [leaf.literals[0].negation for leaf in leaves if isinstance(leaf, AssumptionClause)]
    return DischargedClause(tuple(dict.fromkeys(denied)), refutation)


def build_identity(table: LiteralTable, *products: Sequence[PolynomialInequality]) -> IdentityClause:
    """Return the clause that some factor fails. The `products` sum to 0; one has only strict factors."""
    weighted = []
    for factors in products:
        weight, literals = fmpq(1), []
        for polynomial, is_strict in factors:
            weight *= polynomial.content
            if not polynomial.is_constant:
                literals.append(table.intern_polynomial(polynomial, is_strict))
        if sum([literal.degree for literal in literals]) > MAX_DEGREE:
            raise PolynomialTooLarge
        if weight and literals:
            weighted.append((weight, literals))
    negations = [literal.negation for _, literals in weighted for literal in literals]
    return IdentityClause(tuple(dict.fromkeys(negations)), weighted)


def build_farkas_clause(combination: Iterable[tuple[PolynomialLiteral, int]]) -> PolynomialClause:
    """Return the clause that some literal fails, where their `direction`s cancel under these multipliers.

    The bounds that contradict each other are those of the rounded literals.
    """
    pairs = list(combination)
    products = [(fmpq(multiplier, literal.rounded.scale), [literal.rounded]) for literal, multiplier in pairs]
    clause = IdentityClause(
        tuple(dict.fromkeys([literal.rounded.negation for literal, _ in pairs])), products
    )
    roundings = {x.rounded.negation: build_rounding(x) for x, _ in pairs if x.rounded is not x}
    return resolve_clauses(clause, roundings)


def build_rounding(loose: PolynomialLiteral) -> RoundingClause:
    return RoundingClause((loose.negation, loose.rounded), loose)


def resolve_clauses(
    main: PolynomialClause, sides: Mapping[PolynomialLiteral, PolynomialClause]
) -> PolynomialClause:
    """Replace each literal of `main` that is a key of `sides` by the rest of a clause with its negation."""
    if not sides:
        return main
    literals = [literal for literal in main.literals if literal not in sides]
    for pivot, side in sides.items():
        literals += [literal for literal in side.literals if literal is not pivot.negation]
    return ResolventClause(tuple(dict.fromkeys(literals)), main, sides)


def round_literals(clause: PolynomialClause) -> PolynomialClause:
    return resolve_clauses(clause, {x: build_rounding(x) for x in clause.literals if x.rounded is not x})


def normalize_clause(clause: PolynomialClause) -> PolynomialClause | None:
    """Return the clause with rounded and without constant literals, or None if a constant one is true."""
    if constants := [literal for literal in clause.literals if not literal.degree]:
        if any(literal.holds_at({}) for literal in constants):
            return None
        clause = resolve_clauses(clause, {x: IdentityClause((x.negation,), [(1, [x])]) for x in constants})
    return round_literals(clause)


def list_literals(clauses: Iterable[PolynomialClause]) -> list[PolynomialLiteral]:
    return list(dict.fromkeys([literal for clause in clauses for literal in clause.literals]))


def collect_clause_variables(clauses: Iterable[PolynomialClause]) -> set[int]:
    return set[int]().union(*[literal.variables for clause in clauses for literal in clause.literals])


def satisfies_clauses(point: Mapping[int, fmpq], clauses: Iterable[PolynomialClause]) -> bool:
    return all(any(literal.holds_at(point) for literal in clause.literals) for clause in clauses)
