"""Runs a family's program on numbers, and records the state at each loop head. Nothing here is trusted."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from exactnets.trusted.base.errors import SizeLimitExceeded
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.evaluation import (
    ArrayEntries,
    FamilyEvaluator,
    IndexTuple,
    Rational,
    UndefinedTerm,
    Valuation,
)
from exactnets.trusted.vcgen.program import (
    AssignmentStatement,
    CallStatement,
    Declaration,
    Family,
    FamilyStatement,
    IndexRange,
    Lambda,
    LoopStatement,
    ResidualCallStatement,
)
from exactnets.trusted.vcgen.type_checker import find_memory_layer

# The states at the head of each loop, in the order of execution, by the line number of the loop.
type LoopTraces = dict[int, list[Valuation]]

TOKEN_LOOP_KEY = 0  # in `LoopTraces`: the implicit loop over the tokens of an RNN


class BudgetedEvaluator(FamilyEvaluator):
    """Raises `SizeLimitExceeded` before it iterates over more than `remaining_indices` indices in total."""

    remaining_indices = 0

    def iterate_indices(
        self, ranges: Sequence[IndexRange | tree.ForAll | tree.Reduction], valuation: Valuation
    ) -> Iterator[tuple[tuple[int, ...], Valuation]]:
        count = 1
        for bounds in ranges:
            indices = self.evaluate_bounds(bounds, valuation)
            count *= max(indices.stop - indices.start, 0)
        self.remaining_indices -= count
        if self.remaining_indices < 0:
            raise SizeLimitExceeded("the member exceeds the index budget of a trial run")
        return super().iterate_indices(ranges, valuation)


def list_entries(value: object) -> ArrayEntries:
    """Return the entries of an array, or a scalar as the one entry ()."""
    return value if isinstance(value, Mapping) else {(): cast(Rational, value)}


def _unwrap_scalar(entries: ArrayEntries) -> Rational | ArrayEntries:
    return entries.get((), entries)


class FamilyInterpreter:
    """`index_budget` limits the iterations and the array entries of each call of `run_family`."""

    def __init__(self, family: Family, index_budget: int) -> None:
        self.family, self.index_budget, self.evaluator = family, index_budget, BudgetedEvaluator()
        self.work = 0  # the statements that have been run, and their array entries

    def _tabulate_arguments(
        self,
        declarations: Sequence[Declaration],
        functions: Sequence[Lambda],
        caller: Valuation,
        callee: Valuation,
    ) -> None:
        """Add to `callee` the value of each of `declarations`, given by one of `functions` in `caller`."""
        for declaration, definition in zip(declarations, functions, strict=True):
            function = self.evaluator.make_function(definition, caller)
            indices = self.evaluator.iterate_indices(declaration.ranges, callee)
            callee[declaration.name] = (
                function
                if declaration.arguments
                else _unwrap_scalar({key: function(*key) for key, _ in indices})
            )

    def _run_callee(
        self, call: CallStatement | ResidualCallStatement, inputs: Sequence[Lambda], valuation: Valuation
    ) -> list[ArrayEntries]:
        callee = call.callee
        start: Valuation = {}
        functions = [*(call.arguments[parameter.name] for parameter in callee.parameters), *inputs]
        self._tabulate_arguments(callee.parameters + callee.inputs, functions, valuation, start)
        final = self._run_body(callee.body, start, defaultdict(list))
        return [list_entries(final[output.name]) for output in callee.outputs]

    def _run_call(self, call: CallStatement, valuation: Valuation) -> Valuation:
        results: dict[str, dict[IndexTuple, Rational]] = {name: {} for name in call.targets}
        for call_key, inner in self.evaluator.iterate_indices(call.ranges, valuation):
            outputs = self._run_callee(call, [given.function for given in call.inputs], inner)
            for name, entries in zip(call.targets, outputs, strict=True):
                results[name] |= {call_key + key: entry for key, entry in entries.items()}
        for name in call.kept:
            results[name] = {key: max(entry, 0) for key, entry in list_entries(valuation[name]).items()}
        return {name: _unwrap_scalar(entries) for name, entries in results.items()}

    def _run_residual_call(self, call: ResidualCallStatement, valuation: Valuation) -> Valuation:
        inputs = []
        for part, declaration in zip(call.state, call.callee.inputs, strict=True):
            indices = tuple(bounds.index for bounds in declaration.ranges)
            inputs.append(
                Lambda(
                    indices, tree.Subscript(part.name, tuple(map(tree.Name, indices))) if indices else part
                )
            )
        updated = dict(valuation)
        for part, entries in zip(call.state, self._run_callee(call, inputs, valuation), strict=True):
            prefix = tuple(
                self.evaluator.evaluate_term(index, valuation) for index in tree.get_children(part)
            )
            changed = {prefix + key: entry for key, entry in entries.items()}
            updated[part.name] = _unwrap_scalar({**list_entries(updated[part.name]), **changed})
        return updated

    def _run_assignment(self, statement: AssignmentStatement, valuation: Valuation) -> Valuation:
        assigned: Valuation = {}
        for definition in statement.definitions:
            term = self.evaluator.compile_term(definition.node)
            if definition.ranges:
                indices = self.evaluator.iterate_indices(definition.ranges, valuation)
                entries = {cast(IndexTuple, key): term(inner) for key, inner in indices}
            else:
                entries = {(): term(valuation)}
            self.work += len(entries)
            if statement.is_block:
                previous = list_entries(valuation[definition.name])
                if not entries.keys() <= previous.keys():
                    raise UndefinedTerm(f"a block adds to an entry that {definition.name} lacks")
                entries = {key: entry + entries.get(key, 0) for key, entry in previous.items()}
            assigned[definition.name] = _unwrap_scalar(entries)
        return assigned

    def _run_loop(self, loop: LoopStatement, valuation: Valuation, traces: LoopTraces) -> Valuation:
        name, states = loop.range.index, traces[loop.span.line_number]
        states.append(valuation | {name: self.evaluator.evaluate_term(loop.range.low, valuation) - 1})
        for (index,), _ in self.evaluator.iterate_indices([loop.range], valuation):
            states.append(valuation := self._run_body(loop.body, valuation | {name: index}, traces))
        return valuation

    def _run_body(
        self, body: Sequence[FamilyStatement], valuation: Valuation, traces: LoopTraces
    ) -> Valuation:
        for statement in body:
            self.work += 2
            match statement:
                case AssignmentStatement():
                    valuation = valuation | self._run_assignment(statement, valuation)
                case CallStatement():
                    valuation = valuation | self._run_call(statement, valuation)
                case ResidualCallStatement():
                    valuation = self._run_residual_call(statement, valuation)
                case LoopStatement():
                    valuation = self._run_loop(statement, valuation, traces)
        return valuation

    def _run_tokens(self, tokens: IndexRange, start: Valuation, traces: LoopTraces) -> Valuation:
        """Return `start` with an RNN's memory and outputs, as arrays whose first index is the token."""
        family, layer = self.family, find_memory_layer(self.family)
        sequences: dict[str, dict[IndexTuple, Rational]] = {output.name: {} for output in family.outputs}
        memory: Valuation = {}
        for definition in layer.definitions if layer else ():
            keys = [key for key, _ in self.evaluator.iterate_indices(definition.ranges, start)]
            memory[definition.name] = _unwrap_scalar(dict.fromkeys(keys, 0))
            sequences[definition.name] = {(0, *key): 0 for key in keys}
        for (token,), inner in self.evaluator.iterate_indices([tokens], start):
            inputs = {
                d.name: _unwrap_scalar(
                    {k[1:]: z for k, z in list_entries(start[d.name]).items() if k[0] == token}
                )
                for d in family.inputs
            }
            final = self._run_body(family.body, inner | inputs | memory, traces)
            memory = {name: final[name] for name in memory}
            for name, entries in sequences.items():
                entries |= {(token, *key): entry for key, entry in list_entries(final[name]).items()}
        final = start | sequences
        traces[TOKEN_LOOP_KEY] += [
            final | {tokens.index: token}
            for token in range(self.evaluator.evaluate_bounds(tokens, start).stop)
        ]
        return final

    def run_family(self, point: Valuation) -> tuple[Valuation, LoopTraces]:
        """Return `point` with the outputs, and the traces. The name of a value has its run's suffix."""
        family, evaluator = self.family, self.evaluator
        evaluator.remaining_indices, evaluator.index_count = self.index_budget, 0
        shared_names = {d.name for d in family.parameters + family.variables}
        result = dict(point)
        merged: LoopTraces = {}

        def add_suffix(state: Valuation, suffix: str) -> Valuation:
            """An index is also kept under its own name."""
            return state | {
                name + suffix: z for name, z in state.items() if suffix and name not in shared_names
            }

        for suffix in family.run_suffixes:
            start = {name: point[name] for name in shared_names}
            start |= {d.name: point[d.name + suffix] for d in family.inputs}
            traces: LoopTraces = defaultdict(list)
            if family.token_range:
                result |= add_suffix(self._run_tokens(family.token_range, start, traces), suffix)
            else:
                final = self._run_body(family.body, start, traces)
                result |= {output.name + suffix: final[output.name] for output in family.outputs}
            for key, states in traces.items():
                earlier = merged.get(key, [point] * len(states))
                merged[key] = [
                    old | add_suffix(new, suffix) for old, new in zip(earlier, states, strict=True)
                ]
        return result, merged
