"""Lemma 17: a max-min string and its input, side by side."""

from collections.abc import Sequence

from exactnets.trusted.base.validators import Box, check_length, expect_choice, expect_list, parse_box
from exactnets.trusted.kernel.forms import constrain_to_box, equate_all
from exactnets.trusted.networks.affine import AffineMap, parse_affine_map
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.statement import Parameter, ParameterValues, Statement


def check_hypotheses(maps: Sequence[AffineMap], operations: Sequence[str], box: Box) -> None:
    check_length(operations, len(maps) - 1, "operations", "one fewer than maps")
    check_length(box, maps[0].inputs, "box", "one for each column of a map")
    for k, h in enumerate(maps):
        check_length(h.rows, len(maps[0].rows), f"maps[{k}].weight", "as many as the first map")
        check_length(range(h.inputs), len(box), f"maps[{k}].weight[0]", "as many as the first map")


def encode_claims(problem: Problem, maps: Sequence[AffineMap], operations: Sequence[str], box: Box) -> None:
    dx, dy = len(box), len(maps[0].rows)
    x, y = problem.run_relu_network(dx, dx + dy, width=dx + dy)
    problem.require_at_most("layers", problem.network.depth + 1, len(maps))
    f = maps[0].apply_to_forms(x)
    for k, (tau, h) in enumerate(zip(operations, maps[1:], strict=True), 2):
        for j, h_j in enumerate(h.apply_to_forms(x)):
            value = (
                problem.circuit.add_maximum(f[j], h_j)
                if tau == "max"
                else problem.circuit.add_minimum(h_j, f[j])
            )
            f[j] = problem.define_variable(f"s{k}_{j + 1}", value)
    problem.add_claim("the input is reproduced", constrain_to_box(x, box), equate_all(y[:dx], x))
    problem.add_claim("the string is reproduced", constrain_to_box(x, box), equate_all(y[dx:], f))


def _choose_default_operations(given: ParameterValues) -> list[str]:
    return [("max", "min")[k % 2] for k in range(len(given["maps"]) - 1)]


STATEMENT = Statement(
    "Max-min strings",
    "A ReLU network of width dx + dy and at most L layers has g(x) = (x, f(x)) on the box, for the max-min "
    "string f = tau_(L-1)(h_L, ... tau_2(h_3, tau_1(h_2, h_1))). The layers number depth + 1.",
    [
        Parameter(
            "maps",
            expect_list(parse_affine_map),
            [
                {"weight": [[1, -1]], "bias": [0]},
                {"weight": [[-1, 1]], "bias": [0]},
                {"weight": [[0, "1/2"]], "bias": ["1/4"]},
            ],
            "the affine maps h_1, ..., h_L, each written like a layer",
        ),
        Parameter(
            "operations",
            expect_list(expect_choice("max", "min"), 0),
            _choose_default_operations,
            "tau_1, ...: max or min",
        ),
        Parameter(
            "box", parse_box, lambda given: [[0, 1]] * given["maps"][0].inputs, "[low, high] for each input"
        ),
    ],
    encode_claims,
    check_hypotheses,
)
