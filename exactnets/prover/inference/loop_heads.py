"""The points of a family at which an invariant holds, and what the text says about the state there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from exactnets.prover.families.interpreter import TOKEN_LOOP_KEY
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Name, Node
from exactnets.trusted.vcgen.program import (
    AssignmentStatement,
    CallStatement,
    Family,
    FamilyStatement,
    IndexRange,
    Lambda,
    LoopStatement,
    ResidualCallStatement,
    collect_assigned_names,
    iterate_statements,
)
from exactnets.trusted.vcgen.symbols import add_offset
from exactnets.trusted.vcgen.type_checker import find_memory_layer

from .rewriting import count_nodes, substitute_values

MAX_DEFINITION_NODES = 150

# Stands for a value that no term over the loop head's state expresses. No invariant can read it.
_UNKNOWN_VALUE = Name("_unknown")

type ValueRanges = Mapping[str, tuple[IndexRange, ...]]


@dataclass(frozen=True)
class StateValue:
    """A value that a loop changes. `entry` reads it, at the indices of `ranges` if it is an array."""

    name: str
    ranges: tuple[IndexRange, ...]
    entry: Lambda


@dataclass(frozen=True)
class LoopHead:
    """A loop, or the implicit loop over an RNN's tokens. `key` identifies it in `LoopTraces`.

    Value names have their run's suffix. `body_terms` are the body's right-hand sides and call arguments, in
    terms of the state before the iteration. `outputs` gives the family's outputs in terms of the state after
    the loop.
    """

    key: int
    range: IndexRange
    last_line_number: int
    state: tuple[StateValue, ...]
    constants: ValueRanges  # the inputs, outer indices and earlier values, which the loop does not change
    body_terms: tuple[Node, ...]
    outputs: Mapping[str, Lambda]
    outer_indices: Sequence[str] = ()


def _make_reference(name: str, rank: int, *prefix: Node) -> Lambda:
    parameters = tuple(f"_{position}" for position in range(rank))
    indices = (*prefix, *map(Name, parameters))
    return Lambda(parameters, tree.Subscript(name, indices) if indices else Name(name))


def _collect_ranges(statement: FamilyStatement) -> ValueRanges:
    """Return the ranges of the values that `statement` assigns. A block changes no range."""
    match statement:
        case AssignmentStatement(definitions, False):
            return {definition.name: definition.ranges for definition in definitions}
        case CallStatement(targets, ranges, callee, arguments=arguments):
            return {
                name: ranges
                + tuple(
                    IndexRange(
                        r.index, substitute_values(r.low, arguments), substitute_values(r.high, arguments)
                    )
                    for r in output.ranges
                )
                for name, output in zip(targets, callee.outputs, strict=True)
            }
    return {}


def _execute_symbolically(
    body: Sequence[FamilyStatement], definitions: Mapping[str, Lambda]
) -> tuple[dict[str, Lambda], list[Node]]:
    """Return the definition of each value after `body`, and the terms that `body` evaluates."""
    values, terms = dict(definitions), list[Node]()
    for statement in body:
        if isinstance(statement, AssignmentStatement):
            assigned = {}
            for definition in statement.definitions:
                indices, node = tuple(bounds.index for bounds in definition.ranges), definition.node
                terms.append(substitute_values(node, values))
                if statement.is_block:
                    previous = Lambda(indices, _make_reference(definition.name, 0, *map(Name, indices)).body)
                    node = tree.Sum((previous.body, node))
                node = substitute_values(node, values)
                is_small = count_nodes(node) <= MAX_DEFINITION_NODES
                assigned[definition.name] = Lambda(indices, node if is_small else _UNKNOWN_VALUE)
            values |= assigned
            continue
        if isinstance(statement, LoopStatement):
            terms += _execute_symbolically(statement.body, values)[1]
        elif isinstance(statement, CallStatement | ResidualCallStatement):
            terms += [function.body for function in statement.arguments.values()]
        for name in collect_assigned_names([statement]):
            values[name] = Lambda(values[name].parameters if name in values else (), _UNKNOWN_VALUE)
    return values, terms


def _make_loop_head(
    family: Family,
    loop: LoopStatement,
    ranges: ValueRanges,
    indices: Sequence[str],
    rest: Sequence[FamilyStatement],
) -> LoopHead:
    """`ranges` has the values that are assigned before `loop`, and `rest` the statements after it."""
    changed, final_ranges = collect_assigned_names(loop.body), dict(ranges)
    for statement in iterate_statements(loop.body):
        final_ranges |= _collect_ranges(statement)
    state, body_terms, outputs = list[StateValue](), list[Node](), dict[str, Lambda]()
    constants: dict[str, tuple[IndexRange, ...]] = dict.fromkeys(indices, ())
    for suffix in family.run_suffixes:
        references = {name: _make_reference(name + suffix, len(ranges[name])) for name in ranges}
        state += [StateValue(n + suffix, final_ranges[n], references[n]) for n in ranges if n in changed]
        constants |= {name + suffix: ranges[name] for name in ranges if name not in changed}
        body_terms += _execute_symbolically(loop.body, references)[1]
        final, _ = _execute_symbolically(rest, references)
        outputs |= {output.name + suffix: final[output.name] for output in family.outputs}
    return LoopHead(
        loop.span.line_number,
        loop.range,
        loop.last_line_number,
        tuple(state),
        constants,
        tuple(body_terms),
        outputs,
        indices,
    )


def _make_token_head(family: Family, tokens: IndexRange) -> LoopHead:
    layer, token = find_memory_layer(family), Name(tokens.index)
    previous_token = add_offset(token, -1)
    memory = layer.definitions if layer else ()
    state, body_terms = list[StateValue](), list[Node]()
    for suffix in family.run_suffixes:
        for definition in memory + family.outputs:
            entry = _make_reference(definition.name + suffix, len(definition.ranges), token)
            state.append(StateValue(definition.name + suffix, definition.ranges, entry))
        references = {d.name: _make_reference(d.name + suffix, d.arity, token) for d in family.inputs}
        references |= {
            d.name: _make_reference(d.name + suffix, len(d.ranges), previous_token) for d in memory
        }
        body_terms += _execute_symbolically(family.body, references)[1]
    constants = {declaration.name: declaration.ranges for declaration in family.list_run_inputs()}
    output_statement = family.body[-1]
    line_number = (
        output_statement.span.line_number if isinstance(output_statement, AssignmentStatement) else 0
    )
    return LoopHead(TOKEN_LOOP_KEY, tokens, line_number, tuple(state), constants, tuple(body_terms), {})


def _iterate_heads(
    family: Family,
    body: Sequence[FamilyStatement],
    ranges: ValueRanges,
    indices: Sequence[str],
    rest: Sequence[FamilyStatement],
) -> Iterator[LoopHead]:
    for position, statement in enumerate(body):
        if isinstance(statement, LoopStatement):
            following = [*body[position + 1 :], *rest]
            yield from _iterate_heads(
                family, statement.body, ranges, [*indices, statement.range.index], following
            )
            yield _make_loop_head(family, statement, ranges, indices, following)
        ranges = {**ranges, **_collect_ranges(statement)}


def list_loop_heads(family: Family) -> list[LoopHead]:
    """Return the head of each loop of `family`. An inner loop comes before the loop that contains it."""
    tokens, inputs = (
        family.token_range,
        {declaration.name: declaration.ranges for declaration in family.inputs},
    )
    heads = list(_iterate_heads(family, family.body, inputs, [tokens.index] if tokens else [], ()))
    return heads + ([_make_token_head(family, tokens)] if tokens else [])
