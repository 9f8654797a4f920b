"""Converts a program's terms to affine combinations of values and neurons, and rejects other terms."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import assert_never

from exactnets.trusted.syntax.tree import (
    Call,
    Name,
    Negation,
    Node,
    Number,
    Power,
    Product,
    Reciprocal,
    Reduction,
    Subscript,
    Sum,
    Tuple,
    collect_free_names,
    substitute_names,
)

from .program import (
    AffineTerm,
    AssignmentStatement,
    ConstantTerm,
    IndexRange,
    NeuronTerm,
    PiecewiseTerm,
    RangeSumTerm,
    ScaledTerm,
    SumTerm,
    ValueTerm,
    reject_node,
)

ACTIVATIONS = ("relu", "leaky_relu", "step", "floor")


def list_branches(node: Call) -> list[tuple[Node, Node]]:
    """Return the pairs (value, condition) of a call of `piecewise`."""
    branches = []
    for branch in node.arguments:
        if not isinstance(branch, Tuple) or len(branch.operands) != 2:
            reject_node(node, "needs branches of the form (value, condition)")
        branches.append((branch.operands[0], branch.operands[1]))
    return branches


@dataclass(frozen=True)
class AffineTermReader:
    """The names are those of the network's values, the function parameters, and the open indices."""

    value_names: Set[str]
    function_names: Set[str]
    index_names: frozenset[str] = frozenset()
    allows_neurons: bool = True

    def _reads_value(self, node: Node) -> bool:
        return not self.value_names.isdisjoint(collect_free_names(node))

    def _has_constant_neuron(self, node: Node) -> bool:
        """Return whether the constant `node` has a ReLU that is a neuron, as in `R += c*relu(1)`."""
        match node:
            case Call("relu"):
                return self.allows_neurons
            case Sum(operands) | Product(operands):
                return any(map(self._has_constant_neuron, operands))
            case Negation(operand):
                return self._has_constant_neuron(operand)
        return False

    def read_term(self, node: Node) -> AffineTerm:
        if not self._reads_value(node) and not self._has_constant_neuron(node):
            return ConstantTerm(node)
        match node:
            case Name() | Subscript() if node.name in self.value_names:
                return ValueTerm(node)
            case Sum(operands):
                return SumTerm(tuple(map(self.read_term, operands)))
            case Negation(operand):
                return ScaledTerm(Number(Fraction(-1)), self.read_term(operand))
            case Product():
                return self._read_product(node)
            case Reduction("sum"):
                return self._read_sum(node)
            case Call("piecewise"):
                return PiecewiseTerm(tuple((self.read_term(v), c) for v, c in list_branches(node)))
            case Call(name, arguments) if name in ACTIVATIONS or name in self.function_names:
                if not self.allows_neurons:
                    reject_node(node, "is a neuron inside a neuron or a call; assign it on an earlier line")
                return NeuronTerm(node, replace(self, allows_neurons=False).read_term(arguments[0]))
            case Subscript():
                reject_node(node, "has an index that reads a value, and a network cannot route by data")
            case Reciprocal() | Power():
                reject_node(node, "is not affine: it divides by a value, or has one in a power")
        return reject_node(
            node, f"is not affine in the values, and is none of the activations {', '.join(ACTIVATIONS)}"
        )

    def _read_sum(self, node: Reduction) -> RangeSumTerm:
        """Return the sum `node` as an affine term. An index that shadows an open one is renamed, since
        indices identify neurons.
        """
        index, body = node.index, node.body
        if index in self.index_names:
            index = f"_{index}_{len(self.index_names)}"
            body = substitute_names(body, {node.index: Name(index)})
        operand = replace(self, index_names=self.index_names | {index}).read_term(body)
        return RangeSumTerm(IndexRange(index, node.low, node.high), operand)

    def _read_product(self, node: Product) -> ScaledTerm:
        positions = [i for i, factor in enumerate(node.operands) if self._reads_value(factor)]
        if len(positions) > 1 and not isinstance(node.operands[positions[1]], Reciprocal):
            reject_node(node, "multiplies two values, and a network cannot")
        *_, position = positions or [i for i, f in enumerate(node.operands) if self._has_constant_neuron(f)]
        weight = Product(node.operands[:position] + node.operands[position + 1 :], span=node.span)
        return ScaledTerm(weight, self.read_term(node.operands[position]))


def list_operands(term: AffineTerm) -> tuple[AffineTerm, ...]:
    """Return the terms that `term` combines linearly, which exclude the argument of a neuron."""
    match term:
        case ConstantTerm() | ValueTerm() | NeuronTerm():
            return ()
        case ScaledTerm(_, operand) | RangeSumTerm(_, operand):
            return (operand,)
        case SumTerm(operands):
            return operands
        case PiecewiseTerm(branches):
            return tuple(operand for operand, _ in branches)
        case _:
            assert_never(term)


def iterate_neurons(term: AffineTerm) -> Iterator[NeuronTerm]:
    if isinstance(term, NeuronTerm):
        yield term
    for operand in list_operands(term):
        yield from iterate_neurons(operand)


def list_neurons(statement: AssignmentStatement) -> list[NeuronTerm]:
    """Return the distinct neuron terms of `statement`. It is a layer or a block if there is one."""
    neurons = (neuron for definition in statement.definitions for neuron in iterate_neurons(definition.term))
    return list(dict.fromkeys(neurons))
