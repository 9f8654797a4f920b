"""Close a node whose gates are all open: prove the conclusions, or find a point that violates one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, combinations
from math import floor

from exactnets.prover.lra.simplex import eliminate_variable
from exactnets.prover.proof.outcomes import Counterexample, extract_input_point
from exactnets.trusted.kernel.forms import Constraint, Row, make_primitive

from .node import InfeasibleNode, SearchNode, list_variables
from .phase_propagation import split_on_integer

type NodeAssignment = dict[int, Fraction]  # the values of a node's free variables


def _iterate_cut_candidates(node: SearchNode, violated_row: Row) -> Iterator[Row]:
    """Yield integer combinations to branch on, ending with the single variables.

    The integer part of a row often closes a case that branching on single variables never would. So does that
    of a sum of two bounds in which a real cancels: floor(2z) - 2*floor(z) has two values, for any z.
    """
    is_integer, goal = node.slack_table.is_integer, node.reduce_goal(violated_row)
    bounds = [row for row, _ in node.general_bounds]
    resolvents = (
        eliminate_variable(first, second, v)
        for first, second in combinations(bounds, 2)
        for v in list_variables(first)
        if not is_integer(v) and first[v] * second.get(v, 0) < 0
    )
    for row in chain([goal], resolvents, bounds):
        if integer_part := {v: row[v] for v in list_variables(row) if is_integer(v)}:
            yield make_primitive(integer_part)
    bounded = [v for row, _ in node.list_bounds() for v in list_variables(row)]
    variables = sorted({*node.pinned_variables, *bounded, *list_variables(goal)})
    yield from ({v: 1} for v in variables if is_integer(v))


def close_leaves(
    root: SearchNode, conclusions: Sequence[Constraint]
) -> Iterator[tuple[SearchNode, NodeAssignment] | None]:
    """Prove `conclusions` in `root` by branch and bound on its integers, which may not terminate.

    Yield each leaf that has an integral violating point, with that point, and None after every node.
    """
    pending = [root]
    while pending:
        node = pending.pop()
        with suppress(InfeasibleNode):
            if (violated := node.close_case(conclusions)) is None:
                continue
            point = next(filter(None, map(node.find_point, violated.list_negations())))
            for row in _iterate_cut_candidates(node, violated.row):
                if (value := node.evaluate_row(row, point)).denominator != 1:
                    pending += split_on_integer(node, row, floor(value))
                    break
            else:
                yield node, point
        yield None


def extract_counterexample(node: SearchNode, point: NodeAssignment) -> Counterexample:
    """Return the circuit's inputs at `point`."""
    circuit = node.slack_table.circuit
    values = {v: node.evaluate_row({v: 1}, point) for v in circuit.inputs}
    return Counterexample(extract_input_point(circuit, values))
