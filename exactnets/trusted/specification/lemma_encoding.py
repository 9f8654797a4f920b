"""Encoding of a `Lemma` as the variables, claims and side conditions of a `Problem`."""

import re
from collections.abc import Iterator, Mapping, Sequence

from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.validators import Vector, find_duplicate
from exactnets.trusted.kernel.forms import FALSE
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.syntax.cases import Case
from exactnets.trusted.syntax.lowering import RESERVED
from exactnets.trusted.syntax.parser import parse_expression
from exactnets.trusted.syntax.tree import Call, Name, Node, iterate_nodes

from .claim_encoding import collect_variables, encode_assumption, encode_conclusion, encode_term
from .lemma import UNNAMED_CLAIM, Claim, Lemma
from .network_calls import list_callees
from .problem import Problem, make_indexed_names

MAX_INPUTS = 1_000_000  # the number of inputs x1, x2, ... that claims about named networks may reference

ClaimDomains = dict[str, list[Case]]  # the cases of each claim's assumption


def _describe_sides(name: str) -> Claim:
    """Return the locations that error messages give for the two sides of the claim `name`."""
    if name == UNNAMED_CLAIM:
        return Claim("assume", "show")
    return Claim(f"the assumption of {quote_value(name)}", f"the claim {quote_value(name)}")


def _iter_input_counts(problem: Problem, tree: Node) -> Iterator[int]:
    """Yield the input count that each reference needs: 3 for x3, and the input count of f for f(x)."""
    callees = dict(list_callees(problem.networks))
    for node in iterate_nodes(tree):
        match node:
            case Name(name) if match := re.fullmatch("x([1-9][0-9]{0,9})?", name):
                yield int(match[1] or 1)
            case Call(callee, (Name("x"),)):
                name, _ = callees.get(callee, (callee, 0))
                yield problem.networks[name].inputs if name in problem.networks else 1


def _declare_call_inputs(problem: Problem, lemma: Lemma) -> None:
    """Validate the names of the networks, and declare as many inputs x1, x2, ... as `lemma` references."""
    for name, network in problem.networks.items():
        if isinstance(network, RecurrentNetwork):
            raise BadInput(f"a claim calls dense and residual networks, but {name} is {network.kind}")
    names = [name for name, _ in list_callees(problem.networks)]
    names += [name for name, network in problem.networks.items() if network.outputs > 1]
    if duplicate := find_duplicate(names):
        raise BadInput(f"{names[duplicate[0]]} is both a network and an output of another; rename one")
    if reserved := [name for name in names if name.lower() in RESERVED]:
        raise BadInput(f"{reserved[0]} has a meaning in claims already, so a network needs another name")
    texts = [(text, f"the definition of {name}") for name, text in lemma.define.items()]
    texts += [
        side
        for name, claim in lemma.claims.items()
        for side in zip(claim, _describe_sides(name), strict=True)
    ]
    trees = [parse_expression(text, location) for text, location in texts]
    input_count = max([0, *(n for tree in trees for n in _iter_input_counts(problem, tree))])
    check_limit(input_count, MAX_INPUTS, "inputs that the claims mention")
    # A witness or a counterexample needs at least one coordinate.
    problem.add_inputs(input_count if lemma.integers or lemma.reals else max(input_count, 1))


def _run_single_network(problem: Problem, T: int | None) -> None:
    """Append the gates of the unnamed network. Token t has inputs x1[t], ... and outputs y1[t], ..."""
    network = problem.network
    if not isinstance(network, RecurrentNetwork):
        if T is not None:
            raise BadInput(
                f"T is a number of tokens, but the network is {network.kind}, not recurrent"
                f"; found T = {quote_value(T)}"
            )
        problem.run_network(network, problem.add_inputs(network.inputs))
        return
    if T is None:
        raise BadInput("the network is recurrent, so give the number of tokens T (--tokens), and write x[1]")
    names = make_indexed_names("x", network.inputs)
    tokens = [[problem.add_input(f"{name}[{t}]") for name in names] for t in range(1, T + 1)]
    problem.x = [x for token in tokens for x in token]
    problem.runs += network.unroll_cells(problem.circuit, tokens)
    for t, trace in enumerate(problem.runs, 1):
        for name, y in zip(make_indexed_names("y", network.outputs), trace.outputs, strict=True):
            problem.name_variable(f"{name}[{t}]", y)
    problem.notes.append(f"The claim is about sequences of length T = {T}.")


def encode_domains(problem: Problem, lemma: Lemma, T: int | None = None) -> ClaimDomains:
    """Declare the variables of `lemma`, and return the cases of each claim's assumption."""
    if not problem.networks:
        _run_single_network(problem, T)
    elif T is not None:
        raise BadInput(
            "T is a number of tokens, but a network that has a name is not recurrent"
            f"; found T = {quote_value(T)}"
        )
    else:
        _declare_call_inputs(problem, lemma)
    declared = [problem.add_input(name, integer=True) for name in lemma.integers]
    declared += [problem.add_input(name) for name in lemma.reals]
    if problem.networks:  # any variable may be a network's argument, so a counterexample reports them all
        problem.x = problem.x + declared
    names = collect_variables(problem)
    for name, text in lemma.define.items():
        names[name] = problem.define_variable(
            name, encode_term(problem, names, text, f"the definition of {name}")
        )
    return {
        name: encode_assumption(problem, names, lemma.claims[name].assume, _describe_sides(name).assume)
        for name in sorted(lemma.claims)
    }


def encode_lemma(problem: Problem, lemma: Lemma, T: int | None = None) -> ClaimDomains:
    """Add the claims and side conditions of `lemma`, and return the cases of each claim's assumption."""
    domains, problem.lemma = encode_domains(problem, lemma, T), lemma
    names = collect_variables(problem)
    for name, domain in domains.items():
        encode_conclusion(problem, names, domain, lemma.claims[name].show, _describe_sides(name).show, name)
    for name, network in (problem.networks or {"": problem.network}).items():
        for quantity, found, limit in (
            ("width", network.width, lemma.width),
            ("depth", network.depth, lemma.depth),
        ):
            if limit is not None:
                problem.require_at_most(quantity, found, limit, name)
    for description in sorted(lemma.distinct):
        problem.require_distinct(description, lemma.distinct[description])
    return domains


def _describe_satisfying_point(*names: str) -> str:
    if names == (UNNAMED_CLAIM,):
        return "input meets the assumptions"
    return f"point meets the assumptions of {' or '.join(map(quote_value, names))}"


def encode_vacuity_witness(
    problem: Problem, domains: ClaimDomains, empty: Sequence[str], examples: Mapping[str, Vector]
) -> None:
    """Check the witness of whether each claim is vacuous.

    The proof must show that the assumptions of the claims named in `empty` are unsatisfiable. Each point in
    `examples` must satisfy its claim's assumption. Any other claim gets a note that it may be vacuous.
    """
    for name in [*empty, *examples]:
        if name not in domains:
            raise BadInput(f"the witness names {quote_value(name)}, which is not a claim")
    for name in empty:
        for case in domains[name]:
            problem.add_claim(f"no {_describe_satisfying_point(name)}", case, [FALSE], role="support")
        problem.figures["vacuous"] = True
        problem.notes.append(f"Vacuous: no {_describe_satisfying_point(name)}, so the domain is empty.")
    for name, point in examples.items():
        values = problem.circuit.evaluate_cone(
            point, [constraint for case in domains[name] for constraint in case]
        )
        if not any(all(constraint.is_satisfied(values) for constraint in case) for case in domains[name]):
            raise BadInput(f"the witness is wrong to say that its {_describe_satisfying_point(name)}")
    if unknown := sorted(domains.keys() - {*empty, *examples}):
        problem.notes.append(f"It is not known whether any {_describe_satisfying_point(*unknown)}.")
