"""Interleaved searches in several variable orders, since the order decides whether projection succeeds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from exactnets.prover.nra.clauses import (
    LiteralRing,
    LiteralTable,
    PolynomialClause,
    list_literals,
)
from exactnets.prover.nra.polynomials import RationalPoint
from exactnets.prover.proof.tasks import Task, interleave_tasks

from .solver import McsatSolver

ORDER_COUNT = 16
DELAY_PER_CLAUSE = 20  # work, between the starts of the first two searches
MIN_DELAY = 400
DELAY_GROWTH = 1.4


class VariableProfile(NamedTuple):
    """How a variable occurs. `partner_count` counts the other variables that it is multiplied by."""

    variable: int
    is_real: bool
    degree: int
    partner_count: int
    is_reciprocal: bool  # a real r with a literal such as r*z - 1
    is_scaled: bool  # an integer with a coefficient other than 1 or -1

    @property
    def is_linear(self) -> bool:
        return self.degree == 1 and not self.partner_count


# Sort keys, best first on the library's conditions. A later variable is eliminated sooner, so it should occur
# linearly. Integers come early, so that the literals that are left can be rounded. The third and fifth keys
# put a divisor b after its quotients, so that 0 < b*(p - q) < b leaves 0 < p - q < 1.
ORDER_KEYS: list[Callable[[VariableProfile], tuple[int, ...]]] = [
    lambda p: (p.is_real, not p.is_scaled, p.is_reciprocal, -p.degree, -p.partner_count, p.variable),
    lambda p: (-p.degree, p.is_real, p.variable),
    lambda p: (p.is_real, p.is_reciprocal, p.is_linear, -p.degree, p.partner_count, -p.variable),
    lambda p: (p.is_real, p.is_reciprocal, p.is_linear, p.variable),
    lambda p: (p.is_real, p.is_reciprocal, p.is_linear, -p.degree, -p.variable),
]


def _profile_variables(clauses: Sequence[PolynomialClause], integers: set[int]) -> list[VariableProfile]:
    degrees, partners = Counter[int](), defaultdict[int, set[int]](set)
    literals, reciprocals = list_literals(clauses), set[int]()
    for monomial in {monomial for literal in literals for monomial in literal.terms}:
        for variable in monomial:
            degrees[variable] = max(degrees[variable], monomial.count(variable))
            partners[variable].update(monomial)
    for literal in literals:
        monomials = [monomial for monomial in literal.terms if monomial]
        if () in literal.terms and all(len(m) > 1 and m[-1] == monomials[0][-1] for m in monomials):
            reciprocals.add(monomials[0][-1])
    scaled = {m[0] for x in literals for m, c in x.terms.items() if len(m) == 1 and abs(c) > 1} & integers
    reciprocals -= integers
    return [
        VariableProfile(v, v not in integers, degree, len(partners[v]) - 1, v in reciprocals, v in scaled)
        for v, degree in sorted(degrees.items())
    ]


def _generate_orders(profiles: Sequence[VariableProfile]) -> Iterator[list[VariableProfile]]:
    """Yield the orders of `ORDER_KEYS`, and then pseudo-random ones without end."""
    yield from (sorted(profiles, key=key) for key in ORDER_KEYS)
    random = Random(0)
    while True:
        ranks = {p: index + random.gauss(0, len(profiles) / 4) for index, p in enumerate(profiles)}
        yield sorted(profiles, key=lambda p: (p.is_real, -p.degree, ranks[p]))
        yield sorted(profiles, key=lambda p: (p.is_real, p.is_reciprocal, p.is_linear, random.random()))


def solve_by_mcsat(
    table: LiteralTable,
    clauses: Sequence[PolynomialClause],
    *,
    shared: list[PolynomialClause] | None = None,
    order_count: int = ORDER_COUNT,
    prefer_small: bool = False,
) -> Task[PolynomialClause | RationalPoint | None]:
    """Return the empty clause, a model, or None if the search fails in `order_count` orders.

    The searches exchange lemmas through `shared`, to which the caller may append too.
    """
    lemmas, clauses = (
        [] if shared is None else shared,
        sorted(clauses, key=lambda clause: len(clause.literals)),
    )
    profiles = _profile_variables(clauses, table.integers)
    ring, orders = LiteralRing(table, [p.variable for p in profiles]), _generate_orders(profiles)

    def run_search(index: int) -> Task[PolynomialClause | RationalPoint | None]:
        solver = McsatSolver(ring, [p.variable for p in next(orders)], lemmas, index, prefer_small)
        return (yield from solver.solve_clauses(clauses))

    delay = MIN_DELAY + DELAY_PER_CLAUSE * len(clauses)
    searches = [(run_search(i), delay * i * DELAY_GROWTH ** (i - 1)) for i in range(order_count)]
    return (yield from interleave_tasks(*searches))
