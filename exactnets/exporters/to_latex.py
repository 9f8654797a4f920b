"""Export to LaTeX: a statement to paste into a paper, followed by its network and its linear claims."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from exactnets.api.summary import format_condition, format_parameter_rows
from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.lemma import Lemma
from exactnets.trusted.specification.problem import EncodedClaim, Problem
from exactnets.trusted.specification.statement import INSTANCE
from exactnets.trusted.syntax.parser import limit_recursion

from .circuit_printer import CircuitPrinter
from .family_latex import generate_family_paragraphs
from .latex_syntax import LATEX, escape_text, format_claim, format_paragraphs, format_symbol
from .source import (
    ExportedFile,
    ExportSource,
    build_problem_with_run,
    collect_claim_variables,
    collect_dependencies,
)

MAX_PARAGRAPH = 400_000  # characters; TeX holds a whole paragraph in its memory
MAX_DOCUMENT = 20_000_000

_PREAMBLE = r"""% Written by exactnets.
\documentclass{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,amssymb,amsthm}
\newtheorem{lemma}{Lemma}
\newtheorem{theorem}[lemma]{Theorem}
\setlength{\parskip}{4pt}
\begin{document}
\raggedright"""
_HANGING_INDENT = r"\everypar{\hangindent=2em}"


def _format_definitions(printer: CircuitPrinter, variables: Sequence[int]) -> Iterator[str]:
    """Yield the declarations of the free `variables`, then the definition of each gate among them."""
    kinds = printer.problem.circuit.kinds
    domains = {GateKind.REAL: "real numbers", GateKind.INTEGER: "integers"}
    for kind, domain in domains.items():
        if names := [f"${printer.names[v]}$" for v in variables if kinds[v] is kind]:
            yield f"Ranging over the {domain}: " + ",\n".join(names) + "."
    yield from (printer.format_definition(v) for v in variables if kinds[v] not in domains)


def _describe_network(network: Network) -> str:
    spaces = rf"from $\mathbb{{R}}^{{{network.inputs}}}$ to $\mathbb{{R}}^{{{network.outputs}}}$"
    name = escape_text(f"{network.kind} {network.activation}")
    size = f"of width {network.width} and depth {network.depth}"
    return f"the {name} network {spaces}, {size}, that is defined below"


def _format_lemma(lemma: Lemma, problem: Problem, network: Network | None) -> Iterator[str]:
    """Yield the hypotheses and the claims of a statement that is written in the claim language."""
    if network is not None:
        yield f"Let $y$ be the output, at a real input $x$, of {_describe_network(network)}."
    yield from (
        f"Let ${format_symbol(name)}$ be {_describe_network(f)}." for name, f in problem.networks.items()
    )
    for names, domain in ((lemma.integers, "Z"), (lemma.reals, "R")):
        if names:
            yield rf"Let ${', '.join(map(format_symbol, names))} \in \mathbb{{{domain}}}$."
    yield from (f"Put ${format_symbol(name)} =$ {format_claim(term)}." for name, term in lemma.define.items())
    yield r"\begin{enumerate}"
    for name, (assume, show) in lemma.claims.items():
        label = rf"\textup{{({escape_text(name)})}} " if name else ""
        premise = "Always" if assume.strip().lower() == "true" else f"If {format_claim(assume)}, then"
        yield rf"\item {label}{premise} {format_claim(show)}."
    for condition in problem.conditions:
        description = format_condition(condition) if condition.holds else condition.name
        yield rf"\item\relax {escape_text(description)}."
    yield r"\end{enumerate}"


def _format_parameters(query: Query) -> Iterator[str]:
    """Yield a sentence for each parameter. Target functions are typeset as formulas."""
    for name, text in format_parameter_rows(query):
        value = query.parameters.get(name)
        items = value if isinstance(value, tuple) else (value,)
        if name in ("target", "targets") and all(isinstance(item, str) for item in items):
            yield f"Here {name} = " + ",\n".join(format_claim(str(item)) for item in items) + "."
        else:
            yield from format_paragraphs([f"Here {name} = {text}."])


def _format_statement(source: ExportSource, query: Query) -> Iterator[str]:
    """Yield the statement and its verdict. Only a proved statement is set in a lemma environment."""
    problem, lemma = query.problem, query.problem.lemma
    title = escape_text(lemma.title if lemma and lemma.title else query.statement.title)
    heading = "Unverified claim" if source.result is None else "Refuted claim"
    yield "% The statement. It needs amsmath, amssymb, and an environment named lemma."
    yield rf"\begin{{lemma}}[{{{title}}}]" if source.result else rf"\textbf{{{heading} ({title}).}}"
    if lemma is None:
        yield escape_text(query.statement.text)
        if query.network is not None:
            yield f"The network is {_describe_network(query.network)}."
    yield from _format_parameters(query)
    if lemma is not None:
        yield from _format_lemma(lemma, problem, query.network)
    yield from format_paragraphs(source.describe_verdict())
    yield r"\end{lemma}" * bool(source.result) + "\n% The end of the statement."
    yield escape_text(f"The result is {query.id}. Scope: {query.scope}.")
    if query.scope != INSTANCE:
        yield escape_text(
            "A symbol p_... is positive, w_... is zero or positive, and r_... is any real number."
        )


def _format_linear_claims(printer: CircuitPrinter, claims: Iterable[EncodedClaim]) -> Iterator[str]:
    """Yield each claim after its name. Consecutive claims of one name are its numbered cases."""
    for name, group in groupby(claims, attrgetter("name")):
        sentences = []
        for claim in group:
            premises, conclusions = (
                ",\n".join(map(printer.format_constraint, side)) for side in claim.sequent
            )
            sentences.append(f"If {premises}, then {conclusions}." if premises else f"Always {conclusions}.")
        heading = rf"{{\bfseries {escape_text(name)}.}}"
        if len(sentences) == 1:
            yield f"{heading} {sentences[0]}"
        else:
            yield heading
            yield from (
                rf"\emph{{Case {number}.}} {sentence}" for number, sentence in enumerate(sentences, 1)
            )


def _generate_body(source: ExportSource, title: str = "The network") -> Iterator[str]:
    if source.query is not None and "family" in source.query.problem.figures:
        with limit_recursion("latex"):
            yield from generate_family_paragraphs(source, source.query)
        return
    problem, run = build_problem_with_run(source)
    printer = CircuitPrinter(problem, LATEX, run.smooth_gates if run else range(0))
    if source.query is not None:
        yield from _format_statement(source, source.query)
    if run is not None and source.network is not None:
        yield from (
            rf"\subsection*{{{escape_text(title)}}}",
            escape_text(f"A {repr(source.network)[1:-1]}."),
            _HANGING_INDENT,
        )
        if run.smooth_gates:
            yield rf"Its activation $\varphi$ is {escape_text(str(source.network.activation))}."
        yield from _format_definitions(printer, run.gates)
    for name, network in problem.networks.items():
        yield from _generate_body(ExportSource(network), f"The network {name}")
    if problem.claims:
        yield rf"\subsection*{{The linear claims{'' if source.result else ', which are not proved'}}}"
        dependencies = collect_dependencies(problem.circuit, collect_claim_variables(problem.claims))
        yield from _format_definitions(printer, [v for v in dependencies if not run or v not in run.gates])
    yield from _format_linear_claims(printer, problem.claims)
    if problem.conditions:
        yield r"\subsection*{Side conditions}"
        yield from format_paragraphs(f"{format_condition(condition)}." for condition in problem.conditions)


def export_latex(source: ExportSource) -> ExportedFile:
    paragraphs, size = [], 0
    for paragraph in _generate_body(source):
        check_limit(len(paragraph), MAX_PARAGRAPH, "latex: characters in one formula")
        check_limit(size := size + len(paragraph), MAX_DOCUMENT, "latex: characters in the document")
        paragraphs.append(paragraph)
    return ExportedFile("\n\n".join([_PREAMBLE, *paragraphs, "\\end{document}\n"]).encode(), [])
