"""The SAT solver, extended by a simplex check after each propagation, and by branching on integers.

Decisions follow the simplex's model: only a clause that the model violates is decided on. So premises that
the conflict does not involve stay unassigned, and a restart loses little.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from flint import fmpq

from exactnets.prover.cdcl.sat_solver import SatClause, SatSolver
from exactnets.prover.nra.clauses import (
    LinearKey,
    LiteralTable,
    PolynomialClause,
    PolynomialLiteral,
    ResolventClause,
    build_farkas_clause,
    build_rounding,
)
from exactnets.prover.nra.polynomials import ZERO
from exactnets.prover.proof.tasks import Task
from exactnets.trusted.kernel.circuit import Monomial
from exactnets.trusted.kernel.forms import Row

from .bounded_simplex import BoundedSimplex, VariableBound
from .lattices import list_fixed_integer_rows

OPERATIONS_PER_WORK_UNIT = 120  # of the simplex
WORK_PER_LITERAL = 0.1  # that is asserted or evaluated
WORK_PER_ATOM = 0.8
WORK_PER_BRANCH = 20
LATTICE_PERIOD = 2  # one branch in so many is on a combination of integers


class _InputClause(SatClause):
    __slots__ = ("source",)

    def __init__(self, literals: list[int], source: PolynomialClause) -> None:
        super().__init__(literals)
        self.source = source


class _TheoryClause(SatClause):
    """The negations of bounds whose sum under `multipliers` is absurd."""

    __slots__ = ("multipliers",)

    def __init__(self, multipliers: dict[int, int]) -> None:
        super().__init__([literal ^ 1 for literal in multipliers])
        self.multipliers = multipliers


class LinearSmtSolver(SatSolver):
    """Decides clauses with each monomial taken as a variable. Clauses may be added between searches."""

    def __init__(self, table: LiteralTable, clauses: Iterable[PolynomialClause]) -> None:
        super().__init__()
        self.table, self.simplex = table, BoundedSimplex()
        self.columns: dict[Monomial, int] = {}  # the simplex variable of each monomial
        self._slacks: dict[LinearKey, int] = {}
        self._literals: list[PolynomialLiteral] = []  # by SAT literal
        self._indices: dict[PolynomialLiteral, int] = {}
        self._bounds: list[VariableBound] = []  # by SAT literal
        self._bounds_by_side: defaultdict[int, list[VariableBound]] = defaultdict(list)
        self._clauses: dict[SatClause, None] = {}  # input disjunctions, the most recently useful last
        self._unscanned: list[SatClause] = []
        self._translations: dict[SatClause, PolynomialClause] = {}
        self._branch_count = 0
        for clause in clauses:
            self.add_polynomial_clause(clause)

    def _get_column(self, monomial: Monomial) -> int:
        if monomial not in self.columns:
            self.columns[monomial] = self.simplex.add_variable(ZERO)
        return self.columns[monomial]

    def _register_literal(self, literal: PolynomialLiteral) -> int:
        if literal not in self._indices:
            sign = 1 if literal.direction[-1][1] > 0 else -1
            direction = literal.direction if sign > 0 else literal.negation.direction
            if len(direction) == 1:
                variable = self._get_column(direction[0][0])
            elif not (variable := self._slacks.get(direction, 0)):
                row = {self._get_column(monomial): c for monomial, c in direction}
                variable = self._slacks[direction] = self.simplex.add_slack(row)
            for signed, side in ((literal, sign * variable), (literal.negation, -sign * variable)):
                index = self._indices[signed] = len(self._literals)
                self._literals.append(signed)
                self._bounds.append(bound := VariableBound(side, *signed.rounded.lower_bound, index))
                self._bounds_by_side[side].append(bound)
            self.table.work += WORK_PER_ATOM
        return self._indices[literal]

    def add_polynomial_clause(self, clause: PolynomialClause) -> None:
        """Add a normalized clause that is not empty."""
        converted = _InputClause([self._register_literal(literal) for literal in clause.literals], clause)
        self.add_clause(converted)
        if len(clause.literals) > 1:
            self._clauses[converted] = None

    def _assert_bound(self, position: int) -> SatClause | None:
        """Pass the literal at `position` to the simplex, and assign the weaker bounds on its variable."""
        bound = self._bounds[literal := self.trail[position]]
        strength, current = (bound.value, bound.is_strict), self.simplex.bounds.get(bound.side)
        if current is not None and (current.value, current.is_strict) >= strength:
            return None
        for other in self._bounds_by_side[bound.side]:
            if other.tag not in self.assignment and (other.value, other.is_strict) <= strength:
                reason = _TheoryClause({literal: 1, other.tag ^ 1: 1})
                if other.tag ^ 1 in self.assignment:
                    return reason
                self._assign_literal(other.tag, reason)
        self.simplex.assert_bound(bound, position)
        return None

    def _propagate_units(self, start: int) -> SatClause | None:
        self.simplex.retract_bounds(start)
        while start < len(self.trail):
            if (conflict := super()._propagate_units(start)) is not None:
                return conflict
            end = len(self.trail)
            self.table.work += 3 * WORK_PER_LITERAL * (end - start)
            for position in range(start, end):
                if (conflict := self._assert_bound(position)) is not None:
                    return conflict
            start = end
        bounds = self.simplex.find_conflict()
        self.table.work += 0.5 + self.simplex.operation_count / OPERATIONS_PER_WORK_UNIT
        self.simplex.operation_count = 0
        return (
            None if bounds is None else _TheoryClause({bound.tag: multiplier for bound, multiplier in bounds})
        )

    def _analyze_conflict(self, conflict: SatClause) -> SatClause:
        learned = super()._analyze_conflict(conflict)
        useful = [clause for clause, _ in learned.chain]
        useful += [reason for literal in learned.literals if (reason := self.assignment[literal ^ 1][2])]
        for clause in useful:
            if clause in self._clauses:
                self._clauses[clause] = self._clauses.pop(clause)
        self._unscanned = []
        return learned

    def _holds_in_model(self, literal: int) -> bool:
        """Return whether the simplex's values satisfy the literal, once it is rounded."""
        bound = self._bounds[literal]
        value = self.simplex.get_value(abs(bound.side))
        if bound.side < 0:
            value = -value
        self.table.work += WORK_PER_LITERAL
        return value > bound.value if bound.is_strict else value >= bound.value

    def _find_violated_clause(self) -> list[int] | None:
        """Return the unassigned literals of a clause that the model violates, resuming the last scan."""
        assignment = self.assignment
        for is_resumed in (True, False):
            if not is_resumed:
                self._unscanned = list(self._clauses)
                self.table.work += len(self._clauses) / 50
            while self._unscanned:
                literals = self._unscanned.pop().literals
                if assignment.keys().isdisjoint(literals):
                    unassigned = [literal for literal in literals if literal ^ 1 not in assignment]
                    if not any(map(self._holds_in_model, unassigned)):
                        return unassigned
        return None

    def _make_decision(self) -> bool:
        if (literals := self._find_violated_clause()) is None:
            return False
        self.level_starts.append(len(self.trail))
        self._assign_literal(
            max(literals, key=lambda x: (self.saved_phases.get(x >> 1) == x, self.activity[x >> 1], x)), None
        )
        return True

    def _evaluate_row(self, row: Row) -> fmpq:
        return sum([self.simplex.values[column] * c for column, c in row.items()], ZERO)

    def _select_branch(self, integers: Mapping[int, Monomial]) -> Row | None:
        """Return an integer combination of the `integers` columns whose value is fractional, or None."""
        simplex = self.simplex
        fractional = [{column: 1} for column in integers if simplex.values[column].q != 1]
        if not fractional:
            return None
        self._branch_count += 1
        if self._branch_count % LATTICE_PERIOD == 0:
            sides = {bound.side for bound in simplex.list_tight_bounds()}
            for variables in ({side for side in sides if side > 0 and -side in sides}, set(map(abs, sides))):
                rows = [simplex.definitions.get(variable, {variable: 1}) for variable in sorted(variables)]
                self.table.work += len(rows) ** 2 / 20
                if fixed := [
                    r for r in list_fixed_integer_rows(rows, integers) if self._evaluate_row(r).q != 1
                ]:
                    return min(fixed, key=lambda row: sum(map(abs, row.values())))
        return fractional[self._branch_count // LATTICE_PERIOD % len(fractional)]

    def _branch_on_integers(self) -> bool:
        """Add a clause that excludes a fractional value. Return False if there is none."""
        integers = {column: m for m, column in self.columns.items() if self.table.is_integer_monomial(m)}
        if (row := self._select_branch(integers)) is None:
            return False
        floor = int(self._evaluate_row(row).floor())
        terms = {integers[column]: c for column, c in row.items()} | ({(): -floor} if floor else {})
        clause = build_rounding(self.table.intern_literal(terms, True))
        self.add_polynomial_clause(clause)
        toward_zero = self._indices[clause.literals[floor < 0]]
        self.saved_phases[toward_zero >> 1] = toward_zero
        self.table.work += WORK_PER_BRANCH
        return True

    def has_fractional_value(self) -> bool:
        """Return whether the latest model gives an integer monomial a fractional value."""
        values, is_integer = self.simplex.values, self.table.is_integer_monomial
        return any(
            values[column].q != 1 and is_integer(monomial) for monomial, column in self.columns.items()
        )

    def _translate_clause(self, root: SatClause) -> PolynomialClause:
        """Return the SAT solver's clause with its derivation."""
        translations, pending, literals = self._translations, [root], self._literals
        while pending:
            if (clause := pending[-1]) in translations:
                pending.pop()
            elif isinstance(clause, _InputClause):
                translations[clause] = clause.source
            elif isinstance(clause, _TheoryClause):
                translations[clause] = build_farkas_clause(
                    (literals[x], m) for x, m in clause.multipliers.items()
                )
            elif missing := [reason for reason, _ in clause.chain if reason not in translations]:
                pending += missing
            else:
                sides = {literals[x ^ 1]: translations[reason] for reason, x in clause.chain if x is not None}
                disjuncts = tuple([literals[x] for x in clause.literals])
                translations[clause] = ResolventClause(disjuncts, translations[clause.chain[-1][0]], sides)
        return translations[root]

    def find_model(self, max_branches: int) -> Task[PolynomialClause | dict[Monomial, fmpq]]:
        """Return the empty clause, or values of the monomials that satisfy all clauses.

        After `max_branches` on integers, the values of integers may be fractional.
        """
        last_branch = self._branch_count + max_branches
        while True:
            self._unscanned, search = [], self.solve_assuming(())
            try:
                while True:
                    yield next(search) + self.table.take_work()
            except StopIteration as stop:
                if stop.value is not None:
                    return self._translate_clause(stop.value)
            if self._branch_count == last_branch or not self._branch_on_integers():
                return {monomial: self.simplex.values[column] for monomial, column in self.columns.items()}

    def select_implicant(self, clauses: Sequence[PolynomialClause]) -> list[PolynomialLiteral]:
        """Return few literals that hold in the latest model, and satisfy each of the added `clauses`."""
        selected: dict[PolynomialLiteral, None] = {}
        for clause in sorted(clauses, key=lambda clause: len(clause.literals)):
            if selected.keys().isdisjoint(clause.literals):
                true = [
                    literal for literal in clause.literals if self._holds_in_model(self._indices[literal])
                ]
                selected[min(true, key=lambda x: (self._indices[x] not in self.assignment, x.degree))] = None
        return list(selected)
