"""A family cannot prove density by narrowing the specification, or by changing what its names mean."""

import pytest

from exactnets import BadInput
from exactnets.api.family_description import describe_density
from exactnets.trusted.specification.family import iterate_member_checks
from exactnets.trusted.vcgen.density import DENSITY_SPECIFICATION, list_uniform_sizes
from exactnets.trusted.vcgen.evaluation import FamilyEvaluator
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import parse_point
from tests.support.families import format_family
from tests.support.paths import ROOT

OUTPUT = "output y[l in 1 .. dy] := 0"


def parse_density_family(lines):
    return parse_families(format_family(lines))["f"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        # A further hypothesis or supposition
        ("assume n == 1", "on dx and dy alone"),
        ("assume dx == 1, eps >= B", "on dx and dy alone"),
        ("assume for c in 0 .. dx: V[c, 1] == 0", "on dx and dy alone"),
        ("let small = n <= dx; assume small", "on dx and dy alone"),
        ("let below(u) = gap*u >= 1; assume below(dx)", "on dx and dy alone"),
        ("suppose x[1] == 0", "no suppose line"),
        # A further parameter, whose hypotheses could have no solution
        ("integer m", "no integer line"),
        ("real K", "no real line"),
        ("function s(u)", "no function line"),
        # Other inputs
        ("input z", "no input line"),
        ("runs a, b", "no runs line"),
        ("tokens t of T", "no tokens line"),
        # A name of the specification
        *[(f"let {name} = 1", "has a meaning already") for name in ("eps", "B", "cell", "dx", "l", "y")],
        ("let in_cell = false", "has a meaning already"),
        ("let V[c, l] = 0", "has a meaning already"),
        ("let abs(u) = 0", "is a word of the language"),
        ("variable real y[1 .. dy]", "has a meaning already"),
        ("variable integer k[1 .. 0]", "has a meaning already"),
        ("eps := 1", "has a meaning already"),
        ("for n in 1 .. 2:; >z := 0", "has a meaning already"),
        ('claim "each cell has its value": true', "two claims are named"),
        # A weight that knows the input's cell
        ("z := V[cell, 1]", "is a variable of the claims"),
    ],
)
def test_a_line_that_changes_the_specification_is_refused(lines, message):
    for text in (f"proves density; {lines}; {OUTPUT}", f"{lines}; {OUTPUT}; proves density"):
        with pytest.raises(BadInput, match=message):
            parse_density_family(text)


@pytest.mark.parametrize(
    "output", ["y[l in 1 .. 1] := 0", "y[l in 2 .. dy] := 0", "y := 0", "z[l in 1 .. dy] := 0", "y[dy] := 0"]
)
def test_the_outputs_are_those_of_the_specification(output):
    with pytest.raises(BadInput, match=r"has the outputs y\[l in 1 .. dy\]"):
        parse_density_family(f"proves density; output {output}")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("width max(dx, dy, 2); depth n", ["width"]),
        ("width dx + 0*n", []),
        ("let w = n^dx; width w", []),
        ("width dx; magnitude B/gap; neurons sum(V[c, 1] for c in 0 .. dx)", ["width"]),
    ],
)
def test_only_a_size_in_the_dimensions_enters_the_theorem(lines, expected):
    family = parse_density_family(f"proves density; {lines}; {OUTPUT}")
    assert list_uniform_sizes(family) == expected
    theorem = next(describe_density(family))
    assert [kind for kind in family.sizes if f"{kind} at most" in theorem] == expected


def test_the_theorem_prints_hypotheses_and_sizes_without_abbreviations():
    lines = "let ceil(u) = 100*u; let ok(u) = u <= 3; assume ok(dy); width ceil(dx); z := step(x[1])"
    theorem = next(describe_density(parse_density_family(f"proves density; {lines}; {OUTPUT}")))
    assert "step networks of width at most 100*dx are dense" in theorem and "with dy <= 3." in theorem


@pytest.mark.parametrize(
    ("output", "is_bounded"), [("2*B", True), ("-2*B", True), ("2*B + 10^-30", False), ("B/gap", False)]
)
def test_the_bound_between_cells_does_not_grow_as_the_gap_shrinks(output, is_bounded):
    family = parse_density_family(f"proves density; {OUTPUT}")
    numbers = {"dx": 1, "dy": 1, "n": 1, "gap": "1/9", "eps": 1, "B": 1, "V": [[0]], "k": [0], "x": [1]}
    valuation, evaluator = parse_point(family, numbers).valuation, FamilyEvaluator()
    (node,) = (
        definition.node for definition in parse_density_family(f"proves density; output {output}").outputs
    )
    valuation["y"] = {(1,): evaluator.evaluate_term(node, valuation)}
    assert [evaluator.evaluate_formula(claim, valuation) for claim in family.claims.values()] == [
        True,
        is_bounded,
    ]


@pytest.mark.parametrize(
    ("x", "k", "holds"), [("0", 0, True), ("1/2", 1, False), ("7/8", 1, False), ("15/16", 1, True)]
)
def test_a_family_that_ignores_the_table_fails_on_the_closed_cell_and_not_in_the_gap(x, k, holds):
    family = parse_density_family(f"proves density; {OUTPUT}")
    numbers = {"dx": 1, "dy": 1, "n": 2, "gap": "1/8", "eps": "1/2", "B": 1, "V": [[0], [1]]}
    valuation = parse_point(family, numbers | {"k": [k], "x": [x]}).valuation
    assert [is_met for _, is_met, _ in iterate_member_checks(family, valuation)] == [holds, True]


def test_the_format_page_gives_the_specification():
    assert DENSITY_SPECIFICATION in (ROOT / "docs" / "family-format.md").read_text(encoding="utf-8")
