"""Networks as Lean definitions, and the gates of their neurons in the circuit."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.kernel.forms import ZERO, AffineForm
from exactnets.trusted.networks.activation import Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentCell, RecurrentNetwork
from exactnets.trusted.networks.residual import ResidualNetwork

from .circuit import MergedCircuit, format_form_data, format_list_data, get_variable
from .terms import LeanUnsupportedError


def get_network_type(network: Network) -> str:
    """Return the name of the Lean type of `network`, which is also that of its module in checker/."""
    if not network.activation.is_exact:
        raise LeanUnsupportedError(f"an ordered field has no {network.activation.name}")
    return type(network).__name__.removesuffix("Network")


def format_list(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def format_numbers(values: Iterable[Fraction]) -> str:
    return format_list(map(format_rational, values))


def _format_rows(affine: AffineMap, extension: AffineMap | None = None) -> list[str]:
    """Return each row of `affine`, extended by the same row of the linear map `extension`."""
    extra_weights = [()] * len(affine.rows) if extension is None else extension.weight
    rows = zip(affine.weight, extra_weights, affine.bias, strict=True)
    return [
        f"⟨{format_numbers(weights + others)}, {format_rational(bias)}⟩" for weights, others, bias in rows
    ]


def _format_layer(activations: Sequence[Activation], maps: Sequence[str]) -> str:
    names = [
        f"leaky ({format_rational(phi.alpha)})" if phi.name == "leaky_relu" else phi.name
        for phi in activations
    ]
    neurons = [f"⟨.{name}, {row}⟩" for name, row in zip(names, maps, strict=True)]
    return format_list(neurons) if sum(map(len, neurons)) < 100 else "[" + ",\n     ".join(neurons) + "]"


def _format_cell(cell: RecurrentCell | BidirectionalCell, phi: Activation) -> str:
    def layer(direction: RecurrentCell) -> str:
        return _format_layer([phi] * direction.size, _format_rows(direction.drive, direction.recurrent))

    if isinstance(cell, RecurrentCell):
        return f".oneWay {layer(cell)}"
    parts = layer(cell.forward), layer(cell.backward), format_list(_format_rows(cell.A, cell.B))
    return ".twoWay " + "\n      ".join(parts)


def format_definition(name: str, network: Network) -> str:
    if isinstance(network, DenseNetwork):
        field, output = "hidden", network.layers[-1]
        stages = [
            _format_layer(network.get_activations(k), _format_rows(layer))
            for k, layer in enumerate(network.layers[:-1])
        ]
    elif isinstance(network, ResidualNetwork):
        field, output = "blocks", network.output
        stages = [
            f"⟨{_format_rows(AffineMap(network.inputs, (z,)))[0]}, {format_numbers(v)}⟩"
            for z, v in network.blocks
        ]
    elif isinstance(network, RecurrentNetwork):
        field, output = "cells", network.output
        stages = [_format_cell(cell, network.activation) for cell in network.cells]
    body = ",".join(f"\n    {stage}" for stage in stages)
    head = f"noncomputable def {name} : {get_network_type(network)} where"
    return f"{head}\n  {field} := [{body}]\n  output := {format_list(_format_rows(output))}"


class LeanRun(NamedTuple):
    """The data of a `Trace` in Lean, and the outputs at each token. Only a recurrent network has several."""

    trace: str
    outputs: list[list[AffineForm]]


def _add_layer_gates(
    circuit: MergedCircuit, activations: Sequence[Activation], inputs: Sequence[AffineForm]
) -> tuple[str, list[AffineForm]]:
    neurons = list(zip(activations, inputs, strict=True))
    values = [phi.add_gates(circuit, z) for phi, z in neurons]
    gates = [
        circuit.add_relu(z) if phi.is_piecewise_linear else phi.add_gates(circuit, z) for phi, z in neurons
    ]
    return (
        f"\n{format_list_data(str(get_variable(gate)) for gate in gates)} "
        f"{format_list_data(map(format_form_data, values))}",
        values,
    )


def _run_dense(circuit: MergedCircuit, network: DenseNetwork, x: Sequence[AffineForm]) -> LeanRun:
    layer_traces = []
    for k, layer in enumerate(network.layers[:-1]):
        layer_trace, x = _add_layer_gates(circuit, network.get_activations(k), layer.apply_to_forms(x))
        layer_traces.append(layer_trace)
    return LeanRun(
        format_list_data(layer_traces),
        [[circuit.add_linear(z) for z in network.layers[-1].apply_to_forms(x)]],
    )


def _run_residual(circuit: MergedCircuit, network: ResidualNetwork, x: Sequence[AffineForm]) -> LeanRun:
    trace = network.add_gates(circuit, x)
    blocks = (
        f"\n{get_variable(neuron)} {format_list_data(map(format_form_data, state))}"
        for neuron, *state in trace.layers
    )
    return LeanRun(format_list_data(blocks), [trace.outputs])


def _run_cell(
    circuit: MergedCircuit, cell: RecurrentCell, phi: Activation, tokens: Iterable[Sequence[AffineForm]]
) -> str:
    layer_traces, state = [], [ZERO] * cell.size
    for token in tokens:
        memory = [ZERO] * cell.size if cell.recurrent is None else cell.recurrent.apply_to_forms(state)
        inputs = [a + b for a, b in zip(memory, cell.drive.apply_to_forms(token), strict=True)]
        layer_trace, state = _add_layer_gates(circuit, [phi] * cell.size, inputs)
        layer_traces.append(layer_trace)
    return format_list_data(layer_traces)


def _evaluate_recurrent_network(
    circuit: MergedCircuit, network: RecurrentNetwork, tokens: Sequence[Sequence[AffineForm]]
) -> LeanRun:
    traces, phi, cells = network.unroll_cells(circuit, tokens), network.activation, []
    for k, cell in enumerate(network.cells):
        if isinstance(cell, RecurrentCell):
            cells += [_run_cell(circuit, cell, phi, tokens), format_list_data([])]
        else:
            cells.append(_run_cell(circuit, cell.forward, phi, tokens))
            cells.append(_run_cell(circuit, cell.backward, phi, tokens[::-1]))
        tokens = [trace.layers[k] for trace in traces]
    return LeanRun(format_list_data(cells), [trace.outputs for trace in traces])


def run_network(circuit: MergedCircuit, network: Network, tokens: Sequence[Sequence[AffineForm]]) -> LeanRun:
    if isinstance(network, DenseNetwork):
        return _run_dense(circuit, network, *tokens)
    if isinstance(network, ResidualNetwork):
        return _run_residual(circuit, network, *tokens)
    if isinstance(network, RecurrentNetwork):
        return _evaluate_recurrent_network(circuit, network, tokens)
    raise LeanUnsupportedError(f"Lean has no definition of a {network.kind} network")
