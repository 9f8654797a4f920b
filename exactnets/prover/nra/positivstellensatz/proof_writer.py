"""Proof steps for a refutation of sign conditions."""

from collections.abc import Mapping
from math import lcm

from flint import fmpq

from exactnets.prover.nra.polynomials import ZERO, RationalPolynomial, build_row
from exactnets.prover.proof.steps import (
    AbsurdStep,
    ProductStep,
    ProofStep,
    ProofSteps,
    SplitStep,
    SquareStep,
    SumStep,
    TimesStep,
)
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import Row

from .derivations import (
    MultipleCondition,
    ProductCondition,
    SignCondition,
    SignRefutation,
    SignSplit,
    SquareCondition,
    SumCondition,
)

type Multipliers = Mapping[int, fmpq]  # by position in the kernel's list of known constraints


def flatten_multipliers(multipliers: Multipliers) -> list[int]:
    """Return `position, multiplier, ...`, scaled to integers."""
    scale = lcm(*[int(multiplier.q) for multiplier in multipliers.values()])
    return [entry for position, m in multipliers.items() if m for entry in (position, int((m * scale).p))]


class DerivationWriter:
    """Writes the steps of a case with `constraint_count` known constraints, and adds product gates.

    `hypotheses` gives each hypothesis as a combination of known constraints that equals its polynomial.
    """

    def __init__(
        self, circuit: Circuit, constraint_count: int, hypotheses: Mapping[SignCondition, Multipliers]
    ) -> None:
        self.circuit, self.constraint_count = circuit, constraint_count
        self.steps: ProofSteps = []
        self._combinations = dict(hypotheses)

    def _build_row(self, polynomial: RationalPolynomial) -> Row:
        return build_row(self.circuit, polynomial.primitive_terms)

    def _append_step(self, condition: SignCondition, scale: fmpq, step: ProofStep) -> Multipliers:
        """Add a step that appends the polynomial of `condition`, divided by `scale`."""
        self._build_row(condition.polynomial)
        self.steps.append(step)
        self._combinations[condition] = {self.constraint_count: scale}
        self.constraint_count += 1
        return self._combinations[condition]

    def _materialize_condition(self, condition: SignCondition) -> tuple[int, fmpq]:
        """Return the position of a known constraint, and its multiplier that gives `condition`."""
        if len(multipliers := self._derive_condition(condition)) != 1:
            step = SumStep(flatten_multipliers(multipliers))
            multipliers = self._append_step(condition, condition.polynomial.content or fmpq(1), step)
        ((position, scale),) = multipliers.items()
        return position, scale

    def _derive_condition(self, condition: SignCondition) -> Multipliers:
        if condition in self._combinations:
            return self._combinations[condition]
        match condition:
            case SumCondition():
                total: dict[int, fmpq] = {}
                for weight, summand in condition.summands:
                    for position, multiplier in self._derive_condition(summand).items():
                        total[position] = total.get(position, ZERO) + weight * multiplier
                self._combinations[condition] = total
                return total
            case ProductCondition():
                first, first_scale = self._materialize_condition(condition.first)
                second, second_scale = self._materialize_condition(condition.second)
                return self._append_step(condition, first_scale * second_scale, ProductStep(first, second))
            case MultipleCondition(factor=factor):
                position, scale = self._materialize_condition(condition.equality)
                return self._append_step(
                    condition, scale * factor.content, TimesStep(position, self._build_row(factor))
                )
            case SquareCondition(root=root):
                return self._append_step(condition, root.content**2, SquareStep(self._build_row(root)))
        raise LookupError("a refutation uses an assumption outside the case that makes it")

    def write_refutation(self, refutation: SignRefutation) -> ProofSteps:
        """Append the steps that end the case to `steps`, and return those."""
        while isinstance(refutation, SignSplit):
            nonnegative, first_refutation, negative, refutation = refutation
            position, combinations = self.constraint_count, self._combinations.copy()
            scale = nonnegative.polynomial.content or fmpq(1)
            self._append_step(nonnegative, scale, SplitStep(self._build_row(nonnegative.polynomial)))
            self.write_refutation(first_refutation)
            self.constraint_count, self._combinations = (
                position + 1,
                combinations | {negative: {position: scale}},
            )
        sign = (
            -1 if refutation.polynomial.get_coefficient() > 0 else 1
        )  # an equality may be absurd either way
        multipliers = {position: sign * m for position, m in self._derive_condition(refutation).items()}
        self.steps.append(AbsurdStep([1, *flatten_multipliers(multipliers)]))
        return self.steps
