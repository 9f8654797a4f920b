"""Explain an incomplete proof: a false step, insufficient hints, or claims that the search left open."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from exactnets.prover.outlines.outline import Outline
from exactnets.prover.outlines.relocation import find_first_gate
from exactnets.prover.proof.outcomes import FailedLemma
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.checker.verification import is_counterexample
from exactnets.trusted.specification.problem import Problem

from .formatting import ProblemFormatter

SEARCH_BUDGET = 20_000  # work units for falsifying one failed step
MAX_DIAGNOSED_STEPS = 4

MANY_CASES_THRESHOLD = 4
GENERAL_ADVICE = (
    "a smaller domain, a claim with more slack, an intermediate step or a longer timeout may help"
)
INVARIANT_ADVICE = "an invariant after each earlier layer, or a smaller domain, would reduce their number"

type Point = Sequence[Fraction]


def _format_step(failure: FailedLemma, verb: str) -> str:
    return f"{failure.name} {verb} at {failure.at}" if failure.at else f'the step "{failure.name}" {verb}'


def describe_false_step(outline: Outline, point: Point) -> str | None:
    """Describe the first failed step of `outline` that is false at the input `point`, if there is one."""
    with suppress(BadInput):  # `point` may assign a fraction to an integer variable
        values = outline.problem.circuit.evaluate_variables(point)
        for failure in outline.failures:
            if is_counterexample(failure.sequent, values):
                violated = next(c for c in failure.sequent.conclusions if not c.is_satisfied(values))
                model_text = ProblemFormatter(outline.problem).format_model(
                    failure.sequent, violated, dict(enumerate(values))
                )
                return f"{_format_step(failure, 'fails')}: its premises allow {model_text}"
    return None


def find_step_counterexample(outline: Outline) -> Point | None:
    """Return an input that falsifies a failed step: the input of its model, or one from a bounded search."""
    from exactnets.prover.proof.outcomes import Counterexample
    from exactnets.prover.strategy import GoalSearch

    circuit = outline.problem.circuit
    for failure in outline.failures[:MAX_DIAGNOSED_STEPS]:
        point = [failure.model.values.get(variable, Fraction(0)) for variable in circuit.inputs]
        with suppress(BadInput):
            if is_counterexample(failure.sequent, circuit.evaluate_variables(point)):
                return point
        outcome = GoalSearch(circuit, failure.sequent).resume_search(SEARCH_BUDGET)
        if isinstance(outcome, Counterexample):
            return outcome.point
    return None


def describe_insufficient_hints(outline: Outline) -> str:
    """Describe the first failed step by a model of its hints, which need not be a run of the network."""
    failure = outline.failures[0]
    conclusion, values, unused = failure.model
    model_text = ProblemFormatter(outline.problem).format_model(failure.sequent, conclusion, values)
    cause = "given only its hints" if unused is None else f"the premises of {unused.name} did not follow"
    return f"{_format_step(failure, 'does not follow')}: its hints do not rule out {model_text} ({cause})"


def _describe_layer(problem: Problem, gate: int) -> str | None:
    """Return the layer that contains `gate`, as text, or None if `gate` is in no network."""
    for run in problem.runs:
        if find_first_gate(run) <= gate < max(run.outputs[0].row):
            last_gates = [max(max(neuron.row) for neuron in layer) for layer in run.layers]
            layer_number = next(k for k, last_gate in enumerate(last_gates, 1) if gate <= last_gate)
            return f"layer {layer_number:,} of {len(last_gates):,}" + (f" of {run.name}" if run.name else "")
    return None


def describe_open_claims(outline: Outline) -> str:
    """Describe how far the search for the first open claim progressed, and suggest a remedy."""
    problem = outline.problem
    open_claims = [claim for index, claim in enumerate(problem.claims) if index not in outline.proved_claims]
    frontiers = [(claim, outline.frontiers.get(id(claim.sequent))) for claim in open_claims]
    claim, frontier = next((pair for pair in frontiers if pair[1]), frontiers[0])
    message = f"the proof is stuck on {quote_value(claim.name)}"
    if len(open_claims) > 1:
        message += f", with {len(open_claims):,} of {len(problem.claims):,} linear claims open"
    if frontier is None or (layer := _describe_layer(problem, frontier.gate)) is None:
        return f"{message}; {GENERAL_ADVICE}"
    case_text = "1 case is" if frontier.case_count == 1 else f"{frontier.case_count:,} cases are"
    advice = INVARIANT_ADVICE if frontier.case_count > MANY_CASES_THRESHOLD else GENERAL_ADVICE
    return f"{message}: {case_text} open at {layer}; {advice}"
