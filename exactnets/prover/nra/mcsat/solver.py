"""Assign the variables in order, until every clause holds or the empty clause is derived.

Under the values of the earlier variables, a clause that is linear in the next one excludes an interval. If
the intervals cover the line, `projection` gives a clause that the earlier values violate, and the search
returns to its last variable. This is the generalised DPLL of McMillan, Kuehlmann and Sagiv.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from flint import fmpq, fmpq_poly

from exactnets.prover.nra.clauses import (
    LiteralRing,
    PolynomialClause,
    PolynomialLiteral,
    PolynomialTooLarge,
    build_rounding,
    resolve_clauses,
    round_literals,
    satisfies_clauses,
)
from exactnets.prover.nra.polynomials import RationalPoint, approximate_real_roots
from exactnets.prover.proof.tasks import Task

from .assignment import OrderedAssignment, OrderedLiteral
from .intervals import Endpoint, UnresolvedClause, cover_real_line, list_sample_values
from .projection import ConflictProjector, ProjectionFailure

MAX_LINEARIZATIONS = 40  # in one visit to a variable
# Values far apart satisfy no equation by accident, so a conflict's explanation covers the general case.
GENERIC_VALUES = (5, 60)
MAX_SUSPENDED_CLAUSES = 6
WORK_PER_CONFLICT = 6
WORK_PER_CLAUSE_VISIT = 0.15
WORK_PER_BRANCH = 100  # more than it costs, because branching on unbounded integers may never end


class LevelledClause(NamedTuple):
    """A clause with its literals below the level of its last variable, and those at that level."""

    clause: PolynomialClause
    earlier: list[OrderedLiteral]
    current: list[OrderedLiteral]


def _find_equation(
    clauses: Sequence[UnresolvedClause], assignment: OrderedAssignment
) -> tuple[PolynomialLiteral, dict[PolynomialLiteral, PolynomialClause]] | None:
    """Return a linear literal that two clauses force to 0, and the clause that denies each other sign."""
    forced: dict[PolynomialLiteral, PolynomialClause] = {}
    for clause, univariate in sorted(clauses, key=lambda source: len(source.clause.literals)):
        if len(univariate) == 1:
            ((literal, polynomial),) = univariate.items()
            if not literal.is_strict and assignment[literal].degree == polynomial.degree() == 1:
                forced.setdefault(literal, clause)
                if (opposite := literal.opposite) in forced:
                    return literal, {literal.negation: forced[literal], opposite.negation: forced[opposite]}
    return None


class McsatSolver:
    """One search in one `order`. Values are near 0 with `prefer_small`, and otherwise drawn from `seed`.

    `shared` holds lemmas, which this search and others append to.
    """

    def __init__(
        self,
        ring: LiteralRing,
        order: Sequence[int],
        shared: list[PolynomialClause],
        seed: int,
        prefer_small: bool,
    ) -> None:
        self.table, self.random, self.prefer_small = ring.table, Random(seed), prefer_small
        self.shared, self.imported_count = shared, 0
        point = {variable: fmpq(self._draw_value()) for variable in order}
        self.assignment = OrderedAssignment(order, point)
        self.projector = ConflictProjector(ring, self.assignment)
        self.clauses: list[list[LevelledClause]] = [[] for _ in order]  # by level
        self.dependent_levels: dict[int, set[int]] = {variable: set() for variable in order}
        self.unchecked_levels: set[int] = set()
        self.denials: dict[PolynomialLiteral, PolynomialClause] = {}  # the unit clause that denies a literal
        self.suspended: list[PolynomialClause] = []  # clauses that were dropped, because projection failed
        self.empty_clause: PolynomialClause | None = None

    def _draw_value(self) -> int:
        return 0 if self.prefer_small else self.random.randint(*GENERIC_VALUES)

    def _import_clauses(self) -> None:
        assignment = self.assignment
        for clause in self.shared[self.imported_count :]:
            if all(literal.variables <= assignment.levels.keys() for literal in clause.literals):
                assignment.level = min(assignment.level, self._add_clause(self._apply_units(clause)))
        self.imported_count = len(self.shared)

    def _apply_units(self, clause: PolynomialClause) -> PolynomialClause:
        return resolve_clauses(clause, {x: self.denials[x] for x in clause.literals if x in self.denials})

    def _learn_clause(self, clause: PolynomialClause) -> int:
        """Add a derived clause, and share it if it only excludes a case of the integers. Return its level."""
        clause = self._apply_units(round_literals(clause))
        if all(literal.is_integer and literal.degree == 1 for literal in clause.literals):
            self.shared.append(clause)
            self.imported_count += 1
        return self._add_clause(clause)

    def _add_clause(self, clause: PolynomialClause) -> int:
        """Add a clause, and return the level of its last variable."""
        if not clause.literals:
            self.empty_clause = clause
            return -1
        if len(clause.literals) == 1:
            self.denials[clause.literals[0].negation] = clause
        ordered = [self.assignment[literal] for literal in clause.literals]
        level = max([literal.level for literal in ordered])
        earlier, current = [x for x in ordered if x.level < level], [x for x in ordered if x.level == level]
        self.clauses[level].append(LevelledClause(clause, earlier, current))
        self.unchecked_levels.add(level)
        for literal in clause.literals:
            for variable in literal.variables:
                self.dependent_levels[variable].add(level)
        self.table.work += 0.2 * len(ordered)
        return level

    def _list_unresolved_clauses(self) -> list[UnresolvedClause]:
        assignment, unresolved = self.assignment, []
        polynomials: dict[OrderedLiteral, fmpq_poly] = {}
        for clause, earlier, current in self.clauses[assignment.level]:
            if not any(map(assignment.satisfies_literal, earlier)):
                univariate = {}
                for ordered in current:
                    if (polynomial := polynomials.get(ordered)) is None:
                        polynomial = polynomials[ordered] = ordered.substitute_earlier(assignment.point)
                    if polynomial.degree() < 1 and ordered.literal.accepts_value(polynomial[0]):
                        break
                    univariate[ordered.literal] = polynomial
                else:
                    unresolved.append(UnresolvedClause(clause, univariate))
        self.table.work += WORK_PER_CLAUSE_VISIT * (
            len(self.clauses[assignment.level]) + 4 * len(polynomials)
        )
        return unresolved

    def _list_candidates(
        self, gaps: Sequence[tuple[Endpoint, Endpoint]], nonlinear: Sequence[UnresolvedClause]
    ) -> list[fmpq]:
        roots = [
            x for source in nonlinear for p in source.univariate.values() for x in approximate_real_roots(p)
        ]
        self.table.work += 1 + 2 * len(roots)
        preferred = self._draw_value()
        values = [value for low, high in gaps for value in list_sample_values(low, high, roots, preferred)]
        if self.prefer_small:
            values.sort(key=lambda value: (value.q, abs(value), value < 0))
        if self.assignment.variable in self.table.integers:
            values.sort(key=lambda value: value.q != 1)
        return values

    def _suspend_clause(self, clause: PolynomialClause) -> None:
        """Go on without a clause that could not be projected. A refutation may not need it."""
        if len(self.suspended) == MAX_SUSPENDED_CLAUSES:
            raise ProjectionFailure
        self.suspended.append(clause)
        level = self.assignment.level
        self.clauses[level] = [other for other in self.clauses[level] if other.clause is not clause]

    def _assign_variable(self) -> int | None:
        """Assign the current variable, or learn a clause that earlier values violate and return its level."""
        assignment, projector = self.assignment, self.projector
        variable, point = assignment.variable, assignment.point
        previous = point[variable]
        for _ in range(MAX_LINEARIZATIONS):
            clauses, point[variable] = self._list_unresolved_clauses(), previous
            is_admissible = previous.q == 1 or variable not in self.table.integers
            if is_admissible and all(source.holds_at(previous) for source in clauses):
                return None
            self.unchecked_levels |= self.dependent_levels[variable]
            if (equation := _find_equation(clauses, assignment)) is not None:
                polynomial = assignment[equation[0]].substitute_earlier(point)
                root = point[variable] = -polynomial[0] / polynomial[1]
                if not (violated := [source.clause for source in clauses if not source.holds_at(root)]):
                    return None
                shortest = min(violated, key=lambda clause: len(clause.literals))
                return self._learn_clause(projector.substitute_equation(shortest, *equation))
            nonlinear = [source for source in clauses if not source.is_linear]
            cover, gaps = cover_real_line([source for source in clauses if source.is_linear])
            if not gaps:
                return self._learn_clause(projector.eliminate_cover(cover))
            candidates = self._list_candidates(gaps, nonlinear)
            for value in candidates:
                if all(source.holds_at(value) for source in nonlinear):
                    point[variable] = value
                    return None
            point[variable] = candidates[0]
            violated = [source.clause for source in nonlinear if not source.holds_at(candidates[0])]
            shortest = min(violated, key=lambda clause: len(clause.literals))
            try:
                lemma = projector.linearize_clause(shortest, clauses)
            except ProjectionFailure:
                self._suspend_clause(shortest)
                continue
            if (level := self._learn_clause(lemma)) < assignment.level:
                return level
        raise ProjectionFailure

    def _branch_on_integer(self) -> int | None:
        """Exclude the first fractional value of an integer variable, and return that variable's level."""
        for variable in self.assignment.order:
            if variable in self.table.integers and (value := self.assignment.point[variable]).q != 1:
                floor = int(value.floor())
                above = self.table.intern_literal({(variable,): 1} | ({(): -floor} if floor else {}), True)
                self.table.work += WORK_PER_BRANCH
                return self._add_clause(self._apply_units(build_rounding(above)))
        return None

    def solve_clauses(
        self, clauses: Sequence[PolynomialClause]
    ) -> Task[PolynomialClause | RationalPoint | None]:
        """Return the empty clause, a model, or None if a conflict could not be explained."""
        assignment = self.assignment
        for clause in clauses:
            self._add_clause(self._apply_units(clause))
        self._import_clauses()
        while self.empty_clause is None:
            if assignment.level == len(assignment.order):
                if (level := self._branch_on_integer()) is None:
                    return assignment.point if satisfies_clauses(assignment.point, self.suspended) else None
            elif assignment.level in self.unchecked_levels:
                try:
                    level = self._assign_variable()
                except ProjectionFailure, PolynomialTooLarge:
                    return None
            else:
                level = None
            if level is None:
                self.unchecked_levels.discard(assignment.level)
                assignment.fix_variable()
            else:
                assignment.level = level
                yield self.table.take_work() + WORK_PER_CONFLICT
                self._import_clauses()
        return self.empty_clause
