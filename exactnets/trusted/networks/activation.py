"""Activation functions, identified by a name and parameters."""

from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational, parse_rational
from exactnets.trusted.base.validators import expect_choice, parse_object, parse_positive
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import AffineForm

# PyTorch's defaults, as exact decimals.
DEFAULT_PARAMETERS: dict[str, dict[str, str]] = {
    "relu": {},
    "softplus": {"alpha": "1"},
    "leaky_relu": {"alpha": "0.01"},
    "elu": {"alpha": "1"},
    "celu": {"alpha": "1"},
    "selu": {"alpha": "1.6732632423543772848170429916717", "lam": "1.0507009873554804934193349852946"},
    "gelu": {},
    "silu": {},
    "mish": {},
    "tanh": {},
    "sigmoid": {},
    "step": {},
    "floor": {},
}
# As defined by Kim, Min and Park, Appendix A.
RELU_LIKE = ("softplus", "leaky_relu", "elu", "celu", "selu", "gelu", "silu", "mish")


class Activation(NamedTuple):
    """An activation function. `alpha` and `lam` are 0 for a function that does not have that parameter."""

    name: str = "relu"
    alpha: Fraction = Fraction(0)
    lam: Fraction = Fraction(0)

    @property
    def parameters(self) -> dict[str, Fraction]:
        """The values of the parameters that this function has, by name."""
        return {key: getattr(self, key) for key in DEFAULT_PARAMETERS.get(self.name, ())}

    @property
    def is_piecewise_linear(self) -> bool:
        """Whether the function is continuous and piecewise linear: ReLU or Leaky-ReLU."""
        return self.name in ("relu", "leaky_relu")

    @property
    def is_exact(self) -> bool:
        """Whether circuit gates compute the function exactly. All other activations are smooth."""
        return self.is_piecewise_linear or self.name in ("step", "floor", "mixed")

    def add_gates(self, circuit: Circuit, z: AffineForm) -> AffineForm:
        """Append to `circuit` the gates of a neuron with the pre-activation `z`, and return its output."""
        match self.name:
            case "relu":
                return circuit.add_relu(z)
            case "leaky_relu":  # the linear gate keeps the forms of the next layer sparse
                return circuit.add_linear(z * self.alpha + circuit.add_relu(z) * (1 - self.alpha))
            case "step":
                return circuit.add_step(z)
            case "floor":
                return circuit.add_floor(z)
        raise BadInput(
            f"the activation {self.name} is not piecewise linear, so it has no exact values; "
            "exactnets.evaluate gives digits"
        )

    def __str__(self) -> str:
        settings = [f"{key} = {abbreviate_rational(value)}" for key, value in self.parameters.items()]
        return f"{self.name}({', '.join(settings)})" if settings else self.name


RELU, STEP, FLOOR = Activation(), Activation("step"), Activation("floor")
# Marks a network whose neurons have different activations. It equals no parsed activation, so a statement
# that expects a particular activation rejects such a network.
MIXED = Activation("mixed")


def parse_activation(value: object, location: str) -> Activation:
    """Parse a name or `{"name": ..., "alpha": ..., "lam": ...}`. Only Leaky-ReLU allows `alpha <= 0`."""
    if isinstance(value, Activation):
        value = {"name": value.name, **value.parameters}
    elif isinstance(value, str):
        value = {"name": value}
    fields = parse_object(value, location, ["name"], ["alpha", "lam"])
    name = expect_choice(*DEFAULT_PARAMETERS)(fields["name"], location)
    defaults = DEFAULT_PARAMETERS[name]
    parse_object(fields, f"{location} {name}", ["name"], list(defaults))
    parse_parameter = parse_rational if name == "leaky_relu" else parse_positive
    parameters = {
        key: parse_parameter(fields.get(key, defaults[key]), f"{location}.{key}") for key in defaults
    }
    return Activation(name, **parameters)
