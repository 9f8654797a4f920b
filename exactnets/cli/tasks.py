"""Run the tasks of a command, serially or on workers, and save, print and summarize their results."""

from argparse import Namespace
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from exactnets.api.execution import describe_internal_error
from exactnets.api.result import Result
from exactnets.api.verifying import verify
from exactnets.parallel import ClusterLostError
from exactnets.trusted.base.errors import BadInput, ExactnetsError
from exactnets.trusted.specification.statement import INSTANCE

from .output import (
    BAD_INPUT,
    PROVED,
    REFUTED,
    VERDICT_EXIT_CODES,
    ExtraOutput,
    ResultTable,
    combine_exit_codes,
    print_error,
)
from .output_files import CertificateDirectory
from .progress import show_progress

PREFETCHED_TASKS_PER_WORKER = 4  # tasks submitted ahead of the one whose result is awaited

type ExtraOutputBuilder = Callable[[Result], ExtraOutput]


class CommandTask(NamedTuple):
    """One unit of work, whose result is `compute_result(timeout=...)`."""

    id: str
    scope: str
    name: str  # the stem of the certificate's file; if it is empty, the result's id is used
    compute_result: Callable[..., Result]
    is_picklable: bool = False  # whether a worker may run `compute_result`
    expected_verdict: str | None = None
    location: str = ""  # prefixes a message about bad input
    certificate_path: str | None = None  # the file that the task replays, if any
    extra_outputs: Sequence[ExtraOutputBuilder] = ()
    input_paths: Sequence[str] = ()  # no certificate may replace these


def make_replay_task(path: str, *extra_outputs: ExtraOutputBuilder) -> CommandTask:
    """Return the task that verifies the certificate at `path`."""
    verify_file = partial(verify, path)
    return CommandTask(path, INSTANCE, path, verify_file, certificate_path=path, extra_outputs=extra_outputs)


class TaskOutcome(NamedTuple):
    """`result` is the task's result, or the message about the bad input that prevented one."""

    task: CommandTask
    result: Result | str
    save_error: str = ""  # why the certificate could not be written

    @property
    def exit_code(self) -> int:
        if isinstance(self.result, str) or self.save_error:
            return BAD_INPUT
        if self.task.expected_verdict is None or self.result.verdict == "unknown":
            return VERDICT_EXIT_CODES[self.result.verdict]
        return PROVED if self.result.verdict == self.task.expected_verdict else REFUTED


def _await_outcome(task: CommandTask, get_result: Callable[[], Result]) -> TaskOutcome:
    """Call `get_result`. Bad input becomes a message, and an internal error becomes an unknown result."""
    try:
        with show_progress(task.name or task.id):
            return TaskOutcome(task, get_result())
    except ExactnetsError as error:
        return TaskOutcome(task, f"{task.location}: {error}" if task.location else str(error))
    except ClusterLostError:
        raise
    except Exception as error:
        return TaskOutcome(task, Result(task.id, task.scope, reasons=(describe_internal_error(error),)))


def _save_outcome(
    outcome: TaskOutcome, directory: CertificateDirectory | None
) -> tuple[TaskOutcome, str | None]:
    """Save the certificate of `outcome`, if any. Return the updated outcome and the certificate's path."""
    task, result, _ = outcome
    if directory is None or isinstance(result, str) or result.checked_verdict is None:
        return outcome, task.certificate_path
    try:
        return outcome, directory.save_certificate(task.name or result.id, result.checked_verdict)
    except BadInput as error:
        return outcome._replace(save_error=str(error)), None


def _print_outcome(table: ResultTable, outcome: TaskOutcome, certificate_path: str | None) -> int:
    """Print `outcome`, and return its exit code combined with those of the task's extra outputs."""
    if isinstance(outcome.result, str):
        print_error(outcome.result)
        return outcome.exit_code
    extra_outputs = [build_output(outcome.result) for build_output in outcome.task.extra_outputs]
    table.print_result(outcome.result, certificate_path, *extra_outputs)
    if outcome.save_error:
        print_error(outcome.save_error)
    return combine_exit_codes([outcome.exit_code, *(extra.exit_code for extra in extra_outputs)])


def _run_on_workers(tasks: Sequence[CommandTask], arguments: Namespace) -> Generator[TaskOutcome]:
    """Yield the outcomes in the order of `tasks`, as a serial run does."""
    from exactnets.parallel.cases import submit_case
    from exactnets.parallel.facts import run_with_workers, submit_certificate_file
    from exactnets.parallel.pool import open_pool

    def submit_task(task: CommandTask) -> Callable[[], Result]:
        compute_result = partial(task.compute_result, timeout=arguments.timeout)
        if len(tasks) > 1 and (path := task.certificate_path) is not None:
            share_count = max(pool.size // len(tasks), 1)
            return submit_certificate_file(pool, path, share_count, compute_result, arguments.timeout)
        if len(tasks) > 1 and task.is_picklable:
            return submit_case(pool, task.id, task.scope, task.compute_result, arguments.timeout)
        return partial(run_with_workers, pool, compute_result)

    with open_pool(arguments.jobs, arguments.scheduler) as pool:
        submitted: deque[tuple[CommandTask, Callable[[], Result]]] = deque()
        for task in tasks:
            submitted.append((task, submit_task(task)))
            if len(submitted) > PREFETCHED_TASKS_PER_WORKER * pool.size:
                yield _await_outcome(*submitted.popleft())
        while submitted:
            yield _await_outcome(*submitted.popleft())


def _run_serially(tasks: Sequence[CommandTask], arguments: Namespace) -> Generator[TaskOutcome]:
    for task in tasks:
        yield _await_outcome(task, partial(task.compute_result, timeout=arguments.timeout))


def _run_with_statistics(tasks: Sequence[CommandTask], arguments: Namespace) -> Generator[TaskOutcome]:
    """Run `tasks` serially, and add each one's statistics to its output."""
    from exactnets.prover.tactics.statistics import collect_statistics

    from .statistics import format_statistics

    def run_task(task: CommandTask) -> TaskOutcome:
        with collect_statistics() as table:
            task = task._replace(extra_outputs=[*task.extra_outputs, lambda _: format_statistics(table)])
            return _await_outcome(task, partial(task.compute_result, timeout=arguments.timeout))

    yield from map(run_task, tasks)


def run_tasks(
    tasks: Sequence[CommandTask],
    arguments: Namespace,
    on_outcome: Callable[[TaskOutcome], None] | None = None,
) -> int:
    """Run `tasks` with the options in `arguments`, and return the exit code.

    `on_outcome` receives each outcome. No outcome is retained, because certificates can be large.
    """
    is_serial = arguments.scheduler is None and arguments.jobs in (None, 1)
    if arguments.statistics and not is_serial:
        raise BadInput("--statistics counts work in one process; omit --jobs and --scheduler")
    run = _run_with_statistics if arguments.statistics else _run_serially if is_serial else _run_on_workers
    table, exit_codes = ResultTable(arguments.json), []
    input_paths = [path for task in tasks for path in task.input_paths]
    directory = None if arguments.out is None else CertificateDirectory(arguments.out, input_paths)
    with closing(run(tasks, arguments)) as outcomes:
        for outcome in outcomes:
            outcome, certificate_path = _save_outcome(outcome, directory)
            if on_outcome is not None:
                on_outcome(outcome)
            exit_codes.append(_print_outcome(table, outcome, certificate_path))
    is_suite = any(task.expected_verdict is not None for task in tasks)
    table.print_summary(f"{exit_codes.count(PROVED)} of {len(exit_codes)} as expected" if is_suite else "")
    return combine_exit_codes(exit_codes)
