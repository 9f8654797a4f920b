"""The parser's trees, source spans and errors, and the printer as its inverse."""

from fractions import Fraction
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactnets import BadInput
from exactnets.importers.ambiguity import parse_unambiguous
from exactnets.trusted.syntax import parser
from exactnets.trusted.syntax.parser import is_name, limit_recursion, parse_expression
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.syntax.tree import (
    NEGATED_OPERATORS,
    And,
    Boolean,
    Call,
    Comparison,
    ForAll,
    Name,
    Negation,
    Not,
    Number,
    Or,
    Power,
    Product,
    Reciprocal,
    Subscript,
    Sum,
    Tuple,
    collect_free_names,
    split_conjuncts,
    substitute_names,
)

a, b, c, d, e = map(Name, "abcde")


def make_number(value):
    return Number(Fraction(value))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a, b or c and not d < e,", And((a, Or((b, And((c, Not(Comparison("<", d, e))))))))),
        ("a || b && ~c | d & e", Or((a, And((b, Not(c))), And((d, e))))),
        ("a < b <= c != d", And((Comparison("<", a, b), Comparison("<=", b, c), Comparison("!=", c, d)))),
        ("a - b + +c * -d / e", Sum((a, Negation(b), Product((c, Negation(d), Reciprocal(e)))))),
        ("-a ** -b ^ c * d", Product((Negation(Power(a, Negation(Power(b, c)))), d))),
        ("MAX((a, .5), (1e1),)", Call("MAX", (Tuple((a, make_number("1/2"))), make_number(10)))),
        ("b[c + 2.]", Subscript("b", (Sum((c, make_number(2))),))),
        ("2a == TRUE", Comparison("=", Product((make_number(2), a)), Boolean(True))),
        ("X1", Name("X1")),
    ],
)
def test_precedence_and_associativity(text, expected):
    assert parse_expression(text, "claim") == expected


def test_each_node_has_its_source_text():
    root = parse_expression("f(a) - b / c[1] < 2 < 3, d", "claim")
    chain, name = root.operands
    total = chain.operands[0].left
    call, negation = total.operands
    reciprocal = negation.operand.operands[1]
    assert [node.text for node in (root, name, total, call, negation, reciprocal, reciprocal.operand)] == [
        "f(a) - b / c[1] < 2 < 3, d",
        "d",
        "f(a) - b / c[1]",
        "f(a)",
        "- b / c[1]",
        "b / c[1]",
        "c[1]",
    ]


def test_only_a_long_source_text_is_truncated():
    assert {len(parse_expression(separator.join("a" * 400), "claim").text) for separator in "+,"} == {500}
    assert [parse_expression("a" * n, "claim").text for n in (500, 501)] == ["a" * 500, "a" * 496 + " ..."]
    assert parse_expression("x > 0, " * 100 + "x < 1", "claim").operands[-1].text == "x < 1"


@pytest.mark.parametrize(
    ("text", "column", "expected", "found"),
    [
        ("a +", 4, "a number, a name or '('", "the end"),
        ("a + or", 5, "a number, a name or '('", "'or'"),
        ("é", 1, "a number, a name or '('", "'é'"),
        ("٣", 1, "a number, a name or '('", "'٣'"),
        (".", 1, "a number, a name or '('", "'.'"),
        ("aa  b", 5, "an operator, such as * or 'and'", "'b'"),
        ("(a b", 4, "an operator or ')'", "'b'"),
        ("a[b", 4, "an operator or ']'", "the end"),
    ],
)
def test_syntax_error_names_the_column(text, column, expected, found):
    with pytest.raises(BadInput) as error:
        parse_expression(text, "claim")
    assert str(error.value) == f"claim: column {column} of {text!r}: expected {expected}, found {found}"


def test_length_and_nesting_limits(monkeypatch):
    monkeypatch.setattr(parser, "MAX_NESTING", 3)
    monkeypatch.setattr(parser, "MAX_CHARACTERS", 20)
    assert parse_expression("((a)) + (b) + (c)", "claim") == Sum((a, b, c))
    for text in ("(((a)))", "a + a + a + (((a)))", "((a) + (a))", "a" * 21):
        with pytest.raises(BadInput, match="the limit"):
            parse_expression(text, "claim")


def test_stack_overflow_is_bad_input():
    def recurse_forever():
        recurse_forever()

    with pytest.raises(BadInput, match="nested too deeply"), limit_recursion("claim"):
        recurse_forever()


def test_connectives_are_not_names():
    assert not any(map(is_name, ["and", "or", "not"]))


def test_nested_conjunctions_are_flattened():
    conjuncts = split_conjuncts(parse_expression("a, And(b, c and d), e or f", "claim"))
    assert [conjunct.text for conjunct in conjuncts] == [*"abcd", "e or f"]


def test_substitution_does_not_capture_a_name():
    substituted = substitute_names(ForAll("a", a, c, Comparison("<", a, b)), {"a": d, "b": a})
    assert substituted == ForAll("a_", d, c, Comparison("<", Name("a_"), a))
    assert collect_free_names(substituted) == {"a", "c", "d"}


def evaluate_tree(node):
    """Evaluate `node` at a = 2/3 and e = -5, independently of the lowering."""
    match node:
        case Number(value) | Boolean(value):
            return value
        case Name(name):
            return {"a": Fraction(2, 3), "e": Fraction(-5)}[name]
        case Sum(operands) | Product(operands) | And(operands) | Or(operands):
            return {Sum: sum, Product: prod, And: all, Or: any}[type(node)](
                list(map(evaluate_tree, operands))
            )
        case Negation(operand):
            return -evaluate_tree(operand)
        case Reciprocal(operand):
            return 1 / (evaluate_tree(operand) or Fraction(7))  # any total extension serves
        case Power(base, exponent):
            return (evaluate_tree(base) or Fraction(7)) ** int(evaluate_tree(exponent))
        case Not(operand):
            return not evaluate_tree(operand)
        case Comparison(operator, left, right):
            difference = evaluate_tree(left) - evaluate_tree(right)
            sign = "<" if difference < 0 else ">" if difference > 0 else "="
            return sign != "=" if operator == "!=" else sign in operator


def build_operations(operands, unary_types, variadic_types):
    operand_lists = st.lists(operands, min_size=1, max_size=3).map(tuple)
    unary = [operands.map(node_type) for node_type in unary_types]
    return st.one_of(*unary, *[operand_lists.map(node_type) for node_type in variadic_types])


TERMS = st.recursive(
    st.sampled_from([a, e, *map(make_number, [0, 2, -3, "1/2", "-7/4"])]),
    lambda terms: (
        build_operations(terms, [Negation, Reciprocal], [Sum, Product])
        | st.builds(Power, terms, st.sampled_from([e, make_number(-1), make_number(2)]))
    ),
    max_leaves=6,
)
FORMULAS = st.recursive(
    st.builds(Comparison, st.sampled_from(list(NEGATED_OPERATORS)), TERMS, TERMS)
    | st.booleans().map(Boolean),
    lambda formulas: build_operations(formulas, [Not], [And, Or]),
    max_leaves=4,
)


@given(TERMS | FORMULAS)
def test_printed_text_is_unambiguous_and_has_the_same_value(tree):
    assert evaluate_tree(parse_unambiguous(format_node(tree), "claim", {"a", "e"})) == evaluate_tree(tree)
