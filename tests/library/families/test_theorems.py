"""The families of the lower bounds, of the ResNet paper, of the recurrent results, and of proofs/*.family.

Members at random parameters are run by the tests' own evaluators, and compared with the instances' networks.
"""

from fractions import Fraction
from itertools import pairwise, product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import Network, check_lemma, prove, verify
from exactnets.lemma import check_family, family_of, member
from exactnets.library.entry import load_library_entry
from exactnets.trusted.checker import registry
from exactnets.trusted.vcgen.text_parser import format_statement, parse_families
from tests.support import recurrent
from tests.support.dense import TINY
from tests.support.library_families import build_member, check_altered_family, create_evaluator, fixed_lists
from tests.support.paths import ROOT
from tests.support.residual import create_residual_evaluator, perturb_block

numbers = st.fractions(-3, 3, max_denominator=6)
unit_interval = st.fractions(0, 1, max_denominator=12)
knot_lists = st.lists(numbers, min_size=2, max_size=3, unique=True).map(sorted)
codeword_lists = st.lists(numbers, min_size=1, max_size=3, unique=True).map(sorted)
few_examples = settings(max_examples=6)

CERTIFICATES = ROOT / "proofs" / "certificates" / "proved"
INTERPOLANT = (ROOT / "proofs" / "lipschitz_interpolant.family").read_text(encoding="utf-8")
RELU_STEP = (ROOT / "proofs" / "relu_step_density.family").read_text(encoding="utf-8")

# The width that each result's last family claims, and whether a step to the paper's result stays on paper.
SCOPES = {
    "minwidth.lemma21": ("w", True),
    "minwidth.lemma22": ("1", True),
    "minwidth.lemma28": ("2", False),
    "minwidth.lemma30": ("2", True),
    "minwidth.theorem24": ("max(dx, dy, 2)", True),
    "resnet.B1": ("1", False),
    "resnet.B3": ("1", False),
    "resnet.C1": ("1", False),
}


def build_instance_network(result_id, /, **parameters):
    values = registry.load_statement(result_id).parse_parameters(parameters)
    return load_library_entry(result_id).build(**values).network


def compute_dot_product(u, v):
    return sum(a * b for a, b in zip(u, v, strict=True))


def nest_values(values, counts):
    """Return the row-major `values` as nested lists with the lengths `counts`."""
    for count in reversed(counts[1:]):
        values = [values[start : start + count] for start in range(0, len(values), count)]
    return values


def describe_grid(axes):
    counts = [len(axis) - 1 for axis in axes]
    return {
        "d": len(axes),
        "N": max(counts),
        "M": counts,
        "a": [axis + [0] * (max(counts) + 1 - len(axis)) for axis in axes],
        "delta": min(b - a for axis in axes for a, b in pairwise(axis)) / 3,
    }


def list_interior_corners(axes, delta):
    """Return the lowest and the highest corner of each cell's delta-interior, in row-major order."""
    cells = product(*map(pairwise, axes))
    return [([a + delta for a, _ in cell], [b - delta for _, b in cell]) for cell in cells]


@pytest.mark.parametrize("id", SCOPES)
def test_the_saved_certificate_proves_the_present_text_in_every_dimension(id):
    """proofs/suite.toml proves each from its text."""
    result = verify(CERTIFICATES / f"{id}.all-parameters.json.gz")
    figures = result.figures
    assert (result.verdict, figures["fixed"]) == ("proved", {})
    assert figures["family"] == format_statement(parse_families(family_of(id)))
    *_, sizes = figures["sizes"].values()
    assert (sizes["width"], figures["premise"] is not None) == SCOPES[id]
    assert not any("not known" in note for note in result.notes)
    assert any(note.startswith("Density") for note in result.notes) == (id == "resnet.C1")


def test_a_dimension_of_lemma21_can_be_fixed():
    result = check_lemma("lemma21", all_parameters=True, dx=3, dy=1)
    assert (result.verdict, result.figures["fixed"]) == ("proved", {"dx": 3, "dy": 1})


@few_examples
@given(st.lists(st.tuples(numbers, numbers), min_size=2, max_size=4))
def test_lemma22_has_every_relu_network_of_width_1(layers):
    W, B = map(list, zip(*layers, strict=True))
    network = build_member("lemma22", sigma="relu(u)", L=len(W) - 1, W=W, B=B)
    assert network.to_json() == Network.from_arrays([[[w]] for w in W], [[b] for b in B]).to_json()
    outputs = [create_evaluator(network)(Fraction(k, 2)) for k in range(-8, 9)]
    assert outputs in (sorted(outputs), sorted(outputs, reverse=True))


@few_examples
@given(st.integers(1, 3), st.integers(1, 3), st.data())
def test_lemma21_is_constant_along_v_and_orthogonal_to_the_normal(w, L, data):
    """The last column of A and the last row of C are chosen so that v and the normal are null vectors."""
    v, normal, x, D, A, C = (
        data.draw(fixed_lists(numbers, *shape)) for shape in ([w], [w], [w + 1], [w + 1], [w, w], [w, w])
    )
    W, B = data.draw(fixed_lists(numbers, L - 1, w, w)), data.draw(fixed_lists(numbers, L, w))
    A = [[*row, -compute_dot_product(row, v)] for row in A]
    C = [*C, [-compute_dot_product(normal, column) for column in zip(*C, strict=True)]]
    v, normal = [*v, 1], [*normal, 1]
    sizes = {"dx": w + 1, "dy": w + 1, "w": w, "L": L}
    network = build_member("lemma21", sigma="relu(u)", **sizes, A=A, W=W, B=B, C=C, D=D, v=v, normal=normal)
    assert network.to_json() == Network.from_arrays([A, *W, C], [*B, D]).to_json()
    evaluate = create_evaluator(network)
    assert evaluate(*x) == evaluate(*(a + 5 * b for a, b in zip(x, v, strict=True)))
    assert compute_dot_product(normal, evaluate(*x)) == compute_dot_product(normal, D)


@few_examples
@given(knot_lists, fixed_lists(numbers, 2))
def test_b1_is_the_instance_network(a, h):
    h, delta = h[: len(a) - 1], describe_grid([a])["delta"]
    network = build_member("B1", M=len(h), a=a, h=h, delta=delta, H=max(map(abs, h)))
    assert network.to_json() == build_instance_network("resnet.B1", knots=a, values=h, delta=delta).to_json()
    evaluate = create_residual_evaluator(network)
    assert [list(evaluate(*low)) for low, _ in list_interior_corners([a], delta)] == [[value] for value in h]


@few_examples
@given(st.lists(knot_lists, min_size=1, max_size=3), numbers)
def test_b3_has_the_levels_of_the_instance_with_the_axes_reversed(axes, h):
    grid = describe_grid(axes)
    evaluate = create_residual_evaluator(build_member("B3", **grid, H=abs(h)))
    values = nest_values([h] * prod(grid["M"]), grid["M"][::-1])
    instance = build_instance_network("resnet.B3", knots=axes[::-1], values=values, delta=grid["delta"])
    corners = list_interior_corners(axes, grid["delta"])
    levels = [evaluate(*low)[-1] for low, _ in corners]
    assert levels == [instance(high[::-1])[0] for _, high in corners]
    assert all(lower < upper for lower, upper in pairwise([abs(h), *levels]))


@few_examples
@given(st.lists(knot_lists, min_size=1, max_size=3), st.data())
def test_c1_is_the_step_function(axes, data):
    grid = describe_grid(axes)
    h = data.draw(fixed_lists(numbers, prod(grid["M"])))
    network = build_member("C1", "step_function", **grid, K=len(h), h=h, H=max(map(abs, h)))
    evaluate = create_residual_evaluator(network)
    for (low, high), value in zip(list_interior_corners(axes, grid["delta"]), h, strict=True):
        assert evaluate(*low)[-1] == evaluate(*high)[-1] == value
        for j, axis in enumerate(axes):
            assert evaluate(*low[:j], axis[-1], *low[j + 1 :])[-1] == 0
    assert abs(evaluate(*data.draw(fixed_lists(numbers, len(axes))))[-1]) <= max(map(abs, h))


@few_examples
@given(st.integers(1, 2), st.integers(1, 3), st.data())
def test_the_resnet_approximant_has_each_value_on_its_cell(dx, n, data):
    V, gap = data.draw(fixed_lists(numbers, n**dx, 1)), Fraction(1, 5 * n)
    evaluate = create_residual_evaluator(build_member("C1", dx=dx, dy=1, n=n, gap=gap, eps=1, B=3, V=V))
    for offset in (0, Fraction(1, n) - gap):
        points = [[Fraction(k, n) + offset for k in cell] for cell in product(range(n), repeat=dx)]
        assert [list(evaluate(*x)) for x in points] == V


@few_examples
@given(st.integers(1, 2), st.integers(1, 4), st.integers(1, 3), st.data())
def test_the_relu_step_network_is_near_each_value_on_its_cell(dx, dy, n, data):
    V, eps = data.draw(fixed_lists(numbers, n**dx, dy)), Fraction(3, 4)
    network = member(RELU_STEP, dx=dx, dy=dy, n=n, gap=Fraction(1, 5 * n), eps=eps, B=3, V=V)
    assert network.width <= max(dx + 1, dy)
    evaluate = create_evaluator(network)
    for offset in (0, Fraction(999, 1000)):
        for cell, row in zip(product(range(n), repeat=dx), V, strict=True):
            y = evaluate(*(Fraction(k + offset, n) for k in cell))
            assert max(abs(a - b) for a, b in zip(y, row, strict=True)) <= eps


@few_examples
@given(unit_interval, st.fractions(Fraction(1, 9), 1, max_denominator=9), unit_interval)
def test_the_interpolant_is_within_eps(kink, eps, x):
    network = member(INTERPOLANT, f=f"2*abs(u - {kink})", L=2, eps=eps)
    assert network.depth == 1 and network.width <= 2 / eps + 1
    assert abs(create_evaluator(network)(x)[0] - 2 * abs(x - kink)) <= eps


@few_examples
@given(codeword_lists)
def test_lemma28_gives_the_distinct_codes_of_the_instance(c):
    network = build_member("lemma28", m=len(c), B=len(c).bit_length(), digit=list(range(1, len(c) + 1)), c=c)
    instance = build_instance_network("minwidth.lemma28", codewords=c, T=3)
    evaluate = recurrent.create_evaluator(network)
    words = [[[x] for x in word] for length in (1, 2, 3) for word in product(c, repeat=length)]
    codes = [evaluate(word)[-1][0] for word in words]
    assert codes == [instance(word)[-1][0] for word in words] and len(set(codes)) == len(words)


@few_examples
@given(codeword_lists, st.integers(1, 3))
def test_the_code_of_lemma30_is_the_output_of_the_instance_brnn(c, T):
    base = 2 ** len(c).bit_length()
    network = build_member("lemma30", m=len(c), base=base, digit=list(range(1, len(c) + 1)), c=c)
    evaluate, brnn = (
        recurrent.create_evaluator(network),
        build_instance_network("minwidth.lemma30", codewords=c, T=T),
    )
    for word in ([[x] for x in letters] for letters in product(c, repeat=T)):
        directions = zip(evaluate(word), evaluate(word[::-1])[::-1], strict=True)
        assert [f + Fraction(b, base**T) for (f,), (b,) in directions] == [y for (y,) in brnn(word)]


@few_examples
@given(st.integers(1, 2), st.integers(1, 3), st.integers(1, 2), st.data())
def test_theorem24_is_near_the_value_of_each_prefix(dx, dy, n, data):
    cells, eps = list(product(range(n), repeat=dx)), Fraction(3, 4)
    base = len(cells) + 1
    V = data.draw(fixed_lists(numbers, base**2, dy))
    network = build_member(
        "theorem24", dx=dx, dy=dy, n=n, horizon=2, gap=Fraction(1, 5 * n), eps=eps, B=3, V=V
    )
    assert network.kind == "rnn" and network.width <= max(dx, dy, 2)
    evaluate = recurrent.create_evaluator(network)
    for first, second in product(range(len(cells)), repeat=2):
        outputs = evaluate([[Fraction(2 * k + 1, 2 * n) for k in cells[index]] for index in (first, second)])
        for y, number in zip(outputs, (first + 1, base * (first + 1) + second + 1), strict=True):
            assert max(abs(a - b) for a, b in zip(y, V[number], strict=True)) <= eps


@pytest.mark.parametrize(
    ("id", "original", "replacement"),
    [
        ("lemma21", "r in 1 .. w) + D[l]", "r in 1 .. w) + D[l] + 10^-30"),
        ("lemma21", "A[r, j]*x[j]", "(A[r, j] + 10^-30)*x[j]"),
        ("lemma22", "increasing or decreasing", "true"),
        ("lemma22", "x_a <= x_b <= x_c", "x_a <= x_b <= x_c + 10^-30"),
        ("lemma28", ", digit[j] != digit[l]", ""),
        ("lemma28", "1 <= digit[j]", "0 <= digit[j]"),
        ("lemma30", ", digit[j] != digit[l]", ""),
        ("B1", "-H <= h[j] <= H", "-H - 10^-30 <= h[j] <= H"),
        ("B1", "R += relu(-R)", "R += relu(10^-30 - R)"),
    ],
)
def test_an_altered_family_is_refuted(id, original, replacement):
    assert check_altered_family(id, original, replacement).verdict == "refuted"


@pytest.mark.parametrize(
    ("id", "family", "values", "expected"),
    [("B3", "indicator", {}, "3/2"), ("C1", "step_function", {"K": 1, "h": [-1]}, "-1")],
)
def test_a_perturbed_resnet_member_is_refuted_on_its_cell(id, family, values, expected):
    network = build_member(id, family, **describe_grid([[0, Fraction(3)], [0, Fraction(3)]]), H=1, **values)
    claim = {"assume": "1 <= x1 <= 2, 1 <= x2 <= 2", "show": f"y2 == {expected}"}
    assert prove(network, **claim).verdict == "proved"
    assert prove(perturb_block(network, -1, "b"), **claim).verdict == "refuted"


def test_a_perturbed_member_of_theorem24_exceeds_the_bound():
    network = build_member("theorem24", dx=1, dy=1, n=1, horizon=1, gap="1/2", eps=1, B=1, V=[[-1], [-1]])
    claim = {"assume": "0 <= x[1] <= 1", "show": "abs(y[1]) <= 1", "T": 1}
    assert prove(network, **claim).verdict == "proved"
    perturbed = recurrent.perturb_network(network, "output", "bias", 0, by=-TINY)
    assert prove(perturbed, **claim).verdict == "refuted"


def test_a_perturbed_step_encoder_is_refuted():
    quantiser = RELU_STEP.partition("family encoder")[0]
    assert check_family(quantiser.replace("step(s - 1)", "step(s - 1 + 10^-30)")).verdict == "refuted"


def test_a_perturbed_interpolant_is_refuted():
    assert check_family(INTERPOLANT.replace("output z", "output z + eps + 10^-30")).verdict == "refuted"
