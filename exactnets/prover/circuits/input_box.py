"""The bounds that a goal's premises put on single inputs."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint

INPUT_KINDS = (GateKind.REAL, GateKind.INTEGER)


class InputBox:
    """The smallest closed box that the premises on single inputs state.

    `bounds[v, 1]` is the lower bound of input v and `bounds[v, -1]` its upper bound. `premise_indices` has,
    under the same keys, the index of the premise that states each bound.
    """

    def __init__(self, circuit: Circuit, premises: Iterable[Constraint] = ()) -> None:
        self.bounds: dict[tuple[int, int], Fraction] = {}
        self.premise_indices: dict[tuple[int, int], int] = {}
        for index, (row, relation) in enumerate(premises):
            if len(row) - (0 in row) != 1 or circuit.kinds[variable := max(row)] not in INPUT_KINDS:
                continue
            bound = Fraction(-row.get(0, 0), row[variable])
            for sign in (1, -1) if relation == "=" else (1 if row[variable] > 0 else -1,):
                key = variable, sign
                if key not in self.bounds or sign * bound > sign * self.bounds[key]:
                    self.bounds[key], self.premise_indices[key] = bound, index

    def get_interval(self, variable: int) -> tuple[Fraction | None, Fraction | None]:
        """Return the lower and upper bound of an input, with None for a missing bound."""
        return self.bounds.get((variable, 1)), self.bounds.get((variable, -1))

    def has_finite_bounds(self, inputs: Iterable[int]) -> bool:
        """Return whether each of `inputs` has a bounded, non-empty interval."""
        intervals = map(self.get_interval, inputs)
        return all(low is not None and high is not None and low <= high for low, high in intervals)

    @cached_property
    def constraints(self) -> dict[tuple[int, int], Constraint]:
        """Each bound as a non-strict inequality, under its key in `bounds`."""
        return {
            (variable, sign): (AffineForm({variable: 1}) - bound) * sign >= 0
            for (variable, sign), bound in self.bounds.items()
        }

    def get_constraints(self, variables: Iterable[int]) -> list[Constraint]:
        """Return the inequalities of the box that bound `variables`."""
        keys = [(variable, sign) for variable in variables for sign in (1, -1)]
        return [self.constraints[key] for key in keys if key in self.constraints]
