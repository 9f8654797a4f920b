"""Runs tests against one mutant, in a fork of a pytest session that has collected them.

mutmut's own runner selects tests by function, and nearly every test reaches the kernel. Here they are
selected by line, and the mutant's code is patched into the loaded functions, which avoids a new import.
"""

import gc
import os
import resource
import signal
import time
from types import CodeType, FunctionType

import coverage
import pytest
from _pytest.runner import runtestprotocol

MAX_MEMORY_BYTES = 3 * 2**30


class ExitOnFailure:
    """A pytest plugin that exits at the first failure, because formatting a report is slow."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            os._exit(1)


def run_test(item):
    return not any(report.failed for report in runtestprotocol(item, log=False, nextitem=None))


def trace_test(item, directories):
    """Return the CPU seconds of the test `item`, and its covered lines by file, or None if it fails."""
    tracer = coverage.Coverage(
        data_file=None, include=[f"{directory}/**/*.py" for directory in directories], config_file=False
    )
    tracer.set_option("run:disable_warnings", ["no-data-collected"])
    with tracer.collect():
        start = time.process_time()
        ok = run_test(item)
        seconds = time.process_time() - start
    data = tracer.get_data()
    return seconds, {file: data.lines(file) for file in data.measured_files()} if ok else None


def _iter_code_objects(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_code_objects(constant)


def find_loaded_functions(path):
    return [f for f in gc.get_objects() if type(f) is FunctionType and f.__code__.co_filename == str(path)]


def _install_mutant(path, source, mutant, functions):
    mutated = {}
    for code in _iter_code_objects(
        compile(mutant.apply_to_source(source), str(path), "exec", dont_inherit=True)
    ):
        mutated.setdefault(code.co_qualname, []).append(code)
    for function in functions:
        name = function.__code__.co_qualname
        mutant_scope, function_scope = f"{mutant.function}.", name.replace("<locals>.", "") + "."
        if mutant_scope.startswith(function_scope) or function_scope.startswith(
            mutant_scope
        ):  # a closure may be older than the mutant
            nearest = min(
                mutated[name], key=lambda c: abs(c.co_firstlineno - function.__code__.co_firstlineno)
            )
            if nearest.co_freevars == function.__code__.co_freevars:
                function.__code__ = nearest
    for value in functions[0].__globals__.values():
        if hasattr(value, "cache_clear"):  # or it would answer for the code as it was
            value.cache_clear()


def find_killing_test(path, source, mutant, functions, timeouts):
    """Return the id of the first test in `timeouts` that fails, crashes or times out under `mutant`."""
    items = list(timeouts)
    read_fd, write_fd = os.pipe()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
            _install_mutant(path, source, mutant, functions)
            items[0].config.pluginmanager.register(ExitOnFailure())
            for item, seconds in timeouts.items():
                signal.setitimer(signal.ITIMER_PROF, seconds)
                signal.alarm(int(30 * seconds))  # for a mutant that waits for ever
                os.write(write_fd, b".")
                if not run_test(item):
                    os._exit(1)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(write_fd)
    with open(read_fd, "rb") as pipe:
        started = len(pipe.read())
    status = os.waitpid(child, 0)[1]
    if not started:
        raise RuntimeError(f"the mutant could not be installed: {mutant.key}")
    return items[started - 1].nodeid if status else None
