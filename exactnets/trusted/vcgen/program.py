"""A family as typed data. Its terms and formulas are nodes of the syntax tree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NoReturn, assert_never

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import Call, Name, Node, SourceSpan, Subscript


def raise_at(span: SourceSpan, message: str, error_type: type[BadInput] = BadInput) -> NoReturn:
    """Raise an error that gives the line and the column of `span`, and shows that line."""
    if span.line_number <= 0:
        raise error_type(message)
    location = f"line {span.line_number}, column {span.start + 1}"
    raise error_type(f"{location}: {message}, in: {span.source.strip()[:200]}")


def describe_node(node: Node) -> str:
    """Return `node` as it was typed, or as it is printed if it has no source text."""
    return node.text or format_node(node)


def reject_node(node: Node, reason: str, error_type: type[BadInput] = BadInput) -> NoReturn:
    raise_at(node.span, f"{quote_value(describe_node(node))} {reason}", error_type)


@dataclass(frozen=True)
class IndexRange:
    """`index in low .. high`, with both ends included."""

    index: str
    low: Node
    high: Node


@dataclass(frozen=True)
class Lambda:
    """An array or a function, given by a term in its `parameters`. A scalar has no parameter."""

    parameters: tuple[str, ...]
    body: Node


@dataclass(frozen=True)
class Declaration:
    """A scalar, an array with the given `ranges`, or a real function with the given `arguments`."""

    name: str
    is_integer: bool = False
    ranges: tuple[IndexRange, ...] = ()
    arguments: tuple[str, ...] = ()

    @property
    def arity(self) -> int:
        return len(self.ranges) + len(self.arguments)


@dataclass(frozen=True)
class ConstantTerm:
    """A term that reads no value of the network: a bias, or a summand of one."""

    node: Node


@dataclass(frozen=True)
class ValueTerm:
    """A value of the network, or an entry of an array of values."""

    node: Name | Subscript


@dataclass(frozen=True)
class NeuronTerm:
    """An activation. `argument` is the first argument of `call`; a second one is Leaky-ReLU's slope."""

    call: Call
    argument: AffineTerm = field(compare=False)  # equal calls are one neuron, however their sums are indexed


@dataclass(frozen=True)
class ScaledTerm:
    weight: Node
    operand: AffineTerm


@dataclass(frozen=True)
class SumTerm:
    operands: tuple[AffineTerm, ...]


@dataclass(frozen=True)
class RangeSumTerm:
    range: IndexRange
    operand: AffineTerm


@dataclass(frozen=True)
class PiecewiseTerm:
    """The first of the `branches` whose condition holds. No condition reads a value."""

    branches: tuple[tuple[AffineTerm, Node], ...]


type AffineTerm = ConstantTerm | ValueTerm | NeuronTerm | ScaledTerm | SumTerm | RangeSumTerm | PiecewiseTerm


@dataclass(frozen=True)
class ValueDefinition:
    """`name[ranges] := node`. `term` is `node`, as an affine combination of values or of neurons."""

    name: str
    ranges: tuple[IndexRange, ...]
    node: Node
    term: AffineTerm


@dataclass(frozen=True)
class AssignmentStatement:
    """Simultaneous assignments. With a neuron they are a hidden layer; with `+=`, a block of a ResNet."""

    definitions: tuple[ValueDefinition, ...]
    is_block: bool
    span: SourceSpan


@dataclass(frozen=True)
class LoopStatement:
    range: IndexRange
    body: tuple[FamilyStatement, ...]
    invariants: tuple[Node, ...]
    span: SourceSpan
    last_line_number: int


@dataclass(frozen=True)
class CallInput:
    """What a call passes for one input of the callee. `term` is `function.body`, as an affine combination."""

    function: Lambda
    term: AffineTerm


@dataclass(frozen=True)
class CallStatement:
    """The layers of an earlier family. With `ranges`, one call for each index, side by side.

    `uses` are hints for the prover: values for the variables of the callee's claims.
    """

    targets: tuple[str, ...]
    ranges: tuple[IndexRange, ...]
    callee: Family
    inputs: tuple[CallInput, ...]
    arguments: Mapping[str, Lambda]
    kept: tuple[str, ...]
    uses: tuple[Mapping[str, Lambda], ...]
    span: SourceSpan


@dataclass(frozen=True)
class ResidualCallStatement:
    """The blocks of an earlier ResNet, which update these parts of the state: scalars, arrays or entries."""

    state: tuple[Name | Subscript, ...]
    callee: Family
    arguments: Mapping[str, Lambda]
    uses: tuple[Mapping[str, Lambda], ...]
    span: SourceSpan


@dataclass(frozen=True)
class HaveStatement:
    """A step of the proof: `formula` is shown here, and assumed from then on."""

    formula: Node


@dataclass(frozen=True)
class IndexHintStatement:
    """A hint for the prover: terms at which to instantiate quantified hypotheses from here on."""

    terms: tuple[Node, ...]


type FamilyStatement = (
    AssignmentStatement
    | LoopStatement
    | CallStatement
    | ResidualCallStatement
    | HaveStatement
    | IndexHintStatement
)


class SizeKind(StrEnum):
    WIDTH = "width"
    DEPTH = "depth"
    NEURONS = "neurons"
    WEIGHTS = "weights"
    MAGNITUDE = "magnitude"


@dataclass(eq=False)
class Family:
    name: str
    kind: Literal["dense", "resnet", "rnn"] = "dense"
    parameters: list[Declaration] = field(default_factory=list)
    hypotheses: list[Node] = field(default_factory=list)
    variables: list[Declaration] = field(default_factory=list)  # of the claims; no weight reads them
    suppositions: list[Node] = field(default_factory=list)
    inputs: list[Declaration] = field(default_factory=list)
    run_suffixes: tuple[str, ...] = ("",)  # of the names of values, in each run that the claims compare
    token_range: IndexRange | None = None  # of an RNN
    memory: tuple[str, ...] = ()  # of an RNN: the neurons that read their own values at the previous token
    body: list[FamilyStatement] = field(default_factory=list)  # the last statement assigns the outputs
    outputs: tuple[ValueDefinition, ...] = ()
    claims: dict[str, Node] = field(default_factory=dict)
    sizes: dict[SizeKind, Node] = field(default_factory=dict)
    proves_density: bool = False
    activations: list[str] = field(default_factory=list)  # built-in ones, and parameters that are functions
    # The proof, beside the invariants and hints in `body`.
    parameter_lemmas: list[Node] = field(default_factory=list)  # shown from the hypotheses alone
    token_invariants: list[Node] = field(default_factory=list)
    closing: list[FamilyStatement] = field(default_factory=list)  # the proof lines after the output
    # The text.
    abbreviations: dict[str, Lambda] = field(default_factory=dict)
    source_formulas: list[Node] = field(default_factory=list)  # as they were typed, with no `let` expanded
    expanded_formulas: list[Node] = field(default_factory=list)  # a distinct object for each of those
    statement_lines: list[str] = field(default_factory=list)  # without the proof and the comments

    def list_run_inputs(self) -> list[Declaration]:
        """Return the inputs of every run. Those of an RNN have the token as a further, first index."""
        tokens = (self.token_range,) if self.token_range else ()
        return [
            Declaration(declaration.name + suffix, ranges=tokens + declaration.ranges)
            for suffix in self.run_suffixes
            for declaration in self.inputs
        ]

    def list_output_names(self) -> list[str]:
        return [output.name + suffix for suffix in self.run_suffixes for output in self.outputs]


def iterate_statements(body: Sequence[FamilyStatement]) -> Iterator[FamilyStatement]:
    """Yield the statements of `body` and of its loops, in the order of the text."""
    for statement in body:
        yield statement
        if isinstance(statement, LoopStatement):
            yield from iterate_statements(statement.body)


def collect_assigned_names(body: Sequence[FamilyStatement]) -> set[str]:
    """Return the names that `body` may change. A value that is kept past a call counts."""
    names: set[str] = set()
    for statement in iterate_statements(body):
        match statement:
            case AssignmentStatement():
                names.update(definition.name for definition in statement.definitions)
            case CallStatement():
                names.update(statement.targets, statement.kept)
            case ResidualCallStatement():
                names.update(part.name for part in statement.state)
            case LoopStatement() | HaveStatement() | IndexHintStatement():
                pass
            case _:
                assert_never(statement)
    return names
