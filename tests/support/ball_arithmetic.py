"""The activations and dense networks in python-flint's ball arithmetic, from the paper's Section A."""

from fractions import Fraction

from flint import arb, fmpq

ACTIVATION_NAMES = ["softplus", "leaky_relu", "elu", "celu", "selu", "gelu", "silu", "mish"]


def to_ball(number):
    return arb(fmpq(*Fraction(number).as_integer_ratio()))


def softplus(z):
    return z + (-z).exp().log1p() if z.mid() > 0 else z.exp().log1p()


def evaluate_activation(activation, z):
    """Enclose the activation at the ball `z`. `activation` is given as in a network file."""
    data = {"name": activation} if isinstance(activation, str) else activation
    name, alpha, lam = data["name"], to_ball(data.get("alpha", 1)), to_ball(data.get("lam", 1))
    if name == "softplus":
        return softplus(alpha * z) / alpha
    if name == "gelu":
        return z * (-z / arb(2).sqrt()).erfc() / 2
    if name == "silu":
        return z * (1 + (z / 2).tanh()) / 2
    if name == "mish":
        return z * softplus(z).tanh()
    if z.mid() > 0:
        return lam * z
    if name in ("relu", "leaky_relu"):
        return alpha * z * (name != "relu")
    return lam * alpha * (z / alpha if name == "celu" else z).expm1()


def evaluate_dense(data, x):
    """Enclose the outputs at `x` of the dense network whose JSON is `data`."""
    values = list(map(to_ball, x))
    for k, layer in enumerate(data["layers"]):
        values = [evaluate_activation(data["activation"], z) for z in values] if k else values
        rows = zip(layer["weight"], layer["bias"], strict=True)
        values = [
            sum((to_ball(w) * v for w, v in zip(row, values, strict=True)), to_ball(b)) for row, b in rows
        ]
    return values


def get_midpoint(value):
    """Return the midpoint of the ball `value` as a Fraction."""
    mantissa, exponent = value.mid().man_exp()
    return int(mantissa) * Fraction(2) ** max(int(exponent), -100_000)
