"""What is known about the cubes of one reduced circuit: literals, refutations and chains of maxima."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import islice
from math import lcm

from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import Row, add_multiple

from .cubes import (
    BoundWeakening,
    ChainRelaxation,
    CubeLiteral,
    FarkasLeaf,
    RefutedCube,
    ReluRelaxation,
    list_case_rows,
    substitute_row,
)
from .float_samples import FloatSamples, InputValues
from .reduced_circuit import ReducedCircuit

MIN_CHAIN_LENGTH = 16  # maxima in a chain, for its operands to be looked up instead of searched
MAX_SPLIT_VALUES = 10  # of an integer input
MAX_SUBSUMPTION_CHECKS = 16  # for one literal


class CubeDatabase:
    """The literals, refutations and samples that all goals on one reduced circuit share."""

    def __init__(self, reduced: ReducedCircuit) -> None:
        self.reduced, self.circuit, self.samples = reduced, reduced.proof.circuit, FloatSamples(reduced)
        self.refutations: dict[frozenset[CubeLiteral], RefutedCube] = {}
        self.input_set = frozenset([0, *reduced.inputs])
        self._literals: dict[tuple[frozenset[tuple[int, int]], bool], CubeLiteral] = {}
        self._singletons: defaultdict[Hashable, list[tuple[frozenset[int], RefutedCube]]] = defaultdict(list)
        self._chains: dict[int, ChainRelaxation | None] = {}

    def intern_literal(self, row: Row, is_strict: bool) -> CubeLiteral:
        """Return the literal of a primitive `row`. If the inputs' bounds refute a new one, record that."""
        key = frozenset(row.items()), is_strict
        if (literal := self._literals.get(key)) is None:
            literal = self._literals[key] = CubeLiteral(row, is_strict)
            if self.input_set.issuperset(row) and (leaf := self._refute_by_bounds(row, is_strict)):
                self.refutations[frozenset([literal])] = RefutedCube([literal], leaf, [])
        return literal

    def _refute_by_bounds(self, row: Row, is_strict: bool) -> FarkasLeaf | None:
        """Refute `row >= 0`, or `row > 0` if `is_strict`, by its maximum over the inputs' box."""
        bounds = self.reduced.bounds
        keys = {-v if c > 0 else v: abs(c) for v, c in row.items() if v}
        if not keys.keys() <= bounds.keys():
            return None
        scale = lcm(*[bounds[key][abs(key)] for key in keys])
        multipliers = {key: c * scale // abs(bounds[key][abs(key)]) for key, c in keys.items()}
        maximum = scale * row.get(0, 0) + sum(m * bounds[key].get(0, 0) for key, m in multipliers.items())
        return FarkasLeaf({0: scale}, multipliers) if maximum < is_strict else None

    def _get_gate_part(self, literal: CubeLiteral) -> Hashable:
        terms = [term for term in literal.row.items() if term[0] not in self.input_set]
        return literal.is_strict, frozenset(terms)

    def add_refutation(self, cube: Sequence[CubeLiteral], refutation: RefutedCube) -> None:
        self.refutations[frozenset(cube)] = refutation
        if (
            len(cube) == 1
            and self.reduced.bounds
            and refutation.cases
            and not isinstance(refutation.rule, BoundWeakening)
        ):
            self._singletons[self._get_gate_part(cube[0])].append((frozenset(cube[0].row), refutation))

    def find_subsuming(self, literal: CubeLiteral) -> RefutedCube | None:
        """Refute `literal` by a shorter refuted literal that it implies under the bounds."""
        variables = frozenset(literal.row)
        singletons = self._singletons.get(self._get_gate_part(literal), ())
        candidates = (refutation for support, refutation in singletons if support <= variables)
        for refutation in islice(candidates, MAX_SUBSUMPTION_CHECKS):
            difference = literal.row.copy()
            add_multiple(difference, -1, refutation.literals[0].row)
            if leaf := self._refute_by_bounds(difference, is_strict=True):
                rule = BoundWeakening(leaf.literal_multipliers[0], leaf.bound_multipliers)
                return RefutedCube([literal], rule, [(refutation, [])])
        return None

    def get_chain(self, gate: int) -> ChainRelaxation | None:
        """If `gate` ends a long chain of maxima, return the rule that relaxes it."""
        if gate not in self._chains:
            rows: list[Row] = []
            bound = {gate: -1}
            while len(gates := bound.keys() - self.input_set - ({gate} if rows else set())) == 1:
                if bound[last := gates.pop()] > 0:
                    break
                ((is_off, is_on),) = list_case_rows(self.circuit, ReluRelaxation(last))
                operand, bound = (substitute_row(bound, by, last) if rows else by for by in (is_off, is_on))
                rows.append(operand)
            is_chain = len(rows) >= MIN_CHAIN_LENGTH
            self._chains[gate] = ChainRelaxation(gate, [*rows, bound]) if is_chain else None
        return self._chains[gate]

    def get_integer_values(self, variable: int) -> range | None:
        """Return the values of an integer input that has few."""
        low, high = self.samples.limits.get(variable), self.samples.limits.get(-variable)
        if self.circuit.kinds[variable] is not GateKind.INTEGER or low is None or high is None:
            return None
        return range(int(low), int(high) + 1) if high - low < MAX_SPLIT_VALUES else None

    def evaluate_exactly(self, point: InputValues) -> InputValues:
        """Return the exact values of the reduced circuit's variables at `point`."""
        values = {0: Fraction(1), **point}
        for gate in self.reduced.gates:
            values[gate] = max(self.circuit.arguments[gate].evaluate_at(values), Fraction(0))
        return values
