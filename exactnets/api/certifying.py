"""From a construction to a verdict: search for a proof or a counterexample, and run the checker on it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from exactnets.builders.construction import DEFAULT_SEARCH_SECONDS, Construction
from exactnets.builders.script_runner import run_proof_script
from exactnets.builders.trace import format_trace
from exactnets.importers.notation_version import uses_format2_notation
from exactnets.prover.outlines.outline import Outline
from exactnets.storage.files import encode_json
from exactnets.storage.serialization import get_format_version, to_json_value
from exactnets.trusted.base.errors import BadInput, InvalidCertificate
from exactnets.trusted.checker import registry
from exactnets.trusted.checker.verification import ClaimViolation, Query
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.networks.network import CERTIFICATE_FORMATS
from exactnets.trusted.specification.problem import Problem
from exactnets.util.timeout import DeadlineExceeded, limit_time_by_default

from .diagnosis import (
    Point,
    describe_false_step,
    describe_insufficient_hints,
    describe_open_claims,
    find_step_counterexample,
)
from .execution import replay_certificate_bytes, replay_dispatcher
from .formatting import ProblemFormatter, format_failed_condition
from .result import Result

FAILED_STEP_SEARCH_SECONDS = 5  # the default search timeout after a step of a user's outline has failed


def _is_user_result(result_id: str) -> bool:
    return result_id == "prove" or result_id.startswith("user.")


def _has_open_claims(outline: Outline) -> bool:
    return len(outline.proved_claims) < len(outline.problem.claims)


@contextmanager
def _limit_search(outline: Outline, seconds: float | None, pending: Result) -> Iterator[None]:
    """Apply `seconds` as the default timeout. On expiry, add the open claims to `pending.reasons`."""
    try:
        with limit_time_by_default(seconds):
            yield
    except DeadlineExceeded, MemoryError:
        if _has_open_claims(outline):
            pending.reasons += (describe_open_claims(outline),)
        raise


def _describe_counterexample(
    problem: Problem, claim_index: int, point: Point, pending: Result
) -> dict[str, object] | None:
    """Return the certificate fields for an input `point` that violates the claim at `claim_index`.

    A violated hypothesis is bad input. A violated claim about the witness refutes nothing, and gives None.
    """
    claim, values = problem.claims[claim_index], problem.circuit.evaluate_variables(point)
    if claim.role == "claim":
        pending.reasons += tuple(format_trace(problem, values))
        counterexample = {"claim": claim_index, "point": to_json_value(point)}
        return {"verdict": "refuted", "counterexample": counterexample, "proof": []}
    formatter = ProblemFormatter(problem)
    if claim.role == "hypothesis":
        point_text = formatter.format_point(problem.circuit.inputs, values)
        raise BadInput(f"it is required that {claim.name}, but that fails at {point_text}")
    pending.reasons += (f"the witness is wrong: {formatter.format_violation(ClaimViolation(claim, values))}",)
    return None


def _explain_false_step(outline: Outline, point: Point | None, pending: Result) -> bool:
    """If a failed step is false at `point`, replace the last of `pending.reasons` and return True."""
    reason = None if point is None else describe_false_step(outline, point)
    if reason is not None:
        pending.reasons = (*pending.reasons[:-1], reason)
    return reason is not None


def _search_evidence(query: Query, construction: Construction, pending: Result) -> dict[str, object] | None:
    """Return the certificate fields of a proof or a counterexample. If None, `pending.reasons` say why."""
    problem, is_user_result = query.problem, _is_user_result(query.id)
    outline = Outline(problem, fills_gaps=problem.lemma is not None)
    with _limit_search(outline, DEFAULT_SEARCH_SECONDS if query.id == "prove" else None, pending):
        run_proof_script(outline, construction)

    probes, has_unexplained_step = [*construction.probes], False
    if outline.failures and (_has_open_claims(outline) or is_user_result):
        pending.reasons += (describe_insufficient_hints(outline),)  # it stays unless the step is shown false
        point = find_step_counterexample(outline)
        has_unexplained_step = not _explain_false_step(outline, point, pending)
        if point is not None and not has_unexplained_step:
            probes.append(point)

    if _has_open_claims(outline):
        from exactnets.prover.driver import discharge_goals

        has_user_failure = is_user_result and outline.failures
        seconds = FAILED_STEP_SEARCH_SECONDS if has_user_failure else DEFAULT_SEARCH_SECONDS
        with _limit_search(outline, seconds, pending):
            counterexample = discharge_goals(outline, probes)
        if counterexample is not None:
            if has_unexplained_step:
                _explain_false_step(outline, counterexample.point, pending)
            return _describe_counterexample(problem, counterexample.claim, counterexample.point, pending)
        if _has_open_claims(outline):
            pending.reasons += (describe_open_claims(outline), "every tactic has given up")
            return None

    failures = [format_failed_condition(condition) for condition in problem.conditions if not condition.holds]
    if failures:
        pending.reasons += tuple(f"a sufficient condition fails: {failure}" for failure in failures)
        return None
    return {"verdict": "proved", "gates": outline.serialize_gates(), "proof": outline.serialize_proof()}


def _find_evidence(query: Query, construction: Construction, pending: Result) -> dict[str, object] | None:
    """As `_search_evidence`, but a failed necessary side condition refutes with no search."""
    for index, condition in enumerate(query.problem.conditions):
        if condition.is_necessary and not condition.holds:
            return {"verdict": "refuted", "counterexample": {"condition": index}, "proof": []}
    return _search_evidence(query, construction, pending)


def _contains_format2_notation(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_contains_format2_notation, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and value.strip("-/0123456789") != "" and uses_format2_notation(value)


def _select_format(
    query: Query, parameters: Mapping[str, object], format2_parameters: Collection[str]
) -> str:
    """Return the oldest certificate format that supports everything that `query` uses."""
    problem = query.problem
    uses_format2 = (
        problem.version == 2
        or get_format_version(query.network) == 2
        or query.statement.build_lemma is not None
        or (isinstance(problem.witness, Mapping) and "examples" in problem.witness)
        or not {GateKind.STEP, GateKind.FLOOR, GateKind.PRODUCT}.isdisjoint(problem.circuit.kinds)
        or not parameters.keys().isdisjoint(format2_parameters)
        or _contains_format2_notation(parameters)
    )
    return CERTIFICATE_FORMATS[uses_format2]


def _build_certificate(
    pending: Result,
    parameters: Mapping[str, object],
    construction: Construction,
    origin: str,
    format2_parameters: Collection[str],
) -> bytes | None:
    """Return the bytes of the certificate, or None if the search finds no evidence."""
    result_id, scope = pending.id, pending.scope
    network, witness = construction.network, to_json_value(construction.witness)
    statement = registry.load_statement(result_id, scope)
    problem = statement.build_problem(parameters, network, witness)
    pending.query = Query(result_id, scope, statement, dict(parameters), network, problem)
    evidence = _find_evidence(pending.query, construction, pending)
    if evidence is None:
        return None
    saved_parameters = {
        name: to_json_value(value)
        for name, value in parameters.items()
        if name not in format2_parameters or value
    }
    header = {
        "format": _select_format(pending.query, saved_parameters, format2_parameters),
        "id": result_id,
        "scope": scope,
        "verdict": evidence["verdict"],
        "origin": origin,
    }
    body = {"parameters": saved_parameters, "network": to_json_value(network), "witness": witness}
    return encode_json(header | body | evidence)


def certify_construction(
    pending: Result,
    parameters: Mapping[str, object],
    construction: Construction,
    origin: str = "construction",
    format2_parameters: Collection[str] = (),
) -> Result:
    """Return the checked result of `construction` for the id and scope of `pending`.

    `parameters` have been parsed by the statement. Those named in `format2_parameters` are saved only if they
    are not empty.
    """
    content = _build_certificate(pending, parameters, construction, origin, format2_parameters)
    if content is None:
        return pending
    pending.release_claims()  # the checker encodes the claims again, and two copies would double the memory
    try:
        checked_verdict = replay_certificate_bytes(content, "certificate", replay_dispatcher.get())
    except InvalidCertificate as error:
        if error.too_large is not None:
            raise error.too_large.with_location("the certificate could not be read back") from None
        pending.reasons += (f"internal error: the prover's {error}",)
        return pending
    result = Result.from_checked_verdict(checked_verdict)
    if not result or _is_user_result(pending.id):  # a user also sees false steps that the proof did not need
        result.reasons += pending.reasons
    return result
