"""Timeouts that interrupt arbitrary Python code by raising `DeadlineExceeded`. They never decide a verdict.

A call into C is not interrupted, so a native solver must be given `get_remaining_seconds()` as its own limit.
"""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from time import monotonic
from types import FrameType

RETRY_INTERVAL_SECONDS = 0.05  # between interrupts, in case one is deferred or swallowed
CLEANUP_GRACE_SECONDS = 0.5  # past the deadline, during which setup and cleanup code is not interrupted
_MIN_TIMEOUT_SECONDS = RETRY_INTERVAL_SECONDS / 100  # a shorter timeout expires on entry
_UNINTERRUPTIBLE_MODULES = (__name__, "contextlib")  # they arm and disarm a deadline
_CLEANUP_METHODS = ("__enter__", "__exit__", "__del__")


class DeadlineExceeded(BaseException):
    """A timeout expired, and callers report "unknown". `except Exception` does not catch it."""


def _walk_stack(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield `frame` and its callers, innermost first."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def _is_library_frame(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package in (*sys.stdlib_module_names, "exactnets") or "-packages" in frame.f_code.co_filename


def _is_importing_library(frames: list[FrameType]) -> bool:
    """Return whether the innermost import in progress in `frames` executes a library, and not user code."""
    for callee, caller in zip([*frames[:1], *frames], frames, strict=False):
        if "importlib._bootstrap" in caller.f_code.co_filename:
            return _is_library_frame(callee)
    return False


class _Deadline:
    """The state of one active timeout."""

    def __init__(self, seconds: float) -> None:
        self.expires_at = monotonic() + seconds
        self.outer_frames = set(_walk_stack(sys._getframe()))
        self.is_armed = False
        self.deferral_count = 0
        self.last_interrupt_at: float | None = None

    def claim_interrupt(self, frame: FrameType | None) -> bool:
        """Return whether the code at `frame` may be interrupted now, and if so record the interrupt."""
        now = monotonic()
        frames = [inner for inner in _walk_stack(frame) if inner not in self.outer_frames]
        if not self.is_armed or self.deferral_count:
            return False
        if frame is not None and frame.f_globals.get("__name__") in _UNINTERRUPTIBLE_MODULES:
            return False
        if _is_importing_library(frames):  # a partially imported library may never import again
            return False
        is_cleaning_up = any(inner.f_code.co_name in _CLEANUP_METHODS for inner in frames)
        if is_cleaning_up and now < self.expires_at + CLEANUP_GRACE_SECONDS:
            return False
        if self.last_interrupt_at is not None and now < self.last_interrupt_at + CLEANUP_GRACE_SECONDS / 2:
            return False  # `finally` blocks are still handling the previous interrupt
        self.last_interrupt_at = now
        return True


class _ThreadDeadlines(threading.local):
    def __init__(self) -> None:
        self.stack: list[_Deadline] = []  # each entry expires before the one below it


_deadlines = _ThreadDeadlines()


def get_remaining_seconds() -> float | None:
    """Return the seconds until this thread's earliest deadline, or None if it has no timeout."""
    return _deadlines.stack[-1].expires_at - monotonic() if _deadlines.stack else None


def _can_use_sigalrm(seconds: float) -> bool:
    """Return whether SIGALRM is available to this thread, with no caller's alarm due within `seconds`."""
    return (
        hasattr(signal, "setitimer")
        and threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGALRM) is not None
        and signal.SIGALRM not in signal.pthread_sigmask(signal.SIG_BLOCK, [])
        and not 0 < signal.getitimer(signal.ITIMER_REAL)[0] <= seconds
    )


def _start_signal_timer(seconds: float, deadline: _Deadline) -> Callable[[], None]:
    """Enforce `deadline` with SIGALRM, and return the function that restores the caller's timer.

    Unlike a watchdog thread, a signal also interrupts blocking calls and big-integer arithmetic.
    """

    def handle_alarm(_: int, frame: FrameType | None) -> None:
        if deadline.claim_interrupt(frame):
            raise DeadlineExceeded

    start_time = monotonic()
    previous_handler = signal.signal(signal.SIGALRM, handle_alarm)
    previous_delay, previous_interval = signal.setitimer(signal.ITIMER_REAL, seconds, RETRY_INTERVAL_SECONDS)

    def stop_timer() -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)
        if previous_delay:
            delay = max(previous_delay - (monotonic() - start_time), 1e-6)
            signal.setitimer(signal.ITIMER_REAL, delay, previous_interval)

    return stop_timer


def _start_watchdog(seconds: float, deadline: _Deadline) -> Callable[[], None]:
    """Enforce `deadline` from a second thread, and return the function that stops that thread."""
    import ctypes

    thread_id, stop_requested = threading.get_ident(), threading.Event()
    raise_in_thread = ctypes.pythonapi.PyThreadState_SetAsyncExc

    def watch_deadline() -> None:
        delay = min(seconds, threading.TIMEOUT_MAX)
        while not stop_requested.wait(delay):
            if deadline.claim_interrupt(sys._current_frames().get(thread_id)):
                raise_in_thread(ctypes.c_ulong(thread_id), ctypes.py_object(DeadlineExceeded))
            delay = RETRY_INTERVAL_SECONDS

    def stop_watchdog() -> None:
        stop_requested.set()
        watchdog.join()

    watchdog = threading.Thread(target=watch_deadline, daemon=True)
    watchdog.start()
    return stop_watchdog


@contextmanager
def defer_timeouts() -> Iterator[None]:
    """Postpone this thread's timeouts until the block ends. Use it for short critical sections."""
    deferred = _deadlines.stack.copy()
    for deadline in deferred:
        deadline.deferral_count += 1
    try:
        yield
    finally:
        for deadline in deferred:
            deadline.deferral_count -= 1


@contextmanager
def limit_time(seconds: float | None) -> Iterator[None]:
    """Raise `DeadlineExceeded` in the block after `seconds`. An earlier enclosing deadline still applies."""
    outer_seconds = get_remaining_seconds()
    if any(limit is not None and limit < _MIN_TIMEOUT_SECONDS for limit in (seconds, outer_seconds)):
        raise DeadlineExceeded
    if seconds is None or (outer_seconds is not None and outer_seconds <= seconds):
        yield
        return
    deadline, stack_depth = _Deadline(seconds), len(_deadlines.stack)
    with defer_timeouts():
        start_timer = _start_signal_timer if _can_use_sigalrm(seconds) else _start_watchdog
        stop_timer = start_timer(seconds, deadline)
    try:
        _deadlines.stack.append(deadline)
        deadline.is_armed = True
        yield
    except Exception as error:
        if deadline.last_interrupt_at is None:
            raise
        raise DeadlineExceeded from error  # ctypes, among others, wraps the interrupt in its own exception
    finally:
        deadline.is_armed = False
        del _deadlines.stack[stack_depth:]
        with defer_timeouts():
            stop_timer()
        deadline.outer_frames.clear()


def limit_time_by_default(seconds: float | None) -> AbstractContextManager[None]:
    """Apply a timeout of `seconds` only if the caller has set none."""
    return limit_time(seconds if get_remaining_seconds() is None else None)
