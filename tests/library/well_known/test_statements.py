"""The well-known statements require the sizes in their descriptions, and claim what their families claim."""

import re

import pytest

from exactnets.importers.result_ids import list_result_ids
from exactnets.lemma import family_of
from exactnets.trusted.checker import registry
from exactnets.trusted.vcgen.program import describe_node
from exactnets.trusted.vcgen.text_parser import parse_families


@pytest.mark.parametrize(
    ("id", "sizes", "width", "depth"),
    [
        ("arora.max", {"n": 4}, 6, 2),
        ("arora.max", {"n": 5}, 8, 3),
        ("bartlett.bits", {"L": 4}, 7, 5),
        ("batcher.sort", {"n": 5}, 10, 6),
        ("park.step_encoder", {"dx": 2, "K": 3}, 3, 16),
        ("shen.floor_bits", {"N": 3, "J": 2}, 6, 2),
        ("telgarsky.sawtooth", {"k": 5}, 2, 5),
        ("yarotsky.product", {"m": 5}, 9, 5),
        ("yarotsky.square", {"m": 5}, 3, 5),
    ],
)
def test_the_statement_has_the_documented_width_and_depth(id, sizes, width, depth):
    lemma = registry.load_statement(id).build_lemma(**sizes)
    assert (str(lemma.width), str(lemma.depth)) == (str(width), str(depth))


def test_each_block_of_digits_has_a_name():
    assert list(registry.load_statement("shen.floor_bits").build_lemma(N=2, J=3).define) == ["d1", "d2"]


@pytest.mark.parametrize(
    ("id", "size"), [("telgarsky.sawtooth", "k"), ("yarotsky.product", "m"), ("yarotsky.square", "m")]
)
def test_an_instance_claims_what_its_family_does(id, size):
    (family,) = parse_families(family_of(id)).values()
    claims = {}
    for name, claim in family.claims.items():
        *conditions, show = re.sub(rf"\b{size}\b", "7", describe_node(claim)).strip().split(" => ")
        claims[name] = ", ".join([*map(describe_node, family.suppositions), *conditions]), show
    assert registry.load_statement(id).build_lemma(7).claims == claims


def test_each_result_has_its_own_description():
    descriptions = [registry.load_statement(id).text for id in list_result_ids()]
    assert len(set(descriptions)) == len(descriptions)
