"""Resumable computations that count their work, and the functions that limit and interleave them."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager

# It yields the work done since its last yield, and returns its result.
type Task[Result] = Generator[float, None, Result]


def limit_work[T](task: Task[T], budget: float) -> Task[T | None]:
    """Run `task`, and return its result, or None once its work exceeds `budget`."""
    while budget > 0:
        try:
            work = next(task)
        except StopIteration as stop:
            result: T = stop.value
            return result
        budget -= work
        yield work
    return None


def run_within[T](task: Task[T], make_context: Callable[[], AbstractContextManager[object]]) -> Task[T]:
    """Run each time slice of `task` inside a new context, which therefore does not affect other tasks."""
    while True:
        try:
            with make_context():
                work = next(task)
        except StopIteration as stop:
            result: T = stop.value
            return result
        yield work


def interleave_tasks[T](*tasks: tuple[Task[T | None], float]) -> Task[T | None]:
    """Return the first result other than None. The task with the least work runs next.

    Each task is paired with its delay: the work that it counts as having done at the start.
    """
    work_done = dict(tasks)
    while work_done:
        task = min(work_done, key=work_done.__getitem__)
        try:
            work = next(task)
        except StopIteration as stop:
            result: T | None = stop.value
            if result is not None:
                return result
            del work_done[task]
        else:
            work_done[task] += work
            yield work
    return None


def scale_work[T](task: Task[T], factor: float) -> Task[T]:
    """Run `task`, and report `factor` times its work, so that it gets a smaller share when interleaved."""
    while True:
        try:
            work = next(task)
        except StopIteration as stop:
            result: T = stop.value
            return result
        yield work * factor
