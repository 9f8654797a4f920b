"""Decoding of ONNX's protobuf messages: models, attributes, and tensors at their exact binary values."""

import sys
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from exactnets.trusted.base.errors import BadInput, quote_value

from .element_types import BFLOAT16, DOUBLE, FLOAT, FLOAT16, INT64, NUMPY_TYPES
from .tensors import Tensor, check_tensor_size

if TYPE_CHECKING:
    from onnx import AttributeProto, ModelProto, NodeProto, TensorProto

_DATA_FIELDS = {FLOAT: "float_data", INT64: "int64_data", DOUBLE: "double_data"}  # the rest use int32_data


@cache
def _import_messages() -> ModuleType:
    """Import ONNX's generated protobuf module alone. The package around it takes seconds to import."""
    if sys.modules.get("onnx") is not None:
        return sys.modules["onnx"]
    package = None if "onnx" in sys.modules else find_spec("onnx")
    spec = package and PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    if spec is None or spec.loader is None:
        raise BadInput("reading ONNX needs the onnx package: pip install onnx")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def parse_model(data: bytes) -> ModelProto:
    """Return the model that `data` serializes, with its local functions inlined."""
    model: ModelProto = _import_messages().ModelProto()
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]

    try:
        model.ParseFromString(data)
    except DecodeError, UnicodeDecodeError:
        model.Clear()
    if not model.HasField("graph") or (model.ir_version > 2 and not model.opset_import):
        raise BadInput("not an ONNX model, or a truncated or corrupt one")
    if not model.functions:
        return model
    from onnx.checker import ValidationError, check_model
    from onnx.inliner import inline_local_functions

    try:
        check_model(model)
        return inline_local_functions(model)
    except (ValidationError, RuntimeError) as error:
        raise ValueError(error) from None


def get_type_name(element_type: int) -> str:
    return str(_import_messages().TensorProto.DataType.Name(element_type))


def get_domain(name: str) -> str:
    """Return the canonical name of an operator domain. The default domain has two spellings."""
    return "" if name == "ai.onnx" else name


def get_operator_name(node: NodeProto) -> str:
    """Return the node's operator, qualified by its domain unless that is the default one."""
    return f"{node.domain}.{node.op_type}" if get_domain(node.domain) else node.op_type


def _convert_array(array: np.ndarray) -> Tensor:
    """Return a numpy array as a constant tensor. NaN is refused."""
    if array.dtype.kind in "iub":
        return array if array.dtype.kind == "b" else array.astype(np.int64)
    with np.errstate(invalid="ignore"):
        array = array.astype(np.float64)  # exact for every narrower floating-point type
    if np.isnan(array).any():
        index = np.argwhere(np.isnan(array))[0].tolist()
        raise BadInput(f"entry {index} is nan, which is not a finite number")
    return array.astype(object)


def _load_external_data(tensor: TensorProto, model_directory: str) -> None:
    from onnx.checker import ValidationError
    from onnx.external_data_helper import load_external_data_for_tensor

    try:
        load_external_data_for_tensor(tensor, model_directory)
    except ValidationError as error:
        raise BadInput(
            f"{' '.join(str(error).split())[:400].rstrip('.')}; "
            "put a copy of the external data file, not a link to it, in the model's directory"
        ) from None


def read_tensor(tensor: TensorProto, model_directory: str) -> Tensor:
    """Return a stored tensor as a constant. External data is read from `model_directory`."""
    element_type = tensor.data_type
    if element_type not in NUMPY_TYPES:
        raise BadInput(f"the element type {get_type_name(element_type)} is not supported")
    check_tensor_size(tensor.dims)
    if tensor.external_data:
        _load_external_data(tensor, model_directory)
    storage_type = "<u2" if element_type in (FLOAT16, BFLOAT16) else NUMPY_TYPES[element_type]
    if tensor.HasField("raw_data"):
        array = np.frombuffer(tensor.raw_data, storage_type)
    else:
        array = np.array(getattr(tensor, _DATA_FIELDS.get(element_type, "int32_data"))).astype(storage_type)
    if element_type == BFLOAT16:
        array = array.astype("<u4") << 16
    return _convert_array(array.view(NUMPY_TYPES[element_type]).reshape(tensor.dims))


def read_attribute(attribute: AttributeProto, model_directory: str) -> object:
    """Return an attribute's value: a float, an int, a string, or a tensor for a tensor or a list."""
    match attribute.type:
        case attribute.FLOAT:
            return _convert_array(np.array(attribute.f)).item()
        case attribute.INT:
            return attribute.i
        case attribute.STRING:
            return attribute.s.decode()
        case attribute.TENSOR:
            return read_tensor(attribute.t, model_directory)
        case attribute.FLOATS | attribute.INTS:
            return _convert_array(np.array(attribute.floats or np.array(attribute.ints, dtype=np.int64)))
        case attribute.STRINGS:
            return np.array([text.decode() for text in attribute.strings])
    raise BadInput(
        f"the attribute {quote_value(attribute.name)} has an unsupported type: AttributeType {attribute.type}"
    )


def has_default_value(node: NodeProto, attribute: AttributeProto, opset: int) -> bool:
    """Return whether `attribute` equals its default in the schema of the node's operator at `opset`."""
    from onnx import defs, helper

    try:
        schema = defs.get_schema(node.op_type, opset, get_domain(node.domain))
    except defs.SchemaError:
        return False
    if attribute.name not in schema.attributes:
        return False
    default = schema.attributes[attribute.name].default_value
    return bool(
        default.type == attribute.type
        and helper.get_attribute_value(default) == helper.get_attribute_value(attribute)
    )
