"""Combinators that build tactics from tactics."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.tasks import interleave_tasks
from exactnets.trusted.kernel.rules import Sequent

from .protocol import SolverContext, Tactic, TacticOutcome, TacticRun

WINNER_HEAD_START = 1000  # work that the tactic which closed the last goal does before any other starts
WINNER_SHARE = 8  # that tactic then works this many times as much as each of the others

type GoalPredicate = Callable[[SolverContext, Sequent], bool]


def give_up(context: SolverContext, goal: Sequent) -> TacticRun:
    """The tactic that never applies."""
    yield from ()
    return None


def try_in_order(*tactics: Tactic) -> Tactic:
    """Return a tactic that runs each of `tactics` until it gives up, and then the next."""

    def run_tactics(context: SolverContext, goal: Sequent) -> TacticRun:
        for tactic in tactics:
            if (outcome := (yield from tactic(context, goal))) is not None:
                return outcome
        return None

    return run_tactics


def select_tactic(*cases: tuple[GoalPredicate, Tactic], otherwise: Tactic = give_up) -> Tactic:
    """Return a tactic that runs the first of `cases` whose predicate holds for the goal."""

    def run_selected(context: SolverContext, goal: Sequent) -> TacticRun:
        selected = next((tactic for applies, tactic in cases if applies(context, goal)), otherwise)
        return (yield from selected(context, goal))

    return run_selected


def delay_tactic(tactic: Tactic, work: float) -> Tactic:
    """Return a tactic that reports `work` before it starts `tactic`, so that its competitors run first."""

    def run_delayed(context: SolverContext, goal: Sequent) -> TacticRun:
        yield work
        return (yield from tactic(context, goal))

    return run_delayed


def interleave_tactics(*tactics: tuple[Tactic, float]) -> Tactic:
    """Return a tactic that applies `interleave_tasks` to `tactics`, each paired with its delay."""

    def run_interleaved(context: SolverContext, goal: Sequent) -> TacticRun:
        return interleave_tasks(*[(tactic(context, goal), delay) for tactic, delay in tactics])

    return run_interleaved


def import_lazily(module_name: str, function_name: str, **subgoal_tactics: Tactic) -> Tactic:
    """Return a tactic whose module, relative to this package, is imported only when it first runs.

    `subgoal_tactics` are passed to it as keyword arguments.
    """

    def run_imported(context: SolverContext, goal: Sequent) -> TacticRun:
        tactic: Callable[..., TacticRun] = getattr(import_module(module_name, __package__), function_name)
        return (yield from tactic(context, goal, **subgoal_tactics))

    return run_imported


class PortfolioEntry(NamedTuple):
    """A `tactic` that starts once each other tactic has done `get_delay` work.

    A negative delay is a head start. For its first `boosted_work` on a goal, the tactic has the larger share
    of a previous winner.
    """

    tactic: Tactic
    get_delay: Callable[[SolverContext], float] = lambda context: 0
    boosted_work: float = 0


def build_portfolio(*members: Tactic | PortfolioEntry) -> Tactic:
    """Return a tactic that time-slices `members`, and discards their spurious counterexamples.

    The tactic with the least work runs next, and the earlier one wins a tie. The goals of one problem tend to
    be alike, so the tactic that closed the last goal has a head start and a larger share.
    """
    entries = [member if isinstance(member, PortfolioEntry) else PortfolioEntry(member) for member in members]

    def run_portfolio(context: SolverContext, goal: Sequent) -> TacticRun:
        runs = {entry.tactic: entry.tactic(context, goal) for entry in entries}
        work_done = {entry.tactic: entry.get_delay(context) for entry in entries}
        boosts = {entry.tactic: entry.boosted_work for entry in entries}
        winner = None
        while runs:
            # The winner can change while this goal is suspended.
            if winner is not context.last_successful_tactic and context.last_successful_tactic in runs:
                winner = context.last_successful_tactic
                work_done[winner] = -WINNER_HEAD_START
            tactic = min(runs, key=work_done.__getitem__)
            try:
                work = max(next(runs[tactic]), 1)
            except StopIteration as stop:
                del runs[tactic]
                outcome: TacticOutcome = stop.value
                if isinstance(outcome, Counterexample) and not outcome.refutes_sequent(context.circuit, goal):
                    continue
                if outcome is not None:
                    context.last_successful_tactic = tactic
                    return outcome
            else:
                is_boosted = tactic is winner or boosts[tactic] > 0
                work_done[tactic] += work / WINNER_SHARE if is_boosted else work
                boosts[tactic] -= work
                context.total_work += work
                yield work
        return None

    return run_portfolio
