"""Terms and formulas of a family as Lean text for the reader, over checker/Programs.lean."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from exactnets.exporters.lean.names import format_identifier
from exactnets.exporters.lean.terms import LeanPrecedence, LeanUnsupportedError
from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.names import BUILTIN_ARITIES
from exactnets.trusted.vcgen.program import Lambda

from .syntax import split_piecewise

_RELATIONS = {"=": "=", "!=": "≠", "<=": "≤", "<": "<", ">=": "≥", ">": ">"}
_REDUCTIONS = {"sum": "sum", "prod": "prod", "max": "maximum", "min": "minimum"}


class PrintedNode(NamedTuple):
    text: str
    precedence: LeanPrecedence


def format_type(arity: int) -> str:
    return " → ".join(["K"] * (arity + 1))


def format_tuple_type(arities: Sequence[int]) -> str:
    types = [f"({format_type(arity)})" if arity else "K" for arity in arities]
    return " × ".join(types) or "Unit"


def format_tuple(items: Iterable[str]) -> str:
    texts = list(items)
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def format_projection(name: str, position: int, length: int) -> str:
    """Return the component at `position` of `name`, which is a tuple or a conjunction of `length` items."""
    return name + ".2" * position + ".1" * (position < length - 1)


def format_conjunction_proof(proofs: Sequence[str]) -> str:
    """Return the proof of a conjunction, which associates to the right, from those of its operands."""
    if len(proofs) <= 1:
        return proofs[0] if proofs else "True.intro"
    return f"(And.intro {proofs[0]} {format_conjunction_proof(proofs[1:])})"


@dataclass(frozen=True)
class NodePrinter:
    """`texts` holds the Lean terms of some names. Any other name is printed as the user's identifier."""

    texts: Mapping[str, str]

    def format_node(self, node: tree.Node, min_precedence: int = LeanPrecedence.IF) -> str:
        text, precedence = self._print_node(node)
        return text if precedence >= min_precedence else f"({text})"

    def format_arguments(self, *nodes: tree.Node) -> str:
        return " ".join(self.format_node(node, LeanPrecedence.ATOM) for node in nodes)

    def _bind_names(self, *names: str) -> NodePrinter:
        return NodePrinter({name: text for name, text in self.texts.items() if name not in names})

    def format_lambda(self, function: Lambda) -> str:
        """Return `function` as an argument."""
        if not function.parameters:
            return self.format_arguments(function.body)
        body, indices = function.body, tuple(map(tree.Name, function.parameters))
        if isinstance(body, tree.Subscript) and body.indices == indices:
            return self.format_arguments(tree.Name(body.name))
        binders = " ".join(map(format_identifier, function.parameters))
        return f"(fun {binders} : K => {self._bind_names(*function.parameters).format_node(body)})"

    def _print_application(self, function: str, *arguments: tree.Node) -> PrintedNode:
        return PrintedNode(f"{function} {self.format_arguments(*arguments)}", LeanPrecedence.CALL)

    def _print_chain(self, node: tree.Sum | tree.Product) -> PrintedNode:
        is_sum = isinstance(node, tree.Sum)
        precedence = LeanPrecedence.SUM if is_sum else LeanPrecedence.PRODUCT
        first, *others = node.operands
        words = [self.format_node(first, precedence)]
        for operand in others:
            if isinstance(operand, tree.Negation if is_sum else tree.Reciprocal):
                words += [
                    "-" if is_sum else "/",
                    self.format_node(tree.get_children(operand)[0], precedence + 1),
                ]
            else:
                words += ["+" if is_sum else "*", self.format_node(operand, precedence + 1)]
        return PrintedNode(" ".join(words), precedence)

    def _print_call(self, node: tree.Call) -> PrintedNode:
        if node.name == "piecewise":
            branches, default = split_piecewise(node)
            result = self._print_node(default)
            for value, condition in reversed(branches):
                other = result.text if result.precedence == LeanPrecedence.ATOM else f"({result.text})"
                result = PrintedNode(
                    f"select {self.format_arguments(condition, value)} {other}", LeanPrecedence.CALL
                )
            return result
        if node.name in ("max", "min") and len(node.arguments) != 2:
            *earlier, last = node.arguments
            if not earlier:
                return self._print_node(last)
            return self._print_application(node.name, tree.Call(node.name, tuple(earlier)), last)
        function = node.name if node.name in BUILTIN_ARITIES else self.format_node(tree.Name(node.name))
        return self._print_application(function, *node.arguments)

    def _print_junction(
        self, operands: Sequence[tree.Node], sign: str, precedence: LeanPrecedence
    ) -> PrintedNode:
        return PrintedNode(
            sign.join(self.format_node(operand, precedence + 1) for operand in operands), precedence
        )

    def _print_node(self, node: tree.Node) -> PrintedNode:
        match node:
            case tree.Number(value):
                sign, denominator = "-" * (value < 0), format_rational(value.denominator)
                text = sign + format_rational(abs(value.numerator))
                if value.denominator != 1:
                    return PrintedNode(f"{text} / {denominator}", LeanPrecedence.PRODUCT)
                return PrintedNode(text, LeanPrecedence.NEGATIVE if sign else LeanPrecedence.ATOM)
            case tree.Boolean(truth):
                return PrintedNode(str(truth), LeanPrecedence.ATOM)
            case tree.Name(name):
                return PrintedNode(self.texts.get(name) or format_identifier(name), LeanPrecedence.ATOM)
            case tree.Subscript(name, indices):
                return self._print_application(self.format_node(tree.Name(name)), *indices)
            case tree.Sum() | tree.Product():
                return self._print_chain(node)
            case tree.Negation(operand):
                return PrintedNode(
                    f"-{self.format_node(operand, LeanPrecedence.POWER)}", LeanPrecedence.NEGATIVE
                )
            case tree.Reciprocal(operand):
                return PrintedNode(f"{self.format_arguments(operand)}⁻¹", LeanPrecedence.CALL)
            case tree.Power(base, exponent):
                sides = (self.format_node(side, LeanPrecedence.CALL) for side in (base, exponent))
                return PrintedNode(" ^ ".join(sides), LeanPrecedence.POWER)
            case tree.Call():
                return self._print_call(node)
            case tree.Reduction(operator, index, low, high, body):
                inner = self._bind_names(index).format_node(body)
                function = f"(fun {format_identifier(index)} : K => {inner})"
                text = f"{_REDUCTIONS[operator]} {self.format_arguments(low, high)} {function}"
                return PrintedNode(text, LeanPrecedence.CALL)
            case tree.Comparison(relation, left, right):
                # Without a name, Lean would take the numbers for natural ones.
                first = (
                    self.format_node(left)
                    if tree.collect_free_names(node)
                    else f"({self.format_node(left)} : K)"
                )
                return PrintedNode(
                    f"{first} {_RELATIONS[relation]} {self.format_node(right)}", LeanPrecedence.COMPARISON
                )
            case tree.Not(operand):
                return PrintedNode(f"¬{self.format_arguments(operand)}", LeanPrecedence.NOT)
            case tree.And():
                return self._print_junction(tree.split_conjuncts(node), " ∧ ", LeanPrecedence.AND)
            case tree.Or(operands):
                return self._print_junction(operands, " ∨ ", LeanPrecedence.OR)
            case tree.Implication(condition, consequence):
                text = f"{self.format_node(condition, LeanPrecedence.OR)} → {self.format_node(consequence)}"
                return PrintedNode(text, LeanPrecedence.IF)
            case tree.ForAll(index, low, high, body):
                name, inner = format_identifier(index), self._bind_names(index).format_node(body)
                return PrintedNode(
                    f"∀ {name} : K, InRange {name} {self.format_arguments(low, high)} → {inner}",
                    LeanPrecedence.IF,
                )
            case tree.ForAllReal(name, body):
                return PrintedNode(
                    f"∀ {format_identifier(name)} : K, {self._bind_names(name).format_node(body)}",
                    LeanPrecedence.IF,
                )
        raise LeanUnsupportedError("it has a tuple where a term is needed")


SOURCE_PRINTER = NodePrinter({})
