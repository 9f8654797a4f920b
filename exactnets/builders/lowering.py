"""Lower a network of any kind and activation to a circuit, on new inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

from exactnets.trusted.analysis.activations import substitute_relu
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.network import Network, NetworkTrace
from exactnets.trusted.networks.recurrent import RecurrentNetwork


@dataclass(frozen=True, slots=True)
class LoweredNetwork:
    """A network's variables in a circuit. In `smooth_gates`, a ReLU represents its activation."""

    inputs: list[int]
    outputs: list[int]
    gates: range
    smooth_gates: range


def lower_on_new_inputs(
    network: Network, circuit: Circuit, tokens: int = 1
) -> tuple[LoweredNetwork, list[NetworkTrace]]:
    """Append `network` to `circuit` on new inputs. Return its variables, and the trace of each token."""
    first_variable = len(circuit)
    relu_network = substitute_relu(network)
    token_inputs = [[circuit.add_input() for _ in range(network.inputs)] for _ in range(tokens)]
    if isinstance(relu_network, RecurrentNetwork):
        traces = relu_network.unroll_cells(circuit, token_inputs)
    else:
        traces = [relu_network.add_gates(circuit, token_inputs[0])]
    inputs = [variable for token in token_inputs for form in token for variable in form.row]
    outputs = [variable for trace in traces for form in trace.outputs for variable in form.row]
    gates = range(first_variable, len(circuit))
    return LoweredNetwork(inputs, outputs, gates, range(0) if relu_network is network else gates), traces


def lower_to_new_circuit(network: Network) -> tuple[Circuit, Sequence[AffineForm], Sequence[AffineForm]]:
    """Return a new circuit that contains `network` alone, with its inputs and its outputs."""
    circuit = Circuit()
    inputs = [circuit.add_input() for _ in range(network.inputs)]
    return circuit, inputs, network.add_gates(circuit, inputs).outputs


def _list_gate_kinds(network: Network) -> list[GateKind]:
    circuit = Circuit()
    lower_on_new_inputs(network, circuit)
    return circuit.kinds


def have_same_gates(reference: Network | None, network: Network) -> bool:
    """Return whether both lower to the same kinds of gates, so that they can share an outline."""
    if reference is network:
        return True
    if reference is None or reference.kind != network.kind:
        return False
    return _list_gate_kinds(reference) == _list_gate_kinds(network)
