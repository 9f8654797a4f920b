"""The generator of verification conditions, by Hoare's rules.

If they all hold, then at all parameters that satisfy a family's hypotheses it has a member, and the member
satisfies each claim. That a member exists is shown from the hypotheses alone, so that no supposition of the
claims can stand in for it. An array is a total function here; its entries out of range are never read.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import assert_never

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Comparison, Name, Node, split_conjuncts

from .conditions import CalleeClaims, ConditionHypothesis, ConditionKind, VerificationCondition
from .membership import MembershipRules
from .program import (
    AssignmentStatement,
    CallStatement,
    Declaration,
    Family,
    FamilyStatement,
    HaveStatement,
    IndexHintStatement,
    IndexRange,
    Lambda,
    LoopStatement,
    ResidualCallStatement,
    ValueDefinition,
    collect_assigned_names,
    describe_node,
)
from .shapes import ValueShapes, infer_loop_shapes, infer_shapes, make_callee_scope
from .size_claims import require_size
from .symbols import (
    TRUE,
    ArrayBounds,
    LogicSymbol,
    NameBinding,
    SymbolScope,
    SymbolTable,
    add_offset,
    apply_lambda,
    conjoin_formulas,
    make_membership,
    make_number,
    make_piecewise,
    quantify_formula,
)
from .type_checker import find_memory_layer
from .well_definedness import Requirement, WellDefinedness

MAX_CONDITIONS = 5000

_ZERO = make_number(0)

type ValueBindings = Mapping[str, NameBinding]


def _list_conjuncts(formulas: Iterable[Node]) -> list[Node]:
    return [conjunct for formula in formulas for conjunct in split_conjuncts(formula)]


@dataclass(frozen=True)
class SymbolicState:
    """A point of the program. `scope` binds all names but the values, which `runs` binds for each run."""

    scope: SymbolScope
    runs: Mapping[str, ValueBindings]
    hypotheses: tuple[ConditionHypothesis, ...] = ()
    calls: tuple[CalleeClaims, ...] = ()
    index_hints: tuple[Node, ...] = ()
    shown: frozenset[Node] = frozenset()  # requirements that follow from the parametric hypotheses

    @property
    def proof_scope(self) -> SymbolScope:
        """The scope of proof lines: `scope`, and the values of each run under their suffixed names."""
        runs = self.runs.items()
        return self.scope.bind_names(
            {name + suffix: b for suffix, values in runs for name, b in values.items()}
        )

    @property
    def shapes(self) -> ValueShapes:
        return {name: binding.bounds for name, binding in next(iter(self.runs.values())).items()}

    def bind_index(self, name: str, term: Node) -> SymbolicState:
        return replace(self, scope=self.scope.bind_term(name, term))

    def update_values(self, suffix: str, values: ValueBindings) -> SymbolicState:
        return replace(self, runs={**self.runs, suffix: {**self.runs[suffix], **values}})

    def assume_resolved(self, formula: Node, is_parametric: bool = False) -> SymbolicState:
        return replace(self, hypotheses=(*self.hypotheses, ConditionHypothesis(formula, None, is_parametric)))

    def assume_formulas(self, formulas: Iterable[Node], is_parametric: bool = False) -> SymbolicState:
        scope, conjuncts = self.proof_scope, _list_conjuncts(formulas)
        added = [ConditionHypothesis(scope.resolve_node(part), part, is_parametric) for part in conjuncts]
        return replace(self, hypotheses=(*self.hypotheses, *added))


class ConditionGenerator:
    def __init__(self, family: Family) -> None:
        self.family, self.symbols = family, SymbolTable()
        self.definedness = WellDefinedness(self.symbols)
        self.membership = MembershipRules(self.definedness)
        self.conditions: list[VerificationCondition] = []

    # Conditions

    def _add_condition(
        self,
        state: SymbolicState,
        kind: ConditionKind,
        requirement: Requirement,
        source: Node | None = None,
        loop: LoopStatement | None = None,
    ) -> None:
        name, goal = f"{self.family.name}: {requirement.description}", requirement.formula
        context = state.hypotheses, state.calls, self.symbols, state.proof_scope
        self.conditions.append(
            VerificationCondition(name, kind, goal, *context, source, loop, state.index_hints)
        )
        check_limit(len(self.conditions), MAX_CONDITIONS, "verification conditions")

    def show_requirements(
        self,
        state: SymbolicState,
        requirements: Iterable[Requirement],
        is_parametric: bool = False,
        kind: ConditionKind = ConditionKind.WELL_DEFINEDNESS,
    ) -> SymbolicState:
        """Add a condition for each of `requirements` that is not yet shown, and return the next state.

        If `is_parametric`, the conditions have only the parametric hypotheses of `state`, and the returned
        state records the requirements as shown.
        """
        usable, shown = state, set(state.shown)
        if is_parametric:
            usable = replace(
                state, hypotheses=tuple(h for h in state.hypotheses if h.is_parametric), calls=()
            )
        for requirement in requirements:
            if requirement.formula != TRUE and requirement.formula not in shown:
                shown.add(requirement.formula)
                self._add_condition(usable, kind, requirement)
        return replace(state, shown=frozenset(shown)) if is_parametric else state

    def show_formulas(
        self,
        state: SymbolicState,
        formulas: Iterable[Node],
        kind: ConditionKind,
        wording: str = "{}",
        loop: LoopStatement | None = None,
    ) -> None:
        """Add a condition for each conjunct of `formulas`. Its name is `wording`, with the conjunct in place
        of `{}`.
        """
        scope = state.proof_scope
        for conjunct in _list_conjuncts(formulas):
            requirement = Requirement(
                wording.replace("{}", describe_node(conjunct)), scope.resolve_node(conjunct)
            )
            self._add_condition(state, kind, requirement, conjunct, loop)

    # Symbols

    def declare_value(self, label: str, bounds: ArrayBounds, definition: Lambda | None = None) -> NameBinding:
        return NameBinding(
            self.symbols.declare_symbol(LogicSymbol(label, len(bounds), False, definition)), bounds
        )

    def _declare_index(self, state: SymbolicState, bounds: IndexRange) -> tuple[SymbolicState, Node]:
        """Return the state in which the index of `bounds` is a new integer in that range, and the integer."""
        index = self.symbols.declare_symbol(LogicSymbol(bounds.index, is_integer=True)).body
        ((low, high),) = state.scope.resolve_bounds([bounds])
        is_parametric = bounds != self.family.token_range  # the number of tokens is a variable
        return state.assume_resolved(make_membership(index, low, high), is_parametric), index

    def declare_names(
        self,
        state: SymbolicState,
        declarations: Sequence[Declaration],
        formulas: Sequence[Node],
        is_parametric: bool,
    ) -> SymbolicState:
        """Return `state` with a symbol for each of `declarations`, and with `formulas` as hypotheses.

        This adds the well-definedness conditions of each formula before it is assumed, and then those of the
        declared ranges.
        """
        for d in declarations:
            function = self.symbols.declare_symbol(LogicSymbol(d.name, d.arity, d.is_integer))
            binding = NameBinding(function, state.scope.resolve_bounds(d.ranges))
            state = replace(state, scope=state.scope.bind_names({d.name: binding}))
        for formula in formulas:
            state = self.show_requirements(
                state, self.definedness.require_value(formula, state.scope), is_parametric
            )
            state = state.assume_formulas([formula], is_parametric)
        ranges = [bounds for declaration in declarations for bounds in declaration.ranges]
        return self.show_requirements(
            state, self.definedness.require_ranges(ranges, state.scope), is_parametric
        )

    # Statements

    def _define_value(
        self, definition: ValueDefinition, scope: SymbolScope, suffix: str, is_block: bool
    ) -> NameBinding:
        inner, ranges = scope.open_ranges(definition.ranges)
        value, bounds = inner.resolve_node(definition.node), scope.resolve_bounds(definition.ranges)
        indices = [Name(r.index) for r in ranges]
        if is_block:  # a block adds to the entries in its range, and the others are unchanged
            previous = scope.bindings[definition.name]
            if ranges and bounds != previous.bounds:
                is_inside = conjoin_formulas(make_membership(Name(r.index), r.low, r.high) for r in ranges)
                value = make_piecewise((value, is_inside), (_ZERO, TRUE))
            value, bounds = tree.Sum((apply_lambda(previous.function, indices), value)), previous.bounds
        return self.declare_value(
            definition.name + suffix, bounds, Lambda(tuple(r.index for r in ranges), value)
        )

    def run_assignment(
        self, statement: AssignmentStatement, state: SymbolicState, suffix: str
    ) -> SymbolicState:
        scope = state.scope.bind_names(state.runs[suffix])
        values = {
            d.name: self._define_value(d, scope, suffix, statement.is_block) for d in statement.definitions
        }
        return state.update_values(suffix, values)

    def _add_callee_claims(
        self,
        call: CallStatement | ResidualCallStatement,
        state: SymbolicState,
        hint_scope: SymbolScope,
        callee_scope: SymbolScope,
        ranges: Sequence[IndexRange] = (),
    ) -> SymbolicState:
        hints = []
        for use in call.uses:
            hints.append(hint := dict[str, Lambda]())
            for name, function in use.items():
                with suppress(BadInput):  # a name that is passed on by default may mean something else here
                    hint[name] = hint_scope.resolve_lambda(function)
        return replace(state, calls=(*state.calls, CalleeClaims(call.callee, callee_scope, ranges, hints)))

    def run_call(self, call: CallStatement, state: SymbolicState, suffix: str) -> SymbolicState:
        values, shapes = state.runs[suffix], infer_shapes([call], state.scope, state.shapes)
        inner, ranges = state.scope.bind_names(values).open_ranges(call.ranges)
        results = {name: self.declare_value(name + suffix, shapes[name]) for name in call.targets + call.kept}
        ends = {
            d.name: inner.resolve_lambda(i.function)
            for d, i in zip(call.callee.inputs, call.inputs, strict=True)
        }
        for output, name in zip(call.callee.outputs, call.targets, strict=True):
            function = results[name].function
            ends[output.name] = (
                Lambda((), apply_lambda(function, [Name(r.index) for r in ranges])) if ranges else function
            )
        callee_scope = make_callee_scope(call, inner).bind_names({n: NameBinding(f) for n, f in ends.items()})
        state = self._add_callee_claims(
            call, state, state.proof_scope.open_ranges(call.ranges)[0], callee_scope, ranges
        )
        for name in call.kept:  # a kept value passes through zero or more ReLUs
            entries, (before, after) = _open_entries(values[name].bounds, values[name], results[name])
            is_unchanged = tree.Implication(Comparison(">=", before, _ZERO), Comparison("=", after, before))
            state = state.assume_resolved(quantify_formula(entries, is_unchanged))
        return state.update_values(suffix, results)

    def run_residual_call(
        self, call: ResidualCallStatement, state: SymbolicState, suffix: str
    ) -> SymbolicState:
        callee_scope, values, updated = make_callee_scope(call, state.scope), state.runs[suffix], {}
        for part, declaration, output in zip(
            call.state, call.callee.inputs, call.callee.outputs, strict=True
        ):
            previous, input_bounds = values[part.name], callee_scope.resolve_bounds(declaration.ranges)
            entry = [state.scope.resolve_node(index) for index in tree.get_children(part)]
            updated[part.name] = result = self.declare_value(part.name + suffix, input_bounds)
            given = Lambda((), apply_lambda(previous.function, entry)) if entry else previous.function
            callee_scope = callee_scope.bind_names(
                {declaration.name: NameBinding(given), output.name: result}
            )
            if previous.bounds and previous.bounds != input_bounds:  # the other entries of the state stay
                changed = input_bounds or tuple((index, index) for index in entry)
                ranges, (old, new) = _open_entries(changed, previous, result)
                is_changed = conjoin_formulas(make_membership(Name(r.index), r.low, r.high) for r in ranges)
                merged = Lambda(
                    tuple(r.index for r in ranges), make_piecewise((new, is_changed), (old, TRUE))
                )
                updated[part.name] = self.declare_value(part.name + suffix, previous.bounds, merged)
        state = self._add_callee_claims(call, state, state.proof_scope, callee_scope)
        return state.update_values(suffix, updated)

    def _enter_loop_head(self, loop: LoopStatement, state: SymbolicState, index: Node) -> SymbolicState:
        """Return `state` after the iteration `index` of `loop`.

        Each value that the body assigns is a new symbol, which only the invariants constrain.
        """
        shapes = infer_loop_shapes(loop, state.scope, state.shapes, index)
        changed = sorted(collect_assigned_names(loop.body) & shapes.keys())
        head = state.bind_index(loop.range.index, index)
        for suffix in state.runs:
            head = head.update_values(
                suffix, {name: self.declare_value(name + suffix, shapes[name]) for name in changed}
            )
        return replace(head.assume_formulas(loop.invariants), scope=state.scope)

    def run_loop(self, loop: LoopStatement, state: SymbolicState) -> SymbolicState:
        name, ((low, high),) = loop.range.index, state.scope.resolve_bounds([loop.range])
        wording = f"{{}} holds before the loop over {name}"
        self.show_formulas(
            state.bind_index(name, add_offset(low, -1)),
            loop.invariants,
            ConditionKind.INITIATION,
            wording,
            loop,
        )
        iteration, index = self._declare_index(state, loop.range)
        head = self._enter_loop_head(loop, iteration, add_offset(index, -1))
        after = self.run_body(loop.body, head.bind_index(name, index))
        self.show_requirements(
            after, self.membership.require_loop_shapes(loop, state.scope, state.shapes, index), True
        )
        wording = f"an iteration of the loop over {name} preserves {{}}"
        self.show_formulas(after, loop.invariants, ConditionKind.CONSECUTION, wording, loop)
        return self._enter_loop_head(loop, state, high)

    def run_body(self, body: Sequence[FamilyStatement], state: SymbolicState) -> SymbolicState:
        for statement in body:
            # The requirements read the bounds of the values and not their entries, so one run serves for all.
            scope = state.scope.bind_names(next(iter(state.runs.values())))
            state = self.show_requirements(state, self.membership.require_statement(statement, scope), True)
            match statement:
                case AssignmentStatement():
                    for suffix in state.runs:
                        state = self.run_assignment(statement, state, suffix)
                case CallStatement():
                    for suffix in state.runs:
                        state = self.run_call(statement, state, suffix)
                case ResidualCallStatement():
                    for suffix in state.runs:
                        state = self.run_residual_call(statement, state, suffix)
                case LoopStatement():
                    state = self.run_loop(statement, state)
                case HaveStatement(formula):
                    self.show_formulas(state, [formula], ConditionKind.LEMMA)
                    state = state.assume_formulas([formula])
                case IndexHintStatement(terms):
                    state = replace(state, index_hints=terms)
                case _:
                    assert_never(statement)
        return state

    # Families

    def _iterate_sequence_shapes(self, scope: SymbolScope) -> Iterator[tuple[str, ArrayBounds]]:
        layer = find_memory_layer(self.family)
        for definition in (*(layer.definitions if layer else ()), *self.family.outputs):
            yield definition.name, scope.resolve_bounds(definition.ranges)

    def run_tokens(self, tokens: IndexRange, state: SymbolicState) -> SymbolicState:
        """Add the conditions of an RNN's induction over `tokens`, and return `state` with its invariants
        assumed.

        The memory and the outputs are arrays whose first index is the token, as the inputs are.
        """
        family, invariants = self.family, self.family.token_invariants
        token_bounds = state.scope.resolve_bounds([tokens])
        shapes = dict(self._iterate_sequence_shapes(state.scope))
        sequences = {
            n + s: self.declare_value(n + s, token_bounds + shapes[n]) for s in state.runs for n in shapes
        }
        state = replace(state, scope=state.scope.bind_names(sequences))
        for name in (name + suffix for suffix in state.runs for name in family.memory):
            initial = select_token(sequences[name], _ZERO)
            ranges, (entry,) = _open_entries(initial.bounds, initial)
            state = state.assume_resolved(quantify_formula(ranges, Comparison("=", entry, _ZERO)))
        wording = "{} holds before the first token"
        self.show_formulas(
            state.bind_index(tokens.index, _ZERO), invariants, ConditionKind.INITIATION, wording
        )

        step, token = self._declare_index(state, tokens)
        step = step.bind_index(tokens.index, previous := add_offset(token, -1)).assume_formulas(invariants)
        times = {d.name: token for d in family.inputs} | dict.fromkeys(family.memory, previous)
        runs = {
            s: {n: select_token(state.scope.bindings[n + s], t) for n, t in times.items()} for s in state.runs
        }
        step = self.run_body(family.body, replace(step.bind_index(tokens.index, token), runs=runs))
        for suffix, name in ((suffix, name) for suffix in state.runs for name in shapes):
            stored = select_token(sequences[name + suffix], token)
            ranges, (entry, value) = _open_entries(stored.bounds, stored, step.runs[suffix][name])
            step = step.assume_resolved(quantify_formula(ranges, Comparison("=", entry, value)))
        self.show_formulas(
            replace(step, runs=state.runs), invariants, ConditionKind.CONSECUTION, "a token preserves {}"
        )
        conjuncts = _list_conjuncts(invariants)
        return state.assume_formulas(
            tree.ForAll(tokens.index, _ZERO, tokens.high, part) for part in conjuncts
        )

    def run_program(self, state: SymbolicState) -> SymbolicState:
        """Add the program's conditions, and return its final state. The scope of `state` must bind the
        inputs.
        """
        if self.family.token_range:
            return self.run_tokens(self.family.token_range, state)
        bindings = state.scope.bindings
        runs = {
            suffix: {d.name: bindings[d.name + suffix] for d in self.family.inputs} for suffix in state.runs
        }
        return self.run_body(self.family.body, replace(state, runs=runs))

    def generate_conditions(self) -> list[VerificationCondition]:
        """Return the conditions of the family. Those of each family that it calls must be shown too."""
        family = self.family
        state = SymbolicState(SymbolScope(), {suffix: {} for suffix in family.run_suffixes})
        state = self.declare_names(state, family.parameters, family.hypotheses, is_parametric=True)
        for lemma in family.parameter_lemmas:
            self.show_formulas(state, [lemma], ConditionKind.LEMMA)
            state = state.assume_formulas([lemma], is_parametric=True)
        input_ranges = [bounds for declaration in family.inputs for bounds in declaration.ranges]
        parametric = self.show_requirements(
            state, self.definedness.require_ranges(input_ranges, state.scope), True
        )
        state = self.declare_names(
            parametric, family.variables + family.list_run_inputs(), family.suppositions, False
        )
        state = self.run_body(family.closing, self.run_program(state))
        scope = state.proof_scope
        for name, claim in family.claims.items():
            self.show_requirements(state, self.definedness.require_value(claim, scope))
            for conjunct in split_conjuncts(claim):
                self._add_condition(
                    state, ConditionKind.CLAIM, Requirement(name, scope.resolve_node(conjunct)), conjunct
                )
        for kind, bound in family.sizes.items():
            self.show_requirements(parametric, self.definedness.require_value(bound, parametric.scope))
            self.show_requirements(
                parametric,
                require_size(family, kind, parametric.scope, self.symbols),
                kind=ConditionKind.SIZE,
            )
        return self.conditions


def select_token(sequence: NameBinding, token: Node) -> NameBinding:
    """Return the value that `sequence` has at `token`, which is a closed term."""
    first, *others = sequence.function.parameters
    return NameBinding(
        Lambda(tuple(others), tree.substitute_names(sequence.function.body, {first: token})),
        sequence.bounds[1:],
    )


def _open_entries(bounds: ArrayBounds, *values: NameBinding) -> tuple[list[IndexRange], list[Node]]:
    """Return ranges over `bounds`, and the entry of each of `values` there. A scalar is its own entry."""
    _, ranges = SymbolScope().open_bounds([f"j{k}" for k in range(len(bounds))], bounds)
    return ranges, [apply_lambda(value.function, [Name(r.index) for r in ranges]) for value in values]
