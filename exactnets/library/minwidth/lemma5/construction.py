"""Lemma 5, by the paper's encoder or by a grid."""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, isqrt, prod
from typing import Protocol

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.builders.polytopes import MAX_VERTICES
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.cells import (
    MAX_CELLS,
    EncoderCells,
    are_intervals_separated,
    read_cells,
)
from exactnets.library.minwidth.definitions.geometry import create_unit_cube
from exactnets.library.minwidth.lemma10.construction import (
    RemainderFacts,
    compute_pieces,
    find_coarsest_pieces,
)
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint
from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network

from .grid_encoder import GridEncoder, create_uniform_axes
from .paper_encoder import PaperEncoder

ERRATA = [
    "The paper applies Lemma 11 to the last cut too, where nothing is kept and its hypothesis fails. The "
    "construction does not need that hypothesis. For dx = 1, measure is length."
]


class CellEncoder(Protocol):
    """Layers whose `output` is codewords[i] on cell i. `cells` is the witness's description of the cells."""

    output: AffineForm
    codewords: list[Fraction]
    cells: dict[str, object]

    def prove_cells(self, outline: Outline) -> Callable[[int], Hint]:
        """Add the encoder's facts to `outline`. Return a function from a cell's index to the hint for its
        output.
        """
        ...


def choose_grid_counts(dx: int, alpha: Fraction) -> list[int]:
    """Return the fewest equal intervals per axis, each count n or n - 1, for cells of diameter at most
    `alpha`.
    """
    n = min(isqrt(ceil(dx / alpha**2) - 1) + 1, 2**64)
    coarse_axis_count = sum(
        n > 1 and Fraction(k, (n - 1) ** 2) + Fraction(dx - k, n**2) <= alpha**2 for k in range(1, dx)
    )
    counts = [n - 1] * coarse_axis_count + [n] * (dx - coarse_axis_count)
    check_limit(prod(counts), MAX_CELLS, f"cells for alpha = {abbreviate_rational(alpha)}")
    return counts


def build_encoder(net: DenseBuilder, dx: int, alpha: Fraction, beta: Fraction, encoder: str) -> CellEncoder:
    """Append to `net` an encoder of the unit cube: its cells have diameter at most `alpha`, and omit at most
    `beta`.
    """
    cube = create_unit_cube(dx)
    if encoder == "paper":
        return PaperEncoder(net, net.x, cube, find_coarsest_pieces(cube, alpha), beta)
    return GridEncoder(net, net.x, cube, create_uniform_axes(cube, choose_grid_counts(dx, alpha), beta))


def rebuild_encoder(net: DenseBuilder, cells: EncoderCells) -> CellEncoder | None:
    """Append to `net` the library's encoder for a witness's `cells`. Return None if there is none."""
    if cells.axes:
        return (
            GridEncoder(net, net.x, cells.domain, cells.axes) if are_intervals_separated(cells.axes) else None
        )
    if all(cut.a[-1] > 0 for cut in cells.cuts) and 2 ** len(net.x) <= MAX_VERTICES:
        return PaperEncoder(net, net.x, cells.domain, compute_pieces(cells.domain, cells.cuts), Fraction(0))
    return None


def apply_matching_outline(
    outline: Outline, reference: Construction | None, user_network: Network, cells: EncoderCells
) -> None:
    """Apply the outline of `reference` if `user_network` has its layer sizes. Otherwise prove only the cuts'
    claims.
    """

    def list_layer_sizes(network: Network | None) -> list[int]:
        return [len(layer.rows) for layer in network.layers] if isinstance(network, DenseNetwork) else []

    if (
        reference is not None
        and reference.outline is not None
        and list_layer_sizes(reference.network) == list_layer_sizes(user_network)
    ):
        reference.outline(outline)
    elif cells.cuts and 2 ** len(cells.domain) <= MAX_VERTICES:
        RemainderFacts(outline, outline.problem.x, compute_pieces(cells.domain, cells.cuts)).prove_claims()


def _finish_construction(net: DenseBuilder, encoder: CellEncoder) -> Construction:
    def prove_claims(outline: Outline) -> None:
        get_cell_hint = encoder.prove_cells(outline)
        for i in range(len(encoder.codewords)):
            outline.claim(f"cell {i + 1}", [get_cell_hint(i), outline.y])

    return Construction(
        net.finish(encoder.output), prove_claims, {"cells": encoder.cells, "codewords": encoder.codewords}
    )


def adopt_network(network: Network, dx: int, **others: object) -> Construction:
    """Attach an outline to a user's `network`. It follows the user's witness, whatever alpha and beta are."""

    def prove_claims(outline: Outline) -> None:
        cells = read_cells(outline.problem.witness["cells"], "witness.cells", create_unit_cube(dx))
        net = DenseBuilder(dx)
        f = rebuild_encoder(net, cells)
        apply_matching_outline(outline, None if f is None else _finish_construction(net, f), network, cells)

    return Construction(network, prove_claims)


def build_construction(dx: int, alpha: Fraction, beta: Fraction, encoder: str) -> Construction:
    net = DenseBuilder(dx)
    return _finish_construction(net, build_encoder(net, dx, alpha, beta, encoder))


LIBRARY_ENTRY = LibraryEntry(build_construction, ERRATA, adopt_network=adopt_network)
