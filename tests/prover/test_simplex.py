import z3
from hypothesis import given, settings
from hypothesis import strategies as st

from exactnets.prover.lra.simplex import Infeasible, solve_inequalities
from tests.support.random_claims import is_satisfiable

inequalities = st.tuples(st.lists(st.integers(-2, 2), min_size=4, max_size=4), st.booleans())


@settings(max_examples=200)
@given(st.lists(inequalities, max_size=8))
def test_simplex_returns_a_feasible_point_or_a_farkas_certificate(system):
    rows = [{variable: c for variable, c in enumerate(row) if c} for row, _ in system]
    outcome = solve_inequalities([(row, strict) for row, (_, strict) in zip(rows, system, strict=True)])
    x = [z3.RealVal(1), *z3.Reals("a b c")]
    sums = [(z3.Sum([c * v for c, v in zip(row, x, strict=True)]), strict) for row, strict in system]
    assert is_satisfiable(*[total > 0 if strict else total >= 0 for total, strict in sums]) != isinstance(
        outcome, Infeasible
    )
    if isinstance(outcome, Infeasible):
        constant, *slopes = (
            sum(m * system[j][0][v] for j, m in outcome.multipliers.items()) for v in range(4)
        )
        assert min(outcome.multipliers.values()) > 0 and not any(slopes)
        assert constant < 0 or (constant == 0 and any(system[j][1] for j in outcome.multipliers))
    else:
        for row, strict in system:
            value = sum(c * outcome.compute_point().get(variable, 0) for variable, c in enumerate(row))
            assert value > 0 if strict else value >= 0
