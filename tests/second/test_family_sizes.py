"""A size claim is never proved if a member exceeds it. The sizes are counted in the member's network file."""

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets.lemma import member
from exactnets.trusted.syntax.tree import collect_free_names
from exactnets.trusted.vcgen.conditions import ConditionKind
from exactnets.trusted.vcgen.member import MemberBuilder
from exactnets.trusted.vcgen.program import SizeKind
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import parse_point
from tests.second.drawn_families import DENSE_STAGES, EACH, format_dense_program, programs
from tests.second.families import flatten_lists
from tests.support.families import find_open_condition, generate_conditions
from tests.support.total_semantics import evaluate_node

WEIGHTS = [Fraction(-5, 2), Fraction(0), Fraction(3)]


def collect_numbers(data):
    """Return the weights and biases in the JSON `data` of a network's layers."""
    if isinstance(data, dict):
        return [z for key, value in data.items() if not key.startswith("act") for z in collect_numbers(value)]
    return [
        z
        for item in flatten_lists(data)
        for z in (collect_numbers(item) if isinstance(item, dict) else [Fraction(item or 0)])
    ]


def count_sizes(network):
    data = network.to_json()
    numbers = collect_numbers({key: value for key, value in data.items() if isinstance(value, list | dict)})
    if network.kind == "resnet":
        widths = [1] * len(data["blocks"])
    else:
        widths = [
            len(layer["bias"])
            for layer in (data["layers"][:-1] if network.kind == "dense" else data["cells"])
        ]
    return {
        "width": max(widths, default=0),
        "depth": len(widths),
        "neurons": sum(widths),
        "weights": sum(map(bool, numbers)),
        "magnitude": max(map(abs, numbers)),
    }


def has_false_size_condition(text, n):
    """Whether a size condition is false at `n` and `WEIGHTS`, so that no proof of it exists."""
    interpretation = {"n": n, "w": lambda j: WEIGHTS[int(j - 1) % 3]}
    for condition in generate_conditions(text):
        if condition.kind is ConditionKind.SIZE:
            entries = sorted(collect_free_names(condition.goal) - interpretation.keys())
            for values in product(range(2 * n + 1), repeat=len(entries)):
                if not evaluate_node(
                    condition.goal, interpretation | dict(zip(entries, values, strict=True))
                ):
                    return True
    return False


def assert_no_size_is_underestimated(text, n):
    parameters, family = {"n": n, "w": WEIGHTS[:n]}, parse_families(text)["f"]
    sizes = count_sizes(member(text, **parameters))
    built = MemberBuilder(family).build_member(
        parse_point(family, parameters, parameters_only=True).valuation
    )
    assert {kind: built.measure_size(kind) for kind in SizeKind} == sizes
    for kind, size in sizes.items():
        assert has_false_size_condition(f"{text}{kind} {size} - 10^-30", n), kind


@pytest.mark.parametrize("stage", DENSE_STAGES)
def test_no_size_of_a_stage_is_underestimated(stage):
    assert_no_size_is_underestimated(format_dense_program([stage]), 3)


@settings(max_examples=40)
@given(programs, st.integers(1, 3))
def test_no_size_of_a_drawn_program_is_underestimated(text, n):
    assert_no_size_is_underestimated(text, n)


@pytest.mark.parametrize(
    ("kind", "bound"),
    [("width", "2*n"), ("depth", "2"), ("neurons", "3*n"), ("weights", "6*n"), ("magnitude", "max(n, 3)")],
)
def test_an_exact_size_is_proved_and_one_that_is_less_by_1_is_not(kind, bound):
    text = format_dense_program([f"{EACH} relu(v[j] - j)", f"{EACH} 3*relu(v[j]) - relu(-v[j])"])
    assert find_open_condition(f"{text}{kind} {bound}") is None
    assert find_open_condition(f"{text}{kind} {bound} - 1", effort=0) is not None
    for n in (1, 4):
        size = count_sizes(member(text, n=n, w=[0] * n))[kind]
        assert size == eval(bound, {"n": n})
