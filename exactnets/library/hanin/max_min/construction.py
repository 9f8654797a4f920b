from collections.abc import Sequence

from exactnets.builders.construction import Construction
from exactnets.builders.members import build_member_construction
from exactnets.library.entry import LibraryEntry
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.specification.family_library import load_library_text


def build_construction(box: Box, dy: int, a: Sequence[Vector], s: Sequence[int]) -> Construction:
    if 0 in s:
        raise BadInput(f"s[{s.index(0)}] must be 1 for max or -1 for min, but is 0")
    maps = [a[start : start + dy] for start in range(0, len(a), dy)]
    return build_member_construction(
        load_library_text("hanin.max_min"),
        dx=len(box),
        dy=dy,
        n=len(s),
        s=s,
        W=[[row[:-1] for row in rows] for rows in maps],
        b=[[row[-1] for row in rows] for rows in maps],
        low=min(low for low, _ in box),
    )


LIBRARY_ENTRY = LibraryEntry(build_construction)
