"""What an attempt on a goal can produce instead of proof steps."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.checker.verification import is_counterexample
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import Constraint
from exactnets.trusted.kernel.rules import Sequent

from .hints import LemmaReference


class Counterexample(NamedTuple):
    """Values of the circuit's inputs that are meant to satisfy the premises and violate a conclusion."""

    point: list[Fraction]

    def refutes_sequent(self, circuit: Circuit, sequent: Sequent) -> bool:
        """Check the point by exact evaluation. It may be spurious if a tactic abstracted some gates."""
        return is_counterexample(
            sequent, circuit.evaluate_cone(self.point, [*sequent.premises, *sequent.conclusions])
        )


class AbstractModel(NamedTuple):
    """`values` satisfy the premises and all that the hints derived, and violate `conclusion`.

    They need not agree with the gates that no hint opened, and a missing variable is 0. `unused_lemma` is a
    hinted lemma whose premises did not follow in that case.
    """

    conclusion: Constraint
    values: dict[int, Fraction]
    unused_lemma: LemmaReference | None


class UnprovedDependency(NamedTuple):
    """The hints refer to a `lemma` that was not proved."""

    lemma: LemmaReference


class FailedLemma(NamedTuple):
    """A lemma that does not follow from its hints. `at` identifies the instance, as in "m = 3"."""

    name: str
    at: str
    sequent: Sequent
    model: AbstractModel


def extract_input_point(circuit: Circuit, values: Mapping[int, Fraction]) -> list[Fraction]:
    """Return the inputs' values in order. A missing input is 0, and an integer input is rounded."""
    point = []
    for variable in circuit.inputs:
        value = values.get(variable, Fraction(0))
        point.append(Fraction(round(value)) if circuit.kinds[variable] is GateKind.INTEGER else value)
    return point
