"""Build a ResNet block by block, with each neuron's pre-activation given as an affine form in the state."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.validators import check_length, parse_vector
from exactnets.trusted.kernel.forms import ONE, AffineForm
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.residual import ResidualBlock, ResidualNetwork
from exactnets.trusted.specification.problem import make_indexed_names

from .annotations import BlockPlacement, attach_annotations
from .base import NetworkBuilder
from .block import BlockCall, get_block_network


class ResidualGates(NamedTuple):
    """A block's neuron, and the coordinate that it updates. `[*gates]` is a hint that opens the block."""

    neuron: AffineForm
    output: AffineForm


class ResidualBuilder(NetworkBuilder):
    """Builds a ResNet. `x` is the current state, which text and sympy arguments read as x or x1, x2, ..."""

    def __init__(self, inputs: int) -> None:
        super().__init__(inputs)
        self._blocks: list[ResidualBlock] = []

    @property
    def depth(self) -> int:
        return len(self._blocks)

    def _get_layer_names(self) -> dict[str, AffineForm]:
        return {"x1": self.x[0]} | dict(zip(make_indexed_names("x", len(self.x)), self.x, strict=True))

    def _parse_state_row(self, term: object, location: str) -> AffineForm:
        """Convert `term` to a row of an affine map whose columns are the coordinates of the state."""
        form = self._parse_argument(term, location)
        if not form.row.keys() <= self._columns.keys():
            raise BadInput(f"{location} reads a value that the state no longer holds")
        return AffineForm(
            {self._columns[variable]: weight for variable, weight in form.row.items()}, form.denominator
        )

    def add_block(self, v: Sequence[object], z: object) -> AffineForm:
        """Append the block x <- x + v * relu(z), and return its neuron."""
        location = f"block {len(self._blocks) + 1}"
        output_weights = parse_vector(v, f"{location}: v")
        check_length(output_weights, len(self.x), f"{location}: v", "one for each input")
        row = self._parse_state_row(z, location)
        updated = [index for index, weight in enumerate(output_weights) if weight]
        weight_count = len(row.row) + len(output_weights)  # v is stored with its zeros
        self._check_growth(1 + len(updated), weight_count)
        self._blocks.append(ResidualBlock(row, output_weights))
        self._weight_count += weight_count

        self._last_variable += 1
        neuron = AffineForm({self._last_variable: 1})
        for index in updated:  # each updated coordinate is a new linear gate
            self._last_variable += 1
            self._columns[self._last_variable] = self._columns.pop(*self.x[index].row)
            self.x[index] = AffineForm({self._last_variable: 1})
        self._report_progress()
        return neuron

    def block(self, i: int, v: object, z: object) -> ResidualGates:
        """Append the block x[i] <- x[i] + v * relu(z). The index `i` starts at 0."""
        if type(i) is not int or not 0 <= i < len(self.x):
            raise BadInput(
                f"a block's coordinate must be from 0 to {len(self.x) - 1}, but is {quote_value(i)}"
            )
        neuron = self.add_block([v if index == i else Fraction(0) for index in range(len(self.x))], z)
        return ResidualGates(neuron, self.x[i])

    def place(self, call: BlockCall) -> list[AffineForm]:
        """Append the residual blocks of `call`, and return its outputs. They update its input coordinates."""
        network = get_block_network(call, ResidualNetwork)
        inputs = [self._parse_argument(x, "an input of a block") for x in call.inputs]
        coordinates = [self.x.index(form) for form in dict.fromkeys(inputs) if form in self.x]
        if len(coordinates) < len(inputs):
            raise BadInput(
                f"the inputs of the block {call.block.title} must be different coordinates of the state"
                f"; found {len(coordinates)} distinct coordinate(s) for {len(inputs)} inputs"
            )
        self._check_growth(network.depth, sum(len(z.row) + len(self.x) for z, _ in network.blocks))

        gate_variables: list[int] = []
        for z, v in network.blocks:
            weights = dict(zip(coordinates, v, strict=True))
            argument = z.substitute_forms([ONE, *[self.x[index] for index in coordinates]])
            neuron = self.add_block([weights.get(index, 0) for index in range(len(self.x))], argument)
            updated = [self.x[index] for index in coordinates if weights[index]]
            gate_variables += [max(form.row) for form in (neuron, *updated)]
        outputs = network.output.apply_to_forms([self.x[index] for index in coordinates])
        self._annotations.append(BlockPlacement(call, inputs, gate_variables, outputs))
        return outputs

    def finish(self, *outputs: object) -> ResidualNetwork:
        """Add the output map, and return the network."""
        if not outputs:
            raise BadInput("a network needs an output, but outputs is empty")
        rows, weight_count = [], 0
        for output in outputs:
            rows.append(row := self._parse_state_row(output, "an output"))
            weight_count += len(row.row)
            self._check_growth(len(outputs), weight_count)
        network = ResidualNetwork(self._blocks, AffineMap(len(self.x), tuple(rows)))
        return attach_annotations(network, self._annotations)
