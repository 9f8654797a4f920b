"""A statement in the language of claims. It represents both a call of `prove` and a user's lemma."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from exactnets.trusted.base.validators import Vector

UNNAMED_CLAIM = ""  # the name of the only claim of `prove`


class Claim(NamedTuple):
    """The claim that `assume` implies `show`. Both are text in the language of claims."""

    assume: str
    show: str


class Lemma(NamedTuple):
    """Claims about a network with inputs x (or x1, x2, ...) and outputs y, or about named networks.

    `claims` maps names to claims. `integers` and `reals` declare further variables, and `define` maps names
    to terms. `width` and `depth` are upper bounds. Each entry of `distinct` lists vectors that must be
    pairwise distinct.
    """

    title: str
    claims: Mapping[str, Claim]
    integers: Sequence[str] = ()
    reals: Sequence[str] = ()
    define: Mapping[str, str] = MappingProxyType({})
    width: int | None = None
    depth: int | None = None
    distinct: Mapping[str, Sequence[Vector]] = MappingProxyType({})
