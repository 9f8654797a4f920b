"""Counterexamples: a small member of a family, and an input at which it violates a claim or a size bound."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.specification.family import iterate_member_checks
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.evaluation import UndefinedTerm, Valuation
from exactnets.trusted.vcgen.member import FamilyMember, MemberBuilder, MemberNeuron, WeightRow
from exactnets.trusted.vcgen.program import Family, Lambda
from exactnets.trusted.vcgen.symbols import LogicSymbol, NameBinding, apply_lambda, make_number
from exactnets.trusted.vcgen.valuations import parse_point

from .examples import is_admissible
from .interpreter import BudgetedEvaluator, FamilyInterpreter
from .partial_model import PartialModel
from .point_search import PointData, PointProblem, iterate_function_choices, iterate_sizes, list_size_names
from .sampling import PointSampler, SampledPoint

RUN_INDEX_BUDGET = 3000  # iterations and array entries of one member
WORK_PER_POINT = 1200  # on average, in the units of `PointSampler.work`


class SamplingStage(NamedTuple):
    """`point_count` draws with these arguments of `PointSampler.draw_point`."""

    size: int
    resolution: int
    point_count: int


# Small sizes and simple fractions come first, so that a counterexample is easy to check by hand.
QUICK_SCHEDULE = [SamplingStage(*stage) for stage in ((1, 2, 4), (1, 4, 6), (2, 8, 6), (3, 16, 4))]
THOROUGH_SCHEDULE = [
    SamplingStage(*stage)
    for stage in (
        (1, 16, 20),
        (2, 32, 30),
        (4, 97, 40),
        (7, 997, 30),
        (12, 997, 16),
        (30, 997, 8),
        (100, 997, 4),
    )
]


class FamilyCounterexample(NamedTuple):
    """The check number `check_index` of `iterate_member_checks` fails at `data`."""

    data: PointData
    check_index: int


class MemberProblem(PointProblem):
    """A point problem whose parameters and sizes are all fixed, with the outputs of that member."""

    def __init__(self, family: Family, fixed: PointData, member: FamilyMember, valuation: Valuation) -> None:
        super().__init__(family, fixed)
        self.member = member
        self.activation_names = {value: name for name, value in valuation.items() if callable(value)}
        tokens = family.token_range
        token_keys = member.list_token_indices(valuation)
        for suffix in family.run_suffixes:
            outputs = {
                output.name: self.symbols.declare_symbol(
                    LogicSymbol(output.name + suffix, len(output.ranges) + bool(tokens))
                )
                for output in family.outputs
            }
            states: list[list[Node]] = []
            for token in token_keys:
                inputs = [
                    self._make_entry(self.scope.bindings[n + suffix].function, token + k)
                    for n, k in member.input_keys
                ]
                states = self._define_layers(inputs, states)
                for name, rows in member.outputs.items():
                    for key, row in rows.items():
                        entry = self._make_entry(outputs[name], token + key)
                        self.hypotheses.append(
                            tree.Comparison("=", entry, _combine_terms(row, states[-1], ()))
                        )
            self.scope = self.scope.bind_names({name + suffix: NameBinding(f) for name, f in outputs.items()})

    def _make_entry(self, function: Lambda, key: Sequence[int | Fraction]) -> Node:
        return apply_lambda(function, [make_number(index) for index in key])

    def _define_term(self, term: Node) -> Node:
        name = self.symbols.declare_symbol(LogicSymbol("neuron", definition=Lambda((), term))).body
        self.encoder.encode_term(name)  # now, so that no later term is encoded by a deep recursion
        return name

    def _define_neuron(self, neuron: MemberNeuron, state: Sequence[Node], memory: Sequence[Node]) -> Node:
        arguments = (_combine_terms(neuron.row, state, memory), *map(make_number, neuron.slope))
        name = (
            neuron.activation
            if isinstance(neuron.activation, str)
            else self.activation_names.get(neuron.activation, "")
        )
        return self._define_term(
            self.scope.bind_term("_z", arguments[0]).resolve_node(
                tree.Call(name, (tree.Name("_z"), *arguments[1:]))
            )
        )

    def _define_layers(self, inputs: Sequence[Node], previous: Sequence[Sequence[Node]]) -> list[list[Node]]:
        states = [[make_number(1), *inputs]]
        for depth, layer in enumerate(self.member.layers, 1):
            memory = previous[depth] if previous else [make_number(0)] * (len(layer) + 1)
            values = [self._define_neuron(neuron, states[-1], memory) for neuron in layer]
            if self.family.kind == "resnet":
                state = list(states[-1])
                for key, weight in layer[0].direction.items():
                    state[key] = self._define_term(
                        tree.Sum((state[key], tree.Product((make_number(weight), values[0]))))
                    )
                states.append(state)
            else:
                states.append([make_number(1), *values])
        return states


def _combine_terms(row: WeightRow, state: Sequence[Node], memory: Sequence[Node]) -> Node:
    return tree.Sum(
        tuple(tree.Product((make_number(w), state[k] if k >= 0 else memory[-k])) for k, w in row.items())
    )


def _check_point(family: Family, data: PointData | None) -> FamilyCounterexample | None:
    if data is not None:
        with suppress(BadInput):
            checks = iterate_member_checks(family, parse_point(family, data).valuation)
            index = next((k for k, (_, holds, _) in enumerate(checks) if not holds), None)
            if index is not None and is_admissible(family, data):
                return FamilyCounterexample(data, index)
    return None


class CounterexampleSearch:
    """Tests members of `family` at random points, and searches the inputs of small ones with the solver.

    Every limit is a count, so the outcome is the same on every run.
    """

    def __init__(self, family: Family) -> None:
        self.family, self.sampler = family, PointSampler(family)
        self.interpreter = FamilyInterpreter(family, RUN_INDEX_BUDGET)
        self.tested_point_count = self.searched_member_count = 0
        self._shape_names = [parameter.name for parameter in family.parameters] + list_size_names(family)
        self._members: dict[str, PointData] = {}  # the first point that was drawn for each member
        self._searched_members: set[str] = set()

    def _identify_member(self, data: PointData) -> str:
        return repr([data[name] for name in self._shape_names])

    def _is_suspect(self, valuation: Valuation) -> bool:
        """Return whether the program is undefined at `valuation`, or violates a claim there."""
        try:
            outputs, _ = self.interpreter.run_family(valuation)
            return not all(
                self.interpreter.evaluator.evaluate_formula(c, outputs) for c in self.family.claims.values()
            )
        except UndefinedTerm:
            return True

    def test_points(self, schedule: Sequence[SamplingStage]) -> FamilyCounterexample | None:
        """Evaluate the claims at the random points of `schedule`, and the sizes of each new member."""
        for position, (size, resolution, point_count) in enumerate(schedule):
            report_progress("testing members", position, len(schedule))
            work_limit = self._measure_work() + point_count * WORK_PER_POINT
            for _ in range(point_count):
                if self._measure_work() > work_limit:
                    break
                if (point := self.sampler.draw_point(size, resolution)) and (
                    found := self._test_point(point)
                ):
                    return found
        return None

    def _measure_work(self) -> int:
        return self.sampler.work + self.interpreter.work

    def _test_point(self, point: SampledPoint) -> FamilyCounterexample | None:
        with suppress(BadInput):  # a member past the budget is skipped
            is_suspect, data = (
                self._is_suspect(point.valuation),
                point.serialize_point(self.sampler.declarations),
            )
            self.tested_point_count += 1
            is_new_member = self._members.setdefault(self._identify_member(data), data) is data
            if is_suspect or (is_new_member and self.family.sizes):
                return _check_point(self.family, data)
        return None

    def _search_inputs(self, data: PointData, max_neurons: int) -> FamilyCounterexample | None:
        """Return a counterexample at the parameters and the sizes in `data`, or None.

        The solver searches the inputs and the variables only if the member has at most `max_neurons` neurons.
        """
        family, evaluator = self.family, BudgetedEvaluator()
        evaluator.remaining_indices = RUN_INDEX_BUDGET
        with suppress(BadInput):
            valuation = parse_point(family, data).valuation
            member = MemberBuilder(family, evaluator).build_member(valuation)
            if found := _check_point(family, data):
                return found
            if sum(map(len, member.layers)) <= max_neurons:
                self.searched_member_count += 1
                problem = MemberProblem(
                    family, {name: data[name] for name in self._shape_names}, member, valuation
                )
                for claim in family.claims.values():
                    if found := _check_point(family, problem.find_point([tree.Not(claim)], effort=0)):
                        return found
        return None

    def _iterate_members(self, hints: Sequence[Mapping[str, Fraction]]) -> Iterator[PointData | None]:
        """Yield candidate points, alternately from the solver, which also tries `hints`, and from the
        sampler.
        """
        family, size_names = self.family, list_size_names(self.family)
        unsized = PointProblem(family, {})
        model = unsized.find_model(effort=0)
        sizes = iterate_sizes(unsized, model if isinstance(model, PartialModel) else None)
        scalars = [parameter.name for parameter in family.parameters if not parameter.arity] + size_names
        hinted: list[PointData] = [{name: hint.get(name, Fraction(1)) for name in scalars} for hint in hints]
        solved = (
            PointProblem(family, fixed | functions).find_point(effort=0)
            for fixed in chain(islice(sizes, 1), hinted, sizes)
            for functions in iterate_function_choices(family)
        )
        sampled = list(self._members.values())
        return chain.from_iterable(zip_longest(solved, sampled[:: 1 + len(sampled) // 40]))

    def search_members(
        self, hints: Sequence[Mapping[str, Fraction]], member_count: int, max_neurons: int
    ) -> FamilyCounterexample | None:
        """Search up to `member_count` further members. `hints` are scalars of conditions' models."""
        last_count = self.searched_member_count + member_count
        for data in islice(self._iterate_members(hints), 4 * last_count):
            report_progress("searching members", self.searched_member_count, last_count)
            if (
                data is not None
                and (identity := f"{max_neurons} {self._identify_member(data)}") not in self._searched_members
            ):
                self._searched_members.add(identity)
                if found := self._search_inputs(data, max_neurons):
                    return found
            if self.searched_member_count >= last_count:
                break
        return None
