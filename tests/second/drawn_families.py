"""Strategies for families with arrays. Each is a pipeline of stages, with a claim that is true."""

import re
from typing import NamedTuple

from hypothesis import strategies as st

from tests.support.families import format_family

CALLEES = {
    "scale": "real c; input x; output relu(c*x) - relu(-c*x); claim y == c*x",
    "shift": (
        "integer m; assume m >= 0; input x; s := x; for i in 1 .. m:; >s := relu(s) - relu(-s) + 1; "
        ">invariant s == x + i; output s; claim y == x + m"
    ),
    "reverse": (
        "integer m; input x[1 .. m]; output y[j in 1 .. m] := x[m + 1 - j]; "
        "claim for j in 1 .. m: y[j] == x[m + 1 - j]"
    ),
    "stairs": "integer m; input x; output sum(relu(x - k) for k in 1 .. m); claim true",
}


class Stage(NamedTuple):
    """`lines` update the array v. After them v[p] is `entry`, where `old[...]` is an entry before them."""

    lines: str
    entry: str


EACH = "v[j in 1 .. n] :="
STAGES = [
    Stage(f"{EACH} relu(v[j] - j)", "max(old[p] - p, 0)"),
    Stage(f"{EACH} w[j]*v[j] + 1", "w[p]*old[p] + 1"),
    Stage(f"{EACH} v[j] + v[1]", "old[p] + old[1]"),
    Stage(f"{EACH} relu(v[j]) + relu(-v[j]) + relu(v[n])", "abs(old[p]) + max(old[n], 0)"),
    Stage(f"{EACH} leaky_relu(v[j], 2) + step(v[1])", "leaky_relu(old[p], 2) + step(old[1])"),
    Stage(f"{EACH} sum(v[l] for l in 1 .. j)", "sum(old[q] for q in 1 .. p)"),
    Stage(f"{EACH} sum(relu(v[j] - l) for l in 1 .. 2)", "sum(relu(old[p] - q) for q in 1 .. 2)"),
    Stage(f"{EACH} piecewise((v[j - 1], j > 1), (2, true))", "piecewise((old[p - 1], p > 1), (2, true))"),
    Stage(f"{EACH} scale(v[j], c = w[j])", "w[p]*old[p]"),
    Stage(f"{EACH} shift(v[j], m = n - 1)", "old[p] + n - 1"),
    Stage("v := reverse(v, m = n)", "old[n + 1 - p]"),
    Stage(
        f"u[j in 1 .. n] := relu(v[j]); z := shift(u[1], m = n) keeping u; {EACH} u[j] + z",
        "relu(old[p]) + relu(old[1]) + n",
    ),
    Stage(
        f"for i in 2 .. n:; >{EACH} relu(v[j] + j) - relu(-v[j] - j); "
        ">invariant for j in 1 .. n: v[j] == old[j] + (i - 1)*j",
        "old[p] + (n - 1)*p",
    ),
]
# These have no simple claim, and serve for sizes alone.
SIZE_STAGES = [
    f"{EACH} stairs(v[j], m = j - 1)",
    f"u[j in 1 .. n] := v[j]; z := stairs(v[1], m = n - 2) keeping u; {EACH} u[j] + 2*z",
    f"c := v[1]; {EACH} shift(v[j] + v[n], m = n - 1) keeping c; {EACH} v[j] + c",
    f"{EACH} sum(w[l]*relu(v[l]) + relu(v[j]) for l in 1 .. n)",
    f"{EACH} sum(sum(relu(v[j]) for j in 1 .. j) for l in j .. n)",
    f"{EACH} piecewise((relu(v[j]), j == 1), (3*relu(v[1]) + relu(v[j]), true))",
    f"{EACH} sum(v[div(l + 1, 2)] for l in 1 .. n) - v[j]",
    f"u[l in 1 .. 1], {EACH} relu(sum(v[l] for l in 1 .. n)), 4*relu(sum(v[l] for l in 1 .. n)); "
    f"{EACH} v[j] + 4*u[1]",
    f"for i in 1 .. n:; >v[j in 1 .. n + i] := i*relu(v[1] + v[n]) + relu(v[min(j, n)]); "
    f"{EACH} v[j] + v[2*n]",
    f"for i in 1 .. 2:; >for l in i .. n:; >    {EACH} 2*relu(v[j]) + relu(v[l]); >{EACH} 3*v[j]",
]
HEADER = "integer n; real w[1 .. n]; assume n >= 1; input x[1 .. n]"
RESNET_CALLEE = "resnet bend\nreal c\ninput x\nR := x\nR += c*relu(R - 1)\noutput R\nclaim true\n"
RESNET_STAGES = [
    "v[j in 1 .. n] += w[j]*relu(v[1] + v[n])",
    "v[n] += 2*relu(sum(l*v[l] for l in 1 .. n) - 1)",
    "for i in 2 .. n:; >v[i] := bend(v[i], c = i*w[i]); >v[j in i .. n] += relu(v[i - 1])",
    "v[1] += 3*relu(1)",
]


def link_callees(text):
    """Return `text` after those of the `CALLEES` that it calls."""
    return "".join(format_family(lines, name) for name, lines in CALLEES.items() if f"{name}(" in text) + text


def format_pipeline(stages):
    """Return a family that runs `stages`. The abbreviation `e2[p]` is v[p] after the second of them."""
    lines = [HEADER, "let e0[p] = x[p]", f"{EACH} x[j]"]
    for number, (statements, entry) in enumerate(stages):
        lines += [
            part.replace("old", f"e{number}") for part in (f"let e{number + 1}[p] = {entry}", statements)
        ]
    lines += ["output y[j in 1 .. n] := v[j]", f"claim for j in 1 .. n: y[j] == e{len(stages)}[j]"]
    return link_callees(format_family("; ".join(lines)))


def format_dense_program(stages):
    return link_callees(
        format_family(
            f"{HEADER}; {EACH} x[j]; {'; '.join(stages)}; output y[j in 1 .. n] := v[j]; claim true"
        )
    )


def format_resnet_program(stages):
    text = format_family(f"{HEADER}; {EACH} x[j]; {'; '.join(stages)}; output v[1] + v[n]; claim true")
    return RESNET_CALLEE + text.replace("family", "resnet")


def format_rnn_program(stages):
    memory = f"h[j in 1 .. n] := relu(v[j] + w[j]*h[n] + 2*h[j]); {EACH} h[j]"
    lines = f"tokens t of T; memory h; {HEADER}; {EACH} x[j]; {'; '.join([memory, *stages])}"
    return link_callees(format_family(f"{lines}; output v[n]; claim true"))


REPLACEMENTS = {
    **{"<=": ["<", ">="], ">=": [">", "<="], "==": [">="], "+": ["-"], "-": ["+"]},
    **{"0": ["1", "(-1)"], "1": ["0", "2"], "2": ["1", "3"]},
    **{name: [f"({name} - 1)", f"({name} + 1)"] for name in "ijnm"},
}


def list_mutants(text):
    """Return the texts that differ from `text` in one token, which is in no declaration and binds no name."""
    mutants = []
    for match in re.finditer(r"(<=|>=|==|[-+]|\b[012ijnm]\b)(?! in |\]? = )", text):
        if not text[: match.start()].rpartition("\n")[2].startswith(("integer", "real", "variable", "input")):
            mutants += [text[: match.start()] + new + text[match.end() :] for new in REPLACEMENTS[match[0]]]
    return mutants


def draw_stages(stages, max_size):
    return st.lists(st.sampled_from(stages), min_size=1, max_size=max_size)


DENSE_STAGES = [re.sub("; >invariant.*", "", stage.lines) for stage in STAGES] + SIZE_STAGES
true_families = draw_stages(STAGES, 2).map(format_pipeline)
programs = st.one_of(
    draw_stages(DENSE_STAGES, 3).map(format_dense_program),
    draw_stages(SIZE_STAGES, 2).map(format_dense_program),
    draw_stages(RESNET_STAGES, 3).map(format_resnet_program),
    draw_stages([stage for stage in DENSE_STAGES if "step" not in stage], 1).map(format_rnn_program),
)
