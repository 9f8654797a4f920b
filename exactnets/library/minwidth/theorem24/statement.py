"""Theorem 24: the minimum width for L^p approximation by ReLU RNNs is max(dx, dy, 2).

Theorems 25 and 26 reuse its functions.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from typing import cast

from exactnets.library.minwidth.definitions.approximation_goal import (
    ApproximationGoal,
    allow_refutation,
    create_goal,
)
from exactnets.library.minwidth.definitions.geometry import create_point_box
from exactnets.library.minwidth.definitions.lp_error import bound_distance_power, bound_root, compute_volume
from exactnets.library.minwidth.definitions.recurrence import extract_first_token_network
from exactnets.library.minwidth.definitions.sequence_error import (
    WITNESS_KEYS,
    certify_sequence_error,
    read_token_targets,
)
from exactnets.library.minwidth.definitions.sequence_substitution import (
    bound_recurrent_substitution_error,
    substitute_recurrent_activation,
)
from exactnets.library.minwidth.definitions.substitution import read_relu_original
from exactnets.library.minwidth.lemma4 import statement as lemma4
from exactnets.library.minwidth.lemma28.statement import SEQUENCE_LENGTH
from exactnets.library.minwidth.theorem1 import statement as theorem1
from exactnets.trusted.base.validators import Box, parse_object
from exactnets.trusted.networks.activation import RELU, Activation
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.reader import parse_network as read_network
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.statement import Parameter, Statement


def check_hypotheses(kind: str, dx: int | None, dy: int | None, **parameters: Value) -> None:
    goal = create_goal(kind, parameters)
    goal.check_sizes(dx, dy)
    read_token_targets(goal)


def bound_activation_error(
    original: RecurrentNetwork, phi: Activation, n: int, box: Box, T: int, p: int
) -> Fraction:
    """Return an upper bound on the L^p distance between `original` and its substitution, over `T` tokens in
    `box`.
    """
    errors = bound_recurrent_substitution_error(original, phi, n, box, T)
    zeros = (Fraction(0),) * len(errors)
    error_power = bound_distance_power(create_point_box(errors), create_point_box(zeros), p)
    return bound_root(T * compute_volume(box * T) * error_power, p)


def state_upper_bound(problem: Problem, witness: object, goal: ApproximationGoal) -> None:
    """State that the problem's network has the minimum width, and is within eps of the targets."""
    f = g = cast(RecurrentNetwork, goal.expect_network(problem))
    problem.require_at_most("width", g.width, goal.minimum_width)
    activation_error = Fraction(0)
    if g.activation != RELU:  # then the claims are about its ReLU original f
        witness = parse_object(witness, "witness", ["original", "n"], WITNESS_KEYS)
        f, n = read_relu_original(g, witness)
        expected = substitute_recurrent_activation(f, g.activation, n)
        is_substitution = (g.cells, g.output) == (expected.cells, expected.output)
        problem.add_sufficient_condition(
            "the network is its ReLU original with the activation changed", is_substitution
        )
        activation_error = bound_activation_error(f, g.activation, n, goal.box, goal.T, goal.p)
        witness = {key: value for key, value in witness.items() if key in WITNESS_KEYS}
    bound = certify_sequence_error(problem, f, witness, goal)
    problem.add_error_bound(bound_root(bound + activation_error, 1), goal.eps)  # by Minkowski's inequality


def encode_claims(
    problem: Problem, goal: ApproximationGoal, narrow: Network | str | None, **others: object
) -> None:
    """State both halves. The lower half is about the narrow RNN's first output, a dense network of the same
    width.

    The error at that token is a lower bound on the total error.
    """
    witness = problem.witness
    problem.notes.append(f"Upper half, for this target and this eps: width {goal.minimum_width} is enough.")
    if isinstance(narrow, Network):
        narrow = extract_first_token_network(narrow)
    elif isinstance(witness, Mapping) and "narrow" in witness:
        witness = {
            **witness,
            "narrow": extract_first_token_network(read_network(witness["narrow"], "witness.narrow")),
        }
    witness = theorem1.state_lower_bound(problem, narrow, witness, goal)
    if "lower_bound" in problem.figures:
        problem.notes.append("That is the narrow RNN's error at its first token, whatever the later targets.")
    state_upper_bound(problem, witness, goal)


def create_parameters(default_target: str) -> list[Parameter]:
    """Return the parameters of Lemma 4, with defaults for a sequence."""
    dx, dy, targets, box, eps, p, _ = lemma4.PARAMETERS
    return [
        dx._replace(help="the number of inputs of a token; as the targets need"),
        dy._replace(help="the number of outputs of a token; one for each target"),
        SEQUENCE_LENGTH,
        targets._replace(
            default=lambda given: [
                default_target,
                *[f"{default_target}/{j}" for j in range(2, (given["dy"] or 1) + 1)],
            ],
            help="for each output, an expression in t, T and the tokens x1[t], x2[t - 1], ...",
        ),
        box._replace(help="the domain of a token: [low, high] for each input; the unit cube"),
        eps._replace(default=lambda given: Fraction(max(given["T"] - 2, 1), 4)),
        p,
    ]


PARAMETERS = create_parameters("sum(x1[s], (s, 1, t))/t")
NARROW = theorem1.NARROW._replace(help="the RNN for the lower half; null omits that half")

STATEMENT = Statement(
    "Minimum width for ReLU RNNs",
    "Upper half: a ReLU RNN of width max(dx, dy, 2) has ||f - targets||_(p,p) <= eps on sequences of T "
    "tokens in the box, for an integer p and targets that depend on the past alone. Lower half, unless "
    "`narrow` is null: the first output of one given ReLU RNN of smaller width stays a fixed distance from "
    "the target of Lemma 21 or 22 on the unit cube. Each half is checked on this instance alone.",
    [*PARAMETERS, NARROW],
    allow_refutation("rnn", encode_claims),
    partial(check_hypotheses, "rnn"),
)
