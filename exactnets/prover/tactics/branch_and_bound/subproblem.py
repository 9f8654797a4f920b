"""A subproblem: a box of inputs, fixed phases, and floating-point bounds on each neuron's argument.

Bounds come from back-substitution with optimized slopes: layer by layer, each ReLU is replaced by its chord
or by a line `slope * z` below it. `proof_reconstruction` repeats this exactly for the bounds that are used.
"""

from typing import NamedTuple

import numpy as np

from .float_model import FloatArray, FloatModel, GateLayer
from .references import BoxFaces, ConstraintReference, DeferredChord, DeferredPhase

RELATIVE_PADDING = 1e-9  # of the magnitude of a bound's terms, for float errors and rounded multipliers
BOUND_BITS = 12  # the precision of a neuron's bounds, relative to the width between them
SLOPE_STEP_SIZES = (0.5, 0.3, 0.2, 0.12, 0.07)


class BoundOrigin(NamedTuple):
    """The `subproblem` in which a bound was found: by a `split`, or by back-substitution with `slopes`."""

    subproblem: Subproblem
    split: ConstraintReference | None
    neurons: FloatArray = np.zeros(0)
    slopes: FloatArray = np.zeros(0)


class Subproblem:
    """In `box`, `bounds` and `origins`, index 0 is the lower bound and index 1 the upper bound."""

    def __init__(self, model: FloatModel, box: BoxFaces, parent: Subproblem | None) -> None:
        self.model, self.box = model, box
        low, high = (np.array([float(face.value) for face in faces]) for faces in box)
        self.centre, self.radius = (low + high) / 2, (high - low) / 2
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.phase_splits: list[ConstraintReference] = [] if parent is None else parent.phase_splits
        if parent is None:
            self.bounds: FloatArray = np.array([[-np.inf], [np.inf]]).repeat(model.size, axis=1)
            self.origins: FloatArray = np.empty((2, model.size), dtype=object)
        else:
            self.bounds, self.origins = parent.bounds.copy(), parent.origins.copy()
        # By gate: the upper bound that proof reconstruction derives here, and its step.
        self.lemmas: dict[int, tuple[ConstraintReference, DeferredPhase | DeferredChord]] = {}

    @property
    def has_finite_bounds(self) -> bool:
        return bool(np.isfinite(self.bounds[:, self.model.neurons]).all())

    def get_unstable_mask(self, neurons: FloatArray) -> FloatArray:
        """Return whether the argument of each of `neurons` may take both signs."""
        return np.asarray((self.bounds[0, neurons] < 0) & (self.bounds[1, neurons] > 0))


class LinearRelaxation:
    """Tightens the bounds of `subproblem`, and holds the resulting linear bounds on each ReLU y = relu(z).

    They are `lower_slopes * z <= y <= upper_slopes * z + upper_offsets`.
    """

    def __init__(self, subproblem: Subproblem) -> None:
        self.subproblem, model = subproblem, subproblem.model
        self.lower_slopes, self.upper_slopes = np.ones(model.size), np.ones(model.size)
        self.upper_offsets = np.zeros(model.size)
        self.input_influence = np.zeros((model.size, len(model.inputs)))  # on each neuron's range
        self.unstable = np.zeros(0, dtype=int)
        self._magnitudes = np.ones(model.size)  # bounds on the variables' absolute values
        self._magnitudes[model.inputs] = abs(subproblem.centre) + subproblem.radius
        for index, layer in enumerate(model.layers):
            self._magnitudes[layer.gates] = abs(layer.weights) @ self._magnitudes[layer.sources]
            if layer.is_relu:
                self._tighten_layer(index, layer)
                self._relax_neurons(layer.gates)

    def _tighten_layer(self, layer_index: int, layer: GateLayer) -> None:
        subproblem = self.subproblem
        mask = subproblem.get_unstable_mask(layer.gates)
        gates, rows = layer.gates[mask], layer.weights[mask].T
        if not (count := len(gates)):
            return
        objectives = np.zeros((subproblem.model.size, 2 * count))
        objectives[layer.sources] = np.hstack([rows, -rows])
        minima, slopes, coefficients = self.compute_lower_bounds(objectives, layer_index)
        influence = abs(coefficients[:, :count]) + abs(coefficients[:, count:])
        self.input_influence[gates] = influence.T * subproblem.radius
        minima = minima.reshape(2, count) - RELATIVE_PADDING * self._magnitudes[gates]
        grid = np.ldexp(1.0, np.frexp(minima.sum(axis=0))[1] - BOUND_BITS)
        minima = np.floor(minima / grid) * grid
        slopes = slopes.T.astype(np.float32)  # exact, since they are multiples of 2^-8
        for side, sign in enumerate((1, -1)):
            for i in np.flatnonzero(minima[side] > sign * subproblem.bounds[side, gates]):
                subproblem.bounds[side, gates[i]] = sign * minima[side, i]
                subproblem.origins[side, gates[i]] = BoundOrigin(
                    subproblem, None, self.unstable, slopes[side * count + i]
                )

    def _relax_neurons(self, gates: FloatArray) -> None:
        low, high = self.subproblem.bounds[:, gates]
        mask = self.subproblem.get_unstable_mask(gates)
        self.lower_slopes[gates] = np.where(mask, high > -low, high > 0)
        self.upper_slopes[gates] = np.where(mask, high / np.where(mask, high - low, 1), high > 0)
        self.upper_offsets[gates] = np.where(mask, -low * self.upper_slopes[gates], 0)
        self._magnitudes[gates] = np.maximum(high, 0)
        self.unstable = np.concatenate([self.unstable, gates[mask]])

    def back_substitute(
        self, objectives: FloatArray, layer_count: int, slopes: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Substitute `objectives` through the first `layer_count` layers, with the lower `slopes`.

        Return their lower bounds, and the coefficient that each variable had when it was substituted.
        """
        subproblem, coefficients = self.subproblem, objectives.copy()
        for layer in reversed(subproblem.model.layers[:layer_count]):
            c = coefficients[layer.gates]
            if layer.is_relu:
                negative = np.minimum(c, 0)
                coefficients[0] += self.upper_offsets[layer.gates] @ negative
                c = negative * self.upper_slopes[layer.gates, None] + (c - negative) * slopes[layer.gates]
            coefficients[layer.sources] += layer.weights.T @ c
        on_inputs = coefficients[subproblem.model.inputs]
        return coefficients[0] + subproblem.centre @ on_inputs - subproblem.radius @ abs(
            on_inputs
        ), coefficients

    def find_minimizers(
        self, coefficients: FloatArray, layer_count: int, slopes: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the relaxed network's variables and arguments where each lower bound is attained."""
        subproblem, model = self.subproblem, self.subproblem.model
        values, arguments = np.ones_like(coefficients), np.zeros_like(coefficients)
        signs = np.sign(coefficients[model.inputs])
        values[model.inputs] = subproblem.centre[:, None] - signs * subproblem.radius[:, None]
        for layer in model.layers[:layer_count]:
            gates = layer.gates
            arguments[gates] = z = layer.weights @ values[layer.sources]
            if layer.is_relu:
                chord = self.upper_slopes[gates, None] * z + self.upper_offsets[gates, None]
                z = np.where(coefficients[gates] < 0, chord, slopes[gates] * z)
            values[gates] = z
        return values, arguments

    def compute_lower_bounds(
        self, objectives: FloatArray, layer_count: int
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return each objective's lower bound, its unstable neurons' slopes, and its input coefficients.

        A slope is increased where its neuron's argument is positive at the minimizer, which raises the bound.
        """
        slopes, unstable = self.lower_slopes[:, None].repeat(objectives.shape[1], axis=1), self.unstable
        best, coefficients = self.back_substitute(objectives, layer_count, slopes)
        best_slopes, on_inputs = slopes[unstable], coefficients[self.subproblem.model.inputs]
        for step_size in SLOPE_STEP_SIZES if len(unstable) else ():
            arguments = self.find_minimizers(coefficients, layer_count, slopes)[1]
            direction = np.sign(arguments[unstable]) * (coefficients[unstable] > 0)
            slopes[unstable] = np.clip(slopes[unstable] + round(step_size * 256) / 256 * direction, 0, 1)
            bounds, coefficients = self.back_substitute(objectives, layer_count, slopes)
            improved = bounds > best
            best[improved], best_slopes[:, improved] = bounds[improved], slopes[unstable][:, improved]
        return best, best_slopes, on_inputs
