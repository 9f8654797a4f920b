"""Each result can be placed in a larger network, where its claims serve as facts."""

import pytest

from exactnets import BadInput, prove
from exactnets.lemma import DenseBuilder, block_of, check_file
from tests.support.paths import ROOT

BITS = "0 <= b1 <= 1, 0 <= b2 <= 1, 0 <= b3 <= 1, x1 == 4*b1 + 2*b2 + b3"
# The id, its parameters, the block's inputs and variables, and what then holds of its first output.
PLACEMENTS = [
    ("square", {"m": 16}, ["x1/2"], {}, "0 <= x1 <= 2", "abs(4*y - x1^2) <= 4^-16"),
    ("product", {"m": 1}, ["x1", "1 - x1"], {}, "0 <= x1 <= 1", "abs(y - x1 + x1^2) <= 1/4"),
    ("sawtooth", {"k": 30}, ["x1/2^30"], {"j": "2*b1"}, "0 <= x1 <= 2^30, x1 == 2*b1", "y == 0"),
    ("max", {"n": 3}, ["x1", "-x1", "x2"], {}, "true", "y >= abs(x1)"),
    ("max5", {}, ["x1", "-x1", "x2", "-x2", "1"], {}, "true", "y == max(abs(x1), abs(x2), 1)"),
    ("max_min", {}, ["x1 + x2"], {}, "0 <= x1 + x2 <= 1", "0 <= y <= 3/4"),
    ("sort", {"n": 3}, ["x1", "x2", "0"], {"t": "1/2"}, "true", "y < 1/2"),
    ("bits", {"L": 3}, ["x1/8", "2"], {}, BITS, "y == b2"),
    ("step_encoder", {"dx": 1}, ["x1/4"], {}, "0 <= x1 < 4", "4*y == floor(x1)"),
    ("floor_bits", {}, ["x1/16", "2"], {}, "0 <= b1 <= 3, x1 == 4 + b1", "4*y == b1"),
]


@pytest.mark.parametrize(
    ("id", "parameters", "inputs", "variables", "assume", "show"),
    PLACEMENTS,
    ids=[row[0] for row in PLACEMENTS],
)
def test_a_placed_result_provides_its_claims(id, parameters, inputs, variables, assume, show):
    net = DenseBuilder(2)
    y, *_ = net.place(block_of(id, **parameters)(*inputs, **variables))
    result = prove(net.finish(y), assume, show, integers=["b1", "b2", "b3"])
    assert result.verdict == "proved" and not result.reasons
    assert any("of the block" in fact.get("name", "") for fact in result.certificate.data["proof"])


@pytest.mark.parametrize(
    ("id", "parameters", "cause"),
    [
        ("lemma16", {}, "cannot be a block"),
        ("square", {"m": 0}, "yarotsky.square: m"),
        ("sqare", {}, "square"),
    ],
)
def test_block_of_rejects_invalid_arguments(id, parameters, cause):
    with pytest.raises(BadInput, match=cause):
        block_of(id, **parameters)


def test_the_cubic_of_the_guide_is_refuted_with_too_few_hats(tmp_path):
    text = (ROOT / "proofs" / "cubic.py").read_text(encoding="utf-8")
    assert text in (ROOT / "docs" / "own-lemma.md").read_text(encoding="utf-8")
    (tmp_path / "few.py").write_text(text.replace("<= eps)", "<= 1000 * eps)"), encoding="utf-8")
    assert check_file(tmp_path / "few.py", a=1, b=0, eps="1/1000").verdict == "refuted"
