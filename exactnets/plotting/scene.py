"""The data that a picture is drawn from."""

from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.checker.verification import Query


class OutputMismatch(NamedTuple):
    """At the counterexample, `variable` has `value`, which violates `relation` to `expected`."""

    variable: int
    value: Fraction
    relation: str
    expected: Fraction


class Scene:
    """A replayed certificate. `point` is its counterexample, with any tokens concatenated."""

    def __init__(self, query: Query, point: list[Fraction] | None, mismatch: OutputMismatch | None) -> None:
        self.parameters, self.problem = query.parameters, query.problem
        self.has_network, self.point, self.mismatch = query.network is not None, point, mismatch
