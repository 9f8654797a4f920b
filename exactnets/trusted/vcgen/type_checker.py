"""The type checker. A well-typed program computes the same outputs as a network, its member.

A value is *live* while the newest layer holds it. A program reads live values alone, and affinely, with
weights that read parameters and indices. So each value that is carried past a layer costs a neuron.
Every term of the text is checked here, whether or not a verification condition reads it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Name, SourceSpan, Subscript, collect_free_names

from .affine_terms import ACTIVATIONS, list_neurons, list_operands
from .names import BUILTIN_ARITIES
from .program import (
    AffineTerm,
    AssignmentStatement,
    CallStatement,
    ConstantTerm,
    Declaration,
    Family,
    FamilyStatement,
    HaveStatement,
    IndexHintStatement,
    IndexRange,
    Lambda,
    LoopStatement,
    NeuronTerm,
    PiecewiseTerm,
    RangeSumTerm,
    ResidualCallStatement,
    ScaledTerm,
    SumTerm,
    ValueTerm,
    collect_assigned_names,
    iterate_statements,
    raise_at,
    reject_node,
)
from .type_environment import TypeEnvironment, ValueRanks


def list_activations(family: Family) -> list[str]:
    """Return the names of the activations that `family` applies, built-in ones and its own functions."""
    names = []
    for statement in iterate_statements(family.body):
        if isinstance(statement, AssignmentStatement):
            names += [neuron.call.name for neuron in list_neurons(statement)]
        elif isinstance(statement, CallStatement | ResidualCallStatement):
            names += ["relu"] * bool(isinstance(statement, CallStatement) and statement.kept)
            for name in statement.callee.activations:
                names.append(name if name in ACTIVATIONS else _get_activation_name(statement.arguments[name]))
    return list(dict.fromkeys(names))


def _get_activation_name(function: Lambda) -> str:
    match body := function.body:
        case tree.Call(name, arguments) if arguments == tuple(map(Name, function.parameters)):
            if name in ACTIVATIONS or name not in BUILTIN_ARITIES:
                return name
    return reject_node(
        body, "is passed as an activation, so it must be relu, step, floor or a function parameter"
    )


@dataclass(frozen=True)
class _ProgramState:
    """`weights` is the environment of weights, and `proof` that of proof lines, excluding the values."""

    weights: TypeEnvironment
    proof: TypeEnvironment
    assigned: frozenset[str]
    live: frozenset[str]


class _ProgramChecker:
    def __init__(self, family: Family) -> None:
        self.family = family
        self.value_ranks = {declaration.name: declaration.arity for declaration in family.inputs}
        self.value_names = self.value_ranks.keys() | collect_assigned_names(family.body)

    def make_proof_environment(self, state: _ProgramState) -> TypeEnvironment:
        suffixes = self.family.run_suffixes
        return state.proof.extend({n + s: self.value_ranks[n] for n in state.assigned for s in suffixes})

    def _assign_names(self, state: _ProgramState, ranks: ValueRanks, span: SourceSpan) -> _ProgramState:
        for name, rank in ranks.items():
            if self.value_ranks.setdefault(name, rank) != rank:
                raise_at(span, f"{name} has {self.value_ranks[name]} indices elsewhere, and {rank} here")
        return replace(state, assigned=state.assigned.union(ranks), live=state.live.union(ranks))

    def _open_indices(
        self, weights: TypeEnvironment, names: Sequence[str], span: SourceSpan
    ) -> TypeEnvironment:
        for name in names:
            if name in self.value_names or name in weights.ranks:
                raise_at(span, f"{name} is in use, so it cannot be an index here")
        return weights.add_scalars(names)

    def _open_ranges(
        self, weights: TypeEnvironment, ranges: Sequence[IndexRange], span: SourceSpan
    ) -> TypeEnvironment:
        weights.check_ranges(ranges)
        return self._open_indices(weights, [bounds.index for bounds in ranges], span)

    def _check_affine(
        self, term: AffineTerm, weights: TypeEnvironment, readable: ValueRanks, neuron_inputs: ValueRanks
    ) -> None:
        """Type-check `term`, which may read the values in `readable`. Its neurons may read those in
        `neuron_inputs`.
        """
        match term:
            case ConstantTerm(node) | ScaledTerm(node):
                weights.check_terms(node)
            case ValueTerm(node):
                if node.name in neuron_inputs and node.name not in readable:
                    reject_node(node, "stands outside the neurons of this layer; carry it by a neuron")
                if node.name not in readable:
                    reject_node(node, "is not held by the newest layer; carry it by a neuron in every layer")
                weights.check_reference(node, readable)
            case NeuronTerm(call, argument):
                arity = weights.function_arities.get(call.name) or BUILTIN_ARITIES[call.name][0]
                if len(call.arguments) != arity or (arity > 1 and call.name != "leaky_relu"):
                    reject_node(call, "has the wrong number of arguments for an activation")
                weights.check_terms(*call.arguments[1:])
                self._check_affine(argument, weights, neuron_inputs, {})
            case RangeSumTerm(bounds):
                weights = self._open_ranges(weights, [bounds], bounds.low.span)
            case PiecewiseTerm(branches):
                weights.check_conditions(branches[-1][1], [condition for _, condition in branches])
            case SumTerm():
                pass
            case _:
                assert_never(term)
        for operand in list_operands(term):
            self._check_affine(operand, weights, readable, neuron_inputs)

    def _get_live_ranks(self, state: _ProgramState) -> dict[str, int]:
        return {name: self.value_ranks[name] for name in state.live}

    def _check_assignment(self, statement: AssignmentStatement, state: _ProgramState) -> _ProgramState:
        ranks = {definition.name: len(definition.ranges) for definition in statement.definitions}
        neurons, live = list_neurons(statement), self._get_live_ranks(state)
        neuron_inputs = live | (ranks if tuple(ranks) == self.family.memory else {})
        for definition in statement.definitions:
            weights = self._open_ranges(state.weights, definition.ranges, statement.span)
            self._check_affine(definition.term, weights, {} if neurons else live, neuron_inputs)
        if statement.is_block:
            if self.family.kind != "resnet" or not state.live.issuperset(ranks):
                raise_at(statement.span, "+= adds to the state of a resnet, and this is none")
            self._check_block(statement, neurons)
        elif neurons:
            state = replace(state, live=frozenset())
        return self._assign_names(state, ranks, statement.span)

    def _check_block(self, statement: AssignmentStatement, neurons: Sequence[NeuronTerm]) -> None:
        for definition in statement.definitions:
            term = definition.term
            while isinstance(term, ScaledTerm):
                term = term.operand
            indices = {bounds.index for bounds in definition.ranges}
            is_single = isinstance(term, NeuronTerm) and len(neurons) == 1 and term.call.name == "relu"
            if not is_single or indices & collect_free_names(neurons[0].call):
                reject_node(definition.node, "is no block: a block adds multiples of one relu to the state")

    def _check_callee(
        self, statement: CallStatement | ResidualCallStatement, weights: TypeEnvironment
    ) -> None:
        callee, kind = statement.callee, "resnet" if self.family.kind == "resnet" else "dense"
        if callee.run_suffixes != ("",) or callee.kind != kind:
            raise_at(
                statement.span, f"{callee.name} must be of the kind {kind} and have one run, to be called"
            )
        for function in statement.arguments.values():
            weights.check_lambda(function)

    def _check_uses(
        self,
        statement: CallStatement | ResidualCallStatement,
        ranges: Sequence[IndexRange],
        state: _ProgramState,
    ) -> None:
        proof = self.make_proof_environment(state).add_scalars(bounds.index for bounds in ranges)
        defaults, *uses = statement.uses  # the defaults are not in the text: they pass on equal names
        for use in uses:
            for name, function in use.items():
                if function != defaults.get(name):
                    proof.check_lambda(function)

    def _check_call(self, statement: CallStatement, state: _ProgramState) -> _ProgramState:
        callee, span = statement.callee, statement.span
        weights = self._open_ranges(state.weights, statement.ranges, span)
        self._check_callee(statement, weights)
        self._check_uses(statement, statement.ranges, state)
        for call_input in statement.inputs:
            inner = self._open_indices(weights, call_input.function.parameters, span)
            self._check_affine(call_input.term, inner, self._get_live_ranks(state), {})
        if statement.ranges and any(output.ranges for output in callee.outputs):
            raise_at(span, f"{callee.name} gives an array, so assign it to a name with no index")
        for name in statement.kept:
            if name not in state.live or name in statement.targets:
                raise_at(span, f"{name} cannot be kept: the newest layer does not hold it, or it is assigned")
        ranks = [len(statement.ranges + output.ranges) for output in callee.outputs]
        state = replace(state, live=frozenset(statement.kept))
        return self._assign_names(state, dict(zip(statement.targets, ranks, strict=True)), span)

    def _check_residual_call(self, statement: ResidualCallStatement, state: _ProgramState) -> None:
        callee, live = statement.callee, self._get_live_ranks(state)
        self._check_callee(statement, state.weights)
        self._check_uses(statement, (), state)
        if not _copies_values(callee.body[-1], _list_state_declarations(callee)):
            raise_at(statement.span, f"{callee.name} must give its state as its output, to be called")
        for part, declaration in zip(statement.state, callee.inputs, strict=True):
            if not declaration.ranges:
                state.weights.check_reference(part, live)
            elif not isinstance(part, Name) or live.get(part.name) != declaration.arity:
                reject_node(part, f"must be an array of the state, with {declaration.arity} indices")

    def _check_loop(self, loop: LoopStatement, state: _ProgramState) -> _ProgramState:
        if not collect_assigned_names(loop.body):
            raise_at(loop.span, f"the loop over {loop.range.index} is empty; indent its body")
        weights = self._open_ranges(state.weights, [loop.range], loop.span)
        head = replace(state, weights=weights, proof=state.proof.add_scalars([loop.range.index]))
        # A loop may run any number of times, so a live value must be so before and after an iteration.
        while not head.live <= (live_after := self.check_body(loop.body, head).live):
            head = replace(head, live=head.live & live_after)
        self.make_proof_environment(head).check_formulas(*loop.invariants)
        return replace(state, live=head.live)

    def check_body(self, body: Sequence[FamilyStatement], state: _ProgramState) -> _ProgramState:
        for statement in body:
            match statement:
                case AssignmentStatement():
                    state = self._check_assignment(statement, state)
                case CallStatement():
                    state = self._check_call(statement, state)
                case ResidualCallStatement():
                    self._check_residual_call(statement, state)
                case LoopStatement():
                    state = self._check_loop(statement, state)
                case HaveStatement(formula):
                    self.make_proof_environment(state).check_formulas(formula)
                case IndexHintStatement():
                    pass  # its terms may name the index of a quantifier, and only the prover reads them
                case _:
                    assert_never(statement)
            if self.family.kind == "resnet":  # once the state has its names, the inputs are dead
                state_names = state.live - {declaration.name for declaration in self.family.inputs}
                state = replace(state, live=state_names or state.live)
        return state


def _list_program_statements(body: Iterable[FamilyStatement]) -> list[FamilyStatement]:
    return [statement for statement in body if not isinstance(statement, HaveStatement | IndexHintStatement)]


def _copies_values(statement: FamilyStatement, sources: Sequence[Declaration]) -> bool:
    """Return whether `statement` assigns exactly the `sources`, in order and over their entire ranges."""
    if not isinstance(statement, AssignmentStatement) or statement.is_block:
        return False
    if len(statement.definitions) != len(sources):
        return False
    for definition, source in zip(statement.definitions, sources, strict=True):
        indices = tuple(Name(bounds.index) for bounds in definition.ranges)
        if definition.node != (Subscript(source.name, indices) if indices else Name(source.name)):
            return False
        if [(r.low, r.high) for r in definition.ranges] != [(r.low, r.high) for r in source.ranges]:
            return False
    return True


def _list_state_declarations(resnet: Family) -> list[Declaration]:
    first = _list_program_statements(resnet.body)[0]
    definitions = first.definitions if isinstance(first, AssignmentStatement) else ()
    return [Declaration(definition.name, ranges=definition.ranges) for definition in definitions]


def _check_resnet_structure(family: Family) -> None:
    first, *others = _list_program_statements(iterate_statements(family.body))
    if not _copies_values(first, family.inputs):
        raise_at(family.outputs[0].node.span, "a resnet begins by naming its state, as in R := x")
    for statement in others:
        if not isinstance(statement, AssignmentStatement) or statement.is_block:
            continue
        if statement is not family.body[-1] or list_neurons(statement):
            raise_at(statement.span, "this is no block: the state of a resnet changes by += alone")


def find_memory_layer(rnn: Family) -> AssignmentStatement | None:
    """Return the top-level statement of `rnn` that assigns exactly its memory."""
    layers = (statement for statement in rnn.body if isinstance(statement, AssignmentStatement))
    return next((s for s in layers if tuple(d.name for d in s.definitions) == rnn.memory), None)


def _check_rnn_structure(family: Family) -> None:
    layer = find_memory_layer(family)
    others = [statement for statement in family.body if statement is not layer]
    if layer is None or collect_assigned_names(others).intersection(family.memory):
        message = "an RNN assigns its memory in one layer, outside every loop, and never again"
        raise_at(family.outputs[0].node.span, message)
    has_distinct_neurons = list_neurons(layer) == [definition.term for definition in layer.definitions]
    for definition in layer.definitions:
        indices = {bounds.index for bounds in definition.ranges}
        if not has_distinct_neurons or not indices <= collect_free_names(definition.node):
            reject_node(definition.node, "is memory, so each entry must be a neuron of its own")


def _declare_names(environment: TypeEnvironment, declarations: Sequence[Declaration]) -> TypeEnvironment:
    for declaration in declarations:
        environment.check_ranges(declaration.ranges)
        for end in (end for bounds in declaration.ranges for end in (bounds.low, bounds.high)):
            # A call passes integer entries only within the range, so the range must not depend on entries.
            if any(environment.ranks[name] for name in collect_free_names(end)):
                reject_node(end, "reads an array, so it cannot stand in the range of one; give it a name")
        if declaration.arguments:
            arities = {**environment.function_arities, declaration.name: declaration.arity}
            environment = replace(environment, function_arities=arities)
        else:
            environment = environment.extend({declaration.name: declaration.arity})
    return environment


def check_types(family: Family) -> None:
    """Raise `BadInput` unless `family` is well typed, and set `family.activations`. Its callees must be
    checked first.
    """
    checker = _ProgramChecker(family)
    rule = "a hypothesis, a weight, an index and a size read only parameters and indices"
    explanations = dict.fromkeys(checker.value_names, f"is a value of the network, and {rule}")
    explanations |= {d.name: f"is a variable of the claims, and {rule}" for d in family.variables}
    parameters = _declare_names(TypeEnvironment({}, {}, explanations), family.parameters)
    advice = {d.name: "is no parameter; write suppose" for d in family.variables + family.list_run_inputs()}
    hypotheses = replace(parameters, explanations=advice, allows_real_quantifiers=True)
    hypotheses.check_formulas(*family.hypotheses, *family.parameter_lemmas)
    parameters.check_terms(*family.sizes.values())
    _declare_names(parameters, family.inputs)
    claims = _declare_names(replace(parameters, explanations={}), family.variables + family.list_run_inputs())
    claims.check_formulas(*family.suppositions)

    if family.kind == "resnet":
        _check_resnet_structure(family)
    proof, inputs = replace(claims, allows_real_quantifiers=True), frozenset(checker.value_ranks)
    state, sequence_ranks = _ProgramState(parameters, proof, inputs, inputs), dict[str, int]()
    if family.token_range:
        _check_rnn_structure(family)
        memory = layer.definitions if (layer := find_memory_layer(family)) else ()
        checker.value_ranks |= {definition.name: len(definition.ranges) for definition in memory}
        for definition in memory + family.outputs:
            sequence_ranks |= {definition.name + s: len(definition.ranges) + 1 for s in family.run_suffixes}
        proof = proof.extend(sequence_ranks)
        token_proof = proof.add_scalars([family.token_range.index])
        token_proof.check_formulas(*family.token_invariants)
        state = _ProgramState(parameters, token_proof, inputs.union(family.memory), inputs)
    state = checker.check_body(family.body, state)
    if family.token_range:
        state = replace(state, proof=proof, assigned=frozenset())
    checker.check_body(family.closing, state)
    final_ranks = checker.make_proof_environment(state).ranks
    claims.extend({name: final_ranks[name] for name in family.list_output_names()}).check_formulas(
        *family.claims.values()
    )
    family.activations = list_activations(family)
