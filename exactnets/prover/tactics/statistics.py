"""Counts the work that each tactic does and the goals that it closes, for `--statistics`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import process_time

from exactnets.prover.proof.outcomes import Counterexample
from exactnets.trusted.kernel.rules import Sequent

from .protocol import SolverContext, Tactic, TacticOutcome, TacticRun


class TacticStatistics:
    """The totals of one tactic. `work` and `seconds` include those of the tactics that it calls."""

    def __init__(self) -> None:
        self.attempted_count = self.proved_count = self.refuted_count = 0
        self.work = self.seconds = 0.0


type StatisticsTable = defaultdict[str, TacticStatistics]

_active_table: ContextVar[StatisticsTable | None] = ContextVar("statistics", default=None)


@contextmanager
def collect_statistics() -> Iterator[StatisticsTable]:
    """Yield a table, by name of tactic, that the prover fills until the context exits."""
    table = defaultdict[str, TacticStatistics](TacticStatistics)
    token = _active_table.set(table)
    try:
        yield table
    finally:
        _active_table.reset(token)


@contextmanager
def suspend_statistics() -> Iterator[None]:
    """Leave the searches inside this context out of the table that is being collected."""
    token = _active_table.set(None)
    try:
        yield
    finally:
        _active_table.reset(token)


def get_statistics(name: str) -> TacticStatistics | None:
    """Return the row for the tactic `name`, or None if no statistics are being collected."""
    table = _active_table.get()
    return None if table is None else table[name]


def _measure_run(run: TacticRun, row: TacticStatistics, context: SolverContext, goal: Sequent) -> TacticRun:
    row.attempted_count += 1
    while True:
        start = process_time()
        try:
            work = next(run)
        except StopIteration as stop:
            outcome: TacticOutcome = stop.value
            break
        finally:
            row.seconds += process_time() - start
        row.work += work
        yield work
    if isinstance(outcome, Counterexample):
        row.refuted_count += outcome.refutes_sequent(context.circuit, goal)
    elif outcome is not None:
        row.proved_count += 1
    return outcome


def name_tactic(name: str, tactic: Tactic) -> Tactic:
    """Return `tactic`, with its runs counted under `name` while statistics are being collected."""

    def run_named(context: SolverContext, goal: Sequent) -> TacticRun:
        run, row = tactic(context, goal), get_statistics(name)
        return (yield from run if row is None else _measure_run(run, row, context, goal))

    return run_named
