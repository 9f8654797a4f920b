"""A family's member: the network that its program builds at given parameters."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, assert_never, cast

from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.kernel.circuit import MAX_GATES
from exactnets.trusted.syntax import tree

from .affine_terms import ACTIVATIONS, list_neurons
from .evaluation import (
    TOTAL_FUNCTIONS,
    ArrayEntries,
    FamilyEvaluator,
    IndexTuple,
    Rational,
    RealFunction,
    UndefinedTerm,
    Valuation,
)
from .program import (
    AffineTerm,
    AssignmentStatement,
    CallStatement,
    ConstantTerm,
    Family,
    FamilyStatement,
    HaveStatement,
    IndexHintStatement,
    LoopStatement,
    NeuronTerm,
    PiecewiseTerm,
    RangeSumTerm,
    ResidualCallStatement,
    ScaledTerm,
    SizeKind,
    SumTerm,
    ValueTerm,
    raise_at,
)
from .type_checker import find_memory_layer

MAX_MEMBER_WEIGHTS = 10_000_000

# An affine combination with no zero. Key 0 is the bias, and key n is neuron n of the previous layer, or entry
# n of a ResNet's state. In an RNN, key -n is neuron n of the row's own layer, at the previous token.
type WeightRow = dict[int, Rational]
# The rows of each value, by its indices. A scalar has the one index tuple ().
type ValueRows = Mapping[str, Mapping[IndexTuple, WeightRow]]
# Adds `scale` times a term to a row: (valuation, values, scale, row).
type RowWriter = Callable[[Valuation, ValueRows, Rational, WeightRow], None]


class MemberNeuron(NamedTuple):
    """`activation` is a built-in name, or a function that was given as a parameter.

    In a ResNet the neuron is a block, which adds its value times `direction` to the state.
    """

    row: WeightRow
    activation: str | RealFunction = "relu"
    slope: tuple[Rational, ...] = ()
    direction: Mapping[int, Rational] = {}

    def apply_activation(self, z: Rational) -> Rational:
        function = TOTAL_FUNCTIONS[self.activation] if isinstance(self.activation, str) else self.activation
        return function(z, *self.slope)


@dataclass
class FamilyMember:
    """The network of `family`, with no empty layer. Its inputs are `input_keys`, numbered from 1."""

    family: Family
    input_keys: list[tuple[str, IndexTuple]]
    layers: list[list[MemberNeuron]]
    outputs: ValueRows

    def measure_size(self, kind: SizeKind) -> Rational:
        if kind is SizeKind.DEPTH:
            return len(self.layers)
        if kind is SizeKind.WIDTH:
            return max(map(len, self.layers), default=0)
        if kind is SizeKind.NEURONS:
            return sum(map(len, self.layers))
        rows = [row for layer in self.layers for neuron in layer for row in (neuron.row, neuron.direction)]
        rows += [row for entries in self.outputs.values() for row in entries.values()]
        if kind is SizeKind.WEIGHTS:
            return sum(map(len, rows))
        return max((max(weight, -weight) for row in rows for weight in row.values()), default=0)

    def evaluate_layers(
        self, inputs: Sequence[Rational], previous: Sequence[Sequence[Rational]] = ()
    ) -> list[list[Rational]]:
        """Return [1, *inputs], and then [1, *values] of each layer, or of the state after each block.

        `previous` is what this method returned for the previous token of an RNN.
        """
        states: list[list[Rational]] = [[1, *inputs]]
        for depth, layer in enumerate(self.layers, 1):
            memory = previous[depth] if previous else [0] * (len(layer) + 1)
            values = [n.apply_activation(evaluate_row(n.row, states[-1], memory)) for n in layer]
            if self.family.kind == "resnet":
                states.append(
                    [z + values[0] * layer[0].direction.get(k, 0) for k, z in enumerate(states[-1])]
                )
            else:
                states.append([1, *values])
        return states

    def list_token_indices(self, valuation: Valuation) -> list[tuple[int, ...]]:
        """Return each token's first index into the inputs and outputs, or [()] if there are no tokens."""
        tokens = self.family.token_range
        return [(t,) for t in FamilyEvaluator().evaluate_bounds(tokens, valuation)] if tokens else [()]

    def evaluate_outputs(self, valuation: Valuation) -> Valuation:
        """Return the outputs of every run, at the inputs in `valuation`."""
        outputs: Valuation = {}
        token_indices = self.list_token_indices(valuation)
        neuron_count = len(token_indices) * len(self.family.run_suffixes) * sum(map(len, self.layers))
        check_limit(neuron_count, MAX_GATES, "neurons in the runs of a member")
        for suffix in self.family.run_suffixes:
            entries: dict[str, dict[IndexTuple, Rational]] = {name: {} for name in self.outputs}
            states: list[list[Rational]] = []
            for token in token_indices:
                inputs = [get_entry(valuation, name + suffix, token + key) for name, key in self.input_keys]
                states = self.evaluate_layers(inputs, states)
                for name, rows in self.outputs.items():
                    entries[name] |= {token + key: evaluate_row(row, states[-1]) for key, row in rows.items()}
            outputs |= {name + suffix: array.get((), array) for name, array in entries.items()}
        return outputs


def get_entry(valuation: Valuation, name: str, key: IndexTuple) -> Rational:
    return cast(ArrayEntries, valuation[name])[key] if key else cast(Rational, valuation[name])


def evaluate_row(row: WeightRow, values: Sequence[Rational], memory: Sequence[Rational] = ()) -> Rational:
    return sum([weight * (values[key] if key >= 0 else memory[-key]) for key, weight in row.items()])


@dataclass
class MemberBuilder:
    """Executes a program on weight rows. `depth` counts the executed layer statements, including empty
    layers.
    """

    family: Family
    evaluator: FamilyEvaluator = field(default_factory=FamilyEvaluator)
    layers: list[list[MemberNeuron]] = field(default_factory=list)
    depth: int = 0
    neuron_count: int = 0
    weight_count: int = 0
    _neuron_numbers: dict[Hashable, int] = field(default_factory=dict)  # in the statement that is being run
    _term_numbers: dict[tree.Call, int] = field(default_factory=dict)
    _writers: dict[int, RowWriter] = field(default_factory=dict)  # by the id of a term

    def build_member(self, valuation: Valuation) -> FamilyMember:
        """Return the member at the parameters in `valuation`. Inputs and variables in it are not read."""
        parameters = {declaration.name: valuation[declaration.name] for declaration in self.family.parameters}
        values: dict[str, dict[IndexTuple, WeightRow]] = {}
        input_keys: list[tuple[str, IndexTuple]] = []
        for declaration in self.family.inputs:
            values[declaration.name] = {}
            for key, _ in self.evaluator.iterate_indices(declaration.ranges, parameters):
                input_keys.append((declaration.name, key))
                values[declaration.name][key] = {len(input_keys): 1}
        final = self.run_body(self.family.body, parameters, values)
        outputs = {output.name: final[output.name] for output in self.family.outputs}
        # After an empty layer every row is a constant, so that layer can be left out.
        return FamilyMember(self.family, input_keys, [layer for layer in self.layers if layer], outputs)

    def _add_neuron(self, neuron: MemberNeuron, depth: int) -> int:
        """Append `neuron` to the layer after `depth` layers, and return its number there."""
        self.neuron_count += 1
        check_limit(self.neuron_count, MAX_GATES, "neurons in a member")
        self.layers[depth].append(neuron)
        return len(self.layers[depth])

    def _build_row(self, term: AffineTerm, valuation: Valuation, values: ValueRows) -> WeightRow:
        row: WeightRow = {}
        self._compile_writer(term)(valuation, values, 1, row)
        self.weight_count += len(row)
        check_limit(self.weight_count, MAX_MEMBER_WEIGHTS, "weights in a member")
        return {key: weight for key, weight in row.items() if weight}

    def _compile_writer(self, term: AffineTerm) -> RowWriter:
        if id(term) not in self._writers:
            self._writers[id(term)] = self._make_writer(term)
        return self._writers[id(term)]

    def _make_writer(self, term: AffineTerm) -> RowWriter:
        evaluator = self.evaluator
        match term:
            case ConstantTerm(node):
                constant = evaluator.compile_term(node)
                return _make_leaf_writer(lambda valuation, _: {0: constant(valuation)})
            case ValueTerm(node):
                if isinstance(node, tree.Name):
                    return _make_leaf_writer(lambda _, values: values[node.name][()])
                get_row = evaluator.compile_entry(node)
                return _make_leaf_writer(lambda valuation, values: get_row(valuation, values[node.name]))
            case NeuronTerm():
                return _make_leaf_writer(self._compile_neuron(term))
            case ScaledTerm(weight_node, operand):
                weight, write = evaluator.compile_term(weight_node), self._compile_writer(operand)
                return lambda valuation, values, scale, row: write(
                    valuation, values, _multiply_weights(scale, weight(valuation)), row
                )
            case SumTerm(operands):
                writers = [self._compile_writer(operand) for operand in operands]
                return _make_sum_writer(lambda valuation: ((write, valuation) for write in writers))
            case RangeSumTerm(bounds, operand):
                write = self._compile_writer(operand)
                return _make_sum_writer(
                    lambda valuation: (
                        (write, inner) for _, inner in evaluator.iterate_indices([bounds], valuation)
                    )
                )
            case PiecewiseTerm(branches):
                cases = [(self._compile_writer(t), evaluator.compile_formula(c)) for t, c in branches]
                return lambda valuation, *rest: next(w for w, is_met in cases if is_met(valuation))(
                    valuation, *rest
                )
            case _:
                assert_never(term)

    def _compile_neuron(self, term: NeuronTerm) -> Callable[[Valuation, ValueRows], WeightRow]:
        """Return a function that gives the row of the neuron `term`, and adds that neuron to the layer on
        first use.

        Within one statement, equal terms are one neuron wherever the indices that they read are equal.
        """
        call, names = term.call, sorted(tree.collect_free_names(term.call))
        term_number = self._term_numbers.setdefault(call, len(self._term_numbers))
        subscripted = {node.name for node in tree.iterate_nodes(call) if isinstance(node, tree.Subscript)}
        scalar_names = [name for name in names if name not in subscripted]

        def get_neuron_row(valuation: Valuation, values: ValueRows) -> WeightRow:
            key = term_number, *map(valuation.get, scalar_names)
            if key not in self._neuron_numbers:
                activation = (
                    call.name if call.name in ACTIVATIONS else cast(RealFunction, valuation[call.name])
                )
                slope = tuple(self.evaluator.evaluate_term(node, valuation) for node in call.arguments[1:])
                neuron = MemberNeuron(self._build_row(term.argument, valuation, values), activation, slope)
                self._neuron_numbers[key] = self._add_neuron(neuron, self.depth)
            return {self._neuron_numbers[key]: 1}

        return get_neuron_row

    def _run_assignment(
        self, statement: AssignmentStatement, valuation: Valuation, values: ValueRows
    ) -> ValueRows:
        is_layer, self._neuron_numbers = bool(list_neurons(statement)), {}
        if is_layer and self.depth == len(self.layers):
            self.layers.append([])
        if self.family.memory and statement is find_memory_layer(self.family):
            values = {**values, **self._number_memory(statement, valuation)}
        assigned: ValueRows = {
            definition.name: {
                key: self._build_row(definition.term, inner, values)
                for key, inner in self.evaluator.iterate_indices(definition.ranges, valuation)
            }
            for definition in statement.definitions
        }
        self.depth += is_layer
        if not statement.is_block:
            return assigned if is_layer else {**values, **assigned}
        direction: WeightRow = {}
        for name, rows in assigned.items():
            for key, row in rows.items():
                (state_number,) = _get_state_row(values, name, key, statement.span)
                direction |= {state_number: row[1]} if row else {}
        self.layers[-1][:] = [neuron._replace(direction=direction) for neuron in self.layers[-1]]
        return values

    def _number_memory(self, layer: AssignmentStatement, valuation: Valuation) -> ValueRows:
        """Return the rows that read the memory of `layer` at the previous token, with keys -1, -2, ... in
        neuron order.
        """
        memory: dict[str, dict[IndexTuple, WeightRow]] = {name: {} for name in self.family.memory}
        for definition in layer.definitions:
            for key, _ in self.evaluator.iterate_indices(definition.ranges, valuation):
                memory[definition.name][key] = {-1 - sum(map(len, memory.values())): 1}
        return memory

    def _bind_parameters(
        self, call: CallStatement | ResidualCallStatement, valuation: Valuation
    ) -> Valuation:
        parameters: Valuation = {}
        for declaration in call.callee.parameters:
            function = self.evaluator.make_function(call.arguments[declaration.name], valuation)
            if declaration.arguments:
                parameters[declaration.name] = function
                continue
            indices = self.evaluator.iterate_indices(declaration.ranges, parameters)
            entries: dict[IndexTuple, Rational] = {key: function(*key) for key, _ in indices}
            if declaration.is_integer and any(entry.denominator != 1 for entry in entries.values()):
                raise_at(call.span, f"the argument {declaration.name} is not an integer", UndefinedTerm)
            parameters[declaration.name] = entries if declaration.ranges else entries[()]
        return parameters

    def _run_single_call(self, call: CallStatement, valuation: Valuation, values: ValueRows) -> ValueRows:
        parameters = self._bind_parameters(call, valuation)
        inputs: dict[str, dict[IndexTuple, WeightRow]] = {}
        for declaration, given in zip(call.callee.inputs, call.inputs, strict=True):
            inputs[declaration.name] = {
                key: self._build_row(
                    given.term, valuation | dict(zip(given.function.parameters, key, strict=True)), values
                )
                for key, _ in self.evaluator.iterate_indices(declaration.ranges, parameters)
            }
        return self.run_body(call.callee.body, parameters, inputs)

    def _run_call(self, call: CallStatement, valuation: Valuation, values: ValueRows) -> ValueRows:
        start_depth, end_depths = self.depth, set[int]()
        assigned: dict[str, dict[IndexTuple, WeightRow]] = {name: {} for name in call.targets}
        for call_key, inner in self.evaluator.iterate_indices(call.ranges, valuation):
            self.depth = start_depth
            final = self._run_single_call(call, inner, values)
            end_depths.add(self.depth)
            for name, output in zip(call.targets, call.callee.outputs, strict=True):
                assigned[name] |= {call_key + key: row for key, row in final[output.name].items()}
        if len(end_depths) > 1:
            raise_at(call.span, f"calls side by side have the depths {sorted(end_depths)}", UndefinedTerm)
        for name in call.kept:
            assigned[name] = dict(values[name])
            for depth in range(start_depth, self.depth):
                for key, row in assigned[name].items():
                    assigned[name][key] = {self._add_neuron(MemberNeuron(row), depth): 1}
        return assigned

    def _run_residual_call(
        self, call: ResidualCallStatement, valuation: Valuation, values: ValueRows
    ) -> None:
        parameters = self._bind_parameters(call, valuation)
        inputs: dict[str, dict[IndexTuple, WeightRow]] = {}
        for declaration, part in zip(call.callee.inputs, call.state, strict=True):
            entry = tuple(self.evaluator.evaluate_term(index, valuation) for index in tree.get_children(part))
            inputs[declaration.name] = {
                key: _get_state_row(values, part.name, entry + key, call.span)
                for key, _ in self.evaluator.iterate_indices(declaration.ranges, parameters)
            }
        self.run_body(call.callee.body, parameters, inputs)

    def run_loop(self, loop: LoopStatement, valuation: Valuation, values: ValueRows) -> ValueRows:
        indices = self.evaluator.evaluate_bounds(loop.range, valuation)
        if indices.stop < indices.start:
            raise_at(loop.span, "the loop has a negative number of iterations", UndefinedTerm)
        for _, inner in self.evaluator.iterate_indices([loop.range], valuation):
            values = self.run_body(loop.body, inner, values)
        return values

    def run_body(self, body: Sequence[FamilyStatement], valuation: Valuation, values: ValueRows) -> ValueRows:
        """Append the layers of `body`, and return the values after it. Only live ones are meaningful."""
        for statement in body:
            match statement:
                case AssignmentStatement():
                    values = self._run_assignment(statement, valuation, values)
                case CallStatement():
                    values = self._run_call(statement, valuation, values)
                case ResidualCallStatement():
                    self._run_residual_call(statement, valuation, values)
                case LoopStatement():
                    values = self.run_loop(statement, valuation, values)
                case HaveStatement() | IndexHintStatement():
                    pass
                case _:
                    assert_never(statement)
        return values


def _get_state_row(values: ValueRows, name: str, key: IndexTuple, span: tree.SourceSpan) -> WeightRow:
    if key not in values[name]:
        raise_at(span, f"{name} has no entry {', '.join(map(abbreviate_rational, key))}", UndefinedTerm)
    return values[name][key]


def _multiply_weights(a: Rational, b: Rational) -> Rational:
    """Return `a * b`, skipping the slow multiplication of fractions if a factor is the integer 1."""
    return b if type(a) is int and a == 1 else a if type(b) is int and b == 1 else a * b


def _make_leaf_writer(get_row: Callable[[Valuation, ValueRows], WeightRow]) -> RowWriter:
    def write_leaf(valuation: Valuation, values: ValueRows, scale: Rational, row: WeightRow) -> None:
        for key, weight in get_row(valuation, values).items():
            summand = _multiply_weights(scale, weight)
            row[key] = row[key] + summand if key in row else summand

    return write_leaf


def _make_sum_writer(
    iterate_summands: Callable[[Valuation], Iterator[tuple[RowWriter, Valuation]]],
) -> RowWriter:
    def write_sum(valuation: Valuation, values: ValueRows, scale: Rational, row: WeightRow) -> None:
        for write, inner in iterate_summands(valuation):
            write(inner, values, scale, row)

    return write_sum
