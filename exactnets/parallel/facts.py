"""Parallelism within one certificate. Each worker replays a share of its facts, and returns a receipt."""

import os
from collections.abc import Callable
from contextlib import suppress

from exactnets.api.execution import limit_time_without_gc, use_replay_dispatcher
from exactnets.api.result import Result
from exactnets.storage.files import read_bytes
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.checker.verification import RECEIPT_KEY, Receipt, ReceiptCollector, check_share
from exactnets.util.timeout import DeadlineExceeded, get_remaining_seconds, limit_time

from .pool import WorkerPool

_MIN_DISTRIBUTED_BYTES = 2**16  # a smaller certificate takes less time to replay than to send


def _replay_share(
    receipt_key: bytes, content: bytes, share_index: int, share_count: int, timeout: float | None
) -> Receipt | None:
    """Replay one share in a worker. Return None if `timeout` expires."""
    with suppress(DeadlineExceeded), limit_time_without_gc(timeout):
        return check_share(receipt_key, content, share_index, share_count)
    return None


def _submit_shares(
    pool: WorkerPool, content: bytes, share_count: int, timeout: float | None
) -> ReceiptCollector:
    futures = [
        pool.submit_task(_replay_share, RECEIPT_KEY, content, share_index, share_count, timeout)
        for share_index in range(share_count)
    ]
    return lambda: [pool.wait_for_result(future) for future in futures]


def run_with_workers(pool: WorkerPool, work: Callable[[], Result]) -> Result:
    """Run `work` in this process, and distribute the replay of each large certificate that it checks."""

    def dispatch_replay(content: bytes) -> ReceiptCollector:
        if len(content) < _MIN_DISTRIBUTED_BYTES:
            return list
        return _submit_shares(pool, content, pool.size, get_remaining_seconds())

    with use_replay_dispatcher(dispatch_replay):
        return work()


def submit_certificate_file(
    pool: WorkerPool, path: str, share_count: int, work: Callable[[], Result], timeout: float | None
) -> Callable[[], Result]:
    """Start workers on the certificate at `path`. Return a function that runs `work` with their receipts."""
    collect_receipts: ReceiptCollector = list
    if os.path.isfile(path):  # a pipe can be read only once
        # `work` reads the file again, and reports any of these errors itself.
        with suppress(BadInput, DeadlineExceeded, MemoryError), limit_time(timeout):
            collect_receipts = _submit_shares(pool, read_bytes(path), share_count, timeout)

    def await_result() -> Result:
        with use_replay_dispatcher(lambda content: collect_receipts):
            return work()

    return await_result
