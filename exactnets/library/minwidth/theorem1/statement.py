"""Theorem 1: the minimum width for L^p approximation by ReLU networks is max(dx, dy, 2)."""

from collections.abc import Mapping
from fractions import Fraction

from exactnets.library.minwidth.definitions.approximation_goal import ApproximationGoal, allow_refutation
from exactnets.library.minwidth.definitions.cells import require_witness
from exactnets.library.minwidth.definitions.monotonicity import is_nondecreasing
from exactnets.library.minwidth.definitions.narrow_networks import check_width_below, require_hidden_layer
from exactnets.library.minwidth.lemma4 import statement as lemma4
from exactnets.library.minwidth.lemma21 import statement as lemma21
from exactnets.library.minwidth.lemma22 import statement as lemma22
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.validators import allow_none, parse_object
from exactnets.trusted.networks.activation import Activation
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.reader import parse_network
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.statement import Parameter, Statement


def has_lower_bound(dx: int, dy: int, activation: Activation) -> bool:
    """Return whether Lemma 21 or 22 applies to these sizes and this `activation`."""
    return dx + dy >= 3 or is_nondecreasing(activation)


def certify_lower_bound(
    problem: Problem, narrow: Network, witness: object, dx: int, dy: int, activation: Activation
) -> Fraction | None:
    """Add the side conditions of Lemma 21 or 22, and return the bound. Return None if the paper has none.

    It adds no variable and no claim, and does not read the problem's own network.
    """
    f = require_hidden_layer(narrow)
    if (f.inputs, f.outputs, f.activation) != (dx, dy, activation):
        raise BadInput(
            f"the narrow network must map R^{dx} to R^{dy} with {activation}, "
            f"but maps R^{f.inputs} to R^{f.outputs} with {f.activation}"
        )
    check_width_below(f, max(dx, dy, 2), "max(dx, dy, 2)")
    if not has_lower_bound(dx, dy, activation):
        parse_object(witness, "witness.lower", [])
        problem.notes.append(
            f"The paper has no lower bound for {activation} with dx = dy = 1, since it is not monotone. "
            "Only the upper bound is checked."
        )
        return None
    certify = lemma21.certify_lower_bound if dx + dy >= 3 else lemma22.certify_lower_bound
    bound = certify(problem, f, witness, "witness.lower")
    problem.figures["lower_bound"] = bound
    return bound


def _read_narrow(value: object, location: str) -> Network | str | None:
    if isinstance(value, str) and value == "default":
        return value
    return allow_none(parse_network)(value, location)


NARROW = Parameter("narrow", _read_narrow, "default", "the network for the lower half; null omits that half")


def state_lower_bound(
    problem: Problem, narrow: Network | str | None, witness: object, goal: ApproximationGoal
) -> Value:
    """State the lower half, from the keys "lower" and "narrow" of `witness`.

    Return `witness` without them.
    """
    if not isinstance(witness, Mapping):
        raise BadInput(f"witness must be an object, but is {quote_value(witness)}")
    if narrow is None:
        keys = []
    elif isinstance(narrow, Network):
        keys = ["lower"]
    else:
        keys = ["lower", "narrow"]
    parse_object(witness, "witness", keys, list(witness))
    if narrow is not None:
        f = narrow if isinstance(narrow, Network) else parse_network(witness["narrow"], "witness.narrow")
        problem.notes.append(
            f"Lower half, for one network of width {f.width} and a target of its own; not for every network:"
        )
        certify_lower_bound(problem, f, witness["lower"], goal.dx, goal.dy, goal.activation)
    return {key: value for key, value in witness.items() if key not in keys}


def encode_claims(
    problem: Problem, goal: ApproximationGoal, narrow: Network | str | None, **others: object
) -> None:
    problem.notes.append(
        f"Upper half, for this target and eps: width {goal.minimum_width} = max(dx, dy, 2) "
        f"is enough in L^{goal.p}."
    )
    lemma4.state_upper_bound(
        problem, state_lower_bound(problem, narrow, require_witness(problem), goal), goal
    )


STATEMENT = Statement(
    "Minimum width for ReLU networks",
    "Upper half: a ReLU network of width max(dx, dy, 2) has ||f - targets||_p <= eps on the box, for an "
    "integer p. Lower half, unless `narrow` is null: one given ReLU network of smaller width stays a fixed "
    "distance from the target of Lemma 21 or 22 on the unit cube. Each half is about this instance alone.",
    [*lemma4.PARAMETERS, NARROW],
    allow_refutation("dense", encode_claims),
    lemma4.check_goal_parameters,
)
