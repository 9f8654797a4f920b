"""Encode side conditions as SMT formulas.

A network's value is never copied into a formula. Its gates are added again on constant inputs, so the solver
evaluates it independently.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple, assert_never

from exactnets.precision.arithmetic import create_interval_arithmetic
from exactnets.precision.forward import run_forward_pass
from exactnets.trusted.analysis.intervals import get_endpoints
from exactnets.trusted.base.rationals import abbreviate_rational, count_bits
from exactnets.trusted.base.validators import Vector, parse_vector
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import ONE, AffineForm, Constraint, between, constrain_to_box, equate_all
from exactnets.trusted.networks.activation import RELU_LIKE, Activation
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.side_conditions import (
    AtMost,
    Distinct,
    Monotone,
    NetworkOutput,
    SatisfiesConstraints,
    SideCondition,
    SumAtMost,
    UniformlyClose,
)

type SmtFormula = SmtApplication | Constraint | AffineForm | Fraction | int


class SmtApplication(NamedTuple):
    operator: str  # an SMT-LIB function symbol
    operands: Sequence[SmtFormula]


def build_conjunction(formulas: Sequence[SmtFormula]) -> SmtFormula:
    return SmtApplication("and", formulas)


def build_implication(premises: Sequence[SmtFormula], conclusions: Sequence[SmtFormula]) -> SmtFormula:
    return (
        SmtApplication("=>", [build_conjunction(premises), build_conjunction(conclusions)])
        if premises
        else build_conjunction(conclusions)
    )


def is_literal(condition: SideCondition) -> bool:
    """Return whether `condition` only compares constants that exactnets parsed or counted."""
    if isinstance(means := condition.content, Distinct):
        return not any(isinstance(point, NetworkOutput) for point in means.points)
    return isinstance(means, AtMost)


def _build_lexicographic_less(left: Vector, right: Vector) -> SmtFormula:
    """Return the formula that `left` precedes `right` lexicographically."""
    index = next(
        (index for index, (a, b) in enumerate(zip(left, right, strict=False)) if a != b),
        min(len(left), len(right)),
    )
    equal_prefix = [SmtApplication("=", pair) for pair in zip(left[:index], right[:index], strict=True)]
    return build_conjunction(
        [
            *equal_prefix,
            SmtApplication(
                "<", [left[index], right[index]] if index < len(left) else [len(left), len(right)]
            ),
        ]
    )


def get_relu_envelope(phi: Activation) -> tuple[Fraction, Fraction, Fraction]:
    """Return (slope, low, high) such that low <= phi(z) - slope * relu(z) <= high for every z."""
    slope = phi.lam or Fraction(1)
    if phi.name == "softplus":
        return slope, Fraction(0), Fraction("0.69314718056") / phi.alpha
    undershoots = {"gelu": "0.169971208", "silu": "0.278464543", "mish": "0.308843414"}
    return (
        slope,
        -(Fraction(undershoots[phi.name]) if phi.name in undershoots else slope * phi.alpha),
        Fraction(0),
    )


class SideConditionEncoder:
    """Encodes side conditions, and appends the gates that they need to `circuit`.

    `assumed` lists the facts that the formulas assume and the solver does not check.
    """

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.assumed: list[str] = []
        self._output_cache: dict[int, list[AffineForm]] = {}

    def encode_condition(self, condition: SideCondition) -> SmtFormula | None:
        """Return the formula of `condition`, or None if SMT-LIB cannot express it."""
        match content := condition.content:
            case None:
                return None
            case AtMost(actual, limit):
                return SmtApplication("<=", (actual, limit))
            case Distinct(points) if is_literal(condition):  # sorting leaves one comparison per point
                return build_conjunction(
                    [_build_lexicographic_less(u, v) for u, v in pairwise(sorted(points))]
                )
            case Distinct(points):
                pairs = combinations(map(self._lower_point, points), 2)
                return build_conjunction(
                    [SmtApplication("not", [build_conjunction(equate_all(u, v))]) for u, v in pairs]
                )
            case SumAtMost(points, targets, p, limit):
                distances = [
                    self._encode_distance_power(u, v, p) for u, v in zip(points, targets, strict=True)
                ]
                return build_conjunction([SmtApplication("<=", [distance, limit]) for distance in distances])
            case SatisfiesConstraints(point, constraints, negated):
                x = [ONE, *self._lower_point(point)]
                satisfied = build_conjunction(
                    [Constraint(AffineForm(row).substitute_forms(x).row, sign) for row, sign in constraints]
                )
                return SmtApplication("not", [satisfied]) if negated else satisfied
            case UniformlyClose() if content.f.activation.is_exact:
                x = [self.circuit.add_input() for _ in content.box]
                return self._encode_closeness(content, x, content.f.add_gates(self.circuit, x).outputs, [])
            case UniformlyClose():
                return (
                    self._encode_counterexample(content, condition)
                    if condition.point
                    else self._encode_with_envelope(content)
                )
            case Monotone(f, sign) if f.activation.is_exact:
                a, b = self.circuit.add_input(), self.circuit.add_input()
                (f_a,), (f_b,) = (f.add_gates(self.circuit, [argument]).outputs for argument in (a, b))
                return build_implication([a <= b], [f_a * sign <= f_b * sign])
            case Monotone(f, sign):
                self.assumed.append(f"{f.activation} never decreases")
                weights = [layer.rows[0].get_coefficient(1) for layer in f.layers]
                return SmtApplication("<=", [0, SmtApplication("*", [sign, *weights])])
            case _:
                assert_never(content)

    def _lower_point(self, point: Vector) -> list[AffineForm]:
        """Return a form for each coordinate of `point`. A network's output is recomputed by gates."""
        if not isinstance(point, NetworkOutput):
            return [self.circuit.add_linear(ONE * x) for x in point]
        if id(point) not in self._output_cache:
            network, tokens = point.network, [[ONE * x for x in token] for token in point.tokens]
            if isinstance(network, RecurrentNetwork):
                self._output_cache[id(point)] = network.unroll_cells(self.circuit, tokens)[
                    point.token
                ].outputs
            else:
                self._output_cache[id(point)] = network.add_gates(self.circuit, *tokens).outputs
        return self._output_cache[id(point)]

    def _encode_distance_power(self, point: Vector, target: Vector, p: int) -> SmtFormula:
        """Return the sum of |point[i] - target[i]|^p."""
        differences = [x - t for x, t in zip(self._lower_point(point), target, strict=True)]
        magnitudes = [
            self.circuit.add_linear(self.circuit.add_maximum(difference, -difference))
            for difference in differences
        ]
        return SmtApplication("+", [SmtApplication("*", [magnitude] * p) for magnitude in magnitudes])

    def _encode_closeness(
        self, close: UniformlyClose, x: list[AffineForm], y: list[AffineForm], premises: list[Constraint]
    ) -> SmtFormula:
        """Return the formula that `y` is within eps of g(x), for `x` in the box and under `premises`."""
        pairs = zip(y, close.g.add_gates(self.circuit, x).outputs, strict=True)
        bounds = [bound for a, b in pairs for bound in between(-close.eps, a - b, close.eps)]
        return build_implication([*constrain_to_box(x, close.box), *premises], bounds)

    def _encode_counterexample(self, close: UniformlyClose, condition: SideCondition) -> SmtFormula | None:
        """Encode closeness at the counterexample, with an enclosure for the smooth network's value."""
        point = parse_vector(condition.point, "the counterexample")
        precision = 64 + 2 * max(map(count_bits, [close.eps, *point]))
        box = [
            get_endpoints(value)
            for value in run_forward_pass(close.f, [point], create_interval_arithmetic(precision))[0]
        ]
        differences = [(low - t, high - t) for (low, high), t in zip(box, close.g(point), strict=True)]
        if all(low <= close.eps and -close.eps <= high for low, high in differences):
            return None
        self.assumed += [
            f"an output from {abbreviate_rational(low)} to {abbreviate_rational(high)} at the point"
            for low, high in box
        ]
        y = [self.circuit.add_input() for _ in box]
        return self._encode_closeness(close, self._lower_point(point), y, constrain_to_box(y, box))

    def _encode_with_envelope(self, close: UniformlyClose) -> SmtFormula | None:
        """Encode a single smooth neuron as any value in its envelope around ReLU.

        Returns None unless the whole envelope is within eps, because a model would otherwise not be a
        counterexample. The distance is maximal at an endpoint or a breakpoint.
        """
        f, g, box, eps = close
        is_single_neuron = all(h.inputs == h.depth == h.width == h.outputs == 1 for h in (f, g))
        if not is_single_neuron or f.activation.name not in RELU_LIKE:
            return None
        (slope, below, above), (first, last), ((low, high),) = get_relu_envelope(f.activation), f.layers, box
        breakpoints = [
            -z.get_coefficient(0) / (z.get_coefficient(1) or 1) for z in (*first.rows, *g.layers[0].rows)
        ]
        for point in [point for point in (low, high, *breakpoints) if low <= point <= high]:
            relu_value = slope * max(first.evaluate_at([point])[0], Fraction(0))
            if any(
                abs(last.evaluate_at([relu_value + offset])[0] - g([point])[0]) > eps
                for offset in (below, above)
            ):
                return None
        low_text, slope_text, high_text = map(abbreviate_rational, (below, slope, above))
        difference = f"{f.activation.name}(z) - {slope_text}*relu(z)"
        self.assumed.append(f"{low_text} <= {difference} <= {high_text} for every z")
        x, neuron = self.circuit.add_input(), self.circuit.add_input()
        envelope = between(below, neuron - self.circuit.add_relu(first.apply_to_forms([x])[0]) * slope, above)
        return self._encode_closeness(close, [x], last.apply_to_forms([neuron]), envelope)
