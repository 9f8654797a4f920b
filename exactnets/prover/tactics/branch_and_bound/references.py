"""Explanations and steps over constraints whose positions are assigned when they are written."""

from fractions import Fraction
from typing import NamedTuple

from exactnets.prover.proof.steps import ChordStep, FarkasExplanation, OffStep, OnStep
from exactnets.trusted.kernel.forms import Constraint


class ConstraintReference:
    """A constraint that the kernel will know. Its `position` is -1 until it is assigned."""

    __slots__ = ("constraint", "position")

    def __init__(self, constraint: Constraint, position: int = -1) -> None:
        self.constraint, self.position = constraint, position


class BoxFace(NamedTuple):
    """A bound on one input, and the constraint that states it."""

    value: Fraction
    reference: ConstraintReference


type BoxFaces = tuple[list[BoxFace], list[BoxFace]]  # the lower and the upper faces, by input


class DeferredExplanation(NamedTuple):
    """`scale` times the goal is the combination of `references` with `multipliers`, plus a constant."""

    scale: int
    references: list[ConstraintReference]
    multipliers: list[int]

    def resolve_positions(self) -> FarkasExplanation:
        explanation = [self.scale] * (1 + 2 * len(self.references))
        explanation[1::2] = [reference.position for reference in self.references]
        explanation[2::2] = self.multipliers
        return explanation


class DeferredPhase(NamedTuple):
    """The step that fixes the phase of the ReLU `gate`."""

    gate: int
    is_on: bool
    explanation: DeferredExplanation

    def resolve_positions(self) -> OnStep | OffStep:
        return (OnStep if self.is_on else OffStep)(self.gate, self.explanation.resolve_positions())


class DeferredChord(NamedTuple):
    """The step that bounds the ReLU `gate` by its chord. `bounds` are the low, high and denominator."""

    gate: int
    bounds: tuple[int, int, int]
    lower: DeferredExplanation
    upper: DeferredExplanation

    def resolve_positions(self) -> ChordStep:
        return ChordStep(
            self.gate, *self.bounds, self.lower.resolve_positions(), self.upper.resolve_positions()
        )
