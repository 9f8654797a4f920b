"""The interface that every kind of network implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

from exactnets.trusted.base.strict_json import Json
from exactnets.trusted.base.validators import Vector, check_length, parse_vector
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import AffineForm

from .activation import RELU, Activation

# Each version of a format is a superset of the previous one.
NETWORK_FORMATS = ("exactnets.network/1", "exactnets.network/2")
NETWORK_FORMAT = NETWORK_FORMATS[0]
CERTIFICATE_FORMATS = ("exactnets.certificate/1", "exactnets.certificate/2", "exactnets.certificate/3")


class NetworkTrace(NamedTuple):
    """The forms of one evaluation of a network in a circuit: its inputs, hidden layers and outputs."""

    inputs: list[AffineForm]
    layers: list[list[AffineForm]]
    outputs: list[AffineForm]
    network: Network | None = None  # set if the trace covers a complete feed-forward network
    name: str = ""  # the name under which a claim called `network`
    token_of: Network | None = None  # set if the trace covers one token of a recurrent network


class Network(ABC):
    """A neural network with rational weights. Calling it evaluates it exactly."""

    kind: str
    inputs: int
    outputs: int
    activation: Activation = RELU
    _equality_key: Hashable  # the weights and activations

    # No verdict depends on these methods, so exactnets/__init__.py binds them outside the trusted base.
    from_arrays: ClassVar[Callable[..., Network]]
    from_torch: ClassVar[Callable[..., Network]]
    from_json: ClassVar[Callable[..., Network]]
    load: ClassVar[Callable[..., Network]]
    to_json: ClassVar[Callable[..., Json]]
    save: ClassVar[Callable[..., None]]
    to_sympy: ClassVar[Callable[..., object]]
    plot: ClassVar[Callable[..., object]]

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of neurons in the largest hidden layer."""

    @property
    @abstractmethod
    def depth(self) -> int:
        """The number of hidden layers, residual blocks or recurrent cells."""

    @abstractmethod
    def add_gates(self, circuit: Circuit, inputs: Sequence[AffineForm]) -> NetworkTrace:
        """Append to `circuit` the gates of the network at `inputs`. Each output is a new linear gate."""

    @cached_property
    def lowered(self) -> tuple[Circuit, list[AffineForm]]:
        """A circuit that contains only this network, and the forms of its outputs."""
        circuit = Circuit()
        return circuit, self.add_gates(circuit, [circuit.add_input() for _ in range(self.inputs)]).outputs

    def parse_point(self, x: object, location: str = "the input") -> Vector:
        """Parse `x` as an input vector of the network. A scalar denotes a vector of length 1."""
        point = parse_vector(x if hasattr(x, "__len__") and not isinstance(x, str) else [x], location)
        check_length(point, self.inputs, location, "one for each input of the network")
        return point

    def __call__(self, x: object) -> Vector:
        point, (circuit, outputs) = self.parse_point(x), self.lowered
        values = circuit.evaluate_variables(point)
        return tuple(output.evaluate_at(values) for output in outputs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and self._equality_key == other._equality_key

    def __hash__(self) -> int:
        return hash((self.kind, self.inputs, self.outputs, self.depth))

    def __repr__(self) -> str:
        return (
            f"<{self.kind} {self.activation} network from R^{self.inputs} to R^{self.outputs}, "
            f"width {self.width}, depth {self.depth}>"
        )
