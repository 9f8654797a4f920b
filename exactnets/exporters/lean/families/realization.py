"""The proof that a dense network of the claimed width and depth computes a family's member.

Callees are inlined. Each value is a function of the network's input.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from exactnets.exporters.lean.names import format_identifier
from exactnets.exporters.lean.terms import LeanUnsupportedError
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.affine_terms import ACTIVATIONS, list_neurons
from exactnets.trusted.vcgen.generator import SymbolicState, select_token
from exactnets.trusted.vcgen.program import (
    AssignmentStatement,
    CallStatement,
    Family,
    FamilyStatement,
    IndexRange,
    Lambda,
    LoopStatement,
    SizeKind,
)
from exactnets.trusted.vcgen.shapes import (
    get_input_shapes,
    infer_loop_shapes,
    infer_shapes,
    make_callee_scope,
)
from exactnets.trusted.vcgen.sizes import SizeAnalysis
from exactnets.trusted.vcgen.symbols import (
    ArrayBounds,
    NameBinding,
    SymbolScope,
    add_offset,
    apply_lambda,
    make_number,
)

from .bundles import (
    NETWORK_INPUT,
    BundleEntry,
    count_entries,
    format_bundle,
    format_context,
    iterate_neuron_entries,
)
from .claims import format_output_bindings, format_signature
from .printer import (
    SOURCE_PRINTER,
    NodePrinter,
    format_conjunction_proof,
    format_projection,
    format_tuple,
    format_tuple_type,
    format_type,
)
from .programs import (
    ProgramPrinter,
    compute_call_depth,
    compute_depth,
    format_binders,
    format_call,
    format_kept_value,
    make_entry,
)
from .refutations import RefutationTable
from .script import ProofScript, format_assumptions, get_symbol_name
from .spans import SpanProver, TermPosition

type ValueBindings = Mapping[str, NameBinding]


@dataclass(frozen=True)
class WidthBudget:
    """A layer of n neurons fits if n plus the `kept_counts` is at most `bound`. Any fits if that is None."""

    bound: tree.Node | None
    kept_counts: tuple[tree.Node, ...] = ()

    def state_fit(self, count: tree.Node) -> tree.Node:
        total = tree.Sum((count, *self.kept_counts))
        return tree.Boolean(True) if self.bound is None else tree.Comparison("<=", total, self.bound)


@dataclass(frozen=True)
class LayerChain:
    """`proof` shows `Layers` up to the bundle of `spans`. `state` binds parameters and loop indices."""

    state: SymbolicState
    values: ValueBindings
    spans: SpanProver
    budget: WidthBudget
    proof: str

    @property
    def scope(self) -> SymbolScope:
        return self.state.scope.bind_names(self.values)

    @property
    def shapes(self) -> dict[str, ArrayBounds]:
        return {name: binding.bounds for name, binding in self.values.items()}


def list_available_names(body: Sequence[FamilyStatement], names: set[str]) -> set[str]:
    """Return the values that are affine in the last layer after `body`, given those before it."""
    for statement in body:
        match statement:
            case AssignmentStatement(definitions):
                names = {d.name for d in definitions} | (set() if list_neurons(statement) else names)
            case CallStatement():
                names = {*statement.targets, *statement.kept}
            case LoopStatement():
                while not (after := list_available_names(statement.body, names)).issuperset(names):
                    names = names & after
    return names


def make_entries(values: Iterable[NameBinding]) -> list[BundleEntry]:
    entries = []
    for value in values:
        indices = [f"_entry{position}" for position in range(len(value.bounds))]
        ranges = tuple(IndexRange(index, *ends) for index, ends in zip(indices, value.bounds, strict=True))
        entries.append(BundleEntry(ranges, apply_lambda(value.function, list(map(tree.Name, indices)))))
    return entries


def format_interleaved_bundle(values: Sequence[NameBinding], printer: NodePrinter) -> str:
    """Return the bundle of arrays with equal bounds, in which the entries at one index stand together."""
    entries = make_entries(values)
    text = format_bundle([BundleEntry((), entry.term) for entry in entries], printer)
    return format_context(entries[0].context, text, printer)


def _format_value_list(values: Sequence[tuple[str, Sequence[IndexRange]]]) -> str:
    if not any(ranges for _, ranges in values):
        return f"[{', '.join(format_identifier(name) for name, _ in values)}]"
    (name, ranges), *others = values
    indices = [f"j{position}'" for position in range(len(ranges))]
    text = f"[{' '.join([format_identifier(name), *indices])}]"
    for index, bounds in reversed(list(zip(indices, ranges, strict=True))):
        text = (
            f"(forEach {SOURCE_PRINTER.format_arguments(bounds.low, bounds.high)} fun {index} : K => {text})"
        )
    return f"({text} ++ {_format_value_list(others)})" if others else text


def _format_allowed_activations(family: Family) -> str:
    """Return the formula that restricts the Lean variable `activation`. A kept value passes through ReLUs."""
    return (
        " ∨ ".join(
            "(∃ slope : K, activation = (leaky_relu · slope))"
            if name == "leaky_relu"
            else f"activation = {name if name in ACTIVATIONS else format_identifier(name)}"
            for name in family.activations
        )
        or "False"
    )


def format_network_statement(family: Family) -> str:
    """Return the binders and the statement of the theorem that a network computes the member of `family`."""
    lines = ["∃ network : Network K,"]
    if SizeKind.DEPTH in family.sizes:
        lines.append(f"  network.depth ≤ {SOURCE_PRINTER.format_node(family.sizes[SizeKind.DEPTH])} ∧")
    if SizeKind.WIDTH in family.sizes:
        lines.append(
            "  (∀ layer ∈ network.hidden, length layer ≤ "
            f"({SOURCE_PRINTER.format_node(family.sizes[SizeKind.WIDTH])} : K)) ∧"
        )
    lines.append(f"  (∀ activation ∈ network.activations, {_format_allowed_activations(family)}) ∧")
    inputs, outputs = (
        _format_value_list([(d.name, d.ranges) for d in side]) for side in (family.inputs, family.outputs)
    )
    lines += [f"  ∀ {' '.join(format_binders(family.inputs))},", f"    {format_output_bindings(family, '')}"]
    lines.append(f"    network.eval {inputs} = {outputs}")
    return format_signature(format_assumptions(family.parameters, family.hypotheses, "h"), lines)


class RealizationScript(ProofScript):
    def __init__(
        self, family: Family, programs: Mapping[str, ProgramPrinter], table: RefutationTable
    ) -> None:
        super().__init__(family, table, {})
        self._loops = {key: body for program in programs.values() for key, body in program.loops.items()}
        self._input_type = f"({format_tuple_type([d.arity for d in family.inputs])})"
        self._bundle_type = f"Bundle K {self._input_type}"
        self._value_symbols: set[str] = set()
        self._allowed = ""  # the Lean predicate on activations

    # Values

    def _name_value(self, text: str, bounds: ArrayBounds) -> NameBinding:
        """Return a value whose Lean term `text` reads the network's input."""
        symbol = self.make_name("value")
        self.texts[symbol] = text
        self._value_symbols.add(symbol)
        return NameBinding(make_entry(symbol, len(bounds)), bounds)

    def _define_value(self, text: str, bounds: ArrayBounds) -> NameBinding:
        name = self.add_definition(
            f"{self._input_type} → {format_type(len(bounds))}", f"fun {NETWORK_INPUT} => {text}"
        )
        return self._name_value(f"({name} {NETWORK_INPUT})", bounds)

    def _define_bundle(self, entries: Sequence[BundleEntry]) -> str:
        return self.add_definition(self._bundle_type, format_bundle(entries, self.printer))

    def _add_all_fact(self, entries: Sequence[BundleEntry], base: str, proof: str) -> list[str]:
        """Record `proof` that `entries` lie in the span of `base`, and return the proof for each."""
        bundle = f"({format_bundle(entries, self.printer)} : {self._bundle_type})"
        statement = f"Bundle.All (Span (Bundle.toList {base})) {bundle}"
        fact = self.add_fact(f"((kernel% {proof}) : {statement})")
        return [format_projection(fact, position, len(entries)) for position in range(len(entries))]

    def _record_values(self, spans: SpanProver, values: Sequence[NameBinding], proof: str) -> SpanProver:
        proofs = self._add_all_fact(make_entries(values), spans.base, proof)
        known = {get_symbol_name(v.function): (v.bounds, p) for v, p in zip(values, proofs, strict=True)}
        return replace(spans, values=spans.values | known, neurons={})

    def _start_layer(self, values: Sequence[NameBinding]) -> SpanProver:
        """Return the prover for the span of `values` themselves."""
        base = self._define_bundle(make_entries(values))
        return self._record_values(
            SpanProver(self, self._value_symbols, base), values, f"Bundle.spans {base}"
        )

    def _assign_values(
        self,
        state: SymbolicState,
        spans: SpanProver,
        terms: Mapping[str, tuple[Sequence[IndexRange], tree.Node]],
    ) -> tuple[dict[str, NameBinding], SpanProver]:
        """Define values by resolved terms over ranges, and show that they lie in the span."""
        proof = spans.prove_entries(
            [BundleEntry(tuple(r), term) for r, term in terms.values()], state, spans.prove_term
        )
        values = {
            name: self._define_value(
                self.printer.format_lambda(Lambda(tuple(r.index for r in ranges), term)),
                tuple((r.low, r.high) for r in ranges),
            )
            for name, (ranges, term) in terms.items()
        }
        return values, self._record_values(spans, list(values.values()), proof)

    # Chains of layers

    def _format_fits(self, budget: WidthBudget) -> str:
        self.texts["count''"] = "count''"
        return f"(fun count'' : K => {self.printer.format_node(budget.state_fit(tree.Name("count''")))})"

    def _format_context(self, budget: WidthBudget) -> str:
        return f"{self._allowed} {self._format_fits(budget)}"

    def _start_chain(
        self, state: SymbolicState, values: ValueBindings, spans: SpanProver, budget: WidthBudget
    ) -> LayerChain:
        return LayerChain(
            state, values, spans, budget, f"(Layers.start {self._format_context(budget)} {spans.base})"
        )

    def _extend_chain(self, chain: LayerChain, depth: tree.Node, spans: SpanProver, proof: str) -> LayerChain:
        """Append `depth` layers, which `proof` shows to end in the bundle of `spans`."""
        arguments = (
            f"(e := {self.printer.format_node(depth)}) (C := {spans.base}) {chain.proof} (kernel% {proof})"
        )
        return replace(chain, spans=spans, proof=self.add_fact(f"Layers.trans {arguments}"))

    def _finish_chain(self, chain: LayerChain, values: Iterable[NameBinding]) -> str:
        """Return a proof of `Layers` up to exactly `values`."""
        entries = make_entries(values)
        proof = chain.spans.prove_entries(entries, chain.state, chain.spans.prove_term)
        return f"(Layers.affine {chain.proof} {format_bundle(entries, self.printer)} (kernel% {proof}))"

    def _prove_fit(self, state: SymbolicState, budget: WidthBudget, count: tree.Node) -> str:
        proof = "True.intro" if budget.bound is None else self.prove_formula(state, budget.state_fit(count))
        return f"(kernel% {proof})"

    def _prove_allowed(self, name: str, slope: str | None = None) -> str:
        activations = self.family.activations
        if name not in activations:
            raise LeanUnsupportedError(
                f"it has the activation {name}, which its callers do not pass on by name"
            )
        proof = f"⟨{slope}, rfl⟩" if slope else "rfl"
        position = activations.index(name)
        proof = f"(Or.inl {proof})" if position < len(activations) - 1 else proof
        return "(Or.inr " * position + proof + ")" * position

    def _prove_neuron(self, spans: SpanProver, neuron: tree.Node, position: TermPosition) -> str:
        (argument, *slopes), name = tree.get_children(neuron), getattr(neuron, "name", "")
        slope = self.printer.format_arguments(*map(position.close_node, slopes)) or None
        activation = f"(leaky_relu · {slope})" if slope else self.texts.get(name, name)
        span, is_allowed = spans.prove_term(argument, position), self._prove_allowed(name, slope)
        return f"(Span.neuron {span} {self._allowed} {activation} {is_allowed})"

    # Statements

    def _run_assignment(self, statement: AssignmentStatement, chain: LayerChain) -> LayerChain:
        terms, spans = {}, chain.spans
        for definition in statement.definitions:
            inner, ranges = chain.scope.open_ranges(definition.ranges)
            terms[definition.name] = ranges, inner.resolve_node(definition.node)
        if list_neurons(statement):
            found = (
                iterate_neuron_entries(term, tuple(r), self._value_symbols) for r, term in terms.values()
            )
            neurons = list(dict.fromkeys(entry for entries in found for entry in entries))
            base, fit = (
                self._define_bundle(neurons),
                self._prove_fit(chain.state, chain.budget, count_entries(neurons)),
            )
            proofs = spans.prove_entries(neurons, chain.state, partial(self._prove_neuron, spans))
            context = self._format_context(chain.budget)
            layer = f"Layers.layer {context} {spans.base} {base} {fit} (kernel% {proofs})"
            known = dict(zip(neurons, self._add_all_fact(neurons, base, f"Bundle.spans {base}"), strict=True))
            spans = SpanProver(self, self._value_symbols, base, neurons=known)
            chain = self._extend_chain(chain, make_number(1), spans, layer)
        values, spans = self._assign_values(chain.state, spans, terms)
        return replace(chain, values={**chain.values, **values}, spans=spans)

    def _run_loop(self, loop: LoopStatement, chain: LayerChain) -> LayerChain:
        state, body, name = chain.state, self._loops[id(loop)], loop.range.index
        ((low, high),), state_type = (
            state.scope.resolve_bounds([loop.range]),
            f"{self._input_type} → {body.state_type}",
        )
        available = {
            n for n, value in chain.values.items() if get_symbol_name(value.function) in chain.spans.values
        }
        live_names, any_index = sorted(list_available_names([loop], available)), self.make_name("i")
        self.texts[any_index] = any_index
        shapes = infer_loop_shapes(loop, state.scope, chain.shapes, tree.Name(any_index))

        def list_live(values: ValueBindings, index: tree.Node) -> list[NameBinding]:
            """Return the live `values`, with their bounds after the iteration `index`."""
            return [replace(values[n], bounds=get_bounds(n, index)) for n in live_names]

        def get_bounds(value_name: str, index: tree.Node) -> ArrayBounds:
            substitute = partial(tree.substitute_names, replacements={any_index: index})
            return tuple((substitute(first), substitute(last)) for first, last in shapes[value_name])

        def unpack_state(function: str, index: tree.Node) -> ValueBindings:
            parts = (
                format_projection(f"({function} {NETWORK_INPUT})", k, len(body.names))
                for k in range(len(body.names))
            )
            return {
                **chain.values,
                **{
                    n: self._name_value(part, get_bounds(n, index))
                    for n, part in zip(body.names, parts, strict=True)
                },
            }

        first = format_tuple(self.printer.format_lambda(chain.values[n].function) for n in body.names)
        initial = self.add_definition(state_type, f"fun {NETWORK_INPUT} => {first}")
        function = self.add_definition(
            f"{self._input_type} → K → ({body.state_type}) → {body.state_type}",
            f"fun {NETWORK_INPUT} => {self.format_loop_body(body, chain.scope)}",
        )
        any_state = self.make_name("s")
        entries = make_entries(list_live(unpack_state(any_state, tree.Name(any_index)), tree.Name(any_index)))
        live = self.add_definition(
            f"K → ({state_type}) → {self._bundle_type}",
            f"fun {any_index} {any_state} => {format_bundle(entries, self.printer)}",
        )
        with self.open_block() as close_block:
            index = self.open_index(state, name, low, high)
            head = unpack_state(any_state, previous := add_offset(index.symbol, -1))
            spans = self._start_layer(list_live(head, previous))
            after = self._run_body(
                loop.body,
                self._start_chain(index.state.bind_index(name, index.symbol), head, spans, chain.budget),
            )
            step = close_block(self._finish_chain(after, list_live(after.values, index.symbol)))
        inner, (bounds,) = state.scope.open_ranges([loop.range])
        depth, ends = compute_depth(loop.body, inner), self.printer.format_arguments(low, high)
        words = [
            f"Layers.loop {self._format_context(chain.budget)} {ends} {initial} {function} {live}",
            self.printer.format_lambda(Lambda((bounds.index,), depth)),
            self.prove_loop_range(state, low, high),
            f"(kernel% fun ({index.name} : K) ({any_state} : {state_type}) {index.binder} =>\n{step})",
        ]
        chain = replace(chain, proof=self._finish_chain(chain, list_live(chain.values, add_offset(low, -1))))
        final = self.add_definition(
            state_type,
            f"fun {NETWORK_INPUT} => loop (K := K) {ends} "
            f"({initial} {NETWORK_INPUT}) ({function} {NETWORK_INPUT})",
        )
        values = unpack_state(final, high)
        total = tree.Reduction("sum", bounds.index, low, high, depth)
        return replace(
            self._extend_chain(chain, total, self._start_layer(list_live(values, high)), " ".join(words)),
            values=values,
        )

    def _inline_call(self, call: CallStatement, chain: LayerChain, budget: WidthBudget) -> str:
        """Return a proof of `Layers` from the caller's last layer to the outputs of one call."""
        callee, callee_scope = call.callee, make_callee_scope(call, chain.state.scope)
        state = self.assume_lazily(chain.state, callee.hypotheses + callee.parameter_lemmas, callee_scope)
        terms = {}
        for declaration, given in zip(callee.inputs, call.inputs, strict=True):
            inner, ranges = chain.scope.open_bounds(
                given.function.parameters, callee_scope.resolve_bounds(declaration.ranges)
            )
            terms[declaration.name] = ranges, inner.resolve_node(given.function.body)
        with self.open_block() as close_block:
            values, spans = self._assign_values(state, chain.spans, terms)
            after = self._run_body(
                callee.body, self._start_chain(replace(state, scope=callee_scope), values, spans, budget)
            )
            return close_block(
                self._finish_chain(after, (after.values[output.name] for output in callee.outputs))
            )

    def _bound_callee_width(self, call: CallStatement, scope: SymbolScope) -> tree.Node:
        """Return the width that the callee claims, or else the size of its largest layer."""
        callee, callee_scope = call.callee, make_callee_scope(call, scope)
        if SizeKind.WIDTH in callee.sizes:
            return callee_scope.resolve_node(callee.sizes[SizeKind.WIDTH])
        counts = [make_number(0)]
        for ranges, count in (
            SizeAnalysis()
            .measure_body(callee.body, callee_scope, get_input_shapes(callee, callee_scope))
            .layers
        ):
            for bounds in reversed([r for r in ranges if r.index in tree.collect_free_names(count)]):
                count = tree.Reduction("max", bounds.index, bounds.low, bounds.high, count)
            counts.append(count)
        return tree.Call("max", tuple(dict.fromkeys(counts)))

    def _format_call_results(self, call: CallStatement, scope: SymbolScope) -> list[str]:
        arguments = [call.arguments[d.name] for d in call.callee.parameters] + [
            i.function for i in call.inputs
        ]
        value = format_call(call.callee, list(map(scope.resolve_lambda, arguments)), self.printer)
        return [format_projection(f"({value})", k, len(call.targets)) for k in range(len(call.targets))]

    def _prove_parallel_calls(
        self,
        call: CallStatement,
        ranges: Sequence[IndexRange],
        chain: LayerChain,
        budget: WidthBudget,
        outputs: Sequence[NameBinding],
    ) -> str:
        """Return a proof of `Layers` up to `outputs`, over the `ranges` of the calls that are still open."""
        if not ranges:
            return self._inline_call(call, chain, budget)
        state, first = chain.state, ranges[0]
        inner, (bounds, *later) = state.scope.open_ranges(ranges)
        width = self._bound_callee_width(call, inner)
        for other in reversed(later):
            width = tree.Reduction("sum", other.index, other.low, other.high, width)
        index = self.open_index(state, first.index, bounds.low, bounds.high)
        opened = replace(chain, state=index.state.bind_index(first.index, index.symbol))
        each_budget = WidthBudget(tree.substitute_names(width, {bounds.index: index.symbol}))
        each = self._prove_parallel_calls(
            call, ranges[1:], opened, each_budget, [select_token(o, index.symbol) for o in outputs]
        )
        entries = format_interleaved_bundle(
            [select_token(output, tree.Name(bounds.index)) for output in outputs], self.printer
        )
        words = [
            f"(Layers.parallel {self._format_context(budget)}",
            self.printer.format_arguments(compute_call_depth(call, state.scope), bounds.low, bounds.high),
            self.printer.format_lambda(Lambda((bounds.index,), width)),
            f"{chain.spans.base} (fun {format_identifier(bounds.index)} => {entries})",
            f"(kernel% {self.prove_integer(state, Lambda((), bounds.low))})",
            f"(kernel% {self.prove_formula(state, tree.Comparison('<=', bounds.low, bounds.high))})",
            self._prove_fit(
                state, budget, tree.Reduction("sum", bounds.index, bounds.low, bounds.high, width)
            ),
            f"(kernel% {index.function_head}\n{each}))",
        ]
        return " ".join(words)

    def _run_call(self, call: CallStatement, chain: LayerChain) -> LayerChain:
        state, budget, shapes = (
            chain.state,
            chain.budget,
            infer_shapes([call], chain.state.scope, chain.shapes),
        )
        (inner, ranges), depth = chain.scope.open_ranges(call.ranges), compute_call_depth(call, state.scope)
        head = "".join(f"fun {format_identifier(bounds.index)} : K => " for bounds in ranges)
        results = zip(call.targets, self._format_call_results(call, inner), strict=True)
        values = {name: self._define_value(head + text, shapes[name]) for name, text in results}
        outputs, kept = list(values.values()), make_entries(chain.values[name] for name in call.kept)
        if kept:
            budget = replace(budget, kept_counts=(count_entries(kept), *budget.kept_counts))
        proof = self._prove_parallel_calls(call, call.ranges, chain, budget, outputs)
        bundle = (
            format_interleaved_bundle(outputs, self.printer)
            if ranges
            else format_bundle(make_entries(outputs), self.printer)
        )
        bundle, depth_text = (
            self.add_definition(self._bundle_type, bundle),
            self.printer.format_arguments(depth),
        )
        if kept:
            for name in call.kept:
                before = self.printer.format_lambda(chain.values[name].function)
                values[name] = self._define_value(
                    format_kept_value(depth_text, before, len(shapes[name])), shapes[name]
                )
            arguments = f"(allowed := {self._allowed}) (depth := {depth_text})"
            arguments += f" (A := {chain.spans.base}) (B := {bundle})"
            each = chain.spans.prove_entries(kept, state, chain.spans.prove_term)
            proof = (
                f"Layers.keep {arguments} {self._format_fits(chain.budget)} "
                f"{format_bundle(kept, self.printer)} "
                f"(kernel% {proof}) {self._prove_allowed('relu')} (kernel% {each})"
            )
            kept_after = format_bundle(make_entries(values[name] for name in call.kept), self.printer)
            bundle = self.add_definition(self._bundle_type, f"Bundle.both {bundle} {kept_after}")
        # `Bundle.spans` has the shape of `bundle`, in which the outputs of one call stand together.
        fact = self.add_fact(f"Bundle.spans {bundle}")
        indices = " ".join(f"j{position}'' h{position}''" for position in range(len(ranges)))
        proofs = [
            f"(fun {indices} => {part})" if ranges else part
            for position in range(len(outputs))
            for part in [format_projection(f"({fact}{'.1' * bool(kept)} {indices})", position, len(outputs))]
        ]
        proofs += [format_projection(f"{fact}.2", position, len(kept)) for position in range(len(kept))]
        spans = SpanProver(self, self._value_symbols, bundle)
        spans = self._record_values(spans, list(values.values()), format_conjunction_proof(proofs))
        return replace(self._extend_chain(chain, depth, spans, proof), values={**chain.values, **values})

    def _run_body(self, body: Sequence[FamilyStatement], chain: LayerChain) -> LayerChain:
        for statement in body:
            match statement:
                case AssignmentStatement():
                    chain = self._run_assignment(statement, chain)
                case LoopStatement():
                    chain = self._run_loop(statement, chain)
                case CallStatement():
                    chain = self._run_call(statement, chain)
        return chain

    def write_proof(self) -> str:
        """Return the proof of the statement that `format_network_statement` returns."""
        family, sizes = self.family, self.family.sizes
        with self.open_block() as close_block:
            state = self.declare_binders(
                SymbolicState(SymbolScope(), {"": {}}), family.parameters, family.hypotheses, "h"
            )
            state = self.assume_lazily(state, family.parameter_lemmas, state.scope)
            self._allowed = self.add_definition(
                "(K → K) → Prop", f"fun activation => {_format_allowed_activations(family)}"
            )
            inputs = {
                name: self._name_value(format_projection(NETWORK_INPUT, position, len(family.inputs)), bounds)
                for position, (name, bounds) in enumerate(get_input_shapes(family, state.scope).items())
            }
            budget = WidthBudget(
                state.scope.resolve_node(sizes[SizeKind.WIDTH]) if SizeKind.WIDTH in sizes else None
            )
            chain = self._run_body(
                family.body,
                self._start_chain(state, inputs, self._start_layer(list(inputs.values())), budget),
            )
            layers = self._finish_chain(chain, (chain.values[output.name] for output in family.outputs))
            proofs = []
            if SizeKind.DEPTH in sizes:
                proofs.append(self.prove_depth_bound(state))
            if budget.bound is not None:
                proofs.append(
                    f"(Layers.width_le (width := {self.printer.format_node(budget.bound)}) "
                    "(network := network'') (kernel% found''.2.1))"
                )
            names = format_tuple(format_identifier(d.name) for d in family.inputs)
            proofs += [
                "found''.2.2.1",
                f"(fun {' '.join(format_binders(family.inputs))} => found''.2.2.2 {names})",
            ]
            properties = format_conjunction_proof(proofs)
            witness = f"fun network'' found'' => Exists.intro network'' (kernel% {properties})"
            return close_block(f"Exists.elim (Layers.exists_network {layers}) {witness}")
