"""A text of several families, each of which may call those before it."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.syntax.parser import limit_recursion

from .family_parser import FamilyParser, SourceLine
from .names import BUILTIN_NAMES, check_name
from .program import Family, raise_at
from .type_checker import check_types

MAX_LINES = 2000

# Lines that begin a section. `from ID` begins the families of a library result, and `from here` ends them.
_SECTION_PATTERN = re.compile(r"\s*(family|resnet)(?:\s+(.*?))?\s*|(from) ([\w.]+)\s*")


def iterate_source_lines(text: str, first_line_number: int = 1) -> Iterator[SourceLine]:
    """Yield the lines of `text` that hold code."""
    lines = text.removeprefix("\N{BYTE ORDER MARK}").expandtabs().splitlines()
    check_limit(len(lines), MAX_LINES, "lines of families")
    for number, line in enumerate(lines, first_line_number):
        if code := line.partition("#")[0].rstrip():
            yield SourceLine(number, code)


def _map_callees(families: Mapping[str, Family], result_id: str) -> dict[str, Family]:
    """Return `families` by the names that call them in the section of `result_id`, which may be empty.

    A family of that section comes first, then a result's id, and last a family of another section.
    """
    own: dict[str, Family] = {}
    by_id: dict[str, Family] = {}
    others: dict[str, Family] = {}
    for qualified_name, family in families.items():
        section_id, _, name = qualified_name.rpartition(".")
        (own if section_id == result_id else others)[name] = family
        if section_id:
            by_id |= dict.fromkeys([qualified_name, section_id, section_id.rpartition(".")[2]], family)
    return {name: family for name, family in (others | by_id).items() if name not in BUILTIN_NAMES} | own


@lru_cache(maxsize=2)  # a check reads its text several times
def parse_families(text: str, first_line_number: int = 1) -> Mapping[str, Family]:
    """Return the well-typed families of `text` by name. One of the library result ID is named `ID.NAME`.

    Such a family is also called by its own name, and the result's last family by `ID` and by its last part.
    """
    lines = list(iterate_source_lines(text, first_line_number))
    headers = [(k, match) for k, line in enumerate(lines) if (match := _SECTION_PATTERN.fullmatch(line.code))]
    if lines and (not headers or headers[0][0] > 0):
        raise_at(lines[0].span, "expected family NAME, or resnet NAME")
    families: dict[str, Family] = {}
    result_id, pending_lines = "", list[str]()
    for (start, match), (end, _) in pairwise([*headers, (len(lines), None)]):
        header, body = lines[start], lines[start + 1 : end]
        pending_lines.append(" ".join(header.words))
        if match is None or match[3]:
            if body:
                raise_at(body[0].span, "expected family NAME, or resnet NAME")
            result_id = "" if header.words[1] == "here" else header.words[1]
            continue
        if not re.fullmatch("[a-z][a-z0-9_]*", name := match[2] or ""):
            raise_at(header.span, "expected the family's name, in lower case")
        check_name(name, header.span)
        family = Family(f"{result_id}.{name}" if result_id else name)
        if family.name in families:
            raise_at(header.span, f"two families are named {name}")
        family.kind = "resnet" if match[1] == "resnet" else "dense"
        family.statement_lines, pending_lines = pending_lines, []
        with limit_recursion(family.name):
            check_types(
                FamilyParser(family, body, _map_callees(families, result_id)).parse_family(header.span)
            )
        families[family.name] = family
    if not families:
        raise BadInput("there is no family")
    return families


def format_statement(families: Mapping[str, Family]) -> str:
    """Return the text of `families` without its proof, its comments and its extra spaces."""
    return "\n\n".join("\n".join(family.statement_lines) for family in families.values())
