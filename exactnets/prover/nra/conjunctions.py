"""The engines for a conjunction: linear abstraction, model construction and Positivstellensatz."""

from collections.abc import Collection, Sequence

from exactnets.prover.proof.tasks import Task, interleave_tasks, scale_work
from exactnets.trusted.kernel.circuit import MAX_DEGREE

from .cdclt.solver import LinearSmtSolver
from .clauses import (
    LiteralRing,
    LiteralTable,
    PolynomialClause,
    PolynomialLiteral,
    PositivstellensatzClause,
    collect_clause_variables,
    resolve_clauses,
    satisfies_clauses,
)
from .mcsat.restarts import solve_by_mcsat
from .polynomials import RationalPoint
from .positivstellensatz.derivations import SignCondition, collect_conditions
from .positivstellensatz.refutation import refute_conditions
from .positivstellensatz.relaxation import RelaxationLimitExceeded, RelaxationSolver, extract_point

MAX_BRANCHES = 6  # on integers, before the other engines see a model of the abstraction
MAX_RESCANNED_CLAUSES = 400  # by those branches together
MCSAT_HEAD_START = 500
BRANCHING_WORK_WEIGHT = 2
POSITIVSTELLENSATZ_WORK_LIMITS = (500, 4_000, 16_000, 100_000, 800_000)

type Solution = PolynomialClause | RationalPoint  # the empty clause, or a model


class _ModelFound(Exception):
    def __init__(self, point: RationalPoint) -> None:
        self.point = point


def _is_model(table: LiteralTable, point: RationalPoint, clauses: Sequence[PolynomialClause]) -> bool:
    table.work += len(clauses) / 8
    is_integral = all(value.q == 1 for variable, value in point.items() if variable in table.integers)
    return is_integral and satisfies_clauses(point, clauses)


def _build_hypotheses(
    ring: LiteralRing, literals: Collection[PolynomialLiteral]
) -> dict[SignCondition, PolynomialLiteral]:
    """Return a sign condition for each of `literals`. Two opposite literals give one equality."""
    hypotheses = {}
    for literal in literals:
        relation = ">" if literal.is_strict else "=" if literal.opposite in literals else ">="
        if relation != "=" or literal.direction[-1][1] > 0:
            hypotheses[SignCondition(ring.get_polynomial(literal), relation)] = literal
    return hypotheses


def _solve_by_positivstellensatz(
    table: LiteralTable, units: Sequence[PolynomialClause]
) -> Task[Solution | None]:
    unit_of = {unit.literals[0]: unit for unit in units}
    hypotheses = _build_hypotheses(LiteralRing(table, collect_clause_variables(units)), unit_of)

    def check_point(point: RationalPoint) -> None:
        if _is_model(table, point, units):
            raise _ModelFound(point)

    for work_limit in POSITIVSTELLENSATZ_WORK_LIMITS:
        yield work_limit  # reported in advance, because this search cannot pause
        try:
            refutation = refute_conditions(RelaxationSolver(work_limit), list(hypotheses), check_point)
        except RelaxationLimitExceeded:
            continue
        except _ModelFound as found:
            return found.point
        except RecursionError:
            return None
        if refutation is None:
            return None
        conditions = collect_conditions(refutation)
        if max(condition.polynomial.degree for condition in conditions) > MAX_DEGREE:
            return None
        used = {condition: literal for condition, literal in hypotheses.items() if condition in conditions}
        literals = [
            *used.values(),
            *[x.opposite for condition, x in used.items() if condition.relation == "="],
        ]
        clause = PositivstellensatzClause(tuple([literal.negation for literal in literals]), refutation, used)
        return resolve_clauses(clause, {literal.negation: unit_of[literal] for literal in literals})
    return None


def solve_abstraction(
    solver: LinearSmtSolver, clauses: Sequence[PolynomialClause], min_branches: int = 0
) -> Task[Solution | None]:
    """Solve the linear abstraction. Return None if its model does not satisfy the `clauses` themselves."""
    max_branches = min(MAX_BRANCHES, MAX_RESCANNED_CLAUSES // (len(clauses) + 1))
    values = yield from solver.find_model(max(min_branches, max_branches))
    if isinstance(values, PolynomialClause):
        return values
    point = extract_point(values)
    return point if _is_model(solver.table, point, clauses) else None


def _branch_on_integers(
    solver: LinearSmtSolver, clauses: Sequence[PolynomialClause]
) -> Task[Solution | None]:
    """Continue on the linear abstraction for as long as its model gives an integer a fractional value."""
    while solver.has_fractional_value():
        if (solution := (yield from solve_abstraction(solver, clauses, 1))) is not None:
            return solution
    return None


def solve_conjunction(table: LiteralTable, units: Sequence[PolynomialClause]) -> Task[Solution | None]:
    """Return the empty clause, a model of the unit clauses `units`, or None if every engine gives up."""
    solver = LinearSmtSolver(table, units)
    if (solution := (yield from solve_abstraction(solver, units))) is not None:
        return solution
    return (
        yield from interleave_tasks(
            (solve_by_mcsat(table, units), 0),
            (scale_work(_branch_on_integers(solver, units), BRANCHING_WORK_WEIGHT), MCSAT_HEAD_START),
            (_solve_by_positivstellensatz(table, units), MCSAT_HEAD_START),
        )
    )
