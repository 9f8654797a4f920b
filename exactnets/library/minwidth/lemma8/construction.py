"""Lemma 8, as in Section E: keep the weights, and give the activation a small enough slope."""

from fractions import Fraction
from math import ceil

from exactnets.builders.construction import Construction
from exactnets.library.entry import LibraryEntry
from exactnets.library.minwidth.definitions.narrow_networks import require_hidden_layer
from exactnets.trusted.networks.activation import Activation
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network

from .statement import bound_slope_sensitivity


def build_construction(network: Network, eps: Fraction) -> Construction:
    f = require_hidden_layer(network)
    if f.activation.alpha > 0:
        return Construction(f)
    exponent = max(ceil(bound_slope_sensitivity(f, Fraction(1)) / eps) - 1, 1).bit_length()
    return Construction(DenseNetwork(f.layers, Activation("leaky_relu", Fraction(1, 2**exponent))))


LIBRARY_ENTRY = LibraryEntry(build_construction)
