"""Reject text that a mathematician could read differently from the parser.

The trusted parser accepts such text with the meaning that its grammar gives, because saved certificates
contain some. So this check runs on new input only, and `format_saved_text` makes a saved text explicit.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.syntax.parser import (
    MAX_CHARACTERS,
    is_name,
    is_number,
    limit_recursion,
    parse_expression,
    tokenize,
)
from exactnets.trusted.syntax.passes import quote_node
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import (
    And,
    Boolean,
    Call,
    Comparison,
    ForAll,
    ForAllReal,
    Implication,
    Name,
    Node,
    Not,
    Number,
    Or,
    Subscript,
    Sum,
    collect_free_names,
    get_children,
    iterate_nodes,
)

_INEQUALITIES = ("<", "<=", ">", ">=")
_PLAIN_LITERAL = re.compile(r"[1-9][0-9.]*+(?!\w)|\Z")  # needs no check; \Z is a node without source text
_PROGRAMMER_LITERAL = re.compile(r"0[xX][0-9a-fA-F]+\b|0[bB][01]+\b|0[oO][0-7]+\b|[0-9]+(?:_[0-9]+)+")
_EXPONENT_OR_PRODUCT = re.compile(r"([0-9.]+)([eE][A-Za-z_0-9]*)(\(?)")
_UNICODE_MINUS_EXPONENT = re.compile("[0-9.]+[eE]\N{MINUS SIGN}[0-9]+")
_LINE_BREAK_BEFORE_SIGN = re.compile("[\n\r\v\f\x85\u2028\u2029]\\s*(?=[-+\N{MINUS SIGN}])")


def _get_text_between(left: Node, right: Node) -> str | None:
    """Return the source text between two nodes, or None if they were not parsed from the same text."""
    source = left.span.source
    return source[left.span.end : right.span.start] if source and source == right.span.source else None


def get_chain_links(node: Node) -> Sequence[Comparison]:
    """Return the links of a chain such as `a <= b < c`, one link for a comparison, and otherwise none."""
    operands = node.operands if isinstance(node, And) else (node,)
    links = [operand for operand in operands if isinstance(operand, Comparison)]
    is_chain = len(links) == len(operands) and all(a.right is b.left for a, b in pairwise(links))
    return links if is_chain else ()


def _find_outer_chain(node: Node, index: int) -> Sequence[Comparison]:
    """Return the chain that the formula `node` starts with if `index` is 0, or ends with if it is -1."""
    while not (links := get_chain_links(node)):
        if not isinstance(node, And | Or | Not | Implication | ForAll | ForAllReal):
            break
        node = get_children(node)[index]
    return links


def _are_analogous(left: Node, right: Node) -> bool:
    """Return whether two distinct terms look like entries of one list, as y1 and y2 do, or 2*a and 2*b."""

    def get_shape(term: Node) -> object:
        if isinstance(term, Name | Subscript):
            return Name
        return Call if isinstance(term, Call) else (type(term), *map(get_shape, get_children(term)))

    return left != right and get_shape(left) == get_shape(right) and bool(collect_free_names(left, right))


def _find_shared_bounds(before: Node, after: Node) -> tuple[Comparison, Comparison] | None:
    """Return the comparisons around a comma between two formulas, if they read as `0 <= a, b <= 1`."""
    first_chain, second_chain = _find_outer_chain(before, -1), _find_outer_chain(after, 0)
    if not first_chain or not second_chain:
        return None
    if len(first_chain) > 1 and len(second_chain) > 1:  # in 1 <= k <= n, a <= x <= b, each has both bounds
        return None
    first, second = first_chain[-1], second_chain[0]
    has_one_direction = first.operator in _INEQUALITIES and first.operator[0] == second.operator[0]
    return (first, second) if has_one_direction and _are_analogous(first.right, second.left) else None


def _check_commas(conjunction: And) -> Iterator[str]:
    for before, after in pairwise(conjunction.operands):
        if comparisons := _find_shared_bounds(before, after):
            first, second = comparisons
            if (_get_text_between(first.right, second.left) or "").strip() == ",":
                a, b = format_node(first.right), format_node(second.left)
                left, right = f"... {first.operator}", f"{second.operator} ..."
                yield (
                    f"'{left} {a}, {b} {right}' can be read in two ways. To bound both, write "
                    f"'{left} {a} {right}, {left} {b} {right}'; "
                    f"for one bound on each, write '{left} {a} and {b} {right}'"
                )


def _check_line_breaks(link: Comparison) -> Iterator[str]:
    """Check whether the right operand of the comparison `link` has a line break between two conditions."""
    term, prefix = link.right, _get_text_between(link.left, link.right)
    if not isinstance(term, Sum) or prefix is None or "(" in prefix:
        return
    source = term.span.source
    for before, after in pairwise(term.operands):
        if match := _LINE_BREAK_BEFORE_SIGN.search(source, before.span.end, after.span.start + 1):
            yield _describe_line_break(source, match.end())


def _describe_line_break(source: str, offset: int) -> str:
    line_number = len(source[: offset + 1].splitlines())
    return (
        f"line {line_number} may be a new condition, or may continue the previous line. "
        "Put a comma between two conditions, and write one condition on one line"
    )


def _check_chain(links: Sequence[Comparison]) -> Iterator[str]:
    for link, next_link in pairwise(links):
        yield from _check_line_breaks(link)
        if link.operator == next_link.operator == "!=":
            yield "a != b != c does not imply a != c. Write each pair, with 'and' between them"
    for first, middle, last in zip(links, links[1:], links[2:], strict=False):
        shape = [link.operator in _INEQUALITIES for link in (first, middle, last)]
        if shape == [True, False, True] and not collect_free_names(first.right):
            yield (
                f"{quote_node(last)} is a chain, and does not compare truth values. "
                "For an equivalence, write Implies(a, b), Implies(b, a); "
                "for a chain, put 'and' between its links"
            )


def _check_literal(number: Number, names: Collection[str]) -> Iterator[str]:
    source, start, literal = number.span.source, number.span.start, number.text
    if match := _PROGRAMMER_LITERAL.match(source, start):
        yield (
            f"{quote_value(match[0])} may be meant as one number, but is read as a product. Write a number "
            f"in decimal digits only, and a product as {literal}*{match[0][len(literal) :]}"
        )
    if match := _UNICODE_MINUS_EXPONENT.match(source, start):
        yield f"{quote_value(match[0])} has a Unicode minus in its exponent; write an ASCII '-'"
    if re.match("0[0-9]", literal) and re.fullmatch("[0-9],", source[max(start - 2, 0) : start]):
        yield f"the comma before {quote_value(literal)} separates two numbers; write 1000, with no comma"
    if match := _EXPONENT_OR_PRODUCT.match(source, start):
        # 2e1 is 20, but may be meant as 2*e1, and 2e-1 as 2*e - 1. A factor of 1 would not be written.
        factor, name, bracket = match.groups()
        is_declared = name in names or (bracket and name.rstrip("0123456789") in names)
        if is_declared and factor not in ("1", literal):
            yield (
                f"{quote_value(literal)} is a number, but may be meant as a product with {name}. "
                f"Write {factor}*{name} for that, or else {factor}*10^{literal[len(factor) + 1 :]}"
            )


def _check_letter_case(node: Call | Boolean, names: Collection[str]) -> Iterator[str]:
    """Built-in names match in any letter case, so they can collide with a declared name."""
    spelling = node.name if isinstance(node, Call) else node.text
    if isinstance(node, Call) and spelling in names:
        return
    for name in names:
        if name.lower() == spelling.lower():
            yield (
                f"{quote_value(spelling)} differs from a declared name at most by letter case; "
                f"did you mean {name}? Use the declared spelling, or rename it"
            )


def _find_ambiguities(tree: Node, names: Collection[str]) -> Iterator[str]:
    lowercase_names = {name.lower() for name in names}
    for node in iterate_nodes(tree):
        match node:
            case And():
                links = get_chain_links(node)
                yield from _check_chain(links) if links else _check_commas(node)
            case Number() if not _PLAIN_LITERAL.match(node.span.source, node.span.start):
                yield from _check_literal(node, names)
            case Call(function=word) | Boolean(text=word) if word.lower() in lowercase_names:
                yield from _check_letter_case(node, names)


def reject_ambiguous(node: Node, location: str, names: Collection[str] = ()) -> None:
    """Raise `BadInput`, with the spellings to choose from, if the source text of `node` has a second reading.

    `node` is a term or a formula as it was parsed, before any substitution. A list of formulas with commas
    must be an `And`. `names` are the declared variables and functions. `location` prefixes the message.
    """
    with limit_recursion(location):
        if reason := next(_find_ambiguities(node, names), None):
            raise BadInput(f"{location}: {reason}")


def _explain_syntax_error(source: str) -> str | None:
    """Return advice if `source`, which does not parse, uses mathematical notation that the grammar lacks."""
    tokens = tokenize(source)
    for previous, token in zip([None, *tokens], tokens, strict=False):
        before = previous.text if previous else ""
        follows_term = before in (")", "]") or is_name(before) or is_number(before)
        separator = source[previous.end : token.start] if previous else " "
        if source.startswith("|", token.start) and not follows_term:
            return "a bar means 'or'; for an absolute value, write abs(a)"
        if token.text == "{":
            return "braces have no meaning here; to insert a Python value, use an f-string"
        if token.text == "=>":
            return "'=>' is not an operator of claims; write Implies(a, b), or else >="
        if previous and token.text == ">" and before in ("=", "-", "<=") and not separator:
            arrow = quote_value(source[previous.start : token.end])
            return f"{arrow} is not an operator of claims; write Implies(a, b), or else >="
        if follows_term and (is_name(token.text) or is_number(token.text)) and "\n" in separator:
            return _describe_line_break(source, token.start)
    return None


def normalize_characters(source: str) -> str:
    """Return `source` without a leading byte order mark, and with each Unicode minus as '-'."""
    return source.removeprefix("\N{BYTE ORDER MARK}").replace("\N{MINUS SIGN}", "-")


def _reject_foreign_notation(source: str, location: str) -> None:
    if len(source) <= MAX_CHARACTERS and (advice := _explain_syntax_error(source)):
        raise BadInput(f"{location}: {advice}") from None


def parse_unambiguous(source: str, location: str, names: Collection[str] = ()) -> Node:
    """Parse a user's claim or target, and reject it if it is ambiguous."""
    source = normalize_characters(source)
    try:
        tree = parse_expression(source, location)
    except BadInput:
        _reject_foreign_notation(source, location)
        raise
    reject_ambiguous(tree, location, names)
    return tree


def require_unambiguous_text(source: str, location: str) -> str:
    """Return the text to store for a parameter that may be an expression, and reject an ambiguous one.

    Text that does not parse is returned unchanged: the parameter's reader decides if that is an error.
    """
    normalized = normalize_characters(source)
    try:
        tree = parse_expression(normalized, location)
    except BadInput:
        _reject_foreign_notation(normalized, location)
        return source
    reject_ambiguous(tree, location)
    return normalized


def join_claims(texts: Sequence[str], location: str) -> str:
    """Return an unambiguous text for the conjunction of `texts`."""
    if len(texts) == 1:
        return texts[0]
    trees = [parse_expression(text, f"{location}[{index}]") for index, text in enumerate(texts)]
    with limit_recursion(location):
        if any(_find_shared_bounds(before, after) for before, after in pairwise(trees)):
            return format_node(And(tuple(trees)))
    return ", ".join(text.strip().removesuffix(",") for text in texts) or "true"


def collect_declared_names(problem: Problem) -> set[str]:
    """Return the variables and networks that the texts of `problem` may reference."""
    return {*problem.forms, *problem.networks}


def format_saved_text(source: str, names: Collection[str] = ()) -> str:
    """Return a certificate's text on one line: as typed, or printed from its tree if it is ambiguous."""
    tree = parse_expression(source, "a claim")
    with limit_recursion("a claim"):
        is_ambiguous = any(_find_ambiguities(tree, names))
        return format_node(tree) if is_ambiguous else " ".join(source.split())
