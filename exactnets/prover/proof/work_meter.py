"""Deterministic limits on the work of a whole search, which may call the solver many times."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class WorkMeter:
    """`work` and `limit` are in the units that tasks yield, of which about 50,000 take a second."""

    limit: int
    work: float = 0

    @property
    def is_exhausted(self) -> bool:
        return self.work > self.limit


class WorkLimitExceeded(Exception):
    """Unwinds the search to the `meter_work` block whose limit is exceeded."""


_active_meters: ContextVar[tuple[WorkMeter, ...]] = ContextVar("active_meters", default=())


def charge_work(amount: float) -> None:
    """Add `amount` to every active meter. Call it only where the search may be abandoned."""
    is_exceeded = False
    for meter in _active_meters.get():
        meter.work += amount
        is_exceeded |= meter.work > meter.limit
    if is_exceeded:
        raise WorkLimitExceeded


@contextmanager
def meter_work(limit: int) -> Iterator[WorkMeter]:
    """Abandon the block once it has been charged more than `limit`, and continue after it."""
    meter, outer_meters = WorkMeter(limit), _active_meters.get()
    token = _active_meters.set((*outer_meters, meter))
    try:
        yield meter
    except WorkLimitExceeded:
        if any(outer.is_exhausted for outer in outer_meters):
            raise
    finally:
        _active_meters.reset(token)
