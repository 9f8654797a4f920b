"""Theorem A.2: refine a grid until its step function is near the target. C.1 then gives the ResNet."""

from fractions import Fraction

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.approximation_goal import ApproximationGoal
from exactnets.library.minwidth.definitions.lp_error import bound_distance_power, bound_root, compute_volume
from exactnets.library.minwidth.lemma4.grid_refinement import find_power_of_two_below, refine_grid
from exactnets.library.minwidth.lemma4.refutation import find_refutation
from exactnets.library.minwidth.lemma4.statement import create_target_enclosure, read_targets
from exactnets.library.resnet.C1.construction import build_step_network
from exactnets.library.resnet.definitions.grid import Knots, compute_min_cell_width, nest_values
from exactnets.trusted.base.validators import Box, Vector

MAX_REFINED_CELLS = 50_000


def _choose_delta(knots: Knots, box: Box, max_error_power: Fraction, budget: Fraction) -> Fraction:
    """Return a band width at which an integrand of `max_error_power` on all bands adds at most `budget`."""
    face_area = sum(2 * (len(axis) - 1) * compute_volume(box) / (axis[-1] - axis[0]) for axis in knots)
    return find_power_of_two_below(
        min(budget / (max_error_power * face_area), compute_min_cell_width(knots) / 4)
    )


def build_construction(
    target: str, box: Box, eps: Fraction, p: int, resnet: bool, **others: object
) -> Construction:
    (f,) = read_targets([target], len(box))
    enclose = create_target_enclosure(ApproximationGoal("resnet", [target], box, eps, p))
    quantum = find_power_of_two_below(eps / bound_root(compute_volume(box), p) / 64)

    def round_value(value: Vector) -> Vector:
        """Round a cell's value to a multiple of `quantum`, which keeps the weights short."""
        return (round(value[0] / quantum) * quantum,)

    # The cells get nearly all of eps. The remainder is split between the bands and the rounding of the bound.
    cell_eps = eps * Fraction(255, 256)
    mesh = refine_grid(enclose, box, cell_eps, p, MAX_REFINED_CELLS, f.reads, round_value)
    knots = [tuple(axis) for axis in mesh.knots]
    h = [value for (value,) in mesh.values]
    witness = {"knots": knots, "values": nest_values(h, knots), "parts": mesh.parts}
    if not resnet:
        return Construction(None, witness=witness)

    H = max(map(abs, h))
    max_error_power = bound_distance_power(enclose(box), ((-H, H),), p) or Fraction(1)
    delta = _choose_delta(knots, box, max_error_power, (eps * Fraction(511, 512)) ** p - cell_eps**p)
    return build_step_network(knots, h, delta)._replace(witness=witness | {"delta": delta})


LIBRARY_ENTRY = LibraryEntry(build_construction, find_refutation=find_refutation)
