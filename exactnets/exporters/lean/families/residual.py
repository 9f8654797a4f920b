"""The proof that a ResNet of the claimed depth computes a family's member, if its state is one number."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from exactnets.exporters.lean.names import format_identifier
from exactnets.exporters.lean.terms import LeanUnsupportedError
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.generator import SymbolicState
from exactnets.trusted.vcgen.program import (
    AssignmentStatement,
    Family,
    FamilyStatement,
    Lambda,
    LoopStatement,
    ResidualCallStatement,
    SizeKind,
    ValueDefinition,
)
from exactnets.trusted.vcgen.shapes import make_callee_scope
from exactnets.trusted.vcgen.symbols import SymbolScope

from .bundles import NETWORK_INPUT
from .claims import format_output_bindings, format_signature
from .printer import SOURCE_PRINTER
from .programs import ProgramPrinter, compute_depth
from .refutations import RefutationTable
from .script import ProofScript, format_assumptions
from .spans import SpanProver, TermPosition

_STATE = "state''"  # the symbol of the state before a block


def _get_state_definition(family: Family) -> ValueDefinition:
    """Return the line `R := x` of `family`."""
    first = next(statement for statement in family.body if isinstance(statement, AssignmentStatement))
    if [d.arity for d in family.inputs] != [0] or [output.ranges for output in family.outputs] != [()]:
        raise LeanUnsupportedError("it is a ResNet with several inputs or outputs")
    return first.definitions[0]


def format_resnet_statement(family: Family) -> str:
    """Return the binders and the statement of the theorem that a ResNet computes the member of `family`."""
    x, y = format_identifier(family.inputs[0].name), format_identifier(family.outputs[0].name)
    lines = ["∃ network : ResNet K,"]
    if SizeKind.DEPTH in family.sizes:
        lines.append(f"  network.depth ≤ {SOURCE_PRINTER.format_node(family.sizes[SizeKind.DEPTH])} ∧")
    lines += [f"  ∀ {x} : K,", f"    {format_output_bindings(family, '')}", f"    network.eval [{x}] = [{y}]"]
    return format_signature(format_assumptions(family.parameters, family.hypotheses, "h"), lines)


class ResidualScript(ProofScript):
    def __init__(
        self, family: Family, programs: Mapping[str, ProgramPrinter], table: RefutationTable
    ) -> None:
        super().__init__(family, table, {})
        self._loops = {key: body for program in programs.values() for key, body in program.loops.items()}
        self.texts[_STATE] = NETWORK_INPUT
        state_proof = "(Span.member (fs := (scalarState K).toList) (f := fun x => x) (List.Mem.head _))"
        self._spans = SpanProver(self, {_STATE}, "(scalarState K)", {_STATE: ((), state_proof)})

    def _prove_update(self, node: tree.Node, position: TermPosition) -> str:
        def has_neuron(term: tree.Node) -> bool:
            return any(
                isinstance(part, tree.Call) and part.name == "relu" for part in tree.iterate_nodes(term)
            )

        def is_update(term: tree.Node, others: tree.Node) -> bool:
            return has_neuron(term) and _STATE not in tree.collect_free_names(others)

        match node:
            case tree.Call("relu", (argument,)):
                return f"(IsUpdate.neuron {self._spans.prove_term(argument, position)})"
            case tree.Negation(operand):
                return f"(IsUpdate.neg {self._prove_update(operand, position)})"
            case tree.Product((only,)):
                return self._prove_update(only, position)
            case tree.Product((*earlier, last)):
                first = tree.Product(tuple(earlier))
                lemma, weight, update = (
                    ("scale", first, last) if is_update(last, first) else ("scaleRight", last, first)
                )
                proof = self._prove_update(update, position)
                return f"(IsUpdate.{lemma} (K := K) {self.printer.format_arguments(weight)} {proof})"
        raise LeanUnsupportedError("one of its blocks is not written as a multiple of one ReLU")

    def _prove_loop(self, loop: LoopStatement, state: SymbolicState) -> str:
        inner, (bounds,) = state.scope.open_ranges([loop.range])
        if (body := self._loops[id(loop)]).state_type != "K":
            raise LeanUnsupportedError("one of its loops has no block")
        index = self.open_index(state, loop.range.index, bounds.low, bounds.high)
        step = self._prove_body(loop.body, index.state.bind_index(loop.range.index, index.symbol))
        words = [
            self.printer.format_arguments(bounds.low, bounds.high),
            self.printer.format_lambda(Lambda((bounds.index,), compute_depth(loop.body, inner))),
            self.format_loop_body(body, state.scope),
            f"(kernel% {index.function_head} {step})",
        ]
        return f"(Blocks.loop (K := K) {' '.join(words)})"

    def _prove_body(self, body: Sequence[FamilyStatement], state: SymbolicState) -> str:
        proof = "(Blocks.start (K := K))"
        for statement in body:
            match statement:
                case AssignmentStatement((definition,), True):
                    update = state.scope.resolve_node(definition.node)
                    step = f"(Blocks.block {self._prove_update(update, TermPosition(state))})"
                case LoopStatement():
                    step = self._prove_loop(statement, state)
                case ResidualCallStatement():
                    scope = make_callee_scope(statement, state.scope)
                    step = self._prove_body(
                        statement.callee.body, _bind_state(statement.callee, state, scope)
                    )
                case _:
                    continue
            proof = f"(Blocks.trans {proof} (eager% {step}))"
        return proof

    def write_proof(self) -> str:
        """Return the proof of the statement that `format_resnet_statement` returns."""
        family = self.family
        with self.open_block() as close_block:
            state = SymbolicState(SymbolScope(), {"": {}})
            state = self.declare_binders(state, family.parameters, family.hypotheses, "h")
            state = self.assume_lazily(state, family.parameter_lemmas, state.scope)
            inner = _bind_state(family, state, state.scope)
            output = self._spans.prove_term(
                inner.scope.resolve_node(family.outputs[0].node), TermPosition(inner)
            )
            found = self.add_fact(f"Blocks.exists_network {self._prove_body(family.body, inner)} {output}")
            properties = "found''.2"
            if SizeKind.DEPTH in family.sizes:
                properties = f"And.intro {self.prove_depth_bound(state)} {properties}"
            witness = f"fun network'' found'' => Exists.intro network'' (kernel% {properties})"
            return close_block(f"Exists.elim {found} {witness}")


def _bind_state(family: Family, state: SymbolicState, scope: SymbolScope) -> SymbolicState:
    return replace(state, scope=scope.bind_term(_get_state_definition(family).name, tree.Name(_STATE)))
