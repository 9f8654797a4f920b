"""Affine maps with rational coefficients, from which every kind of network is composed."""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from exactnets.trusted.base.validators import Vector, check_length, parse_matrix, parse_object, parse_vector
from exactnets.trusted.kernel.forms import ONE, AffineForm


class AffineMap(NamedTuple):
    """An affine map on R^inputs. `rows` has one form per output, in which variable i is input i, from 1."""

    inputs: int
    rows: tuple[AffineForm, ...]

    @property
    def weight(self) -> tuple[Vector, ...]:
        """The dense weight matrix, with one row per output."""
        return tuple(tuple(row.get_coefficient(i + 1) for i in range(self.inputs)) for row in self.rows)

    @property
    def bias(self) -> Vector:
        return tuple(row.get_coefficient(0) for row in self.rows)

    def apply_to_forms(self, forms: Sequence[AffineForm]) -> list[AffineForm]:
        """Return the outputs of the map at the symbolic inputs `forms`."""
        check_length(forms, self.inputs, "the input of an affine map", "one for each column")
        substitution = [ONE, *forms]
        return [row.substitute_forms(substitution) for row in self.rows]

    def evaluate_at(self, point: Sequence[Fraction]) -> Vector:
        """Return the exact outputs of the map at `point`."""
        check_length(point, self.inputs, "the input of an affine map", "one for each column")
        values = [Fraction(1), *point]
        return tuple([row.evaluate_at(values) for row in self.rows])


def build_affine_form(weights: Sequence[Fraction], bias: Fraction) -> AffineForm:
    """Return `weights . x + bias` as a row of an `AffineMap`."""
    ratios = [number.as_integer_ratio() for number in (bias, *weights)]
    denominator = lcm(*[q for _, q in ratios])
    return AffineForm({i: p * (denominator // q) for i, (p, q) in enumerate(ratios) if p}, denominator)


def parse_affine_map(value: object, location: str) -> AffineMap:
    """Return `value` if it is an `AffineMap`. Otherwise parse `{"weight": matrix, "bias": vector}`."""
    if isinstance(value, AffineMap):
        return value
    fields = parse_object(value, location, ["weight", "bias"])
    weight = parse_matrix(fields["weight"], f"{location}.weight")
    bias = parse_vector(fields["bias"], f"{location}.bias")
    check_length(bias, len(weight), f"{location}.bias", "one for each row of the weight")
    return AffineMap(len(weight[0]), tuple(map(build_affine_form, weight, bias, strict=True)))
