"""Goals with products: enumerate the linear regions of the other gates, and decide each region."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from flint import fmpq

from exactnets.prover.lra.region_enumeration import enumerate_regions
from exactnets.prover.lra.search_tree.node import InfeasibleNode, SearchNode
from exactnets.prover.lra.search_tree.phase_propagation import split_on_integer, split_on_row
from exactnets.prover.lra.simplex import split_equalities, strip_derivation
from exactnets.prover.lra.tracked_rows import GOAL_KEY
from exactnets.prover.nra.polynomials import PolynomialRing, RationalPoint, convert_to_fraction
from exactnets.prover.proof.outcomes import Counterexample, extract_input_point
from exactnets.prover.proof.steps import ProofSteps
from exactnets.prover.proof.tasks import Task
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.circuit import INTEGER_KINDS, Circuit, GateKind
from exactnets.trusted.kernel.forms import Row
from exactnets.trusted.kernel.rules import Sequent

from .derivations import SignCondition
from .proof_writer import DerivationWriter, Multipliers
from .refutation import refute_conditions
from .relaxation import RelaxationSolver

MAX_INTEGER_CUTS = 200  # in all regions together


class _CounterexampleFound(Exception):
    def __init__(self, counterexample: Counterexample) -> None:
        self.counterexample = counterexample


class _FractionalValue(Exception):
    """A solution of a region gives the integer `variable` a value between `floor` and `floor + 1`."""

    def __init__(self, variable: int, floor: int) -> None:
        self.variable, self.floor = variable, floor


def _collect_hypotheses(node: SearchNode) -> dict[SignCondition, Multipliers]:
    """Return the bounds of `node`, and its equalities that define an input, a product or a factor of one."""
    circuit = node.slack_table.circuit

    def list_factors(row: Row) -> list[int]:
        return [factor for variable in strip_derivation(row) for factor in circuit.get_factors(variable)]

    rows = [(row, ">" if strict else ">=") for row, strict in node.list_bounds()]
    pending = [
        v for v in node.pivots if circuit.kinds[v] in (GateKind.PRODUCT, GateKind.REAL, *INTEGER_KINDS)
    ]
    pending += [factor for row, _ in rows for factor in list_factors(row)]
    visited = set()
    while pending:
        if (variable := pending.pop()) in node.pivots and variable not in visited:
            visited.add(variable)
            value = node.reduce_goal({variable: 1})
            rows.append(({**value, variable: -value[GOAL_KEY]}, "="))
            pending += list_factors(rows[-1][0])
    ring, hypotheses = PolynomialRing(factor for row, _ in rows for factor in list_factors(row)), {}
    for row, relation in rows:
        polynomial = ring.build_polynomial(
            {circuit.get_factors(v): c for v, c in strip_derivation(row).items()}
        )
        multipliers: Multipliers = {-2 - key: fmpq(m) for key, m in row.items() if key < GOAL_KEY}
        hypotheses[SignCondition(polynomial, relation)] = multipliers
    return hypotheses


class _RegionRefuter:
    """An undecided region is skipped, since another may hold a counterexample. The proof then `has_gap`."""

    def __init__(self, circuit: Circuit, goal: Sequent) -> None:
        self.circuit, self.goal = circuit, goal
        self.has_gap, self.remaining_cuts = False, MAX_INTEGER_CUTS

    def _check_point(self, conditions: list[SignCondition], point: RationalPoint) -> None:
        if not all(condition.holds_at(point) for condition in conditions):
            return
        for variable, value in sorted(point.items()):
            if self.remaining_cuts and self.circuit.kinds[variable] in INTEGER_KINDS and value.q != 1:
                self.remaining_cuts -= 1
                raise _FractionalValue(variable, int(value.floor()))
        values = {variable: convert_to_fraction(value) for variable, value in point.items()}
        counterexample = Counterexample(extract_input_point(self.circuit, values))
        if counterexample.refutes_sequent(self.circuit, self.goal):
            raise _CounterexampleFound(counterexample)

    def _refute_node(self, node: SearchNode) -> None:
        hypotheses = _collect_hypotheses(node)
        conditions = list(hypotheses)
        refutation = refute_conditions(RelaxationSolver(), conditions, partial(self._check_point, conditions))
        if refutation is not None:
            with suppress(BadInput, RecursionError):  # a degree above the limit, or splits nested too deeply
                for step in DerivationWriter(
                    self.circuit, node.constraint_count, hypotheses
                ).write_refutation(refutation):
                    node.add_step(step)
                return
        self.has_gap = True

    def close_region(self, region: SearchNode) -> Iterator[Counterexample | None]:
        """Split off each part of `region` in which a conclusion fails, and refute it. None is a pause."""
        pending = [region]
        while pending:
            node = pending.pop()
            try:
                if (conclusion := node.close_case(self.goal.conclusions)) is None:
                    continue
                side = next(
                    side for side in split_equalities([conclusion]) if not node.explain_constraint(side)
                )
                if node.explain_constraint(negation := side.list_negations()[0]):
                    self._refute_node(node)
                else:
                    pending += split_on_row(node, negation.row if side.relation == ">" else side.row)
            except _CounterexampleFound as found:
                yield found.counterexample
            except _FractionalValue as fractional:
                pending += reversed(split_on_integer(node, {fractional.variable: 1}, fractional.floor))
            except InfeasibleNode:
                pass
            yield None


def refute_regions(
    circuit: Circuit, goal: Sequent, gates: list[int], is_exhaustive: bool = False
) -> Task[ProofSteps | Counterexample | None]:
    """Decide `goal` by opening only `gates`. Unless it `is_exhaustive`, give up at an undecided region."""
    refuter = _RegionRefuter(circuit, goal)
    search = enumerate_regions(circuit, goal, gates, refuter.close_region)
    try:
        while is_exhaustive or not refuter.has_gap:
            yield next(search)
    except StopIteration as stop:
        outcome: ProofSteps | Counterexample = stop.value
        return outcome if isinstance(outcome, Counterexample) or not refuter.has_gap else None
    return None
