"""Fully connected networks: a sequence of affine maps, with an activation after each but the last."""

from collections.abc import Mapping, Sequence

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import check_length, expect_list, parse_object
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import AffineForm

from .activation import MIXED, RELU, Activation, parse_activation
from .affine import AffineMap, parse_affine_map
from .network import Network, NetworkTrace

type Activations = Activation | Sequence[Sequence[Activation]]  # for all neurons, or by layer and neuron


class DenseNetwork(Network):
    """A fully connected network. Its `activation` attribute is `MIXED` if the neurons' activations differ."""

    kind = "dense"

    def __init__(
        self, layers: Sequence[AffineMap], activation: Activations = RELU, location: str = "network"
    ) -> None:
        for index in range(1, len(layers)):
            if layers[index].inputs != len(layers[index - 1].rows):
                raise BadInput(
                    f"{location}.layers[{index}].weight has {layers[index].inputs} columns, "
                    f"but the layer before it has {len(layers[index - 1].rows)} neurons"
                )
        self.layers = tuple(layers)
        self._neuron_activations: tuple[tuple[Activation, ...], ...] = ()
        if not isinstance(activation, Activation):
            _check_mixed_activations(activation, layers[:-1], f"{location}.activation")
            self._neuron_activations = tuple(map(tuple, activation))
            distinct = {phi for layer in activation for phi in layer} or {RELU}
            activation = distinct.pop() if len(distinct) == 1 else MIXED
        self.activation = activation
        self.inputs, self.outputs = layers[0].inputs, len(layers[-1].rows)
        self._equality_key = self.layers, self._neuron_activations if activation == MIXED else activation

    @property
    def width(self) -> int:
        return max((len(layer.rows) for layer in self.layers[:-1]), default=0)

    @property
    def depth(self) -> int:
        return len(self.layers) - 1

    def get_activations(self, layer_index: int) -> Sequence[Activation]:
        """Return the activation of each neuron in the hidden layer `layer_index`, counted from 0."""
        if self.activation == MIXED:
            return self._neuron_activations[layer_index]
        return (self.activation,) * len(self.layers[layer_index].rows)

    def add_gates(self, circuit: Circuit, inputs: Sequence[AffineForm]) -> NetworkTrace:
        hidden_layers, values = [], inputs
        for index, layer in enumerate(self.layers[:-1]):
            neurons = zip(self.get_activations(index), layer.apply_to_forms(values), strict=True)
            values = [phi.add_gates(circuit, z) for phi, z in neurons]
            hidden_layers.append(values)
        outputs = [circuit.add_linear(z) for z in self.layers[-1].apply_to_forms(values)]
        return NetworkTrace(list(inputs), hidden_layers, outputs)


def _check_mixed_activations(
    activations: Sequence[Sequence[Activation]], hidden_layers: Sequence[AffineMap], location: str
) -> None:
    """Require one activation per neuron of `hidden_layers`, and no smooth activation mixed with another."""
    check_length(activations, len(hidden_layers), location, "one for each hidden layer")
    for index, layer in enumerate(hidden_layers):
        reason = "one for each neuron of the layer"
        check_length(activations[index], len(layer.rows), f"{location}[{index}]", reason)
    distinct = {phi for layer in activations for phi in layer}
    if len(distinct) > 1 and (smooth := sorted(phi for phi in distinct if not phi.is_exact)):
        raise BadInput(
            f"{location} mixes {smooth[0]} with another; only relu, leaky_relu, step and floor mix"
        )


def _is_activation_list(value: object) -> bool:
    return isinstance(value, list | tuple) and not isinstance(value, Activation)


def _parse_layer_activations(value: object, location: str) -> Activation | tuple[Activation, ...]:
    if _is_activation_list(value):
        return expect_list(parse_activation)(value, location)
    return parse_activation(value, location)


def parse_activations(value: object, hidden_layers: Sequence[AffineMap], location: str) -> Activations:
    """Parse one activation, or a list that gives each of `hidden_layers` one activation or one per neuron."""
    if not _is_activation_list(value):
        return parse_activation(value, location)
    entries = expect_list(_parse_layer_activations, min_length=0)(value, location)
    check_length(entries, len(hidden_layers), location, "one for each hidden layer")
    return [
        [entry] * len(layer.rows) if isinstance(entry, Activation) else entry
        for entry, layer in zip(entries, hidden_layers, strict=True)
    ]


def parse_dense_network(fields: Mapping[str, object], location: str) -> DenseNetwork:
    """Parse the JSON object of a network whose kind is "dense"."""
    parse_object(fields, location, ["format", "kind", "activation", "layers"])
    layers = expect_list(parse_affine_map)(fields["layers"], f"{location}.layers")
    activations = parse_activations(fields["activation"], layers[:-1], f"{location}.activation")
    return DenseNetwork(layers, activations, location)
