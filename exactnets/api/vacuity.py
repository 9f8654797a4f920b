"""Detect vacuous claims: find a point that satisfies a claim's assumptions, or prove that none does."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.sampling.falsification import generate_candidates
from exactnets.prover.strategy import GoalSearch
from exactnets.prover.tactics.protocol import SolverContext
from exactnets.prover.tactics.statistics import suspend_statistics
from exactnets.trusted.checker.verification import is_counterexample
from exactnets.trusted.kernel.forms import FALSE
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.lemma import Lemma
from exactnets.trusted.specification.lemma_encoding import encode_domains
from exactnets.trusted.specification.problem import Problem

SEARCH_BUDGET = 5000  # work units for each case
MAX_HARD_CASES = 8  # of one claim, on which every tactic is tried

type Points = Sequence[Sequence[Fraction]]


class VacuityReport(NamedTuple):
    """The vacuous claims, and a point for each satisfiable one. An undecided claim is in neither."""

    empty: list[str]
    examples: dict[str, list[Fraction]]

    def to_witness(self) -> dict[str, object]:
        """Return the fields that are not empty, as the witness of a user's lemma."""
        return {name: value for name, value in self._asdict().items() if value}


def _search_cases(problem: Problem, case_indices: range, extra_probes: Points) -> Iterator[object]:
    """Yield for each case a `Counterexample`, a proof that it is empty, or None. Easy cases come first."""
    circuit, hard_indices = problem.circuit, []
    budget = SEARCH_BUDGET + 2 * len(circuit)
    for index in case_indices:
        if (outcome := GoalSearch(circuit, problem.claims[index].sequent).resume_search(budget)) is None:
            hard_indices.append(index)
        else:
            yield outcome
    for index in hard_indices[:MAX_HARD_CASES]:
        sequent, outline = problem.claims[index].sequent, Outline(problem)
        yield from (
            Counterexample(point)
            for point, _, _ in generate_candidates(outline, [index], extra_probes)
            if is_counterexample(sequent, circuit.evaluate_variables(point))
        )
        yield GoalSearch(circuit, sequent, SolverContext(outline, [sequent])).resume_search(4 * budget)
    if hard_indices[MAX_HARD_CASES:]:
        yield None


@suspend_statistics()  # a point in the assumptions would be counted as a refutation
def check_vacuity(
    lemma: Lemma,
    network: Network | None,
    networks: Mapping[str, Network],
    T: int | None = None,
    extra_probes: Points = (),
) -> VacuityReport:
    """Run a bounded search on each claim's assumptions. `extra_probes` are tried for the hard cases."""
    problem, report = Problem(network, None), VacuityReport([], {})
    problem.networks = networks
    for name, cases in encode_domains(problem, lemma, T).items():
        first_index, is_empty = len(problem.claims), True
        for case in cases:
            problem.add_claim(name, case, [FALSE])
        for outcome in _search_cases(problem, range(first_index, len(problem.claims)), extra_probes):
            if isinstance(outcome, Counterexample):
                report.examples[name] = outcome.point
                break
            is_empty = is_empty and outcome is not None
        if is_empty and name not in report.examples:
            report.empty.append(name)
    return report
