"""The complete tactic for piecewise-linear goals: a case for each linear region."""

from exactnets.prover.lra.region_enumeration import search_regions
from exactnets.trusted.kernel.rules import Sequent

from .protocol import SolverContext, TacticRun


def prove_by_region_enumeration(context: SolverContext, goal: Sequent) -> TacticRun:
    """Decide a `goal` without products. The cost is exponential in the number of undecided gates."""
    return search_regions(context.circuit, goal)
