"""Branch and bound for one goal, with a tree for each inequality among its conclusions."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exactnets.prover.circuits.input_box import InputBox
from exactnets.prover.lra.simplex import split_equalities
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.proof.steps import prove_by_contradiction
from exactnets.prover.proof.tasks import Task, run_within
from exactnets.prover.tactics.protocol import SolverContext, TacticRun
from exactnets.trusted.kernel.rules import Sequent

from .float_model import FloatModel
from .gradient_attack import confirm_point, maximize_margin
from .input_bounds import derive_implied_bounds, find_stated_box
from .proof_reconstruction import ProofReconstructor, ReconstructionError, assert_gate_axioms
from .references import ConstraintReference
from .shared_bounds import SharedBoundsCache
from .tree import BranchAndBoundTree, SubproblemNode

UNBOUNDED_RADII = (1, 32, 1024)  # the ranges over which an input with no bound is sampled
ATTACK_WORK_PER_LAYER = 100


def _attack_unbounded(model: FloatModel, goal: Sequent) -> Task[Counterexample | None]:
    """Search boxes of growing radius for a counterexample to a `goal` with unbounded inputs."""
    stated = InputBox(model.circuit, goal.premises)
    for radius in UNBOUNDED_RADII:
        box = []
        for low, high in map(stated.get_interval, model.inputs):
            low = (high or Fraction(0)) - radius if low is None else low
            box.append((low, low + 2 * radius if high is None else max(low, high)))
        lows, highs = np.array(box, dtype=float).T
        for negation in [
            negation for conclusion in goal.conclusions for negation in conclusion.list_negations()
        ]:
            constraints = [*goal.premises, negation]
            columns = model.build_columns([row for row, relation in constraints if relation != "="])
            yield model.size + ATTACK_WORK_PER_LAYER * len(model.layers)
            margin, point = maximize_margin(model, columns, (lows + highs) / 2, (highs - lows) / 2, radius)
            if margin >= 0 and (counterexample := confirm_point(model, constraints, box, point)):
                return counterexample
    return None


def _search_trees(trees: Sequence[BranchAndBoundTree]) -> Task[list[SubproblemNode] | Counterexample]:
    """Search `trees` round-robin, so that a hard proof does not hide an easy counterexample."""
    searches, roots = {index: tree.search_tree() for index, tree in enumerate(trees)}, {}
    while searches:
        for index, search in list(searches.items()):
            try:
                yield next(search)
            except StopIteration as stop:
                if isinstance(stop.value, Counterexample):
                    return stop.value
                roots[index] = stop.value
                del searches[index]
    return [roots[index] for index in range(len(trees))]


def _search_goal(context: SolverContext, goal: Sequent, shares_bounds: bool) -> TacticRun:
    circuit, variables = context.circuit, context.get_profile(goal).variables
    model = FloatModel(circuit, variables)
    yield model.bounding_work  # reported in advance, since bounding the root cannot be interrupted
    shared = context.get_shared(SharedBoundsCache).get_bounds(goal, len(variables)) if shares_bounds else None
    model = model if shared is None else shared.root.model
    premises = [ConstraintReference(premise, position) for position, premise in enumerate(goal.premises)]
    steps = derive_implied_bounds(circuit, premises, model.inputs)
    if steps is None:
        return (yield from _attack_unbounded(model, goal))
    if (box := find_stated_box(model, premises)) is None:
        return None
    axioms, constraint_count = assert_gate_axioms(model, steps, len(premises))
    reconstructor = ProofReconstructor(axioms, box)
    if shared is not None:
        reconstructor.shared_root = shared.root
        reconstructor.shared_bounds = shared.reference_conclusions(constraint_count)
        constraint_count += len(reconstructor.shared_bounds)
    negations = [
        ConstraintReference(inequality.list_negations()[0], position)
        for position, inequality in enumerate(split_equalities(goal.conclusions), constraint_count)
    ]
    trees = [BranchAndBoundTree(model, reconstructor, [*premises, negation], box) for negation in negations]
    roots = yield from _search_trees(trees)
    if isinstance(roots, Counterexample):
        return roots
    if shared is not None:
        steps.append(shared.make_use_step(box))
    return steps + prove_by_contradiction(
        goal.conclusions, constraint_count, lambda index, count: trees[index].write_steps(roots[index], count)
    )


def prove_by_branch_and_bound(context: SolverContext, goal: Sequent) -> TacticRun:
    """Decide a `goal` over ReLU and linear gates on bounded inputs. Give up if a number overflows a float."""
    for shares_bounds in (True, False):
        search = _search_goal(context, goal, shares_bounds)
        try:
            return (yield from run_within(search, lambda: np.errstate(all="ignore")))
        except OverflowError:
            break
        except ReconstructionError, RecursionError:  # only the shared bounds raise these
            continue
    return None
