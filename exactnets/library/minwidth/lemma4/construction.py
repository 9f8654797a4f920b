"""Lemma 4, as in Section 4.1: an encoder sends each cell to a codeword, and Lemma 6 decodes its output."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from math import ceil, isqrt, log

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.approximation_goal import (
    ApproximationGoal,
    create_goal,
    is_refutation_witness,
)
from exactnets.library.minwidth.definitions.cells import MAX_CELLS, EncoderCells, read_cells
from exactnets.library.minwidth.definitions.lp_error import (
    TargetEnclosure,
    bound_distance_power,
    bound_error_integral,
    bound_root,
    compute_volume,
)
from exactnets.library.minwidth.lemma5.construction import (
    apply_matching_outline,
    build_encoder,
    rebuild_encoder,
)
from exactnets.library.minwidth.lemma5.grid_encoder import GridEncoder, create_grid_axes
from exactnets.library.minwidth.lemma5.paper_encoder import PaperEncoder
from exactnets.library.minwidth.lemma6.construction import choose_bit_count
from exactnets.library.minwidth.lemma10.construction import (
    MAX_CUTS,
    CutPiece,
    estimate_cut_count,
    sweep_domain,
)
from exactnets.prover.outlines.outline import Outline
from exactnets.storage.serialization import to_json_value
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Value

from .grid_refinement import EpsTooSmall, compute_log, compute_midpoint, refine_grid
from .output_levels import OutputLevels, append_decoder, choose_levels, get_max_bits
from .refutation import find_refutation
from .statement import (
    WITNESS_KEYS,
    create_target_enclosure,
    list_cell_corners,
    list_modulus_windows,
    read_targets,
    read_witness,
)

MAX_CELLS_TO_COMPARE_ENCODERS = 64  # above this, the paper's encoder is never the smaller one


def _find_lattice_pieces(
    enclose: TargetEnclosure, box: Box, eps: Fraction, p: int, levels: OutputLevels, max_cuts: int
) -> tuple[list[CutPiece], list[Vector]]:
    """Return pieces of Lemma 10, and an output for each, whose error is at most `eps`.

    The error at lattice resolution n decreases like 1/n. Raise EpsTooSmall if it needs more than `max_cuts`.
    """
    n, dx = 1, len(box)
    while True:
        pieces = list(sweep_domain(box, n))
        boxes = [piece.cut.box for piece in pieces]
        outputs = [levels.round_to_level(compute_midpoint(enclose(piece_box))) for piece_box in boxes]
        regions = zip(boxes, outputs, strict=True)
        error = bound_root(
            bound_error_integral(enclose, regions, p, box, Fraction(0), levels.output_range), p
        )
        if error <= eps:
            return pieces, outputs
        estimated_n = ceil(n * error / eps)
        next_n = max(min(estimated_n, 2 * n), n + 1)
        is_estimate_reliable = len(pieces) > 40
        if estimate_cut_count(dx, estimated_n if is_estimate_reliable else next_n) > max_cuts:
            max_n = max(
                [k for k in range(n, max_cuts + 1) if estimate_cut_count(dx, k) <= max_cuts], default=n
            )
            log_feasible_eps = compute_log(error) + 0.8 * log(n / max_n) + 0.2
            raise EpsTooSmall(log(estimate_cut_count(dx, estimated_n)), max_cuts, log_feasible_eps)
        n = next_n


def build_approximant(goal: ApproximationGoal, encoder: str | None) -> Construction:
    """Build a ReLU network of width max(dx, dy, 2) whose certified error is just below `goal.eps`.

    `encoder` is "paper" or "grid". With None, small problems try both, and the shallower network is returned.
    """
    box, eps, p, dx, dy = goal.box, goal.eps, goal.p, goal.dx, goal.dy
    enclose = create_target_enclosure(goal)
    active_axes = sorted({j for target in read_targets(goal.targets, dx) for j in target.reads})

    # The cells get nearly all of eps. The rest is for the gaps, and for rounding the bound up.
    cell_eps = eps * Fraction(255, 256)
    gap_budget = (eps * Fraction(2047, 2048)) ** p - cell_eps**p
    # A single output needs no decoder, so fine levels cost nothing. Otherwise each level costs two layers.
    tolerance_divisor = 64 if dy == 1 else 2 if len(active_axes) <= 1 else 4
    levels = choose_levels(enclose, box, eps / bound_root(dy * compute_volume(box), p) / tolerance_divisor)
    max_integral = compute_volume(box) * bound_distance_power(enclose(box), levels.output_range, p)
    gap_fraction = gap_budget / max_integral

    # If the levels exceed the decoder's bits, this is the logarithm of an eps at which they do not.
    excess_bits = levels.M - get_max_bits(dy) if dy > 1 else 0
    log_decodable_eps = compute_log(eps) + excess_bits * log(2) + 0.1 if excess_bits > 0 else None
    try:
        if encoder == "paper":
            pieces, outputs = _find_lattice_pieces(enclose, box, cell_eps, p, levels, MAX_CUTS)
        else:
            grid = refine_grid(enclose, box, cell_eps, p, MAX_CELLS, active_axes, levels.round_to_level)
    except EpsTooSmall as error:
        raise error.with_min_feasible_eps(log_decodable_eps) from None
    if log_decodable_eps is not None:
        raise EpsTooSmall(
            levels.M * log(2), 2 ** get_max_bits(dy), log_decodable_eps, "levels for each output"
        )

    def build_from_cuts(pieces: Sequence[CutPiece], outputs: Sequence[Vector]) -> Construction:
        net = DenseBuilder(dx)
        return append_decoder(net, PaperEncoder(net, net.x, box, pieces, gap_fraction), outputs, levels, 1)

    if encoder == "paper":
        return build_from_cuts(pieces, outputs)
    net = DenseBuilder(dx)
    grid_encoder = GridEncoder(net, net.x, box, create_grid_axes(grid.knots, gap_fraction))
    candidates = [append_decoder(net, grid_encoder, grid.values, levels, grid.parts)]
    if encoder is None and len(grid.values) <= MAX_CELLS_TO_COMPARE_ENCODERS and dx <= 3:
        with suppress(EpsTooSmall):
            pieces, outputs = _find_lattice_pieces(enclose, box, cell_eps, p, levels, len(grid.values))
            candidates.append(build_from_cuts(pieces, outputs))
    return min(candidates, key=lambda candidate: candidate.network.depth if candidate.network else 0)


def _choose_alpha(enclose: TargetEnclosure, dx: int, gamma_power: Fraction, p: int, encoder: str) -> Fraction:
    """Return a large alpha = 1/n for which the modulus of continuity has omega(alpha)^p <= `gamma_power`."""
    n = 1
    while True:
        alpha = Fraction(1, n)
        enclosures = map(enclose, list_modulus_windows(alpha, dx))
        modulus_power = max(bound_distance_power(values, values, p) for values in enclosures)
        if modulus_power <= gamma_power:
            return alpha
        estimated_n = ceil(n * bound_root(modulus_power / gamma_power, p)) if n >= 4 else n + 1
        if encoder == "grid":
            cell_count = (isqrt(estimated_n**2 * dx) + 1) ** dx
            max_cells = MAX_CELLS
        else:
            cell_count = estimate_cut_count(dx, estimated_n * dx)
            max_cells = MAX_CUTS
        check_limit(cell_count, max_cells, "cells that the paper's budget needs")
        n = max(estimated_n, n + 1 + n // 4)


def _build_with_paper_budget(goal: ApproximationGoal, encoder: str) -> Construction:
    """Build the network with the alpha, beta and gamma of Section B.2."""
    eps, p, dx, dy = goal.eps, goal.p, goal.dx, goal.dy
    enclose = create_target_enclosure(goal, almost=False)
    alpha = _choose_alpha(enclose, dx, eps**p / 2 ** (p + 1), p, encoder)
    beta = eps**p / (2 * dy)
    windows = list_modulus_windows(alpha, dx)
    if not all(low >= 0 and high <= 1 for window in windows for low, high in enclose(window)):
        raise BadInput("the paper's budget needs targets that are shown to stay in [0, 1]")

    net = DenseBuilder(dx)
    f = build_encoder(net, dx, alpha, beta, encoder)
    levels = OutputLevels((Fraction(0),) * dy, (Fraction(1),) * dy, choose_bit_count(dy, eps / 4, p))
    corners = list_cell_corners(read_cells(to_json_value(f.cells), "cells", goal.box))
    outputs = [levels.round_to_level(compute_midpoint(enclose(corner))) for corner in corners]
    construction = append_decoder(net, f, outputs, levels, 1)
    return construction._replace(witness=construction.witness | {"alpha": alpha})


def build_construction(encoder: str | None, budget: str, **parameters: Value) -> Construction:
    goal = create_goal("dense", parameters)
    return (
        _build_with_paper_budget(goal, encoder or "grid")
        if budget == "paper"
        else build_approximant(goal, encoder)
    )


def _rebuild_from_witness(
    goal: ApproximationGoal, cells: EncoderCells, outputs: Sequence[Vector], output_range: Box, depth: int
) -> Construction | None:
    """Build the library's network of about this `depth` for a user's witness.

    Return None if there is none.
    """
    net = DenseBuilder(goal.dx)
    f = rebuild_encoder(net, cells)
    if f is None or any(low == high for low, high in output_range):
        return None
    lows = tuple(low for low, _ in output_range)
    spans = tuple(high - low for low, high in output_range)
    if goal.dy == 1:
        M = max(((v - lows[0]) / spans[0]).denominator for (v,) in outputs).bit_length()
    else:  # each of the decoder's dy - 1 stages has 2^(M + 1) layers
        M = ((depth - net.depth - max(len(outputs) - 1, 1)) // (goal.dy - 1)).bit_length() - 2
        if not 1 <= M <= get_max_bits(goal.dy):
            return None
    return append_decoder(net, f, outputs, OutputLevels(lows, spans, M), 1)


def adopt_network(network: Network, **parameters: Value) -> Construction:
    """Attach an outline to a user's `network`.

    It follows the user's witness, so no cells are searched for.
    """
    goal = create_goal("dense", parameters)

    def prove_claims(outline: Outline) -> None:
        if not is_refutation_witness(outline.problem):
            cells, outputs, output_range, _ = read_witness(
                {key: outline.problem.witness[key] for key in WITNESS_KEYS}, goal
            )
            apply_matching_outline(
                outline,
                _rebuild_from_witness(goal, cells, outputs, output_range, network.depth),
                network,
                cells,
            )

    return Construction(network, prove_claims)


LIBRARY_ENTRY = LibraryEntry(build_construction, adopt_network=adopt_network, find_refutation=find_refutation)
