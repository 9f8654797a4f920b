"""Theorem 26: width max(dx, dy, 2) is enough for L^p approximation by BRNNs."""

from functools import partial

from exactnets.library.minwidth.definitions.approximation_goal import ApproximationGoal, allow_refutation
from exactnets.library.minwidth.definitions.substitution import read_relu_like_activation
from exactnets.library.minwidth.theorem24.statement import (
    check_hypotheses,
    create_parameters,
    state_upper_bound,
)
from exactnets.trusted.networks.activation import RELU, Activation
from exactnets.trusted.networks.activation import parse_activation as read_activation
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, Statement


def _read_activation(value: object, location: str) -> Activation:
    return RELU if read_activation(value, location) == RELU else read_relu_like_activation(value, location)


def encode_claims(problem: Problem, goal: ApproximationGoal, **others: object) -> None:
    state_upper_bound(problem, problem.witness, goal)


STATEMENT = Statement(
    "The upper bound for BRNNs",
    "A BRNN with this activation and of width max(dx, dy, 2) has ||f - targets||_(p,p) <= eps on sequences "
    "of T tokens in the box, for an integer p. The targets may depend on every token.",
    [
        *create_parameters("x1[T + 1 - t]"),
        Parameter("activation", _read_activation, "relu", "relu, or one of the eight ReLU-like activations"),
    ],
    allow_refutation("brnn", encode_claims),
    partial(check_hypotheses, "brnn"),
)
