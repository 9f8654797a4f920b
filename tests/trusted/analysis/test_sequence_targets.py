"""The notation of targets over a sequence."""

from fractions import Fraction

import pytest

from exactnets import BadInput
from exactnets.trusted.analysis import sequences
from exactnets.trusted.analysis.sequences import expand_sequence_target

POINT = [(Fraction(x), Fraction(x)) for x in (2, 7, 3)]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("x", [2, 7, 3]),
        ("x1[T + 1 - t]", [3, 7, 2]),
        ("x[t] - x[t - 1]", [2, 5, -4]),
        ("x[t + 1] + x[1]*t", [9, 7, 6]),
        ("sum(x[s], (s, 1, t))/t", [2, Fraction(9, 2), 4]),
        ("Sum(x[s]/2^(t - s), (s, 1, t - 1))", [0, 1, 4]),
        ("product(x[s], (s, t + 1, T))", [21, 3, 1]),
        ("max(x[s], (s, 1, t)) + min(x[s], (s, t, T)) + max(t, 2)", [6, 12, 13]),
        ("Piecewise((1, t == 1 or t == 3), (0, True))", [1, 0, 1]),
        ("Piecewise((1, sqrt(t) > 3/2), (0, True))", [0, 0, 1]),
        ("max(x) + min(x, 4, 5)", [4, 11, 6]),
        ("sum(sum(r*s, (r, 1, s)), (s, 1, t))", [1, 7, 25]),
        ("Piecewise((0, t == 1), (max(x[s], (s, 1, t - 1)), True))", [0, 2, 7]),
        ("Piecewise((1, x[t] > x[t - 1] and 1 < t <= T), (0, True))", [0, 1, 0]),
    ],
)
def test_values_at_each_token(text, values):
    assert [f.compute_bounds(POINT) for f in expand_sequence_target(text, 1, 3, "f")] == [
        (v, v) for v in values
    ]


def test_dead_branch_adds_no_dependency():
    targets = expand_sequence_target("Piecewise((x2[1], t < 2), (x1[2], t != 1))", 2, 2, "f")
    assert [f.reads for f in targets] == [(1,), (2,)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x[0]", "counted from 1 to T = 3"),
        ("x[4]", "counted from 1 to T = 3"),
        ("x[t/2]", "'t/2' must be an integer"),
        ("x[x[1]]", "must be an integer"),
        ("x[sqrt(t)]", "must be an integer"),
        ("y[t - 9]", "is not an input"),
        ("sum(x)", "must have the form"),
        ("sum(x[t], (t, 1, 2))", "new name"),
        ("max(x[s], (s, 1, t - 1))", "no terms at t = 1"),
        ("Piecewise(x, 1)", "is not a branch"),
        ("sum(x, 1, (s, 1, 2))", "must have the form"),
        ("sum(x, (s, 1))", "must have the form"),
        ("sum(x, (1, 1, 2))", "must have the form"),
        ("Piecewise(x + 1)", "is not a branch"),
        ("x2[t - 9]", "is not an input"),
        ("sum + 1", "is not a variable"),
        pytest.param("$" * 100_001, "characters in a target", id="long"),
    ],
)
def test_bad_input_names_its_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        expand_sequence_target(text, 1, 3, "f")


def test_alias_x_requires_a_single_input():
    with pytest.raises(BadInput, match="is not an input"):
        expand_sequence_target("x[t - 1]", 2, 1, "f")


def test_terms_are_counted_over_all_tokens(monkeypatch):
    monkeypatch.setattr(sequences, "MAX_TERMS", 4)
    assert len(expand_sequence_target("x", 1, 4, "f")) == 4
    for text, T in (("x", 5), ("sum(x, (s, 1, 10^9))", 1)):
        with pytest.raises(BadInput, match="past the limit"):
            expand_sequence_target(text, 1, T, "f")


def test_target_location_names_its_token():
    assert [f.location for f in expand_sequence_target("x", 1, 2, "f")] == ["f at t = 1", "f at t = 2"]
