"""At random parameters, each family's member computes an independent formula, within the stated sizes.

Where the instance has a construction of its own, the member is also that network, weight for weight.
"""

from fractions import Fraction
from itertools import pairwise
from math import floor

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from exactnets.library.entry import load_library_entry
from exactnets.library.resnet.F.ranges import propagate_ranges
from exactnets.trusted.checker import registry
from tests.support.library_families import build_member, create_evaluator, fixed_lists
from tests.support.residual import build_resnet

numbers = st.fractions(-3, 3, max_denominator=6)
positive = st.fractions(Fraction(1, 20), 2, max_denominator=20)
unit_interval = st.fractions(0, 1, max_denominator=12)
dimensions = st.integers(1, 4)
few_examples = settings(max_examples=10)


def increasing_lists(min_size, strategy=numbers):
    return st.lists(strategy, min_size=min_size, max_size=5, unique=True).map(sorted)


def compute_dot_product(u, v):
    return sum(a * b for a, b in zip(u, v, strict=True))


def assert_is_instance_network(network, result_id, /, **parameters):
    values = registry.load_statement(result_id).parse_parameters(parameters)
    assert network.to_json() == load_library_entry(result_id).build(**values).network.to_json()


@few_examples
@given(st.integers(1, 3), positive, unit_interval)
def test_lemma16_splits_off_the_first_bits(M, delta, x):
    network = build_member("lemma16", M=M, delta=delta)
    assert_is_instance_network(network, "minwidth.lemma16", M=M, delta=delta)
    assert (network.width, network.depth) == (2, 2 ** (M + 1))
    cell = min(floor(x * 2**M), 2**M - 1)
    digits, remainder = create_evaluator(network)(x)
    assert 0 <= digits < 1 and 0 <= remainder <= 1
    if cell == 2**M - 1 or x <= Fraction(cell + 1, 2**M) - delta:
        assert (digits, remainder) == (Fraction(cell, 2**M), x * 2**M - cell)


@few_examples
@given(dimensions, st.integers(1, 2), numbers, st.data())
def test_lemma14_decodes_a_codeword(dy, M, x, data):
    network = build_member("lemma14", dy=dy, M=M)
    assert_is_instance_network(network, "minwidth.lemma14", dy=dy, M=M)
    assert (network.width, network.depth) == (dy, max((dy - 1) * 2 ** (M + 1), 2))
    blocks = data.draw(fixed_lists(st.text("01", min_size=M, max_size=M), dy))
    evaluate = create_evaluator(network)
    assert evaluate(Fraction(int("".join(blocks), 2), 2 ** (M * dy))) == [
        Fraction(int(block, 2), 2**M) for block in blocks
    ]
    assert all(0 <= y <= 1 for y in evaluate(x))


@few_examples
@given(increasing_lists(2), fixed_lists(numbers, 5), unit_interval)
def test_lemma15_joins_the_points(t, values, share):
    v = values[: len(t)]
    network = build_member("lemma15", n=len(t) - 1, t=t, v=v)
    assert network.width <= 2 and network.depth == len(t) - 1
    evaluate = create_evaluator(network)
    for (left, right), (start, end) in zip(pairwise(t), pairwise(v), strict=True):
        assert evaluate(left + share * (right - left)) == [start + share * (end - start)]


@few_examples
@given(increasing_lists(1, unit_interval), fixed_lists(numbers, 5))
def test_lemma13_takes_the_given_values(points, values):
    m = len(points)
    for network in (
        build_member("lemma13", m=m, alpha=points, beta=values[:m]),
        build_member("lemma13", "lookup", m=m, c=points, w=values[:m]),
    ):
        assert network.width <= 2 and network.depth <= m + 1
        assert list(map(create_evaluator(network), points)) == [[value] for value in values[:m]]


@few_examples
@given(dimensions, numbers, st.integers(0, 3), st.data())
def test_lemma7_projects_onto_the_half_space(dx, b, leading_zero_count, data):
    a, c, low = data.draw(fixed_lists(numbers, 3, dx))
    c = [0 if j < min(leading_zero_count, dx - 1) else entry for j, entry in enumerate(c)]
    assume(product := compute_dot_product(a, c))
    a, product = (a, product) if product > 0 else ([-entry for entry in a], -product)
    network = build_member("lemma7", dx=dx, a=a, b=b, c=c, low=low, high=[end + 2 for end in low])
    assert (network.width, network.depth) == (dx, 1)
    for shares in data.draw(fixed_lists(unit_interval, 4, dx)):
        x = [end + 2 * share for end, share in zip(low, shares, strict=True)]
        distance = min(compute_dot_product(a, x) + b, 0) / product
        assert create_evaluator(network)(*x) == [x[j] - distance * c[j] for j in range(dx)]


@few_examples
@given(dimensions, dimensions, st.lists(st.sampled_from([1, -1]), max_size=3), st.data())
def test_lemma17_outputs_the_input_and_the_string(dx, dy, s, data):
    W, b = (
        data.draw(fixed_lists(numbers, len(s) + 1, dy, dx)),
        data.draw(fixed_lists(numbers, len(s) + 1, dy)),
    )
    low = data.draw(fixed_lists(numbers, dx))
    network = build_member("lemma17", dx=dx, dy=dy, n=len(s), s=s, W=W, b=b, low=low)
    assert_is_instance_network(
        network,
        "minwidth.lemma17",
        maps=[{"weight": weight, "bias": bias} for weight, bias in zip(W, b, strict=True)],
        operations=["max" if sign == 1 else "min" for sign in s],
        box=[[end, end + 1] for end in low],
    )
    assert network.width <= dx + dy and network.depth == len(s)
    x = [end + data.draw(positive) for end in low]
    string, *maps = (
        [compute_dot_product(W[i][row], x) + b[i][row] for row in range(dy)] for i in range(len(s) + 1)
    )
    for sign, values in zip(s, maps, strict=True):
        string = list(map(max if sign == 1 else min, string, values, strict=True))
    assert create_evaluator(network)(*x) == x + string


@few_examples
@given(numbers, numbers, numbers)
def test_a3_is_one_block_for_each_operation(alpha, beta, x):
    network = build_member("A3", "shift", c=beta)
    assert_is_instance_network(network, "resnet.A3", operation="shift", c=beta)
    assert network.depth == 1 and network([x]) == (x + beta,)
    for operation in (min, max):
        network = build_member("A3", f"{operation.__name__}imum", alpha=alpha, beta=beta)
        assert_is_instance_network(network, "resnet.A3", operation=operation.__name__, alpha=alpha, beta=beta)
        assert network.depth == 1 and network([x]) == (operation(x, alpha * x + beta),)


@few_examples
@given(dimensions, st.integers(1, 2), st.integers(0, 3), positive, st.data())
def test_f_equals_the_resnet_at_the_nearest_point_of_the_cube(d, dy, n, N, data):
    u, v = data.draw(fixed_lists(numbers, 2, n, d))
    b, w, c = (data.draw(fixed_lists(numbers, *shape)) for shape in ([n], [dy, d], [dy]))
    parameters = {"d": d, "dy": dy, "n": n, "u": u, "b": b, "v": v, "w": w, "c": c, "N": N}
    network = build_member("F", **parameters)
    assert network.width <= d + 1 and network.depth == n + 2

    x = data.draw(fixed_lists(numbers, d))
    state = [max(-N, min(coordinate, N)) for coordinate in x]
    for k in range(n):
        neuron = max(compute_dot_product(u[k], state) + b[k], 0)
        state = [state[j] + v[k][j] * neuron for j in range(d)]
    assert create_evaluator(network)(*x) == [compute_dot_product(w[k], state) + c[k] for k in range(dy)]

    resnet = build_resnet(*zip(u, b, v, strict=True), weight=w, bias=c)
    low = [[end for end, _ in box] for box in propagate_ranges(resnet, [(-N, N)] * d)[:-1]]
    assert_is_instance_network(
        build_member("F", "mirror", low=low, **parameters), "resnet.F", network=resnet, N=N
    )


def test_the_maximum_of_one_number_needs_no_layer():
    """The instance starts at n = 2. tests/library/well_known tests the other members."""
    network = build_member("arora.max", n=1)
    assert network.depth == 0 and create_evaluator(network)(-3) == [-3]
