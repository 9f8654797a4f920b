"""The execution plan of a goal: a few gates of its premises, a chain that many goals share, and a few of its
own.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, partial
from typing import NamedTuple

from exactnets.prover.circuits.cone_of_influence import collect_fanin, collect_variables, split_fanin
from exactnets.prover.circuits.input_box import INPUT_KINDS
from exactnets.prover.lra.search_tree.phase_propagation import GateGoal, make_gate_goal
from exactnets.prover.lra.search_tree.slack_table import SlackTable
from exactnets.prover.tactics.protocol import SolverContext
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import Constraint, Row
from exactnets.trusted.kernel.rules import Sequent

from .digits import prove_binary_expansion
from .layers import build_layers, order_in_lockstep
from .summaries import SummarizedChain

MAX_LOCAL_GATES = 16

type GateSet = frozenset[int]


class ExecutionPlan(NamedTuple):
    """Each premise is paired with its position. The `late_premises` are imported only after the suffix gates.

    The suffix reads the chain's results, and the `carried` forms over variables from before the chain.
    """

    prefix_gates: list[GateGoal]
    early_premises: list[tuple[int, Constraint]]
    chain: SummarizedChain
    carried: list[int]
    suffix_gates: list[GateGoal]
    late_premises: list[tuple[int, Constraint]]
    conclusions: list[Constraint]


class PlanCache:
    """Builds plans, and caches their chains. A cut point is not opened, so it may have any value."""

    def __init__(self, context: SolverContext) -> None:
        self.slack_table, self.circuit = SlackTable(context.circuit, context.proof), context.circuit
        self.prove_binary_expansion = cache(partial(prove_binary_expansion, context.proof))
        self.prefers_digits = False  # set once a binary expansion has proved a goal
        self._cones: dict[tuple[GateSet, GateSet], GateSet] = {}
        self._chains: dict[tuple[GateSet, GateSet, bool], SummarizedChain | None] = {}

    def filter_gates(self, variables: Iterable[int], cut_points: Collection[int] = ()) -> GateSet:
        """Return the `variables` that are gates and not `cut_points`."""
        kinds = self.circuit.kinds
        return frozenset([v for v in variables if v and v not in cut_points and kinds[v] not in INPUT_KINDS])

    def _get_cone(self, results: GateSet, cut_points: GateSet) -> GateSet:
        if (results, cut_points) not in self._cones:
            self._cones[results, cut_points] = self.filter_gates(
                collect_fanin(self.circuit, results, cut_points)
            )
        return self._cones[results, cut_points]

    def _collect_local_gates(
        self, gates: GateSet, cut_points: GateSet, stop_kinds: Collection[GateKind]
    ) -> tuple[set[int], GateSet] | None:
        """Return the fan-in of `gates` up to the `stop_kinds`, and the gates of those; None if large."""
        local_gates, results, pending = set[int](), set[int](), list(gates)
        while pending and len(local_gates) <= MAX_LOCAL_GATES:
            if self.circuit.kinds[v := pending.pop()] in stop_kinds:
                results.add(v)
            elif v not in local_gates:
                local_gates.add(v)
                pending += self.filter_gates(self.circuit.arguments[v].row, cut_points)
        return None if pending else (local_gates, frozenset(results))

    def _split_suffix(
        self, constraints: Sequence[Constraint], cut_points: GateSet
    ) -> tuple[set[int], GateSet]:
        """Return the gates of `constraints` alone, such as an abs, and the chain's results that they read."""
        gates = self.filter_gates(collect_variables(constraints), cut_points)
        split = self._collect_local_gates(gates, cut_points, (GateKind.LINEAR, GateKind.PRODUCT))
        if split and self._get_cone(split[1], cut_points).isdisjoint(split[0]):
            return split
        return set(), gates

    def _build_chain(
        self, results: GateSet, cut_points: GateSet, in_lockstep: bool
    ) -> SummarizedChain | None:
        circuit_order = sorted(self._get_cone(results, cut_points))
        gates = order_in_lockstep(self.circuit, circuit_order) if in_lockstep else circuit_order
        has_product = any(self.circuit.kinds[gate] is GateKind.PRODUCT for gate in gates)
        if has_product or (in_lockstep and gates == circuit_order):
            return None
        layers = build_layers(self.slack_table, gates, sorted(results))
        return None if layers is None else SummarizedChain(self.slack_table, layers, sorted(results))

    def find_cut_points(self, goal: Sequent) -> GateSet:
        """Return the premises' gates that bound the conclusions' cone, and those with a large fan-in."""
        if not (premise_gates := self.filter_gates(collect_variables(goal.premises))):
            return premise_gates
        boundary = frozenset(split_fanin(self.circuit, collect_variables(goal.conclusions), premise_gates)[1])
        return boundary and boundary.union(
            [v for v in premise_gates if not self._collect_local_gates(frozenset([v]), boundary, ())]
        )

    def build_plan(
        self, goal: Sequent, cut_points: GateSet, in_lockstep: bool = False
    ) -> ExecutionPlan | None:
        """Return a plan, or None if the circuit is too wide or has a product gate.

        With `in_lockstep`, return a plan that executes several networks side by side, if that differs from
        the usual one.
        """
        suffix, results = self._split_suffix(goal.conclusions, cut_points)
        cone, prefix, early, late = self._get_cone(results, cut_points), set[int](), [], []
        for position, premise in enumerate(goal.premises):
            gates = self.filter_gates(premise.row, cut_points)
            local = self._collect_local_gates(gates, cut_points, (GateKind.PRODUCT,))
            if local and cone.isdisjoint(local[0]) and suffix.isdisjoint(local[0]):
                prefix |= local[0]
                early.append((position, premise))
            else:
                late.append((position, premise))
        if late:
            cut_points |= prefix
            suffix, results = self._split_suffix(
                [*goal.conclusions, *[premise for _, premise in late]], cut_points
            )
        if (key := (results, cut_points, in_lockstep)) not in self._chains:
            self._chains[key] = self._build_chain(*key)
        if (chain := self._chains[key]) is None:
            return None
        carried: dict[int, None] = {}

        def name_earlier_terms(row: Row) -> Row:
            earlier_terms = {v: c for v, c in row.items() if v and v not in suffix and v not in results}
            if not earlier_terms:
                return row
            name, factor = self.slack_table.intern_row(earlier_terms)
            carried[name] = None
            return {v: c for v, c in row.items() if v not in earlier_terms} | {name: factor}

        prefix_gates = [make_gate_goal(self.circuit, v) for v in sorted(prefix)]
        suffix_gates = [
            make_gate_goal(self.circuit, v, name_earlier_terms(self.circuit.arguments[v].row))
            for v in sorted(suffix)
        ]
        late = [
            (position, Constraint(name_earlier_terms(row), relation)) for position, (row, relation) in late
        ]
        conclusions = [Constraint(name_earlier_terms(row), relation) for row, relation in goal.conclusions]
        return ExecutionPlan(prefix_gates, early, chain, list(carried), suffix_gates, late, conclusions)
