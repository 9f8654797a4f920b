"""The attributes of `Result`, and copying and pickling it."""

import copy
import gc
import pickle
import weakref
from fractions import Fraction

import pytest
import sympy

from exactnets import BadInput, check_lemma, prove, verify
from exactnets.api import certifying
from exactnets.importers.result_ids import list_result_ids
from exactnets.util.timeout import DeadlineExceeded
from tests.support.dense import HAT


def round_trip_pickle(result):
    return pickle.loads(pickle.dumps(result))


@pytest.mark.parametrize(
    ("id", "options"),
    [
        *[(id, {}) for id in list_result_ids()],
        *[(id, {"all_parameters": True}) for id in ("resnet.A3", "minwidth.lemma16")],
        *[(id, {"as_printed": True}) for id in ("lemma16", "lemma23", "lemma28")],
        ("lemma16", {"M": 8, "timeout": "1e-9"}),
    ],
)
def test_a_result_survives_pickling(id, options):
    result = check_lemma(id, **options)
    restored = round_trip_pickle(result)
    assert restored.to_json() == result.to_json()
    assert (restored.network, restored.statement) == (result.network, result.statement)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, round_trip_pickle])
def test_a_copy_has_the_claims_and_the_certificate(duplicate):
    result = prove(check_lemma("lemma15").network, assume="0 <= x <= 1", show="y < 1")
    claims, restored = result.specification, duplicate(result)
    assert (restored.verdict, restored.specification) == ("refuted", claims)
    assert verify(restored.certificate).counterexample == restored.counterexample == (Fraction(1, 4),)


def test_a_running_minimum_is_one_min_with_the_value_that_was_checked():
    result = check_lemma("lemma5")
    problem, minima = result.query.problem, result.specification.atoms(sympy.Min, sympy.Max)
    assert not any(argument.has(sympy.Min, sympy.Max) for minimum in minima for argument in minimum.args)
    for point in [(Fraction(1, 3), Fraction(2, 7)), (Fraction(-2), Fraction(9, 10))]:
        values, substitution = (
            problem.circuit.evaluate_variables(point),
            dict(zip(sympy.symbols("x1 x2"), point, strict=True)),
        )
        actual = {
            len(minimum.args): min(z.xreplace(substitution) for z in minimum.args) for minimum in minima
        }
        assert len(actual) > 5
        assert actual == {i: problem.forms[f"m{i}"].evaluate_at(values) for i in actual}


def test_long_minimum_continues_from_a_new_symbol(monkeypatch):
    monkeypatch.setattr("exactnets.api.specification.MAX_MIN_ARGUMENTS", 3)
    result, point = check_lemma("lemma10"), (Fraction(1, 3), Fraction(2, 7))
    problem, (definitions, claims) = result.query.problem, result.specification.args
    values = problem.circuit.evaluate_variables(point)
    substitution = {sympy.Symbol(name): form.evaluate_at(values) for name, form in problem.forms.items()}
    assert max(len(minimum.args) for minimum in claims.atoms(sympy.Min)) == 3
    assert definitions.subs(substitution) == claims.subs(substitution) == sympy.true
    assert definitions.subs(substitution | {sympy.Symbol("m4"): 99}) == sympy.false


def test_deeply_nested_gates_get_new_symbols():
    maps = [{"weight": [[k, 1 - k]], "bias": [f"1/{k + 1}"]} for k in range(150)]
    result = check_lemma("lemma17", maps=maps, operations=["max", "min"] * 74 + ["max"])
    problem, (definitions, claims) = result.query.problem, result.specification.args
    values = problem.circuit.evaluate_variables([Fraction(1, 3), Fraction(2, 7)])
    substitution = {sympy.Symbol(f"_v{v}"): sympy.Rational(value) for v, value in enumerate(values)}
    substitution |= {
        sympy.Symbol(name): sympy.Rational(form.evaluate_at(values)) for name, form in problem.forms.items()
    }
    assert definitions.xreplace(substitution) == claims.xreplace(substitution) == sympy.true


def test_paper_name_is_distinguished_from_a_misspelled_id():
    with pytest.raises(BadInput, match=r"resnet is a paper.*A2, A3, B1"):
        check_lemma("ResNet")


def test_calls_leave_the_garbage_collector_enabled():
    class Cycle:
        def __init__(self):
            self.me, self.parts = self, [[] for _ in range(200)]

    references, certificate = [], check_lemma("lemma12").certificate
    for _ in range(60):
        references.append(weakref.ref(Cycle()))
        assert verify(certificate, timeout=60)
    assert gc.isenabled() and sum(ref() is not None for ref in references) < 30


@pytest.mark.parametrize(
    ("x", "claim", "expected_text"),
    [
        ("3/8", "abs(y - x) <= 1/4", "y <= x + 1/4, which is 5/8; found y = 3/4"),
        ("1", "abs(y - x) <= 1/4", "y >= x - 1/4, which is 3/4; found y = 0"),
        ("1/2", "abs(y - x^2) < 3/4", "y < x^2 + 3/4, which is 1; found y = 1"),
        ("1/2", "max(y, x, 0) <= 3/4", "y <= 3/4; found y = 1"),
        ("1/2", "min(y, 2) <= 3/4", "y <= 3/4; found y = 1"),
        ("1/2", "y + floor(y) <= 3/4", "y + floor(y) <= 3/4; found y + floor(y) = 2"),
        ("1/2", "y^2 - y >= 3/4", "y - y^2 <= -3/4; found y - y^2 = 0"),
        ("1/2", "relu(-y) >= 1", "relu(-y) >= 1; found relu(-y) = 0"),
    ],
)
def test_refutation_names_the_violated_bound(x, claim, expected_text):
    assert prove(HAT, f"x == {x}", claim).reasons == (
        f'"{claim}" fails at x = {x}: expected {expected_text}',
    )


def test_a_counterexample_comes_with_the_claims_own_variables():
    claim = {
        "assume": "4*x == j, 0 <= j <= 3, u == x + 1",
        "show": "y < 1",
        "integers": ["j"],
        "reals": ["u"],
    }
    result = prove(HAT, **claim)
    assert (HAT(result.counterexample), result.variables) == ((1,), {"j": 2, "u": Fraction(3, 2)})
    assert verify(result.certificate).to_json()["variables"] == {"j": "2", "u": "3/2"}
    assert prove(HAT, **claim | {"show": "y <= 1"}).variables == {}


def test_a_copy_keeps_the_remarks_on_how_the_input_was_read():
    result = prove(HAT, "x == 0", "y == 0")
    result.remarks = ("read up to its Softmax",)
    assert round_trip_pickle(result).notes == ("read up to its Softmax",)


def test_replay_timeout_keeps_network_parameters_and_statement(monkeypatch):
    def raise_timeout(*_):
        raise DeadlineExceeded

    proved = check_lemma("lemma16", M=2)
    monkeypatch.setattr(certifying, "replay_certificate_bytes", raise_timeout)
    for result in (unknown := check_lemma("lemma16", M=2)), round_trip_pickle(unknown):
        assert (result.verdict, result.reasons, result.certificate) == ("unknown", ("time ran out",), None)
        assert (result.network, result.parameters) == (proved.network, proved.parameters)
        assert result.statement == proved.statement
