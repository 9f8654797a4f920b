"""A circuit as one weight matrix for each layer, to be evaluated and bounded in floating point."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import Row

# If it has a row for each variable of the circuit, each column is a point or an objective.
type FloatArray = np.ndarray

MAX_CACHED_LAYERS = 256


class GateLayer:
    """Independent gates of one kind, whose arguments are `weights @ values[sources]`."""

    def __init__(self, circuit: Circuit, gates: Sequence[int]) -> None:
        arguments = [circuit.arguments[gate] for gate in gates]
        sources = sorted({0}.union(*[z.row for z in arguments]))
        self.gates, self.sources = np.array(gates), np.array(sources)
        self.is_relu = circuit.kinds[gates[0]] is GateKind.RELU
        self.denominators = [z.denominator for z in arguments]
        self.numerators = np.array([[z.row.get(v, 0) for v in sources] for z in arguments], dtype=object)
        self.weights = (self.numerators / np.array(self.denominators, dtype=object)[:, None]).astype(float)


# The goals of one problem share a network, and therefore its layers.
_layer_cache: WeakKeyDictionary[Circuit, dict[tuple[int, ...], GateLayer]] = WeakKeyDictionary()


def get_max_coefficient(row: Row) -> int:
    """Return the largest absolute coefficient of a variable in `row`, or 1 if it is constant."""
    largest: int = max([abs(c) for variable, c in row.items() if variable], default=1)
    return largest


class FloatModel:
    """The sorted `variables` of a cone, in layers. A weight too large for a float raises OverflowError."""

    def __init__(self, circuit: Circuit, variables: Sequence[int]) -> None:
        self.circuit, self.size = circuit, variables[-1] + 1
        self.inputs = [v for v in variables if circuit.kinds[v] is GateKind.REAL]
        depths, gates_by_depth = [0] * self.size, dict[int, list[int]]()
        for v in variables:
            if (kind := circuit.kinds[v]) in (GateKind.RELU, GateKind.LINEAR):  # ReLUs have even depths
                operand_depth = max(map(depths.__getitem__, circuit.arguments[v].row), default=0)
                depths[v] = operand_depth + 2 - (operand_depth + (kind is GateKind.LINEAR)) % 2
                gates_by_depth.setdefault(depths[v], []).append(v)
        cache = _layer_cache.setdefault(circuit, {})
        if len(cache) > MAX_CACHED_LAYERS:
            cache.clear()
        self.layers = []
        for gates in [tuple(gates_by_depth[depth]) for depth in sorted(gates_by_depth)]:
            if gates not in cache:
                cache[gates] = GateLayer(circuit, gates)
            self.layers.append(cache[gates])
        self.neurons = np.array([v for v in variables if circuit.kinds[v] is GateKind.RELU], dtype=int)

    @property
    def bounding_work(self) -> int:
        """The work of bounding one subproblem, where each layer is substituted through all earlier ones."""
        return self.size + 2 * len(self.layers) ** 2

    def build_columns(self, rows: Sequence[Row]) -> FloatArray:
        """Return each of `rows` as a column of floats, divided by its `get_max_coefficient`."""
        matrix = np.zeros((self.size, len(rows)))
        for index, row in enumerate(rows):
            largest = get_max_coefficient(row)
            matrix[list(row), index] = [c / largest for c in row.values()]
        return matrix

    def evaluate_points(self, points: FloatArray) -> FloatArray:
        """Return all variables' values, with a column for each column of `points`."""
        values = np.zeros((self.size, points.shape[1]))
        values[0], values[self.inputs] = 1, points
        for layer in self.layers:
            z = layer.weights @ values[layer.sources]
            values[layer.gates] = np.maximum(z, 0) if layer.is_relu else z
        return values

    def compute_gradients(self, values: FloatArray, objectives: FloatArray) -> FloatArray:
        """Return the gradient in the inputs of each objective, at the corresponding column of `values`."""
        adjoints = objectives.copy()
        for layer in reversed(self.layers):
            gate_adjoints = adjoints[layer.gates]
            if layer.is_relu:
                gate_adjoints = gate_adjoints * (values[layer.gates] > 0)
            adjoints[layer.sources] += layer.weights.T @ gate_adjoints
        return adjoints[self.inputs]
