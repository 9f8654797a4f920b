"""The base class of passes over a syntax tree, which reports errors at a node."""

from exactnets.trusted.base.errors import BadInput, quote_value

from .printer import format_node
from .tree import Call, Node, Tuple


def quote_node(node: Node) -> str:
    """Return the quoted source text of `node`, or its printed form if it was not parsed from text."""
    return quote_value(node.text or format_node(node))


class SyntaxPass:
    """`location` names the input that the tree came from, such as "show", and prefixes error messages."""

    location: str

    def make_error(self, node: Node, reason: str) -> BadInput:
        return BadInput(f"{self.location}: {quote_node(node)} {reason}")

    def get_only_argument(self, call: Call) -> Node:
        if len(call.arguments) != 1:
            raise self.make_error(call, f"takes one argument, but has {len(call.arguments)}")
        return call.arguments[0]

    def split_branch(self, branch: Node) -> tuple[Node, Node]:
        """Return the value and the condition of an argument of Piecewise."""
        match branch:
            case Tuple((value, condition)):
                return value, condition
        raise self.make_error(branch, "is not a branch (value, condition)")
