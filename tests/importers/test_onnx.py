"""Every imported graph is compared with onnxruntime, and every refusal is one line that names the cause."""

import gzip
from fractions import Fraction

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from exactnets import BadInput, Network, check_lemma, load_network, prove, verify
from tests.support.paths import INSTANCES, run_python

RANDOM = np.random.default_rng(0)


def draw_weights(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def make_node(operator, inputs, output, **attributes):
    return helper.make_node(operator, inputs.split(",") if inputs else [], [output], **attributes)


def make_model(shape, nodes, opset=13, lists_initializers=False, element_type=TensorProto.FLOAT, **constants):
    """Return a graph from x to y. With `lists_initializers`, the initializers are declared as inputs too."""
    tensors = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    inputs = [
        helper.make_tensor_value_info(t.name, t.data_type, t.dims) for t in tensors if lists_initializers
    ]
    inputs.append(helper.make_tensor_value_info("x", element_type, shape))
    graph = helper.make_graph(
        nodes, "test", inputs, [helper.make_tensor_value_info("y", element_type, None)], tensors
    )
    return helper.make_model(
        graph,
        opset_imports=[
            helper.make_opsetid(d, 1 if d else opset) for d in sorted({"", *[n.domain for n in nodes]})
        ],
        ir_version=8,
    )


def save_model(model, directory):
    (directory / "net.onnx").write_bytes(model.SerializeToString())
    return directory / "net.onnx"


def open_session(path):
    onnxruntime = pytest.importorskip("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(str(path), options)


def assert_matches_onnxruntime(path, point_count=4):
    network, session = load_network(path), open_session(path)
    (graph_input,) = session.get_inputs()
    for _ in range(point_count):
        x = draw_weights(*[size if isinstance(size, int) else 1 for size in graph_input.shape])
        expected = session.run(None, {graph_input.name: x})[0].ravel()
        actual = np.array(network([Fraction(v) for v in x.ravel().tolist()]), dtype=float)
        assert actual == pytest.approx(expected, abs=1e-4 * float(1 + abs(expected).max()))
    return network


@pytest.mark.parametrize("transpose_a", [0, 1])
@pytest.mark.parametrize("transpose_b", [0, 1])
@pytest.mark.parametrize("bias", [None, (), (4,), (2, 1), (2, 4)])
def test_gemm_matches_onnxruntime(tmp_path, transpose_a, transpose_b, bias):
    gemm = make_node(
        "Gemm",
        "x,w," + "c" * (bias is not None),
        "y",
        alpha=0.3,
        beta=-1.7,
        transA=transpose_a,
        transB=transpose_b,
    )
    w = draw_weights(4, 3) if transpose_b else draw_weights(3, 4)
    model = make_model([3, 2] if transpose_a else [2, 3], [gemm], w=w, c=draw_weights(*bias or ()))
    assert_matches_onnxruntime(save_model(model, tmp_path))


@pytest.mark.parametrize("operator", ["Add", "Sub", "Mul", "MatMul"])
@pytest.mark.parametrize("order", ["x,c", "c,x"])
@pytest.mark.parametrize(
    "shapes", [([3], [3]), ([3], [3, 3]), ([3, 3], [3]), ([2, 3, 3], [3, 3]), ([3], [2, 3, 3])]
)
def test_operands_in_either_order_broadcast(tmp_path, operator, order, shapes):
    model = make_model(
        shapes[0], [make_node(operator, order, "z"), make_node("Relu", "z", "y")], c=draw_weights(*shapes[1])
    )
    assert_matches_onnxruntime(save_model(model, tmp_path), point_count=2)


GRAPHS = {
    "normalised": make_model(
        ["batch", 1, 3],
        [
            make_node("Sub", "x,m", "a"),
            make_node("Div", "a,s", "b"),
            make_node("Flatten", "b", "c"),
            make_node("MatMul", "c,w", "y"),
        ],
        lists_initializers=True,
        m=draw_weights(3),
        s=draw_weights(3),
        w=draw_weights(3, 2),
    ),
    "constant nodes": make_model(
        [None, 3],
        [
            make_node("Constant", "", "w", value=numpy_helper.from_array(draw_weights(2, 3))),
            make_node("Constant", "", "k", value_float=0.1),
            make_node("Constant", "", "s", value_ints=[0, -1, 1]),
            make_node("Transpose", "w", "t"),
            make_node("Mul", "t,k", "u"),
            make_node("MatMul", "x,u", "a"),
            make_node("Reshape", "a,s", "b"),
            make_node("Neg", "b", "c"),
            make_node("Identity", "c", "y"),
        ],
    ),
    "a view by the batch size": make_model(
        ["n", 2, 2],
        [
            make_node("Shape", "x", "s"),
            make_node("Gather", "s,zero", "n"),
            make_node("Unsqueeze", "n,first", "m"),
            make_node("Concat", "m,rest", "shape", axis=0),
            make_node("Reshape", "x,shape", "a"),
            make_node("Squeeze", "a,first", "b"),
            make_node("MatMul", "w,b", "y"),
        ],
        zero=0,
        first=[0],
        rest=[-1],
        w=draw_weights(3, 4),
    ),
    "flatten from the end": make_model(
        [2, 1, 3],
        [make_node("Flatten", "x", "a", axis=-1), make_node("Gemm", "w,a", "y")],
        w=draw_weights(1, 2),
    ),
    "one leaky slope": make_model([3], [make_node("LeakyRelu", "x", "a"), make_node("LeakyRelu", "a", "y")]),
    "Abs and PRelu": make_model(
        [1, 3],
        [make_node("PRelu", "x,s", "a"), make_node("Neg", "a", "b"), make_node("Abs", "b", "y")],
        s=draw_weights(3),
    ),
    "Clip with an open end": make_model(
        [4], [make_node("Clip", "x,low,high", "y")], low=np.float32(-0.5), high=np.float32(np.inf)
    ),
    "Clip by attributes": make_model([4], [make_node("Clip", "x", "y", max=0.25)], opset=9),
    "Max and Min": make_model(
        [2, 2],
        [make_node("Max", "x,w", "a"), make_node("Transpose", "x", "t"), make_node("Min", "a,t", "y")],
        w=draw_weights(2),
    ),
    "Cast and Slice": make_model(
        [1, 4],
        [make_node("Cast", "x", "a", to=1), make_node("Slice", "a,one,end,one", "y")],
        one=[1],
        end=[2**63 - 1],
    ),
    "Slice by attributes": make_model(
        [3, 4], [make_node("Slice", "x", "y", starts=[1], ends=[-1], axes=[1])], opset=9
    ),
    "Pad by attributes": make_model([2], [make_node("Pad", "x", "y", pads=[1, 2], value=0.5)], opset=9),
    "BatchNormalization": make_model(
        [1, 2, 3],
        [make_node("BatchNormalization", "x,s,b,b,v", "y", epsilon=0.25)],
        s=draw_weights(2),
        b=draw_weights(2),
        v=np.float32([3.75, 0.75]),
    ),
    "a convolutional network": make_model(
        ["n", 2, 6, 5],
        [
            make_node("Conv", "x,w,b", "a", group=2, pads=[1, 0, 0, 1], dilations=[2, 1]),
            make_node("Relu", "a", "r"),
            make_node("MaxPool", "r", "m", kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1),
            make_node("ConvTranspose", "m,v", "t", strides=[2, 1], group=2),
            make_node("AveragePool", "t", "y", kernel_shape=[2, 2], auto_pad="SAME_LOWER"),
        ],
        w=draw_weights(4, 1, 2, 3),
        b=draw_weights(4),
        v=draw_weights(4, 3, 2, 2),
    ),
    "Upsample": make_model(
        [1, 1, 2, 2], [make_node("Upsample", "x,s", "y", mode="linear")], opset=9, s=np.float32([1, 1, 2, 3])
    ),
    "a kink by Where": make_model(
        [4],
        [make_node("Greater", "x,zero", "t"), make_node("Mul", "x,w", "a"), make_node("Where", "t,x,a", "y")],
        zero=np.float32(0),
        w=draw_weights(4),
    ),
    "integers far apart": make_model(
        [1],
        [make_node("Less", "low,high", "t"), make_node("Neg", "x", "a"), make_node("Where", "t,x,a", "y")],
        low=[-(2**63)],
        high=[2**63 - 1],
    ),
    "jumps": make_model(
        [4],
        [
            make_node("Floor", "x", "a"),
            make_node("Sign", "x", "b"),
            make_node("Relu", "x", "c"),
            make_node("Sum", "a,b,c,x", "y"),
        ],
    ),
    "an RNN": make_model(
        [3, 1, 2],
        [
            make_node(
                "RNN", "x,w,r,b", "y", hidden_size=2, activations=["Relu"] * 2, direction="bidirectional"
            )
        ],
        w=draw_weights(2, 2, 2),
        r=draw_weights(2, 2, 2),
        b=draw_weights(2, 4),
    ),
    "scikit-learn": make_model(
        ["n", 2],
        [
            make_node("Scaler", "x", "a", domain="ai.onnx.ml", offset=[1.0, 0.1], scale=[2.0, 0.3]),
            make_node("ArrayFeatureExtractor", "a,i", "b", domain="ai.onnx.ml"),
            make_node(
                "LinearRegressor",
                "b",
                "y",
                domain="ai.onnx.ml",
                coefficients=[1.0, 2.0, 3.0, 5.0],
                intercepts=[0.5, 7.0],
                targets=2,
            ),
        ],
        i=[1, 0],
    ),
    "old axes": make_model(
        [3], [make_node("Unsqueeze", "x", "a", axes=[1]), make_node("Add", "a,x", "y")], opset=9
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_exported_graph_patterns_match_onnxruntime(tmp_path, name):
    assert_matches_onnxruntime(save_model(GRAPHS[name], tmp_path))


@given(
    st.lists(
        st.tuples(st.sampled_from(["layer", "Relu", "LeakyRelu", "Add", "Sub"]), st.integers(0, 9)),
        min_size=3,
        max_size=12,
    )
)
def test_random_skip_connections_match_onnxruntime(tmp_path_factory, steps):
    names, nodes, constants = ["x"], [], {}
    for k, (operator, earlier) in enumerate(steps):
        if operator == "layer":
            constants |= {f"w{k}": draw_weights(2, 2), f"b{k}": draw_weights(2)}
            nodes.append(make_node("Gemm", f"{names[-1]},w{k},b{k}", f"t{k}"))
        elif operator in ("Add", "Sub"):
            nodes.append(make_node(operator, f"{names[earlier % len(names)]},{names[-1]}", f"t{k}"))
        else:
            nodes.append(
                make_node(
                    operator, names[-1], f"t{k}", **({"alpha": earlier / 4 - 1} if operator != "Relu" else {})
                )
            )
        names.append(f"t{k}")
    model = make_model([1, 2], [*nodes, make_node("Identity", names[-1], "y")], **constants)
    assert_matches_onnxruntime(save_model(model, tmp_path_factory.mktemp("skips")))


def make_residual_model(blocks, hidden):
    nodes, constants = [make_node("Identity", "x", "s0")], {"out": draw_weights(2, 1)}
    for k in range(blocks):
        constants |= {
            f"u{k}": draw_weights(2, hidden),
            f"b{k}": draw_weights(hidden),
            f"v{k}": draw_weights(hidden, 2) / 4,
        }
        nodes += [make_node("Gemm", f"s{k},u{k},b{k}", f"z{k}"), make_node("Relu", f"z{k}", f"h{k}")]
        nodes += [make_node("MatMul", f"h{k},v{k}", f"d{k}"), make_node("Add", f"d{k},s{k}", f"s{k + 1}")]
    return make_model([1, 2], [*nodes, make_node("MatMul", f"s{blocks},out", "y")], **constants)


@pytest.mark.parametrize(("hidden", "kind", "width"), [(1, "resnet", 1), (3, "dense", 7)])
def test_a_residual_graph_does_not_widen_with_depth(tmp_path, hidden, kind, width):
    network = assert_matches_onnxruntime(save_model(make_residual_model(12, hidden), tmp_path))
    assert (network.kind, network.width, network.depth) == (kind, width, 12)


@pytest.mark.skipif(not INSTANCES.is_dir(), reason="the public instances are absent")
def test_public_networks_match_onnxruntime():
    paths = sorted((INSTANCES / "onnx").glob("*.onnx"))
    assert paths
    for path in paths:
        assert_matches_onnxruntime(path, point_count=2)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        (np.float16, Fraction(819, 2**13)),
        (np.float32, Fraction(13421773, 2**27)),
        (np.float64, Fraction(0.1)),
    ],
)
def test_weights_keep_their_binary_values(tmp_path, dtype, value):
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    nodes = [make_node("Mul", "x,w", "a"), make_node("Div", "a,three", "y")]
    path = save_model(make_model([1], nodes, element_type=kind, w=dtype(0.1), three=dtype(3)), tmp_path)
    assert load_network(path)([1]) == (value / 3,)


def test_external_data_is_read(tmp_path):
    model = make_model([1, 3], [make_node("MatMul", "x,w", "y")], w=draw_weights(3, 2))
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, location="net.data", size_threshold=0)
    assert_matches_onnxruntime(tmp_path / "net.onnx")
    (tmp_path / "net.data").unlink()
    with pytest.raises(BadInput, match="initializer 'w'.*net.data"):
        load_network(tmp_path / "net.onnx")


REJECTED_MODELS = [
    (make_model([3], [make_node("Softsign", "x", "y")]), "operator 'Softsign'"),
    (make_model([3], [make_node("Relu", "x", "y", domain="mine")]), "operator 'mine.Relu'"),
    (make_model([3], [make_node("Relu", "x", "y", slope=2)]), "attribute 'slope'"),
    (
        make_model([1, 1], [make_node("Gemm", "x,w", "y", transB="0")], w=draw_weights(1, 1)),
        "attribute 'transB'",
    ),
    (make_model([3], [make_node("Constant", "", "y", value=1)]), "attribute 'value'"),
    (make_model([3], [make_node("Add", "x,w", "y", axis=0)], w=draw_weights(3)), "attribute 'axis'"),
    (make_model([2], [make_node("Add", "x,w", "y")], w=np.float32([0, np.nan])), "'w': entry [1] is nan"),
    (make_model([2], [make_node("Add", "x,w", "y")], w=np.float32(np.inf)), "not a finite number"),
    (make_model([2], [make_node("LeakyRelu", "x", "y", alpha=np.nan)]), "not a finite number"),
    (
        make_model([1, 3], [make_node("Gemm", "x,w", "y")], w=draw_weights(2, 3)),
        "[1, 3] and [2, 3] do not multiply",
    ),
    (make_model([1, 3], [make_node("Gemm", "x,w,w", "y")], w=draw_weights(3, 3)), "the bias and the product"),
    (make_model([3], [make_node("Add", "x,w", "y")], w=draw_weights(2)), "[3] and [2] do not broadcast"),
    (make_model([3], [make_node("Reshape", "x,s", "y")], s=[2]), "node 0 (Reshape)"),
    (
        make_model([1, 1], [make_node("BatchNormalization", "x,v,v,v,v", "y")], v=np.float32([2])),
        "not a rational number",
    ),
    (make_model([3], [make_node("Softmax", "x", "a"), make_node("Relu", "a", "y")]), "comes from a Softmax"),
    (make_model([3], [make_node("Cast", "x", "y", to=7)]), "not piecewise linear"),
    (
        make_model([1, 1, 200, 200], [make_node("Conv", "x,w", "y")], w=draw_weights(8, 1, 3, 3)),
        "entries in all windows",
    ),
    (make_model([3], [make_node("Mul", "x,x", "y")]), "not linear"),
    (make_model([3], [make_node("Div", "w,x", "y")], w=draw_weights(3)), "divisor must be"),
    (make_model([1], [make_node("Div", "x,w", "y")], w=np.float32(0)), "division by zero"),
    (make_model([3], [make_node("Add", "x,gone", "y")]), "'gone' is not an input"),
    (make_model([3], [make_node("Relu", "x", "y"), make_node("Neg", "x", "y")]), "'y' is defined twice"),
    (make_model([1, "n"], [make_node("Relu", "x", "y")]), "axis 1 ('n') is dynamic"),
    (make_model([3], [make_node("Relu", "x", "y")], element_type=TensorProto.INT64), "INT64"),
    (make_model([10**6, 10**6], [make_node("Relu", "x", "y")]), "past the limit"),
]


@pytest.mark.parametrize(
    ("model", "message"), REJECTED_MODELS, ids=[message for _, message in REJECTED_MODELS]
)
def test_unsupported_models_are_rejected(cli, tmp_path, model, message):
    assert message in cli("prove", save_model(model, tmp_path), "--show", "true").get_error_line()


def test_every_truncation_is_refused(tmp_path):
    data = make_residual_model(1, 2).SerializeToString()
    for length in range(len(data)):
        (tmp_path / "cut.onnx").write_bytes(data[:length])
        with pytest.raises(BadInput, match="truncated"):
            load_network(tmp_path / "cut.onnx")


def test_an_onnx_path_is_accepted_wherever_a_network_is(cli, tmp_path):
    nodes, constants, last = [], {}, "x"
    network = check_lemma("lemma16", M=2, delta="1/16").network
    for k, layer in enumerate(network.layers):
        constants |= {f"w{k}": np.float32(layer.weight), f"b{k}": np.float32(layer.bias)}
        nodes += [
            make_node("Gemm", f"{last},w{k},b{k}", f"z{k}", transB=1),
            make_node("Relu", f"z{k}", f"h{k}"),
        ]
        last = f"h{k}"
    nodes[-1] = make_node("Identity", f"z{k}", "y")
    path, compressed = save_model(make_model([1, 1], nodes, **constants), tmp_path), tmp_path / "NET.ONNX.gz"
    compressed.write_bytes(gzip.compress(path.read_bytes()))
    assert check_lemma("lemma16", M=2, delta="1/16", network=path).network == network
    assert (
        cli("check", "lemma16", "--set", "M=2", "--set", "delta=1/16", "--set", f"network=@{compressed}").code
        == 0
    )
    prove(compressed, "0 <= x <= 1", "y1 <= 3/4").certificate.save(tmp_path / "proof.json")
    path.unlink(), compressed.unlink()
    assert verify(tmp_path / "proof.json")
    assert Network.load(tmp_path / "proof.json") == network


def save_single_node_model(path, operator, inputs, element_type=onnx.TensorProto.FLOAT, weights=()):
    x, y = (onnx.helper.make_tensor_value_info(name, element_type, [1, inputs]) for name in "xy")
    node = onnx.helper.make_node(operator, ["x", *[w.name for w in weights]], ["y"])
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph([node], "g", [x], [y], weights)), path)
    return path


def test_bfloat16_is_read_by_value(tmp_path):
    kind = onnx.TensorProto.BFLOAT16
    w = onnx.TensorProto(name="w", data_type=kind, dims=[2], raw_data=bytes.fromhex("803f00c0"))
    path = save_single_node_model(tmp_path / "n.onnx", "Mul", 2, kind, [w])
    assert load_network(path)([1, 1]) == (1, -2)


@pytest.mark.parametrize(("operator", "inputs"), [("Relu", 30_000), ("Identity", 8_000), ("Relu", 6_000)])
def test_the_weight_limit_is_checked_before_allocation(tmp_path, operator, inputs):
    with pytest.raises(BadInput, match="weights in the network: .* past the limit"):
        load_network(save_single_node_model(tmp_path / "n.onnx", operator, inputs))


@pytest.mark.parametrize(
    ("show", "code"),
    [
        ("y1 > y2 and y3 > y4", 0),
        ("y1 <= y2", 1),
        *[(show, 2) for show in ("y1 >= 1/2", "y1 > 2*y2", "y1 > y2 + x1", "y1 > y4", "max(y1, y2) > y2")],
    ],
)
def test_a_final_softmax_is_read_where_outputs_are_only_compared(cli, tmp_path, show, code):
    nodes = [make_node("Gemm", "x,w,b", "z"), make_node("Softmax", "z", "s"), make_node("Identity", "s", "y")]
    path = save_model(make_model([2, 1], nodes, w=np.float32([[1, 1]]), b=np.float32([1, 0])), tmp_path)
    run = cli("prove", path, "--show", show)
    assert run.code == code and "Softmax" in run.out + run.err
    assert "Softmax" in cli("prove", path, "--assume", "y1 > 0", "--show", "y1 > y2").get_error_line()
    with pytest.raises(BadInput, match="ends in a Softmax"):
        load_network(path)


def test_reading_does_not_import_the_onnx_package(tmp_path):
    program = (
        "import sys, exactnets; print(exactnets.load_network(sys.argv[1]).inputs, 'onnx' in sys.modules)"
    )
    assert run_python("-c", program, save_model(GRAPHS["normalised"], tmp_path)).stdout == "3 False\n"
