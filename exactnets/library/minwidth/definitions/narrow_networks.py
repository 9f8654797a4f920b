"""The preconditions that the lower bounds place on a given network, and the formatting of their messages."""

from collections.abc import Sequence
from decimal import ROUND_DOWN, Context
from fractions import Fraction

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network

MAX_PRINTED_ENTRIES = 12  # of a vector in a message


def require_hidden_layer(network: Network) -> DenseNetwork:
    """Return `network`, or raise BadInput unless it is dense and has a hidden layer."""
    if not isinstance(network, DenseNetwork):
        raise BadInput(f"the network's kind must be dense, but is {network.kind}")
    if not network.depth:
        raise BadInput("the network's depth must be at least 1, but it has no hidden layer")
    return network


def check_width_below(network: DenseNetwork, width: int, formula: str) -> None:
    """Raise BadInput unless `network.width < width`. The message names `width` by its `formula`."""
    if network.width >= width:
        raise BadInput(
            f"the network is not narrow: its width must be below {formula} = {width}, but is {network.width}"
        )


def format_vector(vector: Sequence[Fraction]) -> str:
    """Return `vector` as text, truncated after MAX_PRINTED_ENTRIES entries."""
    entries = [abbreviate_rational(entry) for entry in vector[:MAX_PRINTED_ENTRIES]]
    if len(vector) > MAX_PRINTED_ENTRIES:
        entries.append("...")
    return f"({', '.join(entries)})"


def format_lower_bound(value: Fraction, digit_count: int) -> str:
    """Return the nonnegative `value` as a decimal, rounded down to `digit_count` significant digits."""
    return f"{Context(digit_count, ROUND_DOWN).divide(value.numerator, value.denominator):g}"
