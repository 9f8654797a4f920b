"""Small ONNX models with corrupted fields."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from exactnets.importers.onnx.operators import OPERATORS

_SIZES = [0, 1, 2, 3, -1, -2, 70, 1000, 10**6, 2**31, 2**63 - 1, -(2**63)]
_FLOATS = [0.0, -1.0, 1e38, 1e-45, float("nan"), float("inf")]
_ATTRIBUTES = [
    "axis",
    "axes",
    "alpha",
    "beta",
    "transB",
    "perm",
    "shape",
    "start",
    "value",
    "value_ints",
    "graph",
]


def _build_model():
    constants = {
        "w": np.array([[1, -2], [0.5, 3]], np.float32),
        "b": np.array([0.25, -1], np.float32),
        "v": np.array([[1], [2]], np.float32),
        "s": np.array([-1, 2]),
        "i": np.array([1, 0]),
    }
    nodes = [
        helper.make_node("Reshape", ["x", "s"], ["n0"]),
        helper.make_node("Gemm", ["n0", "w", "b"], ["n1"], alpha=2.0, transB=1),
        helper.make_node("Relu", ["n1"], ["n2"]),
        helper.make_node("Gather", ["n2", "i"], ["n3"], axis=1),
        helper.make_node("Add", ["n3", "b"], ["n4"]),
        helper.make_node("Identity", ["n4"], ["n5"]),
        helper.make_node("MatMul", ["n5", "v"], ["y"]),
    ]
    x, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, n]) for name, n in (("x", 2), ("y", 1))
    )
    tensors = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    return helper.make_model(helper.make_graph(nodes, "small", [x], [y], tensors))


def _draw_array(rng):
    shape = rng.choice([(), (0,), (1,), (2,), (2, 1), (1, 2), (2, 2), (0, 2), (2, 0), (1, 1, 2), (3000, 1)])
    if rng.random() < 0.5:
        return np.resize(np.array(rng.choices(_SIZES[:5] * 3 + _SIZES, k=2)), shape)
    return np.resize(np.array(rng.choices([1.0] * 9 + _FLOATS, k=2), rng.choice(["f4", "f8"])), shape)


def _corrupt_graph(graph, rng):
    node, tensor = rng.choice(graph.node), rng.choice(graph.initializer)
    names = ["x", "", "w", "b", "v", "s", "i", "n0", "n2", "n4"]
    match rng.randrange(9):
        case 0 | 1:
            node.op_type = rng.choice([*OPERATORS, "Constant"])
            if rng.random() < 0.6:
                del node.attribute[:], node.input[1:]
                node.input.extend(rng.choices(names, k=rng.randint(0, 1)))
        case 2:
            node.input[:] = rng.choices(names, k=rng.randint(0, 3))
        case 3:
            values = [rng.choice(_SIZES), rng.choice(_FLOATS), rng.choices(_SIZES, k=2), "text", tensor]
            node.attribute.append(helper.make_attribute(rng.choice(_ATTRIBUTES), rng.choice(values)))
        case 4 | 5:
            tensor.CopyFrom(numpy_helper.from_array(_draw_array(rng), tensor.name))
        case 6:
            tensor.dims[:] = rng.choices(_SIZES, k=rng.randint(0, 3))
            tensor.data_type = rng.choice([tensor.data_type, rng.randrange(30)])
        case 7:
            shape = rng.choices(_SIZES[:4] * 2 + _SIZES, k=rng.choice([0, 1, 2, 2, 3, 70]))
            graph.input[0].CopyFrom(helper.make_tensor_value_info("x", rng.choice([1, 1, 7, 11]), shape))
        case 8:
            graph.output[0].name = rng.choice(names)


def make_corrupted_model(rng, fault_count):
    model = _build_model()
    for _ in range(fault_count):
        _corrupt_graph(model.graph, rng)
    return model.SerializeToString()
