"""The statement of a result, and the validation of its parameters."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput, quote_value, suggest_name
from exactnets.trusted.base.validators import Validator
from exactnets.trusted.networks.network import Network

from .lemma import Lemma
from .problem import Problem, Value

INSTANCE, ALL_PARAMETERS = "instance", "all parameters"

ParameterValues = Mapping[str, Value]  # parameters by name


class Parameter(NamedTuple):
    """A parameter of a statement.

    `default` is an unvalidated value, or a function that computes one from the other parameters: the earlier
    ones validated, and the later ones as given. If `label` is true, the parameter only configures the
    construction or names the result, and is not checked.
    """

    name: str
    validator: Validator[object]
    default: Callable[[ParameterValues], object] | object
    help: str
    label: bool = False


class Statement(NamedTuple):
    """The statement of a result.

    `encode_claims(problem, **parameters)` adds the claims and the side conditions to `problem`.
    `check_hypotheses(**parameters)` raises `BadInput` if the result does not apply, or exceeds a size limit.
    `build_lemma(**parameters)` returns the claims as text, for a statement from `make_text_statement`.
    """

    title: str
    text: str
    parameters: Sequence[Parameter]
    encode_claims: Callable[..., None]
    check_hypotheses: Callable[..., object] | None = None
    build_lemma: Callable[..., Lemma] | None = None

    def parse_parameters(self, given: Mapping[str, object]) -> dict[str, Value]:
        """Validate the parameter values `given`, fill in the defaults, and check the hypotheses."""
        names = [parameter.name for parameter in self.parameters]
        for name in given:
            if name not in names:
                raise BadInput(
                    f"there is no parameter {quote_value(name)}; {suggest_name(name, [*names, 'network'])}"
                )
        values: dict[str, object] = {}
        for name, validator, default, *_ in self.parameters:
            if name in given:
                values[name] = validator(given[name], name)
            else:
                values[name] = validator(default({**given, **values}) if callable(default) else default, name)
        if self.check_hypotheses is not None:
            self.check_hypotheses(**values)
        return values

    def build_problem(self, parameters: ParameterValues, network: Network | None, witness: object) -> Problem:
        """Return the claims and side conditions that must hold of `network` and `witness` at `parameters`."""
        problem = Problem(network, witness)
        self.encode_claims(problem, **parameters)
        if network is not None and not problem.reads_network:
            raise BadInput("this result takes no network, but one is given")
        return problem
