"""The input and the output of an exporter, and the naming and commenting that the exporters share."""

from collections.abc import Iterable
from copy import copy
from typing import NamedTuple

from exactnets.api.formatting import ProblemFormatter, escape_unprintable
from exactnets.api.result import Result
from exactnets.api.summary import format_lemma_rows, format_parameter_rows, get_family_lines
from exactnets.builders.lowering import LoweredNetwork, lower_on_new_inputs
from exactnets.prover.circuits.cone_of_influence import collect_fanin
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import AffineForm
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.problem import EncodedClaim, Problem, make_indexed_names
from exactnets.trusted.specification.side_conditions import SideCondition

MAX_LISTED_NAMES = 12  # in one remark


class ExportSource(NamedTuple):
    """What is exported: a network, or the `query` of a certificate.

    `refuted` is the verdict that the certificate states. `result` is its replay, or None if it does not
    replay. `tokens` is the sequence length to which a recurrent network is unrolled. `file_name` is the
    certificate's, without its directory.
    """

    network: Network | None
    query: Query | None = None
    refuted: bool = False
    tokens: int | None = None
    result: Result | None = None
    file_name: str = ""

    def select_claims(self, problem: Problem) -> list[EncodedClaim]:
        """Return the claims to export: for a refutation, only those whose failure refutes the statement."""
        return [claim for claim in problem.claims if claim.role == "claim" or not self.refuted]

    def select_conditions(self, problem: Problem) -> list[SideCondition]:
        """Return the side conditions to export. For a refutation, these are only the necessary ones."""
        return [condition for condition in problem.conditions if condition.is_necessary or not self.refuted]

    def describe_verdict(self) -> list[str]:
        """Return the lines that state the verdict, with its notes or its counterexample."""
        if self.query is None:
            return []
        if self.result is None:
            return ["Verdict: none. The certificate does not replay, so the statement may be false."]
        if self.result:
            return ["Verdict: proved.", *self.result.notes]
        reasons = [f"Counterexample: {reason}." for reason in self.result.reasons]
        return ["Verdict: refuted. The statement is false.", *reasons]

    def build_header(self) -> list[str]:
        """Return the lines of an exported file's header comment."""
        network = [] if self.network is None else [repr(self.network)]
        if (query := self.query) is None:
            return ["Written by exactnets.", *network]
        title = f"Written by exactnets. {query.id} ({query.scope}): {query.statement.title}"
        rows = [
            f"{name} = {value}" for name, value in (*format_parameter_rows(query), *format_lemma_rows(query))
        ]
        return [
            title,
            *self.describe_verdict(),
            query.statement.text,
            *rows,
            *get_family_lines(query),
            *network,
        ]


class ExportedFile(NamedTuple):
    """The content of an exported file, with the remarks and warnings to print for the user."""

    data: bytes
    remarks: list[str]
    warnings: tuple[str, ...] = ()


def find_initial_run(problem: Problem, network: Network, tokens: int = 1) -> LoweredNetwork | None:
    """Return the run of `network` if its gates are a prefix of the problem's circuit, and otherwise None."""
    if not network.activation.is_exact:
        return None
    prefix = Circuit()
    run, _ = lower_on_new_inputs(network, prefix, tokens)
    circuit, size = problem.circuit, len(prefix)
    return (
        run if (circuit.kinds[:size], circuit.arguments[:size]) == (prefix.kinds, prefix.arguments) else None
    )


def get_token_count(source: ExportSource) -> int:
    """Return the sequence length to unroll, which is 1 unless the network is recurrent."""
    if not isinstance(source.network, RecurrentNetwork):
        return 1
    tokens = source.tokens or (source.query.parameters.get("T") if source.query else None)
    if tokens is None:
        raise BadInput(
            "the network is recurrent, and this format requires a fixed sequence length: give --tokens T"
        )
    return int(tokens)


def copy_problem(problem: Problem) -> Problem:
    """Return a copy of `problem` to which gates, runs and names can be added."""
    duplicate = copy(problem)
    duplicate.circuit = copy(problem.circuit)
    duplicate.runs = [*problem.runs]
    duplicate.forms = dict(problem.forms)
    for name in ("kinds", "arguments", "inputs", "products"):
        setattr(duplicate.circuit, name, copy(getattr(problem.circuit, name)))
    return duplicate


def build_problem_with_run(source: ExportSource) -> tuple[Problem, LoweredNetwork | None]:
    """Return the source's problem, extended by a run of its network if it has none, and that run.

    The source is not modified.
    """
    problem = Problem(None, None) if source.query is None else source.query.problem
    if (network := source.network) is None:
        return problem, None
    tokens = get_token_count(source)
    if (initial_run := find_initial_run(problem, network, tokens)) is not None:
        return problem, initial_run
    problem = copy_problem(problem)
    run, traces = lower_on_new_inputs(network, problem.circuit, tokens)
    problem.runs += traces
    indices = [f"[{t + 1}]" for t in range(tokens)] if isinstance(network, RecurrentNetwork) else [""]
    prefix = "net_" if problem.forms else ""
    for letter, size, variables in (("x", network.inputs, run.inputs), ("y", network.outputs, run.outputs)):
        names = [f"{prefix}{name}{index}" for index in indices for name in make_indexed_names(letter, size)]
        problem.forms |= {name: AffineForm({v: 1}) for name, v in zip(names, variables, strict=True)}
    return problem, run


def assign_variable_names(problem: Problem) -> list[str]:
    """Return a unique name for each variable index: its declared name, h<layer>_<neuron>, or v<index>."""
    display_names, used_names, names = ProblemFormatter(problem).names, set(problem.forms), ["1"]
    declared = {v for form in problem.forms.values() for v in form.row}
    for variable in range(1, len(problem.circuit)):
        name = display_names.get(variable, "'")
        if variable not in declared:
            name = f"v{variable}" if name.endswith("'") else name
            while name in used_names:
                name += "_"
            used_names.add(name)
        names.append(name)
    return names


def collect_dependencies(circuit: Circuit, variables: Iterable[int]) -> list[int]:
    """Return `variables` and their transitive fan-in, in topological order and without the constant."""
    return [variable for variable in collect_fanin(circuit, variables) if variable]


def collect_claim_variables(claims: Iterable[EncodedClaim]) -> set[int]:
    return {variable for claim in claims for side in claim.sequent for row, _ in side for variable in row}


def format_name_list(names: Iterable[str], limit: int = MAX_LISTED_NAMES) -> str:
    """Join the distinct `names`, and abbreviate the list after `limit` of them."""
    unique = list(dict.fromkeys(names))
    return "; ".join(unique[:limit]) + (f"; and {len(unique) - limit:,} more" if len(unique) > limit else "")


def format_comment(prefix: str, line: str) -> str:
    """Return `line` as a comment after `prefix`, escaped to one ASCII line so that it cannot end early."""
    return f"{prefix} {escape_unprintable(line).encode('ascii', 'backslashreplace').decode()}".rstrip()
