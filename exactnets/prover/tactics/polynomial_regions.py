"""Goals with products: a Positivstellensatz refutation on each linear region of the other gates."""

from exactnets.prover.circuits.cone_of_influence import collect_fanin, collect_variables, split_fanin
from exactnets.prover.lra.region_enumeration import order_variables
from exactnets.prover.nra.positivstellensatz.regions import refute_regions
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.rules import Sequent

from .protocol import SolverContext, TacticRun


def _collect_local_gates(context: SolverContext, goal: Sequent) -> list[int]:
    """Return the gates between the premises and the conclusions. A neuron in a premise is not opened."""
    circuit = context.circuit
    premise_gates, cut_points = split_fanin(circuit, collect_variables(goal.premises), context.proof.neurons)
    conclusion_gates = collect_fanin(circuit, collect_variables(goal.conclusions) - cut_points, cut_points)
    return list(dict.fromkeys([*premise_gates, *conclusion_gates]))


def prove_by_polynomial_regions(context: SolverContext, goal: Sequent) -> TacticRun:
    """Open only the local gates of `goal` first, and then its entire cone."""
    if GateKind.PRODUCT not in context.get_profile(goal).kinds:
        return None
    circuit = context.circuit
    local_gates, all_gates = _collect_local_gates(context, goal), order_variables(circuit, goal)
    if len(local_gates) < len(all_gates) and (
        outcome := (yield from refute_regions(circuit, goal, local_gates))
    ):
        return outcome
    return (yield from refute_regions(circuit, goal, all_gates, is_exhaustive=True))
