"""The well-known constructions at random parameters: proved, equal to an independent formula, and tight."""

from fractions import Fraction
from math import floor

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from exactnets import BadInput, Network, check_lemma, nets
from exactnets.importers.result_ids import list_result_ids
from exactnets.lemma import DenseBuilder
from exactnets.library.entry import load_library_entry
from exactnets.trusted.checker import registry
from tests.support.dense import TINY, perturb_network
from tests.support.library_families import create_evaluator, fixed_lists

IDS = [id for id in list_result_ids() if registry.load_statement(id).build_lemma is not None]
numbers = st.fractions(-3, 3, max_denominator=6)
unit_interval = st.fractions(0, 1, max_denominator=64)
few_examples = settings(
    max_examples=4, phases=[Phase.generate]
)  # each example is a proof, so shrinking is too slow


def build_network(id, **parameters):
    return load_library_entry(id).build(**registry.load_statement(id).parse_parameters(parameters)).network


def prove_and_evaluate(id, **parameters):
    """Assert that the result `id` is proved. Return an evaluator of its network, and (width, depth)."""
    result = check_lemma(id, **parameters)
    assert result.verdict == "proved" and not result.notes
    return create_evaluator(result.network), (result.network.width, result.network.depth)


def evaluate_chord(x, m):
    """Return at `x` the chord of the parabola between the adjacent multiples of 2^-m."""
    a = Fraction(floor(x * 2**m), 2**m)
    b = a + Fraction(1, 2**m)
    return (a + b) * x - a * b


@few_examples
@given(st.integers(1, 6), fixed_lists(unit_interval, 8))
def test_square(m, points):
    f, shape = prove_and_evaluate("yarotsky.square", m=m)
    assert shape == (3, m) and all(f(x) == [evaluate_chord(x, m)] for x in points)


@settings(few_examples, max_examples=2)
@given(st.integers(1, 3), fixed_lists(st.tuples(unit_interval, unit_interval), 8))
def test_product(m, points):
    f, shape = prove_and_evaluate("yarotsky.product", m=m)
    assert shape == (9, m)
    for a, b in [*points, (Fraction(1, 3), Fraction(5, 7))]:
        assert f(a, b) == [
            2 * (evaluate_chord((a + b) / 2, m) - evaluate_chord(a / 2, m) - evaluate_chord(b / 2, m))
        ]


@few_examples
@given(st.integers(1, 24), fixed_lists(unit_interval, 8))
def test_sawtooth(k, points):
    f, shape = prove_and_evaluate("telgarsky.sawtooth", k=k)
    assert shape == (2, k) and all(f(x) == [1 - abs(x * 2**k % 2 - 1)] for x in [*points, Fraction(2, 7)])


@few_examples
@given(st.lists(numbers, min_size=2, max_size=20))
def test_max(x):
    f, (_, depth) = prove_and_evaluate("arora.max", n=len(x))
    assert f(*x) == [max(x)] and 2 ** (depth - 1) < len(x) <= 2**depth


@given(fixed_lists(numbers, 5))
def test_max5(x):
    """tests/api/test_results.py proves it."""
    network = build_network("bakaev.max5")
    assert network.depth == 2 and create_evaluator(network)(*x) == [max(x)]


@few_examples
@given(st.integers(1, 3), st.integers(1, 2), st.lists(st.sampled_from([1, -1]), max_size=6), st.data())
def test_max_min(dx, dy, s, data):
    a = data.draw(fixed_lists(fixed_lists(numbers, dx + 1), dy * (len(s) + 1)))
    box = [[low, low + 2] for low in data.draw(fixed_lists(numbers, dx))]
    f, shape = prove_and_evaluate("hanin.max_min", box=box, dy=dy, a=a, s=s)
    x = [low + 2 * data.draw(unit_interval) for low, _ in box]
    maps = [sum(w * z for w, z in zip(row, [*x, 1], strict=True)) for row in a]
    y = maps[:dy]
    for j, sign in enumerate(s, 1):
        y = list(map(max if sign > 0 else min, y, maps[j * dy :], strict=False))
    assert f(*x) == y and shape == ((dx + dy) * bool(s), len(s))


@few_examples
@given(st.lists(numbers, min_size=2, max_size=6))
def test_sort(x):
    assert prove_and_evaluate("batcher.sort", n=len(x))[0](*x) == sorted(x)


@few_examples
@given(st.text("01", min_size=1, max_size=10))
def test_bits(digits):
    f, shape = prove_and_evaluate("bartlett.bits", L=(L := len(digits)))
    assert [f(Fraction(int(digits, 2), 2**L), j + 1) for j in range(L)] == [[int(d)] for d in digits]
    assert shape == (7, L + 1)


@few_examples
@given(st.integers(1, 3), st.lists(unit_interval, min_size=1, max_size=3))
def test_step_encoder(K, point):
    f, shape = prove_and_evaluate("park.step_encoder", dx=(dx := len(point)), K=K)
    assert shape == (dx + 1, dx * 2**K)
    for x in (point, [1] * dx, [Fraction(1, 2)] * dx, [Fraction(1, 2) - TINY] * dx):
        digits = "".join("1" * K if z == 1 else format(floor(z * 2**K), f"0{K}b") for z in x)
        assert f(*x) == [Fraction(int(digits, 2), 2 ** (K * dx))]


@few_examples
@given(st.integers(1, 5), st.integers(1, 5), st.text("01", min_size=30, max_size=30))
def test_floor_bits(N, J, digits):
    f, shape = prove_and_evaluate("shen.floor_bits", N=N, J=J)
    blocks = [[Fraction(int(digits[n * J :][:J], 2), 2**J)] for n in range(N)]
    assert [f(Fraction(int(digits, 2), 2**30), n + 1) for n in range(N)] == blocks and shape == (2 * N, 2)


@pytest.mark.parametrize("id", IDS)
@pytest.mark.parametrize("column", [None, 0], ids=["bias", "weight"])
def test_a_slightly_perturbed_network_is_refuted(id, column):
    result = check_lemma(id, network=perturb_network(build_network(id), -1, 0, column))
    assert result.verdict == "refuted" and result.counterexample is not None


def permute_and_rescale(network):
    """Return an equivalent network, with each layer reversed and each ReLU's argument multiplied by 3."""
    weights, biases = ([np.array(getattr(a, part)) for a in network.layers] for part in ("weight", "bias"))
    names = [[phi.name for phi in network.get_activations(k)] for k in range(network.depth)]
    for k, layer in enumerate(names):
        scale = np.array([Fraction(3 if name == "relu" else 1) for name in layer])
        weights[k], biases[k] = (weights[k].T * scale).T[::-1], (biases[k] * scale)[::-1]
        weights[k + 1] = (weights[k + 1] / scale)[:, ::-1]
    layers = [{"weight": w.tolist(), "bias": b.tolist()} for w, b in zip(weights, biases, strict=True)]
    changed = {"layers": layers, "activation": [layer[::-1] for layer in names]}
    return Network.from_json(network.to_json() | changed)


@pytest.mark.parametrize(
    ("id", "sizes"),
    [
        ("yarotsky.square", {"m": 10}),
        ("yarotsky.product", {"m": 2}),
        ("telgarsky.sawtooth", {"k": 20}),
        ("batcher.sort", {"n": 4}),
        ("park.step_encoder", {"dx": 2, "K": 3}),
        ("shen.floor_bits", {"N": 4, "J": 8}),
    ],
)
def test_the_proof_transfers_to_an_equivalent_network_from_a_file(id, sizes, tmp_path):
    permute_and_rescale(build_network(id, **sizes)).save(path := tmp_path / "theirs.json")
    result = check_lemma(id, network=path, **sizes)
    assert result.verdict == "proved" and not result.reasons and result.network == Network.load(path)
    assert "the network equals ours" in [fact.get("name") for fact in result.certificate.data["proof"]]
    assert check_lemma(id, network=perturb_network(result.network, -1, 0, 0), **sizes).verdict == "refuted"


def test_a_network_with_an_unused_input_is_proved_without_transfer():
    spare = nets.compose(build_network("yarotsky.product", m=1), nets.affine([[1, 0, 0], [0, 1, 0]]))
    assert check_lemma("yarotsky.product", m=1, network=spare).verdict == "proved"


def test_a_square_with_a_neuron_fewer_is_proved():
    """In the first layer, relu(f) is relu(g)."""
    net = DenseBuilder(1)
    up, down = net.layer("x", "x - 1/2")
    g = 2 * up - 4 * down
    f = up - g / 4
    for i in range(2, 31):
        up, down, kept = net.layer(g, g - Fraction(1, 2), f)
        g = 2 * up - 4 * down
        f = kept - g / 4**i
    assert check_lemma("yarotsky.square", m=30, network=net.finish(f)).verdict == "proved"


@pytest.mark.parametrize("id", IDS)
def test_the_statement_bounds_the_width_and_the_depth(id):
    network = build_network(id)
    deeper = nets.compose(nets.identity(network.outputs, 1), network)
    assert "depth" in check_lemma(id, network=deeper).reasons[0]
    if id != "bakaev.max5":
        twice, n = nets.stack(network, network), network.outputs
        wider = nets.compose(nets.affine([[int(i == j) for i in range(2 * n)] for j in range(n)]), twice)
        assert "width" in check_lemma(id, network=wider).reasons[0]


@pytest.mark.parametrize(
    ("id", "given", "expression", "claim"),
    [
        ("square", {"m": 1}, "relu(x)/3 + relu(x - 1/3)*2/3 + relu(x - 2/3)*2/3", "the bound is met"),
        ("product", {"m": 1}, "(x1 + x2)/2 - 1/4", "a factor is 0"),
        ("sort", {"n": 2}, ["x1", "x2"], "in order"),
        ("sort", {"n": 2}, ["min(x1, x2)", "min(x1, x2)"], "the same numbers"),
        ("sort", {"n": 2}, ["(x1 + x2)/2", "(x1 + x2)/2"], "the same numbers"),
    ],
)
def test_each_claim_refutes_a_network_that_the_others_accept(id, given, expression, claim):
    inputs = {"square": 1, "product": 2}.get(id) or given["n"]
    result = check_lemma(id, network=nets.from_expression(expression, inputs), **given)
    assert result.verdict == "refuted" and result.reasons[0].startswith(f'"{claim}"')


def test_an_encoder_may_not_use_floors():
    with pytest.raises(BadInput, match="activation.*floor"):
        check_lemma("step_encoder", dx=1, K=1, network=nets.from_expression("floor(2*x)/2 - floor(x)/2"))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"s": [1]}, "a has 4 entries, but needs 2"),
        ({"box": [[0, 1]] * 2}, "needs 3"),
        ({"s": [1, 0, 1]}, r"s\[1\] must be 1 for max or -1 for min, but is 0"),
    ],
)
def test_max_min_rejects_inconsistent_parameters(given, cause):
    with pytest.raises(BadInput, match=cause):
        check_lemma("max_min", **given)
