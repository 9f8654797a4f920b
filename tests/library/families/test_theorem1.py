"""Members of Theorem 1's family meet the specification of density, by the tests' own evaluator."""

import json
from fractions import Fraction
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import Network
from tests.support.dense import create_evaluator
from tests.support.library_families import build_member, fixed_lists
from tests.support.paths import ROOT

CERTIFICATE = ROOT / "proofs" / "certificates" / "proved" / "minwidth.theorem1.all-parameters.json.gz"


def assert_meets_specification(network, dx, dy, n, gap, eps, B, V):
    """Evaluate each cell at three corners and at its centre, and at one point of the gaps beside it."""
    assert network.width <= max(dx, dy, 2)
    evaluate, side = create_evaluator(network), Fraction(1, n) - gap
    offsets = [[0] * dx, [side] * dx, [side * (j % 2) for j in range(dx)], [side / 2] * dx]
    for cell, expected in zip(product(range(n), repeat=dx), V, strict=True):
        for offset in offsets:
            y = evaluate(*(Fraction(k, n) + shift for k, shift in zip(cell, offset, strict=True)))
            assert all(abs(found - value) <= eps for found, value in zip(y, expected, strict=True))
        assert all(abs(y) <= 2 * B for y in evaluate(*(Fraction(k + 1, n) - gap / 3 for k in cell)))


@settings(max_examples=8)
@given(st.integers(1, 2), st.integers(1, 3), st.integers(1, 3), st.integers(1, 4), st.data())
def test_a_random_member_is_near_its_table(dx, dy, n, precision, data):
    B = data.draw(st.fractions(Fraction(1, 3), 3, max_denominator=3))
    shares = data.draw(fixed_lists(st.fractions(-1, 1, max_denominator=5), n**dx, dy))
    gap = data.draw(st.sampled_from([Fraction(1, 1000), Fraction(9, 10)])) / n
    parameters = {"dx": dx, "dy": dy, "n": n, "gap": gap, "eps": B / precision, "B": B}
    parameters["V"] = [[B * share for share in row] for row in shares]
    assert_meets_specification(build_member("theorem1", **parameters), **parameters)


def test_the_exported_member_in_five_dimensions_has_width_five(cli):
    parameters = {"dx": 5, "dy": 4, "n": 2, "gap": Fraction(1, 100), "eps": Fraction(1, 4), "B": 1}
    # No two rows are within 2*eps of each other, so a cell that is sent to another's row is noticed.
    table = list(product([-1, Fraction(-1, 7), Fraction(5, 7)], repeat=4))[5::2][:32]
    settings = {**parameters, "V": json.dumps([list(map(str, row)) for row in table])}
    options = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
    run = cli("export", CERTIFICATE, *options, "--to", "json", "--out", "member.json")
    assert run.code == 0, run
    network = Network.load("member.json")
    assert (network.inputs, network.outputs, network.width) == (5, 4, 5)
    assert_meets_specification(network, V=table, **parameters)
