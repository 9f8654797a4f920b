"""An independent check of the certificates of `measure.error`, in python-flint's ball arithmetic.

It follows the bisection tree as docs/certificates.md specifies, but computes enclosures by the mean value
theorem, and bisects further until it has shown the stated bounds. These may be sharp, so it allows a relative
`margin`. It supports dense networks, and targets in Python syntax that use `FUNCTIONS`.
"""

import ast
import operator
from fractions import Fraction
from heapq import heapify, heappop, heappush
from itertools import combinations, count
from math import factorial, prod
from typing import NamedTuple

from flint import arb, ctx, fmpq

from tests.second import cells
from tests.second.checker import Rejected, check_that

TINY = arb(2) ** -80  # an error below this is 0


def to_ball(number):
    return arb(fmpq(*Fraction(number).as_integer_ratio()))


def extend_increasing(f):
    return lambda v: f(v.lower()).union(f(v.upper()))


class Jet:
    """A value and its gradient, each in a ball. Across a jump the gradient is not finite."""

    def __init__(self, value, gradient=None):
        self.value, self.gradient = value, gradient or {}

    def apply_chain_rule(self, value, slope):
        return Jet(value, {i: slope * g for i, g in self.gradient.items()})

    def __add__(self, other):
        axes = self.gradient | other.gradient
        return Jet(
            self.value + other.value, {i: self.gradient.get(i, 0) + other.gradient.get(i, 0) for i in axes}
        )

    def __neg__(self):
        return self.apply_chain_rule(-self.value, -1)

    def __sub__(self, other):
        return self + -other

    def __mul__(self, other):
        return self.apply_chain_rule(self.value * other.value, other.value) + other.apply_chain_rule(
            arb(0), self.value
        )

    def __truediv__(self, other):
        return self * other.apply_chain_rule(1 / other.value, -1 / (other.value * other.value))

    def __pow__(self, other):
        n = other.value.unique_fmpz() if other.value.is_exact() and not other.gradient else None
        return exp(other * log(self)) if n is None or n < 0 else prod([self] * int(n), start=ONE)


def make_constant(number):
    return Jet(to_ball(number))


def lift_smooth(f, slope):
    return lambda z: z.apply_chain_rule(f(z.value), slope(z.value))


def relu(z):
    return (
        z
        if z.value >= 0
        else ZERO
        if z.value <= 0
        else z.apply_chain_rule(z.value.upper().union(0), arb(0).union(1))
    )


def lift_discontinuous(f):
    def evaluate_jet(z):
        value = extend_increasing(f)(z.value)
        return Jet(value) if value.is_exact() else Jet(value, {0: arb.nan()})

    return evaluate_jet


ZERO, ONE, HALF = make_constant(0), make_constant(1), make_constant("1/2")
exp, log = lift_smooth(extend_increasing(arb.exp), arb.exp), lift_smooth(arb.log, lambda v: 1 / v)
tanh = lift_smooth(extend_increasing(arb.tanh), lambda v: 1 - v.tanh() * v.tanh())
erf = lift_smooth(extend_increasing(arb.erf), lambda v: 2 * (-v * v).exp() / arb.pi().sqrt())
FUNCTIONS = {
    "exp": exp,
    "log": log,
    "tanh": tanh,
    "erf": erf,
    "sin": lift_smooth(arb.sin, arb.cos),
    "cos": lift_smooth(arb.cos, lambda v: -v.sin()),
    "sqrt": lift_smooth(extend_increasing(lambda v: v.max(0).sqrt()), lambda v: 1 / (2 * v.sqrt())),
    "sigmoid": lambda z: HALF + HALF * tanh(HALF * z),
    "relu": relu,
    "abs": lambda z: z if z.value >= 0 else relu(z) + relu(-z),
    "max": lambda a, b: a if (a - b).value >= 0 else b + relu(a - b),
    "min": lambda a, b: b if (a - b).value >= 0 else a - relu(a - b),
    "floor": lift_discontinuous(arb.floor),
    "step": lift_discontinuous(lambda v: arb(int(v >= 0))),
}
OPERATORS = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "Pow": "pow", "USub": "neg"}
ACTIVATIONS = {
    "leaky_relu": "relu(z) - alpha*relu(-z)",
    "softplus": "log(1 + exp(alpha*z))/alpha",
    "elu": "relu(z) + alpha*(exp(-relu(-z)) - 1)",
    "celu": "relu(z) + alpha*(exp(-relu(-z)/alpha) - 1)",
    "selu": "lam*(relu(z) + alpha*(exp(-relu(-z)) - 1))",
    "gelu": "z*(1 + erf(z/sqrt(2)))/2",
    "silu": "z*sigmoid(z)",
    "mish": "z*tanh(log(1 + exp(z)))",
}


def compile_formula(text):
    """Compile the expression `text` to a function of a dict from variable names to jets."""

    def compile_node(node):
        if isinstance(node, ast.Constant):
            value = make_constant(repr(node.value))
            return lambda names: value
        if isinstance(node, ast.Name):
            return lambda names: Jet(arb.pi()) if node.id == "pi" else names[node.id]
        if isinstance(node, ast.Call):
            f, subdomains = FUNCTIONS[node.func.id], node.args
        else:
            f = getattr(operator, OPERATORS[type(node.op).__name__])
            subdomains = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.operand]
        subdomains = list(map(compile_node, subdomains))
        return lambda names: f(*[subdomain(names) for subdomain in subdomains])

    return compile_node(ast.parse(text.replace("^", "**"), mode="eval").body)


def compile_affine(row):
    numbers = list(map(make_constant, row))
    return lambda x: sum(map(operator.mul, numbers[1:], x, strict=False), numbers[0])


def compile_network(network):
    def compile_neuron(k, j):
        given = network["activation"]
        for index in (k, j):
            given = given[index] if type(given) is list else given
        name, more = (given, {}) if type(given) is str else (given["name"], given)
        f = compile_formula(ACTIVATIONS.get(name, f"{name}(z)"))
        names = {key: make_constant(value) for key, value in more.items() if key != "name"}
        return lambda z: f({"z": z, **names})

    rows = [
        [compile_affine([b, *w]) for w, b in zip(h["weight"], h["bias"], strict=True)]
        for h in network["layers"]
    ]
    neurons = [[compile_neuron(k, j) for j in range(len(layer))] for k, layer in enumerate(rows[:-1])]

    def evaluate_network(x):
        for layer, activations in zip(rows, neurons, strict=False):
            x = [phi(row(x)) for row, phi in zip(layer, activations, strict=True)]
        return [row(x) for row in rows[-1]]

    return evaluate_network


class Subdomain(NamedTuple):
    """A simplex by its vertices, or a box by two corners. `outputs` is the network on it."""

    points: tuple
    is_box: bool
    volume: Fraction
    outputs: object

    def list_edges(self):
        return range(len(self.points[0])) if self.is_box else [*combinations(range(len(self.points)), 2)]

    def measure_edge(self, edge):
        a, b = self.points if self.is_box else [self.points[i] for i in edge]
        return (
            (b[edge] - a[edge]) ** 2 if self.is_box else sum((u - v) ** 2 for u, v in zip(a, b, strict=True))
        )

    def bisect_edge(self, edge):
        def replace_item(items, i, new):
            return (*items[:i], new, *items[i + 1 :])

        if self.is_box:
            (a, b), half = self.points, cells.compute_centroid(self.points)[edge]
            both = (a, replace_item(b, edge, half)), (replace_item(a, edge, half), b)
        else:
            both = [
                replace_item(self.points, i, cells.compute_centroid([self.points[k] for k in edge]))
                for i in edge[::-1]
            ]
        return [self._replace(points=points, volume=self.volume / 2) for points in both]


def iter_root_subdomains(network, box, by, p):
    free = [i for i, (low, high) in enumerate(box) if low < high]
    if by == "boxes":
        volume = prod(box[i][1] - box[i][0] for i in free)
        yield Subdomain(tuple(zip(*box, strict=True)), True, Fraction(volume), compile_network(network))
        return
    for cell, rows in cells.iter_cells(network, box):
        for points in cells.triangulate_face(cell, cells.find_vertices(cell)):
            square = [(1, *[x[i] for i in free]) for x in points]
            size = (
                abs(cells.to_fraction(cells.to_flint_matrix(square).det()))
                if len(points) > len(free)
                else Fraction(0)
            )
            if size or p == "inf":
                maps = list(map(compile_affine, rows))
                yield Subdomain(
                    points, False, size / factorial(len(free)), lambda x, maps=maps: [y(x) for y in maps]
                )


def iter_leaves(tree, subdomains):
    """Yield each leaf of the bisection `tree` with its entry, which is 0 or -1."""
    entries, stack = iter(tree), list(subdomains)[::-1]
    while stack:
        subdomain, entry = stack.pop(), next(entries, None)
        check_that(
            type(entry) is int and -1 <= entry <= len(subdomain.list_edges()),
            "the tree does not cover the box",
        )
        if entry > 0:
            stack += subdomain.bisect_edge(subdomain.list_edges()[entry - 1])[::-1]
        else:
            yield subdomain, entry
    check_that(next(entries, None) is None, "the tree goes on after the box is covered")


def compute_errors(subdomain, targets, x):
    names = {"x": x[0]} | {f"x{i + 1}": value for i, value in enumerate(x)}
    return [y - target(names) for y, target in zip(subdomain.outputs(x), targets, strict=True)]


def bound_error(subdomain, targets, p):
    """Return bounds on the integral of the sum of |error|^p, or 0 and a bound on |error| if `p` is "inf"."""
    centre, columns = cells.compute_centroid(subdomain.points), zip(*subdomain.points, strict=True)
    sides = [to_ball(min(column)).union(to_ball(max(column))) for column in columns]
    there = compute_errors(subdomain, targets, list(map(make_constant, centre)))
    around = compute_errors(subdomain, targets, [Jet(side, {i: arb(1)}) for i, side in enumerate(sides)])

    def enclose_mean_value(value, gradient, plain):
        steps = [g * (sides[i] - to_ball(centre[i])) for i, g in gradient.items()]
        found = sum(steps, value)
        return found.intersection(plain) if found.is_finite() and plain.is_finite() else plain

    around = [
        Jet(enclose_mean_value(c.value, e.gradient, e.value), e.gradient)
        for c, e in zip(there, around, strict=True)
    ]
    if not all(e.value.is_finite() for e in around):
        return arb(0), arb(2) ** 60
    if p == "inf":
        return arb(0), max(e.value.abs_upper() for e in around)
    c, g = (sum([e * e if p == 2 else FUNCTIONS["abs"](e) for e in each], ZERO) for each in (there, around))
    # The mean of x - centre is 0, so only what is uncertain of the gradient counts.
    mean = enclose_mean_value(c.value, {i: slope - slope.mid() for i, slope in g.gradient.items()}, g.value)
    return (mean * to_ball(subdomain.volume)).lower().max(0).lower(), (
        mean * to_ball(subdomain.volume)
    ).upper()


def check_error(data, margin=Fraction(1, 100), max_subdomains=20_000):
    """Raise `Rejected` unless the bounds stated in `data` are shown, within the relative `margin`."""
    with ctx.workprec(128):
        given, witness, network = data["parameters"], data["witness"], data["network"]
        box, p = [tuple(map(Fraction, side)) for side in given["box"]], given["p"]
        targets, power = list(map(compile_formula, given["targets"])), 2 if p == 2 else 1
        subdomains = list(iter_leaves(witness["tree"], iter_root_subdomains(network, box, witness["by"], p)))
        check_that(given["high"] is None or all(entry == 0 for _, entry in subdomains), "a part is left out")
        low = to_ball((Fraction(given["low"]) * (1 - margin)) ** power)
        high = (
            arb.pos_inf()
            if given["high"] is None
            else to_ball((Fraction(given["high"]) * (1 + margin)) ** power)
        )
        if p == "inf" and low > 0:
            point = list(map(Fraction, witness.get("point", [])))
            check_that(
                point and all(a <= x <= b for x, (a, b) in zip(point, box, strict=True)),
                "no point in the box",
            )
            there = compute_errors(
                next(iter_root_subdomains(network, box, "boxes", p)), targets, list(map(make_constant, point))
            )
            check_that(any(abs(e.value) >= low for e in there), "the lower bound is not met at the point")
        _refine_bounds(
            [subdomain for subdomain, _ in subdomains],
            targets,
            p,
            arb(0) if p == "inf" else low,
            high + TINY,
            max_subdomains,
        )


def _refine_bounds(subdomains, targets, p, low, high, max_subdomains):
    order = count()

    def make_heap_entry(subdomain):
        lower, upper = bound_error(subdomain, targets, p)
        return -float(upper - lower), next(order), lower, upper, subdomain

    heapify(heap := list(map(make_heap_entry, subdomains)))
    lower, upper = sum(e[2] for e in heap), sum(e[3] for e in heap)
    while not (heap[0][3] <= high if p == "inf" else lower + TINY >= low and upper <= high):
        check_that(p == "inf" or not (upper < low or lower > high), "a stated bound is false")
        if len(heap) > max_subdomains or not heap[0][4].list_edges():
            raise Rejected("the stated bounds were not shown")
        *_, a, b, subdomain = heappop(heap)
        lower, upper = lower - a, upper - b
        for half in map(
            make_heap_entry, subdomain.bisect_edge(max(subdomain.list_edges(), key=subdomain.measure_edge))
        ):
            heappush(heap, half)
            lower, upper = lower + half[2], upper + half[3]
