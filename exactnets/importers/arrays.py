"""Dense networks from arrays and from PyTorch modules. PyTorch is never imported."""

import sys
from collections.abc import Iterable
from fractions import Fraction

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.rationals import parse_rational
from exactnets.trusted.base.validators import check_length, expect_list
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import RELU, Activation, parse_activation
from exactnets.trusted.networks.affine import AffineMap, parse_affine_map
from exactnets.trusted.networks.dense import DenseNetwork, parse_activations


def _parse_weight(value: object, location: str) -> Fraction:
    """Read a number exactly. A float has its binary value, so 0.1 is slightly above 1/10."""
    if isinstance(value, bool) or not hasattr(value, "as_integer_ratio"):
        return parse_rational(value, location)
    try:
        return Fraction(*value.as_integer_ratio())
    except ValueError, OverflowError:
        raise BadInput(f"{location} is {quote_value(value)}: not a finite number") from None


_parse_vector = expect_list(_parse_weight)
_parse_matrix = expect_list(_parse_vector)


def _parse_bias(value: object, location: str) -> tuple[Fraction, ...]:
    """Read a bias of shape (n,), (n, 1) or (1, n)."""
    first = expect_list(lambda entry, _: entry)(value, location)[0]
    if not isinstance(first, list | tuple) and not getattr(first, "ndim", 0):
        return _parse_vector(value, location)
    rows = _parse_matrix(value, location)
    if len(rows) > 1 and any(len(row) > 1 for row in rows):
        raise BadInput(f"{location} must have one row or one column, but is a matrix with {len(rows)} rows")
    return tuple(entry for row in rows for entry in row)


def from_arrays(weights: object, biases: object, activation: object = "relu") -> DenseNetwork:
    """Build a dense network from one matrix and one bias vector for each layer.

    A neuron is a row of its matrix. A float keeps its exact binary value.
    """
    matrices = expect_list(_parse_matrix)(weights, "weights")
    vectors = expect_list(_parse_bias)(biases, "biases")
    check_length(vectors, len(matrices), "biases", "one for each matrix of weights")
    layers = [
        parse_affine_map({"weight": matrix, "bias": vector}, f"layers[{index}]")
        for index, (matrix, vector) in enumerate(zip(matrices, vectors, strict=True))
    ]
    return DenseNetwork(layers, parse_activations(activation, layers[:-1], "activation"))


def _get_class_name(module: object) -> str:
    """Return the short name of a class of `torch.nn`. A subclass may compute anything, so it is qualified."""
    cls = type(module)
    return cls.__name__ if cls.__module__.startswith("torch.nn.") else f"{cls.__module__}.{cls.__name__}"


def _get_attribute(module: object, name: str) -> object:
    if not hasattr(module, name):
        raise BadInput(f"the {_get_class_name(module)} module has no attribute {name!r}")
    return getattr(module, name)


def _reject_global_hooks() -> None:
    registry = sys.modules.get("torch.nn.modules.module")
    if any(getattr(registry, name, None) for name in ("_global_forward_hooks", "_global_forward_pre_hooks")):
        raise BadInput("PyTorch has a forward hook for all modules, which may change what the model computes")


def _flatten_modules(model: object) -> list[object]:
    """Return the leaves of nested `Sequential` modules, in order. Hooks and patched modules are refused."""
    name = _get_class_name(model)
    if getattr(model, "_forward_hooks", None) or getattr(model, "_forward_pre_hooks", None):
        raise BadInput(f"a {name} module has forward hooks, which may change what it computes")
    if "forward" in getattr(model, "__dict__", ()):
        raise BadInput(f"the forward method of a {name} module has been replaced")
    if name != "Sequential" or not isinstance(model, Iterable):
        return [model]
    return [leaf for child in model for leaf in _flatten_modules(child)]


def _convert_activation(module: object, location: str) -> Activation:
    name = _get_class_name(module)
    if name in ("LeakyReLU", "ELU", "CELU"):
        name, key = ("leaky_relu", "negative_slope") if name == "LeakyReLU" else (name, "alpha")
        alpha = _parse_weight(_get_attribute(module, key), f"{location}.{key}")
        return parse_activation({"name": name, "alpha": alpha}, location)
    if name == "GELU" and (approximate := _get_attribute(module, "approximate")) != "none":
        raise BadInput(
            f"{location} is a GELU with approximate={quote_value(approximate)}; only 'none' is supported"
        )
    if name in ("ReLU", "SELU", "GELU", "SiLU", "Mish", "Tanh", "Sigmoid"):
        return parse_activation(name, location)
    raise BadInput(f"{location} is a {name}, which is not supported; export the model to ONNX")


def _convert_linear(module: object, location: str) -> AffineMap:
    weight = _parse_matrix(_get_attribute(module, "weight"), f"{location}.weight")
    stored_bias = _get_attribute(module, "bias")
    bias = [0] * len(weight) if stored_bias is None else _parse_vector(stored_bias, f"{location}.bias")
    return parse_affine_map({"weight": weight, "bias": bias}, location)


def from_torch(model: object) -> DenseNetwork:
    """Build a dense network from a PyTorch `Sequential`, at the exact binary values of its weights.

    Consecutive Linear modules are composed into one layer. Consecutive activations get an identity layer.
    """
    _reject_global_hooks()
    segments: list[list[tuple[str, AffineMap]]] = [[]]  # the Linear modules, split at the activations
    activations = set()
    for index, module in enumerate(_flatten_modules(model)):
        name, location = _get_class_name(module), f"module {index}"
        if name == "Linear":
            segments[-1].append((location, _convert_linear(module, location)))
        elif name == "Dropout" and _get_attribute(module, "training"):
            raise BadInput(f"{location} is a Dropout in training mode; call model.eval() first")
        elif name not in ("Identity", "Flatten", "Dropout"):
            activations.add(_convert_activation(module, location))
            segments.append([])
    if not any(segments):
        raise BadInput("the model has no Linear module")
    if len(activations) > 1:
        names = " and ".join(map(str, sorted(activations)))
        raise BadInput(f"expected one kind of activation, found {names}; export the model to ONNX")
    layers = []
    width = next(linear.inputs for segment in segments for _, linear in segment)
    for segment in segments:
        rows = [AffineForm({variable: 1}) for variable in range(1, width + 1)]
        for location, linear in segment:
            if linear.inputs != len(rows):
                raise BadInput(f"{location} takes {linear.inputs} inputs, but is given {len(rows)}")
            rows = linear.apply_to_forms(rows)
        layers.append(AffineMap(width, tuple(rows)))
        width = len(rows)
    return DenseNetwork(layers, activations.pop() if activations else RELU)
