"""The table of supported operators.

An operator is a function that takes the node's inputs by position and its attributes by name. So an attribute
that became an input in a later opset is one parameter. The interpreter supplies these parameters itself:

    graph           the `NeuronGraph` under construction; it must be the first parameter
    opset           the version of the default operator domain
    output_count    the number of the node's outputs
    window          the attributes that make up a `WindowAttributes`

An attribute that is no parameter is accepted only at the default value in ONNX's schema.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from math import prod

import numpy as np

from exactnets.importers.layering import NeuronGraph
from exactnets.trusted.base.errors import BadInput, quote_value

from . import arithmetic, layout, neurons, probabilities, resize, windows
from .tensors import (
    Reduction,
    Tensor,
    convert_to_exact,
    is_constant,
    make_real_constant,
    map_entries,
    normalize_axes,
    require_constant,
    to_integers,
)

# A list has one item for each output, with None for one that is not computed.
type OnnxOperator = Callable[..., Tensor | Sequence[Tensor | None]]

_REDUCTIONS: dict[str, Reduction] = {
    "Sum": lambda graph, entries: arithmetic.sum_entries(entries),
    "Mean": lambda graph, entries: arithmetic.average_entries(entries),
    "Prod": lambda graph, entries: arithmetic.multiply_entries(entries),
    "Max": neurons.add_extremum,
    "Min": partial(neurons.add_extremum, sign=-1),
    "L1": lambda graph, entries: arithmetic.sum_entries(
        [neurons.add_absolute_value(graph, z) for z in entries]
    ),
}


def _apply_reduction(
    reduction: Reduction,
    graph: NeuronGraph,
    x: Tensor,
    axes: Tensor | None = None,
    *,
    keepdims: int = 1,
    noop_with_empty_axes: int = 0,
) -> Tensor:
    if not x.size:
        raise BadInput(f"the tensor to reduce is empty: its shape is {quote_value(list(x.shape))}")
    if axes is not None and axes.size:
        reduced_axes = normalize_axes(x, axes)
    else:
        reduced_axes = [] if noop_with_empty_axes else list(range(x.ndim))
    transposed = np.moveaxis(x, reduced_axes, range(-len(reduced_axes), 0))
    shape = transposed.shape[: x.ndim - len(reduced_axes)]
    rows = convert_to_exact(transposed).reshape(prod(shape), -1).tolist()
    result = map_entries(lambda index: reduction(graph, rows[index]), np.arange(len(rows))).reshape(shape)
    return np.expand_dims(result, reduced_axes) if keepdims else result


def _apply_global_pooling(reduction: Reduction, graph: NeuronGraph, x: Tensor) -> Tensor:
    return _apply_reduction(reduction, graph, x, np.arange(2, x.ndim))


def _apply_constant(**attributes: object) -> Tensor:
    match list(attributes.items()):
        case [("value" | "value_floats" | "value_ints", np.ndarray() as tensor)]:
            return tensor
        case [("value_float", float(number))]:
            return make_real_constant(number)
        case [("value_int", int(integer))]:
            return np.asarray(integer)
    raise BadInput(
        "expected one attribute 'value' that is a tensor, or one attribute that holds numbers; "
        f"found the attributes {quote_value(list(attributes))}"
    )


def _apply_boolean(function: Callable[[object, object], bool], left: Tensor, right: Tensor) -> Tensor:
    if not (is_constant(left) and is_constant(right)):
        raise BadInput("the operator is supported on constants only, but an operand depends on the input")
    return map_entries(function, left, right)


# These move entries without reading them, so they apply to probabilities too.
STRUCTURAL_OPERATORS: dict[str, OnnxOperator] = {
    "Identity": lambda x: x,
    "Flatten": layout.apply_flatten,
    "Reshape": layout.apply_reshape,
    "Transpose": lambda x, *, perm=None: x.transpose(None if perm is None else to_integers(perm)),
    "Squeeze": lambda x, axes=None: x.squeeze(None if axes is None else tuple(to_integers(axes))),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, to_integers(axes)),
    "Split": layout.apply_split,
    "Slice": layout.apply_slice,
    "Gather": layout.apply_gather,
    "Shape": lambda x, *, start=0, end=None: np.array(x.shape[start:end], dtype=np.int64),
    "ai.onnx.ml.ArrayFeatureExtractor": lambda x, indices: layout.apply_gather(
        np.atleast_2d(x), indices.ravel(), axis=-1
    ),
    "ai.onnx.ml.ZipMap": lambda x, *, classlabels_int64s=None, classlabels_strings=None: x,
}
OPERATORS: dict[str, OnnxOperator] = {
    **STRUCTURAL_OPERATORS,
    # Affine maps
    "Add": arithmetic.add_tensors,
    "Sum": arithmetic.add_tensors,
    "Sub": lambda graph, a, b: arithmetic.add_tensors(graph, a, arithmetic.negate_tensor(b)),
    "Neg": arithmetic.negate_tensor,
    "Mean": lambda graph, *terms: arithmetic.divide_tensors(
        arithmetic.add_tensors(graph, *terms), make_real_constant(len(terms))
    ),
    "Mul": arithmetic.multiply_tensors,
    "Div": arithmetic.divide_tensors,
    "MatMul": arithmetic.multiply_matrices,
    "Gemm": arithmetic.apply_gemm,
    "Einsum": arithmetic.apply_einsum,
    "CumSum": arithmetic.apply_cumsum,
    "BatchNormalization": arithmetic.apply_batch_normalization,
    "ai.onnx.ml.Scaler": arithmetic.apply_scaler,
    "ai.onnx.ml.LinearRegressor": arithmetic.apply_linear_regressor,
    # Piecewise-linear functions
    **{f"Reduce{name}": partial(_apply_reduction, reduction) for name, reduction in _REDUCTIONS.items()},
    "Relu": lambda graph, x: map_entries(partial(neurons.add_relu, graph), x),
    "LeakyRelu": neurons.apply_leaky_relu,
    "PRelu": neurons.apply_prelu,
    "Abs": lambda graph, x: map_entries(partial(neurons.add_absolute_value, graph), x),
    "Max": lambda graph, *tensors: neurons.apply_extremum(graph, 1, *tensors),
    "Min": lambda graph, *tensors: neurons.apply_extremum(graph, -1, *tensors),
    "Clip": neurons.apply_clip,
    "HardSigmoid": neurons.apply_hard_sigmoid,
    "ThresholdedRelu": lambda graph, x, *, alpha=1.0: neurons.apply_threshold(graph, x, alpha, 0.0),
    "Shrink": neurons.apply_shrink,
    "Floor": lambda graph, x: map_entries(partial(neurons.add_floor, graph), x),
    "Ceil": lambda graph, x: map_entries(lambda z: -neurons.add_floor(graph, -z), x),
    "Sign": lambda graph, x: map_entries(
        lambda z: neurons.add_step(graph, z) - neurons.add_step(graph, -z), x
    ),
    "GreaterOrEqual": lambda a, b: neurons.compare_tensors(a, b, is_negated=False),
    "LessOrEqual": lambda a, b: neurons.compare_tensors(b, a, is_negated=False),
    "Greater": lambda a, b: neurons.compare_tensors(b, a, is_negated=True),
    "Less": lambda a, b: neurons.compare_tensors(a, b, is_negated=True),
    "Not": lambda x: map_entries(neurons.negate_condition, x),
    "Where": neurons.apply_where,
    "Cast": neurons.apply_cast,
    "CastLike": lambda graph, x, like, *, to, saturate=1: neurons.apply_cast(graph, x, to=to),
    "RNN": neurons.apply_rnn,
    # Smooth activations
    "Tanh": lambda graph, x: neurons.apply_smooth_activation("tanh", graph, x),
    "Sigmoid": lambda graph, x: neurons.apply_smooth_activation("sigmoid", graph, x),
    "Softplus": lambda graph, x: neurons.apply_smooth_activation("softplus", graph, x),
    "Gelu": lambda graph, x: neurons.apply_smooth_activation("gelu", graph, x),
    "Swish": lambda graph, x: neurons.apply_smooth_activation("silu", graph, x),
    "Mish": lambda graph, x: neurons.apply_smooth_activation("mish", graph, x),
    "Elu": lambda graph, x, *, alpha=1.0: neurons.apply_smooth_activation("elu", graph, x, alpha=alpha),
    "Celu": lambda graph, x, *, alpha=1.0: neurons.apply_smooth_activation("celu", graph, x, alpha=alpha),
    "Selu": neurons.apply_selu,
    # Classifiers
    "Softmax": probabilities.apply_softmax,
    "LogSoftmax": probabilities.apply_softmax,
    "ai.onnx.ml.LinearClassifier": probabilities.apply_linear_classifier,
    "ai.onnx.ml.Normalizer": probabilities.apply_normalizer,
    # Images
    "Conv": windows.apply_conv,
    "ConvTranspose": windows.apply_conv_transpose,
    "MaxPool": partial(windows.apply_pooling, _REDUCTIONS["Max"]),
    "AveragePool": partial(windows.apply_pooling, _REDUCTIONS["Mean"]),
    "GlobalMaxPool": partial(_apply_global_pooling, _REDUCTIONS["Max"]),
    "GlobalAveragePool": partial(_apply_global_pooling, _REDUCTIONS["Mean"]),
    "Resize": resize.apply_resize,
    "Upsample": resize.apply_upsample,
    # Rearrangements
    "Dropout": layout.apply_dropout,
    "Concat": layout.apply_concat,
    "GatherElements": layout.apply_gather_elements,
    "GatherND": layout.apply_gather_nd,
    "Scatter": layout.apply_scatter_elements,
    "ScatterElements": layout.apply_scatter_elements,
    "ScatterND": layout.apply_scatter_nd,
    "Pad": layout.apply_pad,
    "Expand": layout.apply_expand,
    "Tile": layout.apply_tile,
    "Trilu": layout.apply_trilu,
    "DepthToSpace": layout.apply_depth_to_space,
    "SpaceToDepth": layout.apply_space_to_depth,
    # Constants
    "Size": lambda x: np.array(x.size),
    "Constant": _apply_constant,
    "ConstantOfShape": layout.apply_constant_of_shape,
    "Range": layout.apply_range,
    "Mod": arithmetic.apply_mod,
    "Pow": arithmetic.apply_pow,
    "Sqrt": arithmetic.apply_sqrt,
    "Reciprocal": lambda x: arithmetic.divide_tensors(make_real_constant(1), require_constant(x)),
    "Equal": partial(_apply_boolean, operator.eq),
    "And": partial(_apply_boolean, lambda a, b: bool(a and b)),
    "Or": partial(_apply_boolean, lambda a, b: bool(a or b)),
    "Xor": partial(_apply_boolean, operator.ne),
}
