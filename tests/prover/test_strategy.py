"""The tactic combinators and the statistics."""

import json
from fractions import Fraction

import pytest

from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.steps import CloseStep
from exactnets.prover.proof.tasks import interleave_tasks, limit_work
from exactnets.prover.tactics.combinators import (
    PortfolioEntry,
    build_portfolio,
    delay_tactic,
    select_tactic,
    try_in_order,
)
from exactnets.prover.tactics.protocol import SolverContext
from exactnets.prover.tactics.statistics import collect_statistics, name_tactic
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.rules import Sequent
from tests.prover.helpers import run_task
from tests.support.dense import HAT

STEPS, OTHER_STEPS = [CloseStep([])], [CloseStep([[1]])]
VIOLATING, SPURIOUS = Counterexample([Fraction(-1)]), Counterexample([Fraction(1)])


def make_tactic(outcome, *work):
    def run_tactic(context, goal):
        yield from work
        return outcome

    return run_tactic


@pytest.fixture
def arguments():
    """A context, and the goal x >= 0."""
    circuit = Circuit()
    goal = Sequent([], [circuit.add_input() >= 0])
    return SolverContext.for_circuit(circuit), goal


def test_limit_work_stops_once_the_budget_is_spent(arguments):
    tactic = make_tactic(STEPS, 4, 4, 4)
    assert run_task(limit_work(tactic(*arguments), 8)) == (None, [4, 4])
    assert run_task(limit_work(tactic(*arguments), 13)) == (STEPS, [4, 4, 4])


def test_interleave_tasks_runs_the_task_with_the_least_work(arguments):
    slow, delayed = make_tactic(STEPS, 3, 3, 3), make_tactic(OTHER_STEPS, 1)
    assert run_task(interleave_tasks((slow(*arguments), 0), (delayed(*arguments), 4))) == (
        OTHER_STEPS,
        [3, 3, 1],
    )


def test_try_in_order_moves_on_when_a_tactic_gives_up(arguments):
    tactic = try_in_order(
        make_tactic(None, 5), delay_tactic(make_tactic(STEPS, 1), 7), make_tactic(OTHER_STEPS)
    )
    assert run_task(tactic(*arguments)) == (STEPS, [5, 7, 1])


@pytest.mark.parametrize(("applies", "expected"), [(True, STEPS), (False, None)])
def test_select_tactic_gives_up_if_no_predicate_holds(arguments, applies, expected):
    tactic = select_tactic(
        (lambda *_: False, make_tactic(OTHER_STEPS)), (lambda *_: applies, make_tactic(STEPS))
    )
    assert run_task(tactic(*arguments))[0] == expected


def test_portfolio_discards_a_spurious_counterexample(arguments):
    assert run_task(build_portfolio(make_tactic(SPURIOUS))(*arguments))[0] is None
    assert (
        run_task(build_portfolio(make_tactic(SPURIOUS), make_tactic(VIOLATING, 9))(*arguments))[0]
        == VIOLATING
    )


def test_portfolio_starts_with_the_tactic_that_closed_the_last_goal(arguments):
    portfolio = build_portfolio(make_tactic(STEPS, 50, 50), make_tactic(OTHER_STEPS, 10))
    assert run_task(portfolio(*arguments)) == (OTHER_STEPS, [50, 10])
    assert run_task(portfolio(*arguments)) == (OTHER_STEPS, [10])


def test_statistics_count_work_and_checked_outcomes(arguments):
    with collect_statistics() as table:
        for outcome in (STEPS, STEPS, VIOLATING, SPURIOUS, None):
            run_task(name_tactic("example", make_tactic(outcome, 2, 3))(*arguments))
    row = table["example"]
    assert (row.attempted_count, row.proved_count, row.refuted_count, row.work) == (5, 2, 1, 25)


def test_statistics_option_reports_each_result_separately(cli, tmp_path):
    HAT.save(path := tmp_path / "hat.json")
    claim = "prove", path, "--assume", "0 <= x <= 1", "--statistics", "--show"
    rows = json.loads(cli(*claim, "y <= 1", "--json").out)["statistics"]
    assert sum(row["proved"] for row in rows) >= 1 and not any(row["refuted"] for row in rows)
    rows = json.loads(cli(*claim, "y < 1", "--json").out)["statistics"]
    assert any(row["refuted"] for row in rows)
    lines = [
        line.split() for line in cli("check", "lemma16", "--set", "M=2..3", "--statistics").out.splitlines()
    ]
    small, large = (int(line[3]) for line in lines if line[:2] == ["outline", "hints"])
    assert 0 < small < large < 3 * small
    assert "statistics" not in json.loads(cli("check", "lemma16", "--json").out)


def test_statistics_option_rejects_worker_processes(cli):
    run = cli("check", "lemma16", "--statistics", "--jobs", "2")
    assert run.code == 2 and "--statistics" in run.err


def test_suspended_portfolio_switches_to_the_new_winner(arguments):
    delayed = make_tactic(OTHER_STEPS, 1)
    run = build_portfolio(make_tactic(STEPS, *[10] * 50), PortfolioEntry(delayed, lambda context: 1000))(
        *arguments
    )
    assert [next(run), next(run)] == [10, 10]
    arguments[0].last_successful_tactic = delayed
    assert run_task(run) == (OTHER_STEPS, [1])


def test_portfolio_entry_waits_for_its_delay_and_is_then_boosted(arguments):
    entry = PortfolioEntry(make_tactic(OTHER_STEPS, *[16] * 8), lambda context: 15, boosted_work=64)
    outcome, work = run_task(build_portfolio(make_tactic(STEPS, *[10] * 5), entry)(*arguments))
    assert (outcome, work) == (STEPS, [10, 10, 16, 16, 16, 10, 16, 16, 10, 16, 10])
