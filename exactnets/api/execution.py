"""Run an operation under a timeout, and report "unknown" if time or memory is exhausted."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from time import perf_counter

from exactnets.storage.serialization import Certificate
from exactnets.trusted.base.errors import BadInput, InvalidCertificate, OutdatedCertificate
from exactnets.trusted.base.validators import parse_positive
from exactnets.trusted.checker.verification import CheckedVerdict, ReceiptCollector
from exactnets.util.timeout import DeadlineExceeded, limit_time

from .result import Result

MAX_TIMEOUT_SECONDS = Fraction(10**9)  # a larger timeout is clamped

# Submits the bytes of a certificate to workers, and returns the function that collects their receipts.
type ReplayDispatcher = Callable[[bytes], ReceiptCollector]


def _dispatch_to_no_workers(content: bytes) -> ReceiptCollector:
    return list


# `--jobs` sets this. The trusted checker replays every fact for which it gets no valid receipt.
replay_dispatcher: ContextVar[ReplayDispatcher] = ContextVar(
    "replay_dispatcher", default=_dispatch_to_no_workers
)


def parse_timeout(timeout: object) -> float | None:
    """Return a user's `timeout` in seconds, or None for no timeout."""
    return None if timeout is None else float(min(parse_positive(timeout, "timeout"), MAX_TIMEOUT_SECONDS))


@contextmanager
def use_replay_dispatcher(dispatcher: ReplayDispatcher) -> Iterator[None]:
    """Distribute every replay in the block through `dispatcher`."""
    token = replay_dispatcher.set(dispatcher)
    try:
        yield
    finally:
        replay_dispatcher.reset(token)


@contextmanager
def limit_time_without_gc(seconds: float | None) -> Iterator[None]:
    """Apply a timeout, with the cyclic garbage collector disabled.

    A proof consists of millions of small acyclic objects, and scanning them would double the running time.
    """
    if was_enabled := gc.isenabled():  # only the thread that disabled the collector enables it again
        gc.disable()
    try:
        with limit_time(seconds):
            yield
    finally:
        if was_enabled:
            gc.enable()


def describe_internal_error(error: Exception) -> str:
    """Return a one-line reason for an unexpected `error`, or re-raise it if EXACTNETS_DEBUG is set."""
    if os.environ.get("EXACTNETS_DEBUG"):
        raise error
    if isinstance(error, MemoryError):
        return "memory ran out"
    return f"internal error: {type(error).__name__}: {str(error)[:200]}"


def run_with_timeout(operation: Callable[[Result], Result], pending: Result, timeout: object) -> Result:
    """Return `operation(pending)`, with the elapsed time in its `seconds`.

    `pending` is an unknown result, in which `operation` records its progress. It is returned if time or
    memory is exhausted.
    """
    start_time = perf_counter()
    try:
        with limit_time_without_gc(parse_timeout(timeout)):
            result = operation(pending)
    except (DeadlineExceeded, MemoryError) as error:
        result = pending
        reason = "time ran out" if isinstance(error, DeadlineExceeded) else "memory ran out"
        if reason not in result.reasons:
            result.reasons += (reason,)
    result.seconds = perf_counter() - start_time
    return result


def replay_certificate(
    certificate: Certificate, dispatcher: ReplayDispatcher = _dispatch_to_no_workers
) -> CheckedVerdict:
    """Run the trusted checker on the bytes that `certificate.save` would write."""
    try:
        content = bytes(certificate)
    except (TypeError, RecursionError) as error:
        raise InvalidCertificate(f"{certificate.name}: invalid certificate: not JSON: {error}") from None
    return replay_certificate_bytes(content, certificate.name, dispatcher)


def check_certificate_bytes(content: bytes, name: str, dispatcher: ReplayDispatcher) -> CheckedVerdict:
    """Run the trusted checker on `content`, after migrating it if it is a family's proof in format 2."""
    try:
        return CheckedVerdict(content, name, dispatcher(content))
    except OutdatedCertificate:
        from .migration import migrate_certificate  # no other certificate needs the prover

        return CheckedVerdict(migrate_certificate(content, name), name)


def replay_certificate_bytes(content: bytes, name: str, dispatcher: ReplayDispatcher) -> CheckedVerdict:
    """Run the trusted checker on `content`. Error messages refer to the certificate as `name`."""
    try:
        return check_certificate_bytes(content, name, dispatcher)
    except BadInput as error:
        raise InvalidCertificate.from_cause(error, "invalid certificate") from None
