from itertools import pairwise

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.members import build_library_member
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.kernel.forms import ZERO


def build_construction(N: int, J: int) -> Construction:
    def write_outline(outline: Outline) -> None:
        """Each block of digits is a difference of two floors of the first layer. The second selects one."""
        (*floors, index), selectors = outline.problem.runs[0].layers
        block_facts = []
        for n, (previous, current) in enumerate(pairwise([ZERO, *floors]), 1):
            block = current / 2**J - previous
            conclusions = [block.equals(outline[f"d{n}"]), block >= 0, block < 1]
            block_facts.append(outline.fact("a block", "0 <= x1 < 1", conclusions, by=(), at=f"n = {n}"))
        for n in range(1, N + 1):
            outline.claim(f"block {n}", [block_facts, index, selectors])

    return Construction(build_library_member("shen.floor_bits", "floor_bits", N=N, J=J), write_outline)


LIBRARY_ENTRY = LibraryEntry(build_construction)
