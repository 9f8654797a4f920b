"""The L^p goal of Lemma 4 and the theorems, and the witness {"far": ...} that refutes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction

from exactnets.trusted.analysis.distance import Distance
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational, compute_power
from exactnets.trusted.base.validators import Box, check_length, parse_object
from exactnets.trusted.networks.activation import RELU, Activation
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.statement import ParameterValues

from .cells import MAX_DX
from .lp_error import bound_root
from .narrow_networks import format_lower_bound


@dataclass(frozen=True)
class ApproximationGoal:
    """The goal ||f - targets||_p <= eps on `box`, for a network f of this `kind` and `activation`."""

    kind: str
    targets: Sequence[str]
    box: Box
    eps: Fraction
    p: int
    activation: Activation = RELU
    T: int = 0  # the number of tokens, each in `box`; 0 unless f is recurrent

    @property
    def dx(self) -> int:
        return len(self.box)

    @property
    def dy(self) -> int:
        return len(self.targets)

    @property
    def minimum_width(self) -> int:
        return max(self.dx, self.dy, 2)

    def check_sizes(self, dx: int | None, dy: int | None) -> None:
        """Raise BadInput if `dx` or `dy` is given and differs from the goal's, or a limit is exceeded."""
        check_limit(self.dx, MAX_DX, "inputs")
        check_length(self.box, dx or self.dx, "box", "one [low, high] for each of the dx inputs")
        check_length(self.targets, dy or self.dy, "targets", "one for each of the dy outputs")
        compute_power(self.eps, self.p)  # raises if eps^p has too many digits

    def expect_network(self, problem: Problem) -> Network:
        """Return the problem's network, or raise BadInput unless it has the goal's kind, sizes and
        activation.
        """
        f = problem.expect_network(self.dx, self.dy, self.kind, self.activation.name)
        if f.activation != self.activation:
            raise BadInput(f"the network's activation must be {self.activation}, but is {f.activation}")
        return f


def create_goal(kind: str, parameters: ParameterValues) -> ApproximationGoal:
    """Return the goal for a statement's `parameters`. Those that are not fields of the goal are ignored."""
    field_names = {field.name for field in fields(ApproximationGoal)}
    return ApproximationGoal(
        kind, **{name: value for name, value in parameters.items() if name in field_names}
    )


def is_refutation_witness(problem: Problem) -> bool:
    return isinstance(problem.witness, Mapping) and "far" in problem.witness


def pose_refutation(problem: Problem, goal: ApproximationGoal) -> None:
    """State `goal` with a witness that bounds the error from below, as in `measure.error`.

    It can only refute.
    """
    f = goal.expect_network(problem)
    eps, p = goal.eps, goal.p
    problem.version = 2
    witness = parse_object(problem.witness, "witness", ["far"])["far"]
    integral = Distance(f, goal.targets, goal.box, p, goal.T or None).replay_tree(witness, "witness.far")[0]
    if not all(low < high for low, high in goal.box):  # a degenerate box has measure 0
        integral = Fraction(0)

    lower_bound = 1 / bound_root(1 / integral, p) if integral else integral
    if lower_bound > eps * Fraction(1001, 1000):
        found = f"one of at least {format_lower_bound(lower_bound, 4)}"
    else:  # four digits might not distinguish it from eps
        found = "a larger one"
    problem.add_necessary_condition(
        f"an L^{p} error of at most {abbreviate_rational(eps)}", integral <= compute_power(eps, p), found
    )
    problem.add_sufficient_condition(
        "a witness that bounds the error from above", False, "one that bounds it from below"
    )


def allow_refutation(kind: str, encode_claims: Callable[..., None]) -> Callable[..., None]:
    """Wrap `encode_claims(problem, goal, **parameters)`, so that a witness {"far": ...} poses a refutation
    instead.
    """

    def dispatch_on_witness(problem: Problem, **parameters: Value) -> None:
        goal = create_goal(kind, parameters)
        if is_refutation_witness(problem):
            pose_refutation(problem, goal)
        else:
            encode_claims(problem, goal, **parameters)

    return dispatch_on_witness
