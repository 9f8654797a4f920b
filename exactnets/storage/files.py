"""Reading and writing of files, as bytes and as JSON. A verdict is about the bytes that are read here."""

import gzip
import os
import zlib

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.strict_json import MAX_FILE_BYTES, Json, decode_json_bytes, parse_json

from .compact_json import format_compact_json

PathLike = str | os.PathLike[str]


def _describe_error(error: Exception) -> object:
    return getattr(error, "strerror", None) or error


def read_bytes(path: PathLike) -> bytes:
    """Return the content of the file at `path`, decompressed if it is gzipped."""
    name, chunks, size = os.fspath(path), [], 0
    try:
        with open(name, "rb") as raw:
            check_limit(os.fstat(raw.fileno()).st_size, MAX_FILE_BYTES, f"{name}: bytes in a file")
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            while chunk := file.read(2**20):
                chunks.append(chunk)
                size += len(chunk)
                check_limit(size, MAX_FILE_BYTES, f"{name}: unpacked bytes in a file")
    except (EOFError, zlib.error) as error:
        raise BadInput(f"{name}: corrupt gzip data: {error}") from None
    except (OSError, ValueError) as error:
        raise BadInput(f"{name}: cannot be read: {_describe_error(error)}") from None
    return b"".join(chunks)


def read_json(path: PathLike) -> Json:
    """Return the strict JSON in the file at `path`."""
    return parse_json(decode_json_bytes(read_bytes(path), os.fspath(path)), os.fspath(path))


def encode_json(value: object) -> bytes:
    """Return `value` as one line of compact JSON. Fractions and very long integers become strings."""
    return format_compact_json(value).encode() + b"\n"


def write_bytes(path: PathLike, data: bytes, overwrite: bool = True) -> None:
    """Write `data` atomically, gzipped if `path` ends in `.gz`. `overwrite` allows replacing an existing
    file.
    """
    from exactnets.util.atomic_write import write_atomically

    try:
        write_atomically(os.fspath(path), data, overwrite)
    except (OSError, ValueError) as error:
        raise BadInput(f"{os.fspath(path)}: cannot be written: {_describe_error(error)}") from None
