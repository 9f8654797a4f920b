"""Networks that run classical algorithms, each with a claim that states the result by brute force."""

from fractions import Fraction
from functools import reduce
from itertools import combinations, pairwise, permutations, product

from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm
from tests.support.gadgets import JsonNetworkBuilder, ProofTask, number_names


class StraightLineProgram:
    """A program of ReLUs over `inputs`, which `build_network` schedules into dense layers."""

    def __init__(self, input_count):
        self.inputs = [AffineForm({i: 1}) for i in range(1, input_count + 1)]
        self._arguments = {}
        self._depths = [0] * (input_count + 1)

    def add_relu(self, z):
        self._arguments[len(self._depths)] = z
        self._depths.append(1 + max([self._depths[v] for v in z.row], default=0))
        return AffineForm({len(self._depths) - 1: 1})

    def add_maximum(self, *terms):
        return reduce(lambda a, b: b + self.add_relu(a - b), terms)

    def add_minimum(self, *terms):
        return reduce(lambda a, b: a - self.add_relu(a - b), terms)

    def build_network(self, outputs):
        """Return the network. Each value is carried through the layers until its last use."""
        layer_count = max(self._depths[v] for y in outputs for v in y.row)
        last_use = {v: layer_count + 1 for y in outputs for v in y.row}
        for gate, z in reversed(self._arguments.items()):
            for v in z.row if gate in last_use else ():
                last_use[v] = max(last_use.get(v, 0), self._depths[gate])
        builder = JsonNetworkBuilder(len(self.inputs))
        values = dict(enumerate([ONE, *builder.x]))
        for depth in range(1, layer_count + 1):
            previous, values = values, {0: ONE}
            for v in sorted(last_use.keys() - {0}):
                if self._depths[v] == depth:
                    values[v] = builder.relu(self._arguments[v].substitute_forms(previous))
                elif self._depths[v] < depth < last_use[v]:
                    values[v] = (
                        builder.relu(previous[v]) if v in self._arguments else builder.carry(previous[v])
                    )
            builder.finish_layer()
        return builder.finish_network([y.substitute_forms(values) for y in outputs])


def _format_sum(form):
    return (
        " + ".join(f"{c}" if not v else f"x{v}" if c == 1 else f"{c}*x{v}" for v, c in form.row.items())
        or "0"
    )


def _format_extremum(function_name, terms):
    return f"{function_name}({', '.join(map(_format_sum, terms))})"


def _is_spanning_tree(vertex_count, edges):
    reached = {0}
    for _ in range(vertex_count):
        reached.update(*[edge for edge in edges if not reached.isdisjoint(edge)])
    return len(reached) == vertex_count


def build_spanning_tree(vertex_count):
    """The weight of a minimum spanning tree of the complete graph, by eliminating one vertex at a time."""
    edges = list(combinations(range(vertex_count), 2))
    program = StraightLineProgram(len(edges))
    weights = original = dict(zip(edges, program.inputs, strict=True))
    total = ZERO
    for last in reversed(range(1, vertex_count)):
        total += program.add_minimum(*[weights[i, last] for i in range(last)])
        weights = {
            (i, j): program.add_minimum(
                weights[i, j], program.add_maximum(weights[i, last], weights[j, last])
            )
            for i, j in combinations(range(last), 2)
        }
    trees = [tree for tree in combinations(edges, vertex_count - 1) if _is_spanning_tree(vertex_count, tree)]
    terms = [sum(map(original.get, tree), ZERO) for tree in trees]
    return ProofTask(program.build_network([total]), "true", f"y == {_format_extremum('min', terms)}")


def build_edit_distance(length):
    """The Wagner-Fischer table for two words. The inputs are the substitution costs, and a gap costs 1."""
    program = StraightLineProgram(length * length)
    cost = dict(zip(product(range(length), repeat=2), program.inputs, strict=True))
    row = [ONE * j for j in range(length + 1)]
    for i in range(length):
        previous, row = row, [ONE * (i + 1)]
        for j in range(length):
            row.append(program.add_minimum(previous[j] + cost[i, j], previous[j + 1] + 1, row[j] + 1))
    alignments = [
        sum(map(cost.get, zip(first, second, strict=True)), ONE * (2 * (length - size)))
        for size in range(length + 1)
        for first, second in product(combinations(range(length), size), repeat=2)
    ]
    return ProofTask(program.build_network([row[-1]]), "true", f"y == {_format_extremum('min', alignments)}")


def build_median(count):
    """The middle output of an odd-even transposition sorter, for an odd `count` of inputs."""
    program = StraightLineProgram(count)
    values = program.inputs.copy()
    for stage in range(count):
        for i in range(stage % 2, count - 1, 2):
            excess = program.add_relu(values[i] - values[i + 1])
            values[i], values[i + 1] = values[i] - excess, values[i + 1] + excess
    minima = [_format_extremum("min", subset) for subset in combinations(program.inputs, count // 2 + 1)]
    return ProofTask(program.build_network([values[count // 2]]), "true", f"y == max({', '.join(minima)})")


def build_comparator(bit_count):
    """A ripple comparator, which outputs 1 if the first binary number exceeds the second, and else 0."""
    program = StraightLineProgram(2 * bit_count)
    is_greater = ZERO
    for a, b in zip(program.inputs[:bit_count], program.inputs[bit_count:], strict=True):
        is_greater = program.add_relu(a - b + is_greater) - program.add_relu(a - b + is_greater - 1)
    bits = number_names("b", 2 * bit_count)
    first, second = (
        " + ".join(f"{2**i}*{b}" for i, b in enumerate(half)) for half in (bits[:bit_count], bits[bit_count:])
    )
    assume = ", ".join(f"0 <= {b} <= 1, x{i} == {b}" for i, b in enumerate(bits, 1))
    show = f"({first} <= {second} or y == 1), ({first} > {second} or y == 0)"
    return ProofTask(program.build_network([is_greater]), assume, show, tuple(bits))


def build_maximal_subarray(count):
    """Kadane's algorithm for the largest sum of consecutive inputs, where the empty sum is 0."""
    program = StraightLineProgram(count)
    suffix = best = program.add_relu(program.inputs[0])
    for x in program.inputs[1:]:
        suffix = program.add_relu(suffix + x)
        best = program.add_maximum(best, suffix)
    sums = [ZERO, *[sum(program.inputs[i:j], ZERO) for i, j in combinations(range(count + 1), 2)]]
    return ProofTask(program.build_network([best]), "true", f"y == {_format_extremum('max', sums)}")


def build_shortest_path(vertex_count):
    """The Bellman-Ford distance from the first to the last vertex of a complete directed graph."""
    last = vertex_count - 1
    edges = [(u, v) for u, v in permutations(range(vertex_count), 2) if v and u != last]
    program = StraightLineProgram(len(edges))
    length = dict(zip(edges, program.inputs, strict=True))
    distance = {v: length[0, v] for v in range(1, vertex_count)}
    for _ in range(vertex_count - 2):
        distance = {
            v: program.add_minimum(d, *[distance[u] + length[u, v] for u in range(1, last) if u != v])
            for v, d in distance.items()
        }
    paths = [(0, *middle, last) for size in range(last) for middle in permutations(range(1, last), size)]
    terms = [sum(map(length.get, pairwise(path)), ZERO) for path in paths]
    assume = ", ".join(f"{x} >= 0" for x in number_names("x", len(edges)))
    return ProofTask(
        program.build_network([distance[last]]), assume, f"y == {_format_extremum('min', terms)}"
    )


def build_sum_of_ranges(count):
    """Two hidden layers that sum max - min over all triples of inputs, which is linear in their distances."""
    program = StraightLineProgram(count)
    triples = list(combinations(program.inputs, 3))
    total = sum([program.add_maximum(a, b, c) - program.add_minimum(c, b, a) for a, b, c in triples], ZERO)
    distances = " + ".join(f"abs({a} - {b})" for a, b in combinations(number_names("x", count), 2))
    return ProofTask(program.build_network([total]), "true", f"2*y == {count - 2}*({distances})")


def build_assignment(size):
    """The cheapest perfect matching of a complete bipartite graph, by dynamic programming over subsets."""
    program = StraightLineProgram(size * size)
    cost = dict(zip(product(range(size), repeat=2), program.inputs, strict=True))
    best = {(): ZERO}
    for row in range(size):
        best = {
            columns: program.add_minimum(
                *[best[columns[:i] + columns[i + 1 :]] + cost[row, j] for i, j in enumerate(columns)]
            )
            for columns in combinations(range(size), row + 1)
        }
    matchings = [sum(map(cost.get, enumerate(order)), ZERO) for order in permutations(range(size))]
    return ProofTask(
        program.build_network(list(best.values())), "true", f"y == {_format_extremum('min', matchings)}"
    )


def build_multiplier(bit_count):
    """A shift-and-add multiplier, with the claim that it outputs the bits of the product."""
    program = StraightLineProgram(2 * bit_count)
    output_bits = [ZERO] * (2 * bit_count)
    for shift, b in enumerate(program.inputs[bit_count:]):
        carry = ZERO
        for index, a in enumerate(program.inputs[:bit_count], shift):
            total = output_bits[index] + program.add_relu(a + b - 1) + carry
            carry = program.add_relu(total - 1) - program.add_relu(total - 2)
            output_bits[index] = total - carry * 2
        output_bits[shift + bit_count] = carry
    bits = number_names("b", 2 * bit_count)
    assume = ", ".join(f"0 <= {b} <= 1, x{i} == {b}" for i, b in enumerate(bits, 1))
    value = " + ".join(f"{2**i}*y{i + 1}" for i in range(2 * bit_count))
    pairs = product(enumerate(bits[:bit_count]), enumerate(bits[bit_count:]))
    partial_products = " + ".join(f"{2 ** (i + j)}*min({a}, {b})" for (i, a), (j, b) in pairs)
    ranges = ", ".join(f"0 <= {y} <= 1" for y in number_names("y", 2 * bit_count))
    return ProofTask(
        program.build_network(output_bits), assume, f"{ranges}, {value} == {partial_products}", tuple(bits)
    )


# max(x1, ..., x6) is a combination of symmetrized terms max(max(a, b) + max(c, d), max(e, f) + max(g, h)).
# The coefficients solve a linear system over all such terms, as in Rueß et al., arXiv:2607.21651.
MAX6_TERMS = {
    "01 01 23 23": Fraction(1, 45),
    "01 02 03 45": Fraction(1, 90),
    "01 02 34 35": Fraction(-1, 180),
    "01 23 02 45": Fraction(-1, 90),
}


def build_two_layer_maximum(count):
    """The maximum of `count` inputs, from 2 to 6, in two hidden layers.

    The last input fills any spare slots.
    """
    program = StraightLineProgram(count)
    x = [program.inputs[min(i, count - 1)] for i in range(6)]
    maxima = {(i, j): program.add_maximum(x[i], x[j]) for i, j in combinations(range(6), 2)}
    total = ZERO
    for template, coefficient in MAX6_TERMS.items():
        orbit = set()
        for order in permutations(range(6)):
            pairs = [tuple(sorted(order[int(digit)] for digit in pair)) for pair in template.split()]
            orbit.add(tuple(sorted([tuple(sorted(pairs[:2])), tuple(sorted(pairs[2:]))])))
        for (a, b), (c, d) in sorted(orbit):
            total += program.add_maximum(maxima[a] + maxima[b], maxima[c] + maxima[d]) * coefficient
    return ProofTask(
        program.build_network([total]), "true", f"y == max({', '.join(number_names('x', count))})"
    )
