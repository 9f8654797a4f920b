"""The library's `.family` files, and the linking of a text with those that it calls."""

import re
from functools import cache
from pathlib import Path

from exactnets.trusted.vcgen.names import BUILTIN_NAMES

_LIBRARY_DIRECTORY = Path(__file__).parents[2] / "library"
_FILE_NAME = "all_parameters.family"

_CALL_PATTERN = re.compile(r"^[^#\n]*:=\s*([\w.]+)\s*\(", re.MULTILINE)
_DEFINITION_PATTERN = re.compile(r"^\s*(?:family|resnet|let|function)\s+(\w+)", re.MULTILINE)
_SECTION_PATTERN = re.compile(r"^from ([\w.]+)", re.MULTILINE)


@cache
def _map_names_to_ids() -> dict[str, str]:
    """Map the id of each result that has a family, and the id's last part where it is unique, to the id."""
    ids = sorted(".".join(path.parts[-3:-1]) for path in _LIBRARY_DIRECTORY.glob(f"*/*/{_FILE_NAME}"))
    short_names = [id.rpartition(".")[2] for id in ids]
    unique = {name: id for name, id in zip(short_names, ids, strict=True) if short_names.count(name) == 1}
    return {name: id for name, id in unique.items() if name not in BUILTIN_NAMES} | {id: id for id in ids}


def read_library_file(id: str) -> str:
    """Return the text of the families of the result `id`, without those that they call."""
    return _LIBRARY_DIRECTORY.joinpath(*id.split("."), _FILE_NAME).read_text(encoding="utf-8")


def _collect_sections(text: str, included_ids: set[str]) -> list[str]:
    sections, defined_names = [], set(_DEFINITION_PATTERN.findall(text))
    for name in _CALL_PATTERN.findall(text):
        id = _map_names_to_ids().get(name) or _map_names_to_ids().get(name.rpartition(".")[0])
        if id and name not in defined_names and id not in included_ids:
            included_ids.add(id)
            source = read_library_file(id)
            sections += [*_collect_sections(source, included_ids), f"from {id}\n{source}\n"]
    return sections


def build_library_prefix(text: str) -> str:
    """Return the lines to put before `text` so that it holds every family that it calls by a result's id.

    A certificate holds the linked text, so it does not depend on the library.
    """
    sections = _collect_sections(text, set(_SECTION_PATTERN.findall(text)))
    return "".join(sections) + "from here\n" if sections else ""


def load_library_text(id: str) -> str:
    """Return the text of the families of the result `id`, after those that they call."""
    source = read_library_file(id)
    return build_library_prefix(source) + source
