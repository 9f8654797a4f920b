"""A family's program as numbered steps in LaTeX, and the invariants and `have`s that refer to those steps."""

from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from exactnets.trusted.syntax.tree import Name, Node, Number
from exactnets.trusted.vcgen.program import (
    AssignmentStatement,
    CallStatement,
    Declaration,
    Family,
    FamilyStatement,
    HaveStatement,
    IndexHintStatement,
    LoopStatement,
    ResidualCallStatement,
    ValueDefinition,
    iterate_statements,
)
from exactnets.trusted.vcgen.symbols import add_offset, make_number

from .family_notation import FamilyNotation, join_words
from .latex_syntax import escape_text

MAX_LIST_DEPTH = 3  # LaTeX nests at most four lists, so deeper loops are shown by their numbers alone


def format_network_symbol(family: Family) -> str:
    return rf"\mathcal{{N}}_{{\textup{{{escape_text(family.name)}}}}}"


def format_items(items: Sequence[tuple[str, str]]) -> str:
    """Return a list environment of the pairs (label, text) in `items`."""
    lines = (rf"\item[\textup{{{label}}}] {text}" for label, text in items)
    return "\n".join(
        [r"\begin{enumerate}\setlength{\itemsep}{1pt}\setlength{\parskip}{0pt}", *lines, r"\end{enumerate}"]
    )


def list_bounds(arrays: Iterable[Declaration | ValueDefinition | CallStatement]) -> list[Node]:
    """Return the ends of the index ranges of `arrays`."""
    return [end for array in arrays for bounds in array.ranges for end in (bounds.low, bounds.high)]


def iterate_program_terms(family: Family) -> Iterator[Node]:
    """Yield the terms that the steps of `family` show."""
    for statement in iterate_statements(family.body):
        match statement:
            case AssignmentStatement(definitions):
                yield from (*(definition.node for definition in definitions), *list_bounds(definitions))
            case LoopStatement():
                yield from (statement.range.low, statement.range.high)
            case CallStatement():
                yield from list_bounds([statement])
                yield from (given.function.body for given in statement.inputs)
                yield from (function.body for function in statement.arguments.values())
            case ResidualCallStatement():
                yield from (*statement.state, *(function.body for function in statement.arguments.values()))


class StepWriter:
    """`format_steps` also fills `proof_sentences`, and `proof_formulas` with the formulas in those."""

    def __init__(self, notation: FamilyNotation) -> None:
        self.notation = notation
        self.proof_sentences: list[str] = []
        self.proof_formulas: list[Node] = []

    def add_proof_sentence(self, introduction: str, formulas: Sequence[Node]) -> None:
        """Record that `formulas` hold. Several are set as a list."""
        clauses = [self.notation.format_sentence(formula) for formula in formulas]
        if len(clauses) > 1:
            items = [(r"\textbullet", f"{clause};") for clause in clauses[:-1]]
            self.proof_sentences.append(
                f"{introduction}:\n" + format_items([*items, (r"\textbullet", f"{clauses[-1]}.")])
            )
        elif clauses:
            self.proof_sentences.append(f"{introduction} that\n{clauses[0]}.")
        self.proof_formulas += formulas

    def _format_assignment(self, statement: AssignmentStatement) -> str:
        notation, formulas = self.notation, []
        for definition in statement.definitions:
            ranges, term = definition.ranges, notation.format_node(definition.node)
            is_entry = any(bounds.index.startswith("_") for bounds in ranges)  # typed as in R[p] += ...
            target = notation.format_reference(
                definition.name, [r.low if is_entry else Name(r.index) for r in ranges]
            )
            if statement.is_block:
                term = f"{target} {term}" if term.startswith("-") else f"{target} + {term}"
            domain = f" for {notation.format_ranges(ranges)}" if ranges and not is_entry else ""
            formulas.append(rf"${target} \leftarrow {term}${domain}")
        has_arrays = any(definition.ranges for definition in statement.definitions)
        return (";\\newline\n" if has_arrays else ",\\quad\n").join(formulas) + "."

    def _format_call(self, call: CallStatement | ResidualCallStatement) -> str:
        notation, callee_notation = self.notation, FamilyNotation(call.callee)
        if isinstance(call, ResidualCallStatement):
            inputs = targets = notation.format_list(call.state)
            clauses = []
        else:
            indices = [Name(bounds.index) for bounds in call.ranges]
            targets = ", ".join(notation.format_reference(name, indices) for name in call.targets)
            inputs = ", ".join(notation.format_lambda(given.function) for given in call.inputs)
            clauses = [f"side by side for {notation.format_ranges(call.ranges)}"] if call.ranges else []
        arguments = [
            f"${callee_notation.format_reference(name)} := {notation.format_lambda(function)}$"
            for name, function in call.arguments.items()
            if notation.get_source(function.body) is not function.body  # the others are passed by name
        ]
        if arguments:
            clauses.append(f"with its {join_words(arguments)}")
        if isinstance(call, CallStatement) and call.kept:
            kept = join_words(f"${notation.format_reference(name)}$" for name in call.kept)
            clauses.append(f"while ReLU neurons carry {kept} through its layers")
        return (
            ",\n".join([rf"${targets} \leftarrow {format_network_symbol(call.callee)}({inputs})$", *clauses])
            + "."
        )

    def _format_loop(self, loop: LoopStatement, number: str) -> list[tuple[str, str]]:
        notation, bounds = self.notation, loop.range
        index, low, high = (
            notation.format_reference(bounds.index),
            notation.format_node(bounds.low),
            notation.format_node(bounds.high),
        )
        first = notation.get_source(bounds.low)
        base = notation.format_node(
            make_number(first.value - 1) if isinstance(first, Number) else add_offset(first, -1)
        )
        self.add_proof_sentence(
            f"For step {number} we use induction on ${index}$. The induction hypothesis, which holds before "
            f"the first iteration with ${index} = {base}$ and after each iteration ${index}$, is",
            loop.invariants,
        )
        heading, items = rf"For ${index} = {low}, \dots, {high}$:", self._list_steps(loop.body, number)
        if items and number.count(".") < MAX_LIST_DEPTH - 1:
            return [(f"{number}.", f"{heading}\n{format_items(items)}")]
        return [(f"{number}.", heading), *items]

    def _list_steps(self, body: Sequence[FamilyStatement], loop_number: str) -> list[tuple[str, str]]:
        items: list[tuple[str, str]] = []
        prefix, step_count, haves = f"{loop_number}." * bool(loop_number), 0, list[Node]()
        for statement in (s for s in body if not isinstance(s, IndexHintStatement)):
            if isinstance(statement, HaveStatement):
                haves.append(statement.formula)
                continue
            step_count += 1
            number = f"{prefix}{step_count}"
            self.add_proof_sentence(f"Before step {number} we show", haves)
            haves = []
            match statement:
                case AssignmentStatement():
                    items.append((f"{number}.", self._format_assignment(statement)))
                case CallStatement() | ResidualCallStatement():
                    items.append((f"{number}.", self._format_call(statement)))
                case LoopStatement():
                    items += self._format_loop(statement, number)
                case _:
                    assert_never(statement)
        self.add_proof_sentence(f"At the end of each iteration of step {loop_number} we show", haves)
        return items

    def format_steps(self) -> str:
        """Return the list of the family's steps. The last one assigns the outputs."""
        family = self.notation.family
        self.add_proof_sentence("The hypotheses imply", family.parameter_lemmas)
        steps = format_items(self._list_steps(family.body, ""))
        if family.token_range is not None:
            token = self.notation.format_reference(family.token_range.index)
            self.add_proof_sentence(
                f"We use induction on the token ${token}$. The induction hypothesis, which holds for "
                f"${token} = 0$ and after each token ${token}$, is",
                family.token_invariants,
            )
        self.add_proof_sentence(
            "Finally we show", [s.formula for s in family.closing if isinstance(s, HaveStatement)]
        )
        return steps
