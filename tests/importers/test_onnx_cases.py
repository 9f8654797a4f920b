"""ONNX's backend test cases for the supported operators: each agrees, or is rejected for a known reason."""

import re
import warnings
from collections import Counter
from fractions import Fraction
from importlib import import_module
from pkgutil import iter_modules

import numpy as np
import onnx
import pytest
from onnx.backend.test.case import node as backend_cases

from exactnets import BadInput
from exactnets.importers.layering import build_layered_network
from exactnets.importers.onnx.model import GraphInterpreter
from exactnets.importers.onnx.operators import OPERATORS
from exactnets.importers.onnx.tensors import ComparisonEntry, ProbabilityEntry, map_entries
from exactnets.trusted.kernel.forms import as_form
from tests.support.paths import ROOT

# The exact function of a large image takes long to build, and shows nothing more.
MAX_INPUT_ENTRIES = 2000
REJECTION_REASONS = {
    "a type": "element type|floating-point type|does not fit its type",
    "not piecewise linear, or irrational": "not linear|not piecewise linear|divisor must be|rational number|"
    "on constants only|activation Relu",
    "not finite, or empty": "not a finite number|is empty|division by zero|Infinity",
    "training, or a second output": "training mode|output 2",
    "a mode": "reduction|nearest or linear|runtimes differ|"
    "attribute '(layout|round_mode|antialias|keep_aspect_ratio_policy|approximate|alpha)'|two matrices",
}


def iter_cases():
    """Yield (name, model, inputs, outputs). ONNX registers its cases when their modules are imported."""
    expected = {name.rpartition(".")[2].lower() for name in OPERATORS} | {"batchnorm"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for module in iter_modules(backend_cases.__path__):
            if module.name.replace("_", "") in expected:
                import_module(f"{backend_cases.__name__}.{module.name}")
    for case in backend_cases._NodeTestCases:
        inputs, outputs = case.data_sets[0]
        is_plain = all(isinstance(v, np.ndarray | np.generic | onnx.TensorProto) for v in (*inputs, *outputs))
        if (
            is_plain
            and "_expanded" not in case.name
            and {n.op_type for n in case.model.graph.node} <= OPERATORS.keys()
        ):
            inputs, outputs = (
                [
                    onnx.numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else np.asarray(v)
                    for v in side
                ]
                for side in (inputs, outputs)
            )
            if sum(v.size for v in inputs) <= MAX_INPUT_ENTRIES:
                yield case.name, case.model, inputs, outputs


def evaluate_case(model, inputs):
    """Return the output shapes and values. The first input is symbolic if it is real, and the others are
    constants.
    """
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    is_symbolic = (
        bool(inputs) and inputs[0].dtype.kind == "f" and inputs[0].size and np.isfinite(inputs[0]).all()
    )
    for declared, value in list(zip(copy.graph.input, inputs, strict=True))[bool(is_symbolic) :]:
        copy.graph.initializer.append(onnx.numpy_helper.from_array(value, declared.name))
    interpreter = GraphInterpreter(copy, "")
    tensors = interpreter.run_graph(copy.graph)
    if interpreter.graph.smooth_activations:
        raise BadInput("it is not piecewise linear")

    def convert_entry(entry):
        if isinstance(entry, ComparisonEntry):
            return abs(entry.is_negated - 1) * (
                step := interpreter.graph.circuit.add_step(entry.difference)
            ) + entry.is_negated * (1 - step)
        return as_form(entry.logit if isinstance(entry, ProbabilityEntry) else entry)

    entries = [entry for tensor in tensors for entry in tensor.ravel().tolist()]
    if is_symbolic and entries:
        forms = [
            convert_entry(entry)
            for tensor in tensors
            for entry in map_entries(lambda v: v, tensor).ravel().tolist()
        ]
        values = build_layered_network(interpreter.graph, forms)(
            [Fraction(v) for v in inputs[0].ravel().tolist()]
        )
    else:
        values = entries
    values = np.array(values, dtype=float)
    if entries and isinstance(entries[0], ProbabilityEntry):
        for group in {entry.group for entry in entries}:
            is_in_group = np.array([entry.group == group for entry in entries])
            values[is_in_group] -= np.logaddexp.reduce(values[is_in_group])
        values = values if model.graph.node[0].op_type == "LogSoftmax" else np.exp(values)
    return [tensor.shape for tensor in tensors], values


def classify_case(model, inputs, outputs):
    try:
        shapes, values = evaluate_case(model, inputs)
    except BadInput as error:
        return next(
            (reason for reason, pattern in REJECTION_REASONS.items() if re.search(pattern, str(error))),
            f"WRONG: {error}",
        )
    expected = np.concatenate([output.astype(float).ravel() for output in outputs])
    if shapes != [output.shape for output in outputs]:
        return f"WRONG: the shapes {shapes}"
    tolerance = 2e-3 if any(output.dtype == np.float16 for output in outputs) else 1e-4
    return (
        "agree"
        if np.allclose(values, expected, tolerance, tolerance, equal_nan=False)
        else "WRONG: other values"
    )


def test_every_case_agrees_or_is_refused_for_a_reason():
    outcomes = {name: classify_case(*case) for name, *case in iter_cases()}
    print(Counter(outcomes.values()))
    assert {name: outcome for name, outcome in outcomes.items() if outcome.startswith("WRONG")} == {}
    assert Counter(outcomes.values())["agree"] > 400


@pytest.mark.parametrize("name", [*OPERATORS, "If"])
def test_the_manual_lists_the_operator(name):
    assert f"`{name.rpartition('.')[2]}`" in (ROOT / "docs" / "importing.md").read_text(encoding="utf-8")
