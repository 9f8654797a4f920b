import importlib
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest

from exactnets.trusted.base.progress import progress_listener, report_progress
from exactnets.util.timeout import DeadlineExceeded, get_remaining_seconds, limit_time


def test_earlier_deadline_applies_and_ends_with_its_block():
    with limit_time(1000):
        for inner, expected_seconds in ((None, 1000), (2000, 1000), (500, 500)):
            with limit_time(inner):
                assert expected_seconds - 100 < get_remaining_seconds() <= expected_seconds
    assert get_remaining_seconds() is None
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


def spin_until_timeout():
    with pytest.raises(DeadlineExceeded), limit_time(0.01):
        while True:
            pass
    return get_remaining_seconds()


def test_timeout_interrupts_a_busy_loop_in_any_thread():
    assert spin_until_timeout() is None
    with ThreadPoolExecutor() as pool:
        assert pool.submit(spin_until_timeout).result() is None


def test_listener_receives_progress_reports():
    reports = []
    token = progress_listener.set(lambda *report: reports.append(report))
    report_progress("proving", 1, 2)
    progress_listener.reset(token)
    assert reports == [("proving", 1, 2)]


def busy_wait(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


@pytest.fixture
def alarms():
    """Install a caller's SIGALRM handler, and yield the remaining seconds at each of its calls."""
    fired = []
    previous_handler = signal.signal(signal.SIGALRM, lambda *_: fired.append(get_remaining_seconds()))
    yield fired
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous_handler)


def test_callers_alarm_fires_on_time_and_is_restored(alarms):
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    with pytest.raises(DeadlineExceeded), limit_time(30):
        while not alarms:
            pass
        with limit_time(0.01):
            busy_wait(30)
    assert len(alarms) == 1 and alarms[0] > 0
    handler = signal.getsignal(signal.SIGALRM)
    signal.setitimer(signal.ITIMER_REAL, 1000)
    spin_until_timeout()
    assert signal.getitimer(signal.ITIMER_REAL)[0] > 900 and signal.getsignal(signal.SIGALRM) is handler


@pytest.mark.parametrize(("directory", "is_completed"), [("site-packages", True), ("mine", False)])
def test_library_import_completes_but_user_import_is_interrupted(
    tmp_path, monkeypatch, directory, is_completed
):
    (tmp_path / directory).mkdir()
    (tmp_path / directory / "slow.py").write_text(f"import time\ntime.sleep({0.4 if is_completed else 30})")
    monkeypatch.syspath_prepend(tmp_path / directory)
    with pytest.raises(DeadlineExceeded), limit_time(0.2):
        importlib.import_module("slow")
        busy_wait(30)
    assert bool(sys.modules.pop("slow", None)) == is_completed


def test_cleanup_is_not_interrupted():
    done = []

    @contextmanager
    def slow_cleanup():
        yield
        time.sleep(0.25)
        done.append("exit")

    with pytest.raises(DeadlineExceeded), limit_time(0.2):
        try:
            with slow_cleanup():
                pass
            busy_wait(30)
        finally:
            time.sleep(0.06)
            done.append("finally")
    assert done == ["exit", "finally"]


def test_swallowed_interrupt_repeats_and_wrapped_interrupt_is_recognized():
    with pytest.raises(DeadlineExceeded), limit_time(0.01):
        with suppress(BaseException):
            time.sleep(30)
        try:
            time.sleep(30)
        except BaseException as error:
            raise RuntimeError from error


def test_block_is_not_entered_after_the_enclosing_deadline():
    opened = []
    with pytest.raises(DeadlineExceeded), limit_time(0.01):
        with suppress(DeadlineExceeded):
            time.sleep(30)
        with limit_time(5):
            opened.append(True)
    assert not opened


def race_timeouts():
    for iteration in range(100):
        with suppress(DeadlineExceeded), limit_time(0.002), limit_time(0.001):
            busy_wait(iteration / 40_000)
    busy_wait(0.1)  # no interrupt may arrive late
    return get_remaining_seconds()


def test_timeouts_that_expire_at_block_exit_leave_no_timer():
    handler = signal.getsignal(signal.SIGALRM)
    assert race_timeouts() is None
    assert (signal.getsignal(signal.SIGALRM), signal.getitimer(signal.ITIMER_REAL)) == (handler, (0, 0))
    with ThreadPoolExecutor() as pool:
        assert pool.submit(race_timeouts).result() is None
