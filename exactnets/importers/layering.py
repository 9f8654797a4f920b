"""Conversion of a graph of neurons, with any skip connections, to a layered network of the same function."""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.storage.serialization import MAX_WEIGHTS
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm
from exactnets.trusted.networks.activation import FLOOR, RELU, STEP, Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.residual import ResidualBlock, ResidualNetwork

_DISCONTINUOUS_ACTIVATIONS = {GateKind.STEP: STEP, GateKind.FLOOR: FLOOR}


class NeuronGraph:
    """A circuit whose inputs precede its gates, and in which a ReLU gate stands for any continuous neuron.

    The neuron is the entry of `smooth_activations` if it has one, and otherwise a Leaky-ReLU of `slopes`.
    """

    def __init__(self) -> None:
        self.circuit = Circuit()
        self.slopes: dict[int, Fraction] = {}
        self.smooth_activations: dict[int, Activation] = {}
        self._nonnegative_merges: set[int] = set()

    def add_neuron(self, z: AffineForm, slope: Fraction = Fraction(0)) -> AffineForm:
        self.slopes[len(self.circuit)] = slope
        return self.circuit.add_relu(z)

    def add_smooth_neuron(self, z: AffineForm, activation: Activation) -> AffineForm:
        self.smooth_activations[len(self.circuit)] = activation
        return self.add_neuron(z)

    def add_merge(self, z: AffineForm) -> AffineForm:
        """Add a variable for the sum `z` that ends a skip connection, so that later layers carry only it."""
        terms = z.row.items()
        if all(weight > 0 and (not variable or self.is_nonnegative(variable)) for variable, weight in terms):
            self._nonnegative_merges.add(len(self.circuit))
        return self.circuit.add_linear(z)

    def is_nonnegative(self, variable: int) -> bool:
        return (
            variable in self._nonnegative_merges
            or self.slopes.get(variable, 1) <= 0
            or self.circuit.kinds[variable] is GateKind.STEP
        )


def _check_weight_count(weight_count: int) -> None:
    check_limit(weight_count, MAX_WEIGHTS, "weights in the network")


def _express_over(form: AffineForm, variables: range) -> AffineForm | None:
    """Return `form` as a row of an affine map from `variables`, or None if it reads another variable."""
    if not all(variable in variables for variable in form.row if variable):
        return None
    row = {variables.index(variable) + 1 if variable else 0: weight for variable, weight in form.row.items()}
    return AffineForm(row, form.denominator)


def _match_residual_network(graph: NeuronGraph, outputs: Sequence[AffineForm]) -> ResidualNetwork | None:
    """Return the graph as a ResNet with one neuron in each block, or None if it does not have that form."""
    circuit = graph.circuit
    dimension, block_count = len(circuit.inputs), len(graph.slopes)
    if not block_count or graph.smooth_activations or any(graph.slopes.values()):
        return None
    if len(circuit) != (dimension + 1) * (block_count + 1):
        return None
    if circuit.kinds[dimension + 1 :] != [GateKind.RELU, *[GateKind.LINEAR] * dimension] * block_count:
        return None
    _check_weight_count((2 * block_count + len(outputs)) * dimension)
    state, blocks = range(1, dimension + 1), []
    for neuron in graph.slopes:
        next_state = range(neuron + 1, neuron + dimension + 1)
        preactivation = _express_over(circuit.arguments[neuron], state)
        updates = [
            circuit.arguments[new] - AffineForm({old: 1}) for old, new in zip(state, next_state, strict=True)
        ]
        if preactivation is None or any(update.row.keys() - {neuron} for update in updates):
            return None
        blocks.append(
            ResidualBlock(preactivation, tuple(update.get_coefficient(neuron) for update in updates))
        )
        state = next_state
    rows = tuple(row for output in outputs if (row := _express_over(output, state)) is not None)
    return ResidualNetwork(blocks, AffineMap(dimension, rows)) if len(rows) == len(outputs) else None


def _schedule_layers(circuit: Circuit, outputs: Sequence[AffineForm]) -> tuple[list[list[int]], list[int]]:
    """Return the variables that each layer defines, and for each variable the last layer where it is live."""
    first_layer, last_layer = [0] * len(circuit), [0] * len(circuit)
    for gate in range(1, len(circuit)):
        row = circuit.arguments[gate].row
        operand_layer = max([first_layer[variable] for variable in row], default=0)
        is_neuron = circuit.kinds[gate] in (GateKind.RELU, *_DISCONTINUOUS_ACTIVATIONS)
        first_layer[gate] = last_layer[gate] = operand_layer + is_neuron
        for variable in row:
            last_layer[variable] = max(last_layer[variable], operand_layer)
    definitions: list[list[int]] = [[] for _ in range(max(first_layer) + 1)]
    for variable in range(1, len(circuit)):
        definitions[first_layer[variable]].append(variable)
    for variable in {variable for output in outputs for variable in output.row}:
        last_layer[variable] = len(definitions) - 1
    return definitions, last_layer


def _choose_shared_activation(graph: NeuronGraph, is_sequential: bool) -> Activation:
    """Return the activation of the continuous neurons. `is_sequential` means no skip, step or floor."""
    if graph.smooth_activations:
        activations = {graph.smooth_activations.get(neuron) for neuron in graph.slopes}
        smooth = next(iter(graph.smooth_activations.values()))
        if not is_sequential or len(activations) > 1:
            raise BadInput(
                f"a network with the smooth activation {smooth.name} must have no skip connection and no "
                "other activation; only `prove` accepts a final Sigmoid after other activations"
            )
        return smooth
    slopes = set(graph.slopes.values())
    if is_sequential and len(slopes) == 1 and (slope := slopes.pop()):
        return Activation("leaky_relu", slope)
    return RELU


def _build_dense_network(graph: NeuronGraph, outputs: Sequence[AffineForm]) -> DenseNetwork:
    """Build the layers. A value z that skips one passes as relu(z) - relu(-z), or as relu(z) if z >= 0."""
    circuit = graph.circuit
    definitions, last_layer = _schedule_layers(circuit, outputs)
    has_skips = any(last_layer[v] > depth for depth, variables in enumerate(definitions) for v in variables)
    is_discontinuous = not _DISCONTINUOUS_ACTIVATIONS.keys().isdisjoint(circuit.kinds)
    shared = _choose_shared_activation(graph, is_sequential=not (has_skips or is_discontinuous))
    shared_slope = shared.alpha if shared.is_piecewise_linear else Fraction(0)

    # Each live variable, as a form in the neurons of the latest layer.
    live = {0: ONE} | {variable: AffineForm({variable: 1}) for variable in circuit.inputs}
    layers: list[AffineMap] = []
    activations: list[list[Activation]] = []
    width, weight_count = len(circuit.inputs), 0
    for depth, variables in enumerate(definitions):
        if depth:
            neurons = [
                (variable, circuit.arguments[variable].substitute_forms(live), graph.slopes[variable])
                for variable in variables
                if variable in graph.slopes
            ]
            carried = [variable for variable in live if variable and last_layer[variable] >= depth]
            # A Leaky-ReLU of slope 1 is the identity.
            neurons += [(v, live[v], Fraction(0 if graph.is_nonnegative(v) else 1)) for v in carried]
            jumps = [v for v in variables if circuit.kinds[v] in _DISCONTINUOUS_ACTIVATIONS]
            rows = [circuit.arguments[variable].substitute_forms(live) for variable in jumps]
            live = {0: ONE} | {variable: AffineForm({index: 1}) for index, variable in enumerate(jumps, 1)}
            for variable, z, slope in neurons:
                rows.append(z)
                live[variable] = AffineForm({len(rows): 1})
                if slope != shared_slope:
                    rows.append(-z)
                    live[variable] -= AffineForm({len(rows): 1}) * slope
            rows = rows or [ZERO]
            weight_count += width * len(rows)
            _check_weight_count(weight_count)
            layers.append(AffineMap(width, tuple(rows)))
            width = len(rows)
            jump_activations = [_DISCONTINUOUS_ACTIVATIONS[circuit.kinds[variable]] for variable in jumps]
            activations.append(jump_activations + [RELU] * (width - len(jumps)))
        for variable in variables:
            if circuit.kinds[variable] is GateKind.LINEAR:
                live[variable] = circuit.arguments[variable].substitute_forms(live)
    _check_weight_count(weight_count + width * len(outputs))
    layers.append(AffineMap(width, tuple(output.substitute_forms(live) for output in outputs)))
    return DenseNetwork(layers, activations if is_discontinuous else shared)


def build_layered_network(graph: NeuronGraph, outputs: Sequence[AffineForm]) -> Network:
    """Return a network that computes `outputs`: a ResNet if the graph is one, and otherwise a dense one."""
    return _match_residual_network(graph, outputs) or _build_dense_network(graph, outputs)
