"""Rewrites of an ONNX graph that precede its interpretation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from .element_types import SIGNIFICAND_BITS
from .protobuf import get_operator_name

if TYPE_CHECKING:
    from onnx import GraphProto, NodeProto

# Exporters write these activations as x * f(x). The value lists the operators of f, outermost first.
_GATED_ACTIVATIONS = {"Swish": ("Sigmoid",), "Mish": ("Tanh", "Softplus")}


def _fuse_gated_activations(graph: GraphProto) -> None:
    producers = {name: node for node in graph.node for name in node.output}

    def find_argument(name: str, operator_names: tuple[str, ...]) -> str | None:
        """Return x if the tensor `name` is these operators applied to x."""
        for operator_name in operator_names:
            node = producers.get(name)
            if node is None or get_operator_name(node) != operator_name or len(node.input) != 1:
                return None
            name = node.input[0]
        return name

    for node in graph.node:
        if get_operator_name(node) == "Mul" and len(node.input) == 2:
            for x, gate in (tuple(node.input), tuple(reversed(node.input))):
                for activation, operator_names in _GATED_ACTIVATIONS.items():
                    if find_argument(gate, operator_names) == x:
                        node.op_type = activation
                        node.input[:] = [x]


def _remove_label_outputs(graph: GraphProto) -> None:
    """Remove a classifier's predicted label from the outputs, if the scores remain."""
    labels: set[str] = set()
    for node in graph.node:
        if node.op_type == "ArgMax" or not labels.isdisjoint(node.input):
            labels.update(filter(None, node.output))
        elif node.op_type == "LinearClassifier":
            labels.update(node.output[:1])
    label_indices = [
        index
        for index, output in enumerate(graph.output)
        if output.name in labels and output.type.tensor_type.elem_type not in SIGNIFICAND_BITS
    ]
    if len(label_indices) < len(graph.output):
        for index in reversed(label_indices):
            del graph.output[index]


def _iter_referenced_names(node: NodeProto) -> Iterator[str]:
    """Yield the tensors that the node reads, including those that its subgraphs capture."""
    yield from filter(None, node.input)
    for attribute in node.attribute:
        yield from (output.name for output in attribute.g.output)
        for inner_node in attribute.g.node:
            yield from _iter_referenced_names(inner_node)


def _remove_dead_code(graph: GraphProto) -> None:
    """Remove the nodes and initializers that no output depends on, such as a classifier's class names."""
    live_names = {output.name for output in graph.output}
    for index in reversed(range(len(graph.node))):
        if live_names.isdisjoint(graph.node[index].output):
            del graph.node[index]
        else:
            live_names.update(_iter_referenced_names(graph.node[index]))
    dead_names = {initializer.name for initializer in graph.initializer} - live_names
    for declarations in (graph.initializer, graph.input):  # old exporters declare initializers as inputs too
        for index in reversed(range(len(declarations))):
            if declarations[index].name in dead_names:
                del declarations[index]


def simplify_graph(graph: GraphProto) -> None:
    """Fuse activations, drop a classifier's label, and remove what no output needs, in place."""
    _fuse_gated_activations(graph)
    _remove_label_outputs(graph)
    _remove_dead_code(graph)
