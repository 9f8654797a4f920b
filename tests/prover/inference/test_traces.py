"""The sampler, the interpreter and the work meter, on which inference and refutation rest."""

from fractions import Fraction

import pytest

from exactnets.api.families import parse_user_text
from exactnets.lemma import family_of
from exactnets.prover.families.interpreter import FamilyInterpreter
from exactnets.prover.families.sampling import PointSampler
from exactnets.prover.inference.equalities import PRIME, reconstruct_rational
from exactnets.prover.proof.work_meter import charge_work, meter_work
from exactnets.trusted.vcgen.member import MemberBuilder
from exactnets.trusted.vcgen.valuations import parse_point


@pytest.mark.parametrize(
    "result_id", ["bartlett.bits", "lemma14", "lemma22", "lemma28", "resnet.B1", "arora.max"]
)
def test_sampled_points_are_admissible_and_the_interpreter_agrees_with_the_member(result_id):
    family = list(parse_user_text(family_of(result_id))[1].values())[-1]
    sampler, interpreter = PointSampler(family), FamilyInterpreter(family, 100_000)
    points = [point for _ in range(8) if (point := sampler.draw_point(size=2, resolution=97))]
    assert len(points) >= 4
    for point in points:
        valuation = parse_point(family, point.serialize_point(sampler.declarations)).valuation
        expected = MemberBuilder(family).build_member(valuation).evaluate_outputs(valuation)
        actual, _ = interpreter.run_family(point.valuation)
        assert {name: actual[name] for name in expected} == expected


def test_only_small_fractions_are_reconstructed():
    assert reconstruct_rational(-7 * pow(12, -1, PRIME) % PRIME) == Fraction(-7, 12)
    assert reconstruct_rational(1009 * pow(1013, -1, PRIME) % PRIME) is None


def test_work_limit_abandons_only_the_block_that_exceeds_it():
    completed = []
    with meter_work(10) as outer:
        with meter_work(3):
            charge_work(4)
            completed.append("first inner block")
        completed.append("between")
        with meter_work(100):
            charge_work(7)
        completed.append("outer block")
    assert (completed, outer.work) == (["between"], 11)
