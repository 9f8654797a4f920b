"""A max-min string of n + 1 affine maps from R^dx to R^dy is a ReLU network of width dx + dy and depth n.

The string is g_0 = l_0, and g_j = max(g_(j-1), l_j) or min(g_(j-1), l_j) in each coordinate.
"""

from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.base.validators import (
    Box,
    Vector,
    check_length,
    expect_integer,
    expect_list,
    parse_box,
    parse_matrix,
)
from exactnets.trusted.specification.lemma import Claim, Lemma
from exactnets.trusted.specification.statement import Parameter
from exactnets.trusted.specification.text_statement import make_text_statement

from .all_parameters import TEXT, TITLE

MAX_DY = 64


def _format_affine_function(row: Vector) -> str:
    *weights, bias = map(format_rational, row)
    return " + ".join([*[f"{weight}*x{i}" for i, weight in enumerate(weights, 1)], bias])


def create_lemma(box: Box, dy: int, a: list[Vector], s: list[int]) -> Lemma:
    dx, n = len(box), len(s)
    check_length(a, dy * (n + 1), "a", "dy rows for the first map, and dy for each entry of s")
    check_length(a[0], dx + 1, "each row of a", "a weight for each side of the box, and a bias")

    # Coordinate k of g_j is named v<j*dy + k>, and row j*dy + k of `a` is that coordinate of l_j.
    definitions = {f"v{k}": _format_affine_function(a[k]) for k in range(dy)}
    for j, sign in enumerate(s, 1):
        operation = "max" if sign == 1 else "min"
        for index in range(j * dy, (j + 1) * dy):
            definitions[f"v{index}"] = f"{operation}(v{index - dy}, {_format_affine_function(a[index])})"

    in_box = ", ".join(
        f"{format_rational(low)} <= x{i} <= {format_rational(high)}" for i, (low, high) in enumerate(box, 1)
    )
    equals_string = ", ".join(f"y{k + 1} == v{n * dy + k}" for k in range(dy))
    return Lemma(
        TITLE, {"the string": Claim(in_box, equals_string)}, define=definitions, width=dx + dy, depth=n
    )


PARAMETERS = [
    Parameter("box", parse_box, [[0, 1]], "the domain"),
    Parameter("dy", expect_integer(1, MAX_DY), 1, "the number of outputs"),
    Parameter(
        "a",
        parse_matrix,
        [[4, 0], [-4, 2], [2, -1], [0, "3/4"]],
        "dy rows for each map: weights, then a bias",
    ),
    Parameter(
        "s", expect_list(expect_integer(-1, 1), 0), [-1, 1, -1], "for each later map, 1 for max or -1 for min"
    ),
]
STATEMENT = make_text_statement(TITLE, TEXT, PARAMETERS, create_lemma)
