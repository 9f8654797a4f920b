"""Run a user's script in this process, with its own imports and its own standard output."""

import os
import site
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from importlib import invalidate_caches
from types import ModuleType
from typing import TextIO

from .timeout import DeadlineExceeded, defer_timeouts, get_remaining_seconds

# `sys.path`, `sys.modules` and the working directory are process-wide, so one script runs at a time.
_SCRIPT_LOCK = threading.RLock()


class _ThreadRedirectedStdout:
    """A proxy for `sys.stdout` that sends the output of one thread to `sys.stderr`."""

    def __init__(self) -> None:
        self.original: TextIO = sys.stdout
        self.thread_id: int | None = threading.get_ident()

    def __getattr__(self, name: str) -> object:
        return getattr(sys.stderr if threading.get_ident() == self.thread_id else self.original, name)


@contextmanager
def _redirect_thread_stdout() -> Iterator[None]:
    proxy = _ThreadRedirectedStdout()
    if proxy.original is not None:  # `print` is a no-op for the other threads, and must stay one
        sys.stdout = proxy
    try:
        yield
    finally:
        proxy.thread_id = None
        if sys.stdout is proxy:  # otherwise another thread has installed a stream since
            sys.stdout = proxy.original


def _find_import_root(module_name: str) -> str | None:
    """Return the directory that holds the top-level package of `module_name`, or None for a library."""
    package = module_name.partition(".")[0]
    spec = getattr(sys.modules.get(package), "__spec__", None)
    if spec is None or package in ("exactnets", "__main__") or package in sys.stdlib_module_names:
        return None
    root = os.path.dirname(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    is_installed = root in ("", *site.getsitepackages(), site.getusersitepackages())
    return None if is_installed else os.path.abspath(root)


class ScriptContext:
    """The private modules and search path of one run of the script at `path`.

    They are installed only inside `activate`, so no other script imports them, and a later run of the same
    script imports its helper modules again.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._modules: dict[str, ModuleType] = {}
        self._search_path: list[str] = []  # the entries of `sys.path` that the script added

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Hold the process-wide lock, and install the script's state. The wait counts towards a timeout."""
        with ExitStack() as stack:
            with defer_timeouts():
                seconds = get_remaining_seconds()
                if not _SCRIPT_LOCK.acquire(timeout=-1 if seconds is None else max(seconds, 0)):
                    raise DeadlineExceeded
                stack.callback(_SCRIPT_LOCK.release)
                stack.enter_context(chdir(os.curdir))  # restores the directory if the script changes it
                stack.enter_context(self._install_modules())
                stack.enter_context(_redirect_thread_stdout())
            yield

    @contextmanager
    def _install_modules(self) -> Iterator[None]:
        directory = os.path.dirname(os.path.abspath(self._path))
        invalidate_caches()
        file_names = os.listdir(directory) if os.path.isdir(directory) else []
        local_names = {name.removesuffix(".py") for name in file_names}
        shadowed_names = [
            name
            for name in [*sys.modules]
            if name in self._modules
            or (name.partition(".")[0] in local_names and _find_import_root(name) not in (None, directory))
        ]
        shadowed = {name: sys.modules.pop(name) for name in shadowed_names}
        outer_names, outer_path, outer_flag = {*sys.modules}, [*sys.path], sys.dont_write_bytecode
        sys.modules.update(self._modules)
        sys.path[:0] = self._search_path or [directory]
        sys.dont_write_bytecode = True  # cached bytecode would hide an edit made within the same second
        try:
            yield
        finally:
            with defer_timeouts():
                shared_roots = {None, *map(os.path.abspath, outer_path)} - {directory}
                new_names = {*sys.modules} - outer_names
                private_names = [name for name in new_names if _find_import_root(name) not in shared_roots]
                self._modules = {name: sys.modules.pop(name) for name in private_names}
                self._search_path = [directory, *(entry for entry in sys.path if entry not in outer_path)]
                sys.modules.update(shadowed)
                sys.path[:], sys.dont_write_bytecode = outer_path, outer_flag
