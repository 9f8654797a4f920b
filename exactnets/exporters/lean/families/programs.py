"""A family's program as a Lean function from its parameters and inputs to its outputs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from exactnets.exporters.lean.names import format_identifier
from exactnets.exporters.lean.terms import LeanUnsupportedError
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.affine_terms import list_neurons
from exactnets.trusted.vcgen.program import (
    AssignmentStatement,
    CallStatement,
    Declaration,
    Family,
    FamilyStatement,
    Lambda,
    LoopStatement,
    ResidualCallStatement,
    ValueDefinition,
    collect_assigned_names,
)
from exactnets.trusted.vcgen.shapes import ValueShapes, get_input_shapes, infer_shapes, make_callee_scope
from exactnets.trusted.vcgen.symbols import (
    TRUE,
    NameBinding,
    SymbolScope,
    apply_lambda,
    conjoin_formulas,
    make_membership,
    make_number,
    make_piecewise,
)

from .printer import (
    SOURCE_PRINTER,
    NodePrinter,
    format_projection,
    format_tuple,
    format_tuple_type,
    format_type,
)

FIELD = "{K : Type} [OrderedField K]"


class LoopBody(NamedTuple):
    """`text` is a Lean function of the index and of the state, which holds the values `names`."""

    names: list[str]
    state_type: str
    text: str


def get_lean_name(family: Family) -> str:
    return re.sub(r"[^A-Za-z0-9]", "_", family.name)


def format_member_name(family: Family) -> str:
    return f"Member.{format_identifier(get_lean_name(family))}"


def format_binders(declarations: Iterable[Declaration]) -> list[str]:
    return [f"({format_identifier(d.name)} : {format_type(d.arity)})" for d in declarations]


def make_entry(name: str, arity: int) -> Lambda:
    """Return the scalar or the array `name`, as a function of its indices."""
    indices = tuple(f"_{position}" for position in range(arity))
    return Lambda(
        indices, tree.Subscript(name, tuple(map(tree.Name, indices))) if indices else tree.Name(name)
    )


def compute_depth(body: Sequence[FamilyStatement], scope: SymbolScope) -> tree.Node:
    """Return the number of layers that `body` runs, summed as checker/Realization.lean sums it."""
    terms = [make_number(0)]
    for statement in body:
        match statement:
            case AssignmentStatement() if list_neurons(statement):
                terms.append(make_number(1))
            case LoopStatement():
                inner, (bounds,) = scope.open_ranges([statement.range])
                depth = compute_depth(statement.body, inner)
                terms.append(tree.Reduction("sum", bounds.index, bounds.low, bounds.high, depth))
            case CallStatement() | ResidualCallStatement():
                terms.append(compute_call_depth(statement, scope))
    return tree.Sum(tuple(terms))


def compute_call_depth(call: CallStatement | ResidualCallStatement, scope: SymbolScope) -> tree.Node:
    inner, ranges = scope.open_ranges(call.ranges if isinstance(call, CallStatement) else ())
    depth = compute_depth(call.callee.body, make_callee_scope(call, inner))
    if not tree.collect_free_names(depth).isdisjoint(bounds.index for bounds in ranges):
        raise LeanUnsupportedError(
            f"the depth of the calls of {call.callee.name} side by side reads their index"
        )
    return depth


def format_call(callee: Family, arguments: Sequence[Lambda], printer: NodePrinter) -> str:
    return " ".join([format_member_name(callee), *map(printer.format_lambda, arguments)])


def format_binding(names: Sequence[str], arities: Sequence[int], value: str) -> str:
    value_type = format_type(arities[0]) if len(names) == 1 else format_tuple_type(arities)
    return f"let {format_tuple(map(format_identifier, names))} : {value_type} := {value}"


class ProgramPrinter:
    """Prints the program of `family`. `loops` holds the body of each loop, by the id of its statement."""

    def __init__(self, family: Family) -> None:
        self.family, self.loops = family, dict[int, LoopBody]()
        scope = SymbolScope({d.name: NameBinding(make_entry(d.name, d.arity)) for d in family.parameters})
        self._lines = list(self._print_body(family.body, scope, get_input_shapes(family, scope)))

    def format_definition(self) -> str:
        family, arities = self.family, [len(output.ranges) for output in self.family.outputs]
        binders = " ".join([FIELD, *format_binders(family.parameters + family.inputs)])
        head = f"noncomputable def {format_member_name(family)} {binders} : {format_tuple_type(arities)} :="
        return "\n  ".join(
            [head, *self._lines, format_tuple(format_identifier(output.name) for output in family.outputs)]
        )

    def _define_value(
        self, definition: ValueDefinition, is_block: bool, scope: SymbolScope, shapes: ValueShapes
    ) -> Lambda:
        indices, value = tuple(bounds.index for bounds in definition.ranges), definition.node
        if not is_block:
            return Lambda(indices, value)
        if indices and scope.resolve_bounds(definition.ranges) != shapes[definition.name]:
            is_inside = conjoin_formulas(
                make_membership(tree.Name(r.index), r.low, r.high) for r in definition.ranges
            )
            value = make_piecewise((value, is_inside), (make_number(0), TRUE))
        previous = apply_lambda(make_entry(definition.name, len(indices)), list(map(tree.Name, indices)))
        return Lambda(indices, tree.Sum((previous, value)))

    def _print_assignment(
        self, statement: AssignmentStatement, scope: SymbolScope, shapes: ValueShapes
    ) -> Iterator[str]:
        values = {
            d.name: self._define_value(d, statement.is_block, scope, shapes) for d in statement.definitions
        }
        names, arities = list(values), [len(value.parameters) for value in values.values()]
        texts = [
            SOURCE_PRINTER.format_lambda(value)
            if value.parameters
            else SOURCE_PRINTER.format_node(value.body)
            for value in values.values()
        ]
        if any(
            tree.collect_free_names(values[name].body).intersection(names[:k]) for k, name in enumerate(names)
        ):
            yield format_binding(names, arities, format_tuple(texts))
        else:
            yield from (
                format_binding([n], [arity], text)
                for n, arity, text in zip(names, arities, texts, strict=True)
            )

    def _print_call(self, call: CallStatement, scope: SymbolScope, shapes: ValueShapes) -> Iterator[str]:
        arguments = [call.arguments[d.name] for d in call.callee.parameters] + [
            i.function for i in call.inputs
        ]
        value = format_call(call.callee, arguments, SOURCE_PRINTER)
        arities = [len(call.ranges) + len(output.ranges) for output in call.callee.outputs]
        if call.ranges:
            binders = " ".join(format_identifier(bounds.index) for bounds in call.ranges)
            projections = (format_projection(f"({value})", k, len(arities)) for k in range(len(arities)))
            value = format_tuple(f"fun {binders} : K => {projection}" for projection in projections)
        yield format_binding(call.targets, arities, value)
        for name in call.kept:
            depth = SOURCE_PRINTER.format_arguments(compute_call_depth(call, scope))
            yield format_binding(
                [name],
                [len(shapes[name])],
                format_kept_value(depth, format_identifier(name), len(shapes[name])),
            )

    def _print_residual_call(
        self, call: ResidualCallStatement, scope: SymbolScope, shapes: ValueShapes
    ) -> Iterator[str]:
        callee_scope, arities = make_callee_scope(call, scope), [d.arity for d in call.callee.inputs]
        inputs = [Lambda((), part) for part in call.state]
        value = format_call(
            call.callee, [call.arguments[d.name] for d in call.callee.parameters] + inputs, SOURCE_PRINTER
        )
        names, merges = [], []
        for part, declaration in zip(call.state, call.callee.inputs, strict=True):
            bounds = callee_scope.resolve_bounds(declaration.ranges)
            names.append(part.name if shapes[part.name] == bounds else f"updated {part.name}")
            if shapes[part.name] != bounds:  # the other entries of the state stay
                changed = bounds or tuple((index, index) for index in tree.get_children(part))
                old, new = make_entry(part.name, len(changed)), make_entry(names[-1], len(bounds))
                is_changed = conjoin_formulas(
                    make_membership(tree.Name(index), *ends)
                    for index, ends in zip(old.parameters, changed, strict=True)
                )
                merged = Lambda(old.parameters, make_piecewise((new.body, is_changed), (old.body, TRUE)))
                merges.append(
                    format_binding([part.name], [len(changed)], SOURCE_PRINTER.format_lambda(merged))
                )
        yield format_binding(names, arities, value)
        yield from merges

    def _print_loop(self, loop: LoopStatement, scope: SymbolScope, shapes: ValueShapes) -> Iterator[str]:
        names, index = sorted(collect_assigned_names(loop.body) & shapes.keys()), loop.range.index
        arities, state = [len(shapes[name]) for name in names], format_tuple(map(format_identifier, names))
        body = self._print_body(loop.body, scope.bind_term(index, tree.Name(index)), shapes)
        lines = [f"fun {format_identifier(index)} {state} =>", *(f"  {line}" for line in [*body, state])]
        self.loops[id(loop)] = LoopBody(names, format_tuple_type(arities), "\n".join(lines))
        ends = SOURCE_PRINTER.format_arguments(loop.range.low, loop.range.high)
        yield format_binding(names, arities, f"loop (K := K) {ends} {state} {lines[0]}")
        yield from lines[1:]

    def _print_body(
        self, body: Sequence[FamilyStatement], scope: SymbolScope, shapes: ValueShapes
    ) -> Iterator[str]:
        for statement in body:
            match statement:
                case AssignmentStatement():
                    yield from self._print_assignment(statement, scope, shapes)
                case CallStatement():
                    yield from self._print_call(statement, scope, shapes)
                case ResidualCallStatement():
                    yield from self._print_residual_call(statement, scope, shapes)
                case LoopStatement():
                    yield from self._print_loop(statement, scope, shapes)
            shapes = infer_shapes([statement], scope, shapes)


def format_kept_value(depth: str, value: str, arity: int) -> str:
    indices = " ".join(f"j{position}''" for position in range(arity))
    return f"fun {indices} : K => keep {depth} ({value} {indices})" if arity else f"keep {depth} {value}"
