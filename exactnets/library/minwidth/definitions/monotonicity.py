"""The activations that the lower bounds allow."""

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.networks.activation import Activation
from exactnets.trusted.networks.network import Network


def is_nondecreasing(activation: Activation) -> bool:
    """Return whether `activation` is nondecreasing. Only Leaky-ReLU can have a negative `alpha`."""
    names = ("relu", "leaky_relu", "softplus", "elu", "celu", "selu", "tanh", "sigmoid", "step", "floor")
    return activation.name in names and activation.alpha >= 0


def check_relu_or_leaky_relu(network: Network) -> None:
    """Raise BadInput unless the activation of `network` is ReLU, or Leaky-ReLU with alpha >= 0."""
    if not (network.activation.is_piecewise_linear and is_nondecreasing(network.activation)):
        allowed = "relu, or leaky_relu with alpha >= 0"
        raise BadInput(f"the network's activation must be {allowed}, but is {network.activation}")
