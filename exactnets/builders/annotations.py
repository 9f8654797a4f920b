"""The annotations that a builder records beside the weights: names, invariants, and placed blocks.

The prover reads them from the finished network. They are not part of it: no file stores them, and the checker
never reads them.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from weakref import finalize

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.network import Network
from exactnets.trusted.syntax.lowering import RESERVED

from .block import BlockCall

_NETWORK_VARIABLE = re.compile(r"[xyh][0-9]*|h[0-9]+_[0-9]+")


@dataclass(frozen=True, slots=True)
class NamedValues:
    """Affine `forms` in the neurons of `layer`, by the names that the author gave them."""

    layer: int
    forms: Mapping[str, AffineForm]


@dataclass(frozen=True, slots=True)
class InvariantAnnotation:
    """A `claim`, as text or sympy, that holds after `layer`."""

    layer: int
    claim: object


@dataclass(frozen=True, slots=True)
class BlockPlacement:
    """A placed block. `gate_variables` has the builder's variable for each of its hidden gates."""

    call: BlockCall
    inputs: Sequence[AffineForm]
    gate_variables: Sequence[int]
    outputs: Sequence[AffineForm]


type BuilderAnnotation = NamedValues | InvariantAnnotation | BlockPlacement

# The key is the network's identity, because equal networks may have different annotations.
_annotations_by_id: dict[int, Sequence[BuilderAnnotation]] = {}


def attach_annotations[N: Network](network: N, annotations: Sequence[BuilderAnnotation]) -> N:
    """Associate `annotations` with `network` for its lifetime, and return `network`."""
    if annotations:
        _annotations_by_id[id(network)] = tuple(annotations)
        finalize(network, _annotations_by_id.pop, id(network))
    return network


def get_annotations(network: Network | None) -> Sequence[BuilderAnnotation]:
    """Return the annotations of `network` in the order in which they were made."""
    return _annotations_by_id.get(id(network), ())


def validate_value_name(name: str) -> str:
    """Return `name`, or raise `BadInput` if it is not ASCII or is reserved in claims."""
    if not name.isascii() or _NETWORK_VARIABLE.fullmatch(name) or name.lower() in RESERVED:
        raise BadInput(f"{quote_value(name)} has a meaning in claims already, so a value needs another name")
    return name
