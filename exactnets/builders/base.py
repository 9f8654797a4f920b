"""The base class of the builders: arguments as text, named values, invariants and size accounting."""

from abc import ABC, abstractmethod
from collections import ChainMap
from fractions import Fraction
from functools import partial
from typing import NoReturn

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.base.validators import expect_integer
from exactnets.trusted.kernel.circuit import MAX_GATES, Circuit
from exactnets.trusted.kernel.forms import AffineForm, as_form
from exactnets.trusted.syntax.lowering import Lowering

from .annotations import BuilderAnnotation, InvariantAnnotation, NamedValues, validate_value_name
from .size_limits import check_network_size

_PROGRESS_INTERVAL = 256  # layers


class _LinearOnlyCircuit(Circuit):
    """A circuit that rejects every gate, so that only affine terms can be lowered to it."""

    def __init__(self, location: str) -> None:
        super().__init__()
        self.location = location

    def _append_variable(self, *_: object) -> NoReturn:
        raise BadInput(
            f"{self.location}: an argument must be linear; a relu, max, min or abs takes a layer of its own"
        )

    def get_factors(self, variable: int) -> NoReturn:
        self._append_variable()


class NetworkBuilder(ABC):
    """Builds a network incrementally.

    Its forms number the variables as in a circuit that contains this network alone. `VariableRelocation` maps
    them to the circuit of a problem.
    """

    def __init__(self, inputs: int) -> None:
        input_count = expect_integer(1, MAX_GATES)(inputs, "inputs")
        self.x = [AffineForm({i + 1: 1}) for i in range(input_count)]
        self._last_variable = input_count
        self._weight_count = 0
        # The column of each variable that the next layer may read. Variable 0 is the constant 1.
        self._columns = {variable: variable for variable in range(input_count + 1)}
        self._annotations: list[BuilderAnnotation] = []
        self._named_values: dict[str, AffineForm] = {}

    @property
    @abstractmethod
    def depth(self) -> int:
        """The number of hidden layers so far."""

    @abstractmethod
    def _get_layer_names(self) -> dict[str, AffineForm]:
        """Return the built-in names of the values in the newest layer."""

    def _check_growth(self, gate_count: int, weight_count: int) -> None:
        """Raise if adding `gate_count` gates and `weight_count` weights exceeds a limit."""
        check_network_size(self._last_variable + gate_count, self._weight_count + weight_count)

    def _report_progress(self) -> None:
        if (depth := self.depth) % _PROGRESS_INTERVAL == 0:
            report_progress("building", depth)

    def _parse_argument(self, value: object, location: str) -> AffineForm:
        """Convert `value` to a form. It is a form, a number, or an affine expression as text or sympy."""
        if isinstance(value, AffineForm | int | Fraction):
            return as_form(value)
        if isinstance(value, list | tuple):
            raise BadInput(
                f"{location}: a list stands for one value; index it, or spread it with *"
                f"; found a {type(value).__name__} of length {len(value)}"
            )
        from exactnets.prover.outlines.formula_reader import FormulaReader

        names = ChainMap(self._get_layer_names(), self._named_values)
        return FormulaReader(partial(Lowering, _LinearOnlyCircuit(location), names)).read_term(
            value, location
        )

    def name(self, **values: object) -> list[AffineForm]:
        """Bind names to affine terms of the last layer, for later formulas and counterexample traces."""
        forms = {
            validate_value_name(name): self._parse_argument(value, name) for name, value in values.items()
        }
        self._named_values |= forms
        self._annotations.append(NamedValues(self.depth, forms))
        return list(forms.values())

    def invariant(self, claim: object, **values: object) -> None:
        """State that `claim` holds after the newest layer, under the assumptions. Name `values` first."""
        if values:
            self.name(**values)
        self._annotations.append(InvariantAnnotation(self.depth, claim))
