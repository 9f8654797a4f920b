"""A family's member as a `Network`, and its loop invariants as claims about that network's layers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from math import lcm

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentCell, RecurrentNetwork
from exactnets.trusted.networks.residual import ResidualBlock, ResidualNetwork
from exactnets.trusted.specification.problem import make_indexed_names
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.vcgen.evaluation import FamilyEvaluator, Valuation
from exactnets.trusted.vcgen.member import (
    MAX_MEMBER_WEIGHTS,
    FamilyMember,
    MemberBuilder,
    MemberNeuron,
    ValueRows,
    WeightRow,
)
from exactnets.trusted.vcgen.program import Family, FamilyStatement, Lambda, LoopStatement
from exactnets.trusted.vcgen.shapes import get_input_shapes
from exactnets.trusted.vcgen.sizes import SizeAnalysis, add_terms, sum_over_context
from exactnets.trusted.vcgen.symbolic_rows import RowAnalysis
from exactnets.trusted.vcgen.symbols import NameBinding, SymbolScope, make_number
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import FamilyPoint, parse_point
from exactnets.trusted.vcgen.weight_bounds import count_weights_in_row, split_row_cases

from .construction import Construction
from .size_limits import check_network_size
from .specialization import specialize_formula


def _to_form(row: WeightRow) -> AffineForm:
    denominator = lcm(*[weight.denominator for weight in row.values()])
    return AffineForm(
        {key: w.numerator * (denominator // w.denominator) for key, w in row.items()}, denominator
    )


def _select_activation(neuron: MemberNeuron, point: FamilyPoint) -> Activation:
    """A function that was given as a parameter must be one of the activations that a network file has."""
    if isinstance(neuron.activation, str):
        return Activation(neuron.activation, *map(Fraction, neuron.slope))
    for name, function in point.functions.items():
        match function.body:
            case _ if point.valuation[name] is not neuron.activation:
                pass
            case tree.Call("relu" | "step" | "floor" | "leaky_relu" as activation, (tree.Name(), *slope)):
                if not tree.collect_free_names(*slope):
                    return Activation(
                        activation, *(Fraction(FamilyEvaluator().evaluate_term(s, {})) for s in slope)
                    )
    raise BadInput(
        "a network's activation must be given as relu(u), leaky_relu(u, alpha), step(u) or floor(u)"
    )


def convert_to_network(member: FamilyMember, point: FamilyPoint) -> Network:
    """Return `member`, which was built at `point`, as a network of its family's kind."""
    kind, layers = member.family.kind, member.layers
    input_count, outputs = (
        len(member.input_keys),
        [row for rows in member.outputs.values() for row in rows.values()],
    )
    if not input_count or not outputs:
        raise BadInput(
            f"the member has {input_count} inputs and {len(outputs)} outputs; a network needs one of each"
        )
    sizes = [input_count] + [input_count if kind == "resnet" else len(layer) for layer in layers]
    output_map = AffineMap(sizes[-1], tuple(map(_to_form, outputs)))
    if kind == "resnet":
        directions = [
            tuple(Fraction(n.direction.get(k + 1, 0)) for k in range(input_count)) for (n,) in layers
        ]
        blocks = [ResidualBlock(_to_form(n.row), v) for (n,), v in zip(layers, directions, strict=True)]
        return ResidualNetwork(blocks, output_map)
    activations = [[_select_activation(neuron, point) for neuron in layer] for layer in layers]
    if kind == "dense":
        maps = [
            AffineMap(size, tuple(_to_form(n.row) for n in layer))
            for size, layer in zip(sizes, layers, strict=False)
        ]
        return DenseNetwork([*maps, output_map], activations)
    if len(distinct := {activation for layer in activations for activation in layer}) != 1:
        raise BadInput(f"a recurrent network has one activation, but the member has {len(distinct)}")
    return RecurrentNetwork(
        "rnn", list(map(_make_cell, sizes, layers, strict=False)), output_map, distinct.pop()
    )


def _make_cell(input_count: int, layer: Sequence[MemberNeuron]) -> RecurrentCell:
    drive = tuple(_to_form({key: w for key, w in neuron.row.items() if key >= 0}) for neuron in layer)
    recurrence = tuple(_to_form({-key: w for key, w in neuron.row.items() if key < 0}) for neuron in layer)
    has_recurrence = any(form.row for form in recurrence)
    return RecurrentCell(
        AffineMap(input_count, drive), AffineMap(len(layer), recurrence) if has_recurrence else None
    )


def _bind_parameters(family: Family) -> SymbolScope:
    """Return the scope in which each parameter of `family` resolves to itself."""
    bindings = {}
    for parameter in family.parameters:
        names = tuple(f"_{position}" for position in range(parameter.arity))
        reference_type = tree.Call if parameter.arguments else tree.Subscript
        reference = (
            reference_type(parameter.name, tuple(map(tree.Name, names)))
            if names
            else tree.Name(parameter.name)
        )
        bindings[parameter.name] = NameBinding(Lambda(names, reference))
    return SymbolScope(bindings)


def count_member_neurons(family: Family, valuation: Valuation) -> int:
    """Return an upper bound on the neurons of the member at `valuation`, without building it."""
    scope = _bind_parameters(family)
    size = SizeAnalysis().measure_body(family.body, scope, get_input_shapes(family, scope))
    return int(FamilyEvaluator().evaluate_term(size.neuron_count, valuation))


def _estimate_weight_count(family: Family, valuation: Valuation, neuron_count: int) -> int:
    """Return the number of weights and biases in the member's rows, as the `weights` claim counts them.

    It is too low for a row that a loop computes without a layer, and the builder counts those.
    """
    evaluator, analysis = FamilyEvaluator(), RowAnalysis(family)
    input_count = sum(
        evaluator.evaluate_term(sum_over_context(declaration.ranges, make_number(1)), valuation)
        for declaration in family.inputs
    )
    # Composed affine maps read a neuron many times, for one weight.
    max_row_length = make_number(input_count + neuron_count + 1)
    counts = [
        sum_over_context(context, tree.Call("min", (count_weights_in_row(term), max_row_length)))
        for row in analysis.collect_rows(_bind_parameters(family))
        for context, term in split_row_cases(row, analysis.source_names)
    ]
    return int(evaluator.evaluate_term(add_terms(counts), valuation))


def check_member_size(family: Family, valuation: Valuation) -> None:
    """Refuse a member that has too many neurons or weights, before any of it is built."""
    check_network_size(neuron_count := count_member_neurons(family, valuation), 0)
    weight_count = 0
    with suppress(BadInput):  # the analysis has limits of its own, and the builder counts again
        weight_count = _estimate_weight_count(family, valuation, neuron_count)
    check_limit(weight_count, MAX_MEMBER_WEIGHTS, "weights in a member")


def build_member_network(family: Family, point: FamilyPoint) -> Network:
    check_member_size(family, point.valuation)
    return convert_to_network(MemberBuilder(family).build_member(point.valuation), point)


def _format_row(row: WeightRow, names: Sequence[str]) -> tree.Node:
    terms = [
        tree.Product((make_number(w), tree.Name(names[k - 1]))) if k else make_number(w)
        for k, w in row.items()
    ]
    return tree.Sum(tuple(terms)) if terms else make_number(0)


@dataclass
class _InvariantRecorder(MemberBuilder):
    """Records the invariants of the outermost loops after each iteration, unless they read a variable."""

    invariants: list[str] = field(default_factory=list)
    input_values: ValueRows = field(default_factory=dict)

    def run_body(self, body: Sequence[FamilyStatement], valuation: Valuation, values: ValueRows) -> ValueRows:
        if body is self.family.body:
            self.input_values = values
        values = super().run_body(body, valuation, values)
        loops = (statement for statement in self.family.body if isinstance(statement, LoopStatement))
        if loop := next((loop for loop in loops if loop.body is body), None):
            self._record_invariants(loop, valuation, values)
        return values

    def _record_invariants(self, loop: LoopStatement, valuation: Valuation, values: ValueRows) -> None:
        input_names = make_indexed_names("x", sum(map(len, self.input_values.values())))
        neuron_names = (
            [f"h{self.depth}_{k + 1}" for k in range(len(self.layers[-1]))] if self.layers else input_names
        )
        terms: dict[str, Mapping[tuple[int | Fraction, ...], tree.Node]] = {}
        for rows_by_name, names in ((values, neuron_names), (self.input_values, input_names)):
            terms |= {
                name: {k: _format_row(row, names) for k, row in rows.items()}
                for name, rows in rows_by_name.items()
            }
        readable = [
            f for f in loop.invariants if tree.collect_free_names(f) <= terms.keys() | valuation.keys()
        ]
        if readable:
            self.invariants.append(
                format_node(specialize_formula(tree.And(tuple(readable)), valuation, terms))
            )


def build_member_construction(text: str, /, **parameters: object) -> Construction:
    """Return the member of the last family of `text`, which is dense, with the invariants of its layers."""
    *_, family = parse_families(text).values()
    point, builder = parse_point(family, parameters, parameters_only=True), _InvariantRecorder(family)
    network = convert_to_network(builder.build_member(point.valuation), point)
    return Construction(network, invariants=builder.invariants)
