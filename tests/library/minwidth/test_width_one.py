"""Lemma 23's bounds and side conditions, on networks whose distance from ReLU is known in closed form."""

from fractions import Fraction as F
from functools import partial

import pytest

from exactnets import BadInput
from exactnets.library.minwidth.definitions.width_one import enclose_relu_distance, find_worst_subinterval
from exactnets.library.minwidth.lemma23.statement import MAX_NUMBER_BITS, STATEMENT, is_stuck
from exactnets.trusted.networks.activation import parse_activation
from exactnets.trusted.specification.side_conditions import UniformlyClose
from tests.library.minwidth.networks import build_chain
from tests.support.dense import build_dense

build_leaky_chain = partial(build_chain, activation="leaky_relu")


def build_constant(c):
    return build_leaky_chain((0, 0), (0, c))


def get_distance_condition(h, point, high=1):
    """Return the side condition that the distance is at most 1 on [-1, high]."""
    parameters = STATEMENT.parse_parameters({"activation": "leaky_relu", "interval": [-1, high], "eps": 1})
    return STATEMENT.build_problem(parameters, h, {"point": point}).conditions[-1]


@pytest.mark.parametrize("scale", [1, 2, 5, F(1, 2)])
@pytest.mark.parametrize(("low", "high"), [(-2, 0), (-3, F(-1, 2)), (0, 1)])
def test_the_bounds_hold_where_a_neuron_changes_sign(scale, low, high):
    h = build_leaky_chain((scale, scale), (100, 0))
    lower_bound, upper_bound = enclose_relu_distance(h, F(low), F(high), 64)
    assert all(lower_bound <= abs(h(x)[0] - max(x, 0)) <= upper_bound for x in (low, F(low + high, 2), high))


@pytest.mark.parametrize(("c", "low", "high", "upper_bound"), [(0, 0, 1, 1), (0, -1, 1, 1), (2, 1, 3, 1)])
def test_worst_subinterval_lies_in_the_interval(c, low, high, upper_bound):
    assert find_worst_subinterval(build_constant(c), F(low), F(high), F(9), 64, 0).upper_bound == upper_bound


def test_a_step_of_selu_is_divided_by_its_slope():
    """It takes -1 up, to (1/e - 1)/2."""
    assert not is_stuck(
        parse_activation({"name": "selu", "alpha": "1/2", "lam": 2}, "phi"), F(-1), F(1, 100), 64
    )


@pytest.mark.parametrize("end", [-1, 1])
def test_an_end_of_the_interval_may_be_the_witness(end):
    assert get_distance_condition(build_constant(-100), end).point == (end,)


def test_a_distance_of_exactly_eps_is_allowed():
    found = get_distance_condition(build_constant(1), -1, high=0)
    assert found.holds and found.content == UniformlyClose(
        build_constant(1), build_dense(*[([[1]], [0])] * 2), ((-1, 0),), 1
    )


def test_a_wide_enclosure_refutes_nothing():
    """The network is 0, but its last weight magnifies the rounding of a long bias."""
    assert not get_distance_condition(
        build_leaky_chain((0, F(2**1600, 3**1000)), (3**1000, -(2**1600))), -1, high=-1
    ).is_necessary


def test_numbers_above_a_limit_are_rejected():
    with pytest.raises(BadInput, match="bits in a point of the witness"):
        get_distance_condition(build_constant(0), 2 ** (4 * MAX_NUMBER_BITS))
    with pytest.raises(BadInput, match="cannot be enclosed"):
        get_distance_condition(build_leaky_chain(*[("1e9999", 0)] * 40), 1)
