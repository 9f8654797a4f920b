"""Build and prove results. With no id, prove every result at its default parameters.

exactnets check lemma16 --set M=4 --set delta=1/100 --out certificates
exactnets check lemma16 --set network=@mine.json
exactnets check lemma16 --set M=1..8
exactnets check B1 --all-parameters
exactnets check my_lemma.py --set k=40
exactnets check --suite proofs/suite.toml
"""

import re
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from itertools import product

from exactnets.api.checking import check_result, has_printed_form
from exactnets.api.execution import run_with_timeout
from exactnets.api.result import Result
from exactnets.cli.options import add_out_option, add_statistics_option, add_task_options
from exactnets.cli.output import UNKNOWN, ExtraOutput, print_error
from exactnets.cli.output_files import OutputFile
from exactnets.cli.tasks import CommandTask, ExtraOutputBuilder, run_tasks
from exactnets.importers.loading import FOREIGN_NETWORK_SUFFIXES, has_suffix
from exactnets.importers.result_ids import derive_file_id, list_papers, list_result_ids, resolve_result_id
from exactnets.importers.settings import (
    ParameterFile,
    Settings,
    expand_sweep,
    is_python_file,
    is_user_file,
    parse_settings,
    resolve_files,
    wrap_network_paths,
)
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.checker import registry
from exactnets.trusted.specification.statement import ALL_PARAMETERS, INSTANCE
from exactnets.util.timeout import DeadlineExceeded, limit_time

# `--timeout` applies to each result. Parsing the list of cases gets the same time, but at least this much.
MIN_PARSING_SECONDS = 2.0


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument(
        "ids",
        nargs="*",
        metavar="ID",
        help="a result, such as lemma16; a paper; a .family file; or a .py file, which is run",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="K=V",
        help="V is a number, a word, a JSON list, @file, or a range such as 1..16",
    )
    parser.add_argument("--as-printed", action="store_true", help="build the paper's form, without repairs")
    parser.add_argument("--all-parameters", action="store_true", help="prove it for all parameters")
    parser.add_argument(
        "--suite",
        action="append",
        metavar="FILE",
        help="a TOML list of cases, each with its expected verdict",
    )
    parser.add_argument(
        "--allow-python", action="store_true", help="let a suite run the .py files that it lists"
    )
    parser.add_argument("--junit", metavar="FILE", help="also write the outcomes as JUnit XML")
    add_out_option(parser)
    add_task_options(parser)
    add_statistics_option(parser)


def _check_target(target: str, scope: str, as_printed: bool, settings: Settings, _: Result) -> Result:
    """Check `target`, which is a full result id or the path of a lemma file."""
    values = resolve_files(settings)
    if is_user_file(target):
        from exactnets.api.lemma_files import run_lemma_file

        with redirect_stdout(sys.stderr):  # also covers threads that the file starts
            return run_lemma_file(target, values, scope=scope)
    witness = values.pop("witness", None)
    return check_result(target, scope, as_printed, values, witness)


def _add_label(task: CommandTask, line: str, **json_fields: object) -> CommandTask:
    """Return `task` with extra output that distinguishes it from other tasks with the same id."""
    return task._replace(extra_outputs=[lambda _: ExtraOutput([line], json_fields), *task.extra_outputs])


def _list_input_paths(settings: Settings) -> list[str]:
    named_networks = networks.values() if isinstance(networks := settings.get("networks"), dict) else ()
    return [value.path for value in (*settings.values(), *named_networks) if isinstance(value, ParameterFile)]


def _make_sweep_tasks(
    target: str,
    scope: str,
    as_printed: bool,
    settings: Settings,
    stem_counts: Counter[str] | None = None,
    location: str = "",
) -> Iterator[CommandTask]:
    """Yield one task for each combination of the ranges in `settings`.

    If `stem_counts` is given, it numbers the cases that share a certificate name.
    """
    is_file = is_user_file(target)
    if is_file and as_printed:
        raise BadInput(f"{target}: --as-printed is for the papers' results, not for a file")
    result_id = stem = derive_file_id(target) if is_file else target
    if as_printed:
        stem += ".as-printed"
    if scope == ALL_PARAMETERS:
        stem += ".all-parameters"
    if stem_counts is not None:
        stem_counts[stem] += 1
        stem += f".{stem_counts[stem]}"
    input_paths = _list_input_paths(settings)
    for values in expand_sweep(settings):
        operation = partial(_check_target, target, scope, as_printed, {**settings, **values})
        label = ", ".join(f"{name} = {value}" for name, value in values.items())
        suffix = re.sub(r"[^\w.=-]", "_", "".join(f".{name}={value}" for name, value in values.items()))
        task = CommandTask(
            result_id,
            scope,
            stem + suffix,
            partial(run_with_timeout, operation, Result(result_id, scope)),
            is_picklable=not is_file,
            location=", ".join(filter(None, [location, label])),
            input_paths=input_paths,
        )
        yield _add_label(task, label, set=values) if values else task


def _resolve_targets(argument: str, scope: str, as_printed: bool) -> list[str]:
    """Return the result ids or the lemma file that `argument` names.

    A paper, or "" for all papers, names those of its results that support `scope` and `as_printed`.
    """
    if is_user_file(argument):
        return [argument]
    if "=" in argument:
        raise BadInput(f"{quote_value(argument)} is not a result id; give each parameter a --set of its own")
    if has_suffix(argument, ".toml"):
        raise BadInput(f"{argument}: a suite is run by `check --suite`")
    if has_suffix(argument, ".json", *FOREIGN_NETWORK_SUFFIXES):
        raise BadInput(
            f"{argument}: check takes a lemma; use `verify` for a certificate, `prove` for a network"
        )
    if argument and argument.lower() not in list_papers():
        return [resolve_result_id(argument)]
    result_ids = list_result_ids(scope, argument)
    if as_printed:
        result_ids = [result_id for result_id in result_ids if has_printed_form(result_id, scope)]
    if not result_ids:
        options = ["--as-printed"] * as_printed + ["--all-parameters"] * (scope == ALL_PARAMETERS)
        raise BadInput(f"no result of {argument or 'any paper'} supports {' with '.join(options)}")
    return result_ids


def _check_shared_settings(result_ids: list[str], scope: str, settings: Settings) -> None:
    """Raise one `BadInput`, before any task runs, if one of several results lacks a parameter that is set."""
    if len(result_ids) < 2:
        return
    for name, result_id in product(settings, result_ids):
        parameter_names = [
            parameter.name for parameter in registry.load_statement(result_id, scope).parameters
        ]
        if name not in (*parameter_names, "network", "witness"):
            raise BadInput(
                f"--set applies to every result named, but {result_id} has no parameter {quote_value(name)}"
            )


def _make_argument_tasks(arguments: Namespace) -> Iterator[CommandTask]:
    """Yield the tasks for the ids and files on the command line."""
    scope, as_printed = ALL_PARAMETERS if arguments.all_parameters else INSTANCE, arguments.as_printed
    settings = parse_settings(arguments.set)
    if "" in arguments.ids:
        raise BadInput(f"an id is empty: entry {arguments.ids.index('') + 1} of {quote_value(arguments.ids)}")
    targets = dict.fromkeys(
        target
        for argument in arguments.ids or [""]
        for target in _resolve_targets(argument, scope, as_printed)
    )
    if settings and not arguments.ids:
        raise BadInput(
            "--set needs the id of the result that it applies to"
            f"; found {quote_value(list(settings))} and no id"
        )
    _check_shared_settings([target for target in targets if not is_user_file(target)], scope, settings)
    library_settings, stem_counts = wrap_network_paths(settings), Counter[str]()
    file_id_counts = Counter(derive_file_id(target) for target in targets if is_user_file(target))
    for target in targets:
        if not is_user_file(target):
            yield from _make_sweep_tasks(target, scope, as_printed, library_settings)
        elif file_id_counts[derive_file_id(target)] == 1:
            yield from _make_sweep_tasks(target, scope, as_printed, settings)
        else:
            for task in _make_sweep_tasks(target, scope, as_printed, settings, stem_counts):
                yield _add_label(task, f"file: {target}", file=target)


def _describe_expectation(expected_verdict: str, location: str, result: Result) -> ExtraOutput:
    if expected_verdict != result.verdict:
        lines = [f"UNEXPECTED: {location} expects {expected_verdict}"]
    else:
        lines = [] if result else ["as expected"]
    return ExtraOutput(lines, {"expected": expected_verdict})


def _make_suite_tasks(arguments: Namespace) -> Iterator[CommandTask]:
    """Yield the tasks for the cases of every `--suite` file."""
    from exactnets.importers.suite import read_suite

    if arguments.ids or arguments.set or arguments.as_printed or arguments.all_parameters:
        raise BadInput("--suite takes its ids, parameters and forms from the file alone")
    stem_counts = Counter[str]()
    for case in (case for path in arguments.suite for case in read_suite(path)):
        try:
            if is_python_file(case.id) and not arguments.allow_python:
                raise BadInput(f"{case.id} is a program; if you trust it, give --allow-python")
            for task in _make_sweep_tasks(
                case.id, case.scope, case.as_printed, case.settings, stem_counts, case.location
            ):
                expectation = partial(_describe_expectation, case.expected_verdict, task.location)
                extra_outputs: list[ExtraOutputBuilder] = [expectation, *task.extra_outputs]
                yield task._replace(expected_verdict=case.expected_verdict, extra_outputs=extra_outputs)
        except BadInput as error:
            raise error.with_location(case.location) from None


def _run_with_junit(tasks: list[CommandTask], arguments: Namespace) -> int:
    from exactnets.cli.junit import JUnitReport

    output_file = OutputFile("--junit", arguments.junit, "junit")
    report = JUnitReport(", ".join(arguments.suite or ["exactnets"]), tasks)
    output_file.invalidate_previous(report.render_xml())  # in case the process is killed
    try:
        return run_tasks(tasks, arguments, report.add_outcome)
    finally:
        output_file.write_content(report.render_xml())


def run_command(arguments: Namespace) -> int:
    make_tasks = _make_argument_tasks if arguments.suite is None else _make_suite_tasks
    try:
        with limit_time(arguments.timeout and max(arguments.timeout, MIN_PARSING_SECONDS)):
            tasks = list(make_tasks(arguments))
    except DeadlineExceeded:
        print_error("time ran out while the cases were being parsed")
        return UNKNOWN
    return run_tasks(tasks, arguments) if arguments.junit is None else _run_with_junit(tasks, arguments)
