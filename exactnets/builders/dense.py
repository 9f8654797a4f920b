"""Build a dense network layer by layer, with each neuron's pre-activation given as an affine form."""

from collections.abc import Sequence

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import check_length, expect_list
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import RELU, Activation, parse_activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork

from .annotations import BlockPlacement, attach_annotations
from .base import NetworkBuilder
from .block import BlockCall, get_block_network
from .size_limits import bound_product_weights, count_neurons, count_weights


def _parse_activations(value: object, neuron_count: int, location: str) -> Sequence[Activation]:
    """Return one exact activation for each neuron. `value` is a single activation or a list of them."""
    if value == "relu":
        return [RELU] * neuron_count
    if isinstance(value, list | tuple) and not isinstance(value, Activation):
        activations: Sequence[Activation] = expect_list(parse_activation)(value, location)
    else:
        activations = [parse_activation(value, location)] * neuron_count
    check_length(activations, neuron_count, location, "one for each argument")
    for activation in activations:
        if not activation.is_exact:
            raise BadInput(f"{location} must be relu, leaky_relu, step or floor, but is {activation}")
    return activations


def _count_gates(activation: Activation) -> int:
    """Return the number of circuit gates of one neuron. The neuron's value is the last of them."""
    return 2 if activation.name == "leaky_relu" else 1


class CarriedValue:
    """A non-negative value that each later layer copies through one ReLU. `now` is the newest copy."""

    def __init__(self, value: AffineForm) -> None:
        self.initial = self.now = value
        self.gates: list[AffineForm] = []


class DenseBuilder(NetworkBuilder):
    """Builds a dense network. Text and sympy arguments read x or x1, x2, ... first, and then h1, h2, ..."""

    def __init__(self, inputs: int) -> None:
        super().__init__(inputs)
        self._layers: list[AffineMap] = []
        self._carried: list[CarriedValue] = []
        self._activations: list[Sequence[Activation]] = []

    @property
    def depth(self) -> int:
        return len(self._activations)

    def _get_layer_names(self) -> dict[str, AffineForm]:
        values = [AffineForm({variable: 1}) for variable in self._columns if variable]
        prefix = "h" if self._layers else "x"
        names = {f"{prefix}{index}": value for index, value in enumerate(values, 1)}
        if len(values) == 1:
            names[prefix] = values[0]
        return names

    def _append_affine_map(self, arguments: Sequence[object]) -> None:
        """Append the affine map whose rows are `arguments`, after checking the network's size."""
        layer_number = len(self._layers) + 1
        if not arguments:
            raise BadInput(f"layer {layer_number} has no neuron")
        forms, weight_count = [], 0
        for argument in arguments:
            if type(argument) is not AffineForm:
                self._check_growth(len(arguments), weight_count)  # parsing allocates a form
                argument = self._parse_argument(argument, f"layer {layer_number}")
            forms.append(argument)
            weight_count += len(argument.row)
        self._check_growth(len(forms), weight_count)

        columns = self._columns
        try:
            rows = [
                AffineForm(
                    {columns[variable]: weight for variable, weight in form.row.items()}, form.denominator
                )
                for form in forms
            ]
        except KeyError:
            raise BadInput(f"layer {layer_number} reads a value from before the last layer") from None
        self._layers.append(AffineMap(len(columns) - 1, tuple(rows)))
        self._weight_count += weight_count

    def layer(self, *arguments: object, activation: object = "relu", **named: object) -> list[AffineForm]:
        """Add a hidden layer with one neuron for each argument, and return those neurons.

        `activation` is one for all of them, or a list. A keyword argument also names its neuron.
        """
        arguments += tuple(named.values())
        count = len(arguments)
        activations = _parse_activations(activation, count, f"layer {len(self._layers) + 1}: activation")
        activations = [*activations, *[RELU] * len(self._carried)]
        self._append_affine_map([*arguments, *[carried.now for carried in self._carried]])
        self._activations.append(activations)

        variable, columns, neurons = self._last_variable, {0: 0}, []
        for column, neuron_activation in enumerate(activations, 1):
            variable += 1 if neuron_activation is RELU else _count_gates(neuron_activation)
            columns[variable] = column
            neurons.append(AffineForm({variable: 1}))
        self._last_variable, self._columns = variable, columns
        for carried, neuron in zip(self._carried, neurons[count:], strict=True):
            carried.now = neuron
            carried.gates.append(neuron)
        self._report_progress()
        if named:
            self.name(**dict(zip(named, neurons[count - len(named) : count], strict=True)))
        return neurons[:count]

    def place(self, *calls: BlockCall) -> list[AffineForm]:
        """Add the layers of blocks of equal depth side by side, and return their concatenated outputs."""
        networks = [get_block_network(call, DenseNetwork) for call in calls]
        if len(depths := {network.depth for network in networks}) != 1:
            raise BadInput(
                f"place takes one block, or several of one depth, but found the depths {sorted(depths)}"
            )
        inputs = [[self._parse_argument(x, "an input of a block") for x in call.inputs] for call in calls]
        neuron_count = weight_count = 0
        for network, forms in zip(networks, inputs, strict=True):
            neuron_count += count_neurons(network)
            weight_count += bound_product_weights(forms, network.layers[:1]) + count_weights(
                network.layers[1:]
            )
            self._check_growth(neuron_count, weight_count)

        values = list(inputs)  # for each block, its newest layer
        gate_variables: list[list[int]] = [[] for _ in calls]
        for layer_index in range(depths.pop()):
            arguments: list[AffineForm] = []
            activations: list[Activation] = []
            for network, forms in zip(networks, values, strict=True):
                arguments += network.layers[layer_index].apply_to_forms(forms)
                activations += network.get_activations(layer_index)
            neurons = iter(self.layer(*arguments, activation=activations))
            for block_index, network in enumerate(networks):
                values[block_index] = []
                for activation in network.get_activations(layer_index):
                    values[block_index].append(neuron := next(neurons))
                    end = max(neuron.row) + 1
                    gate_variables[block_index] += range(end - _count_gates(activation), end)
        outputs = [
            network.layers[-1].apply_to_forms(forms) for network, forms in zip(networks, values, strict=True)
        ]
        self._annotations += map(BlockPlacement, calls, inputs, gate_variables, outputs, strict=True)
        return [output for block_outputs in outputs for output in block_outputs]

    def carry(self, value: AffineForm) -> CarriedValue:
        """Copy the non-negative `value` through every later layer, until it is released."""
        carried = CarriedValue(value)
        self._carried.append(carried)
        return carried

    def release(self, carried: CarriedValue) -> AffineForm:
        """Stop copying `carried`, and return its copy in the newest layer."""
        self._carried.remove(carried)
        return carried.now

    def finish(self, *outputs: object) -> DenseNetwork:
        """Add the output map, and return the network."""
        self._append_affine_map(outputs)
        # A single activation is cheaper to validate and to store than one for each neuron.
        is_all_relu = all(activation is RELU for layer in self._activations for activation in layer)
        network = DenseNetwork(self._layers, RELU if is_all_relu else self._activations)
        return attach_annotations(network, self._annotations)
