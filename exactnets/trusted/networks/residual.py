"""Residual networks with one neuron per block. Each block computes x <- x + v * relu(u.x + b)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import parse_rational
from exactnets.trusted.base.validators import Vector, check_length, expect_list, parse_object, parse_vector
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import ONE, AffineForm

from .affine import AffineMap, build_affine_form, parse_affine_map
from .network import Network, NetworkTrace


class ResidualBlock(NamedTuple):
    """`z` is the pre-activation u.x + b, as a row of an affine map, and `v` has the output weights."""

    z: AffineForm
    v: Vector


class ResidualNetwork(Network):
    """A sequence of residual `blocks`, followed by the affine map `output`."""

    kind = "resnet"

    def __init__(self, blocks: Sequence[ResidualBlock], output: AffineMap, location: str = "network") -> None:
        for index, block in enumerate(blocks):
            reason = "one for each column of the output"
            check_length(block.v, output.inputs, f"{location}.blocks[{index}].v", reason)
        self.blocks, self.output = tuple(blocks), output
        self.inputs, self.outputs = output.inputs, len(output.rows)
        self._equality_key = self.blocks, output

    @property
    def width(self) -> int:
        return 1 if self.blocks else 0

    @property
    def depth(self) -> int:
        return len(self.blocks)

    def add_gates(self, circuit: Circuit, inputs: Sequence[AffineForm]) -> NetworkTrace:
        """Append the network's gates. Each layer of the trace is a block's neuron, then the updated state.

        Every coordinate that a block updates gets a linear gate, which keeps later forms sparse.
        """
        check_length(inputs, self.inputs, "the input of a ResNet", "one for each coordinate")
        layers, state = [], [ONE, *inputs]
        for z, v in self.blocks:
            neuron = circuit.add_relu(z.substitute_forms(state))
            for coordinate, weight in enumerate(v, 1):
                if weight:
                    state[coordinate] = circuit.add_linear(state[coordinate] + neuron * weight)
            layers.append([neuron, *state[1:]])
        outputs = [circuit.add_linear(y) for y in self.output.apply_to_forms(state[1:])]
        return NetworkTrace(list(inputs), layers, outputs)


def _parse_block(value: object, location: str) -> ResidualBlock:
    fields = parse_object(value, location, ["u", "b", "v"])
    if isinstance(fields["b"], list):
        raise BadInput(f"{location}.b is a list, but a block has one neuron, and so one bias")
    u, v = parse_vector(fields["u"], f"{location}.u"), parse_vector(fields["v"], f"{location}.v")
    check_length(u, len(v), f"{location}.u", "as many as v")
    return ResidualBlock(build_affine_form(u, parse_rational(fields["b"], f"{location}.b")), v)


def parse_residual_network(fields: Mapping[str, object], location: str) -> ResidualNetwork:
    """Parse the JSON object of a network whose kind is "resnet"."""
    parse_object(fields, location, ["format", "kind", "blocks", "output"])
    blocks = expect_list(_parse_block, min_length=0)(fields["blocks"], f"{location}.blocks")
    return ResidualNetwork(blocks, parse_affine_map(fields["output"], f"{location}.output"), location)
