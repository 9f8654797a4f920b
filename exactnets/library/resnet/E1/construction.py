"""Proposition E.1: from any point with a positive output, move to an unbounded linear region.

Take the first layer with an inactive neuron. It has at most dx neurons, so some direction does not increase
that neuron's argument and leaves the others constant. The output is constant in that direction until a neuron
of an earlier layer becomes inactive. The argument then repeats for that layer, and ends at the first.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import ceil, inf
from random import Random

from exactnets.builders.construction import DEFAULT_SEARCH_SECONDS, Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.builders.lowering import lower_to_new_circuit
from exactnets.builders.null_space import find_null_vector
from exactnets.builders.regions import linearize_layers
from exactnets.library.entry import LibraryEntry
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.outcomes import Counterexample
from exactnets.prover.strategy import GoalSearch
from exactnets.trusted.base.validators import Box
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.networks.network import Network
from exactnets.util.timeout import limit_time_by_default

from .statement import ALONG_THE_RAY, validate_narrow_network

RANDOM_POINT_COUNT = 40

Point = Sequence[Fraction]


def _generate_candidate_points(dx: int) -> Iterator[Point]:
    rng = Random(0)
    yield [Fraction(0)] * dx
    for k in range(RANDOM_POINT_COUNT):
        yield [Fraction(round((rng.random() - 0.5) * 8 * 2 ** (k // 4)), 4) for _ in range(dx)]


def _find_nondecreasing_direction(f: DenseNetwork, x: Point) -> tuple[list[AffineForm], Point]:
    """Return the arguments before the first layer that is partly inactive at `x`, and a direction.

    The output does not decrease in that direction while those arguments stay positive.
    """
    earlier_arguments: list[AffineForm] = []
    for k, layer in enumerate(linearize_layers(f, x)):
        inactive = [j for j, z in enumerate(layer.evaluate_at(x)) if z <= 0 or k == f.depth]
        if inactive:
            # A hidden neuron's argument must not increase, and the output must not decrease.
            sign = Fraction(-1 if k == f.depth else 1)
            rows = [[*row, sign * (j == inactive[0])] for j, row in enumerate(layer.weight)]
            direction = find_null_vector(rows)[:-1]
            norm = max(map(abs, direction))
            return earlier_arguments, [v_i / norm for v_i in direction]
        earlier_arguments += layer.rows
    raise ValueError("the output layer has no row; expected 1")


def _find_unbounded_ray(f: DenseNetwork, x: Point) -> tuple[Point, Point]:
    """Return a point where the output is at least f(x), and a ray from it on which no neuron changes sign."""
    while True:
        earlier_arguments, direction = _find_nondecreasing_direction(f, x)
        position, velocity = [Fraction(1), *x], [Fraction(0), *direction]
        crossing_times = [
            -argument.evaluate_at(position) / rate
            for argument in earlier_arguments
            if (rate := argument.evaluate_at(velocity)) < 0
        ]
        t = min(crossing_times, default=1)
        x = [x_i + t * v_i for x_i, v_i in zip(x, direction, strict=True)]
        if not crossing_times:
            return x, direction


def _find_power_of_two_below(value: Fraction) -> Fraction:
    """Return a power of 2 that is below `value` and at most 1."""
    return Fraction(1, 2 ** ceil(1 / value).bit_length())


def _find_positive_box(f: DenseNetwork, x: Point, v: Point, radius: Fraction) -> Box | None:
    """Return a box near `x` whose sweep along `v` is in one linear region with a positive output, or None."""
    centre = [Fraction(1), *[round(x_i / radius) * radius for x_i in x]]
    values, velocity = [AffineForm({i + 1: 1}) for i in range(f.inputs)], [Fraction(0), *v]
    for layer in f.layers:
        arguments, values = layer.apply_to_forms(values), []
        for argument in arguments:
            if weight_norm := Fraction(
                sum(abs(w) for i, w in argument.row.items() if i), argument.denominator
            ):
                if not argument.evaluate_at(centre):
                    radius /= 2
                    centre[max(argument.row)] += radius
                radius = min(
                    radius, _find_power_of_two_below(abs(argument.evaluate_at(centre)) / weight_norm)
                )
            if argument.evaluate_at(centre) * argument.evaluate_at(velocity) < 0:
                return None
            values.append(argument * (argument.evaluate_at(centre) > 0))
    return tuple((c - radius, c + radius) for c in centre[1:]) if values[0].row else None


def find_positive_set_witness(network: Network) -> dict[str, object]:
    """Return the witness for the narrow `network`: that it is nowhere positive, or a box and a ray."""
    f = validate_narrow_network(network)
    with limit_time_by_default(DEFAULT_SEARCH_SECONDS):
        if (x := next((x for x in _generate_candidate_points(f.inputs) if f(x)[0] > 0), None)) is None:
            circuit, _, (y,) = lower_to_new_circuit(f)
            if not isinstance(
                outcome := GoalSearch(circuit, Sequent([], [y <= 0])).resume_search(inf), Counterexample
            ):
                return {"positive": "nowhere"}
            x = outcome.point
        (x, v), radius = _find_unbounded_ray(f, x), Fraction(1, 2)
        while (box := _find_positive_box(f, x, v, radius)) is None:
            radius *= radius
    return {"box": box, "ray": v}


def prove_ray_claim(outline: Outline) -> None:
    """Prove the claim along the ray, if there is one. No neuron changes its sign there."""
    trace = outline.problem.runs[-1]
    if outline.has_claim(ALONG_THE_RAY):
        outline.claim(ALONG_THE_RAY, [trace.layers, trace.outputs])


def adopt_network(network: Network) -> Construction:
    return Construction(network, prove_ray_claim, find_positive_set_witness(network))


def build_construction() -> Construction:
    """Return the construction for the default network, 1/2 - |relu(x1) - relu(x2)|."""
    net = DenseBuilder(2)
    a, b = net.layer(*net.x)
    a, b = net.layer(a - b, b - a)
    return adopt_network(net.finish(Fraction(1, 2) - a - b))


LIBRARY_ENTRY = LibraryEntry(
    build_construction, adopt_network=adopt_network, adoption_searches_for_witness=True
)
