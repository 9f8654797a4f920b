"""Lemma 6: the decoder, from codewords to target vectors."""

from collections.abc import Sequence
from fractions import Fraction

from exactnets.library.minwidth.definitions.defaults import repeat_to_length
from exactnets.library.minwidth.definitions.narrow_networks import format_vector
from exactnets.library.minwidth.lemma14.statement import MAX_DY
from exactnets.trusted.base.errors import BadInput, check_limit
from exactnets.trusted.base.rationals import abbreviate_rational, compute_power
from exactnets.trusted.base.validators import (
    Vector,
    check_length,
    expect_distinct,
    expect_integer,
    parse_matrix,
    parse_object,
    parse_positive,
    parse_vector,
)
from exactnets.trusted.kernel.forms import constrain_to_box, equate_all
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.specification.side_conditions import SumAtMost, evaluate_network_output
from exactnets.trusted.specification.statement import Parameter, ParameterValues, Statement

MAX_P = 1000


def check_hypotheses(codewords: Vector, targets: Sequence[Vector], **others: object) -> None:
    check_length(targets, len(codewords), "targets", "one for each codeword")
    check_limit(len(targets[0]), MAX_DY, "entries in a target")
    for i, target in enumerate(targets):
        for j, entry in enumerate(target):
            if not 0 <= entry <= 1:
                raise BadInput(
                    f"targets[{i}][{j}] must lie in [0, 1], as the outputs do, "
                    f"but is {abbreviate_rational(entry)}"
                )


def encode_claims(
    problem: Problem, codewords: Vector, targets: Sequence[Vector], gamma: Fraction, p: int
) -> None:
    dy = len(targets[0])
    gamma_power = compute_power(gamma, p)
    (x,), y = problem.run_relu_network(1, dy, width=max(dy, 2))

    # A p-norm is not linear. So the witness lists each f(c_i), and the kernel checks those values.
    outputs = parse_matrix(
        parse_object(problem.witness, "witness", ["outputs"])["outputs"], "witness.outputs"
    )
    check_length(outputs, len(codewords), "witness.outputs", "one for each codeword")
    check_length(outputs[0], dy, "witness.outputs[0]", "as many as a target")
    for i, (c, output) in enumerate(zip(codewords, outputs, strict=True), 1):
        problem.add_claim(f"codeword {i}", [x.equals(c)], equate_all(y, output), role="support")
    violations = [
        i for i, u in enumerate(outputs) if not SumAtMost([u], [targets[i]], p, gamma_power).is_satisfied()
    ]
    if violations:  # the witness may be wrong, so only the network's own value refutes
        c, v = codewords[violations[0]], targets[violations[0]]
        f_c = evaluate_network_output(problem.network, (c,))
        name = f"f({abbreviate_rational(c)}) within {abbreviate_rational(gamma)} of {format_vector(v)}"
        problem.add_necessary_condition(
            name, SumAtMost([f_c], [v], p, gamma_power), format_vector(f_c), point=(c,)
        )
    found = f"{len(violations)} of the witness's outputs too far"
    problem.add_sufficient_condition(
        "each f(c_i) within gamma of v_i", SumAtMost(outputs, targets, p, gamma_power), found
    )
    problem.add_claim("the range", [], constrain_to_box(y, [(0, 1)] * dy))


def _choose_default_codewords(given: ParameterValues) -> Sequence[object]:
    count = len(parse_matrix(given["targets"], "targets")) if "targets" in given else 3
    return [-2, "1/3", *range(5, count + 3)][:count]


STATEMENT = Statement(
    "The decoder",
    "A ReLU network of width max(dy, 2) has ||f(c_i) - v_i||_p <= gamma for every codeword c_i and its "
    "target v_i, and f(R) lies in [0, 1]^dy.",
    [
        Parameter(
            "codewords", expect_distinct(parse_vector), _choose_default_codewords, "distinct numbers c_i"
        ),
        Parameter(
            "targets",
            parse_matrix,
            lambda given: repeat_to_length([[0, 1], ["1/3", "2/3"], ["9/10", "1/5"]], given["codewords"]),
            "a v_i in [0, 1]^dy for each",
        ),
        Parameter("gamma", parse_positive, "1/10", "the distance allowed"),
        Parameter("p", expect_integer(1, MAX_P), 2, "the norm; an integer"),
    ],
    encode_claims,
    check_hypotheses,
)
