"""Decoding of the text files that users write or export: tables, properties, suites and families."""

import os
import re

from exactnets.storage.files import PathLike, read_bytes
from exactnets.trusted.base.errors import BadInput

# Other legacy code pages agree with cp1252 on ASCII, and so on every number, name and operator.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1")


def read_user_text(path: PathLike) -> str:
    """Return a file's text without a byte-order mark, with "\\n" line endings and ASCII minus signs."""
    import chardet

    data = read_bytes(path)
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise BadInput(f"{os.fspath(path)}: not text, but binary data; save the file as UTF-8 text")
    return re.sub("\r\n?", "\n", data.decode(encoding, "replace")).replace("\N{MINUS SIGN}", "-")
