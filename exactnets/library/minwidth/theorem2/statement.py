"""Theorem 2: the minimum width of Theorem 1 holds for the ReLU-like activations."""

from fractions import Fraction
from typing import cast

from exactnets.library.minwidth.definitions.approximation_goal import ApproximationGoal, allow_refutation
from exactnets.library.minwidth.definitions.lp_error import bound_root, compute_volume, round_up
from exactnets.library.minwidth.definitions.substitution import (
    bound_substitution_error,
    check_substitution,
    read_relu_like_activation,
    read_relu_original,
)
from exactnets.library.minwidth.lemma4 import statement as lemma4
from exactnets.library.minwidth.theorem1.statement import NARROW, state_lower_bound
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Box, parse_object
from exactnets.trusted.networks.activation import Activation
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement


def bound_activation_error(original: DenseNetwork, phi: Activation, n: int, box: Box, p: int) -> Fraction:
    """Return an upper bound on the L^p distance on `box` between `original` and its substitution with h_n."""
    errors = bound_substitution_error(original, phi, n, box).errors
    largest = max(errors)
    if not largest:
        return largest
    relative_sum = sum(round_up(error / largest) ** p for error in errors)
    return largest * bound_root(compute_volume(box) * relative_sum, p)


def encode_claims(
    problem: Problem, goal: ApproximationGoal, narrow: Network | str | None, **others: object
) -> None:
    g = cast(DenseNetwork, goal.expect_network(problem))
    problem.require_at_most("width", g.width, goal.minimum_width)
    problem.notes.append(
        f"Upper half, for this target and eps: with {g.activation}, "
        f"width {goal.minimum_width} = max(dx, dy, 2) is enough in L^{goal.p}."
    )
    upper_witness = state_lower_bound(problem, narrow, problem.witness, goal)
    witness = parse_object(upper_witness, "witness", ["original", "n", "approximation"])
    f, n = read_relu_original(g, witness)
    check_substitution(problem, g, f, n)

    # The claims are about f. By the triangle inequality, the error of g is at most theirs plus ||g - f||_p.
    bound = lemma4.certify_error(problem, f, witness["approximation"], goal)
    activation_error = bound_root(bound_activation_error(f, g.activation, n, goal.box, goal.p), 1)
    problem.add_error_bound(bound_root(bound + activation_error, 1), goal.eps)
    problem.figures["activation_error"] = activation_error
    problem.notes.insert(
        1, f"Each ReLU of the original, of depth {f.depth}, became h_n with n = {abbreviate_rational(n)}."
    )


STATEMENT = Statement(
    "Minimum width for ReLU-like activations",
    "Upper half: a network g of width max(dx, dy, 2) with this activation has ||g - targets||_p <= eps on "
    "the box, for an integer p. The linear claims are about its ReLU original, with the outputs y, and the "
    "error bound includes the change from that to g. Lower half, unless `narrow` is null: one given network "
    "of smaller width stays a fixed distance from the target of Lemma 21 or 22 on the unit cube; the paper "
    "has none for GELU, SiLU and Mish with dx = dy = 1. Each half is about this instance alone.",
    [
        *lemma4.PARAMETERS,
        NARROW,
        Parameter(
            "activation",
            read_relu_like_activation,
            "softplus",
            'softplus, leaky_relu, elu, celu, selu, gelu, silu, mish, or {"name": ..., "alpha": ...}',
        ),
    ],
    allow_refutation("dense", encode_claims),
    lemma4.check_goal_parameters,
)
