"""One small family of each shape, true and false, with the `--set` values of a member. Results are cached."""

from functools import cache

from exactnets.lemma import check_family
from tests.support.families import format_family, replace_once

_TRUE_LINES = {
    "arrays": "integer d; real b[1 .. d], W[1 .. 2, 1 .. d]; assume d >= 1; width d; input x[1 .. d];"
    "h[j in 1 .. d] := relu(x[j] - b[j]); output y[l in 1 .. 2] := W[l, 1]*h[1];"
    'claim "sign": for l in 1 .. 2: W[l, 1] >= 0 => y[l] >= 0',
    "loop": "integer n; assume n >= 0; let total = n/2; depth n; input x; suppose x >= 0; s := x;"
    'for i in 1 .. n:; >s := relu(s + 1/2); >invariant s == x + i/2; output s; claim "sum": y >= x + total',
    "recurrent": "real c; assume c >= 0; tokens t of T; memory h; input x; h := relu(c*h + x); output h;"
    'invariant t >= 1 => y[t] >= 0; claim "sign": y[T] >= 0',
    "function": "function f(u); assume for real u: f(u) >= 0; runs a, b; input x; h := f(x); output h;"
    'claim "sign": y_a + y_b >= 0',
    "resnet": 'real c; assume c >= 0; input x; R := x; R += c*relu(R); output R; claim "growth": y >= x',
}
MEMBER_SETTINGS = {
    "arrays": ["d=2", "b=[1/3, 0]", "W=[[1, 2], [-3, 4]]"],
    "loop": ["n=3"],
    "recurrent": ["c=1/2"],
    "function": ["f=relu(u)"],
    "resnet": ["c=2"],
}
SHAPES = list(_TRUE_LINES)


def get_family_text(shape, is_true=True):
    """Return the family of `shape`. The false one has the last comparison of its claim made strict."""
    text = format_family(_TRUE_LINES[shape], "sample")
    text = replace_once(text, "family ", "resnet ") if shape == "resnet" else text
    return text if is_true else " > ".join(text.rsplit(" >= ", 1))


@cache
def get_family_result(shape, is_true=True):
    result = check_family(get_family_text(shape, is_true))
    assert result.verdict == ("proved" if is_true else "refuted"), result
    return result
