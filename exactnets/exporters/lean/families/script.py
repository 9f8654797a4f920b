"""A Lean proof under construction: its local declarations and its verification conditions."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cache, partial
from itertools import count
from typing import NamedTuple

from exactnets.exporters.lean.names import format_identifier
from exactnets.exporters.lean.terms import LeanUnsupportedError
from exactnets.prover.families.condition_solver import ConditionProver
from exactnets.prover.families.instantiation_search import ConditionProof
from exactnets.trusted.base.errors import quote_value
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.vcgen.conditions import ConditionHypothesis, ConditionKind, VerificationCondition
from exactnets.trusted.vcgen.generator import ConditionGenerator, SymbolicState
from exactnets.trusted.vcgen.instances import (
    ClaimInstance,
    HypothesisUse,
    LawInstance,
    ListedPremise,
    ProvedLemma,
)
from exactnets.trusted.vcgen.program import Declaration, Family, Lambda, SizeKind
from exactnets.trusted.vcgen.symbols import (
    LogicSymbol,
    NameBinding,
    SymbolScope,
    add_offset,
    apply_lambda,
    make_membership,
)

from .encoder import format_integer_proof
from .laws import LawProver, ProvedFormula
from .printer import SOURCE_PRINTER, NodePrinter, format_type
from .programs import LoopBody, compute_depth, format_binders
from .refutations import RefutationTable
from .syntax import LeanSyntax, SyntaxTranslator

MAX_SEARCH_EFFORT = 2  # for a condition that the certificate does not list

# The premises that a certificate lists for its conditions, by their goals.
type ListedProofs = Mapping[tree.Node, Sequence[tuple[VerificationCondition, Sequence[ListedPremise]]]]


def list_conjuncts(formulas: Iterable[tree.Node]) -> list[tree.Node]:
    return [conjunct for formula in formulas for conjunct in tree.split_conjuncts(formula)]


def format_assumptions(
    declarations: Sequence[Declaration], formulas: Sequence[tree.Node], prefix: str
) -> list[str]:
    """Return the binders of a theorem for the names, for the integers among them, and for each conjunct."""
    types = []
    for d in declarations:
        if d.is_integer:
            indices = " ".join(f"j{position}'" for position in range(d.arity))
            name = format_identifier(d.name)
            types.append(f"∀ {indices}, IsInteger ({name} {indices})" if indices else f"IsInteger {name}")
    types += map(SOURCE_PRINTER.format_node, list_conjuncts(formulas))
    return [*format_binders(declarations), *(f"({prefix}{k}' : {text})" for k, text in enumerate(types, 1))]


class OpenIndex(NamedTuple):
    """An index in `state`. `binder` declares `proof`, that the Lean variable `name` lies in its range."""

    state: SymbolicState
    symbol: tree.Node
    name: str
    proof: str
    binder: str

    @property
    def function_head(self) -> str:
        return f"fun ({self.name} : K) {self.binder} =>"


class BoundArguments(NamedTuple):
    """`term` is the body of a function. `model` extends the model `M` by the Lean variables `binders`."""

    term: LeanSyntax
    binders: str
    model: str
    outer_symbols: frozenset[int]


def bind_arguments(function: Lambda, laws: LawProver) -> BoundArguments:
    builder, bindings, model, numbers = laws.builder, dict(laws.witnesses), "M", []
    for position, parameter in enumerate(function.parameters):
        numbers.append(builder.get_symbol_number(f"#argument{position}", is_integer=False))
        bindings[parameter] = builder.build("scalar", number=numbers[-1])
        model = f"(Model.setReal {model} {numbers[-1]} (fun _ _ _ => j{position}'') computed%)"
    term = laws.translator.translate(function.body, bindings)
    binders = " ".join(f"j{position}''" for position in range(len(numbers)))
    return BoundArguments(term, binders, model, term.free_symbols.difference(numbers))


def get_symbol_name(function: Lambda) -> str:
    """Return the symbol that `function` applies to its arguments."""
    (name,) = tree.collect_free_names(function.body).difference(function.parameters)
    return name


class ProofScript:
    """Each symbol is a local definition in Lean. A hypothesis's proof is written on its first use."""

    def __init__(self, family: Family, table: RefutationTable, listed: ListedProofs) -> None:
        self.family, self.table, self.listed = family, table, listed
        self.generator = ConditionGenerator(family)
        self.symbols = self.generator.symbols
        self.translator = SyntaxTranslator(table.builder, self.symbols)
        self.texts: dict[str, str] = {}
        self.printer = NodePrinter(self.texts)
        self.lines: list[str] = []
        self._integer_proofs: dict[str, str] = {}
        # By the id of the hypothesis, which the entry keeps alive.
        self._proofs: dict[int, tuple[ConditionHypothesis, Callable[[], str]]] = {}
        self._name_numbers = count(1)

    # Declarations

    def make_name(self, stem: str) -> str:
        """No name of the user's has two primes."""
        return f"{stem}{next(self._name_numbers)}''"

    def add_definition(self, value_type: str, value: str) -> str:
        name = self.make_name("v")
        self.lines.append(f"let {name} : {value_type} := eager% {value};")
        return name

    def add_fact(self, proof: str) -> str:
        name = self.make_name("h")
        self.lines.append(f"have {name} := eager% {proof};")
        return name

    @contextmanager
    def open_block(self) -> Iterator[Callable[[str], str]]:
        """Collect declarations apart. The function returns a term that is preceded by them."""
        outer, self.lines = self.lines, []
        lines = self.lines
        try:
            yield lambda term: "(" + "\n".join([*lines, term]) + ")"
        finally:
            self.lines = outer

    def record_proof(self, hypothesis: ConditionHypothesis, prove: Callable[[], str]) -> None:
        self._proofs[id(hypothesis)] = hypothesis, cache(prove)

    def assume_formula(
        self, state: SymbolicState, formula: tree.Node, proof: str | Callable[[], str]
    ) -> SymbolicState:
        state = state.assume_resolved(formula)
        self.record_proof(state.hypotheses[-1], partial(str, proof) if isinstance(proof, str) else proof)
        return state

    def assume_lazily(
        self, state: SymbolicState, formulas: Iterable[tree.Node], scope: SymbolScope
    ) -> SymbolicState:
        """Assume formulas of the text, each of which is proved only if a later proof uses it."""
        for formula in map(scope.resolve_node, list_conjuncts(formulas)):
            state = self.assume_formula(state, formula, partial(self.prove_formula, state, formula))
        return state

    def declare_binders(
        self,
        state: SymbolicState,
        declarations: Sequence[Declaration],
        formulas: Sequence[tree.Node],
        prefix: str,
    ) -> SymbolicState:
        """Bring the binders that `format_assumptions` returns for the same arguments into `state`."""
        proofs = (f"{prefix}{k}'" for k in count(1))
        for d in declarations:
            function = self.symbols.declare_symbol(LogicSymbol(d.name, d.arity, d.is_integer))
            symbol = get_symbol_name(function)
            self.texts[symbol] = self.add_definition(format_type(d.arity), format_identifier(d.name))
            self._integer_proofs |= {symbol: next(proofs)} if d.is_integer else {}
            binding = NameBinding(function, state.scope.resolve_bounds(d.ranges))
            state = replace(state, scope=state.scope.bind_names({d.name: binding}))
        for formula in list_conjuncts(formulas):
            state = self.assume_formula(state, state.scope.resolve_node(formula), next(proofs))
        return state

    def open_index(self, state: SymbolicState, label: str, low: tree.Node, high: tree.Node) -> OpenIndex:
        """Declare an integer from `low` to `high`, which a Lean function is about to bind."""
        symbol = get_symbol_name(self.symbols.declare_symbol(LogicSymbol(label, is_integer=True)))
        name, proof = self.make_name("i"), self.make_name("h")
        self.texts[symbol], self._integer_proofs[symbol] = name, f"{proof}.1"
        state = self.assume_formula(state, make_membership(tree.Name(symbol), low, high), f"{proof}.2")
        membership = f"({proof} : InRange {name} {self.printer.format_arguments(low, high)})"
        return OpenIndex(state, tree.Name(symbol), name, proof, membership)

    def format_loop_body(self, body: LoopBody, scope: SymbolScope) -> str:
        """Return the function of a loop, after definitions of the names of `scope` that its text may read."""
        words = set(re.findall(r"«[^»]*»|[\w']+", body.text))
        definitions = [
            f"let {format_identifier(name)} : {format_type(len(b.function.parameters))} := "
            f"{self.printer.format_lambda(b.function)};"
            for name, b in scope.bindings.items()
            if format_identifier(name) in words and name not in body.names
        ]
        function_type = f"K → ({body.state_type}) → ({body.state_type})"
        return f"(({' '.join(definitions)}\n{body.text}) : {function_type})"

    # Verification conditions

    def _define_model(self, symbols: Iterable[int], proof: str) -> str:
        """Return `proof` after the definition of `M`, which gives `symbols` their meanings here."""
        model = "(Model.empty K)"
        for number in sorted(symbols):
            name = self.table.builder.symbol_names[number]
            binders = "a'' b'' c''"
            arguments = " ".join(binders.split()[: self.symbols[name].arity])
            function = f"(fun {binders} : K => {self.texts[name]} {arguments})"
            if self.symbols[name].is_integer:
                entries = f"(fun {binders} : K => kernel% ({self._integer_proofs[name]} {arguments}))"
                model = f"(Model.setInteger {model} {number} {function} {entries})"
            else:
                model = f"(Model.setReal {model} {number} {function} computed%)"
        return f"(let M : Model K := {model}; {proof})"

    def _find_premises(
        self, state: SymbolicState, goal: tree.Node
    ) -> tuple[Sequence[tree.Node], Sequence[ListedPremise]]:
        """Return hypotheses, and premises over them that imply `goal`: the certificate's, if it has any."""
        known = {hypothesis.formula for hypothesis in state.hypotheses}
        for condition, premises in self.listed.get(goal, ()):
            hypotheses = [hypothesis.formula for hypothesis in condition.hypotheses]
            if known.issuperset(hypotheses) and len(condition.calls) in (0, len(state.calls)):
                return hypotheses, premises
        symbols = copy(self.symbols)  # the search declares its witnesses
        condition = VerificationCondition(
            "",
            ConditionKind.LEMMA,
            goal,
            state.hypotheses,
            state.calls,
            symbols,
            state.proof_scope,
            index_hints=state.index_hints,
        )
        for effort in range(1, MAX_SEARCH_EFFORT + 1):
            if isinstance(outcome := ConditionProver().prove_condition(condition, effort), ConditionProof):
                return [hypothesis.formula for hypothesis in state.hypotheses], outcome.premises
        raise LeanUnsupportedError(
            f"no proof was found of {quote_value(format_node(goal))}, which Lean needs"
        )

    def prove_claim_instance(
        self, state: SymbolicState, instance: ClaimInstance, laws: LawProver
    ) -> tuple[ProvedFormula, set[int]]:
        """Return the instance of a callee's claim, and the other symbols that its proof reads."""
        raise LeanUnsupportedError("the proof uses a callee's claim where none is known")

    def _prove_syntax(
        self, state: SymbolicState, goal: tree.Node, syntax: LeanSyntax
    ) -> tuple[set[int], str]:
        """Return the symbols that are read, and a proof that `syntax`, which states `goal`, holds."""
        hypotheses, listed = self._find_premises(state, goal)
        proofs = {hypothesis.formula: self._proofs[id(hypothesis)][1] for hypothesis in state.hypotheses}
        laws, read = LawProver(self.translator), set(syntax.free_symbols)

        def prove_from(formula: LeanSyntax, premises: Sequence[ListedPremise]) -> str:
            proved: list[ProvedFormula] = []
            for premise in premises:
                match premise:
                    case HypothesisUse(index):
                        proved.append(
                            ProvedFormula(laws.translate(hypotheses[index]), proofs[hypotheses[index]]())
                        )
                    case LawInstance():
                        proved += laws.prove_instance(premise)
                    case ClaimInstance():
                        instance, symbols = self.prove_claim_instance(state, premise, laws)
                        proved.append(instance)
                        read.update(symbols)
                    case ProvedLemma(lemma, inner):
                        proved.append(
                            ProvedFormula(laws.translate(lemma), prove_from(laws.translate(lemma), inner))
                        )
            read.update(*(premise.formula.free_symbols for premise in proved))
            return self.table.prove_implication(formula, proved, quote_value(format_node(goal)))

        return read, prove_from(syntax, listed)

    def prove_formula(self, state: SymbolicState, goal: tree.Node) -> str:
        """Return a Lean term whose type the kernel unfolds to the resolved formula `goal`."""
        for hypothesis in state.hypotheses:
            if hypothesis.formula == goal:
                return self._proofs[id(hypothesis)][1]()
        return self._define_model(*self._prove_syntax(state, goal, self.translator.translate(goal, {})))

    def prove_integer(self, state: SymbolicState, function: Lambda) -> str:
        """Return a proof that the resolved term, or each entry of the array, is an integer."""
        if function.parameters:  # a model's integer array is an integer at all real arguments
            symbols = [self.symbols.declare_symbol(LogicSymbol("argument")) for _ in function.parameters]
            names = {get_symbol_name(symbol): self.make_name("a") for symbol in symbols}
            self.texts |= names
            entry = Lambda((), apply_lambda(function, [symbol.body for symbol in symbols]))
            return f"(fun {' '.join(names.values())} : K => {self.prove_integer(state, entry)})"
        builder, term = self.table.builder, self.translator.translate(function.body, {})
        if builder.is_integer(term):
            return self._define_model(term.free_symbols, format_integer_proof(term))
        goal = self.symbols.build_integrality_condition(function.body)
        read, proof = self._prove_syntax(state, goal, builder.build_integer_guard(term))
        return self._define_model(read | term.free_symbols, format_integer_proof(term, proof))

    def prove_loop_range(self, state: SymbolicState, low: tree.Node, high: tree.Node) -> str:
        """Return the proofs that the ends are integers, and that there are 0 or more iterations."""
        proofs = [self.prove_integer(state, Lambda((), end)) for end in (low, high)]
        proofs.append(self.prove_formula(state, tree.Comparison(">=", high, add_offset(low, -1))))
        return " ".join(f"(kernel% {proof})" for proof in proofs)

    def prove_depth_bound(self, state: SymbolicState) -> str:
        """Return the proof of the claimed depth, where `found''.1` gives the network's exact depth."""
        bound = state.scope.resolve_node(self.family.sizes[SizeKind.DEPTH])
        goal = tree.Comparison("<=", compute_depth(self.family.body, state.scope), bound)
        return (
            f"(Std.le_trans (c := {self.printer.format_node(bound)}) (Std.le_of_eq found''.1) "
            f"(kernel% {self.prove_formula(state, goal)}))"
        )
