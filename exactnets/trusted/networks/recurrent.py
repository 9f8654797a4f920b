"""Recurrent and bidirectional networks (Kim, Min and Park, Section F.1): cells, then an affine output map."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.validators import Vector, check_length, expect_list, parse_matrix, parse_object
from exactnets.trusted.kernel.circuit import MAX_GATES, Circuit
from exactnets.trusted.kernel.forms import ZERO, AffineForm

from .activation import RELU, Activation, parse_activation
from .affine import AffineMap, build_affine_form, parse_affine_map
from .network import Network, NetworkTrace

type TokenForms = Sequence[Sequence[AffineForm]]  # one vector of forms per token


def _add_vectors(left: Sequence[AffineForm], right: Sequence[AffineForm]) -> list[AffineForm]:
    return [a + b for a, b in zip(left, right, strict=True)]


class RecurrentCell(NamedTuple):
    """The recurrence h[t] = phi(recurrent(h[t-1]) + drive(x[t])), with h[0] = 0.

    `drive` is the affine input map. `recurrent` is linear, and is None if it is zero.
    """

    drive: AffineMap
    recurrent: AffineMap | None = None

    @property
    def size(self) -> int:
        """The number of neurons."""
        return len(self.drive.rows)

    @property
    def has_recurrence(self) -> bool:
        return self.recurrent is not None

    def add_states(self, circuit: Circuit, phi: Activation, drives: TokenForms) -> list[list[AffineForm]]:
        """Append the cell's gates, given `drive(x[t])` for each token, and return h[1], h[2], ..."""
        states = [[ZERO] * self.size]
        for pre_activations in drives:
            if self.recurrent is not None:
                pre_activations = _add_vectors(self.recurrent.apply_to_forms(states[-1]), pre_activations)
            states.append([phi.add_gates(circuit, z) for z in pre_activations])
        return states[1:]


class BidirectionalCell(NamedTuple):
    """The cell A(forward[t]) + B(backward[t]). `backward` reads the tokens in reverse; A and B are linear."""

    forward: RecurrentCell
    backward: RecurrentCell
    A: AffineMap
    B: AffineMap

    @property
    def size(self) -> int:
        """The number of neurons in one direction."""
        return self.forward.size

    @property
    def has_recurrence(self) -> bool:
        return self.forward.has_recurrence or self.backward.has_recurrence

    @property
    def drive(self) -> AffineMap:
        """The input map of the forward direction, stacked on that of the backward direction."""
        return AffineMap(self.forward.drive.inputs, self.forward.drive.rows + self.backward.drive.rows)

    def add_states(self, circuit: Circuit, phi: Activation, drives: TokenForms) -> list[list[AffineForm]]:
        """Append the gates of both directions, given `drive(x[t])` for each token, and return the outputs."""
        forward = self.forward.add_states(circuit, phi, [z[: self.size] for z in drives])
        backward = self.backward.add_states(circuit, phi, [z[self.size :] for z in reversed(drives)])
        return [
            _add_vectors(self.A.apply_to_forms(forward_state), self.B.apply_to_forms(backward_state))
            for forward_state, backward_state in zip(forward, reversed(backward), strict=True)
        ]


class RecurrentNetwork(Network):
    """An RNN or a BRNN. `inputs` and `outputs` are the dimensions of one token.

    In a BRNN, a `RecurrentCell` denotes a bidirectional cell with A = I and B = 0.
    """

    def __init__(
        self,
        kind: str,
        cells: Sequence[RecurrentCell | BidirectionalCell],
        output: AffineMap,
        activation: Activation = RELU,
        location: str = "network",
    ) -> None:
        for index, next_map in enumerate([*[cell.drive for cell in cells[1:]], output], 1):
            if next_map.inputs != cells[index - 1].size:
                field = f"cells[{index}]" if index < len(cells) else "output"
                raise BadInput(
                    f"{location}.{field} has {next_map.inputs} columns, "
                    f"but the cell before it has {cells[index - 1].size} neurons"
                )
        for index, cell in enumerate(cells):
            if kind == "rnn" and isinstance(cell, BidirectionalCell):
                raise BadInput(f'{location}.cells[{index}] has two directions, so the kind must be "brnn"')
        if activation.is_exact and not activation.is_piecewise_linear:
            raise BadInput(f"{location}.activation is {activation}, which only a dense network may have")
        self.kind, self.cells, self.output, self.activation = kind, tuple(cells), output, activation
        self.inputs, self.outputs = cells[0].drive.inputs, len(output.rows)
        self._equality_key = kind, self.cells, output, activation

    @property
    def width(self) -> int:
        return max(cell.size for cell in self.cells)

    @property
    def depth(self) -> int:
        return len(self.cells)

    def add_gates(self, circuit: Circuit, inputs: Sequence[AffineForm]) -> NetworkTrace:
        raise BadInput(
            "expected a feed-forward network, but the network is recurrent and takes a sequence of tokens"
        )

    def unroll_cells(
        self, circuit: Circuit, tokens: TokenForms, start: int = 0, stop: int | None = None
    ) -> list[NetworkTrace]:
        """Append the gates of `cells[start:stop]` at `tokens`, and return one trace per token.

        If `stop` is given, the outputs are the forms `cells[stop].drive(h[t])`, and not gates.
        """
        cells = self.cells[start:stop]
        neuron_count = len(tokens) * sum(len(cell.drive.rows) for cell in cells)
        check_limit(neuron_count, MAX_GATES, "neurons, once unrolled")
        layers = [[list(token) for token in tokens]]
        for cell in cells:
            drives = list(map(cell.drive.apply_to_forms, layers[-1]))
            layers.append(cell.add_states(circuit, self.activation, drives))
        if stop is None:
            outputs = [[circuit.add_linear(z) for z in self.output.apply_to_forms(h)] for h in layers[-1]]
        else:
            outputs = list(map(self.cells[stop].drive.apply_to_forms, layers[-1]))
        return [
            NetworkTrace(layers[0][t], [layer[t] for layer in layers[1:]], y, token_of=self)
            for t, y in enumerate(outputs)
        ]

    def parse_tokens(self, x: object) -> tuple[Vector, ...]:
        """Parse `x` as a non-empty list of tokens. A scalar denotes a token of length 1."""
        return expect_list(self.parse_point)(x, "tokens")

    def __call__(self, x: object) -> list[Vector]:  # type: ignore[override]
        tokens, circuit = self.parse_tokens(x), Circuit()
        traces = self.unroll_cells(circuit, [[circuit.add_input() for _ in token] for token in tokens])
        values = circuit.evaluate_variables([number for token in tokens for number in token])
        return [tuple(y.evaluate_at(values) for y in trace.outputs) for trace in traces]


def _parse_square_matrix(value: object, location: str, size: int) -> AffineMap:
    """Parse a `size` by `size` matrix as a linear map."""
    rows = parse_matrix(value, location)
    check_length(rows, size, location, "one for each neuron of the cell")
    check_length(rows[0], size, f"{location}[0]", "one for each neuron of the cell")
    return AffineMap(size, tuple(build_affine_form(row, Fraction(0)) for row in rows))


def _parse_recurrent_cell(value: object, location: str) -> RecurrentCell:
    fields = parse_object(value, location, ["weight", "bias"], ["recurrent"])
    drive = parse_affine_map({"weight": fields["weight"], "bias": fields["bias"]}, location)
    if "recurrent" not in fields:
        return RecurrentCell(drive)
    recurrent = _parse_square_matrix(fields["recurrent"], f"{location}.recurrent", len(drive.rows))
    return RecurrentCell(drive, recurrent if any(form.row for form in recurrent.rows) else None)


def _parse_cell(value: object, location: str) -> RecurrentCell | BidirectionalCell:
    if not isinstance(value, Mapping) or not ("forward" in value or "backward" in value):
        return _parse_recurrent_cell(value, location)
    parse_object(value, location, ["forward", "backward", "A", "B"])
    forward = _parse_recurrent_cell(value["forward"], f"{location}.forward")
    backward = _parse_recurrent_cell(value["backward"], f"{location}.backward")
    expected, found = ((cell.size, cell.drive.inputs) for cell in (forward, backward))
    if found != expected:
        raise BadInput(
            f"{location}.backward.weight must have the shape of forward.weight, {expected}, but has {found}"
        )
    A, B = (_parse_square_matrix(value[key], f"{location}.{key}", forward.size) for key in "AB")
    return BidirectionalCell(forward, backward, A, B)


def parse_recurrent_network(fields: Mapping[str, object], kind: str, location: str) -> RecurrentNetwork:
    """Parse the JSON object of a network whose `kind` is "rnn" or "brnn"."""
    parse_object(fields, location, ["format", "kind", "activation", "cells", "output"])
    cells = expect_list(_parse_cell)(fields["cells"], f"{location}.cells")
    output = parse_affine_map(fields["output"], f"{location}.output")
    activation = parse_activation(fields["activation"], f"{location}.activation")
    return RecurrentNetwork(kind, cells, output, activation, location)
