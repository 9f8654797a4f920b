"""A family's certificate as lemmas and proofs in LaTeX. Only what is proved is set in a lemma environment."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import groupby

from exactnets.api.family_description import describe_dense_class
from exactnets.trusted.checker.verification import Query
from exactnets.trusted.specification.side_conditions import SideCondition
from exactnets.trusted.syntax.tree import Call, Name, Node
from exactnets.trusted.vcgen import density
from exactnets.trusted.vcgen.evaluation import ArrayEntries
from exactnets.trusted.vcgen.program import (
    CallStatement,
    Declaration,
    Family,
    ResidualCallStatement,
    SizeKind,
    iterate_statements,
)
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import FamilyPoint

from .family_notation import FamilyNotation, join_words
from .family_steps import StepWriter, format_items, format_network_symbol, iterate_program_terms, list_bounds
from .latex_syntax import escape_text, format_paragraphs, format_sum
from .source import ExportSource

_NETWORK_NOUNS = {"dense": "network", "resnet": "ResNet", "rnn": "recurrent network"}
_SIZE_PHRASES = {
    SizeKind.WIDTH: "width at most ${}$",
    SizeKind.DEPTH: "depth at most ${}$",
    SizeKind.NEURONS: "at most ${}$ neurons",
    SizeKind.WEIGHTS: "at most ${}$ non-zero weights and biases",
    SizeKind.MAGNITUDE: "weights and biases of absolute value at most ${}$",
}
_DENSITY_PROOF = r"""\begin{proof}
Step functions on grids are dense in $L^p$. Given one with the values $V$, the network $NETWORK$ is bounded by
$2B$, and is within $\varepsilon$ of it outside the gaps between the cells, which have measure at most
$d_x \cdot n \cdot \textit{gap}$. Let $\varepsilon$ and \textit{gap} tend to $0$.
This last argument is not part of the certificate.
\end{proof}"""


def _list_callees(family: Family) -> list[Family]:
    statements = iterate_statements(family.body)
    return [s.callee for s in statements if isinstance(s, CallStatement | ResidualCallStatement)]


class _LemmaWriter:
    """Writes one family. Each `let` is defined once, before its first use."""

    def __init__(self, family: Family) -> None:
        self.family, self.notation = family, FamilyNotation(family)
        self.steps, self.defined_names = StepWriter(self.notation), set[str]()

    def _define_abbreviations(self, nodes: Iterable[Node], introduction: str = "Write") -> Iterator[str]:
        """Yield a sentence that defines the `let`s in `nodes`, unless all are defined already."""
        if names := [n for n in self.notation.collect_abbreviations(nodes) if n not in self.defined_names]:
            self.defined_names.update(names)
            yield f"{introduction} {join_words(map(self.notation.format_definition, names))}."

    def _format_sizes(self, kinds: Iterable[SizeKind]) -> str:
        return join_words(
            _SIZE_PHRASES[k].format(self.notation.format_node(self.family.sizes[k])) for k in kinds
        )

    def _describe_hypotheses(self) -> Iterator[str]:
        family = self.family
        if family.parameters:
            yield f"Let {self.notation.format_declarations(family.parameters)}."
        yield from self._define_abbreviations([*list_bounds(family.parameters), *family.hypotheses])
        if family.hypotheses:
            yield f"Assume that {self.notation.format_sentences(family.hypotheses)}."

    def _describe_network(self, has_steps: bool) -> Iterator[str]:
        family, notation = self.family, self.notation
        output_declarations = [Declaration(output.name, ranges=output.ranges) for output in family.outputs]
        yield from self._define_abbreviations(list_bounds(family.inputs + output_declarations))
        inputs, outputs = (
            join_words(notation.format_array(declaration.name, declaration.ranges) for declaration in side)
            for side in (family.inputs, output_declarations)
        )
        noun = "ReLU " * (family.activations == ["relu"]) + _NETWORK_NOUNS[family.kind]
        network = f"Let ${format_network_symbol(family)}$ be the {noun}"
        if not has_steps:
            yield f"{network} of that result, which maps {inputs} to {outputs}."
            return
        yield f"{network} that maps {inputs} to {outputs} by the following steps."
        if family.token_range is not None:
            yield f"They run once for each token ${notation.format_reference(family.token_range.index)}$."
        if family.memory:
            memory = join_words(f"${notation.format_reference(name)}$" for name in family.memory)
            yield f"The memory {memory} is carried from each token to the next, and is initially $0$."
        yield "The assignments of one step are simultaneous."
        if _list_callees(family):
            yield "Unless a step says otherwise, a subnetwork takes the parameters of the same names."
        yield self.steps.format_steps()
        yield from self._define_abbreviations(iterate_program_terms(family), "Here we abbreviate")

    def _describe_claims(self) -> Iterator[str]:
        family, notation = self.family, self.notation
        yield from self._define_abbreviations(family.sizes.values())
        if family.sizes:
            yield f"Then ${format_network_symbol(family)}$ has {self._format_sizes(family.sizes)}."
        if family.variables:
            yield f"Let {notation.format_declarations(family.variables)}."
        inputs = join_words(notation.format_array(d.name, d.ranges) for d in family.list_run_inputs())
        yield f"Consider any real {inputs}."
        if family.run_suffixes != ("",):
            yield "A superscript in brackets marks the values that the network computes from that input."
        if family.token_range is not None:
            yield "The first index of a value is its token."
        formulas = [*list_bounds(family.variables), *family.suppositions, *family.claims.values()]
        yield from self._define_abbreviations(formulas)
        if family.suppositions:
            yield f"Suppose that {notation.format_sentences(family.suppositions)}."
        items = []
        for number, (name, claim) in enumerate(family.claims.items(), 1):
            is_named = '"' in notation.get_source(claim).span.source  # otherwise its name is its formula
            label = rf"\textup{{[{escape_text(name)}]}} " * is_named
            ending = "." if number == len(family.claims) else ";"
            items.append((f"(C{number})", label + notation.format_sentence(claim) + ending))
        yield f"Then:\n{format_items(items)}"

    def format_statement(self, has_steps: bool = True) -> str:
        """Return the hypotheses, the construction if `has_steps`, the sizes and the claims."""
        return "\n".join(
            [*self._describe_hypotheses(), *self._describe_network(has_steps), *self._describe_claims()]
        )

    def format_proof(self, certificate_name: str) -> str:
        """Return the proof of the statement, which must have been formatted first."""
        sentences = [*self._define_abbreviations(self.steps.proof_formulas), *self.steps.proof_sentences]
        callees = dict.fromkeys(f"${format_network_symbol(callee)}$" for callee in _list_callees(self.family))
        grounds = ["these facts"] * bool(sentences) + ["the construction"]
        grounds += [f"the properties of {join_words(callees)}"] if callees else []
        sentences.append(
            f"The claims follow from {join_words(grounds)}. Every step of this proof is checked in exact "
            rf"arithmetic by exactnets, from the certificate \texttt{{{escape_text(certificate_name)}}}."
        )
        return "\n".join([r"\begin{proof}", "\n\n".join(sentences), r"\end{proof}"])

    def format_density_theorem(self) -> str:
        """Return the universal approximation theorem that follows from the lemma, and its proof."""
        family = self.family
        kinds, conditions = (
            density.list_uniform_sizes(family),
            family.hypotheses[density.SPECIFICATION_HYPOTHESIS_COUNT :],
        )
        self.defined_names = set()  # the theorem stands alone
        network_class = describe_dense_class(family)
        sentences = [
            r"\begin{theorem}[Universal approximation]",
            r"Let $d_x, d_y \ge 1$ be integers, and let $1 \le p < \infty$.",
            *self._define_abbreviations([*conditions, *(family.sizes[kind] for kind in kinds)]),
            *([f"Assume that {self.notation.format_sentences(conditions)}."] if conditions else []),
            f"Then {network_class.replace('Affine', 'affine')}"
            + (f" that have {self._format_sizes(kinds)}" if kinds else ""),
            r"are dense in $L^p([0, 1]^{d_x}, \mathbb{R}^{d_y})$.",
            r"\end{theorem}",
            _DENSITY_PROOF.replace("NETWORK", format_network_symbol(family)),
        ]
        return "\n".join(sentences)


def _format_entries(entries: ArrayEntries) -> str:
    """Return a number, or an array as nested tuples."""
    if () in entries:
        return format_sum([(Fraction(entries[()]), [])])
    rows = groupby(entries.items(), key=lambda item: item[0][0])
    parts = (_format_entries({key[1:]: value for key, value in row}) for _, row in rows)
    return "(" + ",\\allowbreak\n".join(parts) + ")"


def _format_counterexample(family: Family, condition: SideCondition, point: FamilyPoint) -> str:
    notation, equations = FamilyNotation(family), []
    for name, value in point.valuation.items():
        if callable(value):
            function = point.functions[name]
            head = notation.format_node(Call(name, tuple(map(Name, function.parameters))))
            equations.append(f"${head} = {notation.format_node(function.body)}$")
        else:
            entries = _format_entries(value if isinstance(value, Mapping) else {(): value})
            equations.append(f"${notation.format_reference(name)} = {entries}$")
    claim_labels = {f"{family.name}: {name}": number for number, name in enumerate(family.claims, 1)}
    if condition.name in claim_labels:
        outcome = f"Then (C{claim_labels[condition.name]}) fails."
    else:
        outcome = escape_text(f"Expected {condition.name}; found {condition.found}.")
    return rf"\textbf{{Counterexample.}} Take {join_words(equations)}." + f"\n{outcome}"


def _describe_scope(source: ExportSource, query: Query) -> Iterator[str]:
    """Yield the verdict, and everything that limits what a proof covers."""
    figures = query.problem.figures
    yield f"{source.describe_verdict()[0]} The result is {query.id}: {query.statement.title}."
    if source.result:
        if figures["fixed"]:
            yield "Fixed: " + ", ".join(f"{name} = {value}" for name, value in figures["fixed"].items()) + "."
        if figures["premise"] is not None:
            yield f"Premise, which is not part of the certificate: {figures['premise']}."
        yield from query.problem.notes


def generate_family_paragraphs(source: ExportSource, query: Query) -> Iterator[str]:
    """Yield the paragraphs for the families of `query`. Those from the library are cited, not reprinted."""
    problem, checked_verdict = query.problem, source.result is not None and source.result.checked_verdict
    refutation = checked_verdict.refutation if checked_verdict else None
    text = problem.figures["family"]
    families = parse_families(problem.witness.get("proof", text) if source.result else text)
    refuted_family = families[problem.witness["at"]["family"]] if refutation else None
    printed = [f for f in families.values() if "." not in f.name or f is refuted_family] or [
        *families.values()
    ]
    cited = dict.fromkeys(
        callee for family in printed for callee in _list_callees(family) if callee not in printed
    )
    yield "% The statement. It needs amsmath, amssymb, amsthm, and environments named lemma and theorem."
    for family in [*cited, *printed]:
        writer, name = _LemmaWriter(family), escape_text(family.name)
        statement = writer.format_statement(has_steps=family not in cited)
        if not source.result:
            yield (
                rf"\textbf{{{'Refuted' if family is refuted_family else 'Unverified'} claim ({name}).}}"
                + f"\n{statement}"
            )
            if family is refuted_family and isinstance(refutation, SideCondition):
                yield _format_counterexample(family, refutation, problem.figures["at"])
            continue
        title = f"{name}, cited; the certificate proves it too" if family in cited else name
        yield "\n".join([rf"\begin{{lemma}}[{{{title}}}]", statement, r"\end{lemma}"])
        if family not in cited:
            yield writer.format_proof(source.file_name or query.id)
            if family.proves_density:
                yield writer.format_density_theorem()
    yield "% The end of the statement."
    yield from format_paragraphs(_describe_scope(source, query))
