"""Parallelism across cases. A worker builds, proves and replays one, and the parent issues the verdict."""

import os
import pickle
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from exactnets.api.execution import describe_internal_error, run_with_timeout
from exactnets.api.result import Result
from exactnets.trusted.base.errors import ExactnetsError
from exactnets.trusted.checker.verification import RECEIPT_KEY, CheckedVerdict, Receipt
from exactnets.util.timeout import DeadlineExceeded, get_remaining_seconds, limit_time

from .pool import WorkerFailure, WorkerPool

_MAX_ATTEMPTS = 3
_GRACE_SECONDS = 30  # for which a worker is awaited beyond twice the case's timeout


class CaseResponse(NamedTuple):
    """A worker's response. `outcome` is a certificate's bytes, an unknown result, or an input error."""

    request_id: str
    outcome: bytes | Result | ExactnetsError
    receipt: Receipt | None = None
    reasons: tuple[str, ...] = ()
    seconds: float = 0.0


def _run_case(
    receipt_key: bytes, request_id: str, pickled_work: bytes, unknown: Result, timeout: float | None
) -> CaseResponse:
    """Run a case in a worker. `unknown` is the result to return after an internal error."""
    try:
        result: Result = pickle.loads(pickled_work)(timeout=timeout)
    except ExactnetsError as error:
        return CaseResponse(request_id, error)
    except Exception as error:
        result, unknown.reasons = unknown, (describe_internal_error(error),)
    if (verdict := result.checked_verdict) is None:
        return CaseResponse(request_id, result, None, result.reasons, result.seconds)
    return CaseResponse(
        request_id, verdict.content, verdict.issue_receipt(receipt_key), result.reasons, result.seconds
    )


def _check_response(response: CaseResponse, unknown: Result) -> Result:
    """Return the result that `response` establishes, or else `unknown` with the reason."""
    result = response.outcome
    if isinstance(result, ExactnetsError):
        raise result
    if isinstance(result, bytes):
        try:
            result = Result.from_checked_verdict(
                CheckedVerdict(result, "certificate", lambda: [response.receipt])
            )
        except ExactnetsError as error:
            unknown.reasons = (f"a worker's certificate is rejected: {error}",)
            return unknown
    if (result.id, result.scope) != (unknown.id, unknown.scope):
        unknown.reasons = (
            f"expected a result for {unknown.id} ({unknown.scope}), "
            f"but a worker returned {result.id} ({result.scope})",
        )
        return unknown
    result.reasons += response.reasons[len(result.reasons) :]  # these name the failed step of the outline
    return result


def submit_case(
    pool: WorkerPool, id: str, scope: str, work: Callable[..., Result], timeout: float | None
) -> Callable[[], Result]:
    """Send `work` to a worker, and return a function that awaits the response and checks it."""
    try:
        with limit_time(timeout):  # pickling reads the case's files, so that a worker never opens one
            pickled_work, remaining = pickle.dumps(work), get_remaining_seconds()
    except DeadlineExceeded:
        return lambda: Result(id, scope, reasons=("time ran out",))
    except ExactnetsError, MemoryError:  # running the case locally raises it again, in order
        return partial(work, timeout=timeout)
    request_id, worker_seconds = os.urandom(16).hex(), 0.0
    worker_timeout = None if remaining is None else max(remaining, 1e-9)
    send_request = partial(
        pool.submit_task, _run_case, RECEIPT_KEY, request_id, pickled_work, Result(id, scope), worker_timeout
    )
    first_future = send_request()

    def receive_result(unknown: Result) -> Result:
        nonlocal worker_seconds
        for attempt in range(_MAX_ATTEMPTS):
            response = pool.wait_for_result(send_request() if attempt else first_future)
            if isinstance(response, CaseResponse) and response.request_id == request_id:
                worker_seconds = response.seconds
                return _check_response(response, unknown)
        cause = f": {response.cause}" if isinstance(response, WorkerFailure) else ""
        unknown.reasons = (f"no worker responded in {_MAX_ATTEMPTS} attempts{cause}",)
        return unknown

    def await_result() -> Result:
        result = run_with_timeout(receive_result, Result(id, scope), timeout and 2 * timeout + _GRACE_SECONDS)
        result.seconds = max(result.seconds, worker_seconds)
        return result

    return await_result
