"""Bounds on a ResNet's state after each block, from bounds on its input.

Each box is the tightest that follows from the preceding box. So the bounds are exact for consecutive blocks
on one coordinate, however many linear regions they have.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import floor

from exactnets.trusted.base.rationals import count_bits
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.networks.residual import ResidualBlock, ResidualNetwork

RangeEnd = Fraction | None  # None: unbounded
Range = tuple[RangeEnd, RangeEnd]

ROUNDING_DENOMINATOR = 2**32


def _negate_end(end: RangeEnd) -> RangeEnd:
    return None if end is None else -end


def _minimize_form(form: AffineForm, box: Sequence[Range], without: int = -1) -> RangeEnd:
    """Return the minimum of `form` on `box`, omitting the term of the coordinate `without`. None is
    unbounded.
    """
    total = Fraction(form.row.get(0, 0))
    for variable, coefficient in form.row.items():
        if variable and variable - 1 != without:
            if (end := box[variable - 1][coefficient < 0]) is None:
                return None
            total += coefficient * end
    return Fraction(total, form.denominator)


def compute_form_range(form: AffineForm, box: Sequence[Range], without: int = -1) -> Range:
    return _minimize_form(form, box, without), _negate_end(_minimize_form(-form, box, without))


def _minimize_block_output(x: Range, u: Fraction, v: Fraction, offset_range: Range) -> RangeEnd:
    """Return the minimum of x + v * relu(u*x + w) for w in `offset_range`, or None if it is unbounded."""
    (low, high), w = x, offset_range[v < 0]
    if w is None:
        return low if v > 0 else None
    if (low is None and 1 + v * min(u, Fraction(0)) > 0) or (
        high is None and 1 + v * max(u, Fraction(0)) < 0
    ):
        return None
    candidates = [end for end in x if end is not None]
    if u and (low is None or low <= -w / u) and (high is None or -w / u <= high):
        candidates.append(-w / u)
    return min(point + v * max(u * point + w, Fraction(0)) for point in candidates)


def _propagate_block(block: ResidualBlock, box: Sequence[Range], max_bits: int) -> list[Range]:
    """Return the box of the state after `block`. A denominator past `max_bits` is rounded outward."""

    def round_down(low: RangeEnd) -> RangeEnd:
        if low is None or low.denominator.bit_length() <= max_bits:
            return low
        return Fraction(floor(low * ROUNDING_DENOMINATOR), ROUNDING_DENOMINATOR)

    next_box = list(box)
    for i, v in enumerate(block.v):
        if v:
            (low, high), u, offset_range = (
                box[i],
                block.z.get_coefficient(i + 1),
                compute_form_range(block.z, box, without=i),
            )
            mirrored = _minimize_block_output((_negate_end(high), _negate_end(low)), -u, -v, offset_range)
            next_box[i] = (
                round_down(_minimize_block_output(box[i], u, v, offset_range)),
                _negate_end(round_down(mirrored)),
            )
    return next_box


def propagate_ranges(network: ResidualNetwork, box: Sequence[Range]) -> list[list[Range]]:
    """Return `box`, and the state's box after each block. Bounds much longer than the weights are rounded
    outward.
    """
    numbers = [end for side in box for end in side if end is not None]
    for z, v in network.blocks:
        numbers += [*v, *map(z.get_coefficient, z.row)]
    max_bits, boxes = 64 + 4 * max(map(count_bits, numbers), default=0), [list(box)]
    for block in network.blocks:
        boxes.append(_propagate_block(block, boxes[-1], max_bits))
    return boxes


def create_range_constraints(forms: Sequence[AffineForm], box: Sequence[Range]) -> list[Constraint]:
    lows = [form >= low for form, (low, _) in zip(forms, box, strict=True) if low is not None]
    return lows + [form <= high for form, (_, high) in zip(forms, box, strict=True) if high is not None]
