"""One type for each rule of the kernel, and their serialization. docs/certificates.md specifies the rules.

A step refers to a known constraint by its position in the kernel's list of known constraints.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from exactnets.trusted.base.strict_json import Json
from exactnets.trusted.kernel.forms import Constraint, Row, scale_row

# `scale, position, multiplier, position, multiplier, ...`: the combination of known constraints equals
# `scale` times the goal, up to a non-negative constant. It is flat because a large proof holds millions.
type FarkasExplanation = list[int]
# An equality may instead have one Farkas explanation for each of its two inequalities.
type Explanation = FarkasExplanation | list[FarkasExplanation]


class LinearStep(NamedTuple):
    """A linear gate equals its argument."""

    gate: int


class OnStep(NamedTuple):
    """A ReLU equals its argument, which is non-negative."""

    gate: int
    explanation: FarkasExplanation


class OffStep(NamedTuple):
    """A ReLU is 0, since its argument is non-positive."""

    gate: int
    explanation: FarkasExplanation


class ReluStep(NamedTuple):
    """A ReLU is at least 0 and at least its argument. This appends two constraints."""

    gate: int


class ChordStep(NamedTuple):
    """A ReLU is at most its chord, given `low <= denominator * argument <= high`."""

    gate: int
    low: int
    high: int
    denominator: int
    lower_explanation: FarkasExplanation
    upper_explanation: FarkasExplanation


class OneStep(NamedTuple):
    """A step gate is 1, since its argument is non-negative."""

    gate: int
    explanation: FarkasExplanation


class ZeroStep(NamedTuple):
    """A step gate is 0, since its argument is negative."""

    gate: int
    explanation: FarkasExplanation


class FloorStep(NamedTuple):
    """A floor gate y with argument z satisfies y <= z and z < y + 1. This appends two constraints."""

    gate: int


class ProductStep(NamedTuple):
    """The product of the known constraints at two positions."""

    first_position: int
    second_position: int


class TimesStep(NamedTuple):
    """The product of the known equality at `position` and any `row`."""

    position: int
    row: Row


class SquareStep(NamedTuple):
    """The square of `row` is non-negative."""

    row: Row


class SumStep(NamedTuple):
    """A combination `position, multiplier, ...` of known constraints becomes a known constraint."""

    combination: list[int]


class SplitStep(NamedTuple):
    """A case split: first `row >= 0`, then `row < 0`."""

    row: Row


class CutStep(NamedTuple):
    """A case split on an integer combination: first `row <= bound`, then `row >= bound + 1`."""

    row: Row
    bound: int


class UseStep(NamedTuple):
    """The conclusions of an earlier entry of the proof, given an explanation for each of its premises."""

    fact_index: int
    explanations: list[Explanation]


class CloseStep(NamedTuple):
    """Ends the case, with an explanation for each conclusion."""

    explanations: list[Explanation]


class AbsurdStep(NamedTuple):
    """Ends the case, with an explanation of 0 > 0."""

    explanation: FarkasExplanation


type ProofStep = (
    LinearStep | OnStep | OffStep | ReluStep | ChordStep | OneStep | ZeroStep | FloorStep
    | ProductStep | TimesStep | SquareStep | SumStep | SplitStep | CutStep | UseStep | CloseStep | AbsurdStep
)  # fmt: skip
type ProofSteps = list[ProofStep]

GATE_STEP_TYPES = (LinearStep, OnStep, OffStep, ReluStep, ChordStep, OneStep, ZeroStep, FloorStep)
ROW_STEP_TYPES = (SplitStep, CutStep, TimesStep, SquareStep)
NONLINEAR_STEP_TYPES = (ProductStep, TimesStep, SquareStep)

_RULE_NAMES: dict[type, str] = {
    LinearStep: "linear",
    OnStep: "on",
    OffStep: "off",
    ReluStep: "relu",
    ChordStep: "chord",
    OneStep: "one",
    ZeroStep: "zero",
    FloorStep: "floor",
    ProductStep: "product",
    TimesStep: "times",
    SquareStep: "square",
    SumStep: "sum",
    SplitStep: "split",
    CutStep: "cut",
    UseStep: "use",
    CloseStep: "close",
    AbsurdStep: "absurd",
}
_RULES_WITH_ROW = frozenset(ROW_STEP_TYPES)


def cite_constraints(positions: Iterable[int]) -> list[Explanation]:
    """Return the explanations of constraints that are known verbatim at `positions`."""
    return [[1, position, 1] for position in positions]


def prove_by_contradiction(
    conclusions: Sequence[Constraint],
    constraint_count: int,
    write_refutation: Callable[[int, int], ProofSteps],
) -> ProofSteps:
    """Return steps that split on each inequality of `conclusions`, of which an equality has two, and close.

    `write_refutation(index, count)` refutes the case in which the inequality at `index` is false. There the
    kernel knows `count` constraints, of which the last is its negation.
    """
    steps: ProofSteps = []
    second_cases: ProofSteps = []
    explanations: list[Explanation] = []
    position = constraint_count
    for row, relation in conclusions:
        citations = []
        for side in [row, scale_row(row, -1)] if relation == "=" else [row]:
            refutation = write_refutation(position - constraint_count, position + 1)
            if relation == ">":
                steps += [SplitStep(scale_row(side, -1)), *refutation]
            else:
                steps.append(SplitStep(side))
                second_cases[:0] = refutation
            citations.append([1, position, 1])
            position += 1
        explanations.append(citations if relation == "=" else citations[0])
    return [*steps, CloseStep(explanations), *second_cases]


def flatten_row(row: Row, *prefix: Json) -> list[Json]:
    """Return `prefix` followed by `variable, coefficient, ...`, the certificate's encoding of a row."""
    encoded = [*prefix]
    for pair in row.items():
        encoded += pair
    return encoded.copy()  # drops the spare capacity of the grown list


def serialize_steps(steps: Iterable[ProofStep]) -> list[list[Json]]:
    """Return `steps` as a certificate stores them: the rule's name, then the step's fields."""
    serialized: list[list[Json]] = []
    for step in steps:
        rule = type(step)
        if rule in _RULES_WITH_ROW:
            fields = [flatten_row(field) if isinstance(field, dict) else field for field in step]
            serialized.append([_RULE_NAMES[rule], *fields])
        else:
            serialized.append([_RULE_NAMES[rule], *step])
    return serialized
