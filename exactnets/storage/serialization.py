"""Serialization of networks and certificates. The trusted base only parses them."""

import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from math import gcd
from typing import TYPE_CHECKING, cast

from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.base.strict_json import MAX_FILE_BYTES, Json, decode_json_bytes, parse_json
from exactnets.trusted.checker.verification import CheckedVerdict
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import MIXED, RELU_LIKE, Activation
from exactnets.trusted.networks.affine import AffineMap
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import NETWORK_FORMATS, Network
from exactnets.trusted.networks.reader import parse_network
from exactnets.trusted.specification.statement import INSTANCE

from .files import PathLike, encode_json, read_json, write_bytes

if TYPE_CHECKING:  # `verify` imports only the kind of network that its certificate has
    from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentCell, RecurrentNetwork
    from exactnets.trusted.networks.residual import ResidualNetwork

MAX_WEIGHTS = 50_000_000  # in a network that is imported or saved, zeros included
INFERRED_COMMENT = "inferred"  # marks an invariant that the prover has added to the text in `witness.proof`


class Certificate:
    """The content of a certificate file. It is unchecked until it is verified."""

    # A result's certificate stays as bytes until `data` is accessed, which takes ten times the memory.
    _content: bytes
    _id_and_scope: tuple[str, str]

    def __init__(self, data: object, name: str = "certificate") -> None:
        self.data, self.name = data, name

    @staticmethod
    def from_checked_verdict(verdict: CheckedVerdict) -> Certificate:
        certificate = Certificate.__new__(Certificate)
        certificate._content, certificate.name = verdict.content, verdict.name
        certificate._id_and_scope = verdict.query.id, verdict.query.scope
        return certificate

    @cached_property
    def data(self) -> object:
        return parse_json(decode_json_bytes(self._content, self.name), self.name)

    def get_id_and_scope(self) -> tuple[str, str]:
        """Return the id and the scope that the certificate states, truncated for display."""
        if "data" not in vars(self):
            return self._id_and_scope
        fields = self.data if isinstance(self.data, Mapping) else {}
        return str(fields.get("id"))[:120], str(fields.get("scope", INSTANCE))[:20]

    def __bytes__(self) -> bytes:
        return encode_json(self.data) if "data" in vars(self) else self._content

    @staticmethod
    def load(path: PathLike) -> Certificate:
        """Read a certificate file, which may be gzipped, without verifying it."""
        return Certificate(read_json(path), os.fspath(path))

    def save(self, path: PathLike) -> None:
        """Write the file atomically, gzipped if `path` ends in `.gz`."""
        write_bytes(path, bytes(self))


def _check_weight_count(layers: Sequence[AffineMap], other_weight_count: int = 0) -> None:
    """Refuse a network that is too large to write. Rows are sparse in memory, but dense in a file."""
    weight_count = sum(layer.inputs * len(layer.rows) for layer in layers) + other_weight_count
    check_limit(weight_count, MAX_WEIGHTS, "weights in a saved network")


def _serialize_row(form: AffineForm, input_count: int) -> list[str]:
    """Return the constant term and then the coefficient of each input, in lowest terms."""
    entries = ["0"] * (input_count + 1)
    for variable, coefficient in form.row.items():
        divisor = gcd(coefficient, form.denominator)
        numerator, denominator = format_rational(coefficient // divisor), form.denominator // divisor
        entries[variable] = numerator if denominator == 1 else f"{numerator}/{format_rational(denominator)}"
    return entries


def _serialize_affine_map(layer: AffineMap) -> dict[str, Json]:
    rows = [_serialize_row(row, layer.inputs) for row in layer.rows]
    bias = [row.pop(0) for row in rows]
    return {"weight": rows, "bias": bias}


def _serialize_activation(activation: Activation) -> Json:
    parameters = {key: format_rational(value) for key, value in activation.parameters.items()}
    return {"name": activation.name, **parameters} if parameters else activation.name


def _serialize_dense(network: DenseNetwork) -> dict[str, Json]:
    _check_weight_count(network.layers)
    activation: Json
    if network.activation == MIXED:
        activation = [[*map(_serialize_activation, network.get_activations(k))] for k in range(network.depth)]
    else:
        activation = _serialize_activation(network.activation)
    return {"activation": activation, "layers": [_serialize_affine_map(layer) for layer in network.layers]}


def _serialize_residual(network: ResidualNetwork) -> dict[str, Json]:
    _check_weight_count([network.output], 2 * network.inputs * len(network.blocks))
    blocks: list[Json] = []
    for preactivation, output_weights in network.blocks:
        bias, *input_weights = _serialize_row(preactivation, network.inputs)
        blocks.append({"u": input_weights, "b": bias, "v": [*map(format_rational, output_weights)]})
    return {"blocks": blocks, "output": _serialize_affine_map(network.output)}


def _serialize_recurrent(network: RecurrentNetwork) -> dict[str, Json]:
    from exactnets.trusted.networks.recurrent import RecurrentCell

    def list_maps(cell: RecurrentCell | BidirectionalCell) -> list[AffineMap]:
        if isinstance(cell, RecurrentCell):
            return [cell.drive] if cell.recurrent is None else [cell.drive, cell.recurrent]
        return [*list_maps(cell.forward), *list_maps(cell.backward), cell.A, cell.B]

    def serialize_cell(cell: RecurrentCell | BidirectionalCell) -> dict[str, Json]:
        if not isinstance(cell, RecurrentCell):
            return {
                "forward": serialize_cell(cell.forward),
                "backward": serialize_cell(cell.backward),
                "A": _serialize_affine_map(cell.A)["weight"],
                "B": _serialize_affine_map(cell.B)["weight"],
            }
        data = _serialize_affine_map(cell.drive)
        if cell.recurrent is not None:
            data["recurrent"] = _serialize_affine_map(cell.recurrent)["weight"]
        return data

    _check_weight_count([network.output, *[layer for cell in network.cells for layer in list_maps(cell)]])
    return {
        "activation": _serialize_activation(network.activation),
        "cells": [serialize_cell(cell) for cell in network.cells],
        "output": _serialize_affine_map(network.output),
    }


def get_format_version(network: Network | None) -> int:
    """Return the version of the oldest file format that can hold `network`."""
    return 1 if network is None or network.activation.name in ("relu", *RELU_LIKE) else 2


def to_json(network: Network) -> dict[str, Json]:
    """Return the JSON object of the network's file."""
    header: dict[str, Json] = {
        "format": NETWORK_FORMATS[get_format_version(network) - 1],
        "kind": network.kind,
    }
    if isinstance(network, DenseNetwork):
        return header | _serialize_dense(network)
    if network.kind == "resnet":
        return header | _serialize_residual(cast("ResidualNetwork", network))
    return header | _serialize_recurrent(cast("RecurrentNetwork", network))


def from_json(data: object) -> Network:
    """Return the network that the JSON object `data` describes."""
    return parse_network(data, "network")


def save(network: Network, path: PathLike) -> None:
    """Write the network's file atomically, gzipped if `path` ends in `.gz`. This is `Network.save`."""
    content = encode_json(to_json(network))
    check_limit(
        len(content), MAX_FILE_BYTES, f"{os.fspath(path)}: bytes in a file"
    )  # or it could not be read
    write_bytes(path, content)


def to_json_value(value: object) -> Json:
    """Return the JSON form of a parameter or a witness, which its validator parses back to `value`."""
    if type(value) is Fraction:
        return format_rational(value)
    if isinstance(value, Network):
        return to_json(value)
    if isinstance(value, AffineMap):
        return _serialize_affine_map(value)
    if isinstance(value, Activation):
        return _serialize_activation(value)
    if hasattr(value, "to_json"):
        return to_json_value(value.to_json())
    if isinstance(value, tuple | list):
        return [to_json_value(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json_value(item) for key, item in value.items()}
    return cast(Json, value)
