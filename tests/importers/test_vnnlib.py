"""Properties are read as z3 reads them, and the command prints both the verdict and sat or unsat."""

import gzip
from fractions import Fraction

import pytest
import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets import BadInput, Network, prove
from tests.benchmarks.instances import VERDICTS, load_instances
from tests.support.paths import INSTANCES

# y1 = relu(x1 - x2) and y2 = x2 - relu(x1 - x2), where x2 >= 0.
NETWORK = Network.from_arrays([[[1, -1], [0, 1]], [[1, 0], [-1, 1]]], [[0, 0], [0, 0]])
NETWORK_ASSERTIONS = """(assert (= Y_0 (ite (> X_0 X_1) (- X_0 X_1) 0.0)))
(assert (= Y_1 (- (ite (> X_1 0) X_1 0.0) Y_0)))"""
DECLARATIONS = "".join(f"(declare-const {name} Real)\n" for name in ("X_0", "X_1", "Y_0", "Y_1"))
UNIT_SQUARE = DECLARATIONS + "(assert (<= 0 X_0 1))\n(assert (and (>= X_1 0.0) (<= X_1 1.0)))\n"


def draw_applications(heads, parts, min_size, max_size):
    return st.builds(
        lambda head, items: f"({head} {' '.join(items)})",
        st.sampled_from(heads),
        st.lists(parts, min_size=min_size, max_size=max_size),
    )


NUMBERS = st.sampled_from(["0", "1.0", "0.5", "2", "(- 1)", "(- 0.25)", "(/ 1.0 3.0)"])
TERMS = st.recursive(
    st.sampled_from(["X_0", "X_1", "Y_0", "Y_1"]) | NUMBERS,
    lambda terms: (
        draw_applications(["+", "-"], terms, 1, 3)
        | st.builds("(* {} {})".format, NUMBERS, terms)
        | terms.map("(/ {} 2.0)".format)
    ),
    max_leaves=3,
)
FORMULAS = st.recursive(
    draw_applications(["<=", "<", ">=", ">", "="], TERMS, 2, 3)
    | draw_applications(["distinct"], TERMS, 2, 3),
    lambda parts: (
        draw_applications(["and", "or"], parts, 1, 3)
        | draw_applications(["not"], parts, 1, 1)
        | draw_applications(["=>", "="], parts, 2, 3)
        | draw_applications(["xor"], parts, 2, 3)
        | draw_applications(["ite"], parts, 3, 3)
        | st.builds("(< (ite {} {} {}) {})".format, parts, TERMS, TERMS, TERMS)
        | st.builds("(let ((X_0 {}) (Y_1 {})) {})".format, TERMS, TERMS, parts)
    ),
    max_leaves=4,
)


@pytest.fixture
def run_property(cli, tmp_path):
    NETWORK.save("net.json")

    def run(text, *options):
        (tmp_path / "p.vnnlib").write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("prove", "net.json", "p.vnnlib", *options)

    return run


@given(st.lists(st.lists(FORMULAS, min_size=1, max_size=3), min_size=4, max_size=4))
def test_z3_gives_the_same_answer(tmp_path_factory, properties):
    path = tmp_path_factory.mktemp("z3") / "p.vnnlib"
    for formulas in properties:
        path.write_text(text := UNIT_SQUARE + "".join(f"(assert {formula})\n" for formula in formulas))
        result, solver = prove(NETWORK, path), z3.Solver()
        solver.from_string(text + NETWORK_ASSERTIONS)
        if result.verdict == "refuted":
            solver.add([z3.Real(f"X_{i}") == z3.RealVal(str(x)) for i, x in enumerate(result.counterexample)])
        assert str(solver.check()) == {"proved": "unsat", "refuted": "sat"}[result.verdict]


def draw_disjunctions(heads):
    """Return a strategy for disjunctions of comparisons, and of conjunctions of two."""
    one = st.builds("({} {} {})".format, heads, st.sampled_from(["Y_0", "Y_1", "(- Y_0 Y_1)"]), TERMS)
    return draw_applications(["or"], one | draw_applications(["and"], one, 2, 2), 5, 6)


@settings(max_examples=15)
@given(
    st.lists(
        draw_disjunctions(st.sampled_from(["<=", ">="])) | draw_disjunctions(st.sampled_from("<>")),
        min_size=3,
        max_size=3,
    )
)
def test_disjunctions_that_would_multiply_become_maxima_with_the_same_meaning(tmp_path_factory, formulas):
    path, solver = tmp_path_factory.mktemp("z3") / "p.vnnlib", z3.Solver()
    path.write_text(text := UNIT_SQUARE + "".join(f"(assert {formula})\n" for formula in formulas))
    result = prove(NETWORK, path)
    assert " or " not in result.certificate.data["parameters"]["show"]
    solver.from_string(text + NETWORK_ASSERTIONS)
    if result.verdict == "refuted":
        solver.add([z3.Real(f"X_{i}") == z3.RealVal(str(x)) for i, x in enumerate(result.counterexample)])
    assert str(solver.check()) == {"proved": "unsat", "refuted": "sat"}[result.verdict]


@pytest.mark.parametrize(("order", "verdict"), [(">", "proved"), (">=", "refuted")])
def test_a_dozen_disjunctions_in_one_assertion_keep_their_boundary(tmp_path, order, verdict):
    """Y_0 is at most 1, which it reaches at one corner."""
    ors = [f"(or {' '.join(f'({order} (* {k} Y_0) {k + j})' for j in range(9))})" for k in range(1, 13)]
    (path := tmp_path / "p.vnnlib").write_text(f"{UNIT_SQUARE}(assert (or (and {' '.join(ors)}) (> Y_1 5)))")
    assert prove(NETWORK, path).verdict == verdict


@pytest.mark.parametrize(
    ("unsafe", "verdict", "answer"),
    [
        ("(> Y_0 1)", "proved", "unsat"),
        ("(>= Y_0 1)", "refuted", "sat"),
        ("(>= Y_0 1.00000000000000000001)", "proved", "unsat"),
        ("(> Y_0 9.99999999999E-1)", "refuted", "sat"),
        ("(< Y_1 -1e0)", "proved", "unsat"),
        ("(<= Y_1 (-1.))", "refuted", "sat"),
        ("(>= X_0 +.5)", "refuted", "sat"),
    ],
)
def test_the_verdict_and_the_smt_answer_are_printed(run_property, unsafe, verdict, answer):
    run = run_property(f"{UNIT_SQUARE}(assert {unsafe})")
    assert f"{verdict}, {answer}:" in run.out
    assert "real arithmetic" in run.out and "assume: 0 <= x1 <= 1, x2 >= 0.0, x2 <= 1.0" in run.out
    (line,) = run_property(f"{UNIT_SQUARE}(assert {unsafe})", "--json").lines
    assert (line["verdict"], line["answer"], run.code) == (verdict, answer, int(answer == "sat"))


PLAIN = UNIT_SQUARE + "; (assert false) caf\N{LATIN SMALL LETTER E WITH ACUTE}\n(assert (>= Y_0 1)) ; the end"


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode(),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        gzip.compress(PLAIN.encode()),
        f"(set-logic QF_LRA)\n{PLAIN}\n(check-sat)\n(exit)",
        PLAIN.replace("(>= Y_0 1)", "(! (>= Y_0 1) :named high)") + "\n(get-info :name)",
        PLAIN.replace("declare-const Y_0", "declare-fun Y_0 ()"),
    ],
    ids=range(8),
)
def test_encodings_and_extra_commands_do_not_change_the_result(run_property, data):
    assert run_property(data, "--json").lines[0]["counterexample"] == ["1", "0"]


@pytest.mark.parametrize(
    "text",
    [
        UNIT_SQUARE + "(assert (> X_0 1))(assert (>= Y_0 0))",
        UNIT_SQUARE + "(assert (>= (+ X_0 X_1) 2.1))(assert (>= Y_0 0))",
        UNIT_SQUARE + "(assert (or (and (> X_0 1) (>= Y_0 0)) (and (< X_1 0) (>= Y_1 0))))",
    ],
)
def test_an_empty_domain_is_reported(run_property, text):
    assert "the domain is empty" in run_property(text).out
    assert run_property(text, "--json").lines[0]["vacuous"] is True


def test_a_domain_with_one_satisfiable_disjunct_is_not_empty(run_property):
    run = run_property(UNIT_SQUARE + "(assert (or (and (> X_0 1) (>= Y_0 0)) (and (< X_1 1) (> Y_1 1))))")
    assert run.code == 0 and "empty" not in run.out


def test_further_assumptions_narrow_the_property(run_property):
    assert run_property(PLAIN, "--assume", "x2 > 0").code == 0
    assert "not both" in run_property(PLAIN, "--show", "y1 >= 0").get_error_line()
    with pytest.raises(BadInput, match="not both"):
        prove(NETWORK, "p.vnnlib", "y1 >= 0")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UNIT_SQUARE + "(assert (<= Y_0 1)", "line 7: this parenthesis is never closed"),
        (UNIT_SQUARE + "(assert (<= Y_0 1)))", "line 7: expected '(', found ')'"),
        (UNIT_SQUARE + "(assert (<= Y_2 1))", "line 7: 'Y_2' is neither"),
        (UNIT_SQUARE + "(assert (<= Y_0 0,5))", "'0,5' is neither"),
        (UNIT_SQUARE + "(assert (<= Y_0 nan))", "'nan' is neither"),
        (UNIT_SQUARE + "(assert (<= Y_0 1e999999999))", "past the limit"),
        (UNIT_SQUARE + "(assert (<= (/ X_0 Y_0) 1))", "line 7: a divisor must be a constant"),
        (UNIT_SQUARE + "(assert (<= (/ Y_0 0) 1))", "division by zero"),
        (UNIT_SQUARE + "(assert (<= (sin Y_0) 1))", "operator 'sin'"),
        (UNIT_SQUARE + "(assert (<= Y_0))", "wrong number or sort"),
        (UNIT_SQUARE + "(assert (<= Y_0 1) (<= Y_1 1))", "one formula"),
        (UNIT_SQUARE + "(assert (xor true Y_0))", "xor has the wrong"),
        (UNIT_SQUARE + "(assert (or))", "wrong number or sort"),
        (UNIT_SQUARE + "(assert ())", "expected an operator"),
        (UNIT_SQUARE + "(push 1)", "found 'push'"),
        (UNIT_SQUARE + "(exit)\n(assert false)", "line 8: an assertion after"),
        (UNIT_SQUARE + "(declare-const X_2 Real)", "only 2 inputs"),
        (UNIT_SQUARE + "(declare-const X_1 Real)", "declared twice"),
        (UNIT_SQUARE + "(assert" + " (not" * 200, "levels of nesting"),
        ("(declare-const X_0 Real)(assert (<= X_0 1))", "2 inputs, but the file declares 1"),
        ("(declare-const X_0 Int)", "sort Real"),
        ("(declare-const z Real)", "'z' is neither an input"),
        ("(vnnlib-version <3.0>)", "versions 1 and 2"),
        ("(declare-network f (declare-input X Real [3]))", "does not fit the network's 2 inputs"),
        ("(declare-network f (declare-input X int32 [2]))", "floating-point type"),
        (UNIT_SQUARE + "(define-fun f ((a Real)) Real (f a))(assert (> (f 1) 0))", "levels of nesting"),
        (UNIT_SQUARE + "(assert " + "(let ((X_0 (+ X_0 X_0)))" * 40 + "true" + ")" * 41, "past the limit"),
        (DECLARATIONS, "asserts nothing"),
    ],
    ids=lambda value: value[-24:],
)
def test_malformed_properties_are_rejected(run_property, text, message):
    assert message in run_property(text).get_error_line()


QUICK = ("test_", "cartpole", "lunarlander", "vdp_6", "property_N", "prop_2", "prop_3")
PUBLIC = (
    [row for row in load_instances() if any(w in row["property"] for w in QUICK)]
    if INSTANCES.is_dir()
    else []
)


@pytest.mark.parametrize("row", PUBLIC, ids=lambda row: f"{row['network'][5:]} {row['property'][7:]}")
def test_public_instances_have_their_published_verdicts(row):
    result = prove(INSTANCES / row["network"], INSTANCES / row["property"])
    assert result.verdict == VERDICTS[row["expected"]]
    if result.verdict == "refuted":  # z3 reads the file for itself, and checks the point against it
        solver, x = z3.Solver(), result.counterexample
        solver.from_file(str(INSTANCES / row["property"]))
        for letter, values in (("X", x), ("Y", result.network(x))):
            solver.add(
                [z3.Real(f"{letter}_{i}") == z3.RealVal(str(Fraction(v))) for i, v in enumerate(values)]
            )
        assert solver.check() == z3.sat


@pytest.mark.parametrize(("bound", "code"), [("1.0", 0), ("0.99", 1)])
def test_version_2_and_defined_functions_are_read(run_property, bound, code):
    head = "(vnnlib-version <2.0>)(declare-network f (declare-input A float32 [1, 2])"
    head += "(declare-output B Real [2]))"
    box = "(assert (and (<= 0 A[0, 0] 1) (>= A[0,1] 0.0) (!= A[0, 1] 2.0)))"
    assert run_property(f"{head}{box}(assert (> B[0] {bound}))").code == code
    defined = f"(define-fun top () Real {bound})(define-fun over ((X_0 Real)) Bool (> X_0 top))"
    assert run_property(f"{UNIT_SQUARE}{defined}(assert (over Y_0))").code == code
