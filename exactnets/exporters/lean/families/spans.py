"""Proofs that a program's terms are affine in the neurons of one layer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from exactnets.exporters.lean.names import format_identifier
from exactnets.exporters.lean.terms import LeanUnsupportedError
from exactnets.trusted.base.errors import quote_value
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.vcgen.generator import SymbolicState
from exactnets.trusted.vcgen.program import IndexRange, Lambda
from exactnets.trusted.vcgen.symbols import ArrayBounds, make_membership

from .bundles import NETWORK_INPUT, BundleEntry, TermContext, is_neuron, make_neuron_entry, split_first_branch
from .printer import format_conjunction_proof
from .script import ProofScript


@dataclass(frozen=True)
class TermPosition:
    """A position inside a term. `arguments` holds the Lean arguments that enter each item of `context`."""

    state: SymbolicState
    context: TermContext = ()
    arguments: Mapping[IndexRange | tree.Node, str] = field(default_factory=dict)
    indices: Mapping[str, tree.Node] = field(default_factory=dict)  # the symbol of each bound name

    def close_node(self, node: tree.Node) -> tree.Node:
        return tree.substitute_names(node, self.indices)


@dataclass
class SpanProver:
    """Proves that terms lie in the span of the Lean bundle `base`.

    `values` holds, by its symbol, the bounds of each value in that span and the proof for its entries.
    `neurons` holds the proof for each neuron of `base`, while the statement that has them is being read.
    """

    script: ProofScript
    value_symbols: set[str]
    base: str
    values: dict[str, tuple[ArrayBounds, str]] = field(default_factory=dict)
    neurons: dict[BundleEntry, str] = field(default_factory=dict)

    def _enter_item(self, position: TermPosition, item: IndexRange | tree.Node) -> tuple[TermPosition, str]:
        """Return the position under `item`, and the head of the Lean function that binds it."""
        script, indices = self.script, position.indices
        if isinstance(item, IndexRange):
            index = script.open_index(
                position.state, "index", *map(position.close_node, (item.low, item.high))
            )
            state, head, arguments = index.state, index.function_head, f"{index.name} {index.proof}"
            indices = {**indices, item.index: index.symbol}
        else:
            arguments, condition = script.make_name("h"), position.close_node(item)
            state = script.assume_formula(position.state, condition, arguments)
            head = f"fun {arguments} : {script.printer.format_node(condition)} =>"
        return TermPosition(
            state, (*position.context, item), {**position.arguments, item: arguments}, indices
        ), head

    def prove_entries(
        self,
        entries: Sequence[BundleEntry],
        state: SymbolicState,
        prove_term: Callable[[tree.Node, TermPosition], str],
    ) -> str:
        """Return a proof of `Bundle.All`, from `prove_term` for each entry."""
        proofs = []
        for context, term in entries:
            position, heads = TermPosition(state), []
            for item in context:
                position, head = self._enter_item(position, item)
                heads.append(head)
            proofs.append(f"({' '.join([*heads, prove_term(term, position)])})")
        return format_conjunction_proof(proofs)

    def _prove_read(self, node: tree.Name | tree.Subscript, position: TermPosition) -> str:
        if node.name not in self.values:
            raise LeanUnsupportedError(f"the value {node.name} is read after a layer that does not assign it")
        script, (bounds, proof) = self.script, self.values[node.name]
        words = [proof]
        for index, ends in zip(map(position.close_node, tree.get_children(node)), bounds, strict=True):
            integer = script.prove_integer(position.state, Lambda((), index))
            membership = script.prove_formula(position.state, make_membership(index, *ends))
            words += [script.printer.format_arguments(index), f"(kernel% And.intro {integer} {membership})"]
        return f"({' '.join(words)})"

    def format_function(self, node: tree.Node, position: TermPosition) -> str:
        return f"(fun {NETWORK_INPUT} => {self.script.printer.format_node(position.close_node(node))})"

    def _prove_under(self, node: tree.Node, position: TermPosition, item: IndexRange | tree.Node) -> str:
        inner, head = self._enter_item(position, item)
        return f"(kernel% {head} {self.prove_term(node, inner)})"

    def prove_term(self, node: tree.Node, position: TermPosition) -> str:
        """Return a proof that the resolved term `node` lies in the span."""
        values = f"(Bundle.toList {self.base})"

        def format_closed(*nodes: tree.Node) -> str:
            return self.script.printer.format_arguments(*map(position.close_node, nodes))

        def reads_value(term: tree.Node) -> bool:
            return not self.value_symbols.isdisjoint(tree.collect_free_names(term))

        match node:
            case _ if not reads_value(node):
                return f"(Span.constant (fs := {values}) {format_closed(node)})"
            case _ if is_neuron(node, self.value_symbols):
                if (entry := make_neuron_entry(node, position.context)) in self.neurons:
                    arguments = [position.arguments[item] for item in entry.context]
                    return f"({' '.join([self.neurons[entry], *arguments])})"
            case tree.Name() | tree.Subscript():
                return self._prove_read(node, position)
            case tree.Sum((only,)) | tree.Product((only,)):
                return self.prove_term(only, position)
            case tree.Sum((*earlier, last)):
                first = self.prove_term(tree.Sum(tuple(earlier)), position)
                return f"(Span.add {first} {self.prove_term(last, position)})"
            case tree.Product((*earlier, last)) if not reads_value(last):
                first = self.prove_term(tree.Product(tuple(earlier)), position)
                return f"(Span.scaleRight {first} {format_closed(last)})"
            case tree.Product((*earlier, last)) if not reads_value(weight := tree.Product(tuple(earlier))):
                return f"(Span.scale (K := K) {format_closed(weight)} {self.prove_term(last, position)})"
            case tree.Negation(operand):
                return f"(Span.neg {self.prove_term(operand, position)})"
            case tree.Reduction("sum", index, low, high, body):
                function = f"(fun {format_identifier(index)} : K => {self.format_function(body, position)})"
                proof = self._prove_under(body, position, IndexRange(index, low, high))
                return f"(Span.sum {values} {format_closed(low, high)} {function} {proof})"
            case tree.Call("piecewise"):
                if not isinstance(branch := split_first_branch(node), tuple):
                    return self.prove_term(branch, position)
                condition, value, other = branch
                functions = f"{self.format_function(value, position)} {self.format_function(other, position)}"
                proofs = self._prove_under(value, position, condition)
                proofs += f" {self._prove_under(other, position, tree.Not(condition))}"
                return f"(Span.select {values} {format_closed(condition)} {functions} {proofs})"
        raise LeanUnsupportedError(
            f"{quote_value(format_node(node))} is not affine in the neurons of one layer"
        )
