"""From an ONNX file to a network."""

import os

from exactnets.importers.classifiers import ImportedNetwork
from exactnets.importers.layering import build_layered_network
from exactnets.storage.files import PathLike, read_bytes
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.forms import as_form

from .batch_axis import check_dynamic_axes
from .interpreter import GraphInterpreter, UnsupportedOperatorError, locate_errors
from .protobuf import parse_model
from .simplification import simplify_graph
from .tensors import ComparisonEntry, ProbabilityEntry, convert_to_exact


def read_onnx(path: PathLike, keeps_logits: bool = False) -> ImportedNetwork:
    """Read a model. Its inputs and outputs are flattened in row-major order, and a batch axis has size 1.

    The network ends before a final Softmax and, with `keeps_logits`, before a final Sigmoid.
    """
    name, data = os.fspath(path), read_bytes(path)
    with locate_errors(name):
        model = parse_model(data)
        simplify_graph(model.graph)
        interpreter = GraphInterpreter(model, os.path.dirname(name), keeps_logits)
        try:
            tensors = interpreter.run_graph(model.graph)
        except UnsupportedOperatorError as error:
            if model.producer_name != "exactnets":
                raise
            raise BadInput(
                f"{error}; load the network or certificate that this file was exported from"
            ) from None
        entries = [entry for tensor in tensors for entry in convert_to_exact(tensor).ravel().tolist()]
        is_numeric = entries and not any(isinstance(entry, ComparisonEntry) for entry in entries)
        if not (interpreter.inputs and is_numeric):
            raise BadInput(
                "the graph must have an input, and outputs that are numbers; "
                f"found {len(interpreter.inputs)} input tensors and {len(entries)} output entries, "
                f"of which {sum(isinstance(entry, ComparisonEntry) for entry in entries)} are Boolean"
            )
        check_dynamic_axes(interpreter, tensors)
        groups = [entry.group if isinstance(entry, ProbabilityEntry) else None for entry in entries]
        outputs = [
            entry.logit + entry.group.offset if isinstance(entry, ProbabilityEntry) else as_form(entry)
            for entry in entries
        ]
        return ImportedNetwork(build_layered_network(interpreter.graph, outputs), groups)
