"""Properties in VNN-LIB 1 and 2, translated to the text of a claim that denies the unsafe case.

The standard's own parser, the package vnnlib, supports neither version 1 nor `not`, `/`, `let` and `ite`.
"""

import os
import re
from collections import ChainMap
from collections.abc import Iterator, MutableMapping, Sequence
from functools import reduce
from itertools import combinations, pairwise, product
from math import prod
from typing import NamedTuple

from exactnets.storage.files import PathLike
from exactnets.trusted.base.errors import BadInput, check_limit, quote_value, suggest_name
from exactnets.trusted.syntax.parser import MAX_CHARACTERS

from .text_files import read_user_text

MAX_NESTING = 90
MAX_EXPANDED_EXPRESSIONS = 2_000_000  # after every function call is inlined
MAX_EXPANDED_CASES = 100  # in the disjunctive normal form of a conjunction, before it is folded

_TOKEN = re.compile(r';[^\r\n]*|[()]|"[^"]*"|\|[^|]*\||[^\s();\[]*\[[^\]()]*\]|[^\s();]+')
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_VARIABLE = re.compile(r"([XY])_(0|[1-9][0-9]{0,8})")
_SHAPE = re.compile(r"\[([0-9]{1,9}[\s,]*)*+\]")
_INDEX_SPACE = re.compile(r"(?<!\s)\s*([][,])\s*")
_VERSION_2 = re.compile(r"<?2(\.[0-9]+)*>?")
_COMPARISONS = {sign: sign for sign in ("<=", "<", ">=", ">", "==", "!=")} | {"=": "==", "distinct": "!="}
_OPERATORS = (*_COMPARISONS, *"+-*/", "and", "or", "not", "=>", "xor", "ite", "let", "to_real")
_LETTER_BY_DECLARATION = {"declare-input": "X", "declare-output": "Y"}
_NOUN_BY_LETTER = {"X": "input", "Y": "output"}
_REAL_TYPES = ("real", "float16", "float32", "float64", "bfloat16")
_IGNORED_COMMANDS = ("set-logic", "set-info", "set-option", "check-sat", "echo", "exit")
_USAGE_ERRORS = {
    "declare-const": "expected a name and the sort Real",
    "declare-fun": "expected a name, no parameters and the sort Real",
    "define-fun": "expected a name, the parameters, a sort and a value",
    "assert": "assert takes one formula",
    "vnnlib-version": "only the versions 1 and 2 of VNN-LIB are supported",
}


class VnnlibProperty(NamedTuple):
    """A property, as the texts of a claim.

    `implied` is the condition on the inputs that the unsafe case's disjunctions imply, beyond `assume`.
    `first` is its restriction to the first disjunct of each, which is shorter and usually satisfiable.
    """

    assume: str
    show: str
    implied: str
    first: str


class SExpression(list["str | SExpression"]):
    """A parenthesized list of atoms and lists."""

    start = 0  # the offset of its opening parenthesis in the source


class ComparisonMargin(NamedTuple):
    """A formula rewritten as one comparison, `term >= 0` or `term > 0`."""

    term: str
    relation: str


class VnnlibFormula(NamedTuple):
    """A translated formula.

    `input_text` is a consequence of `text` that references no output, and `witness_text` implies
    `input_text`. `case_count` estimates the number of cases in the disjunctive normal form of `text`.
    """

    text: str
    input_text: str
    witness_text: str
    case_count: int = 1
    margin: ComparisonMargin | None = None

    @property
    def is_input_only(self) -> bool:
        return self.text == self.input_text


class VnnlibTerm(NamedTuple):
    """A translated term. `letters` contains X if it references an input, and Y if an output."""

    text: str
    letters: frozenset[str]


def _join_texts(connective: str, texts: list[str]) -> str:
    """Return the conjunction or disjunction of `texts`, with the constant `true` simplified away."""
    if connective == "or" and "true" in texts:
        return "true"
    texts = [text for text in texts if text != "true"] or ["true" if connective == "and" else "false"]
    return texts[0] if len(texts) == 1 else "(" + f" {connective} ".join(texts) + ")"


def _combine_margins(connective: str, parts: list[VnnlibFormula]) -> ComparisonMargin | None:
    """Return the margin of a disjunction or conjunction, if all `parts` have one of the same relation."""
    margins = [part.margin for part in parts if part.margin]
    if len(margins) < len(parts) or len({margin.relation for margin in margins}) != 1:
        return None
    terms = ", ".join(margin.term for margin in margins)
    return ComparisonMargin(f"{'max' if connective == 'or' else 'min'}({terms})", margins[0].relation)


def _fold_disjunctions(conjuncts: list[VnnlibFormula]) -> list[VnnlibFormula]:
    """Rewrite each disjunction on the outputs as one comparison, if the conjunction has too many cases."""
    counts = [part.case_count for part in conjuncts]
    if prod(counts) <= max(MAX_EXPANDED_CASES, sum(counts)):
        return conjuncts
    return [
        part._replace(text=f"{part.margin.term} {part.margin.relation} 0", case_count=1)
        if part.case_count > 1 and part.margin and part.input_text == "true"
        else part
        for part in conjuncts
    ]


def _connect_formulas(connective: str, parts: list[VnnlibFormula]) -> VnnlibFormula:
    parts = _fold_disjunctions(parts) if connective == "and" else parts
    text, input_text = (
        _join_texts(connective, [formula.text for formula in parts]),
        _join_texts(connective, [formula.input_text for formula in parts]),
    )
    witness_text = (
        _join_texts(connective, [formula.witness_text for formula in parts])
        if connective == "and"
        else parts[0].witness_text
    )
    counts = [part.case_count for part in parts]
    case_count = prod(counts) if connective == "and" else sum(counts)
    return VnnlibFormula(text, input_text, witness_text, case_count, _combine_margins(connective, parts))


def _negate_formula(formula: VnnlibFormula) -> VnnlibFormula:
    text = f"not ({formula.text})"
    input_text = text if formula.is_input_only else "true"
    return VnnlibFormula(text, input_text, input_text)


def _build_conditional(test: VnnlibFormula, then: VnnlibFormula, otherwise: VnnlibFormula) -> VnnlibFormula:
    return _connect_formulas(
        "or",
        [
            _connect_formulas("and", [test, then]),
            _connect_formulas("and", [_negate_formula(test), otherwise]),
        ],
    )


def _apply_connective(head: str, parts: list[VnnlibFormula]) -> VnnlibFormula | None:
    """Return the boolean operator `head` applied to `parts`, or None if the operand count is wrong."""
    match head, parts:
        case "and" | "or", [_, *_]:
            return _connect_formulas(head, parts)
        case "not", [only]:
            return _negate_formula(only)
        case "=>", [_, *_, last]:
            return _connect_formulas("or", [*map(_negate_formula, parts[:-1]), last])
        case "ite", [test, then, otherwise]:
            return _build_conditional(test, then, otherwise)
        case "=", [_, _, *_]:
            return _connect_formulas(
                "and", [_build_conditional(a, b, _negate_formula(b)) for a, b in pairwise(parts)]
            )
        case ("xor", [_, _, *_]) | ("distinct", [_, _]):
            return reduce(lambda a, b: _build_conditional(a, _negate_formula(b), b), parts)
    return None


def _apply_term_operator(
    head: str, terms: list[VnnlibTerm], folds_disjunctions: bool
) -> VnnlibTerm | VnnlibFormula | None:
    """Return the arithmetic operator or comparison `head` applied to `terms`, or None if it is neither."""
    letters = frozenset[str]().union(*[term.letters for term in terms])
    if head == "/" and any(term.letters for term in terms[1:]):
        raise BadInput(
            "a divisor must be a constant, "
            f"found {quote_value(next(term.text for term in terms[1:] if term.letters))}"
        )
    if head in ("+", "-", "*") or (head == "/" and terms[1:]) or (head == "to_real" and not terms[1:]):
        sign = "-" * (head == "-" and len(terms) == 1)
        return VnnlibTerm("(" + sign + f" {head} ".join(term.text for term in terms) + ")", letters)
    if head not in _COMPARISONS or len(terms) < 2:
        return None
    relation, margin = _COMPARISONS[head], None
    text = f" {relation} ".join([term.text for term in terms])
    if relation == "!=":
        check_limit(len(text) * len(terms), MAX_CHARACTERS, "characters in a claim")
        text = _join_texts("and", [f"{a.text} != {b.text}" for a, b in combinations(terms, 2)])
    elif folds_disjunctions and relation != "==" and len(terms) == 2:
        greater, lesser = terms if ">" in head else reversed(terms)
        margin = ComparisonMargin(f"{greater.text} - {lesser.text}", head.replace("<", ">"))
    input_text = "true" if "Y" in letters else text
    return VnnlibFormula(text, input_text, input_text, margin=margin)


def _apply_operator(
    head: str, values: list[VnnlibTerm | VnnlibFormula], folds_disjunctions: bool
) -> VnnlibTerm | VnnlibFormula | None:
    """Return the operator `head` applied to `values`, or None if their number or sorts are wrong."""
    match head, values:
        case "ite", [VnnlibFormula() as test, VnnlibTerm() as then, VnnlibTerm() as otherwise]:
            letters = then.letters | otherwise.letters | {"X" if test.is_input_only else "Y"}
            return VnnlibTerm(f"Piecewise(({then.text}, {test.text}), ({otherwise.text}, true))", letters)
    terms = [value for value in values if isinstance(value, VnnlibTerm)]
    formulas = [value for value in values if isinstance(value, VnnlibFormula)]
    if terms and formulas:
        return None
    return (
        _apply_term_operator(head, terms, folds_disjunctions) if terms else _apply_connective(head, formulas)
    )


def _parse_bindings(bindings: SExpression) -> dict[str, str | SExpression]:
    """Return the names of a `let` with their values, or the parameters of a function with their sorts."""
    pairs = {}
    for pair in bindings:
        match pair:
            case [str(name), value] if name not in pairs:
                pairs[name] = value
            case _:
                raise BadInput(
                    "expected (name value) or (name sort) pairs with distinct names, "
                    f"but pair {len(pairs) + 1} is malformed or repeats a name"
                )
    return pairs


def _split_application(node: str | SExpression, description: str) -> tuple[str, Sequence[str | SExpression]]:
    """Return the head and the arguments of a list. `description` names the expected head in an error."""
    match node:
        case [str(head), *parts]:
            return head, parts
    raise BadInput(f"expected {description}, found {quote_value(node if isinstance(node, str) else '(')}")


type VnnlibScope = MutableMapping[str, VnnlibTerm | VnnlibFormula]


def _translate_atom(token_text: str, scope: VnnlibScope) -> VnnlibTerm | VnnlibFormula:
    if token_text in scope:
        return scope[token_text]
    if token_text in ("true", "false"):
        return VnnlibFormula(token_text, token_text, token_text)
    if not _NUMBER.fullmatch(token_text):
        raise BadInput(f"{quote_value(token_text)} is neither a number nor a declared variable")
    return VnnlibTerm(token_text, frozenset())


class _VnnlibParser:
    """Translates one file for a network with the given numbers of inputs and outputs.

    With `folds_disjunctions`, comparisons of outputs may become arguments of `max` and `min`. `offset` is the
    position in the source to which an error refers.
    """

    def __init__(self, source: str, inputs: int, outputs: int, folds_disjunctions: bool) -> None:
        self.source, self.folds_disjunctions = source, folds_disjunctions
        self.sizes, self.declared = {"X": inputs, "Y": outputs}, {"X": 0, "Y": 0}
        self.names: VnnlibScope = {}
        self.functions: dict[str, tuple[list[str], str | SExpression]] = {}
        self.offset = self.expanded = self.depth = 0

    def iter_commands(self) -> Iterator[SExpression]:
        """Tokenize the source, and yield each top-level list."""
        stack: list[SExpression] = []
        for token in _TOKEN.finditer(self.source):
            token_text, self.offset = token[0], token.start()
            if token_text == "(":
                stack.append(SExpression())
                stack[-1].start = self.offset
                check_limit(len(stack), MAX_NESTING, "levels of nesting")
            elif token_text[0] == ";":
                continue
            elif not stack:
                raise BadInput(f"expected '(', found {quote_value(token_text)}")
            elif token_text != ")":
                stack[-1].append(
                    _INDEX_SPACE.sub(r"\1", token_text) if token_text[-1] == "]" else token_text.strip("|")
                )
            elif len(stack) > 1:
                stack[-2].append(stack[-1])
                stack.pop()
            else:
                self.offset = stack[0].start
                yield stack.pop()
        if stack:
            self.offset = stack[0].start
            raise BadInput("this parenthesis is never closed; is the file truncated?")

    def require_new_name(self, name: str) -> str:
        if name in self.names or name in self.functions:
            raise BadInput(f"{name} is declared twice")
        return name

    def define_variable(self, name: str, letter: str, index: int) -> None:
        claim_name = letter.lower() + str(index + 1) * (self.sizes[letter] > 1)
        self.names[self.require_new_name(name)] = VnnlibTerm(claim_name, frozenset(letter))
        self.declared[letter] += 1

    def declare_scalar(self, name: str) -> None:
        if (match := _VARIABLE.fullmatch(name)) is None:
            raise BadInput(
                f"{quote_value(name)} is neither an input X_0, X_1, ... nor an output Y_0, Y_1, ..."
            )
        letter, index, size = match[1], int(match[2]), self.sizes[match[1]]
        if index >= size:
            description = _NOUN_BY_LETTER[letter] + "s" * (size > 1)
            raise BadInput(
                f"{name} is declared, but the network has only {size} {description}, from {letter}_0"
            )
        self.define_variable(name, letter, index)

    def declare_tensor(self, node: str | SExpression) -> None:
        """Declare a version 2 tensor. Tensors are flattened in row-major order, and concatenated."""
        self.offset = node.start if isinstance(node, SExpression) else self.offset
        head, parts = _split_application(node, "declare-input or declare-output")
        if head not in _LETTER_BY_DECLARATION or len(parts) not in (3, 4):
            raise BadInput(f"expected declare-input or declare-output, found {quote_value(head)}")
        letter, (name, element_type, shape, *onnx_name) = _LETTER_BY_DECLARATION[head], map(str, parts)
        if element_type.lower() not in _REAL_TYPES or not _SHAPE.fullmatch(shape):
            raise BadInput(
                "expected a name, a real or floating-point type, and a shape such as [1, 5], "
                f"found the type {quote_value(element_type)} and the shape {quote_value(shape)}"
            )
        sizes, total = list(map(int, re.findall("[0-9]+", shape))), self.sizes[letter]
        if self.declared[letter] + prod(sizes) > total or not all(sizes):
            raise BadInput(f"{name} {shape} does not fit the network's {total} {_NOUN_BY_LETTER[letter]}s")
        if onnx_name and prod(sizes) < total:
            raise BadInput(
                "tensors are matched by their order, so omit the ONNX names; "
                f"found {quote_value(onnx_name[0])}"
            )
        for index in product(*map(range, sizes)):
            entry = f"{name}[{','.join(map(str, index))}]" if index else name
            self.define_variable(entry, letter, self.declared[letter])

    def declare_network(self, tensors: Sequence[str | SExpression]) -> None:
        """Declare the inputs and outputs of a version 2 `declare-network` command."""
        if any(self.declared.values()):
            raise BadInput(
                "only one declare-network is supported; to compare several networks, name them in --show"
            )
        for tensor in tensors:
            self.declare_tensor(tensor)
        if (declared := self.declared["Y"]) != self.sizes["Y"]:
            raise BadInput(f"the network has {self.sizes['Y']} outputs, but the file declares {declared}")

    def translate_expression(self, node: str | SExpression, scope: VnnlibScope) -> VnnlibTerm | VnnlibFormula:
        if isinstance(node, str):
            return _translate_atom(node, scope)
        outer_offset, self.offset = self.offset, node.start
        self.expanded, self.depth = self.expanded + len(node), self.depth + 1
        check_limit(self.expanded, MAX_EXPANDED_EXPRESSIONS + len(self.source), "expressions")
        check_limit(self.depth, MAX_NESTING, "levels of nesting")
        result = self.translate_list(node, scope)
        check_limit(len(result.text), MAX_CHARACTERS, "characters in a claim")
        self.offset, self.depth = outer_offset, self.depth - 1
        return result

    def translate_list(self, node: SExpression, scope: VnnlibScope) -> VnnlibTerm | VnnlibFormula:
        match node:
            case [only] if only not in _OPERATORS:  # (-1.5), as some generators write
                return self.translate_expression(only, scope)
            case ["let", SExpression() as pairs, body]:
                bound = {
                    name: self.translate_expression(part, scope)
                    for name, part in _parse_bindings(pairs).items()
                }
                return self.translate_expression(body, ChainMap(bound, scope))
            case ["!", annotated, str(keyword), *_] if keyword.startswith(":"):  # such as :named
                return self.translate_expression(annotated, scope)
            case ["let", *_]:
                raise BadInput("malformed let: expected (let ((name value) ...) expression)")
        head, parts = _split_application(node, "an operator")
        if head not in _OPERATORS and head not in self.functions:
            raise BadInput(
                f"the operator {quote_value(head)} is not supported; {suggest_name(head, _OPERATORS)}"
            )
        values = [self.translate_expression(part, scope) for part in parts]
        if head in self.functions:
            names, body = self.functions[head]
            if len(names) == len(values):
                return self.translate_expression(
                    body, ChainMap(dict(zip(names, values, strict=True)), self.names)
                )
        if (result := _apply_operator(head, values, self.folds_disjunctions)) is None:
            raise BadInput(f"{head} has the wrong number or sort of operands: found {len(values)} operand(s)")
        return result

    def iter_conjuncts(self, node: str | SExpression) -> Iterator[VnnlibFormula]:
        self.offset = node.start if isinstance(node, SExpression) else self.offset
        match node:
            case ["and", _, *_] | ["or", _]:
                for part in node[1:]:
                    yield from self.iter_conjuncts(part)
            case _:
                if not isinstance(result := self.translate_expression(node, self.names), VnnlibFormula):
                    raise BadInput(f"expected a comparison, found the term {quote_value(result.text)}")
                yield result

    def iter_assertions(self) -> Iterator[VnnlibFormula]:
        """Execute the commands, and yield the top-level conjuncts of each assertion."""
        has_ended = False
        for command in self.iter_commands():
            head, parts = _split_application(command, "a command")
            has_ended = has_ended or head in ("check-sat", "exit")
            match head, parts:
                case ("declare-const", [str(name), "Real"]) | ("declare-fun", [str(name), [], "Real"]):
                    self.declare_scalar(name)
                case "declare-network", _:
                    self.declare_network(parts[1:])
                case "define-fun", [str(name), [], _, body]:
                    self.names[self.require_new_name(name)] = self.translate_expression(body, self.names)
                case "define-fun", [str(name), SExpression() as parameters, _, body]:
                    self.functions[self.require_new_name(name)] = list(_parse_bindings(parameters)), body
                case "assert", _ if has_ended:
                    raise BadInput("an assertion after check-sat or exit is not part of the query")
                case "assert", [formula]:
                    yield from self.iter_conjuncts(formula)
                case "vnnlib-version", _ if _VERSION_2.fullmatch("".join(map(str, parts))):
                    pass
                case _ if head not in _IGNORED_COMMANDS and not head.startswith("get-"):
                    raise BadInput(
                        _USAGE_ERRORS.get(
                            head, f"expected declare-const or assert, found {quote_value(head)}"
                        )
                    )


def read_vnnlib(path: PathLike, inputs: int, outputs: int, folds_disjunctions: bool = True) -> VnnlibProperty:
    """Read the property for a network of this size. X_0 becomes x1, and numbers keep their decimal text."""
    name, source = os.fspath(path), read_user_text(path)
    parser = _VnnlibParser(source, inputs, outputs, folds_disjunctions)
    try:
        formulas = _fold_disjunctions(list(parser.iter_assertions()))
    except BadInput as error:
        raise error.with_location(f"{name}: line {len(source[: parser.offset + 1].splitlines())}") from None
    if not formulas:
        raise BadInput(f"{name}: the file asserts nothing")
    if (declared := parser.declared["X"]) != inputs:
        raise BadInput(f"{name}: the network has {inputs} inputs, but the file declares {declared}")
    domain = [formula.text for formula in formulas if formula.is_input_only]
    unsafe = [formula for formula in formulas if not formula.is_input_only]
    case = _join_texts("and", [formula.text for formula in unsafe])
    show = "false" if not unsafe else f"not {case}" if case[0] == "(" else f"not ({case})"
    implied, first = (
        _join_texts("and", [formula.input_text for formula in unsafe]),
        _join_texts("and", [formula.witness_text for formula in unsafe]),
    )
    return VnnlibProperty(", ".join(domain) or "true", show, implied, first)
