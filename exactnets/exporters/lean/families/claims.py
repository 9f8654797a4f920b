"""The proof that a family's member satisfies its claims, by Hoare's rules.

It follows trusted/vcgen/generator.py, so the certificate lists premises for its conditions.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from exactnets.exporters.lean.names import format_identifier
from exactnets.exporters.lean.terms import LeanPrecedence, LeanUnsupportedError
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.generator import SymbolicState
from exactnets.trusted.vcgen.instances import ClaimInstance
from exactnets.trusted.vcgen.program import (
    AssignmentStatement,
    CallStatement,
    Family,
    FamilyStatement,
    HaveStatement,
    IndexHintStatement,
    Lambda,
    LoopStatement,
    ResidualCallStatement,
)
from exactnets.trusted.vcgen.shapes import infer_loop_shapes
from exactnets.trusted.vcgen.symbols import NameBinding, SymbolScope, add_offset, make_number

from .encoder import format_integer_proof
from .laws import LawProver, ProvedFormula
from .printer import SOURCE_PRINTER, format_conjunction_proof, format_projection, format_tuple, format_type
from .programs import (
    FIELD,
    ProgramPrinter,
    compute_call_depth,
    format_binding,
    format_call,
    format_kept_value,
    get_lean_name,
    make_entry,
)
from .refutations import RefutationTable
from .rewriting import format_values
from .script import (
    ListedProofs,
    ProofScript,
    bind_arguments,
    format_assumptions,
    list_conjuncts,
)
from .syntax import LeanSyntax


def format_claims_lemma_name(family: Family) -> str:
    return f"Evidence.claims_of_{get_lean_name(family)}"


def list_claim_binders(family: Family) -> list[str]:
    parameters = format_assumptions(family.parameters, family.hypotheses, "h")
    return parameters + format_assumptions(
        family.variables + family.list_run_inputs(), family.suppositions, "s"
    )


def format_output_bindings(family: Family, suffix: str) -> str:
    names = [(d.name, d.arity) for d in family.parameters] + [
        (d.name + suffix, d.arity) for d in family.inputs
    ]
    value = format_call(family, [make_entry(*name) for name in names], SOURCE_PRINTER)
    outputs = family.outputs
    names_of_outputs = [output.name + suffix for output in outputs]
    # Without the semicolon, a claim that begins with a minus sign would continue the line.
    return format_binding(names_of_outputs, [len(output.ranges) for output in outputs], value) + ";"


def format_claim_statement(family: Family, claims: Iterable[tree.Node]) -> str:
    """Return the binders and the statement of a theorem that the member of `family` satisfies `claims`."""
    first, *others = claims
    texts = [
        SOURCE_PRINTER.format_node(claim, LeanPrecedence.NOT if others else 0) for claim in (first, *others)
    ]
    lines = [*(format_output_bindings(family, suffix) for suffix in family.run_suffixes), " ∧ ".join(texts)]
    return format_signature(list_claim_binders(family), lines)


def format_signature(binders: Sequence[str], statement_lines: Sequence[str]) -> str:
    lines = [f"{FIELD} [HasFloor K]"]
    for binder in binders:
        if len(lines) == 1 or len(lines[-1]) + len(binder) > 105:
            lines.append(binder)
        else:
            lines[-1] += f" {binder}"
    return "\n    ".join([*lines[:-1], f"{lines[-1]} :", *statement_lines])


class ClaimsScript(ProofScript):
    def __init__(self, program: ProgramPrinter, table: RefutationTable, listed: ListedProofs) -> None:
        super().__init__(program.family, table, listed)
        self.program = program
        self._callee_lemmas: dict[int, str] = {}  # by the id of a `CalleeClaims`

    def _define_new_symbols(self, values: Sequence[str] = ()) -> None:
        """Define the newly declared symbols. Those that have no definition get the Lean terms `values`."""
        remaining = iter(values)
        for name, symbol in self.symbols.items():
            if name not in self.texts:
                value = (
                    next(remaining)
                    if symbol.definition is None
                    else self.printer.format_lambda(symbol.definition)
                )
                self.texts[name] = self.add_definition(format_type(symbol.arity), value)

    def _show_formulas(self, state: SymbolicState, formulas: Sequence[tree.Node]) -> list[str]:
        scope = state.proof_scope
        return [
            self.add_fact(self.prove_formula(state, scope.resolve_node(f))) for f in list_conjuncts(formulas)
        ]

    def _assume_formulas(
        self, state: SymbolicState, formulas: Sequence[tree.Node], proofs: Iterable[str]
    ) -> SymbolicState:
        scope = state.proof_scope
        for formula, proof in zip(list_conjuncts(formulas), proofs, strict=True):
            state = self.assume_formula(state, scope.resolve_node(formula), proof)
        return state

    # Calls

    def _list_callee_arguments(self, state: SymbolicState) -> list[Lambda]:
        """Return the parameters and the inputs of the latest call."""
        call = state.calls[-1]
        return [call.scope.bindings[d.name].function for d in call.callee.parameters + call.callee.inputs]

    def _define_call_results(self, state: SymbolicState, kept_values: Sequence[str] = ()) -> None:
        call = state.calls[-1]
        value = format_call(call.callee, self._list_callee_arguments(state), self.printer)
        head = "".join(f"fun {format_identifier(bounds.index)} : K => " for bounds in call.ranges)
        count = len(call.callee.outputs)
        self._define_new_symbols(
            [*(head + format_projection(f"({value})", k, count) for k in range(count)), *kept_values]
        )

    def _instantiate_callee_lemma(self, state: SymbolicState) -> str:
        """Return the latest callee's theorem at its parameters, as a function of the indices of its calls."""
        call, heads, indices = state.calls[-1], [], {}
        for bounds in call.ranges:
            index = self.open_index(state, "call_index", bounds.low, bounds.high)
            state, indices[bounds.index] = index.state, index.symbol
            heads.append(index.function_head)
        functions = {
            d.name: replace(
                f := call.scope.bindings[d.name].function, body=tree.substitute_names(f.body, indices)
            )
            for d in call.callee.parameters
        }
        proofs = [
            self.prove_integer(state, functions[d.name]) for d in call.callee.parameters if d.is_integer
        ]
        for hypothesis in map(call.scope.resolve_node, list_conjuncts(call.callee.hypotheses)):
            proofs.append(self.prove_formula(state, tree.substitute_names(hypothesis, indices)))
        words = [
            *heads,
            format_claims_lemma_name(call.callee),
            "(K := K)",
            *map(self.printer.format_lambda, functions.values()),
        ]
        return self.add_fact(" ".join([*words, *(f"(kernel% {proof})" for proof in proofs)]))

    def prove_claim_instance(
        self, state: SymbolicState, instance: ClaimInstance, laws: LawProver
    ) -> tuple[ProvedFormula, set[int]]:
        call, arguments, builder = state.calls[instance.call_index], dict(instance.arguments), laws.builder
        callee, words = call.callee, [self._callee_lemmas[id(call)]]
        guards, symbols = list[LeanSyntax](), set[int]()

        def assume_guard(guard: LeanSyntax) -> str:
            guards.append(guard)
            return f"guard{len(guards) - 1}"

        def prove_integer(term: LeanSyntax) -> str:
            return format_integer_proof(term, assume_guard(builder.build_integer_guard(term)))

        indices = {bounds.index: arguments[bounds.index].body for bounds in call.ranges}
        for bounds in call.ranges:
            index, low, high = map(laws.translate, (indices[bounds.index], bounds.low, bounds.high))
            order = [assume_guard(builder.apply("le", *pair)) for pair in ((low, index), (index, high))]
            words += [
                *format_values(index),
                f"(kernel% {format_conjunction_proof([prove_integer(index), *order])})",
            ]
        # A variable that the claim does not read has no value in the certificate.
        variables = {
            d.name: arguments.get(d.name) or Lambda(make_entry("", d.arity).parameters, make_number(0))
            for d in callee.variables
        }
        scope = call.scope.bind_names({name: NameBinding(function) for name, function in variables.items()})
        integer_proofs = []
        for d in callee.variables + callee.inputs:
            function = scope.bindings[d.name].function
            value = bind_arguments(
                replace(function, body=tree.substitute_names(function.body, indices)), laws
            )
            symbols |= value.outer_symbols
            head = f"fun {value.binders} : K => " if d.arity else ""
            words.append(f"({head}Model.value {value.model} {value.term.text})")
            if d.is_integer:
                guard = builder.build_integer_guard(value.term)
                if not guard.free_symbols <= value.outer_symbols:
                    raise LeanUnsupportedError(f"the value for {d.name} is not an integer at every index")
                entry = f"Model.isInteger {value.model} {value.term.text} (kernel% {assume_guard(guard)})"
                integer_proofs.append(f"({head}{entry})")

        def translate(formula: tree.Node) -> LeanSyntax:
            return laws.translate(tree.substitute_names(scope.resolve_node(formula), indices))

        suppositions = [assume_guard(translate(formula)) for formula in list_conjuncts(callee.suppositions)]
        words += [f"(kernel% {proof})" for proof in integer_proofs + suppositions]
        claim = format_projection(
            f"({' '.join(words)})", list(callee.claims).index(instance.claim), len(callee.claims)
        )
        head = "".join(f"fun guard{k} : M.Holds {guard.text} => " for k, guard in enumerate(guards))
        formula = builder.connect("implies", [*guards, translate(callee.claims[instance.claim])])
        return ProvedFormula(formula, f"({head}{claim})"), symbols

    def _run_call(
        self, call: CallStatement | ResidualCallStatement, state: SymbolicState, suffix: str
    ) -> SymbolicState:
        if len(call.callee.run_suffixes) > 1:
            raise LeanUnsupportedError(f"it calls {call.callee.name}, which has several runs")
        if isinstance(call, ResidualCallStatement):
            after = self.generator.run_residual_call(call, state, suffix)
            self._define_call_results(after)
        else:
            after, values = self.generator.run_call(call, state, suffix), state.runs[suffix]
            depth = self.printer.format_arguments(compute_call_depth(call, state.scope)) if call.kept else ""
            kept = [
                (self.printer.format_lambda(values[name].function), len(values[name].bounds))
                for name in call.kept
            ]
            self._define_call_results(after, [format_kept_value(depth, *value) for value in kept])
            for hypothesis, name in zip(after.hypotheses[len(state.hypotheses) :], call.kept, strict=True):
                proof = f"keep_nonneg {depth} ({self.printer.format_lambda(values[name].function)}"
                heads = []
                for position, ends in enumerate(values[name].bounds):
                    heads.append(
                        f"fun (j{position}'' : K) "
                        f"(_ : InRange j{position}'' {self.printer.format_arguments(*ends)}) => "
                    )
                    proof += f" j{position}''"
                self.record_proof(hypothesis, partial(str, f"({''.join(heads)}{proof}))"))
        if call.callee.claims:
            self._callee_lemmas[id(after.calls[-1])] = self._instantiate_callee_lemma(after)
        return after

    # Loops

    def _enter_loop_head(
        self, loop: LoopStatement, state: SymbolicState, index: tree.Node, states: str, proof: str
    ) -> SymbolicState:
        """Return the state after the iteration `index`, from the runs' `states` and their invariant."""
        names, shapes = (
            self.program.loops[id(loop)].names,
            infer_loop_shapes(loop, state.scope, state.shapes, index),
        )
        head = state.bind_index(loop.range.index, index)
        for run, suffix in enumerate(state.runs):
            head = head.update_values(
                suffix, {n: self.generator.declare_value(n + suffix, shapes[n]) for n in names}
            )
            self._define_new_symbols(
                [format_projection(f"({states} {run})", k, len(names)) for k in range(len(names))]
            )
        count = len(list_conjuncts(loop.invariants))
        head = self._assume_formulas(
            head, loop.invariants, (format_projection(proof, k, count) for k in range(count))
        )
        return replace(head, scope=state.scope)

    def _define_invariant(self, loop: LoopStatement, state: SymbolicState) -> str:
        body, index, states = self.program.loops[id(loop)], self.make_name("i"), self.make_name("s")
        self.texts[index] = index
        head = state.bind_index(loop.range.index, tree.Name(index))
        for run, suffix in enumerate(state.runs):
            for position, name in enumerate(body.names):
                symbol = self.make_name("v")
                self.texts[symbol] = format_projection(f"({states} {run})", position, len(body.names))
                head = head.update_values(
                    suffix, {name: NameBinding(make_entry(symbol, len(state.shapes[name])))}
                )
        formulas = tuple(map(head.proof_scope.resolve_node, list_conjuncts(loop.invariants)))
        text = self.printer.format_node(tree.And(formulas)) if formulas else "True"
        return self.add_definition(f"K → (Nat → {body.state_type}) → Prop", f"fun {index} {states} => {text}")

    def _define_by_run(self, value_type: str, values: Sequence[str]) -> str:
        distinct = values[:1] if len(set(values)) == 1 else values
        value = f"List.getD [{', '.join(distinct)}] run'' {distinct[0]}" if len(distinct) > 1 else distinct[0]
        return self.add_definition(f"Nat → {value_type}", f"fun run'' => {value}")

    def _run_loop(self, loop: LoopStatement, state: SymbolicState) -> SymbolicState:
        body, name, ((low, high),) = (
            self.program.loops[id(loop)],
            loop.range.index,
            state.scope.resolve_bounds([loop.range]),
        )
        runs = state.runs.values()
        initial = self._define_by_run(
            body.state_type,
            [format_tuple(self.printer.format_lambda(v[n].function) for n in body.names) for v in runs],
        )
        bodies = [self.format_loop_body(body, state.scope.bind_names(values)) for values in runs]
        function = self._define_by_run(f"K → ({body.state_type}) → {body.state_type}", bodies)
        invariant, ends = self._define_invariant(loop, state), self.printer.format_arguments(low, high)
        base = format_conjunction_proof(
            self._show_formulas(state.bind_index(name, add_offset(low, -1)), loop.invariants)
        )
        with self.open_block() as close_block:
            index, states, hypothesis = (
                self.open_index(state, name, low, high),
                self.make_name("s"),
                self.make_name("h"),
            )
            head = self._enter_loop_head(loop, index.state, add_offset(index.symbol, -1), states, hypothesis)
            after = self._run_body(loop.body, head.bind_index(name, index.symbol))
            step = close_block(format_conjunction_proof(self._show_formulas(after, loop.invariants)))
        binders = f"({index.name} : K) ({states} : Nat → {body.state_type}) {index.binder}"
        binders += f" ({hypothesis} : {invariant} ({index.name} - 1) {states})"
        proofs = (
            f"{self.prove_loop_range(state, low, high)} (kernel% {base}) (kernel% fun {binders} =>\n{step})"
        )
        proof = self.add_fact(f"loop_rule (K := K) {ends} {initial} {function} {invariant} {proofs}")
        final = self.add_definition(
            f"Nat → {body.state_type}",
            f"fun run'' => loop (K := K) {ends} ({initial} run'') ({function} run'')",
        )
        return self._enter_loop_head(loop, state, high, final, proof)

    def _run_body(self, body: Sequence[FamilyStatement], state: SymbolicState) -> SymbolicState:
        for statement in body:
            match statement:
                case AssignmentStatement():
                    for suffix in state.runs:
                        state = self.generator.run_assignment(statement, state, suffix)
                    self._define_new_symbols()
                case CallStatement() | ResidualCallStatement():
                    for suffix in state.runs:
                        state = self._run_call(statement, state, suffix)
                case LoopStatement():
                    state = self._run_loop(statement, state)
                case HaveStatement(formula):
                    state = self._assume_formulas(state, [formula], self._show_formulas(state, [formula]))
                case IndexHintStatement(terms):
                    state = replace(state, index_hints=terms)
        return state

    def write_proof(self) -> str:
        """Return the proof of the conjunction of all claims, under the binders of `list_claim_binders`."""
        family = self.family
        with self.open_block() as close_block:
            state = SymbolicState(SymbolScope(), {suffix: {} for suffix in family.run_suffixes})
            state = self.declare_binders(state, family.parameters, family.hypotheses, "h")
            state = self._run_body(list(map(HaveStatement, family.parameter_lemmas)), state)
            state = self.declare_binders(
                state, family.variables + family.list_run_inputs(), family.suppositions, "s"
            )
            runs = {s: {d.name: state.scope.bindings[d.name + s] for d in family.inputs} for s in state.runs}
            state = self._run_body([*family.body, *family.closing], replace(state, runs=runs))
            proofs = [
                format_conjunction_proof(self._show_formulas(state, [claim]))
                for claim in family.claims.values()
            ]
            return f"kernel% {close_block(format_conjunction_proof(proofs))}"
