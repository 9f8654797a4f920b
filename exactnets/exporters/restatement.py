"""Restate what the checker establishes by direct computation as claims that a solver can decide."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from exactnets.builders.members import convert_to_network
from exactnets.builders.specialization import specialize_formula
from exactnets.library.measure.output_range.statement import select_outputs
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import Box, Vector
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.kernel.forms import FALSE, ONE, between, constrain_to_box, equate_all
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.problem import Problem, make_indexed_names
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.lowering import Lowering
from exactnets.trusted.vcgen.evaluation import IndexTuple
from exactnets.trusted.vcgen.member import MemberBuilder, get_entry
from exactnets.trusted.vcgen.program import Family
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import FamilyPoint

from .source import ExportSource


def _restate_output_range(
    network: Network, box: Box, low: Fraction, high: Fraction, output: int | None
) -> Problem:
    """Return the problem that the selected outputs lie between `low` and `high` on `box`."""
    problem = Problem(network, None)
    x = problem.add_inputs(network.inputs)
    y = problem.run_network(network, x)
    outputs = [y[j] for j in select_outputs(network, output)]
    problem.add_claim(
        "the range", constrain_to_box(x, box), constrain_to_box(outputs, [(low, high)] * len(outputs))
    )
    return problem


def _restate_lipschitz(
    network: Network, points: Sequence[Vector], box: Box, low: Fraction, high: Fraction | None
) -> Problem:
    """Return the problem that `high` is a Lipschitz constant on `box`, and that `points` attain `low`."""
    problem = Problem(network, None)
    x = problem.add_inputs(network.inputs)
    y = problem.run_network(network, x)
    u = [problem.add_input(name) for name in make_indexed_names("u", network.inputs)]
    differences = [a - b for a, b in zip(y, problem.run_network(network, u, "w"), strict=True)]
    if high is not None:
        distance = problem.add_input("d")
        input_bounds = [
            bound for a, b in zip(x, u, strict=True) for bound in between(-distance, a - b, distance)
        ]
        output_bounds = [
            bound
            for difference in differences
            for bound in between(-distance * high, difference, distance * high)
        ]
        problem.add_claim(
            "the upper bound",
            [*constrain_to_box(x, box), *constrain_to_box(u, box), *input_bounds],
            output_bounds,
        )
    attained = low * (max(abs(a - b) for a, b in zip(*points, strict=True)) or 1)
    below_attained = [
        bound for difference in differences for bound in (difference < attained, difference > -attained)
    ]
    problem.add_claim(
        "the lower bound", [*equate_all(x, points[0]), *equate_all(u, points[1]), *below_attained], [FALSE]
    )
    return problem


def _restate_family_counterexample(family: Family, point: FamilyPoint) -> Problem:
    """Return the claims of `family` at `point`. The solver computes the outputs from constant inputs."""
    member = MemberBuilder(family).build_member(point.valuation)
    network = convert_to_network(member, point)
    problem = Problem(network, None)
    token_keys = member.list_token_indices(point.valuation)
    output_keys = [(name, key) for name, rows in member.outputs.items() for key in rows]
    terms: dict[str, dict[IndexTuple, tree.Node]] = {name: {} for name in family.list_output_names()}
    for suffix in family.run_suffixes:
        inputs = [
            [ONE * get_entry(point.valuation, n + suffix, t + k) for n, k in member.input_keys]
            for t in token_keys
        ]
        if isinstance(network, RecurrentNetwork):
            traces = network.unroll_cells(problem.circuit, inputs)
        else:
            traces = [network.add_gates(problem.circuit, inputs[0])]
        for token, trace in zip(token_keys, traces, strict=True):
            for (name, key), output in zip(output_keys, trace.outputs, strict=True):
                label = name + suffix + "".join(f"[{index}]" for index in token + key)
                problem.name_variable(label, output)
                terms[name + suffix][token + key] = tree.Name(label)
    lowering = Lowering(problem.circuit, problem.forms, "the claim")
    for name, claim in family.claims.items():
        for sequent in lowering.lower_facts(specialize_formula(claim, point.valuation, terms)):
            problem.add_claim(f"{family.name}: {name}, at the counterexample", *sequent)
    return problem


def _restate_problem(query: Query, refuted: bool) -> Problem:
    network, problem = query.network, query.problem
    if network is not None and query.id == "measure.output_range":
        return _restate_output_range(network, **query.parameters)
    if network is not None and query.id == "measure.lipschitz":
        return _restate_lipschitz(network, problem.figures["points"], **query.parameters)
    if "at" in problem.figures:
        family = parse_families(problem.figures["family"])[problem.witness["at"]["family"]]
        if all(condition.holds for condition in problem.conditions[1 + len(family.claims) :]):  # the sizes
            with suppress(BadInput):  # it may be refuted because it has no member
                return _restate_family_counterexample(family, problem.figures["at"])
    return problem


def restate_as_claims(source: ExportSource) -> ExportSource:
    """Restate an output range, a Lipschitz constant or a family's refutation as claims.

    Any other `source` is returned unchanged.
    """
    if (query := source.query) is None:
        return source
    return source._replace(query=query._replace(problem=_restate_problem(query, source.refuted)))
