"""The total meaning of resolved terms and formulas, as docs/family-format.md defines it.

An interpretation maps each scalar symbol to a number, and each array or function to a Python function.
"""

import math
import operator
from fractions import Fraction

from exactnets.trusted.syntax import tree

# Stands in for the reals under `for real`. A test that uses the quantifier keeps its terms in this set.
REAL_SAMPLE = [Fraction(k, 2) for k in range(-6, 7)]

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
REDUCTIONS = {
    "sum": sum,
    "prod": math.prod,
    "max": lambda values: max(values, default=0),
    "min": lambda values: min(values, default=0),
}


def compute_power(base, exponent):
    exponent = math.floor(exponent)
    return 0 if base == 0 and exponent < 0 else Fraction(base) ** exponent


def compute_quotient(a, b):
    return a // b if b > 0 else 0


def compute_logarithm(z):
    k = 0
    while z > 0 and not Fraction(2) ** (k - 1) < z <= Fraction(2) ** k:
        k += 1 if z > 1 else -1
    return k


FUNCTIONS = {
    "relu": lambda z: max(z, 0),
    "leaky_relu": lambda z, slope: max(z, 0) + slope * min(z, 0),
    "abs": abs,
    "step": lambda z: int(z >= 0),
    "floor": math.floor,
    "integer_part": math.floor,
    "ceil": math.ceil,
    "ceil_log2": compute_logarithm,
    "div": compute_quotient,
    "mod": lambda a, b: a - b * compute_quotient(a, b),
    "max": lambda *values: max(values),
    "min": lambda *values: min(values),
}


def list_integers(low, high):
    return range(math.ceil(low), math.floor(high) + 1)


def evaluate_node(node, interpretation):
    """Return the value of the term `node`, or the truth of the formula `node`."""

    def evaluate(child, **bound):
        return evaluate_node(child, interpretation | bound if bound else interpretation)

    match node:
        case tree.Number(value) | tree.Boolean(value):
            return value
        case tree.Name(name):
            return interpretation[name]
        case tree.ForAll() | tree.Reduction():
            indices = list_integers(evaluate(node.low), evaluate(node.high))
            values = (evaluate(node.body, **{node.index: index}) for index in indices)
            return all(values) if isinstance(node, tree.ForAll) else REDUCTIONS[node.operator](values)
        case tree.ForAllReal(name, body):
            return all(evaluate(body, **{name: value}) for value in REAL_SAMPLE)
        case tree.Call("piecewise", branches):
            return next((evaluate(b.operands[0]) for b in branches if evaluate(b.operands[1])), 0)
        case tree.And(operands):
            return all(map(evaluate, operands))
        case tree.Or(operands):
            return any(map(evaluate, operands))
        case tree.Implication(condition, consequence):
            return not evaluate(condition) or evaluate(consequence)
    operands = [evaluate(child) for child in tree.get_children(node)]
    match node:
        case tree.Subscript(name):
            return interpretation[name](*operands)
        case tree.Call(name):
            return FUNCTIONS[name](*operands)
        case tree.Comparison(relation):
            return COMPARISONS[relation](*operands)
    operations = {
        tree.Sum: lambda *values: sum(values),
        tree.Product: lambda *values: math.prod(values),
        tree.Negation: operator.neg,
        tree.Reciprocal: lambda z: compute_power(z, -1),
        tree.Power: compute_power,
        tree.Not: operator.not_,
    }
    return operations[type(node)](*operands)
