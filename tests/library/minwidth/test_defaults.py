"""If a user sets one of two list parameters, the default of the other has a matching length."""

from fractions import Fraction

import pytest

from exactnets import check_lemma
from exactnets.library.minwidth.definitions.defaults import choose_default_knots


@pytest.mark.parametrize("n", [2, 3, 7])
@pytest.mark.parametrize(
    ("id", "name", "entry", "other"),
    [
        *[(id, "codewords", str, "targets") for id in ("lemma6", "lemma29")],
        *[(id, "targets", lambda x: [x], "codewords") for id in ("lemma6", "lemma29")],
        *[(id, "knots", str, "values") for id in ("lemma13", "lemma15")],
        *[(id, "values", str, "knots") for id in ("lemma13", "lemma15")],
        ("lemma7", "c", str, "a"),
        ("lemma7", "box", lambda x: [x, 2], "c"),
    ],
)
def test_default_list_has_the_given_length(id, name, entry, other, n):
    result = check_lemma(id, **{name: [entry(f"{k}/8") for k in range(n)]})
    assert result
    assert len(result.parameters[other]) == n


@pytest.mark.parametrize(
    ("id", "given", "name", "default"),
    [
        ("lemma13", {"values": [0, 1]}, "knots", (0, 1)),
        ("lemma13", {"values": [0, 1, 0]}, "knots", (0, 0.5, 1)),
        ("lemma6", {}, "codewords", (-2, Fraction(1, 3), 5)),
        ("lemma7", {}, "a", (1, 2)),
    ],
)
def test_the_defaults_stay_as_released(id, given, name, default):
    assert check_lemma(id, **given).parameters[name] == default


def test_standard_knots_are_kept_if_the_count_matches():
    assert choose_default_knots({"values": [0, 0, 0]}, [1, 2, 4], 2) == [1, 2, 4]
