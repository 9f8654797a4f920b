"""Small networks that several test modules use."""

from tests.support.dense import build_dense


def build_chain(*layers, activation="relu"):
    """Return the network of width 1 whose layers are the given scalar (weight, bias) pairs."""
    return build_dense(*[([[weight]], [bias]) for weight, bias in layers], activation=activation)
