"""The order in which the engines work on a set of clauses.

A case analysis starts. Clause learning solves the linear abstraction, which refutes most verification
conditions. Otherwise its model selects one literal of each clause, and that conjunction is simplified and
solved, which usually gives a model if there is one. After that, the case analysis is interleaved with model
construction on all the clauses.
"""

from collections.abc import Callable, Sequence
from functools import partial

from exactnets.prover.proof.tasks import Task, interleave_tasks, limit_work, scale_work

from .cdclt.solver import LinearSmtSolver
from .clauses import (
    AssumptionClause,
    LiteralTable,
    PolynomialClause,
    PolynomialTooLarge,
    discharge_assumptions,
    round_literals,
)
from .conjunctions import Solution, solve_abstraction, solve_conjunction
from .mcsat.restarts import solve_by_mcsat
from .preprocessing import ClauseSimplifier

FIRST_CASE_MIN_WORK, FIRST_CASE_WORK_PER_CLAUSE = 600, 25  # after which model construction starts anyway
MCSAT_HEAD_START_PER_CLAUSE = 30
CASES_WORK_WEIGHT = 1.5
SMALL_MODEL_ORDER_COUNT = 3
SMALL_MODEL_WORK_LIMIT = 4000

type Engine = Callable[[LiteralTable, Sequence[PolynomialClause]], Task[Solution | None]]


def _solve_simplified(
    table: LiteralTable, clauses: Sequence[PolynomialClause], engine: Engine, clear_fractions: bool = False
) -> Task[Solution | None]:
    try:
        simplifier = ClauseSimplifier(table, clauses, clear_fractions)
    except PolynomialTooLarge:
        return (yield from engine(table, clauses))
    yield table.take_work()
    if simplifier.empty_clause is not None:
        return simplifier.empty_clause
    solution = yield from engine(table, simplifier.clauses)
    return simplifier.extend_model(solution) if isinstance(solution, dict) else solution


def _solve_by_cases(
    table: LiteralTable, clauses: Sequence[PolynomialClause], lemmas: list[PolynomialClause]
) -> Task[Solution | None]:
    """Refute one implicant of `clauses` after another. Each adds to `lemmas`, as other engines may."""
    solver, imported_count = LinearSmtSolver(table, clauses), 0
    while True:
        for lemma in lemmas[imported_count:]:
            if not lemma.literals:
                return lemma
            solver.add_polynomial_clause(lemma)
        imported_count = len(lemmas)
        if (solution := (yield from solve_abstraction(solver, clauses))) is not None:
            return solution
        assumptions = [AssumptionClause((literal,)) for literal in solver.select_implicant(clauses)]
        solution = yield from _solve_simplified(table, assumptions, solve_conjunction, clear_fractions=True)
        if not isinstance(solution, PolynomialClause):
            return solution
        lemmas.append(round_literals(discharge_assumptions(solution)))
        yield table.take_work()


def solve_clauses(
    table: LiteralTable, clauses: Sequence[PolynomialClause], prefer_small: bool = False
) -> Task[Solution | None]:
    """Return the empty clause, a model, or None if every engine gives up. The search may not terminate."""
    if empty_clause := next((clause for clause in clauses if not clause.literals), None):
        return empty_clause
    if prefer_small:
        search = solve_by_mcsat(table, clauses, order_count=SMALL_MODEL_ORDER_COUNT, prefer_small=True)
        if (solution := (yield from limit_work(search, SMALL_MODEL_WORK_LIMIT))) is not None:
            return solution
    lemmas: list[PolynomialClause] = []
    by_cases = _solve_by_cases(table, clauses, lemmas)
    allowance: float = FIRST_CASE_MIN_WORK + FIRST_CASE_WORK_PER_CLAUSE * len(clauses)
    try:
        while allowance > 0 and not lemmas:
            allowance -= (work := next(by_cases))
            yield work
    except StopIteration as stop:
        first_solution: Solution | None = stop.value
        if first_solution is not None:
            return first_solution
    by_mcsat = _solve_simplified(table, clauses, partial(solve_by_mcsat, shared=lemmas))
    head_start = MCSAT_HEAD_START_PER_CLAUSE * len(clauses)
    return (yield from interleave_tasks((by_mcsat, 0), (scale_work(by_cases, CASES_WORK_WEIGHT), head_start)))
