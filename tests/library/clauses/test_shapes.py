"""A statement about a block, a cell or a neuron is not satisfied by another architecture with the same
values.
"""

import pytest

from exactnets import check_lemma
from tests.support.residual import build_resnet


@pytest.mark.parametrize(
    ("network", "given"),
    [
        (build_resnet(bias=[1]), {"operation": "shift", "c": 1}),
        (build_resnet(([1], 0, ["-1/2"]), weight=[[2]]), {"operation": "min", "alpha": 2, "beta": 0}),
    ],
)
def test_a3_requires_an_identity_output_map(network, given):
    result = check_lemma("A3", network=network, **given)
    assert result.verdict == "unknown" and "the identity" in result.reasons[-1]
