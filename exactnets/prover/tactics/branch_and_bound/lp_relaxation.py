"""The linear program of a subproblem: the largest margin of its constraints under the relaxation."""

from typing import NamedTuple

import highspy
import numpy as np

from exactnets.util.timeout import get_remaining_seconds

from .float_model import FloatArray
from .subproblem import LinearRelaxation

MIN_RELIABLE_MARGIN = 1e-5  # floats determine the sign of a larger margin
BASELINE_SHARE = 0.02  # of a neuron's effect on the constraints, which always counts towards its gap
MAX_LP_ENTRIES = 60_000  # unstable neurons times variables; a larger program is solved approximately
ASCENT_STEP_SIZES = np.geomspace(0.4, 0.01, 30)
VIOLATION_PENALTY = 1000.0  # for each unit by which a hard constraint is violated


class RelaxationSolution(NamedTuple):
    """If `margin` is negative, the constraints' `weights` and the neurons' `slopes` refute the subproblem.

    `point` attains the margin. `gaps` estimates how much of it each of the unstable `neurons` causes.
    """

    margin: float
    weights: FloatArray
    neurons: FloatArray
    slopes: FloatArray
    point: FloatArray
    gaps: FloatArray


def _expand_variables(relaxation: LinearRelaxation) -> tuple[FloatArray, FloatArray]:
    """Express every variable, and each unstable neuron's argument, in the scaled inputs and those neurons."""
    subproblem, model, unstable = relaxation.subproblem, relaxation.subproblem.model, relaxation.unstable
    input_count = len(model.inputs)
    values = np.zeros((model.size, 1 + input_count + len(unstable)))
    arguments = np.zeros_like(values)
    values[0, 0], values[model.inputs, 0] = 1, subproblem.centre
    values[model.inputs, 1 + np.arange(input_count)] = subproblem.radius
    values[unstable, 1 + input_count + np.arange(len(unstable))] = subproblem.bounds[1, unstable]
    for layer in model.layers:
        arguments[layer.gates] = layer.weights @ values[layer.sources]
        active = layer.gates[subproblem.bounds[0, layer.gates] >= 0] if layer.is_relu else layer.gates
        values[active] = arguments[active]
    return values, arguments[unstable]


def estimate_ranges(relaxation: LinearRelaxation, columns: FloatArray) -> FloatArray:
    """Return the approximate range of each constraint in `columns`, or 1 if it is constant."""
    ranges = abs(columns.T @ _expand_variables(relaxation)[0])[:, 1:].sum(axis=1)
    return np.asarray(np.where(ranges > 0, ranges, 1))


def _solve_lp(
    cost: FloatArray, lower: FloatArray, upper: FloatArray, rows: FloatArray
) -> tuple[float, FloatArray, FloatArray, FloatArray] | None:
    """Maximize `cost @ x` subject to `rows @ (1, x) >= 0`.

    Return the optimum, x, and the row and bound duals.
    """
    solver = highspy.Highs()
    for option, value in (("output_flag", False), ("presolve", "off"), ("solver", "simplex")):
        solver.setOptionValue(option, value)
    if (seconds := get_remaining_seconds()) is not None:
        solver.setOptionValue("time_limit", max(seconds, 0) + 0.1)
    empty = np.zeros(0, dtype=np.int32)
    solver.addCols(len(cost), -cost, lower, upper, 0, empty, empty, np.zeros(0))
    i, j = np.nonzero(rows[:, 1:])
    starts = np.searchsorted(i, np.arange(len(rows))).astype(np.int32)
    unbounded = np.full(len(rows), np.inf)
    solver.addRows(len(rows), -rows[:, 0], unbounded, len(j), starts, j.astype(np.int32), rows[i, j + 1])
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal or solver.getNumRow() != len(rows):
        return None
    solution = solver.getSolution()
    x = np.array(solution.col_value)
    return float(cost @ x), x, np.maximum(solution.row_dual, 0), np.maximum(solution.col_dual, 0)


def _solve_by_dual_ascent(
    relaxation: LinearRelaxation, columns: FloatArray, is_hard: FloatArray, initial_index: int
) -> RelaxationSolution:
    """Improve the weights and the slopes by subgradient steps, from all weight on one constraint."""
    subproblem, unstable = relaxation.subproblem, relaxation.unstable
    layer_count, offsets = len(subproblem.model.layers), relaxation.upper_offsets[unstable]
    weights, slopes = (
        1.0 * (np.arange(len(is_hard)) == initial_index),
        relaxation.lower_slopes[:, None].copy(),
    )
    best = RelaxationSolution(np.inf, weights, unstable, slopes[unstable, 0], subproblem.centre, offsets)
    for step_size in ASCENT_STEP_SIZES:
        (bound,), coefficients = relaxation.back_substitute(-columns @ weights[:, None], layer_count, slopes)
        values, arguments = relaxation.find_minimizers(coefficients, layer_count, slopes)
        if -bound < best.margin:
            gaps = np.maximum(-coefficients[unstable, 0], coefficients[unstable, 0] / 4) * offsets
            point = values[subproblem.model.inputs, 0]
            best = RelaxationSolution(-bound, weights, unstable, slopes[unstable, 0], point, gaps)
        slope_steps = step_size * np.sign(arguments[unstable]) * (coefficients[unstable] > 0)
        slopes[unstable] = np.clip(slopes[unstable] + slope_steps, 0, 1)
        slacks = columns.T @ values[:, 0]
        slacks[~is_hard] -= slacks[~is_hard] @ weights[~is_hard]
        weights = np.maximum(weights - step_size * np.clip(slacks, -1, 1) / 2, 0)
        weights[~is_hard] /= weights[~is_hard].sum()
    return best


def solve_relaxation(
    relaxation: LinearRelaxation, columns: FloatArray, is_hard: FloatArray
) -> RelaxationSolution:
    """Maximize the least value of the constraints in `columns`. Those with `is_hard` need only hold."""
    subproblem, unstable = relaxation.subproblem, relaxation.unstable
    input_count, neuron_count, constraint_count = len(subproblem.radius), len(unstable), len(is_hard)
    offsets = relaxation.upper_offsets[unstable]
    bounds, slopes, _ = relaxation.compute_lower_bounds(-columns, len(subproblem.model.layers))
    if bounds[index := int(bounds.argmax())] > MIN_RELIABLE_MARGIN:  # one constraint alone is infeasible
        weights = 1.0 * (np.arange(constraint_count) == index)
        return RelaxationSolution(
            -bounds[index], weights, unstable, slopes[:, index], subproblem.centre, offsets
        )
    if neuron_count * (input_count + neuron_count) > MAX_LP_ENTRIES:
        return _solve_by_dual_ascent(
            relaxation, columns, is_hard, int(np.where(is_hard, -np.inf, bounds).argmax())
        )
    values, z = _expand_variables(relaxation)
    y, (low, high) = values[unstable], subproblem.bounds[:, unstable]
    width = (high - low)[:, None]
    chords = relaxation.upper_slopes[unstable, None] * z - y
    chords[:, 0] += offsets
    rows = np.vstack([columns.T @ values, (y - z) / width, chords / width])
    extra_columns = np.zeros((len(rows), 2))  # the margin, and the violation of the hard constraints
    extra_columns[:constraint_count, 0], extra_columns[:constraint_count, 1] = -1.0 * ~is_hard, is_hard
    cost = np.array([0] * (input_count + neuron_count) + [1, -VIOLATION_PENALTY])
    lower = np.array([-1] * input_count + [0] * neuron_count + [-np.inf, 0])
    upper = np.array([1] * input_count + [np.inf] * (neuron_count + 2))
    solved = (
        _solve_lp(cost, lower, upper, np.hstack([rows, extra_columns])) if np.isfinite(rows).all() else None
    )
    if solved is None:
        weights = np.zeros(constraint_count)
        return RelaxationSolution(1.0, weights, unstable, np.zeros(neuron_count), subproblem.centre, offsets)
    margin, x, row_duals, bound_duals = solved
    on_duals, chord_duals = row_duals[constraint_count:].reshape(2, neuron_count) / width.T
    off_duals = bound_duals[input_count : input_count + neuron_count] / high
    slopes = on_duals / np.where(on_duals + off_duals > 0, on_duals + off_duals, 1)
    # Where two constraints oppose each other, all neurons' duals are 0, so each neuron gets a baseline gap.
    effects = abs(rows[:constraint_count, 1 + input_count :]).sum(axis=0) / high
    gaps = (chord_duals + np.minimum(on_duals, off_duals) + BASELINE_SHARE * effects) * offsets
    point = subproblem.centre + x[:input_count] * subproblem.radius
    return RelaxationSolution(margin, row_duals[:constraint_count], unstable, slopes, point, gaps)
