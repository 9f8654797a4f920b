"""Dense networks from numpy's .npz archives.

An archive is a set of named arrays with no graph. The order of the layers and the orientation of the matrices
must follow from the names and the shapes, or the file is refused. The order in the archive is never used.
"""

import io
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from zipfile import BadZipFile, ZipFile

import numpy as np

from exactnets.storage.serialization import MAX_WEIGHTS
from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.strict_json import MAX_FILE_BYTES
from exactnets.trusted.networks.network import Network

from .arrays import from_arrays

_MAX_PARTIAL_ORDERS = 1000  # with more, the names are taken not to determine the order
_BIAS_NAME = re.compile(r"(?i)bias|intercept|(?<![a-z])b(?![a-z])")
_ROLE_IN_NAME = re.compile(
    r"(?i)(weight|kernel|coef(ficient)?|biase?|intercept)s?|(?<![a-z])[wb](?![a-z])|^[wb]"
)
_COLUMN_PER_NEURON = re.compile(r"(?i)kernel|coef")  # as Keras and scikit-learn name their matrices
_RENAMING_ADVICE = "name the arrays 0.weight, 0.bias, 1.weight, 1.bias, ... in the order of the layers"


def _load_arrays(data: bytes) -> dict[str, np.ndarray]:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            unpacked_size = sum(entry.file_size for entry in archive.infolist())
        check_limit(unpacked_size, MAX_FILE_BYTES, "unpacked bytes in a file")
        return {
            name: np.asarray(array) for name, array in np.load(io.BytesIO(data), allow_pickle=False).items()
        }
    except BadZipFile, zlib.error, ValueError, OSError, EOFError, RuntimeError:
        raise BadInput(
            "not an archive of plain arrays; save each matrix and vector by name with numpy.savez"
        ) from None


def _group_into_series(names: Iterable[str]) -> list[list[str]]:
    """Group the names that differ only in their numbers, and sort each group by those numbers."""
    series = defaultdict(list)
    for name in names:
        parts = re.split("([0-9]{1,18})", re.sub(r"\bdense\b", "dense_0", name))  # Keras: dense, dense_1, ...
        series[tuple(parts[::2])].append((list(map(int, parts[1::2])), name))
    return [[name for _, name in sorted(group)] for group in series.values()]


def _pair_with_biases(matrix_names: list[str], bias_names: list[str]) -> dict[str, str]:
    """Return the name of each matrix's bias: that with the same layer name, or else of the same rank."""
    bias_by_layer = {_ROLE_IN_NAME.sub("", name): name for name in bias_names}
    layers = [_ROLE_IN_NAME.sub("", name) for name in matrix_names]
    if sorted(layers) == sorted(bias_by_layer):
        return {name: bias_by_layer[layer] for name, layer in zip(matrix_names, layers, strict=True)}
    match _group_into_series(matrix_names), _group_into_series(bias_names):
        case [matrices], [biases]:
            return dict(zip(matrices, biases, strict=True))
    raise BadInput(
        f"the names do not determine the layer order of the biases {quote_value(bias_names)}; "
        f"{_RENAMING_ADVICE}"
    )


def _order_layers(matrices: Mapping[str, np.ndarray]) -> list[str]:
    """Return the only order of the matrices that keeps each series in order and has matching shapes."""
    series = _group_into_series(matrices)
    if len(series) == 1:
        return series[0]
    # A state is the number of layers taken from each series, and the width so far. It keeps up to 2 orders.
    states: dict[tuple[tuple[int, ...], int | None], list[list[str]]] = {((0,) * len(series), None): [[]]}
    for _ in matrices:
        previous, states = states, defaultdict(list)
        for (counts, width), orders in previous.items():
            for index, (names, count) in enumerate(zip(series, counts, strict=True)):
                if count < len(names) and width in (None, matrices[names[count]].shape[1]):
                    state = (*counts[:index], count + 1, *counts[index + 1 :]), len(matrices[names[count]])
                    states[state] = [*states[state], *[[*order, names[count]] for order in orders]][:2]
            if len(states) > _MAX_PARTIAL_ORDERS:
                raise BadInput(
                    f"the names and shapes allow too many layer orders (more than {_MAX_PARTIAL_ORDERS} "
                    f"partial orders of {quote_value(list(matrices))}); {_RENAMING_ADVICE}"
                )
    orders = [order for state_orders in states.values() for order in state_orders]
    if len(orders) != 1:
        problem = "more than one" if orders else "no"
        raise BadInput(
            f"the names and shapes of {quote_value(list(matrices))} allow {problem} layer order; "
            f"{_RENAMING_ADVICE}"
        )
    return orders[0]


def _is_transposed(matrices: Mapping[str, np.ndarray], bias_sizes: Mapping[str, int]) -> bool:
    """Return whether a neuron is a column of its matrix, and not a row."""
    fits_rows, fits_columns = (
        all(matrix.shape[axis] == bias_sizes[name] for name, matrix in matrices.items()) for axis in (0, 1)
    )
    if not (fits_rows and fits_columns):
        return fits_columns
    if all(map(_COLUMN_PER_NEURON.search, matrices)):
        return True
    is_symmetric = all((matrix == matrix.T).all() for matrix in matrices.values())
    if not is_symmetric and not all(name.endswith(".weight") for name in matrices):
        raise BadInput(
            "all matrices are square, so a neuron may be a row or a column; "
            "name them 0.weight, 1.weight, ... for rows, or 0.kernel, 1.kernel, ... for columns"
        )
    return False


def parse_npz(data: bytes) -> Network:
    """Return the network of an archive with a matrix and a bias for each layer, and perhaps `activation`."""
    arrays = _load_arrays(data)
    activation = " ".join(arrays.pop("activation", np.array("relu")).astype(str).flat)
    check_limit(sum(array.size for array in arrays.values()), MAX_WEIGHTS, "weights in the network")
    biases = {
        name: array.ravel()
        for name, array in arrays.items()
        if array.ndim < 2 or (array.ndim == 2 and 1 in array.shape and _BIAS_NAME.search(name))
    }
    matrices = {name: array for name, array in arrays.items() if array.ndim == 2 and name not in biases}
    if not 0 < len(arrays) == 2 * len(matrices) == 2 * len(biases):
        raise BadInput(
            f"expected one matrix and one vector for each layer, found {quote_value(list(arrays))}; "
            f"{_RENAMING_ADVICE}, or export the model to ONNX"
        )
    bias_names = _pair_with_biases(list(matrices), list(biases))
    if _is_transposed(matrices, {name: biases[bias].size for name, bias in bias_names.items()}):
        matrices = {name: matrix.T for name, matrix in matrices.items()}
    order = _order_layers(matrices)
    return from_arrays(
        [matrices[name] for name in order], [biases[bias_names[name]] for name in order], activation
    )
