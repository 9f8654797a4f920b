"""Output files. A command never replaces an input, a file that it did not write, or a file edited since.

Every export, report and picture ends with a checksum trailer over its format and content. An existing file
is replaced only if its trailer is valid for the format being written.
"""

import os
from collections.abc import Iterable
from contextlib import suppress

from exactnets.storage.files import encode_json, read_bytes, read_json, write_bytes
from exactnets.storage.serialization import Certificate
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.checker.registry import find_ids_with_module
from exactnets.trusted.checker.verification import CheckedVerdict
from exactnets.trusted.specification.statement import INSTANCE

# The bytes before and after the 64 characters of a checksum, chosen so that readers of the format skip them.
_TRAILER_DELIMITERS = {
    **dict.fromkeys(["html", "junit", "svg"], (b"<!-- exactnets checksum ", b" -->\n")),
    **dict.fromkeys(["smt2", "vnnlib"], (b"; exactnets checksum ", b"\n")),
    **dict.fromkeys(["sympy", "family"], (b"# exactnets checksum ", b"\n")),
    "latex": (b"% exactnets checksum ", b"\n"),
    "lean": (b"-- exactnets checksum ", b"\n"),
    "onnx": (b"\x72\x56\x0a\x12exactnets.checksum\x12\x40", b""),  # an entry of ModelProto.metadata_props
    "json": (b"", b"\n"),
}
_CHECKSUM_LENGTH = 64


def _compute_digest(data: bytes) -> bytes:
    from hashlib import sha256  # `verify` does not need it, and it is slow to import

    return sha256(data).digest()


def _build_trailer(file_format: str, content: bytes) -> bytes:
    digest = _compute_digest(file_format.encode() + b"\0" + content)
    checksum = digest.hex()
    if file_format == "json":  # JSON has no comments, so 64 bits are encoded as trailing whitespace
        checksum = f"{int.from_bytes(digest[:8]):064b}".translate(str.maketrans("01", " \t"))
    prefix, suffix = _TRAILER_DELIMITERS[file_format]
    return prefix + checksum.encode() + suffix


def _has_valid_trailer(file_format: str, data: bytes) -> bool:
    trailer_length = _CHECKSUM_LENGTH + sum(map(len, _TRAILER_DELIMITERS[file_format]))
    return data[-trailer_length:] == _build_trailer(file_format, data[:-trailer_length])


def _has_content(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _create_file(path: str, content: bytes) -> bool:
    """Create `path` atomically, and return False if a concurrent process has created it first."""
    from exactnets.util.atomic_write import TargetExistsError

    try:
        write_bytes(path, content, overwrite=False)
    except TargetExistsError:
        return False
    return True


class OutputFile:
    """The destination `path` of the command-line option `option`, for content in `file_format`.

    The constructor raises `BadInput` if `path` may not be written, and changes nothing on disk.
    """

    def __init__(self, option: str, path: str, file_format: str, input_paths: Iterable[str] = ()) -> None:
        self.path, self._file_format, self._location = path, file_format, f"{option} {path}"
        if not path or os.path.isdir(path):
            raise BadInput(f"{self._location}: expected the name of a file")
        if os.path.isfile(path) and any(os.path.exists(p) and os.path.samefile(path, p) for p in input_paths):
            raise BadInput(f"{self._location}: the output is also the file being read")
        self._check_ownership()

    def _check_ownership(self) -> None:
        if _has_content(self.path) and not _has_valid_trailer(self._file_format, read_bytes(self.path)):
            raise BadInput(
                f"{self._location}: the existing file is not an unmodified {self._file_format} output of "
                "exactnets; remove it, or give another name"
            )

    def write_content(self, content: bytes) -> None:
        """Write `content` and its trailer. Ownership is checked again, since the file may have changed."""
        data = content + _build_trailer(self._file_format, content)
        if os.path.exists(self.path) or not _create_file(self.path, data):
            self._check_ownership()
            write_bytes(self.path, data)

    def invalidate_previous(self, placeholder: bytes) -> None:
        """Replace an earlier run's output by `placeholder`, so that it cannot be mistaken for this run's."""
        if _has_content(self.path):
            self.write_content(placeholder)


def _get_query_key(data: object) -> bytes | None:
    """Return the identity of the query that the certificate `data` answers, or None for other JSON.

    It includes every network and witness that the user supplied, and none that the library can rebuild.
    """
    if not isinstance(data, dict) or not str(data.get("format")).startswith("exactnets.certificate/"):
        return None
    fields = ["id", "scope", "origin", "parameters"]
    if data.get("id") not in [*find_ids_with_module("construction")]:
        fields += ["network"]
    elif data.get("origin") == "user" and data.get("scope", INSTANCE) == INSTANCE:
        fields += ["network", "witness"]
    return encode_json([data.get(field) for field in fields])


class CertificateDirectory:
    """The `--out` directory, which concurrent runs may share.

    A certificate replaces only another certificate for the same query, and never one of `input_paths`.
    """

    def __init__(self, path: str, input_paths: Iterable[str]) -> None:
        self.path = path
        self._protected_paths = set(map(self._normalize_path, input_paths))

    @staticmethod
    def _normalize_path(path: str) -> str:
        return os.path.realpath(path).lower()  # the file system may be case-insensitive

    def _try_save(self, path: str, content: bytes, certificate: Certificate) -> bool:
        """Save `content` as `path`, or return False if that would destroy a different file."""
        if not os.path.lexists(path) and _create_file(path, content):
            return True
        is_replaceable = False
        if os.path.isfile(path):
            with suppress(BadInput):
                is_replaceable = read_bytes(path) == content or (
                    self._normalize_path(path) not in self._protected_paths
                    and _get_query_key(read_json(path)) == _get_query_key(certificate.data)
                )
        if is_replaceable:
            write_bytes(path, content)
        return is_replaceable

    def save_certificate(self, stem: str, checked_verdict: CheckedVerdict) -> str:
        """Save the checked bytes as `stem`.json, and return the path.

        If that name is taken, a suffix is derived from the query, so a repeated run selects the same file.
        """
        path, digest = os.path.join(self.path, f"{stem}.json"), b""
        if os.path.isdir(path):
            raise BadInput(f"{path}: cannot be written: it is a directory")
        certificate = Certificate.from_checked_verdict(checked_verdict)  # parsed only if the name is taken
        while not self._try_save(path, checked_verdict.content, certificate):
            digest = _compute_digest(digest or _get_query_key(certificate.data) or b"")
            path = os.path.join(self.path, f"{stem}.{digest[:4].hex()}.json")
        self._protected_paths.add(self._normalize_path(path))
        return path
