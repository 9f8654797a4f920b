"""Side conditions as data, so that exporters can restate them without depending on any result."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, cast

from exactnets.trusted.base.rationals import compute_power
from exactnets.trusted.base.validators import Box, Vector, find_duplicate
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network


class NetworkOutput(Vector):
    """The output of `network`, tagged with its input. For a recurrent network, the output at `token`."""

    network: Network
    tokens: Sequence[Vector]
    token: int


def evaluate_network_output(network: Network, *tokens: Vector, token: int = 0) -> NetworkOutput:
    """Evaluate `network` exactly, at one point or at a sequence of `tokens`, and tag the output."""
    output = NetworkOutput(
        cast(Vector, network(tokens)[token] if network.kind in ("rnn", "brnn") else network(*tokens))
    )
    output.network, output.tokens, output.token = network, tokens, token
    return output


def make_coordinate_forms(count: int) -> list[AffineForm]:
    """Return the variables 1 to `count`, which denote the point in `SatisfiesConstraints`."""
    return [AffineForm({i + 1: 1}) for i in range(count)]


class AtMost(NamedTuple):
    """`found <= limit`, for a `quantity` such as "width" of the network named `owner`, or of the only one."""

    found: int
    limit: int
    quantity: str = ""
    owner: str = ""

    def is_satisfied(self) -> bool:
        return self.found <= self.limit


class Distinct(NamedTuple):
    """The `points` are pairwise distinct."""

    points: Sequence[Vector]

    def is_satisfied(self) -> bool:
        return find_duplicate(self.points) is None


class SumAtMost(NamedTuple):
    """For each point and its target, the sum of |point[i] - target[i]|^p is at most `limit`."""

    points: Sequence[Vector]
    targets: Sequence[Vector]
    p: int
    limit: Fraction

    def is_satisfied(self) -> bool:
        return all(
            sum(compute_power(abs(a - b), self.p) for a, b in zip(point, target, strict=True)) <= self.limit
            for point, target in zip(self.points, self.targets, strict=True)
        )


class SatisfiesConstraints(NamedTuple):
    """`point` satisfies all `constraints`, or, if `negated`, violates at least one."""

    point: Vector
    constraints: Sequence[Constraint]
    negated: bool = False

    def is_satisfied(self) -> bool:
        values = [Fraction(1), *self.point]
        return all(constraint.is_satisfied(values) for constraint in self.constraints) != self.negated


def make_nonzero_test(point: Vector) -> SatisfiesConstraints:
    """Return the test that `point` is not the zero vector."""
    return SatisfiesConstraints(point, [x.equals(0) for x in make_coordinate_forms(len(point))], negated=True)


class UniformlyClose(NamedTuple):
    """|f(x)_i - g(x)_i| <= eps for every x in the box, and every i."""

    f: DenseNetwork
    g: DenseNetwork
    box: Box
    eps: Fraction


class Monotone(NamedTuple):
    """`sign * f` is non-decreasing on R."""

    f: DenseNetwork
    sign: int


class InjectiveCodes(NamedTuple):
    """The outputs of the recurrent `network` distinguish all words of up to `T` codewords, and all tokens."""

    network: Network
    codewords: Vector
    T: int


CounterexamplePoint = Vector | Sequence[Sequence[Vector]]  # an input, or two sequences of tokens
ArithmeticTest = AtMost | Distinct | SumAtMost | SatisfiesConstraints  # decided by evaluation
NetworkProperty = (
    UniformlyClose | Monotone
)  # over all inputs, so the statement decides it by its own argument


class SideCondition(NamedTuple):
    """A condition that exact arithmetic decides, outside the kernel.

    If it fails and `is_necessary`, the statement is refuted, optionally at `point`. If it fails otherwise,
    the verdict is unknown. `content` is the condition as data, or None if it has only a `name`.
    """

    name: str
    holds: bool
    found: str
    is_necessary: bool
    point: CounterexamplePoint | None = None
    content: ArithmeticTest | NetworkProperty | None = None
