"""The circuit, claims and side conditions that a statement generates for one network and witness."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.validators import Vector, find_duplicate
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.network import Network, NetworkTrace

from .lemma import Lemma
from .side_conditions import (
    ArithmeticTest,
    AtMost,
    CounterexamplePoint,
    Distinct,
    InjectiveCodes,
    NetworkProperty,
    SideCondition,
)

type Value = Any  # a witness, parameter or figure, whose type depends on the statement

# The consequence of a counterexample. "claim": the statement is refuted. "support": the witness is invalid,
# and the verdict is unknown. "hypothesis": the input is rejected.
ClaimRole = Literal["claim", "support", "hypothesis"]


class EncodedClaim(NamedTuple):
    """A claim as a sequent over the circuit. The cases of one clause share its `name`."""

    name: str
    sequent: Sequent
    role: ClaimRole


def make_indexed_names(prefix: str, count: int) -> list[str]:
    """Return `count` names such as x1, x2, ..., or just `prefix` if `count` is 1."""
    return [prefix] if count == 1 else [f"{prefix}{index + 1}" for index in range(count)]


def _evaluate_test(
    test: bool | ArithmeticTest, content: NetworkProperty | None
) -> tuple[bool, ArithmeticTest | NetworkProperty | None]:
    """Return whether `test` holds, and the content of its side condition."""
    return (test.is_satisfied(), test) if isinstance(test, ArithmeticTest) else (test is True, content)


class Problem:
    """The accumulator to which a statement adds variables, claims and side conditions."""

    def __init__(self, network: Network | None, witness: Value) -> None:
        self._network, self.reads_network = network, False
        self.witness = witness  # untrusted JSON, which the statement validates
        self.circuit = Circuit()
        self.forms: dict[str, AffineForm] = {}  # the named variables
        self.x: list[AffineForm] = []  # the inputs that a counterexample reports
        self.runs: list[NetworkTrace] = []
        self.networks: Mapping[str, Network] = {}  # the networks that claims may call, by name
        self._calls: dict[tuple[str, tuple[AffineForm, ...]], NetworkTrace] = {}
        self.lemma: Lemma | None = None  # the source text of the claims, if there is one
        self.claims: list[EncodedClaim] = []
        self.conditions: list[SideCondition] = []
        self.codes: list[InjectiveCodes] = []  # the meaning of the claims, for exporters
        self.figures: dict[str, Value] = {}  # further certified values, such as "error_bound"
        self.version = 1  # the lowest certificate format version that can express the problem
        self.refutation_needs_proof = False  # whether the claims show that the counterexample is admissible
        self.notes: list[str] = []  # sentences that hold if the problem is proved

    @property
    def network(self) -> Network:
        """The network under check. Accessing it records that the statement takes a network."""
        if self._network is None:
            raise BadInput("this result needs a network, but none is given")
        self.reads_network = True
        return self._network

    def replace_network(self, network: Network) -> None:
        """Make `network`, which the statement derived from the given one, the subject of later claims."""
        self._network = network

    def expect_network(
        self, inputs: int | None, outputs: int | None, kind: str = "dense", activation: str | None = "relu"
    ) -> Network:
        """Return the network, or raise `BadInput` if an attribute differs from its argument. None matches
        any.
        """
        network = self.network
        for attribute, expected, found in (
            ("kind", kind, network.kind),
            ("activation", activation, network.activation.name),
            ("number of inputs", inputs, network.inputs),
            ("number of outputs", outputs, network.outputs),
        ):
            if expected is not None and expected != found:
                raise BadInput(f"the network's {attribute} must be {expected}, but is {found}")
        return network

    def name_variable(self, name: str, variable: AffineForm) -> AffineForm:
        """Register `variable` under the unused `name`, and return it."""
        if name in self.forms:
            raise BadInput(f"two variables are named {name}")
        self.forms[name] = variable
        return variable

    def add_input(self, name: str, integer: bool = False) -> AffineForm:
        """Append a real or `integer` input to the circuit, and register it under `name`."""
        return self.name_variable(name, self.circuit.add_input(integer))

    def add_inputs(self, count: int) -> list[AffineForm]:
        """Append `count` real inputs x1, x2, ..., which are the ones that a counterexample reports."""
        self.x = [self.add_input(name) for name in make_indexed_names("x", count)]
        return self.x

    def define_variable(self, name: str, form: AffineForm) -> AffineForm:
        """Append a linear gate that equals `form`, and register it under `name`."""
        return self.name_variable(name, self.circuit.add_linear(form))

    def run_network(self, network: Network, x: Sequence[AffineForm], letter: str = "y") -> list[AffineForm]:
        """Append the gates of `network` at `x`, and return its outputs, whose names start with `letter`."""
        self.runs.append(network.add_gates(self.circuit, x)._replace(network=network))
        outputs = self.runs[-1].outputs
        return list(map(self.name_variable, make_indexed_names(letter, len(outputs)), outputs, strict=False))

    def call_network(self, name: str, x: tuple[AffineForm, ...]) -> list[AffineForm]:
        """Return the outputs of `networks[name]` at `x`. Calls with equal arguments share their gates."""
        if (name, x) not in self._calls:
            network = self.networks[name]
            self._calls[name, x] = network.add_gates(self.circuit, x)._replace(network=network, name=name)
            self.runs.append(self._calls[name, x])
        return self._calls[name, x].outputs

    def run_relu_network(
        self, inputs: int, outputs: int, width: int
    ) -> tuple[list[AffineForm], list[AffineForm]]:
        """Require a ReLU network from R^inputs to R^outputs of at most `width`, and return its x and y."""
        network = self.expect_network(inputs, outputs)
        self.require_at_most("width", network.width, width)
        x = self.add_inputs(inputs)
        return x, self.run_network(network, x)

    def add_claim(
        self,
        name: str,
        premises: Sequence[Constraint],
        conclusions: Sequence[Constraint],
        role: ClaimRole = "claim",
    ) -> None:
        """Add the claim that `premises` imply `conclusions`."""
        self.claims.append(EncodedClaim(name, Sequent(premises, conclusions), role))

    def add_necessary_condition(
        self,
        name: str,
        test: bool | ArithmeticTest,
        found: str = "",
        point: CounterexamplePoint | None = None,
        content: NetworkProperty | None = None,
    ) -> None:
        """Add a side condition whose failure refutes the statement. `found` describes the actual value."""
        holds, meaning = _evaluate_test(test, content)
        self.conditions.append(SideCondition(name, holds, found, True, point, meaning))

    def add_sufficient_condition(
        self, name: str, test: bool | ArithmeticTest, found: str = "", content: NetworkProperty | None = None
    ) -> None:
        """Add a side condition that a proof needs, but whose failure does not refute the statement."""
        holds, meaning = _evaluate_test(test, content)
        self.conditions.append(SideCondition(name, holds, found, False, None, meaning))

    def require_at_most(self, quantity: str, found: int, limit: int, owner: str = "") -> None:
        """Require that `quantity`, such as "width", of the network named `owner` has `found <= limit`."""
        subject = f"{owner}'s {quantity}" if owner else quantity
        self.add_necessary_condition(
            f"{subject} at most {limit}", AtMost(found, limit, quantity, owner), f"{subject} {found}"
        )

    def add_error_bound(self, bound: Fraction, eps: Fraction) -> None:
        """Record the error `bound`, and add the sufficient condition `bound <= eps`."""
        self.figures["error_bound"] = bound
        self.add_sufficient_condition(
            f"an error bound of at most {abbreviate_rational(eps)}",
            bound <= eps,
            f"the bound {abbreviate_rational(bound)}",
        )

    def require_distinct(self, description: str, items: Sequence[Vector]) -> None:
        """Require that `items` are pairwise distinct. `description` names them in the side condition."""
        duplicate = find_duplicate(items)
        found = (
            f"numbers {duplicate[0] + 1} and {duplicate[1] + 1} equal"
            if duplicate
            else f"{len(items)} distinct"
        )
        self.add_necessary_condition(f"{description} are distinct", Distinct(items), found)
