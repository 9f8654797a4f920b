"""`check_file`, and `check` on a lemma file."""

import ast
import copy
import importlib
import json
import re
import sys
from fractions import Fraction
from itertools import product
from textwrap import dedent

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import exactnets.lemma
from exactnets import BadInput, Certificate, InvalidCertificate, verify
from exactnets.lemma import DenseBuilder, check_file
from exactnets.testing import assert_proved, assert_refuted
from tests.support.dense import create_evaluator, perturb_json
from tests.support.paths import ROOT, run_python

SAWTOOTH = ROOT / "proofs" / "sawtooth.py"
HEAD = "from fractions import Fraction\nfrom sympy import *\nfrom exactnets.lemma import *\n"
HAT = """
def build(**parameters):
    net = DenseBuilder(1)
    gates = net.layer("2*x", "2*x - 1")
    return Construction(net.finish("h1 - 2*h2"), lambda o: steps(o, gates))

def steps(o, gates):
    pass
"""


@pytest.fixture
def lemma(tmp_path):
    def write(*parts, name="mine.py"):
        (tmp_path / name).write_text(HEAD + "".join(map(dedent, parts)))
        return tmp_path / name

    return write


def make_state_source(claim='Claim("0 <= x <= 1", "y == 1 - abs(2*x - 1)")', more=""):
    return f'\ndef state():\n    return Statement("A hat", {{"hat": {claim}}}, {more})\n'


def write_edited_sawtooth(tmp_path, old, new):
    assert old in SAWTOOTH.read_text()
    (tmp_path / "saw.py").write_text(SAWTOOTH.read_text().replace(old, new))
    return tmp_path / "saw.py"


@settings(max_examples=5)
@given(st.integers(1, 7))
def test_the_sawtooth_reads_the_last_digit(k):
    result = assert_proved(SAWTOOTH, k=k)
    assert (result.id, result.scope, result.network.width, result.network.depth) == (
        "user.sawtooth",
        "instance",
        2,
        k,
    )
    f = create_evaluator(result.network)
    for b in product((0, 1), repeat=k):
        assert f(sum(Fraction(b_i, 2**i) for i, b_i in enumerate(b, 1))) == (b[-1],)


def test_the_sawtooth_imports_only_public_names():
    imports = [
        n for n in ast.walk(ast.parse(SAWTOOTH.read_text())) if isinstance(n, ast.Import | ast.ImportFrom)
    ]
    assert {node.module for node in imports} == {"sympy", "exactnets.lemma"}
    assert {alias.name for alias in imports[1].names} <= set(exactnets.lemma.__all__)


def test_verify_needs_none_of_the_code_and_prints_the_claims(cli, tmp_path):
    path = write_edited_sawtooth(tmp_path, "k", "k")
    assert cli("check", path, "--set", "k=2", "--out", "out").code == 0
    path.unlink()
    program = (
        "import sys; from exactnets.cli import main; print(main(['verify', 'out']), 'sympy' in sys.modules)"
    )
    run = run_python("-c", program, cwd=tmp_path)
    assert run.stdout.endswith("0 False\n")
    assert (
        "show: y == b2" in run.stdout and "integers: b1, b2" in run.stdout and "width at most 2" in run.stdout
    )


@pytest.mark.parametrize(
    "forge",
    [
        lambda d: d["parameters"]["claims"]["the last digit"].update(show="y == b1"),
        lambda d: d["parameters"]["claims"].update(more={"assume": "true", "show": "y >= 0"}),
        lambda d: d["parameters"].update(width=1),
        lambda d: d["parameters"].update(depth=2),
        lambda d: d["parameters"].update(distinct={"codes": ["1/2", "0.5"]}),
        lambda d: d["parameters"].update(integers=[], reals=["b1", "b2", "b3"]),
        lambda d: d["parameters"].update(claims={}),
        lambda d: d.update(network=perturb_json(d["network"], 1, 0, 0)),
        lambda d: d.update(witness={"empty": ["the last digit"]}),
        lambda d: d.update(scope="all parameters"),
    ],
)
def test_verify_rechecks_every_part(forge):
    data = copy.deepcopy(check_file(SAWTOOTH, k=3).certificate.data)
    forge(data)
    with pytest.raises(InvalidCertificate):
        verify(Certificate(data))


def test_perturbed_network_is_refuted_and_the_failing_step_is_named(tmp_path):
    result = assert_refuted(
        write_edited_sawtooth(tmp_path, "Rational(1, 2))", "Rational(1, 2) + Rational(1, 10**30))"), k=3
    )
    (x,) = result.counterexample
    assert (8 * x).denominator == 1 and create_evaluator(result.network)(x) != (8 * x % 2,)
    assert result.reasons[1].startswith("hat fails at i = 1: its premises allow")


def test_a_false_step_is_reported_even_where_the_lemma_is_true(lemma, cli):
    path = lemma(
        make_state_source(), HAT, 'def steps(o, gates): o.fact("low", "0 <= x <= 1", "y <= 1/2", gates)'
    )
    result = check_file(path)
    assert result and result.reasons[0].startswith('the step "low" fails: its premises allow x = ')
    x = Fraction(result.reasons[0].split("x = ")[1].split(",")[0])
    assert 0 <= x <= 1 and result.network([x])[0] > Fraction(1, 2)
    assert 'the step "low" fails' in cli("check", path).out
    with pytest.raises(AssertionError, match="low"):
        assert_proved(path)


def test_a_true_step_that_lacks_a_hint_says_so_if_the_search_gives_up(lemma, monkeypatch):
    path = lemma(make_state_source(), HAT, 'def steps(o, gates): o.fact("low", "0 <= x <= 1", "y <= 1", [])')
    assert check_file(path).reasons == ()
    monkeypatch.setattr("exactnets.prover.outlines.gap_filling.GAP_BUDGET", 0)
    assert check_file(path).reasons[0].endswith("(given only its hints)")


def test_steps_and_weights_take_text_and_sympy(lemma):
    path = lemma(
        make_state_source("Claim([x >= 0, x <= 1], Eq(y, 1 - Abs(d)))", "define={d: 2*x - 1}"),
        """
        x, y, d, h1, h2 = symbols("x y d h1 h2")

        def build():
            net = DenseBuilder(1)
            gates = net.layer(2*x, "2*x - 1")

            def outline(o):
                left = o.fact("left", (x >= 0) & (x <= S.Half), Eq(y, 2*x), gates)
                right = o.fact("right", ["1/2 <= x", o[x] <= 1], "y == 2 - h1_1", gates)
                o.fact("kink", [], o["h1_2"].equals(kink := o[Max(0, 2*x - 1)]), [gates, kink])
                o.claim("hat", [Split(o[2*x] <= 1, left, right), gates, o.gates_of("hat")])

            return Construction(net.finish(h1 - 2*h2), outline)
        """,
    )
    assert len(assert_proved(path).certificate.data["proof"]) == 4


def test_library_constructions_provide_their_facts(lemma):
    path = lemma("""
        PARAMETERS = {"M": 2, "slope": Fraction(1, 2)}

        def state(M, slope):
            cell = f"0 <= n < 2^{M}, n/2^{M} <= x <= (n + 1/2)/2^{M}"
            return Statement("", {"scaled": Claim(cell, f"y == {slope}*n")}, integers=["n"], width=2)

        def build(M, slope):
            net = DenseBuilder(1)
            q = Quantiser(net, net.x[0], M, Rational(1, 2**(M + 1)))
            line = Polyline(net, q.digit, [0, 1], [0, slope * 2**M])

            def outline(o):
                cells, pieces = q.prove(o), line.prove(o)
                o.claim("scaled", [each_value(o["n"], 0, 2**M - 1, cells.cell), pieces.piece(0)])

            return Construction(net.finish(line.output), outline)
    """)
    assert assert_proved(path, M=3, slope="2/3").network(["3/8"]) == (2,)


def test_a_residual_network(lemma):
    path = lemma(
        make_state_source('Claim(True, "y == abs(x)")'),
        """
        def build():
            net = ResidualBuilder(1)
            net.block(0, 2, -net.x[0])
            return Construction(net.finish(*net.x))
        """,
    )
    assert assert_proved(path).network.kind == "resnet"


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("width=2", "width=1"),
        ("depth=1", "depth=0"),
        ("distinct={'codes': [1, Rational(1, 2)]}", "distinct={'codes': ['0.5', Rational(1, 2)]}"),
        ("distinct={'codes': [(1, 2), (2, 1)]}", "distinct={'codes': [(1, 2), (1, 2)]}"),
    ],
)
def test_each_side_condition_can_refute(lemma, good, bad):
    assert_proved(lemma(make_state_source(more=good), HAT))
    result = assert_refuted(lemma(make_state_source(more=bad), HAT))
    assert verify(result.certificate).verdict == "refuted"


@pytest.mark.parametrize("assume", ['"x > 1, x < 0"', '"0 < n < 1"', '"x + n >= 3, x <= 1, n <= 1"'])
def test_a_vacuous_claim_is_flagged(lemma, assume):
    path = lemma(
        make_state_source(f'Claim({assume}, "y == 7")', "integers=['n']"),
        HAT,
        'def steps(o, _): o.claim("hat", [])',
    )
    assert verify(check_file(path).certificate).notes[0].startswith("Vacuous")
    with pytest.raises(AssertionError, match="Vacuous"):
        assert_proved(path)


def test_assertions_fail_on_an_unexpected_verdict(lemma):
    with pytest.raises(AssertionError, match="proved"):
        assert_refuted(SAWTOOTH, k=1)
    with pytest.raises(AssertionError, match="refuted"):
        assert_proved(lemma(make_state_source('Claim(True, "y >= 0")'), HAT))
    with pytest.raises(AssertionError, match="time ran out"):
        assert_proved(SAWTOOTH, timeout="1e-9")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (["1/0"], "mine.py:4: ZeroDivisionError"),
        (["def state(:"], "mine.py:4: SyntaxError"),
        (["raise SystemExit(0)"], "mine.py:4: SystemExit"),
        (["raise ValueError('two\\nlines')"], "mine.py:4: ValueError: two lines"),
        ([HAT], "must define a function state"),
        (["def state(): return 3"], "state must return a Statement"),
        ([make_state_source(), "def build(): return Construction(None)"], "must be a Network"),
        ([make_state_source(), "def build(): return Construction(DenseBuilder(1))"], "call its finish"),
        (
            [make_state_source(), "def build(n): pass"],
            "build must take the keys of PARAMETERS (there are none)",
        ),
        (["def state(): return Statement('a', {}, widht=2)"], "mine.py:4: TypeError: Statement() got"),
        (
            [make_state_source(), "def build(): return Construction(DenseBuilder(1).finish('x'), 'y > 0')"],
            "a function",
        ),
        ([make_state_source(), "def build(): (net := DenseBuilder(1)).layer(net.x)"], "spread it with *"),
        ([make_state_source('Claim(True, "y <= {k}")'), HAT], "use an f-string"),
        (
            [make_state_source(), HAT, "def steps(o, g): g[0] * g[1]"],
            "cannot multiply a form by another form",
        ),
        (
            [make_state_source(), HAT, "def steps(o, g): o['z']"],
            "mine.py:15: a term of the outline: 'z' is not a variable",
        ),
        (
            [make_state_source(), HAT, "def steps(o, g): o.claim('cat', [])"],
            "mine.py:15: there is no claim 'cat'",
        ),
        ([make_state_source(), HAT, "def steps(o, g): o.claim('hat', 'gates')"], "is not a hint"),
        ([make_state_source(), HAT, "def steps(o, g): o.fact('s', [], [g[0] == g[1]], [])"], "a.equals(b)"),
        (
            [make_state_source(), HAT, "def steps(o, g): o.fact('s', 'x < 0 or x > 1', [], [])"],
            "several cases",
        ),
        ([make_state_source(), HAT, "def steps(o, g): g[0] * 0.5"], "a value of type float"),
        ([make_state_source(), HAT.replace('"2*x",', '"abs(x)",')], "must be linear"),
        ([make_state_source('Claim(True, Symbol("y") == 1)'), HAT], "Eq(a, b)"),
        ([make_state_source('Claim(Symbol("x") == 1, "y == 1")'), HAT], "Eq(a, b)"),
        ([make_state_source("Claim(True, [])"), HAT], "shows nothing"),
        ([make_state_source('Claim(True, "y == 1/x")'), HAT], "divides by a variable"),
        ([make_state_source('"y == x"'), HAT], "must be a Claim"),
        ([make_state_source(more="integers=['x1']"), HAT], "cannot be the name"),
        ([make_state_source(more="reals=['t', 't']"), HAT], "two variables are named t"),
    ],
)
def test_error_in_the_file_is_one_line_with_its_location(lemma, cli, parts, message):
    assert message in cli("check", lemma(*parts)).get_error_line()


def test_settings_are_parsed_as_the_type_of_their_defaults(lemma, cli):
    path = lemma(
        'PARAMETERS = {"k": 1, "q": Fraction(1), "word": "a", "on": False, "list": [0, Fraction(1, 2)]}\n',
        'def state(**p): return Statement(repr(list(p.values())), {"c": Claim(True, "y <= 1")})\n',
        HAT,
    )
    assignments = ["k=2^3", "q=0.1", "word=b", "on=true", "list=[1/3]"]
    assert (
        cli(
            "check",
            path,
            *[part for assignment in assignments for part in ("--set", assignment)],
            "--out",
            ".",
        ).code
        == 0
    )
    assert verify("user.mine.json").parameters["title"] == "[8, Fraction(1, 10), 'b', True, [Fraction(1, 3)]]"
    assert "must be an integer" in cli("check", path, "--set", "k=1/2").get_error_line()
    assert "did you mean word" in cli("check", path, "--set", "ward=1").get_error_line()
    assert "not for a file" in cli("check", path, "--as-printed").get_error_line()
    assert "needs a FAMILY" in cli("check", path, "--all-parameters").get_error_line()
    assert "cannot be read" in cli("check", "absent.py").get_error_line()


def test_what_the_file_prints_stays_out_of_the_json(lemma, cli):
    run = cli("check", lemma("print('hello')", make_state_source(), HAT), "--json")
    assert [line["id"] for line in run.lines] == ["user.mine"] and run.err == "hello\n"


def test_only_a_file_on_the_command_line_is_run(lemma, cli, tmp_path):
    data = check_file(lemma(make_state_source(), HAT)).certificate.data
    path = lemma("open('ran', 'w')", make_state_source(), HAT)
    for id in ("mine.py", str(path), "user.mine"):
        (tmp_path / "suite.toml").write_text(f'[[case]]\nid = "{id}"\nexpect = "proved"\n')
        assert re.search("no result|--allow-python", cli("check", "--suite", "suite.toml").get_error_line())
        (tmp_path / "c.json").write_text(json.dumps({**data, "id": id}))
        assert cli("verify", "c.json").code == (0 if id == "user.mine" else 2)
        with pytest.raises(BadInput):
            exactnets.check_lemma(id)
    assert not (tmp_path / "ran").exists()


def test_a_builder_reads_sympy_numbers_exactly():
    net = DenseBuilder(2)
    net.layer(sympy.Rational(1, 3) * net.x[0] + net.x[1] / sympy.Integer(2), sympy.Rational(5, 7))
    assert net.finish("h1 + h2")([1, 1]) == (Fraction(1, 3) + Fraction(1, 2) + Fraction(5, 7),)


def test_a_weight_too_long_for_a_certificate_is_bad_input(lemma, cli):
    path = lemma(make_state_source('Claim("x == 0", "y == 0")'), HAT.replace('"2*x",', '"1e-100000*x",'))
    assert "could not be read back" in cli("check", path).get_error_line()


def test_false_step_in_a_deep_layer_is_reported_at_a_reachable_point(lemma):
    path = lemma(
        make_state_source('Claim("x >= 0", "y == 2*x")'),
        """
        def build():
            net = DenseBuilder(1)
            layers = [net.layer("x"), net.layer("3*h1")]
            return Construction(net.finish("h1"), lambda o: o.fact("s", [], "h2_1 == 2*h1_1", layers[1]))
        """,
    )
    reason = assert_refuted(path).reasons[1]
    first, second = map(
        Fraction, re.match(r'the step "s" fails: .* h1_1 = (.*), h2_1 = (.*?);', reason).groups()
    )
    assert second == 3 * first > 0 and "hints" not in reason


def test_each_file_gets_its_own_helper_modules(tmp_path, monkeypatch):
    source = "from common import SLOPE\n" + HEAD + make_state_source('Claim(True, "y <= 1")') + HAT
    for directory, slope in ("a", 1), ("b", 5):
        (tmp_path / directory).mkdir()
        (tmp_path / directory / "common.py").write_text(f"SLOPE = {slope}")
        (tmp_path / directory / "mine.py").write_text(source.replace('"h1 - 2*h2"', 'f"{SLOPE}*(h1 - 2*h2)"'))
    assert [bool(check_file(tmp_path / directory / "mine.py")) for directory in "aba"] == [True, False, True]
    assert "common" not in sys.modules
    (tmp_path / "a" / "common.py").write_text("SLOPE = 2")
    assert not check_file(tmp_path / "a" / "mine.py")

    (tmp_path / "common.py").write_text("SLOPE = 1")  # one that the caller has imported
    monkeypatch.syspath_prepend(tmp_path)
    callers_module = importlib.import_module("common")
    assert not check_file(tmp_path / "b" / "mine.py") and sys.modules.pop("common") is callers_module


def test_module_from_a_directory_that_the_file_adds_is_private(lemma, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "far_helper.py").write_text("")
    before = [*sys.path]
    assert check_file(
        lemma(
            f"import sys; sys.path.append({str(tmp_path / 'lib')!r}); import far_helper",
            make_state_source(),
            HAT,
        )
    )
    assert "far_helper" not in sys.modules and sys.path == before


def test_each_claim_comes_with_a_point_that_verify_checks(cli, tmp_path):
    data = copy.deepcopy(check_file(SAWTOOTH, k=2).certificate.data)
    x, b1, b2 = map(Fraction, data["witness"]["examples"]["the last digit"])
    assert x == b1 / 2 + b2 / 4 and data["parameters"]["settings"] == {"k": "2"}
    data["witness"]["examples"]["the last digit"][0] = "1/3"
    with pytest.raises(InvalidCertificate, match="witness is wrong"):
        verify(Certificate(data))
    Certificate(data | {"witness": None}).save(tmp_path / "c.json")
    out = cli("verify", "c.json").out
    assert "not known whether any point meets the assumptions of 'the last digit'" in out
    assert "settings, which are not checked: k = 2" in out


@pytest.mark.parametrize(
    ("assume", "show", "outcome"),
    [
        ("x == 1/4", "y - x^2 == 7/16", "met"),
        ("x == 1/4", "y - x^2 == 1/2", "refuted"),
        ("y == 1", "true", "met"),
        ("y == 1 + 1e-30", "true", "Vacuous"),
        ("x^2 + y^2 < 0", "true", "Vacuous"),
        ("x^2 == 2", "true", "It is not known"),
    ],
)
def test_a_bound_is_attained_only_at_a_point(lemma, assume, show, outcome):
    result = check_file(lemma(make_state_source(f"Claim({assume!r}, {show!r})"), HAT))
    assert [*result.notes, "met" if result else result.verdict][0].startswith(outcome)


def test_undecided_vacuity_gives_a_warning(lemma):
    with pytest.warns(UserWarning, match="not known whether"):
        assert_proved(lemma(make_state_source('Claim("x^2 == 2", "y <= 1")'), HAT))


def test_annotations_in_a_lemma_file_are_not_evaluated(lemma):
    source = make_state_source().replace("def state():", "def state() -> OnlyForTypeCheckers:")
    assert check_file(lemma(source, HAT)).verdict == "proved"
