"""Evaluate a network at many points at once, with enough precision for a picture and at a bounded cost."""

import math
from collections.abc import Callable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, ROUND_FLOOR, Context, Decimal, localcontext
from fractions import Fraction
from typing import assert_never

import numpy as np

from exactnets.builders.lowering import lower_on_new_inputs
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.networks.activation import RELU_LIKE, Activation
from exactnets.trusted.networks.network import Network

Array = np.ndarray
NumberArray = Array | Fraction | float | Sequence[object]  # of any shape
Span = tuple[float, float]

# The limits on weights times points in one picture. Counts, unlike timeouts, keep pictures reproducible.
FLOAT_BUDGET, DECIMAL_BUDGET = 400_000_000, 6_000_000
MIN_POINT_COUNT = 25
_PROBE_COUNT = 8


def _evaluate_nonlinear_part(phi: Activation, z: Array) -> Array:
    """Return phi(z) - slope * relu(z). It is bounded, so it fits in a double however large z is."""
    alpha, magnitude = float(phi.alpha), np.minimum(np.abs(z), 1e300)
    if phi.name == "softplus":
        return np.log1p(np.exp(-alpha * magnitude)) / alpha
    if phi.name in ("elu", "celu", "selu"):
        return float(phi.lam or 1) * alpha * np.expm1(np.minimum(z, 0) / (alpha if phi.name == "celu" else 1))
    if phi.name == "gelu":
        return -magnitude * np.vectorize(math.erfc, otypes=[float])(magnitude / math.sqrt(2)) / 2
    if phi.name == "silu":
        return -magnitude / (1 + np.exp(magnitude))
    if phi.name == "mish":
        return np.sign(z) * magnitude * (np.tanh(np.logaddexp(0, z)) - (z > 0))
    if phi.name in ("tanh", "sigmoid"):
        return np.tanh(z) if phi.name == "tanh" else 1 / (1 + np.exp(-z))
    raise BadInput(f"the activation {phi.name} cannot be sampled")


def divide_to_float(numerator: int, denominator: int) -> float:
    """Return the quotient as a float, which is infinite on overflow."""
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def _to_decimal(value: Fraction | float) -> Decimal:
    return Decimal(value.numerator) / value.denominator if isinstance(value, Fraction) else Decimal(value)


class NetworkSampler:
    """Evaluates a network in doubles if they agree with high-precision decimals at a few points of `box`.

    Otherwise it uses the decimals, as a decoder that packs many digits into one number requires.
    """

    def __init__(self, network: Network, box: Sequence[Span], tokens: int = 1) -> None:
        self.circuit, self.phi = Circuit(), network.activation
        self.lowered, self.traces = lower_on_new_inputs(network, self.circuit, tokens)
        forms = self.circuit.arguments
        self.last_use = {u: v for v, form in enumerate(forms) for u in form.row}
        self.cost = sum(len(form.row) + 1 for form in forms) + 8 * len(self.lowered.smooth_gates)
        max_bits = max(abs(c).bit_length() for form in forms for c in (form.denominator, *form.row.values()))
        self.context = Context(min(60 + max_bits, 2000), Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
        low, high = np.array(box).T
        probes = low + (high - low) * np.random.default_rng(0).random((_PROBE_COUNT, len(box)))
        self.uses_decimals = True
        precise = self(probes)
        self.uses_decimals = False
        with np.errstate(all="ignore"):
            agree = np.abs(self(probes) - precise) <= 1e-4 * np.ptp(precise, axis=0) + 1e-12 * np.abs(precise)
        self.uses_decimals = not agree.all()

    def limit_point_count(self, requested: int) -> int:
        """Return the number of points, at most `requested`, that fits the evaluation budget."""
        budget = DECIMAL_BUDGET * 100 // max(self.context.prec, 100) if self.uses_decimals else FLOAT_BUDGET
        return min(requested, max(budget // self.cost, MIN_POINT_COUNT))

    def _apply_activation(self, z: Array, is_smooth: bool) -> Array:
        positive = np.maximum(z, np.array(Decimal(0) if self.uses_decimals else 0.0))
        if not is_smooth:
            return positive
        nonlinear_part, slope = (
            _evaluate_nonlinear_part(self.phi, z.astype(float)),
            self.phi.lam or Fraction(self.phi.name in RELU_LIKE),
        )
        if self.uses_decimals:
            return positive * _to_decimal(slope) + np.frompyfunc(Decimal, 1, 1)(nonlinear_part)
        return positive * float(slope) + nonlinear_part

    def _evaluate_gate(self, gate: int, values: dict[int, Array], point_count: int) -> Array:
        convert: Callable[[int, int], object] = (
            (lambda p, q: Decimal(p) / q) if self.uses_decimals else divide_to_float
        )
        row, denominator = self.circuit.arguments[gate].row, self.circuit.arguments[gate].denominator
        z = np.full(point_count, convert(row.get(0, 0), denominator))
        for variable, weight in row.items():
            if variable:
                z = z + (
                    values[variable]
                    if weight == denominator
                    else values[variable] * convert(weight, denominator)
                )
        match kind := self.circuit.kinds[gate]:
            case GateKind.LINEAR:
                return z
            case GateKind.RELU:
                return self._apply_activation(z, gate in self.lowered.smooth_gates)
            case GateKind.STEP:
                return np.where(z >= 0, np.array(convert(1, 1)), np.array(convert(0, 1)))
            case GateKind.FLOOR:
                return (
                    np.array([x.to_integral(ROUND_FLOOR) for x in z]) if self.uses_decimals else np.floor(z)
                )
            case GateKind.PRODUCT:
                return np.array(math.prod(values[variable] ** exponent for variable, exponent in row.items()))
            case GateKind.ONE | GateKind.REAL | GateKind.INTEGER:
                raise ValueError(f"variable {gate} is an input or a constant, but a gate was expected")
            case _:
                assert_never(kind)

    def __call__(self, points: Array, variables: Sequence[int] | None = None) -> Array:
        """Return a row of `variables`, by default the outputs, for each of `points` (floats or Fractions)."""
        requested, circuit = self.lowered.outputs if variables is None else variables, self.circuit
        kept = {0, *requested}
        with localcontext(self.context), np.errstate(all="ignore"):
            columns = (
                np.frompyfunc(_to_decimal, 1, 1)(points)
                if self.uses_decimals
                else np.array(points, dtype=float)
            )
            values = dict(zip(self.lowered.inputs, columns.T, strict=True))
            for variable in range(1, len(circuit)):
                if variable not in values:
                    values[variable] = self._evaluate_gate(variable, values, len(columns))
                for operand in circuit.arguments[variable].row:
                    if self.last_use[operand] == variable and operand not in kept:
                        del values[operand]
            return np.array([values[variable] for variable in requested]).T.astype(float)
