from tests.support.random_claims import cross_check_verdict


def test_prove_agrees_with_z3():
    verdicts = [cross_check_verdict(seed) for seed in range(120)]
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 30
