"""`evaluate`: the outputs of any network, to a number of digits or in arithmetic of a number of bits."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

from exactnets.importers.loading import load_network
from exactnets.trusted.analysis.intervals import EnclosureError, get_endpoints
from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.validators import Vector, expect_integer
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork

from .arithmetic import (
    Number,
    create_binary_arithmetic,
    create_context,
    create_reference_arithmetic,
    make_public_number,
)
from .forward import run_forward_pass

DEFAULT_DIGITS = 15
MAX_DIGITS = 2_000
MAX_WORKING_BITS = 65_536

_ZERO_THRESHOLD = Fraction(1, 10**1000)  # no precision could distinguish a smaller output from an exact 0
_GUARD_DIGITS = (4, 64, 1000)  # tried in order; an output that is still undecided counts as a tie


def compute_reference_outputs(
    network: Network, tokens: Sequence[Vector], relative_error: Fraction, absolute_error: Fraction
) -> list[Vector]:
    """Return the outputs at each token, within either error. Without a smooth activation they are exact."""
    if network.activation.is_exact:
        return list(network(tokens)) if isinstance(network, RecurrentNetwork) else [network(tokens[0])]
    bits = 64 + relative_error.denominator.bit_length()
    while True:
        try:
            outputs = run_forward_pass(network, tokens, create_reference_arithmetic(bits))
        except EnclosureError as error:
            raise BadInput(f"a neuron's value cannot be enclosed: {error}") from None
        enclosures = [list(map(get_endpoints, output)) for output in outputs]
        if all(
            high - low <= max(relative_error * min(abs(low), abs(high)), absolute_error)
            for output in enclosures
            for low, high in output
        ):
            return [
                tuple(Fraction(0) if low <= 0 <= high else (low + high) / 2 for low, high in output)
                for output in enclosures
            ]
        bits *= 2
        check_limit(bits, MAX_WORKING_BITS, "bits of working precision")


def _round_to_digits(value: Fraction, digits: int) -> Decimal:
    return Context(digits, ROUND_HALF_UP).divide(*value.as_integer_ratio())


def _evaluate_to_digits(network: Network, tokens: Sequence[Vector], digits: int) -> list[list[Number]]:
    """Return numbers that print as the true outputs, correctly rounded to `digits` significant digits."""
    for guard_digits in _GUARD_DIGITS:
        resolution = Fraction(1, 10 ** (digits + guard_digits))
        error = Fraction(0) if network.activation.is_exact else resolution
        outputs = compute_reference_outputs(network, tokens, error, _ZERO_THRESHOLD * resolution)
        if all(
            _round_to_digits(value * (1 - error), digits) == _round_to_digits(value * (1 + error), digits)
            for output in outputs
            for value in output
        ):
            break
    mp = create_context(2)
    mp.dps = digits

    def convert_value(value: Fraction) -> Number:
        number, expected = mp.fdiv(*value.as_integer_ratio()), _round_to_digits(value * (1 + error), digits)
        while (printed := Decimal(str(number))) != expected:  # the nearest binary number is across a tie
            sign, rounding = (1, "c") if printed < expected else (-1, "f")
            number = mp.fadd(number, sign * abs(number) * mp.eps / 4, rounding=rounding)
        return make_public_number(mp.prec, number._mpf_)

    return [list(map(convert_value, output)) for output in outputs]


def _evaluate_in_bits(network: Network, tokens: Sequence[Vector], bits: int) -> list[list[Number]]:
    outputs = run_forward_pass(network, tokens, create_binary_arithmetic(bits))
    return [[make_public_number(bits, value._mpf_) for value in output] for output in outputs]


def evaluate(network: object, x: object, *, digits: object = None, bits: object = None) -> Sequence[Number]:
    """Return a network's outputs at `x` as mpmath numbers, in the shape that `network(x)` gives.

    With `digits` (15 by default) they are correct to that many significant digits, whatever working precision
    that takes. With `bits` they are what floating point with a significand of that many bits computes.
    """
    if digits is not None and bits is not None:
        raise BadInput(
            "give digits or bits, but not both; "
            f"found digits={quote_value(digits)} and bits={quote_value(bits)}"
        )
    loaded = load_network(network)
    tokens = loaded.parse_tokens(x) if isinstance(loaded, RecurrentNetwork) else [loaded.parse_point(x)]
    if bits is not None:
        outputs = _evaluate_in_bits(loaded, tokens, expect_integer(2, MAX_WORKING_BITS)(bits, "bits"))
    else:
        digit_count = DEFAULT_DIGITS if digits is None else expect_integer(1, MAX_DIGITS)(digits, "digits")
        outputs = _evaluate_to_digits(loaded, tokens, digit_count)
    return list(map(tuple, outputs)) if isinstance(loaded, RecurrentNetwork) else tuple(outputs[0])
