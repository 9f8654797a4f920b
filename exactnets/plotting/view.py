"""The slice of a network's input space that a picture shows: a line or a plane, within a box."""

from collections.abc import Iterable, Sequence
from copy import copy
from fractions import Fraction
from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np

from exactnets.prover.circuits.input_box import InputBox
from exactnets.trusted.analysis.pieces import AffinePiece
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.problem import make_indexed_names

from .canvas import format_float_point, pad_span, to_float_array
from .pieces import collect_pieces
from .sampling import Array, NetworkSampler, NumberArray, Span
from .scene import Scene

LINE_POINT_COUNT, PLANE_POINT_COUNT = 1200, 150**2
REFINEMENT_ROUNDS, MAX_REFINED_WEIGHTS = (
    12,
    3000,
)  # larger networks are not refined


def compute_claim_box(scene: Scene, dimension: int) -> list[Span]:
    """Return the statement's domain, or else a box around the claims' domains. It contains the
    counterexample.
    """
    problem, parameters, point = scene.problem, scene.parameters, scene.point
    domain = parameters.get("box") or ([parameters["interval"]] if parameters.get("interval") else None)
    box, boxes = (
        [],
        [InputBox(problem.circuit, claim.sequent.premises) for claim in problem.claims if not domain],
    )
    for i in range(dimension):
        if domain:
            ends = list(domain[i % len(domain)])
        elif len(problem.x) == dimension:
            ends = [end for claim_box in boxes for end in claim_box.get_interval(max(problem.x[i].row))]
        else:
            ends = []
        finite_ends = [float(end) for end in ends if end is not None] or [0.0, 1.0]
        marked = [float(point[i])] if point is not None and len(point) == dimension else []
        low, high = min(finite_ends + marked), max(finite_ends + marked)
        box.append(pad_span(low, high) if None in ends or (dimension == 1 and low == high) else (low, high))
    return box


class ViewSamples(NamedTuple):
    """A row of inputs for each point, and a row of the network's outputs there."""

    points: Array
    values: Array


class InputSlice:
    """A slice in which the inputs `axes` vary, by default the first two that are free. The others equal
    `base`.
    """

    def __init__(
        self,
        network: Network,
        box: Sequence[Span],
        base: Sequence[Fraction] | Array | None = None,
        tokens: int = 1,
    ) -> None:
        self.network, self.box, self.sampler = network, list(box), NetworkSampler(network, box, tokens)
        self.base = to_float_array(box).mean(axis=1) if base is None else to_float_array(base)
        self.axes = [i for i, (low, high) in enumerate(box) if low < high][:2]
        if not self.axes:
            self.axes, self.box[0] = [0], pad_span(*self.box[0])
        self.required_samples: Iterable[Fraction] = ()  # coordinates that a line's samples must include
        token_suffixes = (
            [f"[{t + 1}]" for t in range(tokens)] if isinstance(network, RecurrentNetwork) else [""]
        )
        self.input_names = [
            name + suffix for suffix in token_suffixes for name in make_indexed_names("x", network.inputs)
        ]
        self.output_names = [
            name + suffix for suffix in token_suffixes for name in make_indexed_names("y", network.outputs)
        ]

    def restrict_to_line(
        self, span: Span | None = None, required_samples: Iterable[Fraction] = ()
    ) -> InputSlice:
        """Return the line along the first axis, limited to `span`, with `required_samples`."""
        line = copy(self)
        for cached_name in ("pieces", "samples"):
            vars(line).pop(cached_name, None)
        line.axes, line.box, line.required_samples = self.axes[:1], self.box.copy(), required_samples
        line.box[self.axes[0]] = span or self.window[0]
        return line

    @property
    def is_line(self) -> bool:
        return len(self.axes) == 1

    @property
    def window(self) -> list[Span]:
        return [self.box[i] for i in self.axes]

    @property
    def labels(self) -> list[str]:
        return [self.input_names[i] for i in self.axes]

    @property
    def fixed_inputs_caption(self) -> str:
        """A sentence that gives the values of the fixed inputs, or "" if there are none."""
        fixed = [x for i, x in enumerate(self.base) if i not in self.axes]
        return (
            f" The other input{'s are' if len(fixed) > 1 else ' is'} held at {format_float_point(fixed)}."
            if fixed
            else ""
        )

    @cached_property
    def pieces(self) -> list[AffinePiece] | None:
        """The network's exact pieces in the window, or None if there are too many."""
        sides = [self.box[i] if i in self.axes else (x, x) for i, x in enumerate(self.base)]
        return collect_pieces(self.network, tuple((Fraction(low), Fraction(high)) for low, high in sides))

    def _embed_coordinates(self, coordinates: NumberArray) -> Array:
        """Return the input points that have `coordinates` on the varying axes."""
        columns = np.array(coordinates).reshape(-1, len(self.axes))
        points = np.tile(self.base, (len(columns), 1)).astype(columns.dtype)
        points[:, self.axes] = columns
        return points

    def create_pixel_grid(self, point_count: int = PLANE_POINT_COUNT) -> Array:
        """Return the centres of a square grid of at most `point_count` pixels, row by row from the bottom."""
        side_length = isqrt(self.sampler.limit_point_count(point_count))
        # The offset is not exactly 1/2, because constructions have steep ramps at round coordinates.
        steps = [
            low + (high - low) * (np.arange(side_length) + 0.5137) / side_length for low, high in self.window
        ]
        return self._embed_coordinates(np.stack(np.meshgrid(*steps), axis=-1))

    def _sample_line(self) -> ViewSamples:
        """Sample uniformly and at `required_samples`, and refine wherever an output is steep."""
        (low, high), count = self.window[0], self.sampler.limit_point_count(LINE_POINT_COUNT)
        required = sorted({coordinate for coordinate in self.required_samples if low <= coordinate <= high})
        uniform = np.linspace(low, high, count).tolist()
        points = self._embed_coordinates(sorted(uniform + required if len(required) <= count else uniform))
        values = self.sampler(points)
        for _ in range(REFINEMENT_ROUNDS if self.sampler.cost < MAX_REFINED_WEIGHTS else 0):
            is_steep = np.abs(np.diff(values, axis=0)) > np.ptp(values, axis=0) / 50
            steep_intervals, coordinates = (
                np.flatnonzero(is_steep.any(axis=1)),
                to_float_array(points[:, self.axes[0]]),
            )
            if not 0 < len(steep_intervals) <= 100:
                break
            extra = np.linspace(coordinates[steep_intervals], coordinates[steep_intervals + 1], 9)[
                1:-1
            ].ravel()
            order = np.argsort(np.concatenate([coordinates, extra]), kind="stable")
            points = np.concatenate([points, self._embed_coordinates(extra)])[order]
            values = np.concatenate([values, self.sampler(self._embed_coordinates(extra))])[order]
        return ViewSamples(points, values)

    @cached_property
    def samples(self) -> ViewSamples:
        if self.is_line:
            return self._sample_line()
        points = self.create_pixel_grid()
        return ViewSamples(points, self.sampler(points))

    @property
    def sample_coordinates(self) -> Array:
        """The coordinate of each sample on the first axis."""
        return to_float_array(self.samples.points[:, self.axes[0]])


def create_view(scene: Scene, box: Sequence[Span] | None = None) -> InputSlice:
    """Return a slice of the network in `scene`, through the counterexample if there is one."""
    network, point = scene.problem.network, scene.point
    tokens = (scene.parameters.get("T") or 1) if isinstance(network, RecurrentNetwork) else 1
    dimension = network.inputs * tokens
    base = point if point is not None and len(point) == dimension else None
    return InputSlice(network, box or compute_claim_box(scene, dimension), base, tokens)
