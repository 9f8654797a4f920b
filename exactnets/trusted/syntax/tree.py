"""The syntax tree of claims, targets and families, and the traversals that every pass shares.

Two nodes are equal if they have the same structure. Their source positions do not count.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal, NamedTuple, assert_never

MAX_EXCERPT_LENGTH = 500

type ComparisonOperator = Literal["<", "<=", ">", ">=", "=", "!="]
type ReductionOperator = Literal["sum", "prod", "max", "min"]

NEGATED_OPERATORS: dict[ComparisonOperator, ComparisonOperator] = {
    "<": ">=",
    "<=": ">",
    ">": "<=",
    ">=": "<",
    "=": "!=",
    "!=": "=",
}


class SourceSpan(NamedTuple):
    """The characters `source[start:end]`. In a file, `source` is the line with the number `line_number`."""

    source: str = ""
    start: int = 0
    end: int = 0
    line_number: int = 0


@dataclass(frozen=True, slots=True)
class SyntaxNode:
    span: SourceSpan = field(default=SourceSpan(), kw_only=True, compare=False, repr=False)

    @property
    def text(self) -> str:
        """The source text. A long one is truncated, and marked so that it cannot pass for the full text."""
        source, start, end = self.span.source, self.span.start, self.span.end
        if end - start <= MAX_EXCERPT_LENGTH:
            return source[start:end]
        return source[start : start + MAX_EXCERPT_LENGTH - 4] + " ..."


@dataclass(frozen=True, slots=True)
class Number(SyntaxNode):
    value: Fraction


@dataclass(frozen=True, slots=True)
class Boolean(SyntaxNode):
    value: bool


@dataclass(frozen=True, slots=True)
class Name(SyntaxNode):
    name: str


@dataclass(frozen=True, slots=True)
class Subscript(SyntaxNode):
    """`name[indices]`"""

    name: str
    indices: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Call(SyntaxNode):
    """`name(arguments)`, with `name` as it was typed."""

    name: str
    arguments: tuple[Node, ...]

    @property
    def function(self) -> str:
        """The name in lower case, since built-in functions may be typed in any case."""
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Sum(SyntaxNode):
    """`a - b` is the sum of a and the `Negation` of b."""

    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Product(SyntaxNode):
    """`a/b` is the product of a and the `Reciprocal` of b."""

    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Negation(SyntaxNode):
    operand: Node


@dataclass(frozen=True, slots=True)
class Reciprocal(SyntaxNode):
    operand: Node


@dataclass(frozen=True, slots=True)
class Power(SyntaxNode):
    base: Node
    exponent: Node


@dataclass(frozen=True, slots=True)
class Comparison(SyntaxNode):
    """A chain such as `a <= b < c` is the `And` of its links."""

    operator: ComparisonOperator
    left: Node
    right: Node


@dataclass(frozen=True, slots=True)
class And(SyntaxNode):
    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Or(SyntaxNode):
    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Not(SyntaxNode):
    operand: Node


@dataclass(frozen=True, slots=True)
class Tuple(SyntaxNode):
    """`(a, b)`, such as a branch of a piecewise term."""

    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Implication(SyntaxNode):
    """`condition => consequence`. Only families have this node and the three below it."""

    condition: Node
    consequence: Node


@dataclass(frozen=True, slots=True)
class ForAll(SyntaxNode):
    """`for index in low .. high: body`, over the integers."""

    index: str
    low: Node
    high: Node
    body: Node


@dataclass(frozen=True, slots=True)
class ForAllReal(SyntaxNode):
    """`for real name: body`"""

    name: str
    body: Node


@dataclass(frozen=True, slots=True)
class Reduction(SyntaxNode):
    """`operator(body for index in low .. high)`"""

    operator: ReductionOperator
    index: str
    low: Node
    high: Node
    body: Node


type FamilyOnlyNode = Implication | ForAll | ForAllReal | Reduction
type Node = (
    Number
    | Boolean
    | Name
    | Subscript
    | Call
    | Sum
    | Product
    | Negation
    | Reciprocal
    | Power
    | Comparison
    | And
    | Or
    | Not
    | Tuple
    | FamilyOnlyNode
)

_NAMED_COMPARISONS: dict[str, ComparisonOperator] = {
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "eq": "=",
    "ne": "!=",
}
CONNECTIVE_NAMES = ("and", "or", "not", "implies", *_NAMED_COMPARISONS)


def get_children(node: Node) -> tuple[Node, ...]:
    """Return the direct sub-expressions of `node`, from left to right."""
    match node:
        case Number() | Boolean() | Name():
            return ()
        case Sum(children) | Product(children) | And(children) | Or(children) | Tuple(children):
            return children
        case Subscript(_, children) | Call(_, children):
            return children
        case Negation(child) | Reciprocal(child) | Not(child) | ForAllReal(_, child):
            return (child,)
        case Power(left, right) | Comparison(_, left, right) | Implication(left, right):
            return left, right
        case ForAll() | Reduction():
            return node.low, node.high, node.body
        case _:
            assert_never(node)


def map_children(node: Node, transform: Callable[[Node], Node]) -> Node:
    """Return `node` with `transform` applied to each child. The span stays."""
    children = tuple(map(transform, get_children(node)))
    match node:
        case Number() | Boolean() | Name():
            return node
        case Sum() | Product() | And() | Or() | Tuple():
            return type(node)(children, span=node.span)
        case Subscript() | Call():
            return type(node)(node.name, children, span=node.span)
        case Negation() | Reciprocal() | Not():
            return type(node)(children[0], span=node.span)
        case Power() | Implication():
            return type(node)(children[0], children[1], span=node.span)
        case Comparison():
            return Comparison(node.operator, children[0], children[1], span=node.span)
        case ForAllReal():
            return replace(node, body=children[0])
        case ForAll() | Reduction():
            return replace(node, low=children[0], high=children[1], body=children[2])
        case _:
            assert_never(node)


def iterate_nodes(node: Node) -> Iterator[Node]:
    """Yield `node` and all its descendants, in pre-order."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += reversed(get_children(node))


def collect_free_names(*nodes: Node) -> set[str]:
    """Return the names of the scalars and arrays that the nodes read and do not bind themselves."""
    names: set[str] = set()
    for node in nodes:
        match node:
            case ForAll() | Reduction():
                names |= collect_free_names(node.low, node.high)
                names |= collect_free_names(node.body) - {node.index}
            case ForAllReal(name, body):
                names |= collect_free_names(body) - {name}
            case Name(name):
                names.add(name)
            case Subscript(name, indices):
                names |= {name} | collect_free_names(*indices)
            case _:
                names |= collect_free_names(*get_children(node))
    return names


def substitute_names(node: Node, replacements: Mapping[str, Node]) -> Node:
    """Return `node` with each free scalar name replaced. A bound name is renamed if it would capture one."""
    if isinstance(node, Name):
        return replacements.get(node.name, node)
    if not isinstance(node, ForAll | Reduction | ForAllReal):
        return map_children(node, lambda child: substitute_names(child, replacements))
    bound_name = new_name = node.name if isinstance(node, ForAllReal) else node.index
    body_names = collect_free_names(node.body) - {bound_name}
    inner = {name: value for name, value in replacements.items() if name in body_names}
    used_names = body_names | collect_free_names(*inner.values())
    while new_name in used_names:
        new_name += "_"
    if new_name != bound_name:
        inner[bound_name] = Name(new_name)
    body = substitute_names(node.body, inner)
    if isinstance(node, ForAllReal):
        return replace(node, name=new_name, body=body)
    low, high = substitute_names(node.low, replacements), substitute_names(node.high, replacements)
    return replace(node, index=new_name, low=low, high=high, body=body)


def normalize_connective(node: Node) -> Node:
    """Rewrite a call of sympy's And, Or, Not, Implies, Eq, Ne, ... as an operator. Keep other nodes."""
    if not isinstance(node, Call):
        return node
    match node.function, node.arguments:
        case "and", operands:
            return And(operands, span=node.span)
        case "or", operands:
            return Or(operands, span=node.span)
        case "not", (operand,):
            return Not(operand, span=node.span)
        case "implies", (condition, consequence):
            return Or((Not(condition, span=condition.span), consequence), span=node.span)
        case function, (left, right) if function in _NAMED_COMPARISONS:
            return Comparison(_NAMED_COMPARISONS[function], left, right, span=node.span)
    return node


def split_conjuncts(node: Node) -> list[Node]:
    """Return the formulas whose conjunction is `node`. None of them is a conjunction."""
    node = normalize_connective(node)
    if isinstance(node, And):
        return [conjunct for operand in node.operands for conjunct in split_conjuncts(operand)]
    return [node]
