"""First-order Taylor models of neurons and targets. A smooth function has a second-order remainder."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache, partial, reduce

from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.activation import Activation

from .activations import bound_relu_distance, enclose_activation, enclose_half_line, get_asymptotic_slope
from .elementary import FUNCTIONS, pi, power
from .intervals import (
    ONE_INTERVAL,
    ZERO_INTERVAL,
    EnclosureError,
    Interval,
    add,
    hull,
    make_interval,
    make_point_interval,
    multiply,
    subtract,
)
from .subdomains import Subdomain, TaylorModel, combine_models
from .targets import TARGET_BITS, Target
from .terms import AtomTable, BranchCondition, NonlinearAtom

type Enclosure = Callable[[Interval], Interval]

GRID = 32  # second derivatives are enclosed between multiples of 1/GRID, so that they can be cached
TAIL_THRESHOLD = 16  # past this, an activation may be so nearly affine that a chord only adds error

# In these formulas, a is an activation's alpha and s is its asymptotic slope.
SECOND_DERIVATIVES = {
    "exp": "exp(x)",
    "sin": "-sin(x)",
    "cos": "-cos(x)",
    "erf": "-4*x*exp(-x^2)/sqrt(pi)",
    "tanh": "-2*tanh(x)*(1 - tanh(x)^2)",
    "sigmoid": "-tanh(x/2)*(1 - tanh(x/2)^2)/4",
    "softplus": "a*(1 - tanh(a*x/2)^2)/4",
    "gelu": "(2 - x^2)*exp(-x^2/2)/sqrt(2*pi)",
    "silu": "(1 - tanh(x/2)^2)*(2 - x*tanh(x/2))/4",
    "mish": "(1 - tanh(log(1 + e^x))^2)*sigmoid(x)*(2 + x*(1 - sigmoid(x)*(1 + 2*tanh(log(1 + e^x)))))",
    "celu": "Piecewise((exp(x/a)/a, x < 0), (0, True))",
    **dict.fromkeys(["elu", "selu"], "Piecewise((s*a*exp(x), x < 0), (0, True))"),
}
_get_derivative_target = cache(lambda name: Target(SECOND_DERIVATIVES[name], ["x", "a", "s"]))


@lru_cache(maxsize=1 << 14)
def _enclose_on_grid(name: str, low: int, high: int, alpha: Interval, slope: Interval) -> Interval:
    return _get_derivative_target(name).enclose_box([(low, high, GRID), alpha, slope])


def enclose_second_derivative(
    name: str, interval: Interval, alpha: Interval = ONE_INTERVAL, slope: Interval = ONE_INTERVAL
) -> Interval:
    """Enclose the second derivative of `name` on `interval`. Raises `EnclosureError` at a kink."""
    if name == "log":
        return multiply((-1, -1, 1), power(interval, (-2, -2, 1), TARGET_BITS))
    if name in ("elu", "selu") and interval[0] < 0 < interval[1] and alpha != ONE_INTERVAL:
        raise EnclosureError(f"{name} has a kink at 0 unless alpha is 1")
    low, high, denominator = interval
    return _enclose_on_grid(name, low * GRID // denominator, -(-high * GRID // denominator), alpha, slope)


@cache
def get_function_enclosures(name: str) -> tuple[Enclosure, Enclosure]:
    """Return enclosures of the smooth function `name` and of its second derivative."""
    enclose = lru_cache(maxsize=1 << 12)(lambda v: FUNCTIONS[name](v, TARGET_BITS))  # vertices are shared
    return enclose, partial(enclose_second_derivative, name)


def get_power_enclosures(n: Interval) -> tuple[Enclosure, Enclosure]:
    """Return enclosures of v^`n` and of its second derivative in v."""
    factor, reduced_exponent = multiply(n, subtract(n, ONE_INTERVAL)), add(n, (-2, -2, 1))
    return (
        lambda v: power(v, n, TARGET_BITS),
        lambda v: multiply(factor, power(v, reduced_exponent, TARGET_BITS)),
    )


def select_tighter(first: TaylorModel, second: TaylorModel) -> TaylorModel:
    """Return the model with the narrower remainder, or `first` in a tie."""
    first_width = (first.high - first.low) * second.denominator
    second_width = (second.high - second.low) * first.denominator
    return first if first_width <= second_width else second


def is_loose(subdomain: Subdomain, model: TaylorModel) -> bool:
    """Return whether the remainder of `model` is over half its range, so an interval may be tighter."""
    low, high, _ = subdomain.enclose_model(model)
    return 2 * (model.high - model.low) > high - low


def model_function(
    subdomain: Subdomain, enclose: Enclosure, enclose_curvature: Enclosure, z: TaylorModel
) -> TaylorModel:
    """Return a model of f(z), given enclosures of the function and of its second derivative.

    On [a, b] and for any k, f(z) - k*z differs from its own chord by -f''(xi) * (z - a)(b - z)/2, for some xi
    in [a, b].
    """
    a, b, d = interval = subdomain.enclose_model(z)
    if not any(z.slopes) or a == b:
        return TaylorModel(*enclose(interval))
    try:
        curvature_term = multiply(enclose_curvature(interval), (0, (b - a) ** 2, 8 * d * d))
    except BadInput:
        return TaylorModel(*enclose(interval))
    left, right = enclose(make_point_interval(Fraction(a, d))), enclose(make_point_interval(Fraction(b, d)))
    rise, _, e = subtract(right, left)
    k, divisor = rise * d, e * (b - a)
    endpoint_values = subtract(hull(left, subtract(right, (rise, rise, e))), (rise * a, rise * a, divisor))
    chord = combine_models([(k, z)], divisor, subtract(endpoint_values, curvature_term))
    return select_tighter(chord, TaylorModel(*enclose(interval))) if is_loose(subdomain, chord) else chord


def model_maximum(subdomain: Subdomain, u: TaylorModel, v: TaylorModel) -> TaylorModel:
    """Return a model of max(u, v) = v + relu(u - v).

    On [a, b] with a < 0 < b, relu(z) - z * b/(b - a) lies between 0 and -a * b/(b - a).
    """
    a, b, d = subdomain.enclose_model(combine_models([(1, u), (-1, v)]))
    if a >= 0 or b <= 0:
        return u if a >= 0 else v
    chord = combine_models([(b, u), (-a, v)], b - a, (0, -a * b, (b - a) * d))
    return select_tighter(chord, combine_models([(1, v)], 1, (0, b, d)))


def negate_model(z: TaylorModel) -> TaylorModel:
    return combine_models([(-1, z)])


def model_product(subdomain: Subdomain, u: TaylorModel, v: TaylorModel) -> TaylorModel:
    """Return a model of u*v = m*v + n*u - m*n + (u - m)(v - n), for the midpoints m of u and n of v."""
    (a, b, d), (c, e, f) = subdomain.enclose_model(u), subdomain.enclose_model(v)
    midpoint_product, radius_product = (a + b) * (c + e), (b - a) * (e - c)
    remainder = -midpoint_product - radius_product, -midpoint_product + radius_product, 4 * d * f
    return combine_models([((a + b) * f, v), ((c + e) * d, u)], 2 * d * f, remainder)


def model_gate(subdomain: Subdomain, kind: GateKind, z: TaylorModel) -> TaylorModel:
    """Return a model of a linear, ReLU, step or floor gate with the argument `z`."""
    low, high, d = subdomain.enclose_model(z)
    if kind is GateKind.LINEAR or (kind is GateKind.RELU and low >= 0):
        return z
    if kind is GateKind.RELU:
        zero = TaylorModel(*ZERO_INTERVAL)
        return zero if high <= 0 else model_maximum(subdomain, z, zero)
    low, high = low // d, (high - subdomain.is_below_upper_bound(z)) // d
    models = {
        GateKind.FLOOR: TaylorModel(low, high, 1),
        GateKind.STEP: TaylorModel(int(low >= 0), int(high >= 0), 1),
    }
    return models[kind]


def model_smooth_neuron(subdomain: Subdomain, phi: Activation, z: TaylorModel) -> TaylorModel:
    """Return a model of the smooth activation `phi` applied to `z`."""
    a, b, d = interval = subdomain.enclose_model(z)
    slope = get_asymptotic_slope(phi)
    enclose_curvature = partial(
        enclose_second_derivative,
        phi.name,
        alpha=make_point_interval(phi.alpha),
        slope=make_point_interval(slope),
    )
    model_chord = partial(
        model_function, subdomain, partial(enclose_activation, phi, bits=TARGET_BITS), enclose_curvature, z
    )
    if phi.name in ("tanh", "sigmoid") or (b - a <= d and -TAIL_THRESHOLD * d < a < TAIL_THRESHOLD * d):
        return model_chord()
    if a >= 0 or b <= 0:
        (k, _, divisor), remainder = enclose_half_line(phi, interval, a >= 0, TARGET_BITS)
        if (remainder[1] - remainder[0]) << TARGET_BITS // 2 <= remainder[2]:
            return combine_models([(k, z)], divisor, remainder)
    relu, distance = model_gate(subdomain, GateKind.RELU, z), slope * bound_relu_distance(phi)
    return select_tighter(
        model_chord(),
        combine_models([(slope.numerator, relu)], slope.denominator, make_interval(-distance, distance)),
    )


class TargetModeler:
    """Models a target's forms on `subdomain`. Raises `EnclosureError` outside a function's domain."""

    def __init__(self, terms: AtomTable, subdomain: Subdomain) -> None:
        self.terms, self.subdomain = terms, subdomain
        self.models = dict(enumerate([TaylorModel(*ONE_INTERVAL), *subdomain.models[: terms.count]]))

    def model_form(self, form: AffineForm) -> TaylorModel:
        for v in form.row:
            if v not in self.models:
                self.models[v] = self._model_atom(self.terms.atoms[v])
        return combine_models([(c, self.models[v]) for v, c in form.row.items()], form.denominator)

    def _holds_everywhere(self, condition: BranchCondition) -> bool:
        """Return True only if `condition` holds on the whole subdomain. False is inconclusive."""
        if condition.kind in ("all", "any"):
            return (all if condition.kind == "all" else any)(map(self._holds_everywhere, condition.parts))
        negated = self.model_form(-condition.form)
        upper_bound = self.subdomain.enclose_model(negated)[1]
        if upper_bound == 0:
            return condition.kind == ">=" or self.subdomain.is_below_upper_bound(negated)
        return upper_bound < 0

    def _model_piecewise(self, atom: NonlinearAtom) -> TaylorModel:
        """Return the model of the first feasible branch, widened by its distance from the others."""
        feasible = []
        for operand, (holds, fails) in zip(atom.operands, atom.conditions, strict=True):
            feasible += [] if self._holds_everywhere(fails) else [operand]
            if self._holds_everywhere(holds):
                break
        if not feasible:
            raise EnclosureError("the Piecewise has no branch that applies")
        differences = [
            self.subdomain.enclose_model(self.model_form(other - feasible[0])) for other in feasible
        ]
        return combine_models([(1, self.model_form(feasible[0]))], 1, reduce(hull, differences))

    def _model_atom(self, atom: NonlinearAtom) -> TaylorModel:
        name, subdomain = atom.operation, self.subdomain
        if name == "piecewise":
            return self._model_piecewise(atom)
        operands = [self.model_form(operand) for operand in atom.operands]
        match name:
            case "pi":
                return TaylorModel(*pi(TARGET_BITS))
            case "sum":
                return combine_models([(1, term) for term in operands])
            case "product":
                return reduce(partial(model_product, subdomain), operands)
            case "max":
                return reduce(partial(model_maximum, subdomain), operands)
            case "min":
                return negate_model(reduce(partial(model_maximum, subdomain), map(negate_model, operands)))
            case "abs":
                return model_maximum(subdomain, operands[0], negate_model(operands[0]))
            case "relu" | "floor":
                return model_gate(subdomain, GateKind(name), operands[0])
            case "sqrt":
                return self._model_power(operands[0], TaylorModel(1, 1, 2))
            case "power":
                return self._model_power(operands[0], operands[1])
        return self._model_function(name, operands[0])

    def _model_function(self, name: str, z: TaylorModel) -> TaylorModel:
        return model_function(self.subdomain, *get_function_enclosures(name), z)

    def _model_power(self, base: TaylorModel, exponent: TaylorModel) -> TaylorModel:
        n = self.subdomain.enclose_model(exponent)
        if n[0] < n[1] and self.subdomain.enclose_model(base)[0] > 0:
            return self._model_function(
                "exp", model_product(self.subdomain, exponent, self._model_function("log", base))
            )
        return model_function(self.subdomain, *get_power_enclosures(n), base)


def model_target(
    subdomain: Subdomain, target: Target, global_range: Interval, modeler: TargetModeler | None = None
) -> TaylorModel:
    """Return a model of `target` on the subdomain. `global_range` encloses the target on the whole domain.

    A given `modeler` must be for the same subdomain and target, and keeps the models of the subterms.
    """
    modeler = modeler or TargetModeler(target.terms, subdomain)
    model = TaylorModel(*global_range)
    with suppress(EnclosureError, RecursionError):
        model = select_tighter(modeler.model_form(target.form), model)
    if is_loose(subdomain, model):
        with suppress(BadInput):
            box = [subdomain.enclose_model(x) for x in subdomain.models[: len(target.names)]]
            model = select_tighter(model, TaylorModel(*target.enclose_box(box, subdomain.almost_everywhere)))
    return model
