"""Search for counterexamples by projected gradient ascent in floats, and confirm them exactly."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor, log10

import numpy as np

from exactnets.prover.proof.outcomes import Counterexample, extract_input_point
from exactnets.trusted.kernel.forms import Constraint

from .float_model import FloatArray, FloatModel

SAMPLE_COUNT = 2048
MAX_VALUES_IN_MEMORY = 2_000_000  # limits the samples of a large circuit
ASCENT_POINT_COUNT = 24
STEP_SIZES = np.geomspace(0.3, 0.001, 40)  # relative to the box's radius
ROUNDINGS = ((3, 2), (7, 2), (7, 0), (17, 0))  # digits and inset; short decimals off the faces come first
FACE_TOLERANCE = 1e-9  # a coordinate this close to a face, relative to the width, is moved onto it


def maximize_margin(
    model: FloatModel, columns: FloatArray, centre: FloatArray, radius: FloatArray, seed: int
) -> tuple[float, FloatArray]:
    """Return a large margin, the least value of the constraints in `columns`, and its point in the box."""
    sample_count = max(ASCENT_POINT_COUNT, min(SAMPLE_COUNT, MAX_VALUES_IN_MEMORY // model.size))
    offsets = np.random.default_rng(seed).uniform(-1, 1, (len(centre), sample_count))
    offsets[:, ::2] = np.clip(3 * offsets[:, ::2], -1, 1)  # extrema often lie on faces
    offsets[:, 0] = 0
    best_margin, best_point = -np.inf, centre
    for step_size in STEP_SIZES:
        points = centre[:, None] + radius[:, None] * offsets
        values = model.evaluate_points(points)
        slacks = columns.T @ values
        margins = slacks.min(axis=0)
        order = np.argsort(-margins, kind="stable")[:ASCENT_POINT_COUNT]
        if margins[order[0]] > best_margin:
            best_margin, best_point = float(margins[order[0]]), points[:, order[0]]
        gradients = model.compute_gradients(values[:, order], columns[:, slacks[:, order].argmin(axis=0)])
        offsets = np.clip(offsets[:, order] + step_size * np.sign(gradients), -1, 1)
    return best_margin, best_point


def _round_coordinate(x: float, low: Fraction, high: Fraction, digits: int, inset: int) -> Fraction:
    """Round `x` to `digits` digits of the width of [low, high], at least `inset` units from its ends."""
    if not (width := float(high - low)):
        return low
    if not inset and min(x - low, high - x) <= FACE_TOLERANCE * width:
        return low if x - low < high - x else high
    grid = Fraction(10) ** (floor(log10(width)) - digits)
    rounded = round(min(max(Fraction(x), low + inset * grid), high - inset * grid) / grid) * grid
    return min(max(rounded, low), high)


def confirm_point(
    model: FloatModel,
    constraints: Sequence[Constraint],
    box: Sequence[tuple[Fraction, Fraction]],
    point: FloatArray,
) -> Counterexample | None:
    """Return a rounding of `point` that satisfies all `constraints` exactly, if there is one."""
    for rounding in ROUNDINGS if np.isfinite(point).all() else ():
        exact = [
            _round_coordinate(x, *bounds, *rounding) for x, bounds in zip(point.tolist(), box, strict=True)
        ]
        inputs = extract_input_point(model.circuit, dict(zip(model.inputs, exact, strict=True)))
        values = model.circuit.evaluate_variables(inputs)
        if all(constraint.is_satisfied(values) for constraint in constraints):
            return Counterexample(inputs)
    return None
