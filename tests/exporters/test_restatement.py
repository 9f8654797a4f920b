"""z3 confirms a range, a Lipschitz constant and a family's refutation, and breaks a bound that is wrong."""

from fractions import Fraction
from pathlib import Path

import pytest

from exactnets import check_lemma, measure, nets
from exactnets.exporters.to_smt2 import format_query
from exactnets.lemma import check_family
from exactnets.trusted.checker.verification import build_query
from tests.exporters.test_smt2 import export_query, solve_query
from tests.support.dense import TINY
from tests.support.results import save_result

NET, BOX = nets.from_expression(["max(x1, x2) - abs(x1 - 2*x2)", "x1/2"]), [[0, 1], [-1, 1]]
RUNNING = """
family running
tokens t of T
memory h
input x
suppose for j in 1 .. T: x[j] >= 0
h := relu(h + x)
output h
claim for j in 1 .. T: j > 1 => y[j] > y[j - 1]
"""
STEEP = """
family steep
integer n
assume n >= 1
runs a, b
input x
g := x
for i in 1 .. n:
    g := relu(2*g)
output g
claim n > 1 => abs(y_a - y_b) <= abs(x_a - x_b)*4/(n - 1)
"""


@pytest.mark.parametrize("quantity", [measure.output_range, measure.lipschitz])
def test_measurement_is_confirmed_and_tighter_bounds_are_refuted(cli, quantity):
    found = quantity(NET, BOX)
    found.certificate.save("m.json")
    assert solve_query(export_query(cli, "m.json")[0])[0] == "unsat"
    data = found.certificate.data
    for tighter in ({"low": str(found.low + TINY)}, {"high": str(found.high - TINY)}):
        assert (
            solve_query(format_query(build_query(data | {"parameters": data["parameters"] | tighter})))[0]
            == "sat"
        )


def test_output_range_round_trips_through_vnnlib(cli):
    found = measure.output_range(NET, BOX, output=2)
    found.certificate.save("m.json")
    assert (found.high, cli("export", "m.json", "--to", "vnnlib", "--out", "p.vnnlib").code) == (0.5, 0)
    nets.compose(nets.affine([[1, 0], [0, 1 + TINY]]), NET).save("higher.json")
    assert [cli("prove", name, "p.vnnlib").code for name in ("m.json", "higher.json")] == [0, 1]


def test_a_constant_has_the_lipschitz_constant_0(cli):
    measure.lipschitz(nets.from_expression("relu(-x)"), [[0, 1]]).certificate.save("m.json")
    assert solve_query(export_query(cli, "m.json")[0])[0] == "unsat"


def test_piece_count_is_rejected_with_a_remedy(cli):
    measure.pieces(NET, BOX).certificate.save("m.json")
    assert "export it to json" in cli("export", "m.json", "--to", "smt2", "--out", "q").get_error_line()
    assert not Path("q").exists()


@pytest.mark.parametrize("text", [RUNNING, STEEP], ids=["running", "steep"])
def test_z3_confirms_the_refutation_of_a_family(cli, text):
    found = check_family(text)
    query, out = export_query(cli, save_result(found))
    assert (found.verdict, solve_query(query)[0]) == ("refuted", "sat") and "induction" not in out


def test_invalid_family_counterexample_is_unsatisfiable():
    data = check_lemma("lemma16", all_parameters=True, as_printed=True).certificate.data
    assert solve_query(format_query(build_query(data), refuted=True))[0] == "sat"
    at = data["witness"]["at"]
    at = at | {"numbers": at["numbers"] | {"delta": str(Fraction(1, 2**10))}}
    assert solve_query(format_query(build_query(data | {"witness": {"at": at}}), refuted=True))[0] == "unsat"
