"""Progress reporting. The listener's return value is ignored, so it cannot influence a verdict."""

from collections.abc import Callable
from contextvars import ContextVar

progress_listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar(
    "progress_listener", default=None
)


def report_progress(stage: str, done: int = 0, total: int = 0) -> None:
    """Report that `done` of the `total` items of `stage` are complete. A `total` of 0 means unknown."""
    if (listener := progress_listener.get()) is not None:
        listener(stage, done, total)
