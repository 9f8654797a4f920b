"""Each of Hoare's rules, by a family that is proved and by near misses that are not."""

import pytest

from exactnets.trusted.base.errors import SizeLimitExceeded
from tests.support.families import (
    PARTIAL_SUMS,
    SQUARE,
    TWO_STAGES,
    find_open_condition,
    format_family,
    format_identity_family,
    generate_conditions,
    replace_once,
)

COUNT = format_family(
    "integer n; assume n >= 0; input x; s := x; for i in 1 .. n:; >s := s + 1; >invariant s == x + i; "
    "output s; claim y == x + n"
)
RELUS = format_family(
    "integer n; assume n >= 1; input x; s := x; for i in 1 .. n:; >s := relu(s); "
    ">invariant i == 0 or s >= 0; output s; claim y >= 0"
)
INCREASING = "integer n, p, q; real t[0 .. n]; assume for j in 0 .. n: for l in j + 1 .. n: t[j] < t[l]"
CHAIN = "integer n; real t[0 .. n]; assume n >= 0; assume for j in 1 .. n: t[j-1] <= t[j]; input x; output x"
AT = format_family("integer n; variable integer k; input x; output n*x; claim k == x => y == n*k", "g")
POSITIVE = format_family("real a; assume a > 0; input x; output relu(x); claim y >= 0", "g")
SCALE = format_family("real t[1 .. 1]; variable real k; input x; output t[1]*x; claim y == t[1]*x", "g")
RNN = "tokens t of T; memory h; input x; h := relu(x); output h"
DOUBLE = "resnet g\ninput x\nR := x\nR += relu(R)\noutput R\nclaim y == max(x, 2*x)\n"
VECTOR = "integer d; assume d >= 1; input x[1 .. d]"
format_resnet = "resnet f\ninput x[1 .. 2]\nR[j in 1 .. 2] := x[j]\n{}\noutput R[1], R[2]\nclaim {}".format


def format_lemma(declarations, formula):
    """A `have` need not be well defined, so it sees the total meaning of each term."""
    return format_family(f"{declarations}; input x; output x; have {formula}; claim true")


# A family, and pairs of a text in it and its replacement.
LOOPS = {
    "a loop that runs zero times": (RELUS, [("n >= 1", "n >= 0"), ("1 .. n", "2 .. n")]),
    "an index off by one": (
        COUNT,
        [("x + i", "x + i + 1"), ("1 .. n", "0 .. n"), ("1 .. n", "1 .. n + 1"), ("x + n", "x + n - 1")],
    ),
    "what a loop assigns is forgotten": (
        COUNT,
        [("x + i\noutput s\nclaim y == x + n", "s\noutput s\nclaim y == x"), ("s == x + i", "false")],
    ),
    "what an inner loop assigns is forgotten": (
        format_family(
            "input x; s := x; for i in 1 .. 2:; >for l in 1 .. 1:; >    s := s + 1; "
            ">    invariant s == x + i - 1 + l; >invariant s == x + i; output s; claim y == x + 2"
        ),
        [("x + i\noutput s\nclaim y == x + 2", "s\noutput s\nclaim y == x"), ("- 1 + l", "+ l")],
    ),
    "an array in a loop": (
        format_family(
            f"{VECTOR}; v[j in 1 .. d] := x[j]; for i in 1 .. 3:; >v[j in 1 .. d] := v[j] + j; "
            ">invariant for j in 1 .. d: v[j] == x[j] + i*j; output v[1]; claim y == x[1] + 3"
        ),
        [("for j in 1 .. d: v", "for j in 2 .. d: v"), ("v[j] + j", "v[1] + j")],
    ),
    "a power as an iteration count": (
        replace_once(replace_once(COUNT, "1 .. n", "1 .. 2^n"), "x + n", "x + 2^n"),
        [("n >= 0", "n >= -1")],
    ),
    "an array of parameters": (
        PARTIAL_SUMS,
        [("j in 1 .. n", "j in 2 .. n"), ("j in 1 .. n", "j in 1 .. n - 1"), ("k <= i =>", "k <= n =>")],
    ),
    "assignments are simultaneous": (
        format_family("input x; a, b := x, 0; a, b := b, a; output b; claim y == x"),
        [("y == x", "y == 0")],
    ),
    "a lemma is shown before it is assumed": (
        COUNT,
        [("output s", "have false\noutput s"), ("input x", "have n > 0\ninput x")],
    ),
    "a lemma in a loop stays there": (
        replace_once(COUNT, "    s := s + 1", "    have n >= 1\n    s := s + 1"),
        [("y == x + n", "n >= 1")],
    ),
    "a lemma by induction": (
        format_family(f"{CHAIN}; have for l in 0 .. n: t[0] <= t[l]; claim t[0] <= t[n]"),
        [("j in 1 .. n", "j in 2 .. n"), ("t[0] <= t[l]", "t[0] < t[l]")],
    ),
    "the base case of a lemma": (
        format_lemma("real a; assume a > 0", "for j in 0 .. 1: a > 0"),
        [("assume a > 0", "assume a >= 0")],
    ),
    "runs": (
        format_family("runs a, b; input x; suppose x_a <= x_b; output relu(x); claim y_a <= y_b"),
        [("relu(x)", "relu(-x)"), ("y_a <= y_b", "y_a == y_b")],
    ),
}

CALLS = {
    "a callee's hypotheses": (TWO_STAGES, [("n >= 1", "n >= 0"), ("n = n - 1", "n = n - 2")]),
    "a callee's claim has its condition": (TWO_STAGES, [("suppose x1 >= 0,", "suppose")]),
    "a callee is proved too": (TWO_STAGES, [("s + 1", "s + 2")]),
    "a callee's outputs are fresh": (TWO_STAGES, [("claim x >= 0 => y == x + n", "claim true")]),
    "a supposition does not give a callee's hypothesis": (
        POSITIVE + format_family("real a; assume a > 0; input x; z := g(x); output z; claim y >= 0"),
        [("assume a > 0\ninput x\nz", "suppose a > 0\ninput x\nz")],
    ),
    "a callee's suppositions": (
        SQUARE
        + format_family("input x; suppose 0 <= x <= 1; z := square(x, m = 1); output z; claim y >= x^2"),
        [("x <= 1\nz", "x <= 2\nz")],
    ),
    "a callee's quantified supposition": (
        format_family(
            "real t[0 .. 0]; input x; suppose for j in 0 .. 0: t[j] > 0; output x; claim y == x", "g"
        )
        + format_family("input x; z := g(x, t[j] = 1); output z; claim y == x"),
        [("t[j] = 1", "t[j] = j")],
    ),
    "a callee's integer variable": (
        AT + format_family("input x; suppose x == 2; z := g(x, n = 4); use k = x; output z; claim y == 4*x"),
        [("x == 2", "x == 1/2"), ("x == 2", "x >= 2")],
    ),
    "a callee's array of integer variables": (
        format_family(
            "variable integer k[1 .. 1]; input x; suppose k[1] == x > 0; output x; claim y >= 1", "g"
        )
        + format_family("input x; suppose x == 2; z := g(x); use k[j] = x; output z; claim y >= 1"),
        [("x == 2", "x == 1/2")],
    ),
    "an array that is passed by its name": (
        SCALE
        + format_family("real t[1 .. 1]; assume t[1] == 2; input x; z := g(x); output z; claim y == 2*x"),
        [("2*x", "3*x")],
    ),
    "a kept value passes through ReLUs": (
        POSITIVE
        + format_family("input x; c := x; z := g(x, a = 1) keeping c; output c; claim x >= 0 => y == x"),
        [("x >= 0 => ", "")],
    ),
    "a value that is kept in a loop": (
        POSITIVE
        + format_family(
            "input x; c, z := x, x; for i in 1 .. 2:; >z := g(z, a = 1) keeping c; "
            ">invariant x >= 0 => c == x; output c; claim x >= 0 => y == x"
        ),
        [("claim x >= 0 => ", "claim ")],
    ),
    "a kept array": (
        POSITIVE
        + format_family(
            f"{VECTOR}; c[j in 1 .. d] := x[j]; z := g(x[1], a = 1) keeping c; output c[d]; "
            "claim x[d] >= 0 => y == x[d]"
        ),
        [("x[d] >= 0", "x[1] >= 0")],
    ),
    "parallel calls": (
        SCALE
        + format_family(f"{VECTOR}; p[l in 1 .. d] := g(x[l], t[j] = l); output p[d]; claim y == d*x[d]"),
        [("d*x[d]", "x[1]"), ("t[j] = l", "t[j] = j")],
    ),
    "no parallel call, and so no claim": (
        format_family("real a; assume a > 0; input x; output x; claim a > 0", "g")
        + format_family(
            "integer n; real a; assume n >= 1, a > 0 or n == 0; input x; p[l in 1 .. n] := g(x); output 0; "
            "claim a > 0 or n < 0"
        ),
        [("n >= 1", "n >= 0")],
    ),
    "parallel calls have one depth": (
        RELUS + format_family("input x; p[l in 1 .. 2] := f(x, n = 2); output p[1]; claim y >= 0", "g"),
        [("n = 2", "n = l")],
    ),
}

RESNETS_AND_RNNS = {
    "a block": (DOUBLE, [("2*x", "3*x")]),
    "a block leaves the other entries": (
        format_resnet("R[2] += relu(R[1])", "y1 == x[1], y2 == x[2] + relu(x[1])"),
        [("R[2] +=", "R[1] +="), ("R[2] +=", "R[j in 1 .. 2] +=")],
    ),
    "a call leaves the other entries": (
        DOUBLE + format_resnet("R[2] := g(R[2])", "y1 == x[1], y2 == max(x[2], 2*x[2])"),
        [("R[2] := g(R[2])", "R[1] := g(R[1])"), ("max(x[2], 2*x[2])", "x[2]")],
    ),
    "a call on a part of an array": (
        "resnet g\ninput x[1 .. 1]\nR[j in 1 .. 1] := x[j]\nR[1] += relu(1)\noutput y[j in 1 .. 1] := R[j]\n"
        "claim y[1] == x[1] + 1\n" + format_resnet("R := g(R)", "y1 == x[1] + 1, y2 == x[2]"),
        [("y1 == x[1] + 1", "y1 == x[1]"), ("y2 == x[2]", "y2 == x[2] + 1")],
    ),
    "at least one token": (format_family(f"{RNN}; claim T >= 1"), [(">= 1", ">= 2")]),
    "an RNN's outputs are real": (format_family(f"{RNN}; claim y[T] > 0 => y[T] >= 0"), [(">= 0", ">= 1")]),
    "before the first token": (
        format_family(f"real a; assume a > 0; {RNN}; invariant a > 0; claim true"),
        [("assume a > 0", "assume a >= 0")],
    ),
    "only the memory starts at 0": (
        format_family(f"{RNN}; invariant h[t] >= 0; claim true"),
        [("h[t] >=", "y[t] >=")],
    ),
    "the token count is declared first": (
        format_family(f"variable real u[1 .. T]; suppose u[T] > 0; {RNN}; claim u[T] > 0"),
        [("suppose u[T]", "suppose u[1]")],
    ),
    "tokens": (
        format_family(
            "tokens t of T; memory h; input x; suppose for j in 1 .. T: x[j] == 1; h := relu(h + x); "
            "output h; invariant h[t] == t, (t == 0 or y[t] == t); claim y[T] == T"
        ),
        [("== T", "== T + 1"), ("j in 1 .. T", "j in 2 .. T"), ("h[t] == t", "h[t] == t + 1")],
    ),
    "an array as the memory": (
        format_family(
            "tokens t of T; memory h; input x; h[j in 1 .. 2] := relu(h[j] + j); output h[2]; "
            "invariant h[t, 2] == 2*t, (t == 0 or y[t] == 2*t); claim y[T] == 2*T"
        ),
        [("relu(h[j] + j)", "relu(h[1] + j)"), ("output h[2]", "output h[1]")],
    ),
}

# Declarations, a claim about the identity, and the replacements.
FORMULAS = {
    "a disjunction": ("real a, b; assume a > 0 or b > 0", "max(a, b) > 0", [("max(a, b)", "a")]),
    "a negated conjunction": (
        "real a; assume not (a > 0 and a < 1) or a == 1/2",
        "a != 1/3",
        [("1/3", "1/2")],
    ),
    "a quantified claim": ("real a", "for j in 1 .. 2: j > 0", [("1 .. 2", "0 .. 2")]),
    "a quantified hypothesis": (
        "real t[0 .. 1]; assume for j in 0 .. 1: t[j] > 0",
        "t[0] > 0",
        [("in 0 .. 1", "in 1 .. 1")],
    ),
    "an index hint": (
        "real a, t[0 .. 1]; assume for j in 0 .. 1: a > t[j]^2; indices 0",
        "a > 0",
        [("a > 0", "a > 1")],
    ),
    "a quantifier ranges over integers": (
        "real a; assume a == 1; assume for j in 0 .. 1: j != 1/2; indices 1/2",
        "a == 1",
        [("claim a == 1", "claim false")],
    ),
    "nested quantifiers": (
        f"{INCREASING}; assume 0 <= p < q <= n",
        "t[p] < t[q]",
        [("p < q", "p <= q"), ("l in j + 1", "l in j + 2"), ("t[p] < t[q]", "t[p] + 1 <= t[q]")],
    ),
    "equal indices": (
        "integer p, q; real t[0 .. 9]; assume 0 <= p <= 9, p == q",
        "t[p] == t[q]",
        [("p == q", "p <= q <= 9")],
    ),
    "an integer array": ("integer t[0 .. 0]; assume t[0] > 0", "t[0] >= 1", [("integer", "real")]),
    "equal arguments of a function": (
        "real a, b; function s(u); assume a == b",
        "s(a) == s(b)",
        [("a == b", "a <= b"), ("s(b)", "b")],
    ),
    "two functions": ("function s(u), r(u)", "s(0) == s(0)", [("== s", "== r")]),
    "a hypothesis over all reals": (
        "real a; function s(u); assume for real u: u > 0 => s(u) > 0; assume a > 0",
        "s(a) > 0",
        [("assume a > 0", "assume a >= 0"), ("for real u:", "for u in 0 .. 9:")],
    ),
    "a negative exponent": ("integer n; assume n >= 0", "2^n >= 1", [("n >= 0", "n >= -1")]),
    "the exponent 0": ("real a", "a^0 == 1", [("== 1", "== a")]),
    "the base 0": ("integer n; real a; assume n >= 1, a == 0", "a^n == 0", [("n >= 1", "n >= 0")]),
    "a negative base": ("integer n", "(-2)^(2*n) > 0", [("(2*n)", "n")]),
    "a base below 1": ("integer n; assume n == 1", "(1/2)^n == 1/2", [("== 1/2", "== 1")]),
    "increasing powers": (
        "integer p, q; real b; assume p < q, b >= 1",
        "b*b^p <= b^q",
        [("b >= 1", "b > 0"), ("p < q", "p <= q"), ("b*b^p <=", "b*b^p =="), ("b*b^p <=", "b*b^p <")],
    ),
    "decreasing powers": (
        "integer p, q; real b; assume p < q, 0 < b <= 1",
        "b^p >= b^q",
        [("b <= 1", "b <= 2"), ("0 < b", "0 <= b"), ("b^p >=", "b^p >")],
    ),
    "the normal form of powers": (
        "integer n, k; assume k == n + 1",
        "4^n == 2^(2*n), (2/3)^n*3^k == 3*2^n, 5^(n - n) == 1",
        [("n + 1", "n + 2"), ("4^n", "8^n")],
    ),
    "a reciprocal": ("real a; assume a != 0", "a/a == 1, a^-2 > 0, 1/(1/a) == a", [("a != 0", "a >= 0")]),
    "a product as a divisor": ("real a, b; assume a > 0, b > 0", "a*b/(2*a*b) == 1/2", [("1/2", "2")]),
    "a sum as a divisor": (
        "real a, b; assume a > 0, b > 0",
        "(a*b + 1)/(a*b + 1) == 1",
        [("(a*b + 1)/", "a*b/")],
    ),
    "a remainder": (
        "integer a, b; assume b > 0",
        "0 <= mod(a, b) <= b - 1, a == b*div(a, b) + mod(a, b)",
        [("integer a, b", "real a, b"), ("<= b - 1", "< b - 1")],
    ),
    "a quotient of numbers": (
        "integer a",
        "div(7, 2) == 3, mod(a, 1) == 0",
        [("== 3", "== 7/2"), ("integer", "real")],
    ),
    "floor and step": (
        "real a",
        "a - 1 < floor(a) <= a, (a < 0 or step(a) == 1), (a >= 0 or step(a) == 0)",
        [("<= a,", "< a,"), ("a < 0 or", "a < -1 or"), ("a >= 0 or", "a > 0 or")],
    ),
    "a logarithm": ("real a; assume a > 0", "2^ceil_log2(a) >= a", [(">= a", "> a")]),
    "a branch": (
        "real a",
        "piecewise((a, a > 0 and not a > 1), (1, true)) > 0",
        [("not a > 1", "not a > 1 or a == 0")],
    ),
    "the first branch that applies": (
        "real a; assume a > 0",
        "piecewise((1, a > 0), (2, a > -1), (3, true)) == 1",
        [("== 1", "== 2")],
    ),
    "sums that read different names": (
        "integer n; real s[1 .. n, 1 .. 2]; let total(u) = sum(s[j, u] for j in 1 .. n)",
        "total(1) == sum(s[l, 1] for l in 1 .. n)",
        [("total(1)", "total(2)"), ("l in 1", "l in 2")],
    ),
    "an abbreviation captures no index": (
        "real t[1 .. 2]; let total(u) = sum(t[u] for j in 1 .. 2)",
        "for j in 1 .. 2: total(j) == 2*t[j]",
        [("2*t[j]", "t[1] + t[2]")],
    ),
    "an empty sum": ("integer n; assume n >= 0", "sum(2 for j in 1 .. n) == 2*n", [("n >= 0", "n >= -1")]),
    "the maximum of a range": (
        "real t[1 .. 3]",
        "max(t[j] for j in 1 .. 2) >= t[2]",
        [(">= t[2]", ">= t[3]"), ("max", "min")],
    ),
}

TOTAL_MEANING = {
    "1/0": (format_lemma("real a", "1/0 == 0"), [("== 0", "== 1")]),
    "a quotient by 0": (format_lemma("real a", "div(1, 0) == 0, div(1, -1) == 0"), [("0) == 0", "0) == 1")]),
    "one quotient": (format_lemma("real a, b", "div(a, b) == div(a, b)"), [("== div(a, b)", "== div(b, a)")]),
}

SIZED = (
    "integer n; assume n >= 1; input x; z := x; for i in 1 .. n:; >z := sum(relu(z - j) for j in 1 .. i); "
    "output z; claim true"
)
WIDE = format_family(
    "integer m; assume m >= 0; input x; output sum(relu(x - j) for j in 1 .. m); claim true", "g"
)


def format_sizes(callees, lines, width, depth, neurons):
    """Return a family with exact sizes, and the replacements that lower each of them by 1."""
    sizes = [f"width {width}", f"depth {depth}", f"neurons {neurons}"]
    text = callees + format_family(f"integer n; assume n >= 1; input x; {lines}; output z; claim true")
    return text + "\n".join(sizes), [(size, f"{size} - 1") for size in sizes]


SIZES = {
    "the widest iteration": (
        format_family(f"{SIZED}; width n; depth n"),
        [("width n", "width n - 1"), ("depth n", "depth n - 1")],
    ),
    "no layer": format_sizes("", "z := 2*x", 0, 0, 0),
    "equal neurons": format_sizes(
        "", "z := relu(x) + sum(j*relu(x) + relu(x - j) for j in 1 .. n)", "n + 1", 1, "n + 1"
    ),
    "an index that a sum hides": format_sizes(
        "", "v[j in 1 .. 1] := sum(relu(x - j) for j in 1 .. n); z := v[1]", "n", 1, "n"
    ),
    "a loop": format_sizes("", "z := x; for i in 0 .. n:; >z := relu(z) + relu(-z)", 2, "n + 1", "2*n + 2"),
    "a kept array": format_sizes(
        WIDE, "v[j in 1 .. n] := x; z := g(x, m = 2) keeping v", "n + 2", 1, "n + 2"
    ),
    "a layer of kept values alone": format_sizes(WIDE, "v := x; z := g(x, m = 0) keeping v", 1, 1, 1),
    "parallel calls": format_sizes(WIDE, "p[l in 1 .. n] := g(x, m = 2); z := p[1]", "2*n", 1, "2*n"),
    "parallel calls of different widths": format_sizes(
        WIDE + "width m\n",
        "p[l in 1 .. n] := g(x, m = l); z := p[1]",
        "sum(l for l in 1 .. n)",
        1,
        "sum(relu(l) for l in 1 .. n)",
    ),
    "a size is not shown from a supposition": (
        WIDE
        + format_family(
            "integer m; assume 0 <= m; assume m <= 2; input x; z := g(x); output z; claim true; width 2"
        ),
        [("assume m <= 2", "suppose m <= 2")],
    ),
}

CASES = {
    **LOOPS,
    **CALLS,
    **RESNETS_AND_RNNS,
    **{name: (format_identity_family(*case[:2]), case[2]) for name, case in FORMULAS.items()},
    **TOTAL_MEANING,
    **{f"sizes: {name}": case for name, case in SIZES.items()},
}


@pytest.mark.parametrize(("text", "replacements"), CASES.values(), ids=CASES)
def test_a_family_is_proved_and_its_near_misses_are_not(text, replacements):
    """A near miss gets the least effort that proves the family."""
    effort = 0 if find_open_condition(text, effort=0) is None else 1
    assert effort == 0 or find_open_condition(text, effort) is None
    for old, new in replacements:
        assert find_open_condition(replace_once(text, old, new), effort) is not None, new


def test_a_condition_is_named_after_its_text():
    lines = (
        "integer n; input x; s := x; for i in 1 .. n:; >s := s + 1; >invariant s > x; have s > 0; output s"
    )
    assert [
        condition.name for condition in generate_conditions(format_family(f'{lines}; claim "A": true'))
    ] == [
        "f: the loop over i has 0 or more iterations",
        "f: s > x holds before the loop over i",
        "f: an iteration of the loop over i preserves s > x",
        "f: s > 0",
        "f: A",
    ]


@pytest.mark.parametrize(
    ("limit", "claim"),
    [
        ("encoder.MAX_TERM_PRODUCTS", "(a + 1)*(x + 1) > 0"),
        ("encoder.MAX_BITS", "9*a > 0"),
        ("encoder.MAX_DEGREE", "a^4 >= 0"),
        ("generator.MAX_CONDITIONS", "a > 0; claim a > 1; claim a > 2; claim a > 3"),
        ("sizes.MAX_INLINED_STATEMENTS", "true; depth 0"),
    ],
)
def test_each_limit_is_enforced(limit, claim, monkeypatch):
    text = format_family(f"real a; input x; z := x; z := z; z := z; output z; claim {claim}")
    monkeypatch.setattr(f"exactnets.trusted.vcgen.{limit}", 3)
    with pytest.raises(SizeLimitExceeded, match="the limit of 3"):
        find_open_condition(text)
