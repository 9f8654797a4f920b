"""The operators that end a classifier. A probability is kept as its logit, and never computed."""

from math import prod

import numpy as np

from exactnets.importers.classifiers import SIGMOID_GROUP, ProbabilityGroup
from exactnets.importers.layering import NeuronGraph
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.kernel.forms import as_form

from .arithmetic import apply_linear_regressor
from .tensors import ProbabilityEntry, Tensor, has_entries_of, is_constant, map_entries


def apply_softmax(x: Tensor, *, opset: int, axis: int | None = None) -> Tensor:
    """Return Softmax or LogSoftmax of `x`. Before opset 13, all axes from `axis` on count as one."""
    if axis is None:
        axis = 1 if opset < 13 else -1
    axis = range(x.ndim)[axis]
    normalized_axes = range(axis, x.ndim if opset < 13 else axis + 1)
    shape = [1 if index in normalized_axes else size for index, size in enumerate(x.shape)]
    groups = np.array([ProbabilityGroup() for _ in range(prod(shape))], dtype=object).reshape(shape)
    return map_entries(lambda z, group: ProbabilityEntry(as_form(z), group), x, groups)


def apply_final_sigmoid(x: Tensor) -> Tensor:
    return map_entries(lambda z: ProbabilityEntry(as_form(z), SIGMOID_GROUP), x)


def complement_probabilities(minuend: Tensor, subtrahend: Tensor) -> Tensor:
    """Return 1 - sigmoid(z), which is sigmoid(-z): the probability of a binary classifier's other class."""

    def complement_entry(one: object, entry: object) -> ProbabilityEntry:
        if not (isinstance(entry, ProbabilityEntry) and entry.group is SIGMOID_GROUP and one == 1):
            raise BadInput("a difference of probabilities is not piecewise linear, except for 1 - Sigmoid(z)")
        return ProbabilityEntry(-entry.logit, SIGMOID_GROUP)

    return map_entries(complement_entry, minuend, subtrahend)


def apply_normalizer(x: Tensor, *, norm: str = "MAX") -> Tensor:
    """Divide each row of probabilities by its norm, which preserves the order within the row."""
    rows = np.atleast_2d(x).tolist()
    is_supported = has_entries_of(x, ProbabilityEntry) and x.ndim <= 2 and norm in ("L1", "L2")
    if not is_supported or any(len({entry.group for entry in row}) > 1 for row in rows):
        raise BadInput(
            "Normalizer is not piecewise linear; it is supported on probabilities, with L1 or L2; "
            f"found norm = {quote_value(norm)} and an operand of rank {x.ndim} "
            f"{'with' if has_entries_of(x, ProbabilityEntry) else 'without'} probabilities"
        )
    for row in rows:
        is_complementary = len(row) == 2 and not (row[0].logit + row[1].logit).row
        if not (norm == "L1" and is_complementary and row[0].group is SIGMOID_GROUP):  # else the norm is 1
            group = ProbabilityGroup()
            row[:] = [ProbabilityEntry(entry.logit, group) for entry in row]
    return np.array(rows, dtype=object).reshape(x.shape)


def apply_linear_classifier(
    graph: NeuronGraph,
    x: Tensor,
    *,
    coefficients: Tensor,
    intercepts: Tensor,
    classlabels_ints: Tensor | None = None,
    classlabels_strings: Tensor | None = None,
    multi_class: int = 0,
    post_transform: str = "NONE",
) -> list[Tensor | None]:
    """Return the node's two outputs: None for the label, which is not computed, and the scores."""
    if intercepts.size < 2 or is_constant(x):
        raise BadInput(
            "expected features that depend on the input, and one intercept for each class; "
            f"found {'constant' if is_constant(x) else 'input-dependent'} features "
            f"and {intercepts.size} intercept(s)"
        )
    logits = apply_linear_regressor(
        graph, x, coefficients=coefficients, intercepts=intercepts, targets=intercepts.size
    )
    match post_transform:
        case "NONE":
            return [None, logits]
        case "LOGISTIC":
            return [None, apply_final_sigmoid(logits)]
        case "SOFTMAX":
            return [None, apply_softmax(logits, opset=13)]
    raise BadInput(f"post_transform must be NONE, LOGISTIC or SOFTMAX, but is {quote_value(post_transform)}")
