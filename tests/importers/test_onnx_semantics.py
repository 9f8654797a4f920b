"""The imported network is the file's: constant folding, dynamic axes, resizing and smooth activations."""

from fractions import Fraction
from itertools import product

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from exactnets import BadInput, Network, load_network
from tests.importers.test_onnx import draw_weights, make_model, make_node, open_session, save_model

A, B = np.float32(0.1), np.float32(0.7)


def load_model(directory, shape, nodes, **options):
    return load_network(save_model(make_model(shape, nodes, **options), directory))


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (make_node("Add", "a,b", "c"), A + B),
        (make_node("Sub", "a,b", "c"), A - B),
        (make_node("Mul", "a,b", "c"), A * B),
        (make_node("Div", "a,b", "c"), A / B),
        (make_node("Sqrt", "b", "c"), np.sqrt(B)),
        (make_node("Reciprocal", "b", "c"), 1 / B),
        (make_node("CastLike", "a,x", "c"), A),
        (make_node("CastLike", "double,x", "c"), A),
        (make_node("Cast", "integer", "c", to=TensorProto.FLOAT), 2**24),
        (make_node("MatMul", "halves,halves", "c"), 2.5),
        (make_node("MatMul", "zeros,tenths", "c"), 0),
    ],
    ids=lambda value: getattr(value, "op_type", ""),
)
def test_constants_are_folded_in_their_own_type(tmp_path, node, expected):
    constants = {"a": A, "b": B, "double": 0.1, "integer": 2**24 + 1, "halves": np.float32([0.5, 1.5])}
    constants |= {"zeros": np.zeros(2, np.float32), "tenths": np.float32([A, B])}
    network = load_model(tmp_path, [1], [node, make_node("Mul", "x,c", "y")], opset=18, **constants)
    assert network([1]) == (Fraction(float(expected)),)


@pytest.mark.parametrize(
    ("node", "a", "message"),
    [
        (make_node("ReduceSum", "a", "c"), np.float32([1e30, 1, -1e30]), "runtimes differ"),
        (make_node("MatMul", "a,a", "c"), np.float32([A, B]), "runtimes differ"),
        (make_node("Pow", "a,a", "c"), np.float32(11), "runtimes differ"),
        (make_node("Mul", "a,a", "c"), np.float16(0.1), "runtimes differ"),
        (make_node("Mul", "a,a", "c"), np.int32(2**20), "does not fit its type"),
        (make_node("Cast", "a", "c", to=TensorProto.INT8), np.float32(300), "does not fit its type"),
    ],
    ids=range(6),
)
def test_constants_that_depend_on_the_runtime_are_rejected(tmp_path, node, a, message):
    nodes = [node, make_node("Cast", "c", "d", to=TensorProto.FLOAT), make_node("Mul", "x,d", "y")]
    with pytest.raises(BadInput, match=message):
        load_model(tmp_path, [1], nodes, a=a)


def test_integer_division_of_a_comparison_is_not_read_as_real_division(tmp_path):
    nodes = [
        make_node("Greater", "x,zero", "t"),
        make_node("Cast", "t", "i", to=TensorProto.INT64),
        make_node("Div", "i,two", "y"),
    ]
    with pytest.raises(BadInput, match="may truncate"):
        load_model(tmp_path, [1], nodes, zero=np.float32(0), two=2)


RNN = make_node("RNN", "x,w,w", "y", hidden_size=1, activations=["Relu"])
CONSTANTS = {
    "w": np.ones((1, 1, 1), np.float32),
    "zero": 0,
    "last": [-1],
    "row": [1, -1],
    "m": draw_weights(2, 1),
}


@pytest.mark.parametrize(
    ("shape", "nodes"),
    [
        (["n", 1, 1], [RNN]),
        (["n", "batch", 1], [RNN]),
        (["n", 2], [make_node("ReduceMean", "x", "y", axes=[0])]),
        (["n", 2], [make_node("CumSum", "x,zero", "y")]),
        (["n", 2], [make_node("Gather", "x,last", "y")]),
        (["n", 2], [make_node("Flatten", "x", "f", axis=0), make_node("ReduceMax", "f", "y")]),
        (["n", 1], [make_node("Transpose", "x", "t"), make_node("Add", "x,t", "y")]),
        (
            ["n", 1],
            [make_node("Size", "x", "s"), make_node("Cast", "s", "c", to=1), make_node("Mul", "x,c", "y")],
        ),
        (["batch", "n", 2], [make_node("Relu", "x", "y")]),
    ],
    ids=range(9),
)
def test_a_dynamic_axis_that_is_not_the_batch_is_rejected(tmp_path, shape, nodes):
    with pytest.raises(BadInput, match="is dynamic but is not the batch"):
        load_model(tmp_path, shape, nodes, **CONSTANTS)


@pytest.mark.parametrize(
    ("shape", "nodes", "expected"),
    [
        ([2, "n", 1], [RNN], (1, 3)),
        ([2, "batch_size"], [make_node("Transpose", "x", "y")], (1, 2)),
        (["n", 2], [make_node("ReduceMax", "x", "y", axes=[1])], (2,)),
        (["n", 2], [make_node("Reshape", "x,row", "r"), make_node("MatMul", "r,m", "y")], None),
    ],
    ids=range(4),
)
def test_a_batch_axis_is_read_with_size_one(tmp_path, shape, nodes, expected):
    first, second = map(Fraction, CONSTANTS["m"].ravel().tolist())
    assert load_model(tmp_path, shape, nodes, **CONSTANTS)([1, 2]) == (expected or (first + 2 * second,))


@pytest.mark.parametrize(
    "coordinate_mode", ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"]
)
@pytest.mark.parametrize("nearest_mode", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
def test_resize_selects_the_entries_of_onnxruntime_or_is_rejected(tmp_path, coordinate_mode, nearest_mode):
    accepted_count = 0
    for size, target in product((3, 9, 10, 14), (1 / 3, 0.5, 0.7, 1.1, 1.5, 2.0, 7 / 3, 1, 3, 6, 21)):
        inputs, dtype = ("x,,,target", np.int64) if isinstance(target, int) else ("x,,target", np.float32)
        node = make_node(
            "Resize", inputs, "y", coordinate_transformation_mode=coordinate_mode, nearest_mode=nearest_mode
        )
        path = save_model(make_model([1, size], [node], target=np.array([1, target], dtype)), tmp_path)
        try:
            network = load_network(path)
        except BadInput as error:
            assert "runtimes differ" in str(error)
            continue
        (expected,) = open_session(path).run(None, {"x": np.arange(size, dtype=np.float32)[None]})
        assert list(network(range(size))) == expected.ravel().tolist(), (size, target)
        accepted_count += 1
    assert accepted_count >= 22  # at least half


@pytest.mark.parametrize(
    ("nodes", "opset", "expected"),
    [
        ([make_node("Concat", "x,x", "y")], 3, (3, 3)),
        ([make_node("Cast", "x", "y", to=1, round_mode="up")], 24, (3,)),
        ([make_node("RNN", "x,w,w", "y", hidden_size=1, activations=["Relu"], layout=0)], 18, (3,)),
    ],
    ids=range(3),
)
def test_an_attribute_at_its_default_may_be_present_or_absent(tmp_path, nodes, opset, expected):
    assert load_model(tmp_path, [1, 1, 1], nodes, opset=opset, w=CONSTANTS["w"])([3]) == expected


def test_an_unsupported_attribute_off_its_default_is_rejected(tmp_path):
    with pytest.raises(BadInput, match="'approximate' = 'tanh' is not supported"):
        load_model(tmp_path, [1], [make_node("Gelu", "x", "y", approximate="tanh")], opset=20)


def export_network(cli, activation, *options):
    network = Network.from_arrays([[[2], [-1]], [[1, 3]]], [[0, 1], [-1]], activation)
    network.save("net.json")
    assert cli("export", "net.json", "--to", "onnx", "--out", "net.onnx", *options).code == 0
    return network


@pytest.mark.parametrize(
    "activation",
    [
        *("relu", "softplus", "silu", "mish", "tanh", "sigmoid", "step", "floor"),
        *({"name": name, "alpha": "3/2"} for name in ("leaky_relu", "elu", "celu")),
        {"name": "selu", "alpha": "3/2", "lam": "5/4"},
    ],
    ids=str,
)
def test_an_exported_network_is_imported_unchanged(cli, activation):
    network = export_network(cli, activation)
    assert load_network("net.onnx") == network


def test_an_export_that_only_approximates_its_activation_is_rejected_with_a_remedy(cli):
    export_network(cli, "gelu")
    with pytest.raises(BadInput, match="'Erf'.*load the network or certificate"):
        load_network("net.onnx")


def test_external_data_behind_a_link_is_rejected_with_a_remedy(tmp_path):
    model = make_model([1, 3], [make_node("MatMul", "x,w", "y")], w=draw_weights(3, 2))
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, location="net.data", size_threshold=0)
    (tmp_path / "net.data").symlink_to((tmp_path / "net.data").rename(tmp_path / "blob"))
    with pytest.raises(BadInput, match="put a copy of the external data file"):
        load_network(tmp_path / "net.onnx")
