"""Lemma 22: the signs of the weights determine whether the network increases or decreases."""

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.trusted.networks.network import Network

from .statement import compute_slope_sign, require_narrow_network


def compute_witness(network: Network) -> dict[str, object]:
    return {
        "monotone": "increasing" if compute_slope_sign(require_narrow_network(network)) >= 0 else "decreasing"
    }


def adopt_network(network: Network) -> Construction:
    return Construction(network, witness=compute_witness(network))


def build_construction() -> Construction:
    """Build the example: a ramp from 0 to 1 on [1/4, 1/3]."""
    net = DenseBuilder(1)
    (rise,) = net.layer(net.x[0] * 12 - 3)
    (complement,) = net.layer(1 - rise)
    return adopt_network(net.finish(1 - complement))


LIBRARY_ENTRY = LibraryEntry(build_construction, adopt_network=adopt_network)
