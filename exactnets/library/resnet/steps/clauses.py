"""The clauses that B.1, B.3 and C.1 share, from the facts about a construction."""

from fractions import Fraction

from exactnets.library.resnet.definitions.grid import Knots, enumerate_cells, get_cell_names
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.validators import Vector

from .trapezoids import PlateauFacts

MAX_PROBES = 12


def prove_plateaus(outline: Outline, facts: PlateauFacts, knots: Knots, delta: Fraction) -> list[Vector]:
    """Prove "zero outside" and each cell. Return corners of the first cells that fail, as probes."""
    for claim_index, hint in zip(outline.get_claim_indices("zero outside"), facts.outside, strict=True):
        outline.prove_claim_case(claim_index, [hint, outline.y])
    probes: list[Vector] = []
    for name, interior, hint in zip(
        get_cell_names(knots), enumerate_cells(knots, delta), facts.cells, strict=True
    ):
        (lemma,) = outline.claim(name, [hint, outline.y])
        if lemma.index is None and len(probes) < MAX_PROBES:
            probes += zip(*interior, strict=True)
    return probes
