"""Targets: real functions that are parsed from text and enclosed on boxes."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import check_length
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.syntax.cases import Case, simplify_case
from exactnets.trusted.syntax.parser import limit_recursion, parse_expression
from exactnets.trusted.syntax.tree import Node

from .elementary import apply_operation
from .intervals import (
    EnclosureError,
    Interval,
    enclose_form,
    get_endpoints,
    hull,
    make_interval,
    make_point_interval,
    maximum,
    minimum,
    round_outward,
)
from .terms import AtomTable, BranchCondition, NonlinearAtom

TARGET_BITS = 64
CONSTANT_BITS = 1024  # the precision of a constant target, whose enclosure bisection cannot tighten
MAX_TARGET_CHARACTERS = 100_000
# Where interval arithmetic fails, the box is bisected. These limit one axis, and the total of boxes.
MAX_BISECTIONS = 80
MAX_BOXES = 10_000
_MAX_REGIONS = 64  # past this, a condition is not used to narrow its branch


class _AtomEnclosureError(Exception):
    """An atom has no enclosure on a box. Bisecting along the variables in `reads` may give it one."""

    def __init__(self, atom: NonlinearAtom, reason: str) -> None:
        self.text, self.reads, self.reason = atom.text, atom.reads, reason


class _ConstrainedBox:
    """The points of `box` that satisfy `case`. With `almost_everywhere`, a null set may be ignored."""

    __slots__ = ("almost_everywhere", "bits", "box", "case", "enclosures", "terms")

    def __init__(
        self, terms: AtomTable, box: Sequence[Interval], case: Case, almost_everywhere: bool, bits: int
    ) -> None:
        self.terms = terms
        self.box = box
        self.case = case
        self.almost_everywhere = almost_everywhere
        self.bits = bits
        self.enclosures: dict[int, Interval] = {}

    def enclose_form(self, form: AffineForm) -> Interval:
        value = enclose_form(form, self._enclose_variable)
        return self._clip_to_constraints(form, value) if self.case else value

    def _clip_to_constraints(self, form: AffineForm, value: Interval) -> Interval:
        """Tighten the enclosure `value`: if form = k * row + c and row >= 0 here, then c bounds `form`."""
        pivot = max(form.row, default=0)
        for row, _ in self.case:
            if pivot and pivot in row:
                k = form.get_coefficient(pivot) / row[pivot]
                if not any((offset := form - AffineForm(row) * k).row):
                    bound = make_point_interval(offset.get_coefficient(0))
                    value = maximum(value, bound) if k > 0 else minimum(value, bound)
        return value

    def _enclose_variable(self, variable: int) -> Interval:
        if variable in self.enclosures:
            return self.enclosures[variable]
        if variable <= len(self.box):
            value = self.box[variable - 1] if variable else (1, 1, 1)
        else:
            atom = self.terms.atoms[variable]
            try:
                value = round_outward(self._enclose_atom(atom), self.bits)
            except EnclosureError as error:
                raise _AtomEnclosureError(atom, str(error)) from None
        if self.case:
            value = self._clip_to_constraints(AffineForm({variable: 1}), value)
        self.enclosures[variable] = value
        return value

    def _enclose_atom(self, atom: NonlinearAtom) -> Interval:
        if atom.operation == "piecewise":
            return self._enclose_piecewise(atom)
        return apply_operation(
            atom.operation, [self.enclose_form(operand) for operand in atom.operands], self.bits
        )

    def _enclose_piecewise(self, atom: NonlinearAtom) -> Interval:
        values, remaining = [], [self]  # `remaining` covers the points where no earlier branch applies
        try:
            for operand, (holds, fails) in zip(atom.operands, atom.conditions, strict=True):
                values += [
                    region.enclose_form(operand) for region in _restrict_regions(holds, remaining, self)
                ]
                remaining = _restrict_regions(fails, remaining, self)
        except _AtomEnclosureError as error:
            error.reads = atom.reads  # bisecting a condition's variables may exclude the branch
            raise
        if remaining:
            raise EnclosureError("there may be no branch that applies; add a last branch (value, True)")
        # With no value the region is empty, and any interval encloses it.
        return reduce(hull, values) if values else make_point_interval(0)

    def add_constraint(self, form: AffineForm, relation: str) -> list[_ConstrainedBox]:
        """Return at most one region, which covers the points of this one where `form <relation> 0`."""
        low, high, _ = self.enclose_form(form)
        if self.almost_everywhere and 0 < max(form.row, default=0) <= len(self.box):
            relation = ">"  # the form is affine in the inputs, and a hyperplane is a null set
        threshold = int(relation == ">")
        if high < threshold or low >= threshold:
            return [] if high < threshold else [self]
        case = simplify_case([*self.case, Constraint(form.row, relation)])
        if case is None:
            return []
        return [_ConstrainedBox(self.terms, self.box, case, self.almost_everywhere, self.bits)]


def _restrict_regions(
    condition: BranchCondition, regions: list[_ConstrainedBox], outer: _ConstrainedBox
) -> list[_ConstrainedBox]:
    """Return regions that cover the points of `regions` where `condition` holds. All lie inside `outer`."""
    if condition.kind == "all":
        restricted = reduce(lambda left, part: _restrict_regions(part, left, outer), condition.parts, regions)
    elif condition.kind == "any":
        restricted = list(
            dict.fromkeys(r for part in condition.parts for r in _restrict_regions(part, regions, outer))
        )
    else:
        restricted = [
            part for region in regions for part in region.add_constraint(condition.form, condition.kind)
        ]
    return restricted if len(restricted) <= _MAX_REGIONS else [outer]


class Target:
    """A real function of the variables `names`. Without x2, `x` is an alias of x1, and `x[t]` of x1[t]."""

    def __init__(
        self, text: str, names: Sequence[str], location: str = "the target", tree: Node | None = None
    ) -> None:
        """Parse `text`, unless its syntax `tree` is given. `location` prefixes error messages."""
        check_limit(len(text), MAX_TARGET_CHARACTERS, f"{location}: characters in a target")
        self.text, self.names, self.location = text, tuple(names), location
        indices = {name: i + 1 for i, name in enumerate(names)}
        if not any(name.startswith("x2") for name in names):
            indices = {"x" + n[2:]: i for n, i in indices.items() if n.partition("[")[0] == "x1"} | indices
        self.terms, tree = AtomTable(indices, len(names), location), tree or parse_expression(text, location)
        with limit_recursion(location):
            self.form = self.terms.lower_form(tree)
        self.reads = tuple(sorted(self.terms.collect_variables(self.form)))
        self.bits = TARGET_BITS if self.reads else CONSTANT_BITS

    def compute_bounds(
        self, box: Sequence[tuple[Fraction, Fraction]], almost_everywhere: bool = False
    ) -> tuple[Fraction, Fraction]:
        """Return bounds on the closed `box`. With `almost_everywhere`, they may fail on a null set.

        Raises `BadInput` unless the target is shown to be defined and bounded there.
        """
        return get_endpoints(
            self.enclose_box([make_interval(low, high) for low, high in box], almost_everywhere)
        )

    def enclose_box(self, box: Sequence[Interval], almost_everywhere: bool = False) -> Interval:
        """Enclose the target on a box of intervals, as `compute_bounds` does for pairs of fractions."""
        check_length(box, len(self.names), f"the box of {self.location}", "one side for each variable")
        almost_everywhere = almost_everywhere and all(low < high for low, high, _ in box)
        with limit_recursion(self.location):
            return self._enclose_by_bisection(box, almost_everywhere)

    def _enclose_by_bisection(self, outer: Sequence[Interval], almost_everywhere: bool) -> Interval:
        enclosure, box_count, stack = None, 0, [outer]
        while stack:
            box, box_count = stack.pop(), box_count + 1
            try:
                value = _ConstrainedBox(self.terms, box, [], almost_everywhere, self.bits).enclose_form(
                    self.form
                )
                enclosure = value if enclosure is None else round_outward(hull(enclosure, value), self.bits)
            except _AtomEnclosureError as error:
                # Bisecting a side doubles its denominator. Choose the least bisected side.
                axes = [(box[i][2] // outer[i][2], i) for i in error.reads if box[i][0] < box[i][1]]
                if not axes or min(axes)[0] >> MAX_BISECTIONS or box_count > MAX_BOXES:
                    raise self._make_domain_error(error, box) from None
                low, high, denominator = box[i := min(axes)[1]]
                for half in (low + high, 2 * high, 2 * denominator), (2 * low, low + high, 2 * denominator):
                    stack.append([*box[:i], half, *box[i + 1 :]])
        return enclosure or make_point_interval(0)

    def _make_domain_error(self, error: _AtomEnclosureError, box: Sequence[Interval]) -> BadInput:
        corner = {i: get_endpoints(box[i])[0].limit_denominator(10**6) for i in sorted(error.reads)}
        coordinates = [f"{self.names[i]} = {abbreviate_rational(value)}" for i, value in corner.items()]
        position = f" near {', '.join(coordinates[:8])}" if coordinates else ""
        return BadInput(
            f"{self.location}: {quote_value(error.text)} cannot be shown defined and bounded{position}: "
            f"{error.reason}"
        )
