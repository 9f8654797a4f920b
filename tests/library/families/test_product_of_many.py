"""The product of d numbers, in proofs/product_of_many.family."""

from math import prod

from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets.lemma import check_family, member
from tests.support.paths import ROOT

TEXT = (ROOT / "proofs" / "product_of_many.family").read_text(encoding="utf-8")


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.fractions(0, 1, max_denominator=50), min_size=1, max_size=5), st.integers(1, 4))
def test_a_member_has_the_claimed_error_and_sizes(factors, m):
    d = len(factors)
    network = member(TEXT, d=d, m=m)
    (output,) = network(factors)
    assert abs(output - prod(factors)) * 4**m <= d - 1
    assert network.width <= d + 7
    assert network.depth == (d - 1) * (m + 1)


def test_a_perturbed_output_is_refuted():
    assert check_family(TEXT.replace("output p", "output p + 10^-30")).verdict == "refuted"
