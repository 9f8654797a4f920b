"""Claims that call networks by name, and equations between vectors.

If f has several outputs, f(a) is the vector (f1(a), f2(a), ...). If x1, x2, ... exist, x is their
vector, and likewise y. A vector may be an argument of a network, or an operand of `==` or `!=`.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count, takewhile

from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.network import Network
from exactnets.trusted.syntax.lowering import Lowering, TermPiece
from exactnets.trusted.syntax.tree import And, Call, Comparison, Name, Node, Or, Tuple

from .problem import Problem


def list_callees(networks: Mapping[str, Network]) -> list[tuple[str, tuple[str, int]]]:
    """Return each callable scalar name, paired with the name of its network and the index of its output."""
    scalar_networks = [(name, (name, 0)) for name, network in networks.items() if network.outputs == 1]
    return scalar_networks + [
        (f"{name}{j + 1}", (name, j))
        for name, network in networks.items()
        for j in range(network.outputs if network.outputs > 1 else 0)
    ]


class NetworkCallEncoder(Lowering):
    """A `Lowering` that also supports calls of `problem.networks`, and vectors."""

    declaration_hint = " (list further ones under reals or integers)"

    def __init__(self, problem: Problem, names: Mapping[str, AffineForm], location: str) -> None:
        super().__init__(problem.circuit, names, location)
        self.problem, self.callees = problem, dict(list_callees(problem.networks))
        self.functions = [*problem.networks, *self.functions]
        # Keyed by the identity of a call's arguments, which its components share and this keeps alive.
        self._arguments: dict[int, tuple[tuple[Node, ...], tuple[AffineForm, ...]]] = {}

    def list_components(self, node: Node) -> list[Node]:
        """Return the scalar terms of the vector `node`. A scalar is a vector of one term."""
        match node:
            case Tuple(operands):
                return [term for operand in operands for term in self.list_components(operand)]
            case Call(name) if name in self.problem.networks and name not in self.callees:
                return [
                    replace(node, name=f"{name}{j + 1}") for j in range(self.problem.networks[name].outputs)
                ]
            case Name("x" | "y" as name) if name not in self.names:
                names = takewhile(self.names.__contains__, (f"{name}{i}" for i in count(1)))
                return [replace(node, name=component) for component in names] or [node]
        return [node]

    def normalize_formula(self, node: Node) -> Node:
        """Also rewrite an equation or a disequation of vectors to one for each component."""
        node = super().normalize_formula(node)
        if not isinstance(node, Comparison) or node.operator not in ("=", "!="):
            return node
        left, right = self.list_components(node.left), self.list_components(node.right)
        if len(left) != len(right):
            raise self.make_error(
                node, f"has {len(left)} number(s) on its left, but {len(right)} on its right"
            )
        if len(left) == 1:
            return node
        self.problem.version = 2
        comparisons = tuple(replace(node, left=a, right=b) for a, b in zip(left, right, strict=True))
        return (And if node.operator == "=" else Or)(comparisons, span=node.span)

    def _lower_call(self, call: Call) -> list[TermPiece]:
        if call.name not in self.callees:
            if call.name in self.problem.networks:
                raise self.make_error(call, f"is a vector; for its first number, write {call.name}1(...)")
            return super()._lower_call(call)
        if id(call.arguments) not in self._arguments:
            terms = [term for argument in call.arguments for term in self.list_components(argument)]
            self._arguments[id(call.arguments)] = call.arguments, tuple(map(self.lower_form, terms))
        (name, output), (_, x) = self.callees[call.name], self._arguments[id(call.arguments)]
        if len(x) != (input_count := self.problem.networks[name].inputs):
            raise self.make_error(call, f"passes {len(x)} number(s), but {name} takes {input_count}")
        return [TermPiece([], self.problem.call_network(name, x)[output])]
