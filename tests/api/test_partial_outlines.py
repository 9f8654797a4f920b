"""Steps without hints, invariants, named values, and blocks."""

from fractions import Fraction
from textwrap import dedent

import pytest

from exactnets import BadInput, prove
from exactnets.builders.annotations import attach_annotations, get_annotations
from exactnets.lemma import Block, Claim, Construction, DenseBuilder, ResidualBuilder, Statement, check_file
from exactnets.library.resnet.steps.trapezoids import Trapezoids
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.progress import progress_listener
from exactnets.trusted.kernel.forms import between
from exactnets.trusted.specification.problem import Problem
from tests.second.adapter import run_second_checker
from tests.support.deep import build_square_range_task
from tests.support.dense import perturb_network

UNIT = "0 <= x <= 1"
HEAD = "from fractions import Fraction\nfrom exactnets.lemma import *\n"


def build_square(m, base=4):
    """Yarotsky's chords of x^2, which have 2^m pieces."""
    net = DenseBuilder(1)
    net.name(g="x", f="x")
    for i in range(1, m + 1):
        net.layer(up="g", down="g - 1/2", kept="f")
        net.name(g="2*up - 4*down", f=f"kept - (2*up - 4*down)/4^{i}")
        net.invariant(f"0 <= g <= 1, f == x^2 + {base}^-{i}*g*(1 - g)")
    return net.finish("f")


def format_square_claim(m):
    return f"0 <= y - x^2 <= 4^-{m + 1}"


def make_square_block(m):
    return Block(
        Statement("square", {"near": Claim(UNIT, format_square_claim(m))}), Construction(build_square(m))
    )


def assert_proved_by_both_checkers(result):
    assert (result.verdict, result.reasons) == ("proved", ())
    assert run_second_checker(result.certificate.data).verdict == "proved"
    return result


def collect_step_names(result):
    return {entry.get("name") for entry in result.certificate.data["proof"]}


@pytest.fixture
def check(tmp_path):
    def run(text, **parameters):
        (path := tmp_path / "mine.py").write_text(HEAD + dedent(text))
        return check_file(path, **parameters)

    return run


def test_an_invariant_with_products_carries_thirty_layers():
    assert "the invariant after layer 30" in collect_step_names(
        assert_proved_by_both_checkers(prove(build_square(30), UNIT, format_square_claim(30), timeout=60))
    )


def test_invariants_of_a_network_from_a_file(tmp_path, cli):
    build_square(20).save(tmp_path / "square.json")
    g = [f"(2*h{i}_1 - 4*h{i}_2)" for i in range(21)]
    invariants = [
        f"0 <= {g[i]} <= 1, h{i}_3 - {g[i]}/4^{i} == x^2 + 4^-{i}*{g[i]}*(1 - {g[i]})"
        for i in range(20, 0, -1)
    ]
    assert_proved_by_both_checkers(
        prove(tmp_path / "square.json", UNIT, format_square_claim(20), invariants=invariants, timeout=60)
    )
    claim = ["--assume", UNIT, "--show", "y <= 1", "--invariant", "h1_1 <= 1/2"]
    assert "the invariant after layer 1" in cli("prove", tmp_path / "square.json", *claim).out


def test_a_false_invariant_is_named_and_proves_nothing():
    result = prove(build_square(3, base=5), UNIT, format_square_claim(3))
    assert result.verdict == "proved"
    assert result.reasons[0].startswith('the step "the invariant after layer 1" fails: ')
    assert prove(build_square(3, base=5), UNIT, "y - x^2 <= 5^-3/4").verdict == "refuted"


def test_invariant_does_not_hide_a_perturbed_weight():
    g = "(2*h2_1 - 4*h2_2)"
    result = prove(
        perturb_network(build_square(2), 1, 2),
        UNIT,
        format_square_claim(2),
        invariants=f"h2_3 - {g}/16 == x^2 + {g}*(1 - {g})/16",
    )
    assert result.verdict == "refuted" and "the invariant after layer 2" in result.reasons[1]


def test_perturbed_weight_is_reported_at_its_layer():
    reference = build_square(12)
    result = prove(
        attach_annotations(perturb_network(reference, 9, 2, 0), get_annotations(reference)),
        UNIT,
        "y <= 2",
        timeout=60,
    )
    assert result.reasons[0].startswith('the step "the invariant after layer 10" fails: ')


def test_an_invariant_with_cases():
    net = DenseBuilder(1)
    (s,) = net.x
    for _ in range(4):
        up, down = net.layer(s, s - Fraction(1, 2))
        net.invariant("s == 0 or s == 1 or x < 0 or 0 < x < 1/2 or x > 1/2", s=(s := 2 * up - 4 * down))
    result = assert_proved_by_both_checkers(prove(net.finish(s), "x == 0 or x == 1/2", "y == 0 or y == 1"))
    assert "the invariant after layer 4" in collect_step_names(result)


def test_an_invariant_of_a_resnet_that_is_called_twice():
    net = ResidualBuilder(1)
    for _ in range(5):
        net.block(0, -1, "x - 1/2")
        net.invariant("s <= x and s <= 1/2", s="x")
    result = assert_proved_by_both_checkers(
        prove({"f": net.finish("x")}, show="f(u) + f(v) <= u + 1/2", reals=["u", "v"])
    )
    assert "the invariant after layer 5" in collect_step_names(result)


def test_a_refutation_shows_the_named_values():
    net = DenseBuilder(1)
    net.layer(up="x", down="x - 1/2")
    net.name(s="2*up - 3*down")
    net.layer(top="s")
    result = prove(net.finish("top"), "x == 1", "y == 0")
    assert result.reasons[1:] == ("layer 1: up = 1, down = 1/2, s = 1/2", "layer 2: top = 1/2")


@pytest.mark.parametrize("name", ["x", "y2", "h1", "h2_1", "max"])
def test_reserved_name_is_rejected(name):
    with pytest.raises(BadInput, match="has a meaning in claims already"):
        DenseBuilder(1).name(**{name: "x"})


def test_name_that_clashes_with_the_statement_is_rejected():
    net = DenseBuilder(1)
    net.layer(u="x")
    net.invariant("u >= 0")
    with pytest.raises(BadInput, match="u is both a variable of the statement and a value"):
        prove(net.finish("u"), "u == x", "y >= u", reals=["u"])


def test_unknown_says_where_the_proof_is_stuck_and_progress_is_shown():
    network, stages = build_square_range_task(40).network, set()
    token = progress_listener.set(lambda stage, done, total: stages.add((stage, total)))
    try:
        result = prove(network, UNIT, "y >= x - 1/4 or y == 5", timeout=2)
    finally:
        progress_listener.reset(token)
    assert result.verdict == "unknown" and ("sweeping the layers", 40) in stages
    assert result.reasons[0].startswith("the proof is stuck on 'y >= x - 1/4 or y == 5'")
    assert "cases are open at layer" in result.reasons[0] and "of 40; an invariant" in result.reasons[0]


STEPS = """
    def state():
        return Statement("t", {"near": Claim("0 <= x <= 1", "0 <= y - x^2 <= 4^-13")})

    def build():
        net, g, f = DenseBuilder(1), ["x"], ["x"]
        for i in range(1, 13):
            net.layer(*["x", "x - 1/2", "x"] if i == 1 else ["2*h1 - 4*h2", "2*h1 - 4*h2 - 1/2", last])
            last = f"h3 - (2*h1 - 4*h2)/4^{i}"
            g.append(f"(2*h{i}_1 - 4*h{i}_2)")
            f.append(f"(h{i}_3 - {g[i]}/4^{i})")

        def outline(o):
            for i in range(%d, 13, %d):
                exact = f"{f[i]} == x^2 + 4^-{i}*{g[i]}*(1 - {g[i]})"
                o.fact("chords", "0 <= x <= 1", [f"0 <= {g[i]} <= 1", exact])

        return Construction(net.finish(last), outline)
"""


@pytest.mark.parametrize(("first", "stride"), [(1, 1), (2, 2)])
def test_steps_need_no_hints_and_the_layers_between_them_are_filled(check, first, stride):
    result = assert_proved_by_both_checkers(check(STEPS % (first, stride), timeout=60))
    assert len(result.certificate.data["proof"][-1]["steps"]) < 100  # and not one for each of 2^12 pieces


def test_insufficient_hints_are_completed_by_search(check):
    text = """
        def state():
            return Statement("t", {"abs": Claim(True, "y == abs(x)")})

        def build():
            net = DenseBuilder(1)
            a, b = net.layer("x", "-x")
            return Construction(net.finish(a + b), lambda o: o.claim("abs", Split(o["x"] >= 1, a)))
    """
    assert "a gap" in collect_step_names(assert_proved_by_both_checkers(check(text)))


def test_a_construction_serves_each_call_of_its_network(check):
    text = """
        def state():
            claim = Claim("0 <= n < 4, n <= u <= n + 0.9, 1 <= v <= 1.9", "f(v) + f(u) == 1 + n")
            return Statement("t", {"sum": claim}, integers=["n"], reals=["u", "v"])

        def build():
            net = DenseBuilder(1)
            q = Quantiser(net, net.x[0] / 4, M=2, delta="1/40")

            def outline(o):
                at_u, at_v = o.at("f(u)"), o.at("f(v)")
                cell = q.prove(at_v).cell(1)
                first = at_v.fact("one", "1 <= v <= 1.9", q.digit.equals(Fraction(1, 4)), cell)
                at_u.claim("sum", [first, each_value(at_u["n"], 0, 3, q.prove(at_u).cell)])

            return Construction({"f": net.finish(4 * q.digit)}, outline)
    """
    assert "a gap" not in collect_step_names(assert_proved_by_both_checkers(check(text)))


def test_facts_apply_to_each_copy_of_a_construction(check):
    """The second quantiser is deeper, and has a carried value beside it. The network is run second."""
    text = """
        def state():
            claim = Claim("6/16 <= x <= 6/16 + 1/40", "before(x) + f(x) == x + 1/4 + 2/4")
            return Statement("t", {"two digits": claim})

        def build():
            net = DenseBuilder(1)
            first = Quantiser(net, net.x[0], M=2, delta="1/40")
            kept = net.carry(first.digit)
            second = Quantiser(net, first.remainder, M=2, delta="1/40")

            def outline(o):
                f = o.at("f(x)")
                cells = [first.prove(f).cell(1), second.prove(f).cell(2)]
                f.claim("two digits", [cells, kept.gates])

            f = net.finish(net.release(kept) + second.digit)
            return Construction({"before": DenseBuilder(1).finish("x"), "f": f}, outline)
    """
    assert "a gap" not in collect_step_names(assert_proved_by_both_checkers(check(text)))
    assert check(text.replace("+ 2/4", "+ 2/4 + 10^-30")).verdict == "refuted"


def test_the_steps_of_a_resnet_serve_two_coordinates_and_two_calls():
    net, knots, delta = ResidualBuilder(2), (0, 1, 2), Fraction(1, 4)
    steps = [Trapezoids(net, i, knots, [Fraction(t * (i + 1)) for t in (1, 2, 3)], delta) for i in (0, 1)]
    problem, network = Problem(None, None), net.finish(*net.x)
    u, v = problem.add_inputs(2)
    (y1, _), (_, z2) = (
        problem.run_network(network, [u, v], "y"),
        problem.run_network(network, [v + 1, 2 * u], "z"),
    )
    problem.add_claim("both", between(Fraction(5, 8), u, Fraction(3, 4)), [y1.equals(2), z2.equals(6)])
    outline = Outline(problem)  # which leaves no gap to search
    cells = [steps[0].prove_facts(outline.at("y1")).cells[0], steps[1].prove_facts(outline.at("z2")).cells[1]]
    outline.claim("both", cells)
    assert outline.proved_claims == {0} and not outline.failures


def test_a_block_is_placed_twice_and_is_not_opened():
    near, net = make_square_block(16), DenseBuilder(2)
    a, b = net.place(near("x1"), near("(x1 + x2)/2"))
    claim = "abs(y - (((x1 + x2)/2)^2 - x1^2)) <= 4^-17"
    assert_proved_by_both_checkers(prove(net.finish(b - a), "0 <= x1 <= 1, 0 <= x2 <= 1", claim, timeout=60))


def test_blocks_in_a_row_with_a_value_carried_past_them_make_a_block():
    near, net = make_square_block(12), DenseBuilder(1)
    kept = net.carry(net.x[0])
    (s,) = net.place(near("x"))
    (t,) = net.place(near(s / 2))
    claims = {"near": Claim(UNIT, "abs(y - x^4/4 - x) <= 4^-12")}
    both, outer = (
        Block(Statement("quartic", claims), Construction(net.finish(t + net.release(kept)))),
        DenseBuilder(1),
    )
    network = outer.finish(*outer.place(both("1 - x")))
    assert_proved_by_both_checkers(prove(network, UNIT, "abs(y - (1 - x)^4/4 - 1 + x) <= 4^-12", timeout=60))


def test_a_block_says_nothing_outside_its_assumption():
    net = DenseBuilder(1)
    network = net.finish(*net.place(make_square_block(3)("2*x")))
    assert prove(network, UNIT, "abs(y - 4*x^2) <= 4^-4").verdict == "refuted"


def test_a_block_with_integers_and_every_kind_of_neuron():
    net = DenseBuilder(1)
    kinds = [{"name": "leaky_relu", "alpha": "1/2"}, "floor", "step"]
    a, b, c = net.layer("x", "x", "x", activation=kinds)
    statement = Statement("b", {"c": Claim("0 <= n <= x < n + 1", "y == x + n + 1")}, integers=["n"])
    block, outer = Block(statement, Construction(net.finish(a + b + c))), DenseBuilder(1)
    network = outer.finish(*outer.place(block("x + 2", n="k + 2")))
    result = assert_proved_by_both_checkers(
        prove(network, "0 <= k <= x < k + 1", "y == x + k + 5", integers=["k"])
    )
    assert "c, of the block 'b'" in collect_step_names(result)
    with pytest.raises(BadInput, match="is an integer, but 'k . 2' need not be"):
        prove(network, "k == x", "y >= 0", reals=["k"])


def test_a_residual_block():
    net, outer = ResidualBuilder(1), ResidualBuilder(2)
    net.block(0, 2, "-x")
    absolute = Block(Statement("abs", {"c": Claim(True, "y == abs(x)")}), Construction(net.finish("x")))
    (a,), (b,) = outer.place(absolute("x1")), outer.place(absolute("x2"))
    assert_proved_by_both_checkers(prove(outer.finish(a + b), show="y >= x1 - x2"))


def test_a_false_block_is_named_and_proves_nothing():
    net, outer = DenseBuilder(1), DenseBuilder(1)
    false = Block(Statement("wrong", {"c": Claim(True, "y == x")}), Construction(net.finish(*net.layer("x"))))
    result = prove(outer.finish(*outer.place(false("x"))), show="y == x")
    assert result.verdict == "refuted" and "c, of the block wrong" in result.reasons[1]


@pytest.mark.parametrize(
    ("place", "message"),
    [
        (lambda net, b: net.place(b), "place takes a Block at its inputs"),
        (lambda net, b: net.place(b("x", "x")), "the inputs of the block 'square'"),
        (lambda net, b: net.place(b("x", n=1)), "has no variable 'n'"),
        (lambda net, b: net.place(b("x"), make_square_block(2)("x")), r"found the depths \[1, 2\]"),
        (lambda net, b: ResidualBuilder(1).place(b("x")), "is dense, and does not fit"),
        (lambda net, b: Block(b, b), "takes a Statement and a Construction"),
    ],
)
def test_incompatible_block_is_rejected(place, message):
    with pytest.raises(BadInput, match=message):
        place(DenseBuilder(1), make_square_block(1))
