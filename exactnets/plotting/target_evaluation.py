"""Evaluate targets in floating point, for pictures."""

import math
from collections.abc import Callable
from functools import cache, reduce

import numpy as np

from exactnets.trusted.analysis.targets import Target
from exactnets.trusted.analysis.terms import BranchCondition
from exactnets.trusted.kernel.forms import AffineForm

from .sampling import Array, NumberArray, divide_to_float

_BINARY_OPERATIONS = {
    "sum": np.add,
    "product": np.multiply,
    "power": np.power,
    "min": np.minimum,
    "max": np.maximum,
}
_NOT_IN_NUMPY: dict[str, Callable[[Array], Array]] = {
    "relu": lambda z: np.maximum(z, 0),
    "erf": np.vectorize(math.erf, otypes=[float]),
}


def evaluate_target(target: Target, points: NumberArray) -> Array:
    """Evaluate `target` at `points`, whose last axis holds the coordinates. Undefined values are nan."""
    x = np.asarray(points, dtype=float)
    shape = x.shape[:-1]

    def evaluate_form(form: AffineForm) -> Array:
        terms = (divide_to_float(c, form.denominator) * evaluate_variable(v) for v, c in form.row.items())
        return sum(terms, np.zeros(shape))

    def evaluate_condition(condition: BranchCondition) -> Array:
        if condition.kind in (">", ">="):
            return (
                evaluate_form(condition.form) > 0
                if condition.kind == ">"
                else evaluate_form(condition.form) >= 0
            )
        is_conjunction = condition.kind == "all"
        join = np.logical_and if is_conjunction else np.logical_or
        return reduce(join, map(evaluate_condition, condition.parts), np.full(shape, is_conjunction))

    @cache
    def evaluate_variable(variable: int) -> Array:
        if variable <= len(target.names):
            return x[..., variable - 1] if variable else np.array(1.0)
        atom = target.terms.atoms[variable]
        values = [evaluate_form(operand) for operand in atom.operands]
        if atom.operation == "piecewise":
            return np.select([evaluate_condition(test) for test, _ in atom.conditions], values, np.nan)
        if atom.operation in _BINARY_OPERATIONS:
            return reduce(_BINARY_OPERATIONS[atom.operation], values)
        if atom.operation == "pi":
            return np.array(math.pi)
        return (_NOT_IN_NUMPY.get(atom.operation) or getattr(np, atom.operation))(values[0])

    with np.errstate(all="ignore"):
        return evaluate_form(target.form)
