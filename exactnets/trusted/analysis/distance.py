"""Bounds on the L^p distance between a network and its targets, from a bisection tree of the domain."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.base.validators import (
    MAX_ITEMS,
    Box,
    Vector,
    check_length,
    expect_choice,
    expect_integer,
    expect_list,
    parse_object,
)
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork

from .activations import substitute_relu
from .intervals import (
    ONE_INTERVAL,
    EnclosureError,
    Interval,
    intersect,
    make_interval,
    raise_to_integer,
    round_up,
    subtract,
)
from .moments import MeanModeler, enclose_model_mean, enclose_power_mean
from .pieces import count_free_dimensions, enumerate_pieces
from .sequences import expand_sequence_target
from .subdomains import (
    MAX_DIMENSION,
    MODEL_BITS,
    MOMENT_SCALE,
    Subdomain,
    TaylorModel,
    combine_models,
    make_box_subdomain,
    triangulate_piece,
)
from .targets import Target
from .taylor_models import model_gate, model_smooth_neuron, model_target

MAX_TREE_DEPTH = 2_000
COUNTED, OMITTED = 0, -1  # the leaves of a tree; an entry k >= 1 bisects the subdomain's k-th edge


def _enclose_by_model(subdomain: Subdomain, error: TaylorModel, p: int) -> Interval:
    """Enclose the mean of |error|^p over `subdomain`.

    In multiples of 1/`unit`, the error is within `radius` of an affine function g, whose moments are exact.
    """
    (low, high, d), radius = subdomain.enclose_model(error), (error.high - error.low) * MOMENT_SCALE // 2
    # g_low <= g <= g_high
    g_low = low * MOMENT_SCALE + radius
    g_high = high * MOMENT_SCALE - radius
    unit = d * MOMENT_SCALE
    mean, variance = subdomain.compute_moments(error.slopes)
    mean_low = mean_high = abs(mean + error.low * MOMENT_SCALE + radius)  # the mean of |g|, if g has one sign
    mean_square, peak = mean_low * mean_low + variance, max(g_high, -g_low)
    if g_low < 0 < g_high:  # g^2/peak <= |g| <= g^2/peak + peak/4
        mean_low, mean_high = max(mean_low, mean_square // peak), mean_square // peak + peak // 4 + 2
    # the lower bound is Jensen's inequality
    low = max(mean_low - radius, 0)
    high = (mean_high if p == 1 else peak) + radius
    if p == 2:
        low = max(low * low, mean_square - 2 * radius * mean_high)
        high = mean_square + 2 * radius * mean_high + radius * radius
        unit = unit * unit
    elif p > 2:
        low, high, unit = raise_to_integer((low, high, unit), p, MODEL_BITS)
    return low, high, unit


def _integrate_mean(subdomain: Subdomain, mean: Interval) -> tuple[Fraction, Fraction]:
    """Return a lower and an upper bound on the integral over `subdomain` of a function with this `mean`."""
    low, high, unit = mean
    volume, unit = subdomain.volume.numerator, unit * subdomain.volume.denominator
    return -round_up(Fraction(-low * volume, unit), MODEL_BITS), round_up(
        Fraction(high * volume, unit), MODEL_BITS
    )


def _sum_bounds(bounds: Sequence[tuple[Fraction, Fraction]]) -> tuple[Fraction, Fraction]:
    (low, high), *others = bounds
    return sum([a for a, _ in others], low), sum([b for _, b in others], high)


class Distance:
    """The L^p distance between `network` and the targets `texts` on `box`. `p` is None for the supremum norm.

    A recurrent network is treated as one function from all `T` tokens to all their outputs.
    """

    def __init__(
        self, network: Network, texts: Sequence[str], box: Box, p: int | None, T: int | None
    ) -> None:
        check_length(texts, network.outputs, "targets", "one for each output of the network")
        self.network, self.p, self.domain = network, p, box * (T or 1)
        self.circuit, relu_network = Circuit(), substitute_relu(network)
        tokens = [[self.circuit.add_input() for _ in box] for _ in range(T or 1)]
        if isinstance(relu_network, RecurrentNetwork) and T:
            self.outputs = [y for run in relu_network.unroll_cells(self.circuit, tokens) for y in run.outputs]
            targets_by_output = [expand_sequence_target(text, len(box), T, "the target") for text in texts]
            self.targets = [target for token in zip(*targets_by_output, strict=True) for target in token]
        elif T or isinstance(relu_network, RecurrentNetwork):
            raise BadInput(
                "T, the sequence length, is needed for a recurrent network and for no other"
                f"; found T = {quote_value(T)} and the kind {relu_network.kind}"
            )
        else:
            self.outputs = relu_network.add_gates(self.circuit, tokens[0]).outputs
            self.targets = [Target(text, [f"x{j + 1}" for j in range(len(box))]) for text in texts]
        self.ranges = [
            target.enclose_box([make_interval(*side) for side in self.domain]) for target in self.targets
        ]
        self.has_pieces = (
            network.activation.is_exact and not T and count_free_dimensions(box) <= MAX_DIMENSION
        )

    def model_activation(self, subdomain: Subdomain, kind: GateKind, z: TaylorModel) -> TaylorModel:
        phi = self.network.activation
        if kind is GateKind.RELU and not phi.is_exact:
            return model_smooth_neuron(subdomain, phi, z)
        return model_gate(subdomain, kind, z)

    def model_outputs(self, subdomain: Subdomain) -> Sequence[TaylorModel]:
        """Return a model of each output of the network on `subdomain`."""
        if subdomain.open_facets:
            return subdomain.models[len(self.domain) :]
        models, first_gate = [TaylorModel(*ONE_INTERVAL), *subdomain.models], len(self.domain) + 1

        def model_form(z: AffineForm) -> TaylorModel:
            return combine_models([(c, models[v]) for v, c in z.row.items()], z.denominator)

        for kind, z in zip(self.circuit.kinds[first_gate:], self.circuit.arguments[first_gate:], strict=True):
            models.append(self.model_activation(subdomain, kind, model_form(z)))
        return list(map(model_form, self.outputs))

    def model_errors(self, subdomain: Subdomain) -> list[TaylorModel]:
        """Return a model of output minus target, for each output."""
        triples = zip(self.model_outputs(subdomain), self.targets, self.ranges, strict=True)
        return [
            combine_models([(1, y), (-1, model_target(subdomain, target, target_range))])
            for y, target, target_range in triples
        ]

    def bound_error(self, subdomain: Subdomain, errors: Sequence[TaylorModel]) -> tuple[Fraction, Fraction]:
        """Bound the integral of the sum of |error|^p over `subdomain`, or the supremum of each |error|."""
        if self.p is None:
            ranges = map(subdomain.enclose_model, errors)
            return Fraction(0), max(Fraction(max(-a, b), d) for a, b, d in ranges)
        means = [_enclose_by_model(subdomain, error, self.p) for error in errors]
        return _sum_bounds([_integrate_mean(subdomain, mean) for mean in means])

    def evaluate_subdomain(
        self, subdomain: Subdomain, by: str
    ) -> tuple[list[TaylorModel], Fraction, Fraction]:
        """Return the error models and their bounds. If `by` is "moments", the targets' means tighten them."""
        if by != "moments" or self.p not in (1, 2) or not subdomain.open_facets:
            errors = self.model_errors(subdomain)
            return errors, *self.bound_error(subdomain, errors)
        errors, bounds = [], []
        for y, target, target_range in zip(
            self.model_outputs(subdomain), self.targets, self.ranges, strict=True
        ):
            modeler = MeanModeler(target.terms, subdomain)
            error = combine_models([(1, y), (-1, model_target(subdomain, target, target_range, modeler))])
            power_mean = _enclose_by_model(subdomain, error, self.p)
            with suppress(EnclosureError, RecursionError):
                mean = subtract(enclose_model_mean(subdomain, y), modeler.enclose_mean(target.form))
                if enclosure := enclose_power_mean(subdomain, error, mean, self.p):
                    power_mean = intersect(power_mean, enclosure)
            errors.append(error)
            bounds.append(_integrate_mean(subdomain, power_mean))
        return errors, *_sum_bounds(bounds)

    def bound_error_at(self, x: Vector) -> Fraction:
        """Return a lower bound on the largest |error| at the point `x`."""
        subdomain = make_box_subdomain(tuple(zip(x, x, strict=True)), False)
        return max(Fraction(max(a, -b, 0), d) for a, b, d, _ in self.model_errors(subdomain))

    def get_root_subdomains(self, by: str) -> Iterable[Subdomain]:
        """Return the tree roots: the domain if `by` is "boxes", or else the simplices of its pieces."""
        almost_everywhere = self.p is not None
        if by == "boxes":
            return [make_box_subdomain(self.domain, almost_everywhere)]
        if not self.has_pieces:
            raise BadInput(
                f"by = '{by}' requires a piecewise-linear network of at most {MAX_DIMENSION} inputs"
            )
        pieces = enumerate_pieces(self.network, self.domain)
        return (
            subdomain
            for piece in pieces
            for subdomain in triangulate_piece(piece, self.domain, almost_everywhere)
        )

    def replay_tree(self, witness: object, location: str) -> tuple[Fraction, Fraction | None]:
        """Return bounds on the integral, or the supremum, from the tree in `witness`.

        The upper bound is None if the tree omits a subdomain.
        """
        data = parse_object(witness, location, ["by", "tree"], ["point"] * (self.p is None))
        tree = expect_list(expect_integer(OMITTED, MAX_ITEMS))(data["tree"], f"{location}.tree")
        by = expect_choice("pieces", "boxes", "moments")(data["by"], f"{location}.by")
        roots = self.get_root_subdomains(by)
        low, high = Fraction(0), Fraction(0)
        for subdomain in _iterate_leaves(iter(roots), tree, f"{location}.tree"):
            _, leaf_low, leaf_high = self.evaluate_subdomain(subdomain, by)
            low, high = (low + leaf_low, high + leaf_high) if self.p else (low, max(high, leaf_high))
        return low, None if OMITTED in tree else high


def _iterate_leaves(roots: Iterator[Subdomain], tree: Sequence[int], location: str) -> Iterator[Subdomain]:
    """Yield the counted leaves. `tree` lists the bisection tree of each of `roots` in preorder."""
    stack: list[Subdomain] = []
    for index, entry in enumerate(tree):
        report_progress("checking the bounds", index, len(tree))
        stack = stack or [*islice(roots, 1)]
        if not stack or entry > len(edges := (subdomain := stack.pop()).list_edges()):
            raise BadInput(f"{location}[{index}] is {entry}, but there is no such subdomain or edge")
        if entry > COUNTED:
            check_limit(subdomain.depth + 1, MAX_TREE_DEPTH, f"bisections of one subdomain in {location}")
            stack += reversed(subdomain.bisect_edge(*edges[entry - 1]))
        elif entry == COUNTED:
            yield subdomain
    if stack or any(roots):
        raise BadInput(f"{location} ends before it covers the domain")
