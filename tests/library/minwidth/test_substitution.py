"""The inputs that substitution of the activation rejects."""

from fractions import Fraction

import pytest

from exactnets import BadInput
from exactnets.library.minwidth.definitions.substitution import (
    MAX_ITERATED_DEPTH,
    bound_substitution_error,
    bound_uniform_error,
    read_relu_like_activation,
    read_relu_original,
    substitute_activation,
)
from exactnets.trusted.analysis.intervals import MAX_EXPONENT
from exactnets.trusted.networks.activation import parse_activation
from tests.support.dense import HAT, build_dense

LEAKY = parse_activation("leaky_relu", "phi")
UNIT = ((Fraction(0), Fraction(1)),)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: read_relu_like_activation("relu", "phi"), "and not relu itself"),
        (lambda: read_relu_like_activation("tanh", "phi"), "and not tanh"),
        (lambda: read_relu_like_activation({"name": "leaky_relu", "alpha": 0}, "phi"), "needs 0 < alpha < 1"),
        (lambda: bound_uniform_error(LEAKY, 2), "scaling does not make"),
        (lambda: substitute_activation(HAT, LEAKY, MAX_ITERATED_DEPTH + 1), "past the limit"),
        (
            lambda: bound_substitution_error(build_dense(*[([["1e9999"]], [0])] * 40), LEAKY, 1, UNIT),
            "pass the limit",
        ),
        (
            lambda: read_relu_original(HAT, {"original": build_dense(([[1, 1]], [0])), "n": 1}),
            "must map R.1 to R.1",
        ),
        (lambda: read_relu_original(HAT, {"original": HAT, "n": 2**MAX_EXPONENT + 1}), "past the limit"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(BadInput, match=message):
        call()
