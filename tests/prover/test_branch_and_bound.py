"""Branch and bound on dense networks. Floats guide the search, and exact arithmetic decides."""

from fractions import Fraction

import pytest
import z3

from exactnets import Network, prove, verify
from exactnets.prover import strategy
from exactnets.prover.proof.steps import serialize_steps
from exactnets.prover.tactics.branch_and_bound import lp_relaxation, shared_bounds, subproblem, tree
from exactnets.storage.files import encode_json
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import constrain_to_box
from exactnets.trusted.kernel.rules import Sequent, check_fact
from tests.prover.helpers import draw_network, restrict_strategy
from tests.support.dense import create_evaluator, perturb_network
from tests.support.paths import run_python

SQUARE = "-1 <= x1 <= 1, -1 <= x2 <= 1"
TINY = Fraction(1, 10**12)


@pytest.fixture(autouse=True)
def use_branch_and_bound_first(monkeypatch):
    monkeypatch.setattr(strategy, "MAX_SMALL_TERM_COUNT", 0)
    monkeypatch.setattr(strategy, "MAX_SPARSE_FAN_IN", 0)
    restrict_strategy(monkeypatch, strategy.CASE_SPLITTING)


def encode_in_z3(network):
    names = {"x1": z3.Real("x1"), "x2": z3.Real("x2"), "abs": z3.Abs}
    values, slope = [names["x1"], names["x2"]], z3.RealVal(str(network.activation.alpha))
    for k, layer in enumerate(network.layers):
        values = [z3.If(v > 0, v, slope * v) for v in values] if k else values
        values = [
            sum(z3.RealVal(str(w)) * v for w, v in zip(row, values, strict=True)) + z3.RealVal(str(b))
            for row, b in zip(layer.weight, layer.bias, strict=True)
        ]
    return names | {"y1": values[0], "y2": values[1]}


BOX = ["x1 >= -1", "x1 <= 1", "x2 >= -1", "x2 <= 1"]
DOMAINS = {
    "box": BOX,
    "open box": ["x1 > -1", "x1 < 1", "x2 > -1", "x2 < 1"],
    "triangle": ["x1 >= 0", "x2 >= 0", "3*x1 + x2 <= 2"],
    "a bound through abs": ["abs(x1) <= 1", *BOX[2:]],
    "line": [*BOX, "3*x1 + 7*x2 == 1"],
    "one input fixed": ["3*x1 == 1", *BOX[2:]],
    "a condition on an output": [*BOX, "y2 >= y1 - 1"],
    "strip": BOX[:2],
}


@pytest.mark.parametrize(("seed", "domain"), list(enumerate(DOMAINS)))
def test_bounds_near_the_maximum_agree_with_z3(domain, seed):
    network = draw_network(seed, 2, 4, 4, 2, activation="leaky_relu" if seed % 3 == 0 else "relu")
    names, optimizer = encode_in_z3(network), z3.Optimize()
    premises = [eval(text, names) for text in DOMAINS[domain]]
    optimizer.add(premises)
    objective = optimizer.maximize(names["y1"])
    optimizer.check()
    maximum = Fraction(str(objective.upper_values()[1]))
    for relation, bound in [
        ("<=", maximum),
        ("<", maximum),
        ("<=", maximum - TINY),
        ("<", maximum + TINY),
        ("<=", maximum + 1),
        ("==", maximum),
    ]:
        solver = z3.Solver()
        solver.add(*premises, z3.Not(eval(f"y1 {relation} b", names | {"b": z3.RealVal(str(bound))})))
        expected = {"sat": "refuted", "unsat": "proved"}[str(solver.check())]
        result = prove(network, DOMAINS[domain], f"y1 {relation} {bound}")
        assert result.verdict == expected, (relation, bound, result)


def build_spiked_network(height):
    """Return a dense network whose last output has the strict maximum `height` at (1/3, -2/7)."""
    data = draw_network(5, 2, 20, 20, 1).to_json()
    first, second, last = data["layers"]
    first["weight"] += [[1, 0], [-1, 0], [0, 1], [0, -1]]
    first["bias"] += ["-1/3", "1/3", "2/7", "-2/7"]
    second["weight"] = [[*row, 0, 0, 0, 0] for row in second["weight"]] + [[0] * 20 + [-1] * 4]
    second["bias"].append(height)
    last["weight"] = [[*last["weight"][0], 0], [0] * 20 + [1]]
    last["bias"].append(0)
    return Network.from_json(data)


def test_tiny_interior_violation_is_found():
    network = build_spiked_network(1 + TINY)
    result = prove(network, SQUARE, "y2 <= 1")
    assert 1 < create_evaluator(network)(*result.counterexample)[1] <= 1 + TINY
    assert prove(build_spiked_network(1), SQUARE, "y2 <= 1")
    assert prove(build_spiked_network(1), SQUARE, "y2 < 1").counterexample == (
        Fraction(1, 3),
        Fraction(-2, 7),
    )


@pytest.mark.parametrize("max_entries", [lp_relaxation.MAX_LP_ENTRIES, 200])
def test_high_dimensional_goal_splits_on_neuron_phases(monkeypatch, max_entries):
    monkeypatch.setattr(lp_relaxation, "MAX_LP_ENTRIES", max_entries)
    network = draw_network(1, 40, 5, 5, 1)
    box = [f"0 <= x{i} <= 1/4" for i in range(1, 41)]
    low, high = Fraction(-100), Fraction(100)
    while high - low > Fraction(1, 4):
        result = prove(network, box, f"y <= {(low + high) / 2}")
        if result:
            high, proof = (low + high) / 2, result.certificate.data["proof"]
        else:
            low = create_evaluator(network)(*result.counterexample)[0]
    assert any(step[0] == "split" and len(step[1]) > 10 for step in proof[0]["steps"])


def test_disjuncts_share_bounds_and_certificate_is_deterministic():
    network, claim = draw_network(2, 2, 12, 12, 3), "not (y1 >= 60 or y2 >= 60 or y3 >= 60)"
    result, repeated = prove(network, SQUARE, claim), prove(network, SQUARE, claim)
    assert [entry.get("name") for entry in result.certificate.data["proof"]].count(
        shared_bounds.LEMMA_NAME
    ) == 1
    assert encode_json(result.certificate.data) == encode_json(repeated.certificate.data)
    assert verify(result.certificate)


def test_shared_bounds_remain_valid_below_a_split():
    network = draw_network(1, 2, 6, 6, 2)
    values = [
        create_evaluator(network)(Fraction(i, 8), Fraction(j, 8))[0]
        for i in range(-8, 9)
        for j in range(-8, 9)
    ]
    result = prove(network, SQUARE, f"{min(values)} - 1/4 <= y1 <= {max(values)} + 1/4")
    assert result, result.reasons
    assert shared_bounds.LEMMA_NAME in [fact.get("name") for fact in result.certificate.data["proof"]]


def test_unsound_float_bounds_do_not_change_the_verdict(monkeypatch):
    monkeypatch.setattr(subproblem, "RELATIVE_PADDING", -0.05)
    network = draw_network(3, 2, 4, 4, 2)
    attained = create_evaluator(network)(1, 1)[0]
    assert prove(network, SQUARE, "y1 <= 100, y2 <= 100")
    assert prove(network, SQUARE, f"y1 < {attained}").verdict == "refuted"


def test_tree_finds_the_counterexample_without_sampling(monkeypatch):
    monkeypatch.setattr(tree.BranchAndBoundTree, "_attack_node", lambda *arguments: None)
    monkeypatch.setattr("exactnets.prover.driver.generate_candidates", lambda *arguments: [])
    assert prove(build_spiked_network(1 + TINY), SQUARE, "y2 <= 1").verdict == "refuted"


@pytest.mark.parametrize("size", ["10^400", "10^200", "10^-400"])
def test_numbers_outside_the_float_range_are_decided(size):
    network = perturb_network(draw_network(4, 2, 3, 3, 1), 1, 0, 0, by=Fraction(10) ** int(size[3:]))
    assert prove(network, f"0 <= x1 <= {size}, 0 <= x2 <= {size}", "abs(y) <= 10^900")


def test_search_resumes_and_proves_several_conclusions():
    circuit = Circuit()
    x = [circuit.add_input(), circuit.add_input()]
    y = draw_network(6, 2, 8, 8, 2).add_gates(circuit, x).outputs
    goal = Sequent(
        constrain_to_box(x, [(-1, 1)] * 2), [y[0] < 50, y[0] >= -50, (y[1] - y[1]).equals(0), x[0] <= 1]
    )
    search, resume_count = strategy.GoalSearch(circuit, goal), 1
    while (steps := search.resume_search(1)) is None:
        resume_count += 1
    assert resume_count > 1
    check_fact(circuit, [goal], 0, serialize_steps(steps))


def test_small_problem_imports_no_numerical_library():
    script = (
        "import sys; from exactnets import Network, prove;"
        "net = Network.from_arrays([[[1, 2, 3, 4, 5]] * 3, [[1, -2, 3]]], [[0, 1, 2], [0]]);"
        "box = [f'0 <= x{i} <= 1' for i in range(1, 6)];"
        "print(prove(net, box, 'y <= 34').verdict, {'numpy', 'highspy', 'flint'} & set(sys.modules))"
    )
    assert run_python("-c", script).stdout == "proved set()\n"
