"""A family with damaged tokens is refused as bad input or is processed. It never crashes the checker."""

import random
import re

import pytest

from exactnets import BadInput
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.specification.family import iterate_member_checks
from exactnets.trusted.vcgen.encoder import ConditionEncoder
from exactnets.trusted.vcgen.text_parser import parse_families
from exactnets.trusted.vcgen.valuations import parse_point
from tests.second import drawn_families
from tests.support.families import generate_conditions

SIZE_CLAIMS = "width n\nweights n\nmagnitude n\n"
NUMBERS = {"n": 2, "w": [1, -2], "x": [3, -1]}
SEEDS = {
    "dense": (drawn_families.format_pipeline(drawn_families.STAGES[-4:]), NUMBERS),
    "resnet": (drawn_families.format_resnet_program(drawn_families.RESNET_STAGES), NUMBERS),
    "rnn": (
        drawn_families.format_rnn_program(drawn_families.SIZE_STAGES[:1]),
        NUMBERS | {"T": 1, "x": [[3, -1]]},
    ),
}
EXTRA_TOKENS = ["", "", "0", "true", "=>", "/", "^", "keeping", "use", "indices", "piecewise", "max", "real"]


def damage_text(text, rng):
    """Replace one token of the last family, most often a name by another name."""
    tokens = list(re.finditer(r"\w+|\.\.|[:+<>=]=|\S", text))
    token = rng.choice([t for t in tokens if t.start() > text.rfind(" f\n") + 1])
    similar = [t[0] for t in tokens if t[0].isalnum() == token[0].isalnum()]
    return (
        text[: token.start()] + rng.choice(rng.choice([similar, similar, EXTRA_TOKENS])) + text[token.end() :]
    )


def process_text(text, numbers):
    for condition in generate_conditions(text):
        ConditionEncoder(Circuit(), condition.symbols).encode_formula(condition.goal)
    family = parse_families(text)["f"]
    list(iterate_member_checks(family, parse_point(family, numbers).valuation))


@pytest.mark.parametrize(("text", "numbers"), SEEDS.values(), ids=SEEDS)
def test_a_damaged_family_raises_nothing_but_bad_input(text, numbers):
    rng, accepted_count = random.Random(0), 0
    for _ in range(150):
        try:
            process_text(damage_text(text + SIZE_CLAIMS, rng), numbers)
            accepted_count += 1
        except BadInput:
            pass
    assert accepted_count >= 10
