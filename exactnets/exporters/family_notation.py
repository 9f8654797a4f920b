"""A family's terms in a paper's notation, and its formulas as sentences. No `let` is expanded."""

import re
from collections.abc import Iterable, Sequence
from itertools import count, pairwise

from exactnets.importers.ambiguity import get_chain_links
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.names import BUILTIN_ARITIES
from exactnets.trusted.vcgen.program import Declaration, Family, IndexRange, Lambda

from .latex_syntax import GREEK_LETTERS, FormattedMath, MathFormatter, Precedence, escape_text

_OPERATORS = {
    "relu": r"\operatorname{ReLU}",
    "leaky_relu": r"\operatorname{LeakyReLU}",
    "max": r"\max",
    "min": r"\min",
}
_LETTERS = {name: f"\\{name}" for name in GREEK_LETTERS} | {"eps": r"\varepsilon"}
_SUBSCRIPTED_NAME = re.compile(r"([A-Za-z])([0-9]+|(?<=d)[xy])")  # y1, and the dimensions dx and dy
_INDEX_LETTERS = "jlipqrsuvw"


def join_words(items: Iterable[str], conjunction: str = "and") -> str:
    """Return `items` as an English list."""
    *others, last = items
    return ",\n".join(others) + f" {conjunction}\n" * bool(others) + last


def _list_conjuncts(node: Node) -> list[Node]:
    """Return the conjuncts of `node`. A chain of comparisons is one."""
    if not isinstance(node, tree.And) or get_chain_links(node):
        return [node]
    return [conjunct for operand in node.operands for conjunct in _list_conjuncts(operand)]


class FamilyNotation(MathFormatter):
    """Formats the nodes of `family` as they were typed. Distinct names get distinct symbols."""

    def __init__(self, family: Family) -> None:
        self.family = family
        self._sources = dict(zip(map(id, family.expanded_formulas), family.source_formulas, strict=True))
        declarations = [*family.parameters, *family.variables, *family.inputs]
        self._function_names = {d.name for d in declarations if d.arguments} | family.abbreviations.keys()
        self._constant_names = {d.name for d in declarations} | {
            *family.abbreviations,
            *family.list_output_names(),
        }
        names = self._constant_names | tree.collect_free_names(*family.source_formulas)
        # An array with one of these names keeps its brackets, so that x[1] differs from x1.
        self._subscripted_letters = {m[1] for name in names if (m := _SUBSCRIPTED_NAME.fullmatch(name))}

    def get_source(self, node: Node) -> Node:
        """Return the text's node that expands to `node`, or `node` itself if the parser generated it."""
        return self._sources.get(id(node), node)

    def format_node(self, node: Node, min_precedence: Precedence = Precedence.FORMULA) -> str:
        return super().format_node(self.get_source(node), min_precedence)

    def format_reference(self, name: str, indices: Sequence[Node] = ()) -> str:
        run = next((suffix for suffix in self.family.run_suffixes if name.endswith(suffix)), "")
        name, subscript = name.removesuffix(run), self.format_list(indices)
        stem = name.rstrip("_")  # trailing underscores become primes
        superscript = r"\prime" * (len(name) - len(stem)) + f"({escape_text(run[1:])})" * bool(run)
        brackets = ""
        if match := _SUBSCRIPTED_NAME.fullmatch(stem):
            symbol, subscript, brackets = match[1], match[2], subscript
        elif stem in self._subscripted_letters:
            symbol, subscript, brackets = stem, "", subscript
        elif stem in _LETTERS:
            symbol = f"{{{_LETTERS[stem]}}}"
        else:
            symbol = stem if re.fullmatch("[A-Za-z]", stem) else rf"\textit{{{escape_text(stem)}}}"
        scripts = f"^{{{superscript}}}" * bool(superscript) + f"_{{{subscript}}}" * bool(subscript)
        return symbol + scripts + f"[{brackets}]" * bool(brackets)

    def _join_factors(self, factors: Sequence[str]) -> str:
        """Factors are juxtaposed, unless the second begins with a digit or either is a word."""
        parts = [factors[0]]
        for left, right in pairwise(factors):
            has_word = any(factor.lstrip("{-").startswith(r"\textit") for factor in (left, right))
            parts += [r"\cdot" if has_word or re.match(r"\{*[0-9.]", right) else "", right]
        return " ".join(filter(None, parts))

    def _format_call(self, call: tree.Call) -> FormattedMath:
        arguments = self.format_list(call.arguments)
        if call.name in self._function_names:
            return f"{self.format_reference(call.name)}({arguments})", Precedence.ATOM
        match call.function, call.arguments:
            case function, _ if function in _OPERATORS:
                return f"{_OPERATORS[function]}({arguments})", Precedence.ATOM
            case "step", _:
                return rf"\mathbf{{1}}[{arguments} \ge 0]", Precedence.ATOM
            case "ceil_log2", _:
                return rf"\lceil \log_2({arguments}) \rceil", Precedence.ATOM
            case "div", (dividend, divisor):
                quotient = self._format_product([dividend, tree.Reciprocal(divisor)])
                return rf"\bigl\lfloor {quotient} \bigr\rfloor", Precedence.ATOM
            case "mod", operands:
                sides = (self.format_node(side, Precedence.FACTOR) for side in operands)
                return "(" + r" \bmod ".join(sides) + ")", Precedence.ATOM
        return super()._format_call(call)

    def format_ranges(self, ranges: Iterable[IndexRange]) -> str:
        """Return `ranges` as text, with inequalities, since a range may be empty."""
        chains = (
            (self.format_node(r.low), self.format_reference(r.index), self.format_node(r.high))
            for r in ranges
        )
        return join_words("$" + r" \le ".join(chain) + "$" for chain in chains)

    def _choose_indices(self, index_count: int, *nodes: Node) -> list[str]:
        """Return `index_count` index names that are not declared, and that `nodes` do not read."""
        used_names = self._constant_names | tree.collect_free_names(*nodes)
        candidates = (letter + "_" * primes for primes in count() for letter in _INDEX_LETTERS)
        unused = (name for name in candidates if name not in used_names)
        return [next(unused) for _ in range(index_count)]

    def format_array(self, name: str, ranges: Sequence[IndexRange]) -> str:
        """Return a scalar, or an array's general entry followed by its `ranges`, as text."""
        indices = self._choose_indices(len(ranges))
        entry = f"${self.format_reference(name, list(map(tree.Name, indices)))}$"
        renamed = [IndexRange(index, r.low, r.high) for index, r in zip(indices, ranges, strict=True)]
        return f"{entry} ({self.format_ranges(renamed)})" if ranges else entry

    def format_declarations(self, declarations: Sequence[Declaration]) -> str:
        """Return a phrase such as "$m$ be an integer and $a$ and $b$ be real numbers"."""
        groups: dict[tuple[str, str], list[Declaration]] = {}
        for declaration in declarations:
            if declaration.arguments:
                domain = r"\mathbb{R}" + f"^{{{declaration.arity}}}" * (declaration.arity > 1)
                signature = rf"from ${domain}$ to $\mathbb{{R}}$"
                nouns = f"a function {signature}", f"functions {signature}"
            else:
                nouns = (
                    ("an integer", "integers")
                    if declaration.is_integer
                    else ("a real number", "real numbers")
                )
            groups.setdefault(nouns, []).append(declaration)
        return ", and let\n".join(
            f"{join_words(self.format_array(d.name, d.ranges) for d in group)} be "
            + nouns[len(group) > 1 or bool(group[0].ranges)]
            for nouns, group in groups.items()
        )

    def format_lambda(self, function: Lambda) -> str:
        """Return a scalar's term, the name of an array that is passed whole, or a map from the parameters."""
        body, parameters = self.get_source(function.body), tuple(map(tree.Name, function.parameters))
        if not parameters:
            return self.format_node(body)
        if (
            isinstance(body, tree.Subscript | tree.Call)
            and tree.get_children(body) == parameters
            and body.name.lower() not in BUILTIN_ARITIES
        ):
            return self.format_reference(body.name)
        if body is function.body:  # the parser generated it, with names that cannot be printed
            parameters = tuple(map(tree.Name, self._choose_indices(len(parameters), body)))
            body = tree.substitute_names(body, dict(zip(function.parameters, parameters, strict=True)))
        return rf"({self.format_list(parameters)} \mapsto {self.format_node(body)})"

    def format_definition(self, name: str) -> str:
        """Return the `let` of `name` as an equation."""
        abbreviation = self.family.abbreviations[name]
        parameters = list(map(tree.Name, abbreviation.parameters))
        nodes = (node for source in self.family.source_formulas for node in tree.iterate_nodes(source))
        is_call = any(isinstance(node, tree.Call) and node.name == name for node in nodes)
        head = tree.Call(name, tuple(parameters)) if is_call else tree.Subscript(name, tuple(parameters))
        return f"${self.format_node(head)} = {self.format_node(abbreviation.body, Precedence.SUM)}$"

    def collect_abbreviations(self, nodes: Iterable[Node]) -> list[str]:
        """Return the names of the `let`s that `nodes` use, directly or not, in the order of the text."""
        pending, used, abbreviations = list(nodes), set[str](), self.family.abbreviations
        while pending:
            for node in tree.iterate_nodes(self.get_source(pending.pop())):
                if isinstance(node, tree.Name | tree.Subscript | tree.Call) and node.name not in used:
                    used.add(node.name)
                    pending += [abbreviations[node.name].body] if node.name in abbreviations else []
        return [name for name in abbreviations if name in used]

    def _format_condition(self, node: Node) -> str:
        """Return `node` as text with at most one kind of connective in words, so that none is ambiguous."""
        conjunction, parts = (
            ("or", list(node.operands)) if isinstance(node, tree.Or) else ("and", _list_conjuncts(node))
        )
        precedence = Precedence.NOT if len(parts) > 1 else Precedence.AND
        return join_words((f"${self.format_node(part, precedence)}$" for part in parts), conjunction)

    def format_sentence(self, formula: Node) -> str:
        """Return `formula` as a clause. A quantifier or a condition in it extends to the clause's end."""
        match node := self.get_source(formula):
            case tree.ForAll(index, low, high, body):
                domain = self.format_ranges([IndexRange(index, low, high)])
                return f"for all integers {domain},\n{self.format_sentence(body)}"
            case tree.ForAllReal(name, body):
                return f"for all real ${self.format_reference(name)}$,\n{self.format_sentence(body)}"
            case tree.Implication(condition, consequence):
                return f"if {self._format_condition(condition)}, then\n{self.format_sentence(consequence)}"
        return self._format_condition(node)

    def format_sentences(self, formulas: Iterable[Node]) -> str:
        return ";\n".join(map(self.format_sentence, formulas))
