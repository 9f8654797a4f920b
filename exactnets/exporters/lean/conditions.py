"""Side conditions as theorems about counts and rational points, which Lean's kernel evaluates."""

from fractions import Fraction

from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.base.validators import Vector
from exactnets.trusted.kernel.forms import Constraint
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.side_conditions import (
    AtMost,
    Distinct,
    InjectiveCodes,
    NetworkOutput,
    SatisfiesConstraints,
    SideCondition,
    SumAtMost,
)

from .claims import LeanTheorem, describe_name
from .context import LeanContext
from .networks import format_list, format_numbers
from .terms import LeanUnsupportedError

MAX_DISTINCT_VALUES = 400  # points of which each is compared with every other


def _build_decided_theorem(label: str, statement: str) -> LeanTheorem:
    return LeanTheorem(label, f" :\n    {statement} := by\n  decide +kernel")


def build_size_theorem(context: LeanContext, name: str, network: Network) -> LeanTheorem:
    context.networks.record_use(name, network)
    statement = f"{name}.width = {network.width} ∧ {name}.depth = {network.depth}"
    return _build_decided_theorem("the width and the depth", statement)


def _format_size_bound(context: LeanContext, bound: AtMost) -> str:
    owner, quantity = bound.owner, bound.quantity
    network = context.problem.networks.get(owner) if owner else context.query.network
    if network is not None:
        counts = {"width": network.width, "depth": network.depth, "layers": network.depth + 1}
        if counts.get(quantity) == bound.found:
            name = context.networks.get_name(network, owner)
            return (
                f"{name}.{'depth + 1' if quantity == 'layers' else quantity} ≤ {format_rational(bound.limit)}"
            )
    raise LeanUnsupportedError("it is about a number that exactnets computed")


def _format_point(context: LeanContext, point: Vector) -> str:
    """Return `point` as a list. A network's output is stated as a call, so Lean evaluates the network."""
    if not isinstance(point, NetworkOutput):
        return f"({format_numbers(point)} : List Rat)"
    name = context.networks.get_name(point.network)
    if isinstance(point.network, RecurrentNetwork):
        return f"({name}.eval (K := Rat) {format_list(map(format_numbers, point.tokens))})[{point.token}]!"
    return f"({name}.eval (K := Rat) {format_numbers(*point.tokens)})"


def _format_constraint(constraint: Constraint) -> str:
    row, relation = constraint
    total = " + ".join(
        f"{format_rational(c)} * y[{v - 1}]!" if v else format_rational(c) for v, c in sorted(row.items())
    )
    return f"({total.replace('+ -', '- ') or 0} : Rat) {relation.replace('>=', '≥')} 0"


def _format_distance_bound(
    context: LeanContext, point: Vector, target: Vector, p: int, bound: Fraction
) -> str:
    pairs = f"{_format_point(context, point)}.zip {_format_point(context, target)}"
    return f"(({pairs}).map fun (y, t) => abs (y - t) ^ {p}).sum ≤ {format_rational(bound)}"


def _check_comparison_count(count: int) -> None:
    if count > MAX_DISTINCT_VALUES:
        raise LeanUnsupportedError(
            f"it compares {format_rational(count)} values, and Lean is given at most {MAX_DISTINCT_VALUES}"
        )


def _format_statement(context: LeanContext, condition: SideCondition) -> str:
    match content := condition.content:
        case AtMost():
            return _format_size_bound(context, content)
        case Distinct(points):
            _check_comparison_count(len(points))
            return (
                "List.Nodup (α := List Rat) ["
                + ",\n      ".join(_format_point(context, p) for p in points)
                + "]"
            )
        case SumAtMost(points, targets, p, bound) if any(
            isinstance(point, NetworkOutput) for point in points
        ):
            pairs = zip(points, targets, strict=True)
            return " ∧\n    ".join(
                _format_distance_bound(context, point, target, p, bound) for point, target in pairs
            )
        case SatisfiesConstraints(NetworkOutput() as point, constraints, negated):
            conjunction = " ∧ ".join(map(_format_constraint, constraints)) or "True"
            return (
                f"let y := {_format_point(context, point)}; {f'¬({conjunction})' if negated else conjunction}"
            )
    raise LeanUnsupportedError("exactnets checks it by a computation of its own")


def build_condition_theorem(context: LeanContext, condition: SideCondition) -> LeanTheorem:
    statement = _format_statement(context, condition)
    if condition.holds:
        return _build_decided_theorem(f"the side condition {describe_name(condition.name)}", statement)
    return _build_decided_theorem(
        f"the failure of the side condition {describe_name(condition.name)}", f"¬({statement})"
    )


def build_codes_theorem(context: LeanContext, codes: InjectiveCodes) -> LeanTheorem:
    network, codewords, T = codes
    name, tokens = context.networks.get_name(network), format_list(format_numbers([c]) for c in codewords)
    if network.kind == "brnn":
        _check_comparison_count(T * len(codewords) ** T)
        label = "the outputs, at all tokens of all these words, are distinct"
        outputs = f"(words (K := Rat) {tokens} {T}).flatMap {name}.eval"
    else:
        _check_comparison_count(sum(len(codewords) ** t for t in range(1, T + 1)))
        label, lengths = "the last outputs of all these words are distinct", list(range(1, T + 1))
        outputs = f"(words (K := Rat) {tokens} t).map fun word => ({name}.eval word).getLast!"
        outputs = f"{lengths}.flatMap fun t =>\n      {outputs}"
    return _build_decided_theorem(label, f"List.Nodup ({outputs})")
