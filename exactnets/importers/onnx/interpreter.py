"""Symbolic execution of an ONNX graph, node by node."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from inspect import Parameter, signature
from math import inf, prod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from exactnets.importers.layering import NeuronGraph
from exactnets.trusted.base.errors import BadInput, check_limit, quote_value

from .element_types import BOOL, FLOAT, INT64, SIGNIFICAND_BITS, convert_result
from .operators import OPERATORS, STRUCTURAL_OPERATORS, OnnxOperator
from .probabilities import apply_final_sigmoid, complement_probabilities
from .protobuf import (
    get_domain,
    get_operator_name,
    get_type_name,
    has_default_value,
    read_attribute,
    read_tensor,
)
from .tensors import ComparisonEntry, ProbabilityEntry, Tensor, align_to_axis, has_entries_of
from .windows import WindowAttributes

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto, NodeProto, ValueInfoProto

MAX_INPUTS = 1_000_000

_ACCEPTING_INFINITY = ("Clip", "Max", "Min", "Cast", "CastLike", "Constant", "Identity")
_ACCEPTING_COMPARISONS = ("Where", "Not", "Cast", "CastLike", "Identity")
_ACCEPTING_PROBABILITIES = (*STRUCTURAL_OPERATORS, "Cast", "CastLike", "Sub", "ai.onnx.ml.Normalizer")
_RETURNING_BOOLEANS = ("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")
_SUPPLIED_PARAMETERS = ("graph", "opset", "output_count", "window")  # see operators.py

_get_signature = cache(signature)


class UnsupportedOperatorError(BadInput):
    """The graph has an operator that is not in `OPERATORS`."""


class GraphInput(NamedTuple):
    """An input tensor of variables, and the index and symbolic name of each of its dynamic axes."""

    name: str
    variables: Tensor
    dynamic_axes: dict[int, str]


@contextmanager
def locate_errors(location: str) -> Iterator[None]:
    """Prefix `location` to a `BadInput`, and convert to one what numpy and onnx raise on malformed data."""
    try:
        yield
    except BadInput as error:
        raise error.with_location(location) from None
    except (ValueError, TypeError, LookupError, ArithmeticError, OSError, AttributeError) as error:
        raise BadInput(f"{location}: {' '.join(str(error).split())[:400]}") from None


def _check_operands(operator_name: str, operands: Sequence[Tensor]) -> None:
    """Refuse probabilities, comparisons and infinities that the operator cannot take."""
    probability_count = sum(has_entries_of(operand, ProbabilityEntry) for operand in operands)
    joins_probabilities = operator_name == "Concat" and probability_count == len(operands)
    if probability_count and operator_name not in _ACCEPTING_PROBABILITIES and not joins_probabilities:
        raise BadInput(
            "an operand comes from a Softmax or a Sigmoid, which is not piecewise linear; "
            "export the model up to that node"
        )
    for index, operand in enumerate(operands, 1):
        if has_entries_of(operand, ComparisonEntry) and operator_name not in _ACCEPTING_COMPARISONS:
            raise BadInput(
                "only Where, Not and Cast may take a comparison that depends on the input, "
                f"found one as operand {index} of {operator_name}"
            )
        is_stored = has_entries_of(operand, float)
        if is_stored and operator_name not in _ACCEPTING_INFINITY and inf in map(abs, operand.flat):
            raise BadInput(f"operand {index} has an infinite entry, which is not a finite number")


def _is_parameter(name: str, value: object, parameters: Mapping[str, Parameter]) -> bool:
    """Return whether `parameters` has one for the attribute, whose default has the type of `value`."""
    if name not in parameters:
        return any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters.values())
    default_type = type(parameters[name].default)
    return name not in _SUPPLIED_PARAMETERS and default_type not in {int, float, str} - {type(value)}


class GraphInterpreter:
    """Evaluates a model on symbolic inputs, and collects its neurons in `graph`.

    Every dynamic axis gets the size `dynamic_size`. With `keeps_logits`, a Sigmoid gives probabilities as a
    Softmax does, and not neurons.
    """

    def __init__(
        self, model: ModelProto, model_directory: str, keeps_logits: bool = False, dynamic_size: int = 1
    ) -> None:
        self.model, self.model_directory = model, model_directory
        self.keeps_logits, self.dynamic_size = keeps_logits, dynamic_size
        self.opsets = {get_domain(opset.domain): opset.version for opset in model.opset_import}
        self.graph = NeuronGraph()
        self.inputs: list[GraphInput] = []
        self.tensors: dict[str, Tensor] = {}
        self.element_types: dict[str, int] = {}
        self.current_operator = ""

    def get_tensor(self, name: str) -> Tensor:
        if name not in self.tensors:
            raise BadInput(f"{quote_value(name)} is not an input, an initializer or an earlier node's output")
        return self.tensors[name]

    def _define_tensor(self, name: str, tensor: Tensor, element_type: int) -> None:
        if name in self.tensors:
            raise BadInput(f"the tensor {quote_value(name)} is defined twice")
        self.tensors[name], self.element_types[name] = tensor, element_type

    def _define_input(self, value: ValueInfoProto) -> None:
        declared = value.type.tensor_type
        if declared.elem_type not in SIGNIFICAND_BITS:
            raise BadInput(f"expected a floating-point type, found {get_type_name(declared.elem_type)}")
        if not declared.HasField("shape"):
            raise BadInput("the shape is not declared; export the model with a fixed input shape")
        dimensions = declared.shape.dim
        dynamic_axes = {axis: size.dim_param for axis, size in enumerate(dimensions) if size.dim_value <= 0}
        shape = [size.dim_value if size.dim_value > 0 else self.dynamic_size for size in dimensions]
        circuit = self.graph.circuit
        check_limit(len(circuit.inputs) + prod(shape), MAX_INPUTS, "inputs")
        variables = np.array([circuit.add_input() for _ in range(prod(shape))], dtype=object).reshape(shape)
        self.inputs.append(GraphInput(value.name, variables, dynamic_axes))
        self._define_tensor(value.name, variables, declared.elem_type)

    def _infer_element_type(self, node: NodeProto) -> int:
        """Return the element type of the node's outputs."""
        attributes = {attribute.name: attribute for attribute in node.attribute}
        match node.op_type:
            case "Cast":
                return int(attributes["to"].i)
            case "Constant" | "ConstantOfShape" if "value" in attributes:
                return int(attributes["value"].t.data_type)
            case "Constant" | "ConstantOfShape":
                return INT64 if attributes.keys() & {"value_int", "value_ints"} else FLOAT
            case "Shape" | "Size":
                return INT64
            case "Scaler" | "LinearRegressor" | "LinearClassifier":
                return FLOAT
            case name if name in _RETURNING_BOOLEANS:
                return BOOL
        return self.element_types[node.input[1 if node.op_type in ("CastLike", "Where") else 0]]

    def _read_attributes(self, node: NodeProto, parameters: Mapping[str, Parameter]) -> dict[str, object]:
        """Return the attributes that are among `parameters`. Any other must have its default value."""
        attributes = {}
        for attribute in node.attribute:
            value = read_attribute(attribute, self.model_directory)
            if _is_parameter(attribute.name, value, parameters):
                attributes[attribute.name] = value
            elif attribute.name != "consumed_inputs" and not has_default_value(
                node, attribute, self.opsets.get(get_domain(node.domain), 1)
            ):
                name, shown = quote_value(attribute.name), quote_value(value)
                raise BadInput(f"the attribute {name} = {shown} is not supported")
        return attributes

    def _call_operator(
        self, node: NodeProto, function: OnnxOperator, operands: list[Tensor | None]
    ) -> Sequence[Tensor | None]:
        """Bind the node's inputs and attributes to the parameters of `function`, and return its outputs."""
        parameters = dict(_get_signature(function).parameters)
        accepted = parameters.copy()
        if "window" in parameters:
            accepted |= _get_signature(WindowAttributes).parameters
        has_legacy_broadcast = any(attribute.name == "broadcast" for attribute in node.attribute)
        if has_legacy_broadcast:  # before opset 7
            accepted |= {
                name: Parameter(name, Parameter.KEYWORD_ONLY, default=0) for name in ("broadcast", "axis")
            }
        keywords = self._read_attributes(node, accepted)
        if keywords.pop("broadcast", 0) and "axis" in keywords:
            left, right = map(self.get_tensor, node.input)
            operands[1] = align_to_axis(left, right, int(str(keywords.pop("axis"))))
        if "window" in parameters:
            defaults = WindowAttributes._field_defaults.items()
            keywords["window"] = WindowAttributes._make(keywords.pop(name, value) for name, value in defaults)
        if node.op_type == "CastLike":
            keywords["to"] = self._infer_element_type(node)
        supplied = {"opset": self.opsets.get("", 1), "output_count": len(node.output)}
        keywords |= {name: value for name, value in supplied.items() if name in parameters}
        positional = [self.graph, *operands] if "graph" in parameters else operands
        try:
            bound = _get_signature(function).bind(*positional, **keywords)
        except TypeError:
            names = quote_value([attribute.name for attribute in node.attribute])
            raise BadInput(f"{len(operands)} inputs with the attributes {names} are not supported") from None
        for name, value in bound.arguments.items():
            if value is None:  # an optional input that is omitted
                bound.arguments[name] = parameters[name].default
        outputs = function(*bound.args, **bound.kwargs)
        return outputs if isinstance(outputs, list) else [np.asarray(outputs)]

    def _evaluate_node(self, node: NodeProto) -> list[tuple[Tensor, int] | None]:
        """Return each output of the node with its element type, or None if it is not computed."""
        name = self.current_operator = get_operator_name(node)
        operands = [self.get_tensor(operand) if operand else None for operand in node.input]
        present = [operand for operand in operands if operand is not None]
        _check_operands(name, present)
        if name == "If":
            branches = {attribute.name: attribute.g for attribute in node.attribute}
            branch = branches["then_branch" if present[0].item() else "else_branch"]
            outputs = zip(self.run_graph(branch), branch.output, strict=True)
            return [(tensor, self.element_types[output.name]) for tensor, output in outputs]
        function = OPERATORS[name]
        if name == "Sigmoid" and self.keeps_logits:
            function = apply_final_sigmoid
        elif name == "Sub" and any(has_entries_of(operand, ProbabilityEntry) for operand in present):
            function = complement_probabilities
        results = self._call_operator(node, function, operands)
        element_type = self._infer_element_type(node)
        return [
            None if result is None else (convert_result(result, element_type, name, present), element_type)
            for result in results
        ]

    def run_graph(self, body: GraphProto) -> list[Tensor]:
        """Evaluate the model's graph or one of its subgraphs, and return the output tensors."""
        operator_names = dict.fromkeys(map(get_operator_name, body.node))
        if unsupported := [name for name in operator_names if name not in OPERATORS and name != "If"]:
            listed = f"operator{'s' * (len(unsupported) > 1)} {', '.join(map(quote_value, unsupported[:8]))}"
            raise UnsupportedOperatorError(
                f"unsupported {listed}; docs/importing.md lists the supported ones"
            )
        if body.sparse_initializer:
            raise BadInput("sparse initializers are not supported; export the model with dense ones")
        for initializer in body.initializer:
            with locate_errors(f"initializer {quote_value(initializer.name)}"):
                tensor = read_tensor(initializer, self.model_directory)
                self._define_tensor(initializer.name, tensor, initializer.data_type)
        for value in body.input:
            if value.name not in self.tensors:
                with locate_errors(f"input {quote_value(value.name)}"):
                    self._define_input(value)
        used_names = {name for node in body.node for name in node.input} | {
            value.name for value in body.output
        }
        for index, node in enumerate(body.node):
            with locate_errors(f"node {quote_value(node.name) if node.name else index} ({node.op_type})"):
                outputs = dict(enumerate(self._evaluate_node(node)))
                for position, name in enumerate(node.output):
                    if name and (output := outputs.get(position)):
                        self._define_tensor(name, *output)
                    elif name and name in used_names:
                        raise BadInput(f"output {position + 1}, {quote_value(name)}, is not supported")
        return [self.get_tensor(value.name) for value in body.output]
