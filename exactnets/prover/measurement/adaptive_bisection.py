"""Bound a network's distance from its targets by a bisection tree, refining the loosest leaf first."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from math import inf, log2
from typing import Self

from exactnets.prover.proof.tasks import Task
from exactnets.trusted.analysis.distance import COUNTED, MAX_TREE_DEPTH, OMITTED, Distance
from exactnets.trusted.analysis.subdomains import Subdomain, TaylorModel
from exactnets.trusted.base.validators import Vector

# Whether a lower and an upper bound are close enough.
type StopCondition = Callable[[Fraction, Fraction], bool]

MAX_DEPTH_PER_INPUT = 160
MAX_AXES_TRIED = 3  # to find an axis along which bisection tightens the bounds
MAX_SLACK_RATIO = Fraction(15, 8)  # a bisection tightens if its halves' total slack is below this multiple
WORK_PER_SUBDOMAIN = 100  # for its geometry and its targets, where one weight counts 1


def _compute_log2(value: Fraction) -> float:
    return log2(value.numerator) - log2(value.denominator) if value > 0 else -inf


def _compute_remainder_width(model: TaylorModel) -> Fraction:
    return Fraction(model.high - model.low, model.denominator)


class _BisectionNode:
    """A subdomain with its error models and bounds. `code` is its entry in the certificate's tree."""

    __slots__ = ("children", "code", "errors", "high", "low", "subdomain")

    def __init__(self, subdomain: Subdomain) -> None:
        self.subdomain, self.code = subdomain, COUNTED
        self.children: Sequence[_BisectionNode] = ()

    def evaluate_bounds(self, distance: Distance, method: str) -> Self:
        """Set `errors`, `low` and `high`, which every leaf must have."""
        self.errors, self.low, self.high = distance.evaluate_subdomain(self.subdomain, method)
        return self

    @property
    def slack(self) -> Fraction:
        """The total width of the error models' remainders."""
        return sum(map(_compute_remainder_width, self.errors), Fraction(0))


class AdaptiveBisection:
    """One search, by the `method` "pieces", "moments" or "boxes". Its bounds hold even if it is interrupted.

    For the sup norm, `attained_error` is the largest error found, and `point` is where it is attained.
    """

    def __init__(self, distance: Distance, method: str) -> None:
        self.distance, self.method, self.subdomain_count = distance, method, 0
        self.roots: list[_BisectionNode] = []  # empty until all are known
        self.attained_error, self.point = Fraction(0), tuple((a + b) / 2 for a, b in distance.domain)
        self._weight_count = sum(len(z.row) for z in distance.circuit.arguments)
        self._axis_scales = [1 / (b - a) if a < b else Fraction(0) for a, b in distance.domain]
        self._max_sampled_depth = -1

    def _iterate_nodes(self) -> Iterator[_BisectionNode]:
        pending = self.roots[::-1]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)

    def _list_leaves(self) -> list[_BisectionNode]:
        return [node for node in self._iterate_nodes() if not node.children]

    def compute_bounds(self) -> tuple[Fraction, Fraction | None]:
        """Return the lower and upper bound that the checker will compute from the witness."""
        leaves = self._list_leaves()
        if self.distance.p is None:
            return self.attained_error, max((leaf.high for leaf in leaves), default=None)
        low, high = sum([n.low for n in leaves], Fraction(0)), sum([n.high for n in leaves], Fraction(0))
        return low, high if leaves else None

    def compute_max_error(self) -> Fraction | None:
        """Return an upper bound on the pointwise error, or None if the roots are not known yet."""
        ranges = (
            leaf.subdomain.enclose_model(error) for leaf in self._list_leaves() for error in leaf.errors
        )
        return max(
            (Fraction(max(-low, high), denominator) for low, high, denominator in ranges), default=None
        )

    def build_witness(self) -> dict[str, object]:
        """Return the tree, and the worst point found, as the certificate's witness."""
        tree = [node.code for node in self._iterate_nodes()]
        point = {"point": self.point} if self.attained_error else {}
        return {"by": self.method if tree else "boxes", "tree": tree or [OMITTED], **point}

    def try_point(self, point: Vector) -> None:
        """Record `point` if its error exceeds `attained_error`."""
        if (error := self.distance.bound_error_at(point)) > self.attained_error:
            self.point, self.attained_error = point, error

    def _sample_subdomain(self, node: _BisectionNode) -> None:
        """Try points of the worst leaf, if its model promises a larger error or it is the deepest so far."""
        subdomain, inputs = node.subdomain, node.subdomain.models[: len(self._axis_scales)]
        is_deepest = subdomain.depth > self._max_sampled_depth
        if not is_deepest and node.high - node.slack <= self.attained_error:
            return
        self._max_sampled_depth = max(self._max_sampled_depth, subdomain.depth)

        def to_point(coordinates: Sequence[Fraction | int]) -> Vector:
            return tuple(
                Fraction(
                    x.low + sum(s * t for s, t in zip(x.slopes, coordinates, strict=True)), x.denominator
                )
                for x in inputs
            )

        worst = max(node.errors, key=lambda error: self.distance.bound_error(subdomain, [error])[1])
        dimension, (low, high, _) = len(inputs[0].slopes), subdomain.enclose_model(worst)
        ascent = [slope if high > -low else -slope for slope in worst.slopes] or [0] * dimension
        is_simplex = bool(subdomain.open_facets)
        if is_simplex:
            order = sorted(range(dimension), key=lambda i: -ascent[i])
            corners = [[int(k == i) for k in range(dimension)] for i in order]
        else:
            corners = [[side if slope >= 0 else -side for slope in ascent] for side in (1, -1)]
        self.try_point(to_point(corners[0]))
        # A discontinuity may isolate a point, or exclude a corner.
        if is_deepest or node.high - node.slack > self.attained_error:
            centre = to_point([Fraction(is_simplex, dimension)] * dimension if dimension else [])
            points = [centre, *map(to_point, corners[1:])]
            rounded = tuple(x.limit_denominator(1 << subdomain.depth // (2 * len(inputs))) for x in centre)
            if all(a <= x <= b for x, (a, b) in zip(rounded, self.distance.domain, strict=True)):
                points.append(rounded)
            for point in dict.fromkeys(points):
                self.try_point(point)

    def _measure_edge(self, subdomain: Subdomain, i: int, j: int) -> float:
        """Return log2 of the squared length of edge (i, j), with the domain scaled to the unit cube."""
        numerator, denominator = 0, 1
        for x, scale in zip(subdomain.models, self._axis_scales, strict=False):
            if extent := (x.slopes[i] - x.slopes[j] * (i != j)) * scale.numerator:
                unit = (x.denominator * scale.denominator) ** 2
                numerator, denominator = numerator * unit + extent * extent * denominator, denominator * unit
        return log2(numerator) - log2(denominator) if numerator else -inf

    def _list_longest_edges(self, subdomain: Subdomain) -> list[tuple[int, tuple[int, int]]]:
        """Return the tree code and the endpoints of each edge that has a positive length, longest first."""
        edges = subdomain.list_edges()
        lengths = [self._measure_edge(subdomain, *edge) for edge in edges]
        order = sorted(range(len(edges)), key=lambda index: -lengths[index])
        return [(index + 1, edges[index]) for index in order if lengths[index] > -inf]

    def _bisect_simplex(self, node: _BisectionNode, level_count: int) -> list[_BisectionNode]:
        """Bisect the longest edge `level_count` times over. Evaluate and return only the leaves."""
        if not level_count:
            return [node.evaluate_bounds(self.distance, self.method)]
        if not (edges := self._list_longest_edges(node.subdomain)):
            return []
        code, edge = edges[0]
        children = [_BisectionNode(half) for half in node.subdomain.bisect_edge(*edge)]
        leaves = [leaf for child in children for leaf in self._bisect_simplex(child, level_count - 1)]
        node.code, node.children = code, children  # last, so that an interruption leaves a valid tree
        return leaves

    def _bisect_box(self, node: _BisectionNode) -> int:
        """Bisect the longest axis that tightens the bounds, and return the number of subdomains evaluated."""
        attempts = []
        for code, edge in self._list_longest_edges(node.subdomain)[:MAX_AXES_TRIED]:
            halves = [
                _BisectionNode(half).evaluate_bounds(self.distance, self.method)
                for half in node.subdomain.bisect_edge(*edge)
            ]
            attempts.append((code, halves))
            if not node.slack or halves[0].slack + halves[1].slack < node.slack * MAX_SLACK_RATIO:
                node.code, node.children = attempts[-1]
                break
        if attempts and not node.children:
            node.code, node.children = attempts[0]
        return 2 * len(attempts)

    def _refine_leaf(self, node: _BisectionNode) -> tuple[list[_BisectionNode], int]:
        """Bisect `node`. Return its new leaves, and the number of subdomains evaluated."""
        if self.method == "boxes":
            evaluated_count = self._bisect_box(node)
            return [*node.children], evaluated_count
        # An integral over a triangle or a tetrahedron gains little from a single bisection.
        level_count = 2 if self.distance.p and len(node.subdomain.open_facets) > 2 else 1
        leaves = self._bisect_simplex(node, level_count)
        return leaves, len(leaves)

    def refine_bounds(self, should_stop: StopCondition) -> Task[AdaptiveBisection | None]:
        """Refine until `should_stop` accepts the bounds, and return self. Return None at the depth limit."""
        distance, roots, is_sup_norm = self.distance, [], self.distance.p is None
        work = WORK_PER_SUBDOMAIN + self._weight_count * (self.method == "boxes")
        for subdomain in distance.get_root_subdomains(self.method):
            roots.append(_BisectionNode(subdomain).evaluate_bounds(distance, self.method))
            yield work + self._weight_count // max(distance.network.width, 1)  # neighbors share most gates
        self.roots, new_leaves = roots, list(roots)
        max_depth = min(MAX_DEPTH_PER_INPUT * len(distance.domain), MAX_TREE_DEPTH - 1)
        queue: list[tuple[float, int, _BisectionNode]] = []
        low, high, tie_breaker = Fraction(0), Fraction(0), count(0, -1)
        while True:
            for node in new_leaves:
                priority = _compute_log2(node.high if is_sup_norm else node.high - node.low)
                heappush(queue, (-priority, next(tie_breaker), node))
                low, high = low + node.low, high + node.high
            node = heappop(queue)[2]
            if is_sup_norm:
                self._sample_subdomain(node)
            if should_stop(self.attained_error, node.high) if is_sup_norm else should_stop(low, high):
                return self
            if node.subdomain.depth >= max_depth:
                return None
            new_leaves, evaluated_count = self._refine_leaf(node)
            if not new_leaves:
                return None
            self.subdomain_count += evaluated_count
            low, high = low - node.low, high - node.high
            yield evaluated_count * work
