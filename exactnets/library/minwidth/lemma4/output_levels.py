"""The second half of Lemma 4's network: quantised outputs, and the lookup table that produces them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.minwidth.definitions.lp_error import TargetEnclosure, subdivide_box
from exactnets.library.minwidth.lemma5.construction import CellEncoder
from exactnets.library.minwidth.lemma6.construction import LookupTable
from exactnets.library.minwidth.lemma14.statement import MAX_NEURONS
from exactnets.library.minwidth.lemma16.statement import MAX_M
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.kernel.forms import AffineForm

from .grid_refinement import compute_hull, find_power_of_two_below


@dataclass(frozen=True)
class OutputLevels:
    """Output j takes the 2^M values lows[j] + spans[j] * k/2^M, for 0 <= k < 2^M."""

    lows: Vector
    spans: Vector
    M: int

    @property
    def output_range(self) -> Box:
        return tuple((low, low + span) for low, span in zip(self.lows, self.spans, strict=True))

    def compute_digits(self, output: Vector) -> Vector:
        """Return k/2^M for the level nearest to each entry of `output`."""
        level_count = 2**self.M
        return tuple(
            Fraction(min(max(round((y - low) / span * level_count), 0), level_count - 1), level_count)
            for y, low, span in zip(output, self.lows, self.spans, strict=True)
        )

    def round_to_level(self, output: Vector) -> Vector:
        digits = self.compute_digits(output)
        return tuple(
            low + span * digit for digit, low, span in zip(digits, self.lows, self.spans, strict=True)
        )

    def rescale_outputs(self, table: LookupTable) -> list[AffineForm]:
        """Map the outputs of `table`, which are digits in [0, 1], to their levels."""
        return [y * span + low for y, low, span in zip(table.outputs, self.lows, self.spans, strict=True)]


def choose_levels(enclose: TargetEnclosure, box: Box, tolerance: Fraction) -> OutputLevels:
    """Return levels such that every value of the target on `box` is within `tolerance` of one."""
    parts = {1: 32, 2: 6, 3: 3}.get(len(box), 1)
    ranges = compute_hull(map(enclose, subdivide_box(box, parts)))
    unit = find_power_of_two_below(tolerance) / 8
    lows = [floor(low / unit) * unit for low, _ in ranges]
    spans = [max(ceil((high - low) / unit), 1) * unit for low, (_, high) in zip(lows, ranges, strict=True)]
    M = max(ceil(max(spans) / tolerance / 2 - 1).bit_length(), 1)
    centred_lows = tuple(low + span / 2 ** (M + 1) for low, span in zip(lows, spans, strict=True))
    return OutputLevels(centred_lows, tuple(spans), M)


def append_decoder(
    net: DenseBuilder, encoder: CellEncoder, outputs: Sequence[Vector], levels: OutputLevels, parts: int
) -> Construction:
    """Finish `net` with a table that maps codeword i of `encoder` to `outputs[i]`.

    Return the network with its outline and its witness.
    """
    table = LookupTable(
        net, encoder.output, tuple(encoder.codewords), [levels.compute_digits(v) for v in outputs], levels.M
    )

    def prove_claims(outline: Outline) -> None:
        get_cell_hint = encoder.prove_cells(outline)
        table_facts = table.prove_entries(outline)
        for i in range(len(outputs)):
            outline.claim(f"cell {i + 1}", [get_cell_hint(i), table_facts.get_entry_hint(i), outline.y])
        outline.claim("the range", [table_facts.decoding.in_range, outline.y])

    witness = {"cells": encoder.cells, "outputs": outputs, "range": levels.output_range, "parts": parts}
    return Construction(net.finish(*levels.rescale_outputs(table)), prove_claims, witness)


def get_max_bits(dy: int) -> int:
    """Return the largest M for which the decoder of Lemma 14 with `dy` > 1 outputs is within its limits."""
    return min(MAX_M, (MAX_NEURONS // ((dy - 1) * (dy + 2))).bit_length() - 1)
