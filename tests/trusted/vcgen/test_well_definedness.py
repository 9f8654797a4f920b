"""Every term of a text must have a value, whether or not the truth of a claim depends on it.

Each case is a family whose conditions are proved, and a change after which a condition is not.
"""

import pytest

from tests.support.families import find_open_condition, format_family, format_identity_family, replace_once

SCALE = format_family("real t[1 .. 1]; input x; output t[1]*x; claim true", "g")
INTEGERS = format_family("integer m, t[1 .. 2]; input x; output x; claim true", "g")
PAIR = format_family("input x[1 .. 2]; output x[1]; claim true", "g")
ACTIVATE = format_family("function s(u); input x; output s(0)*x; claim true", "g")
BLOCK = "resnet g\ninput x\nR := x\nR += relu(R)\noutput R\nclaim true\n"
ARRAY_BLOCK = "resnet g\ninteger m\ninput x[1 .. m]\nR[j in 1 .. m] := x[j]\noutput y[j in 1 .. m] := R[j]\n"
format_resnet = "resnet f\ninput x[1 .. 2]\nR[j in 1 .. 2] := x[j]\n{}\noutput R[1]\nclaim true".format


def format_program(lines):
    return format_family(f"integer n; real a; assume n >= 1, a > 0; input x; {lines}; output z; claim true")


# Declarations and a claim about the identity, the text to replace, and its replacement.
FORMULAS = {
    "a divisor": ("real a; assume a > 0", "0/a == 0", "a > 0", "a >= 0"),
    "a divisor after and": ("real a", "not (a != 0 and 0/a == 2)", "a != 0", "a >= 0"),
    "a divisor after or": ("real a", "a == 0 or 0/a == 0", "a == 0", "a == 1"),
    "a divisor before or": ("real a", "a == 0 or 0/a == 0", "a == 0 or 0/a == 0", "0/a == 0 or a == 0"),
    "a divisor after =>": ("real a", "a > 0 => 0/a == 0", "a > 0", "a >= 0"),
    "a divisor in a branch": ("real a", "0*piecewise((1/a, a > 0), (1, true)) == 0", "a > 0", "a >= 0"),
    "a divisor in a later branch": (
        "real a",
        "0*piecewise((1, a == 0), (1/a, true)) == 0",
        "a == 0",
        "a == 1",
    ),
    "a divisor in a condition": (
        "real a; assume a > 0",
        "piecewise((1, 1/a > 0), (1, true)) == 1",
        "a > 0",
        "a >= 0",
    ),
    "a divisor in a hypothesis": ("real a; assume a > 0; assume 1/a >= 0", "true", "a > 0", "a >= 0"),
    "a hypothesis does not define itself": ("real a; assume a > 0, 1/a > 0", "true", "a > 0, ", ""),
    "a divisor in a supposition": ("real a; suppose a > 0; suppose 1/a >= 0", "true", "a > 0", "a >= 0"),
    "a divisor in a range": ("integer n; assume n > 0; real t[0 .. div(1, n)]", "true", "n > 0", "n >= 0"),
    "a divisor in a size": ("real a; assume a > 0; width 0/a", "true", "assume", "suppose"),
    "a divisor under a real quantifier": ("assume for real u: u > 0 => 0/u == 0", "true", "u > 0", "u >= 0"),
    "a quantifier that may be empty": (
        "integer n; real t[1 .. n]; assume for j in 1 .. n: t[j] > 0",
        "true",
        "t[j]",
        "t[j + 1]",
    ),
    "mod": ("real a; assume a > 0", "0*mod(1, a) == 0", "a > 0", "a != 0"),
    "div": ("real a; assume a > 0", "0*div(1, a) == 0", "a > 0", "a >= 0"),
    "ceil_log2": ("real a; assume a > 0", "0*ceil_log2(a) == 0", "a > 0", "a >= 0"),
    "any base": ("integer n; real a; assume n >= 0", "0*a^n == 0", "n >= 0", "n >= -1"),
    "a negative exponent": ("real a; assume a != 0", "0*a^-1 == 0", "a != 0", "a >= 0"),
    "a real exponent": ("integer n", "0*2^n == 0", "integer", "real"),
    "half an exponent": ("integer n", "0*2^n == 0", "^n", "^(n/2)"),
    "the lower end of an array": ("real t[0 .. 1]", "0*t[0] == 0", "t[0]", "t[-1]"),
    "the upper end of an array": ("real t[0 .. 1]", "0*t[1] == 0", "t[1]", "t[2]"),
    "the second index of an array": ("real t[0 .. 2, 0 .. 1]", "0*t[2, 1] == 0", "t[2, 1]", "t[1, 2]"),
    "a fraction as an index": ("real t[0 .. 1]", "0*t[1] == 0", "t[1]", "t[1/2]"),
    "the range of a variable": ("variable integer m; variable real r[0 .. m]", "true", "integer", "real"),
    "the range of a sum": ("integer n", "0*sum(j for j in 1 .. n) == 0", "integer", "real"),
    "the range of a quantifier": ("integer n", "for j in n .. 1: true", "integer", "real"),
    "an empty max": ("integer n; assume n >= 1", "0*max(j for j in 1 .. n) == 0", "n >= 1", "n >= 0"),
    "an empty min": ("integer n; assume n >= 1", "0*min(j for j in 1 .. n) == 0", "n >= 1", "n >= 0"),
    **{
        f"{term} is an integer": (
            f"integer n; assume n >= 0; real t[0 .. {term}]",
            "true",
            "n >= 0",
            "n >= -1",
        )
        for term in ("3*2^n", "-(2^n)", "min(2^n, 1)", "abs(2^n)", "sum(2^j for j in n .. 3)")
    },
    **{
        f"{term} is no integer": (f"integer n; real a, t[0 .. {term.replace('a', 'n', 1)}]", "true", old, new)
        for term, old, new in [("3*a", "3*n", "3*a"), ("a^2", "n^2", "a^2"), ("mod(a, 2)", "(n,", "(a,")]
    },
    "a branch is no integer": (
        "real a, t[0 .. piecewise((1, a > 0), (2, true))]",
        "true",
        "(2, true)",
        "(a, true)",
    ),
}

CASES = {name: (format_identity_family(*case[:2]), *case[2:]) for name, case in FORMULAS.items()} | {
    "a supposition gives no member": (format_program("suppose a > 0; z := x/a"), "1, a > 0", "1"),
    "a step of the proof gives no member": (
        format_program("suppose a > 0; z := x; have a > 0; z := z/a"),
        "1, a > 0",
        "1",
    ),
    "a callee's claim gives no member": (
        format_family("real a; input x; suppose x > 0; output x; claim a > 0 => true", "g")
        + format_program("z := g(x); z := z/a"),
        "1, a > 0",
        "1",
    ),
    "a slope": (format_program("z := leaky_relu(x, 1/a)"), "a > 0", "a >= 0"),
    "the range of an input": (
        format_family("integer n; input x[1 .. n]; output 0; claim true"),
        "integer",
        "real",
    ),
    "the end of a loop": (format_program("z := x; for i in 1 .. n:; >z := z"), ".. n", ".. a"),
    "half the end of a loop": (format_program("z := x; for i in 1 .. n:; >z := z"), ".. n", ".. n/2"),
    "a negative iteration count": (format_program("z := x; for i in 2 .. n:; >z := z"), "2 ..", "3 .."),
    "a weight in the first iteration": (
        format_program("z := x; for i in 1 .. n:; >z := z/i"),
        "1 ..",
        "0 ..",
    ),
    "a weight after a loop": (
        format_program("z := x; for i in 1 .. n - 1:; >z := z/(n - 1); z := z/n"),
        "z/n",
        "z/(n - 1)",
    ),
    "the latest assignment": (
        format_program("v[j in 1 .. 3] := x; v[j in 1 .. 2] := v[j + 1]; z := v[2]"),
        "z := v[2]",
        "z := v[3]",
    ),
    "a length on entry to a loop": (
        format_program("v[j in 1 .. 2] := x; for i in 1 .. n:; >v[j in 1 .. 3] := v[2]; z := 0"),
        "v[2]",
        "v[3]",
    ),
    "a length after an iteration": (
        format_program("v[j in 1 .. 3] := x; for i in 1 .. n:; >v[j in 1 .. 2] := v[2]; z := 0"),
        "v[2]",
        "v[3]",
    ),
    "a length that shrinks": (
        format_program("v[j in 0 .. n] := x; for i in 1 .. n:; >v[j in 0 .. n - i] := v[j + 1]; z := v[0]"),
        "z := v[0]",
        "z := v[1]",
    ),
    "a length after no iteration": (
        format_program("v[j in 1 .. 1] := x; for i in 1 .. n:; >v[j in 1 .. 2] := v[1]; z := v[2]"),
        "n >= 1",
        "n >= 0",
    ),
    "a length after an inner loop that is skipped": (
        format_program(
            "v[j in 1 .. 2] := x; for i in 1 .. 2:; >for l in 1 .. 3 - i:; >    v[j in 1 .. 1] := v[1]; "
            "z := v[1]"
        ),
        "3 - i:\n        v[j in 1 .. 1] := v[1]\nz := v[1]",
        "2 - i:\n        v[j in 1 .. 1] := v[1]\nz := v[2]",
    ),
    "an entry of a callee's array": (SCALE + format_program("z := g(x, t[j] = 1/j)"), "1/j", "1/(j - 1)"),
    "an argument that nothing reads": (
        INTEGERS + format_program("z := g(x, m = 1, t[j] = 2^j)"),
        "2^j",
        "0*2^(j/2)",
    ),
    "an integer argument": (INTEGERS + format_program("z := g(x, m = 1, t[j] = j)"), "m = 1", "m = 1/2"),
    "an integer array argument": (INTEGERS + format_program("z := g(x, m = 1, t[j] = j)"), "= j)", "= j/2)"),
    "a function argument": (ACTIVATE + format_program("z := g(x, s(u) = 1/(1 + u^2))"), "1 + u^2", "1 + u"),
    "an array that is too short for a callee": (
        PAIR + format_program("v[j in 1 .. 2] := x; z := g(v)"),
        "j in 1 .. 2",
        "j in 1 .. 1",
    ),
    "each of parallel calls": (
        SCALE + format_program("p[l in 1 .. n] := g(x, t[j] = 1/l); z := 0"),
        "l in 1",
        "l in 0",
    ),
    "the result of parallel calls": (
        SCALE + format_program("p[l in 1 .. n] := g(x, t[j] = 1); z := p[n]"),
        "p[n]",
        "p[n + 1]",
    ),
    "an entry that a block updates": (format_resnet("R[2] += relu(R[1])"), "R[2] +=", "R[3] +="),
    "a range that a block updates": (format_resnet("R[j in 2 .. 2] += relu(R[1])"), "2 .. 2", "2 .. 3"),
    "an entry that a call updates": (
        BLOCK + format_resnet("R[2] := g(R[2])"),
        "[2] := g(R[2]",
        "[3] := g(R[3]",
    ),
    "a range that a call updates": (
        ARRAY_BLOCK + "claim true\n" + format_resnet("R := g(R, m = 2)"),
        "m = 2",
        "m = 3",
    ),
    "an output of an RNN": (
        format_family("tokens t of T; memory h; input x; h := relu(x); output h; claim 0*y[1] == 0"),
        "y[1]",
        "y[0]",
    ),
}


@pytest.mark.parametrize(("text", "old", "new"), CASES.values(), ids=CASES)
def test_a_family_is_well_defined_and_its_near_miss_is_not(text, old, new):
    assert find_open_condition(text) is None
    assert find_open_condition(replace_once(text, old, new)) is not None
