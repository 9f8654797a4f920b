"""Networks of standard gadgets, built independently of the library, each with a claim about it."""

import random
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple

from exactnets import Network
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm
from tests.support.dense import TINY


class ProofTask(NamedTuple):
    network: Network
    assume: str
    show: str
    integers: tuple = ()
    reals: tuple = ()


class JsonNetworkBuilder:
    """Builds a dense network's JSON. Values are forms in the last layer's neurons, counted from 1."""

    def __init__(self, inputs):
        self.layers, self.rows, self.width = [], [], inputs
        self.x = [AffineForm({i + 1: 1}) for i in range(inputs)]

    def relu(self, z):
        self.rows.append(z)
        return AffineForm({len(self.rows): 1})

    def carry(self, z):
        return self.relu(z) - self.relu(-z)

    def finish_layer(self):
        weight = [["0"] * self.width for _ in self.rows]
        for entries, z in zip(weight, self.rows, strict=True):
            for v in z.row.keys() - {0}:
                entries[v - 1] = str(z.get_coefficient(v))
        self.layers.append({"weight": weight, "bias": [str(z.get_coefficient(0)) for z in self.rows]})
        self.rows, self.width = [], len(self.rows)

    def finish_network(self, outputs):
        self.rows = list(outputs)
        self.finish_layer()
        data = {"format": "exactnets.network/1", "kind": "dense", "activation": "relu", "layers": self.layers}
        return Network.from_json(data)


def number_names(letter, count):
    return [f"{letter}{i + 1}" for i in range(count)]


def build_max_tree(n):
    """Return a tree that takes maxima pairwise, by max(a, b) = relu(a - b) + b."""
    net = JsonNetworkBuilder(n)
    values = net.x
    while len(values) > 1:
        pairs = [values[i : i + 2] for i in range(0, len(values), 2)]
        values = [(net.relu(p[0] - p[1]) if len(p) == 2 else ZERO) + net.carry(p[-1]) for p in pairs]
        net.finish_layer()
    return ProofTask(net.finish_network(values), "true", f"y == max({', '.join(number_names('x', n))})")


def build_max_min_string(length, dx=1, seed=0):
    """Hanin and Sellke's network of width dx + 1 on [-1, 1]^dx: each layer takes in one affine function.

    The maxima take ever lower functions and the minima ever higher ones, so that early ones still show.
    """
    rng, net = random.Random(seed), JsonNetworkBuilder(dx)
    x, value, text = net.x, None, ""
    for k in range(length):
        slopes = [Fraction(rng.randint(-99, 99), 100 * dx) for _ in x]
        sign = rng.choice([1, -1])
        height = Fraction(rng.randint(-20, 20), 100) - sign * Fraction(k, length)
        function_text = " + ".join([*[f"({a})*x{i + 1}" for i, a in enumerate(slopes)], f"({height})"])
        before = sum([z * a for z, a in zip(x, slopes, strict=True)], ONE * height)
        if value is None:
            value, text = before, function_text
            continue
        x = [net.relu(z + 1) - 1 for z in x]
        after = sum([z * a for z, a in zip(x, slopes, strict=True)], ONE * height)
        value = after + net.relu((value - before) * sign) * sign
        text = f"{'max' if sign > 0 else 'min'}({text}, {function_text})"
        net.finish_layer()
    return ProofTask(
        net.finish_network([value]),
        ", ".join(f"-1 <= {x} <= 1" for x in number_names("x", dx)),
        f"y == {text}",
    )


def build_bitonic_sorter(n):
    """Return Batcher's sorter for `n` inputs, a power of two, with the claim that its outputs are sorted."""
    net = JsonNetworkBuilder(n)
    values, run = net.x, 2
    while run <= n:
        gap = run // 2
        while gap:
            for i in [i for i in range(n) if not i & gap]:
                low, high = (i + gap, i) if i & run else (i, i + gap)
                excess = net.relu(values[low] - values[high])
                values[low], values[high] = net.carry(values[low]) - excess, net.carry(values[high]) + excess
            net.finish_layer()
            gap //= 2
        run *= 2
    return ProofTask(net.finish_network(values), "true", " <= ".join(number_names("y", n)))


def build_permutation_task(n):
    """Return the sorter with the claim that it permutes x: the sum of abs(x - t) determines the multiset."""
    sums = [" + ".join(f"abs({name} - t)" for name in number_names(letter, n)) for letter in "yx"]
    sorter = build_bitonic_sorter(n)
    return sorter._replace(show=f"{sorter.show}, {' == '.join(sums)}", reals=("t",))


def format_rank_claim(n):
    """Return the claim that y is x sorted: output k is the minimum, over k-subsets, of their maximum."""
    maxima = [
        [f"max({', '.join(subset)})" for subset in combinations(number_names("x", n), k + 1)]
        for k in range(n)
    ]
    return ", ".join(f"y{k + 1} == min({', '.join(terms)})" for k, terms in enumerate(maxima))


def _describe_digits(count):
    digits = number_names("b", count)
    number = " + ".join(f"{2 ** (count - i)}*{b}" for i, b in enumerate(digits, 1))
    return digits, ", ".join([*[f"0 <= {b} <= 1" for b in digits], f"{2**count}*x == {number}"])


def build_last_digit_extractor(count):
    """Return the sawtooth of `count` hats, which alternates between 0 and 1 at the multiples of 2^-count."""
    net = JsonNetworkBuilder(1)
    (value,) = net.x
    for _ in range(count):
        value = net.relu(value) * 2 - net.relu(value - Fraction(1, 2)) * 4
        net.finish_layer()
    digits, assume = _describe_digits(count)
    return ProofTask(net.finish_network([value]), assume, f"y == {digits[-1]}", tuple(digits))


def build_popcount(count):
    """Return a network of width 4 that counts the 1 bits of x, by removing one leading bit in each layer."""
    net, gap = JsonNetworkBuilder(1), Fraction(1, 2**count)
    (remainder,), ones = net.x, ZERO
    for _ in range(count):
        digit = (net.relu(remainder - Fraction(1, 2) + gap) - net.relu(remainder - Fraction(1, 2))) / gap
        remainder, ones = net.relu(remainder) * 2 - digit, net.relu(ones) + digit
        net.finish_layer()
    digits, assume = _describe_digits(count)
    return ProofTask(net.finish_network([ones]), assume, f"y == {' + '.join(digits)}", tuple(digits))


def _scale_entry(entry, factor):
    return entry if entry == "0" else str(Fraction(entry) * factor)


def shuffle_neurons(network, seed=0):
    """Return an equivalent network: each neuron is rescaled, and each dense layer is permuted."""
    rng, data = random.Random(seed), network.to_json()
    for block in data.get("blocks", []):
        scale = Fraction(rng.randint(1, 9), rng.randint(1, 9))
        block["u"], block["b"] = [_scale_entry(u, scale) for u in block["u"]], _scale_entry(block["b"], scale)
        block["v"] = [_scale_entry(v, 1 / scale) for v in block["v"]]
    for layer, next_layer in pairwise(data.get("layers", [])):
        order = rng.sample(range(len(layer["bias"])), len(layer["bias"]))
        permutation = [(i, Fraction(rng.randint(1, 9), rng.randint(1, 9))) for i in order]
        layer["weight"] = [[_scale_entry(w, scale) for w in layer["weight"][i]] for i, scale in permutation]
        layer["bias"] = [_scale_entry(layer["bias"][i], scale) for i, scale in permutation]
        permutation = [(i, 1 / scale) for i, scale in permutation]
        next_layer["weight"] = [
            [_scale_entry(row[i], scale) for i, scale in permutation] for row in next_layer["weight"]
        ]
    return Network.from_json(data)


def perturb_random_weight(network, seed=0):
    """Return `network` with one random non-zero weight changed by 10^-30."""
    rng, data = random.Random(seed), network.to_json()
    rows = [row for layer in data.get("layers", []) for row in layer["weight"]]
    rows += [block[key] for block in data.get("blocks", []) for key in "uv"]
    row, i = rng.choice([(row, i) for row in rows for i, w in enumerate(row) if w != "0"])
    row[i] = str(Fraction(row[i]) + rng.choice([TINY, -TINY]))
    return Network.from_json(data)
