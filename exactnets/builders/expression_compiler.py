"""Compile a piecewise-linear expression to a dense network."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from exactnets.importers.from_sympy import get_stored_text, to_expression_tree
from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.validators import expect_distinct, expect_integer, expect_list, parse_string
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import ZERO, AffineForm
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.syntax.lowering import Lowering, TermPiece
from exactnets.trusted.syntax.parser import limit_recursion
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import Call, Name, Negation, Node, collect_free_names, substitute_names

from .breakpoints import compute_polyline
from .layering import convert_circuit_to_dense

MAX_INPUTS = 100_000


class _ExpressionCompiler(Lowering):
    """Lowers a term as claims do, but each max and min to a balanced tree, and each Piecewise to ReLUs."""

    declaration_hint = " (give other names as a list, in `inputs`)"

    def lower_term(self, node: Node) -> list[TermPiece]:
        match node:
            case Call(function="sign", arguments=(_,)) | Call(function="heaviside", arguments=(_, _)):
                return [TermPiece([], self._lower_jump_function(node))]
            case Call(function="piecewise"):
                return [TermPiece([], self._lower_continuous_piecewise(node))]
            case Call(function="max" | "min", arguments=arguments) if (count := len(arguments)) > 2:
                halves = arguments[: count // 2], arguments[count // 2 :]
                node = replace(node, arguments=tuple(replace(node, arguments=half) for half in halves))
        pieces = super().lower_term(node)
        if self.circuit.products:
            raise self.make_error(
                node, "is not piecewise linear; exactnets.approximate builds a network near it"
            )
        return pieces

    def _lower_jump_function(self, node: Call) -> AffineForm:
        """Lower sign(z) or Heaviside(z, value_at_zero) to the two steps [z >= 0] and [z <= 0]."""
        argument = node.arguments[0]
        negative_value, zero_value = -1, Fraction(0)
        if node.function == "heaviside":
            negative_value = 0
            zero_value = self.require_constant(
                node, self.lower_form(node.arguments[1]), "must be a constant at 0"
            )
        is_nonnegative = self.lower_form(Call("step", (argument,), span=node.span))
        is_nonpositive = self.lower_form(
            Call("step", (Negation(argument, span=argument.span),), span=node.span)
        )
        return (
            is_nonnegative * (zero_value - negative_value)
            + (1 - is_nonpositive) * (1 - zero_value)
            + negative_value
        )

    def _lower_continuous_piecewise(self, node: Node) -> AffineForm:
        """Lower a continuous univariate Piecewise to an affine term plus one ReLU for each kink."""
        names = sorted(collect_free_names(node) & self.names.keys())
        x, *other_variables = {self.names[name] for name in names} or [ZERO]
        if other_variables:
            raise self.make_error(
                node, "is a Piecewise in more than one variable; write it with max, min and step"
            )
        knots, values = compute_polyline(node, names, f"{self.location}: a Piecewise")
        slopes = [(values[i + 1] - values[i]) / (knots[i + 1] - knots[i]) for i in range(len(knots) - 1)]
        total = (x - knots[0]) * slopes[0] + values[0]
        for knot, (left_slope, right_slope) in zip(knots[1:-1], pairwise(slopes), strict=True):
            total += self.circuit.add_relu(x - knot) * (right_slope - left_slope)
        return total


def _rename_inputs(tree: Node, inputs: Sequence[str], location: str) -> Node:
    """Return `tree` with the names `inputs` replaced by x1, x2, ..."""
    for name in sorted(collect_free_names(tree).difference(inputs)):
        if re.fullmatch("x[0-9]*", name):
            raise BadInput(f"{location}: {quote_value(name)} is not one of the inputs")
    return substitute_names(tree, {name: Name(f"x{i}") for i, name in enumerate(inputs, 1)})


def _count_inputs(trees: Sequence[Node]) -> int:
    """Return the highest index i for which `trees` contain the name xi, or 1 if there is none."""
    names = collect_free_names(*trees)
    numbers = [int(name[1:]) for name in names if re.fullmatch("x[1-9][0-9]{0,17}", name)]
    check_limit(count := max(numbers, default=1), MAX_INPUTS, "inputs of an expression")
    return count


def compile_expression(expression: object, inputs: object = None) -> tuple[DenseNetwork, Sequence[str]]:
    """Return the network, and the text of each output in x or x1, x2, ... Nothing is proved yet."""
    is_list = isinstance(expression, list | tuple)
    values = expression if isinstance(expression, list | tuple) else [expression]
    trees: Sequence[Node] = expect_list(to_expression_tree)(values, "expression")
    with limit_recursion("expression"):
        if isinstance(inputs, list | tuple):
            input_names = expect_distinct(expect_list(parse_string, limit=MAX_INPUTS))(
                list(map(str, inputs)), "inputs"
            )
            trees, inputs = (
                [_rename_inputs(tree, input_names, "expression") for tree in trees],
                len(input_names),
            )
            texts = list(map(format_node, trees))
        else:
            texts = [get_stored_text(*pair, "expression") for pair in zip(values, trees, strict=True)]
        input_count = (
            _count_inputs(trees) if inputs is None else expect_integer(1, MAX_INPUTS)(inputs, "inputs")
        )
    circuit = Circuit()
    names = {f"x{i + 1}": circuit.add_input() for i in range(input_count)}
    if input_count == 1:
        names["x"] = names["x1"]

    def lower_output(tree: Node, location: str) -> AffineForm:
        with limit_recursion(location):
            return _ExpressionCompiler(circuit, names, location).lower_form(tree)

    outputs = [
        lower_output(tree, f"expression[{j}]" if is_list else "expression") for j, tree in enumerate(trees)
    ]
    return convert_circuit_to_dense(circuit, outputs), texts
