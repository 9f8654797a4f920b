"""Worker pools: loky's processes or a Dask cluster, behind one `Executor` interface."""

import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from time import monotonic, sleep
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.progress import report_progress
from exactnets.util.timeout import defer_timeouts

from . import ClusterLostError

CONNECT_TIMEOUT_SECONDS = 5  # for which a scheduler may be unresponsive, or have no worker

_POLL_INTERVAL_SECONDS = 0.005
_HEALTH_CHECK_INTERVAL_SECONDS = 1
_PARENT_CHECK_INTERVAL_SECONDS = 0.2
_INSTALLATION_ADVICE = "the scheduler and every worker need this release of exactnets installed"


class WorkerFailure(NamedTuple):
    """The outcome of a task that raised, was cancelled, or lost its worker."""

    cause: str


class WorkerPool(NamedTuple):
    """A pool of `size` workers.

    `get_executor` returns a usable executor. `check_health` raises `ClusterLostError` if no result can
    arrive. `failure_advice` is appended to the cause of each `WorkerFailure`.
    """

    get_executor: Callable[[], Executor]
    size: int
    check_health: Callable[[], None] = lambda: None
    failure_advice: str = ""

    def submit_task(self, function: Callable[..., object], *arguments: object) -> Future[object]:
        """Schedule `function(*arguments)`. If the executor is broken, return a failed future."""
        with defer_timeouts(), _block_interrupts():
            try:
                return self.get_executor().submit(function, *arguments)
            except (BrokenExecutor, OSError) as error:
                failed: Future[object] = Future()
                failed.set_exception(error)
                return failed

    def wait_for_result(self, future: Future[object]) -> object:
        """Return the task's result, or a `WorkerFailure`. A timeout or Ctrl-C can interrupt the wait."""
        while not future.done():
            self.check_health()
            report_progress("waiting for workers")
            sleep(_POLL_INTERVAL_SECONDS)
        try:
            return future.result()
        except (Exception, CancelledError) as error:
            self.check_health()
            summary = " ".join(str(error).split()).partition(". ")[0][:200]
            return WorkerFailure(
                "; ".join(filter(None, [f"{type(error).__name__}: {summary}", self.failure_advice]))
            )


@contextmanager
def _block_interrupts() -> Iterator[None]:
    """Block SIGINT. A process started meanwhile inherits the mask, so Ctrl-C causes no traceback in it."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


@contextmanager
def _interrupt_on_sigterm() -> Iterator[None]:
    """Handle SIGTERM as Ctrl-C, so that the pool is shut down. An existing handler is left in place."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def _disable_logging() -> Iterator[None]:
    """Suppress Dask's logged tracebacks, unless EXACTNETS_DEBUG is set."""
    previous_level = logging.root.manager.disable
    logging.disable(previous_level if os.environ.get("EXACTNETS_DEBUG") else logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(previous_level)


def _initialize_worker(parent_pid: int) -> None:
    """Leave Ctrl-C to the parent process, and exit when the parent does, even if it is killed."""

    def exit_with_parent() -> None:
        while os.name != "posix" or os.getppid() == parent_pid:
            sleep(_PARENT_CHECK_INTERVAL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _open_process_pool(jobs: int) -> Iterator[WorkerPool]:
    from loky import get_reusable_executor

    latest_executor = None

    def get_executor() -> Executor:
        """Return loky's executor, which it replaces if a worker's crash has broken it."""
        nonlocal latest_executor
        latest_executor = get_reusable_executor(
            jobs, timeout=None, initializer=_initialize_worker, initargs=(os.getpid(),)
        )
        executor: Executor = latest_executor
        return executor

    try:
        yield WorkerPool(get_executor, jobs)
    finally:
        if latest_executor is not None:
            with _block_interrupts():
                latest_executor.shutdown(kill_workers=True)


@contextmanager
def _open_cluster_pool(address: str, jobs: int | None) -> Iterator[WorkerPool]:
    try:
        from distributed import Client
    except ImportError:
        raise BadInput('--scheduler needs Dask; install exactnets with the extra "dask"') from None

    class DaskClient(Client):  # type: ignore[misc]
        def __del__(self) -> None:
            """Do nothing. Dask would close a client that never connected, block, and print a traceback."""

    location = f"--scheduler {quote_value(address)}"
    last_check_time = last_worker_time = monotonic()

    def get_client() -> Client:
        if client.status != "running":
            raise ClusterLostError(f"{location}: the connection was lost")
        return client

    def check_health() -> None:
        nonlocal last_check_time, last_worker_time
        get_client()
        if monotonic() < last_check_time + _HEALTH_CHECK_INTERVAL_SECONDS:
            return
        try:
            has_workers = client.nthreads(callback_timeout=CONNECT_TIMEOUT_SECONDS)
        except Exception:
            raise ClusterLostError(f"{location}: the scheduler does not respond") from None
        now = monotonic()
        if (
            has_workers or now > last_check_time + CONNECT_TIMEOUT_SECONDS
        ):  # time without checks does not count
            last_worker_time = now
        last_check_time = now
        if now > last_worker_time + CONNECT_TIMEOUT_SECONDS:
            raise ClusterLostError(f"{location}: no worker is left; {_INSTALLATION_ADVICE}")

    try:
        client = DaskClient(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except Exception as error:  # its type depends on the protocol
        raise BadInput(f"{location}: cannot connect: {error}") from None
    try:
        if not (thread_count := sum(client.nthreads().values())):
            raise BadInput(f"{location}: the cluster has no workers")
        yield WorkerPool(
            lambda: get_client().get_executor(pure=False),
            jobs or thread_count,
            check_health,
            _INSTALLATION_ADVICE,
        )
    finally:
        with suppress(Exception):
            client.close(timeout=1)  # this cancels the remaining tasks


@contextmanager
def open_pool(jobs: int | None, scheduler: str | None) -> Iterator[WorkerPool]:
    """Open the Dask cluster at the address `scheduler` or, if that is None, `jobs` local processes."""
    manager = _open_process_pool(jobs or 1) if scheduler is None else _open_cluster_pool(scheduler, jobs)
    with _disable_logging(), _interrupt_on_sigterm(), manager as pool:
        yield pool
