"""Gates in layers, each written over the fewest linear forms that are live across the cut before it.

The next layer of a sawtooth reads its two neurons only as 2*up - 4*down. Paths that differ in the neurons can
merge in that one form, however the neurons are ordered and scaled.
"""

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from exactnets.prover.lra.search_tree.node import SearchNode
from exactnets.prover.lra.search_tree.phase_propagation import GateGoal, make_gate_goal, open_linear
from exactnets.prover.lra.search_tree.slack_table import SlackTable
from exactnets.prover.lra.simplex import pivot_rows
from exactnets.prover.lra.tracked_rows import substitute_equalities
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import Row

MAX_LAYER_GATES = 8  # a wider layer is divided into several
MAX_MEAN_FAN_IN = 7  # terms in the argument of a gate, on average
MAX_LIVE_FORMS = 24  # across one cut


class ExecutionLayer(NamedTuple):
    """`inputs` name the forms that are live before the layer, and the `nonlinear` gates read nothing else.

    `outputs` has a defining identity for each new form that is live after it.
    """

    inputs: list[int]
    nonlinear: list[GateGoal]
    linear: list[GateGoal]
    outputs: dict[int, Row]


def finish_layer(node: SearchNode, layer: ExecutionLayer) -> None:
    """Execute the rest of a `layer` whose nonlinear gates are open."""
    for gate in layer.linear:
        open_linear(node, gate)
    for name, identity in layer.outputs.items():
        node.define_slack(name, identity)


def order_in_lockstep(circuit: Circuit, gates: Sequence[int]) -> list[int]:
    """Sort `gates` by their relative depth on their longest path, so that networks advance side by side.

    Where the networks agree from layer to layer, their paths then merge as those of one network do.
    """
    depths: dict[int, int] = {}
    for v in gates:
        is_nonlinear = circuit.kinds[v] is not GateKind.LINEAR
        depths[v] = is_nonlinear + max([depths.get(u, 0) for u in circuit.arguments[v].row], default=0)
    heights = dict.fromkeys(gates, 0)
    for v in reversed(gates):
        for u in circuit.arguments[v].row.keys() & heights.keys():
            heights[u] = max(heights[u], heights[v] + (circuit.kinds[v] is not GateKind.LINEAR))
    return sorted(gates, key=lambda v: Fraction(depths[v], depths[v] + heights[v] or 1))


def _group_gates(circuit: Circuit, gates: Sequence[int]) -> list[list[int]]:
    """Partition `gates` into layers. Their order is kept, so that independent parts execute one after
    another.
    """
    groups: list[list[int]] = []
    for v in gates:
        if groups and (
            circuit.kinds[v] is GateKind.LINEAR
            or (len(groups[-1]) < MAX_LAYER_GATES and circuit.arguments[v].row.keys().isdisjoint(groups[-1]))
        ):
            groups[-1].append(v)
        else:
            groups.append([v])
    return groups


def _compute_basis(rows: Iterable[Row]) -> dict[int, Row]:
    """Return a basis of the span of `rows`, keyed by pivot. It stops beyond `MAX_LIVE_FORMS` rows."""
    basis: dict[int, Row] = {}
    for row in rows:
        if substitute_equalities(row, basis):
            pivot_rows(basis, row, max(row))
            basis[max(row)] = row
            if len(basis) > MAX_LIVE_FORMS:
                break
    return basis


def _rewrite_row(
    forms: dict[int, tuple[int, int]], layer_gates: Collection[int], row: Row
) -> tuple[Row, int]:
    """Return a positive multiple of `row` over the named `forms` and the `layer_gates`, and that multiple."""
    scale = lcm(*[pivot // gcd(pivot, row[v]) for v, (_, pivot) in forms.items() if v in row])
    named = {name: scale * row[v] // pivot for v, (name, pivot) in forms.items() if v in row}
    return named | {v: scale * c for v, c in row.items() if not v or v in layer_gates}, scale


def build_layers(
    slack_table: SlackTable, gates: Sequence[int], results: Sequence[int]
) -> list[ExecutionLayer] | None:
    """Return the layers of `gates`, of which only `results` are read later; None if they are too wide."""
    circuit, layers = slack_table.circuit, []
    if sum([len(circuit.arguments[v].row) for v in gates]) > MAX_MEAN_FAN_IN * len(gates):
        return None
    live_forms: dict[int, Row] = {v: {v: 1} for v in results}
    for group in reversed(_group_gates(circuit, gates)):
        layer_gates = set(group)
        rows = [*live_forms.values(), *[circuit.arguments[v].row for v in group]]
        basis = _compute_basis({v: c for v, c in row.items() if v and v not in layer_gates} for row in rows)
        if len(basis) > MAX_LIVE_FORMS:
            return None
        forms = {}
        for v, row in basis.items():
            name, factor = slack_table.intern_row(row)
            forms[v] = name, row[v] // factor
        layer = ExecutionLayer([name for name, _ in forms.values()], [], [], {})
        for v in group:
            gate = make_gate_goal(circuit, v, *_rewrite_row(forms, layer_gates, circuit.arguments[v].row))
            (layer.linear if gate.kind is GateKind.LINEAR else layer.nonlinear).append(gate)
        for name, form in live_forms.items():
            if name not in layer_gates and name not in layer.inputs:
                row, scale = _rewrite_row(forms, layer_gates, form)
                layer.outputs[name] = row | {name: -scale}
        layers.append(layer)
        live_forms = {name: slack_table.expand_slacks({name: 1}) for name in layer.inputs}
    return layers[::-1]
