"""A progress bar on a terminal, shown after `DISPLAY_DELAY_SECONDS`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from exactnets.api.formatting import escape_unprintable
from exactnets.trusted.base.progress import progress_listener
from exactnets.util.timeout import defer_timeouts

if TYPE_CHECKING:
    from rich.progress import Progress

DISPLAY_DELAY_SECONDS = 1.0  # seconds


class _ProgressBar:
    def __init__(self, label: str) -> None:
        self.label, self.start = escape_unprintable(label), monotonic()
        self.progress: Progress | None = None
        self.stage: str | None = None

    @defer_timeouts()
    def update(self, stage: str, done: int, total: int) -> None:
        if self.progress is None:
            if monotonic() < self.start + DISPLAY_DELAY_SECONDS:
                return
            from rich.console import Console
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
            self.progress = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self.progress.start()
        if stage != self.stage:
            for task_id in self.progress.task_ids:
                self.progress.remove_task(task_id)
            self.progress.add_task(f"{self.label}: {stage}", total=total or None)
            self.stage = stage
        self.progress.update(self.progress.task_ids[0], completed=done)


@contextmanager
def show_progress(label: str) -> Iterator[None]:
    """Display the progress reports of the block under `label`, if standard error is a terminal."""
    bar = _ProgressBar(label)
    token = progress_listener.set(bar.update if sys.stderr.isatty() else None)
    try:
        yield
    finally:
        progress_listener.reset(token)
        if bar.progress is not None:
            bar.progress.stop()
