"""A family's text is parsed as it is written, or is refused with the cause and the location."""

import pytest

from exactnets import BadInput
from exactnets.trusted.syntax.printer import format_node
from exactnets.trusted.vcgen import names, text_parser
from exactnets.trusted.vcgen.line_parser import parse_formula
from exactnets.trusted.vcgen.program import HaveStatement, IndexHintStatement, describe_node
from exactnets.trusted.vcgen.text_parser import format_statement, parse_families
from tests.support.families import format_family, format_identity_family

CALLEE = format_family("real t[0 .. 0]; variable real k; input x; output relu(x); claim true", "g")
LOOP = "input x; z := x; for i in 1 .. 2:"
DOUBLING = "let a0 = 1; " + "; ".join(f"let a{i + 1} = a{i} + a{i}" for i in range(40))
NESTED = "; ".join(f"let a{i + 1} = {'-' * 100}a{i}" for i in range(20))


def format_caller(lines):
    return CALLEE + format_family(f"input x; {lines}; output z; claim true")


REFUSED = [
    ("", "there is no family"),
    ("input x", "expected family NAME"),
    ("from a.b\ninput x", "expected family NAME"),
    ("family F", "in lower case"),
    ("family f\n" + "\n" * text_parser.MAX_LINES, "lines of families"),
    (CALLEE + CALLEE, "two families are named g"),
    (format_family("input 1"), "expected a name"),
    (format_family("input Relu"), "is a word of the language"),
    (format_family("input _x"), "must begin with a letter"),
    (format_family("input x; a, a := x, x"), "is named twice"),
    (format_family("imput x"), "^line 2, column 1: .*did you mean input.*, in: imput x$"),
    (format_family("z := 1"), "between input and output"),
    (format_family("input x; return x"), "did you mean output"),
    (format_family("input x; outpt x"), "begins no line"),
    (format_family("input x; a, b = x, x"), "an assignment is written with :="),
    (format_family("input x; output x; z := x"), "between input and output"),
    (format_family("input x; output u, v := x"), "expected 2 values"),
    (format_family("input x; output x)*(x"), "expected an operator"),
    (format_family("input x; output x"), "needs an input, an output and a claim"),
    (format_family("output 1"), "output cannot stand here"),
    (format_family("input x; memory h"), "memory cannot stand here"),
    (format_family("width 1; width 2"), "width cannot stand here"),
    (format_family("runs a, a"), "must be distinct"),
    (format_family("runs a_b, b"), "no underscore"),
    (format_family("runs a, b; real x_a; input x; output x; claim true"), "a value in one run"),
    (format_family("function ceil(u)"), "needs a new name"),
    (format_family("function f(u, u)"), "distinct arguments"),
    (format_family(f"{LOOP}; >real a"), "cannot stand in a loop"),
    (format_family(f"{LOOP} z := x"), "expected an operator or the end of the line"),
    (format_family(f"{LOOP}; >z := z; invariant true; output z; claim true"), "must stand in its loop"),
    (format_family("input x; x := 1"), "x has a meaning already"),
    (format_family("real a; input x; a := 1"), "a has a meaning already"),
    (format_family("variable real k; input x; s, k := x, 1"), "k has a meaning already"),
    (format_family("input x; v[1] := x"), "is one entry"),
    (format_identity_family("real a", "for a in 1 .. 2: a > 0"), "a has a meaning already"),
    (format_identity_family("real a", "a > 0, for j in 1 .. 2: j > 0"), "a line of its own"),
    (format_identity_family("real a", '"A": true; claim "A": false'), "two claims are named 'A'"),
    (format_identity_family("let f(u) = u", "f(1, 2) == 1"), "needs 1 indices or arguments"),
    (format_identity_family("let f(u) = u + u", "f(" * 60 + "x" + ")" * 60 + " > 0"), "past the limit"),
    (format_identity_family("let 1 = 2", "true"), "is not of the form NAME"),
    (format_identity_family(DOUBLING, "a40 > 0"), "past the limit"),
    (format_identity_family(f"real a0; {NESTED}", "a20 > 0"), "nested too deeply"),
    ("resnet f\ninput x[1 .. 2]\nR[j in 1 .. 2] := x[j]\nR[1] += _0*relu(1)", "must begin with a letter"),
    (format_caller("z := x, x"), "expected 1 values"),
    (format_caller("z := x keeping z"), "expected an operator"),
    (format_caller("z := f(x)"), "is recursive"),
    (format_caller("z := h(x)"), "is no function and no earlier family"),
    (format_caller("z := nowhere.lemma(x)"), "is no result that has a family"),
    (format_caller("z := 2*g(x, t[j] = 1)"), "must be all that follows :="),
    (format_caller("z := g(x, t[j] = 1) + 1"), "must be all that follows :="),
    (format_caller("z += g(x, t[j] = 1)"), "must be all that follows :="),
    (format_caller("z, u := g(x, t[j] = 1)"), "gives 1 outputs"),
    (format_caller("z := g(x)"), "needs a value for the parameter t"),
    (format_caller("z := g(x, t[j] < 1)"), "is not of the form NAME = VALUE"),
    (format_caller("z := g(x, t = 1)"), "must be given once, with 1 indices"),
    (format_caller("z := g(x, t[j] = 1, t[j] = 2)"), "must be given once"),
    (format_caller("z := g(x, t[j] = 1, m = 1)"), "names nothing that the callee declares"),
    (format_caller("z := x; use k = 1"), "use must follow a call"),
    (
        format_family("input u, v, w; output u; claim true", "sum")
        + format_family("input x; z := sum(x for j in 1 .. 2); output z; claim true"),
        "is no call, but sum is a family here",
    ),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_malformed_text_is_refused(text, message):
    with pytest.raises(BadInput, match=message):
        parse_families(text)


def test_each_line_is_parsed_into_its_field():
    lines = "variable real a; variable integer b; let f(u) = u + 1; let s[j] = 2*j; input x # a comment"
    lines += "; z := g(x, t[j] = s[f(j)]); use k = 1; indices 1; have true; output p, q := z, z; have false"
    lines += '; claim "A": for j in 0 .. b: j < a; claim true'
    family = parse_families(CALLEE + format_family(lines))["f"]
    call, *proof_lines, _ = family.body
    assert [(v.name, v.is_integer) for v in family.variables] == [("a", False), ("b", True)]
    assert format_node(call.arguments["t"].body) == "2*(j + 1)" and [*call.uses[-1]] == ["k"]
    assert [*map(type, proof_lines + family.closing)] == [IndexHintStatement, HaveStatement, HaveStatement]
    assert (family.list_output_names(), [*family.claims]) == (["p", "q"], ["A", "true"])


def test_the_statement_has_no_proof_line_and_shows_where_each_loop_ends():
    """The `have` ends the loop, so the indented line after it is outside."""
    text = format_family(
        f"{LOOP}; >z  :=  z; >invariant true; have true; >z := 2*z; output z; claim true # !"
    )
    expected = format_family(f"{LOOP}; >z := z; z := 2*z; output z; claim true")
    assert format_statement(parse_families(text)) + "\n" == expected


def test_an_abbreviation_of_another_arity_is_not_passed_on():
    family = parse_families(format_caller("let k[j] = j; z := g(x, t[j] = 1)"))["f"]
    assert family.body[0].uses == ({},)
    with pytest.raises(BadInput, match="needs a value for the parameter t"):
        parse_families(format_caller("let t = 1; z := g(x)"))


def test_an_abbreviation_cannot_index_its_argument():
    lines = ["family f", "input x[1 .. 2]", "v[j in 1 .. 2] := 0", "let first(v) = v[1]", "output first(x)"]
    with pytest.raises(BadInput, match="indexes the argument v"):
        parse_families("\n".join([*lines, "claim y == 0"]))


def test_unnamed_outputs_are_numbered():
    family = parse_families(format_family("input x; output x, x; claim true"))["f"]
    assert family.list_output_names() == ["y1", "y2"]


def test_words_that_are_not_reserved_stay_names():
    lines = (
        "real sum, ceil, proves; input x; depth := sum*x; function, weights := depth, ceil; output weights"
    )
    assert parse_families(format_family(f"{lines}; claim true"))["f"].sizes == {}


@pytest.mark.parametrize(
    ("definition", "use", "expected"),
    [
        ("f(u, v) = u - v", "f(v, u)", "v - u"),
        ("f(u) = sum(u*j for j in 1 .. u)", "f(j)", "sum(j*j_ for j_ in 1 .. j)"),
        ("f(u) = sum(u for u in 1 .. u)", "f(j)", "sum(u for u in 1 .. j)"),
        ("Square(u) = u*u", "square(j)", "j*j"),
    ],
)
def test_expanding_an_abbreviation_captures_no_argument(definition, use, expected):
    claim = f"for u in 1 .. 2: for v in 1 .. 2: for j in 1 .. 2: {use} > 0"
    (formula,) = parse_families(format_identity_family(f"let {definition}", claim))["f"].claims.values()
    assert formula.body.body.body.left == parse_formula(expected)


def test_an_expanded_abbreviation_is_described_with_its_arguments():
    family = parse_families(format_identity_family("real a; let ok(u) = u > 0; assume ok(a - 1)", "true"))[
        "f"
    ]
    assert describe_node(family.hypotheses[0]) == "ok(a - 1)"


def test_the_limit_on_an_expanded_expression(monkeypatch):
    monkeypatch.setattr(names, "MAX_EXPANDED_NODES", 3)
    assert names.NameTable().expand_node(parse_formula("a + b")) == parse_formula("a + b")
    with pytest.raises(BadInput, match="4 is past the limit"):
        names.NameTable().expand_node(parse_formula("a + b + c + d"))


def format_section(result_id, *family_names):
    families = (format_family("input x; output x; claim true", name) for name in family_names)
    return f"from {result_id}\n{''.join(families)}"


@pytest.mark.parametrize(
    ("own_names", "call", "expected"),
    [
        ((), "a.square", "a.square.last"),
        ((), "a.square.first", "a.square.first"),
        ((), "first", "a.square.first"),
        ((), "square", "a.square.last"),
        (("square",), "square", "square"),
        (("square",), "Square", "square"),
        ((), "c.max", "c.max.maximum"),
    ],
)
def test_a_call_resolves_to_its_own_section_then_to_an_id(own_names, call, expected):
    library = format_section("a.square", "first", "last") + format_section("b.other", "square", "other")
    library += format_section("c.max", "maximum") + format_section("here", *own_names)
    family = parse_families(library + format_family(f"input x; z := {call}(x); output z; claim true"))["f"]
    assert family.body[0].callee.name == expected


@pytest.mark.parametrize(
    "lines", ["z := max(1, 2)*x", "let square(u) = 2*u; z := square(x)", "function square(u); z := square(x)"]
)
def test_a_linked_family_hides_no_builtin_function_and_no_declared_name(lines):
    library = format_section("a.square", "square") + format_section("c.max", "maximum") + "from here\n"
    family = parse_families(library + format_family(f"input x; {lines}; output z; claim true"))["f"]
    assert [definition.name for definition in family.body[0].definitions] == ["z"]
