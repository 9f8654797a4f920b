"""A program that computes no network, and a term that is ill typed, are refused wherever they stand."""

import pytest

from exactnets import BadInput
from exactnets.trusted.vcgen.text_parser import parse_families
from tests.support.families import format_family, format_identity_family

CALLEES = (
    format_family("real t[0 .. 0]; variable real k; input x; output relu(x); claim true", "g")
    + format_family("input x[1 .. 2]; output y[j in 1 .. 2] := x[j]; claim true", "copy")
    + format_family("function s(u); input x; output s(x); claim true", "activate")
    + format_family("runs a, b; input x; output x; claim true", "compare")
    + format_family("tokens t of T; memory h; input x; h := relu(x); output h; claim true", "recur")
    + "resnet block\ninput x\nR := x\nR += relu(R)\noutput R\nclaim true\n"
    + "resnet scaled\ninput x\nR := x\nR += relu(R)\noutput 2*R\nclaim true\n"
    + "resnet swapped\ninput x1, x2\nR, S := x1, x2\noutput S, R\nclaim true\n"
)
LOOP = "z := x; for i in 1 .. 2:"
ARRAY = "v[j in 1 .. 2] := x"
DEAD = "is not held by the newest layer"
VALUE = "is a value of the network"

# Statements between `input x` and `output z`.
REFUSED_PROGRAMS = [
    # Affine terms
    ("z := relu(relu(x))", "is a neuron inside a neuron"),
    ("z := g(relu(x), t[j] = 1)", "is a neuron inside a neuron or a call"),
    ("z := x*x", "multiplies two values"),
    ("z := (x + 1)*(x + 1)", "multiplies two values"),
    ("z := g(x*x, t[j] = 1)", "multiplies two values"),
    ("z := 1/x", "is not affine"),
    ("z := x/x", "is not affine"),
    ("z := 2^x", "is not affine"),
    ("z := abs(x)", "is not affine"),
    ("z := max(x, 0)", "is not affine"),
    ("z := ceil(x)", "is not affine"),
    ("z := prod(x for j in 1 .. 2)", "is not affine"),
    ("z := max(x for j in 1 .. 2)", "is not affine"),
    ("z := relu(x, 1)", "wrong number of arguments"),
    ("z := leaky_relu(x)", "wrong number of arguments"),
    ("function s(u, v); z := s(x, 1)", "wrong number of arguments"),
    # A weight, an index, a range and a condition read no value and no variable.
    ("z := leaky_relu(x, x)", VALUE),
    ("variable real c; z := x + c", "is a variable of the claims"),
    ("z := x*s[0]", "has no value here"),
    ("real t[0 .. 1]; z := t[x]", "cannot route by data"),
    (f"{ARRAY}; z := v[x]", VALUE),
    (f"{ARRAY}; variable integer k; z := v[k]", "is a variable of the claims"),
    ("v[j in 1 .. x] := 1; z := v[1]", VALUE),
    ("z := sum(1 for j in 1 .. x)", VALUE),
    ("z := piecewise((x, x > 0), (0, true))", VALUE),
    ("z := x; for i in 1 .. z:; >z := z", VALUE),
    ("z := g(x, t[j] = x)", VALUE),
    ("p[j in 1 .. x] := g(x, t[l] = 1); z := p[1]", VALUE),
    ("width x; z := x", VALUE),
    ("v[j in 1 .. 2, l in 1 .. j] := x; z := v[1, 1]", "'j' has no value here"),
    (f"{LOOP}; >z := z; z := z + i", "'i' has no value here"),
    (f"{LOOP}; >z, i := z, 0", "i is in use"),
    (f"{LOOP}; >for i in 1 .. 1:; >    z := z", "i is in use"),
    (f"{LOOP}; >v[i in 1 .. 2] := z", "i is in use"),
    (f"{LOOP}; >have true", "is empty"),
    # Liveness
    ("a := relu(x); z := relu(x - 1/2)", DEAD),
    ("a := relu(x); z := a + x", DEAD),
    ("z := relu(x) + x", "stands outside the neurons"),
    ("a, z := x, relu(x)", "stands outside the neurons"),
    ("a := x; z := sum(relu(x) for j in 1 .. 0); z := a", DEAD),
    (f"{ARRAY}; z := relu(v[1]); z := v[2]", DEAD),
    (f"{LOOP}; >z := relu(z + x)", DEAD),
    (f"{LOOP}; >z := relu(z); z := z + x", DEAD),
    (f"{LOOP}; >z, u := z, z; z := u", DEAD),
    (f"{LOOP}; >z, u := relu(z), relu(z); >z := z; z := u", DEAD),
    ("u := x; z := g(x, t[j] = 1); z := u", DEAD),
    ("z := g(x, t[j] = 1) keeping u", "cannot be kept"),
    ("u := x; z := relu(x); z := g(z, t[j] = 1) keeping u", "cannot be kept"),
    ("z := x; z := g(x, t[j] = 1) keeping z", "cannot be kept"),
    # Ranks
    (f"{ARRAY}; z := v", "has 0 indices, but v takes 1"),
    ("z := x[1]", "has 1 indices, but x takes 0"),
    (f"{ARRAY}; v := 1; z := v", "has 1 indices elsewhere"),
    ("z := copy(x)", "has 1 indices, but x takes 0"),
    (f"{ARRAY}; p[j in 1 .. 2] := copy(v); z := 0", "gives an array"),
    # Callees
    ("z := compare(x)", "have one run"),
    ("z := recur(x)", "must be of the kind dense"),
    ("z := block(x)", "must be of the kind dense"),
    ("z := x; z += relu(z)", "the state of a resnet"),
    ("z := activate(x, s(u) = u*u)", "is passed as an activation"),
    ("z := activate(x, s(u) = abs(u))", "is passed as an activation"),
    # Terms that no condition reads
    ("z := g(x, t[j] = sqrt(-j))", "is no function"),
    ("z := g(x, t[j] = q)", "'q' has no value here"),
    ("z := 0*x*log(2)", "is no function"),
    ("z := g(x, t[j] = 1); use k = q", "'q' has no value here"),
    (f"{LOOP}; >z, u := z, z; >invariant u == 0", "'u' has no value here"),
    (f"{LOOP}; >z := z; >invariant y == x", "'y' has no value here"),
]

# Statements between `input x1, x2, x3[1 .. 2]` and `output R`.
STATE = "R, S, A[j in 1 .. 2] := x1, x2, x3[j]"
REFUSED_RESNETS = [
    ("R := x1", "naming its state"),
    ("R, S, A[j in 1 .. 2] := 2*x1, x2, x3[j]", "naming its state"),
    ("R, S, A[j in 1 .. 1] := x1, x2, x3[j]", "naming its state"),
    ("R, S, A[j in 1 .. 2] := x1, x2, x3[1]", "naming its state"),
    (f"for i in 1 .. 2:; >{STATE}", "naming its state"),
    ("R += x1", "naming its state"),
    (f"{STATE}; R := 2*R", "is no block"),
    (f"{STATE}; R := relu(R)", "is no block"),
    (f"{STATE}; R += 1", "is no block"),
    (f"{STATE}; R += relu(R) + 1", "is no block"),
    (f"{STATE}; R += step(R)", "is no block"),
    (f"{STATE}; R, S += relu(R), relu(S)", "is no block"),
    (f"{STATE}; A[j in 1 .. 2] += relu(A[j])", "is no block"),
    (f"{STATE}; R += sum(relu(A[j]) for j in 1 .. 2)", "is no block"),
    (f"{STATE}; R += relu(x1)", DEAD),
    (f"{STATE}; Q += relu(R)", "the state of a resnet"),
    (f"{STATE}; R := block(S)", "must take the part of the state that it assigns"),
    (f"{STATE}; R := block(R) keeping S", "must take the part of the state that it assigns"),
    (f"{STATE}; A[1] := block(A[2])", "must take the part of the state that it assigns"),
    (f"{STATE}; A := block(A)", "has 0 indices"),
    (f"{STATE}; R, R := swapped(R, R)", "is named twice"),
    (f"{STATE}; R := scaled(R)", "must give its state as its output"),
    (f"{STATE}; R, S := swapped(R, S)", "must give its state as its output"),
    (f"{STATE}; R := g(R, t[j] = 1)", "must be of the kind resnet"),
]

# Statements between `memory h; input x` and `output h`.
REFUSED_RNNS = [
    ("h := 2*relu(h + x)", "a neuron of its own"),
    ("h := x", "a neuron of its own"),
    ("h[j in 1 .. 2] := relu(x)", "a neuron of its own"),
    ("e := relu(h + x); h := relu(e)", DEAD),
    ("h := relu(x); h := relu(h)", "in one layer"),
    ("h, e := relu(x), relu(-x)", "in one layer"),
    ("z := x; for i in 1 .. 2:; >h := relu(z); >z := h", "in one layer"),
    ("h := relu(x); z := g(h, t[j] = 1) keeping h", "in one layer"),
    ("h := relu(x + token)", "'token' has no value here"),
    ("h := relu(x + T)", "is a variable of the claims"),
]

# Declarations, and a claim about the identity.
REFUSED_FORMULAS = [
    ("real a", "b > 0 => y == x", "'b' has no value here"),
    ("real a; assume b > 0", "true", "'b' has no value here"),
    ("real a; assume x > 0", "true", "write suppose"),
    ("real a; suppose y == 0", "true", "'y' has no value here"),
    ("real a; assume for j in 1 .. 0: sqrt(a) > 0", "true", "is no function"),
    ("real a", "a[0] == 0", "has 1 indices, but a takes 0"),
    ("real t[0 .. 0]", "t == 0", "has 0 indices, but t takes 1"),
    ("real a", "(a > 0) + 1 == 0", "where a number is expected"),
    ("real a", "a + 1", "where a comparison is expected"),
    ("real a", "sum(a, a) == 2*a", "is no function"),
    ("real a", "integer_part(a) == a", "is no function"),
    ("real a", "mod(a) == 0", "has 1 arguments, but mod takes 2"),
    ("function s(u)", "s(1, 2) == 0", "has 2 arguments, but s takes 1"),
    ("function s(u)", "s == 0", "'s' has no value here"),
    ("real a", "piecewise((1, a > 0)) == 1", "a last branch"),
    ("real a", "piecewise((1, true), (1, false)) == 1", "a last branch"),
    ("real a", "piecewise(max(1, true), (1, true)) == 1", "needs branches"),
    ("real a", "piecewise((1, 2, 3), (1, true)) == 1", "needs branches"),
    ("real a", "for real u: u == u", "only in a hypothesis"),
    ("real a; suppose for real u: u == u", "true", "only in a hypothesis"),
    # Outside its range a caller may pass a fraction for s, and so empty the range of t.
    ("variable integer n, s[1 .. n], t[1 .. (2*s[1] - 1)^2]", "true", "cannot stand in the range"),
    ("variable real r[0 .. s[0]]; integer s[0 .. 0]", "true", "cannot stand in the range"),
]


@pytest.mark.parametrize(("lines", "message"), REFUSED_PROGRAMS)
def test_a_program_that_is_no_dense_network_is_refused(lines, message):
    with pytest.raises(BadInput, match=message):
        parse_families(CALLEES + format_family(f"input x; {lines}; output z; claim true"))


@pytest.mark.parametrize(("lines", "message"), REFUSED_RESNETS)
def test_a_program_that_is_no_resnet_is_refused(lines, message):
    text = format_family(f"input x1, x2, x3[1 .. 2]; {lines}; output R; claim true")
    with pytest.raises(BadInput, match=message):
        parse_families(CALLEES + text.replace("family", "resnet"))


def test_the_output_of_a_resnet_is_affine():
    with pytest.raises(BadInput, match="is no block"):
        parse_families("resnet f\ninput x\nR := x\noutput relu(R)\nclaim true")


@pytest.mark.parametrize(("lines", "message"), REFUSED_RNNS)
def test_a_program_that_is_no_rnn_is_refused(lines, message):
    text = format_family(f"tokens token of T; memory h; input x; {lines}; output h; claim true")
    with pytest.raises(BadInput, match=message):
        parse_families(CALLEES + text)


@pytest.mark.parametrize(("declarations", "claim", "message"), REFUSED_FORMULAS)
def test_an_ill_typed_formula_is_refused(declarations, claim, message):
    with pytest.raises(BadInput, match=message):
        parse_families(format_identity_family(declarations, claim))


def test_a_claim_reads_no_hidden_value():
    with pytest.raises(BadInput, match="'s' has no value here"):
        parse_families(format_family("input x; s := x; output s; claim s == y"))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("z := 2*x + step(1)", []),
        ("z := step(x) + floor(x)", ["step", "floor"]),
        ("function r(u); z := r(x) + leaky_relu(x, 2)", ["r", "leaky_relu"]),
        ("u := x; z := activate(x, s(v) = step(v)) keeping u", ["relu", "step"]),
    ],
)
def test_the_activations_include_those_of_callees_and_of_kept_values(lines, expected):
    family = parse_families(CALLEES + format_family(f"input x; {lines}; output z; claim true"))["f"]
    assert family.activations == expected
