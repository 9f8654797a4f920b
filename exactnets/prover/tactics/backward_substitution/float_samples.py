"""Floating-point values of a reduced circuit at sample points, to guess which cubes are contradictory."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import Row

from .cubes import CubeLiteral
from .reduced_circuit import ReducedCircuit

INITIAL_SAMPLE_COUNT, MAX_SAMPLE_COUNT = 256, 4096
RANDOM_SAMPLES_PER_LEARNED = 32  # the samples double when wrong guesses are more frequent than this
ATTACK_SAMPLE_COUNT = 64
ATTACK_DISTANCE = 512  # by which an input without a bound is moved
RELATIVE_TOLERANCE = 1e-12  # of the sum of a row's absolute coefficients

type InputValues = dict[int, Fraction]


def _pack_bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class FloatSamples:
    """`version` counts the points that have been added.

    A number too large for a float raises OverflowError.
    """

    def __init__(self, reduced: ReducedCircuit) -> None:
        self.circuit, self.inputs, self.version = reduced.proof.circuit, reduced.inputs, 0
        self.limits = {key: Fraction(-row.get(0, 0), row[abs(key)]) for key, row in reduced.bounds.items()}
        self._indices = {v: index for index, v in enumerate([0, *reduced.inputs, *reduced.gates])}
        self._gates, self._generator = reduced.gates, np.random.default_rng(0)
        self._arguments = [
            [(self._indices[v], c / z.denominator) for v, c in z.row.items()]
            for z in map(self.circuit.arguments.__getitem__, reduced.gates)
        ]
        self._chain_slacks: dict[int, tuple[np.ndarray, int, np.ndarray]] = {}
        self._values = self._draw_samples(INITIAL_SAMPLE_COUNT)
        self.all_samples = (1 << INITIAL_SAMPLE_COUNT) - 1

    def _draw_samples(self, count: int) -> np.ndarray:
        """Return the values of all variables at `count` random points."""
        values, densities = np.ones((len(self._indices), count)), self._generator.random(count)
        for variable in self.inputs:
            values[self._indices[variable]] = self._draw_input(variable, densities)
        return self._evaluate_gates(values)

    def _evaluate_gates(self, values: np.ndarray) -> np.ndarray:
        """Fill in the gates' rows of `values` from its inputs' rows, and return it."""
        for gate, argument in zip(self._gates, self._arguments, strict=True):
            indices, coefficients = zip(*argument, strict=True)
            values[self._indices[gate]] = np.maximum(np.array(coefficients) @ values.take(indices, axis=0), 0)
        if not np.isfinite(values).all():
            raise OverflowError
        return values

    def _draw_input(self, variable: int, densities: np.ndarray) -> np.ndarray:
        """Mix values at the bounds with values at several scales, since optima of sums are extreme points."""
        low, high = self.limits.get(variable), self.limits.get(-variable)
        generator, count = self._generator, len(densities)
        is_moved = generator.random(count) < densities
        fractions = generator.integers(1, 65, count) / 64
        distances = fractions * generator.choice([1, 8, 256], count)
        if low is not None and high is not None:
            weights = np.where(generator.random(count) < 0.5, fractions, is_moved)
            values = float(low) + float(high - low) * weights
        elif low is not None:
            values = float(low) + distances * is_moved
        elif high is not None:
            values = float(high) - distances * is_moved
        else:
            values = np.where(is_moved, distances, -distances)
        return np.asarray(np.round(values) if self.circuit.kinds[variable] is GateKind.INTEGER else values)

    def _evaluate_row(self, row: Row, samples: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the values of `row` at `samples`, and the tolerance for their sign."""
        coefficients = np.array([*row.values()], dtype=float)
        values = coefficients @ samples.take([*map(self._indices.__getitem__, row)], axis=0)
        return values, RELATIVE_TOLERANCE * sum(map(abs, row.values()))

    def find_violations(self, literal: CubeLiteral) -> int:
        """Return the bit set of the samples that violate `literal`."""
        if literal.version != self.version:
            values, tolerance = self._evaluate_row(literal.row, self._values)
            literal.violations = _pack_bits(values <= tolerance if literal.is_strict else values < -tolerance)
            literal.version = self.version
        return literal.violations

    def select_operands(
        self, literals: Sequence[CubeLiteral], gate: int, rows: Sequence[Row]
    ) -> list[tuple[int, int]]:
        """Cover the samples greedily by substituting lower bounds `rows` of `gate` into `literals`.

        Return the pairs of a literal's index and a row's index. A literal without `gate` is kept as it is.
        """
        if gate not in self._chain_slacks:
            matrix = np.zeros((len(rows), len(self._indices)))
            for index, row in enumerate(rows):
                matrix[index, [*map(self._indices.__getitem__, row)]] = [c / row[gate] for c in row.values()]
            self._chain_slacks[gate] = matrix, self.version, matrix @ self._values
        matrix, version, slacks = self._chain_slacks[gate]
        if slacks.shape[1] < self._values.shape[1]:
            slacks = matrix @ self._values
        elif version < self.version:
            columns = [column % MAX_SAMPLE_COUNT for column in range(version, self.version)]
            slacks[:, columns] = matrix @ self._values[:, columns]
        self._chain_slacks[gate] = matrix, self.version, slacks
        uncovered, blocks, indices = np.ones(self._values.shape[1], dtype=bool), [], []
        for index, literal in enumerate(literals):
            values, tolerance = self._evaluate_row(literal.row, self._values)
            threshold = tolerance if literal.is_strict else -tolerance
            if gate in literal.row:
                blocks.append(slacks <= (threshold - values) / -literal.row[gate])
                indices.append(index)
            else:
                uncovered &= values > threshold
        violations, selected = np.packbits(np.vstack(blocks), axis=1).view(np.uint64), []
        remaining = np.packbits(uncovered).view(np.uint64)
        while remaining.any():
            best = int(np.bitwise_count(violations & remaining).sum(axis=1).argmax())
            if not (violations[best] & remaining).any():
                break
            remaining &= ~violations[best]
            selected.append((indices[best // len(rows)], best % len(rows)))
        return selected

    def attack_literal(self, literal: CubeLiteral) -> InputValues | None:
        """Return a point that satisfies `literal`, among samples whose inputs are moved to increase it."""
        values = self._values[:, -ATTACK_SAMPLE_COUNT:].copy()
        for variable in self.inputs:
            if coefficient := literal.row.get(variable):
                sign, index = 1 if coefficient > 0 else -1, self._indices[variable]
                limit = self.limits.get(-sign * variable)
                values[index] = values[index] + sign * ATTACK_DISTANCE if limit is None else float(limit)
        margins, tolerance = self._evaluate_row(literal.row, self._evaluate_gates(values))
        column = int(margins.argmax())
        return self._read_point(values[:, column]) if margins[column] > tolerance else None

    def draw_point(self) -> InputValues:
        """Return the inputs of a random sample."""
        return self.get_point(int(self._generator.integers(self._values.shape[1])))

    def get_point(self, column: int) -> InputValues:
        """Return the inputs of a sample as exact values within their bounds."""
        return self._read_point(self._values[:, column])

    def _read_point(self, sample: np.ndarray) -> InputValues:
        point = {}
        for variable, value in zip(self.inputs, sample[1:].tolist(), strict=False):
            exact = Fraction(value)
            point[variable] = min(
                max(exact, self.limits.get(variable, exact)), self.limits.get(-variable, exact)
            )
        return point

    def add_point(self, point: Mapping[int, Fraction]) -> None:
        """Replace the oldest sample with the inputs `point`."""
        values = [1.0, *[float(point[variable]) for variable in self.inputs]]
        for argument in self._arguments:
            values.append(max(sum([c * values[index] for index, c in argument]), 0.0))
        count = self._values.shape[1]
        if self.version * RANDOM_SAMPLES_PER_LEARNED >= count and count < MAX_SAMPLE_COUNT:
            self._values = np.hstack([self._values, self._draw_samples(count)])
            self.all_samples = (1 << 2 * count) - 1
        self._values[:, self.version % MAX_SAMPLE_COUNT] = values
        self.version += 1
