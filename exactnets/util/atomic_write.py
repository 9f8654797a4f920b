"""Atomic file writes: the target holds either its previous content or all of the new content."""

import gzip
import os
import signal
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

MAX_WRITE_ATTEMPTS = 100  # an attempt fails only if a concurrent write of the same file has succeeded
_TERMINATION_SIGNALS = [
    number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGINT")
]


class TargetExistsError(Exception):
    """A write with `overwrite=False` found that its target already exists."""


@contextmanager
def _defer_termination() -> Iterator[None]:
    """Postpone each termination signal that has its default handler until the block ends."""
    received: list[int] = []
    is_main_thread = threading.current_thread() is threading.main_thread()
    deferred = [n for n in _TERMINATION_SIGNALS if is_main_thread and signal.getsignal(n) == signal.SIG_DFL]
    try:
        for number in deferred:
            signal.signal(number, lambda signal_number, _: received.append(signal_number))
        yield
    finally:
        for number in deferred:
            signal.signal(number, signal.SIG_DFL)
        for signal_number in received:
            signal.raise_signal(signal_number)


def _create_exclusive_file(target: Path, temporary: Path) -> None:
    """Give `temporary` the name `target`, unless it is taken. Only one concurrent writer succeeds."""
    try:
        try:
            target.hardlink_to(temporary)
        except FileExistsError, FileNotFoundError:
            raise
        except OSError:  # the file system has no hard links, so reserve the name and then rename
            target.touch(exist_ok=False)
            temporary.replace(target)
    except FileExistsError:
        raise TargetExistsError(target) from None


def _write_via_temporary(target: Path, temporary: Path, data: bytes, overwrite: bool) -> None:
    try:
        with temporary.open("xb") as file:
            if target.exists():  # before writing, so that `data` never has wider permissions than `target`
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if overwrite:
            temporary.replace(target)
        else:
            _create_exclusive_file(target, temporary)
    finally:
        temporary.unlink(missing_ok=True)


def write_atomically(path: str, data: bytes, overwrite: bool = True) -> None:
    """Write `data` to `path`, gzipped if the name ends in `.gz`. Equal `data` gives identical files.

    An existing file keeps its permissions; with `overwrite=False` it raises `TargetExistsError` instead.
    Temporary files that killed processes left for `path` are removed, and a live writer that loses its
    temporary file in this way retries.
    """
    if path.endswith(".gz"):
        compressed = gzip.compress(data, compresslevel=6, mtime=0)
        data = compressed[:9] + b"\xff" + compressed[10:]  # byte 9 identifies the operating system
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device must not be replaced
        Path(path).write_bytes(data)
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{crc32(os.fsencode(target.name)):x}"  # `target.name` may be too long to take a suffix
    with _defer_termination():
        for attempt in range(1, MAX_WRITE_ATTEMPTS + 1):
            temporary = target.with_name(f"{prefix}.{os.urandom(8).hex()}.part")
            try:
                _write_via_temporary(target, temporary, data, overwrite)
                break
            except FileNotFoundError:
                if attempt == MAX_WRITE_ATTEMPTS:
                    raise
    with suppress(OSError):
        for stale_file in target.parent.glob(f"{prefix}.*.part"):
            stale_file.unlink(missing_ok=True)
