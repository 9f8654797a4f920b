"""Numbers for a family's parameters, variables and inputs, as a user or a certificate gives them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.rationals import abbreviate_rational, parse_rational
from exactnets.trusted.base.validators import MAX_ITEMS, check_length, expect_list, parse_object, parse_string
from exactnets.trusted.syntax.tree import (
    And,
    Comparison,
    ForAllReal,
    Name,
    Node,
    iterate_nodes,
    split_conjuncts,
)

from .conditions import ConditionKind, VerificationCondition
from .evaluation import (
    ArrayEntries,
    FamilyEvaluator,
    IndexTuple,
    Rational,
    RealFunction,
    UndefinedTerm,
    Valuation,
)
from .line_parser import parse_formula
from .names import NameTable
from .program import Declaration, Family, Lambda, describe_node, reject_node
from .symbols import (
    TRUE,
    NameBinding,
    SymbolScope,
    SymbolTable,
    conjoin_formulas,
    make_number,
    make_piecewise,
)
from .type_environment import TypeEnvironment


@dataclass
class FamilyPoint:
    """`valuation` satisfies the family's hypotheses, except that those in `unchecked` need a proof."""

    valuation: Valuation = field(default_factory=dict)
    functions: dict[str, Lambda] = field(default_factory=dict)
    unchecked: list[Node] = field(default_factory=list)


def _parse_entries(
    value: object, ranges: Sequence[range], is_integer: bool, location: str
) -> Iterator[tuple[IndexTuple, Rational]]:
    if not ranges:
        number = parse_rational(value, location)
        if is_integer and number.denominator != 1:
            raise BadInput(f"{location} must be an integer, but is {quote_value(value)}")
        yield (), number.numerator if number.denominator == 1 else number
        return
    indices, items = ranges[0], expect_list(lambda item, _: item, 0)(value, location)
    length = max(indices.stop - indices.start, 0)
    check_limit(length, MAX_ITEMS, f"{location}: entries in an array")
    reason = (
        f"one for each of {abbreviate_rational(indices.start)} .. {abbreviate_rational(indices.stop - 1)}"
    )
    check_length(items, length, location, reason)
    for index, item in zip(indices, items, strict=True):
        for rest, entry in _parse_entries(
            item, ranges[1:], is_integer, f"{location}[{abbreviate_rational(index)}]"
        ):
            yield (index, *rest), entry


def _parse_function(value: object, declaration: Declaration) -> Lambda:
    """Parse `value` as an expression that reads only the arguments of the function `declaration`."""
    try:
        body = NameTable().expand_node(parse_formula(parse_string(value, "the expression")))
        function = Lambda(declaration.arguments, body)
        TypeEnvironment({}, {}, {}).check_lambda(function)
    except BadInput as error:
        raise error.with_location(declaration.name) from None
    return function


def _compile_function(name: str, function: Lambda) -> RealFunction:
    """Return `function` as a callable. A function parameter must be total, so an undefined value raises
    `BadInput`.

    `UndefinedTerm` would count as a refutation of the family.
    """
    evaluate = FamilyEvaluator().make_function(function, {})

    def apply_function(*arguments: Rational) -> Rational:
        try:
            return evaluate(*arguments)
        except UndefinedTerm as error:
            raise BadInput(f"the function {name} must have a value everywhere, but {error}") from None

    return apply_function


def _extend_point(
    point: FamilyPoint,
    declarations: Sequence[Declaration],
    formulas: Sequence[Node],
    data: Mapping[str, object],
) -> None:
    evaluator, valuation = FamilyEvaluator(), point.valuation
    for declaration in declarations:
        name = declaration.name
        if declaration.arguments:
            point.functions[name] = _parse_function(data[name], declaration)
            valuation[name] = _compile_function(name, point.functions[name])
            continue
        ranges = [evaluator.evaluate_bounds(bounds, valuation) for bounds in declaration.ranges]
        entries = dict(_parse_entries(data[name], ranges, declaration.is_integer, name))
        valuation[name] = entries if ranges else entries[()]
    for formula in split_conjuncts(And(tuple(formulas))):
        if any(isinstance(node, ForAllReal) for node in iterate_nodes(formula)):
            point.unchecked.append(formula)
        elif not evaluator.evaluate_formula(formula, valuation):
            reject_node(formula, "does not hold of these numbers")


def parse_point(family: Family, value: object, parameters_only: bool = False) -> FamilyPoint:
    """Parse numbers that satisfy what `family` assumes and, unless `parameters_only`, what it supposes.

    An array is a list, or a list of lists. A function is the text of an expression in its arguments.
    """
    others = [] if parameters_only else family.variables + family.list_run_inputs()
    names = [declaration.name for declaration in family.parameters + others]
    data, point = parse_object(value, f"the numbers for {family.name}", names), FamilyPoint()
    _extend_point(point, family.parameters, family.hypotheses, data)
    _extend_point(point, others, [] if parameters_only else family.suppositions, data)
    return point


def make_array_lambda(entries: ArrayEntries, arity: int) -> Lambda:
    """Return the resolved term that has the `entries`, and is 0 elsewhere."""
    parameters = tuple(f"_{position}" for position in range(arity))
    branches = []
    for key, entry in entries.items():
        is_key = (
            Comparison("=", Name(name), make_number(k)) for name, k in zip(parameters, key, strict=True)
        )
        branches.append((make_number(entry), conjoin_formulas(is_key)))
    return Lambda(parameters, make_piecewise(*branches, (make_number(0), TRUE)))


def list_unchecked_conditions(family: Family, point: FamilyPoint) -> list[VerificationCondition]:
    """Return the conditions which show that `point` satisfies the hypotheses that range over all reals."""
    if not point.unchecked:
        return []
    bindings = {}
    for parameter in family.parameters:
        value = point.valuation[parameter.name]
        if parameter.arguments:
            function = SymbolScope().resolve_lambda(point.functions[parameter.name])
        elif isinstance(value, Mapping):
            function = make_array_lambda(value, parameter.arity)
        else:
            function = Lambda((), make_number(cast(Rational, value)))
        bindings[parameter.name] = NameBinding(function)
    scope, symbols = SymbolScope(bindings), SymbolTable()
    names = [
        f"{family.name}: the given function satisfies {describe_node(formula)}" for formula in point.unchecked
    ]
    return [
        VerificationCondition(name, ConditionKind.LEMMA, scope.resolve_node(formula), (), (), symbols, scope)
        for name, formula in zip(names, point.unchecked, strict=True)
    ]
