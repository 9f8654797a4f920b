"""A family's member at given parameters, against values that were computed by hand."""

from fractions import Fraction

import pytest

from exactnets import BadInput
from exactnets.lemma import member
from exactnets.trusted.base.errors import SizeLimitExceeded
from exactnets.trusted.vcgen.evaluation import UndefinedTerm
from exactnets.trusted.vcgen.member import MemberBuilder
from exactnets.trusted.vcgen.program import SizeKind
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import parse_point
from tests.support.families import format_family

SHIFT = format_family("input x; h := relu(x + 1); h := relu(h + 1); output h; claim true", "g")
RUNNING_SUM = "tokens t of T; memory h; input x; e := relu(x); h := relu(h + 2*e); output h; claim true"
RELUS = format_family("integer n; input x; s := x; for i in 1 .. n:; >s := relu(s); output s; claim true")


def build_member(text, **numbers):
    *_, family = parse_families(text).values()
    return MemberBuilder(family).build_member(parse_point(family, numbers, parameters_only=True).valuation)


def evaluate_outputs(text, **numbers):
    """Return the outputs of every run of the last family, as a refutation computes them."""
    *_, family = parse_families(text).values()
    valuation = parse_point(family, numbers).valuation
    return list(MemberBuilder(family).build_member(valuation).evaluate_outputs(valuation).values())


def test_a_kept_value_passes_through_each_layer_of_nested_calls():
    inner = format_family("input x; b := 10*x; a := g(x) keeping b; output a + b; claim true", "inner")
    outer = format_family("input x; c := 100*x; a := inner(x) keeping c; output a, c; claim true")
    text = SHIFT + inner + outer
    network = member(text)
    assert (network([1]), network.width, network.depth) == ((13, 100), 3, 2)
    assert (evaluate_outputs(text, x=1), evaluate_outputs(text, x=-1)) == ([13, 100], [1, 0])


def test_only_the_memory_layer_is_recurrent():
    text = SHIFT + format_family(RUNNING_SUM.replace("relu(x)", "g(x)"))
    assert [cell[1] is not None for cell in member(text).cells] == [False, False, True]
    assert evaluate_outputs(text, T=2, x=[1, 2]) == [{(1,): 6, (2,): 14}]


def test_each_entry_of_a_memory_array_reads_its_own_previous_value():
    layer = "c, h[j in 1 .. 2] := relu(c + 1), relu(j*h[3 - j] + c + x)"
    text = format_family(f"tokens t of T; memory c, h; input x; {layer}; output h[1] + 100*h[2]; claim true")
    assert evaluate_outputs(text, T=2, x=[1, 5]) == [{(1,): 101, (2,): 807}]


@pytest.mark.parametrize(("token_count", "message"), [(0, "T >= 1"), ("1/2", "T must be an integer")])
def test_the_token_count_is_a_positive_integer(token_count, message):
    with pytest.raises(BadInput, match=message):
        evaluate_outputs(format_family(RUNNING_SUM), T=token_count, x=[])


def test_each_run_has_its_own_inputs_and_memory():
    text = format_family(f"runs a, b; {RUNNING_SUM}")
    assert evaluate_outputs(text, T=2, x_a=[1, 2], x_b=[-1, 5]) == [{(1,): 2, (2,): 6}, {(1,): 0, (2,): 10}]
    text = format_family("runs a, b; input x; output relu(x); claim true")
    assert evaluate_outputs(text, x_a=-1, x_b=2) == [0, 2]


KEEPING = RELUS + format_family(
    "integer n; input x; c := x; a := f(x + 1) keeping c; output a, c; claim true", "g"
)
format_resnet = "resnet {}\ninteger n\ninput x1, x2\nR, S := x1, x2\n{}\noutput R, S\nclaim true\n".format
BLOCKS = format_resnet("g", "for i in 1 .. n:\n  R, S += i*relu(S - R), -2*relu(S - R)")
BLOCKS += format_resnet("h", "S, R := g(S, R)")
TABLES = format_family("integer n; real t[1 .. n]; input x; output t[1]*x + t[n]; claim true", "g")
TABLES += format_family("integer n; input x; z := g(x, n = n + 2, t[j] = j*j - n); output z; claim true")


@pytest.mark.parametrize("text", [KEEPING, BLOCKS, TABLES], ids=["keeping", "blocks", "tables"])
@pytest.mark.parametrize("n", [0, 1, 2])
@pytest.mark.parametrize("x", [-3, Fraction(1, 2)])
def test_a_refutation_evaluates_the_exported_network(text, n, x):
    """At n = 0 the callee has no layer, so a negative value is kept unchanged."""
    inputs = {"x1": x, "x2": -1} if text is BLOCKS else {"x": x}
    assert evaluate_outputs(text, n=n, **inputs) == list(member(text, n=n)(list(inputs.values())))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("z := relu(x) + 2*(relu(-x) + relu(x + 1) + relu(-x))", (3, 1, 3)),
        ("z := sum(relu(x - j) for j in 1 .. 4)", (4, 1, 4)),
        ("z := sum(j*relu(x) for j in 1 .. 4)", (1, 1, 1)),
        ("z := sum(relu(x - j) for j in 1 .. 0)", (0, 0, 0)),
        ("z := sum(sum(relu(x - j) for j in 1 .. j) for j in 1 .. 3)", (3, 1, 3)),
        ("u := x; z := g(x) keeping u", (2, 2, 4)),
        ("u[j in 1 .. 2] := x; p[j in 1 .. 3] := g(j*x) keeping u; z := p[1]", (5, 2, 10)),
        ("u := x; p[j in 1 .. 0] := g(x) keeping u; z := u", (0, 0, 0)),
    ],
)
def test_width_depth_and_neurons_count_the_layers_that_are_built(lines, expected):
    built = build_member(SHIFT + format_family(f"input x; {lines}; output z; claim true"))
    assert tuple(map(built.measure_size, (SizeKind.WIDTH, SizeKind.DEPTH, SizeKind.NEURONS))) == expected


def test_a_sum_may_bind_the_name_of_an_open_index():
    lines = "let total(u) = sum(j*u for j in 1 .. 3); input x; v[j in 1 .. 2] := total(x + j); output v[2]"
    assert evaluate_outputs(format_family(f"{lines}; claim true"), x=10) == [72]


def test_parallel_calls_of_different_depths_have_no_member():
    caller = "input x; p[j in 1 .. 2] := f(x, n = j); output p[1]; claim true"
    with pytest.raises(UndefinedTerm, match=r"depths \[1, 2\]"):
        build_member(RELUS + format_family(caller, "g"))


@pytest.mark.parametrize(
    "weight", ["1/a", "a^-1", "a^-n", "2^(1/2)", "mod(1, a)", "div(1, a)", "ceil_log2(a)", "t[2]", "t[1/2]"]
)
def test_an_undefined_weight_gives_no_member(weight):
    format_text = format_family("integer n; real a, t[0 .. 1]; input x; output x*({}); claim true").format
    assert member(format_text("t[1]"), n=1, a=0, t=[2, 3])([1]) == (3,)
    with pytest.raises(UndefinedTerm):
        member(format_text(weight), n=1, a=0, t=[2, 3])


@pytest.mark.parametrize(
    ("n", "t", "message"),
    [(-1, [], "negative number of iterations"), (1, [1, 2], "one for each"), (1, ["1/2"], "an integer")],
)
def test_parameters_must_match_their_declarations(n, t, message):
    lines = "integer n, t[1 .. n]; input x; s := x; for i in 1 .. n:; >s := s + t[i]; output s; claim true"
    text = format_family(lines)
    assert member(text, n=2, t=[1, 2])([1]) == (4,) and member(text, n=0, t=[])([1]) == (1,)
    with pytest.raises(BadInput, match=message):
        member(text, n=n, t=t)


@pytest.mark.parametrize(
    ("limit", "count"),
    [("member.MAX_GATES", 3), ("member.MAX_MEMBER_WEIGHTS", 8), ("evaluation.MAX_EVALUATED_INDICES", 9)],
)
def test_building_stops_at_each_limit(monkeypatch, limit, count):
    monkeypatch.setattr(f"exactnets.trusted.vcgen.{limit}", count)
    assert len(build_member(RELUS, n=3).layers) == 3
    monkeypatch.setattr(f"exactnets.trusted.vcgen.{limit}", count - 1)
    with pytest.raises(SizeLimitExceeded):
        build_member(RELUS, n=3)


def test_the_neurons_of_all_tokens_count_towards_the_limit(monkeypatch):
    text, numbers = format_family(RUNNING_SUM), {"T": 4, "x": [1, 1, 1, 1]}
    monkeypatch.setattr("exactnets.trusted.vcgen.member.MAX_GATES", 8)
    assert evaluate_outputs(text, **numbers) == [{(t,): 2 * t for t in range(1, 5)}]
    monkeypatch.setattr("exactnets.trusted.vcgen.member.MAX_GATES", 7)
    with pytest.raises(SizeLimitExceeded):
        evaluate_outputs(text, **numbers)
