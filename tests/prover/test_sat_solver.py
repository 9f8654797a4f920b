"""The SAT solver, compared with enumeration of all assignments."""

import random
from itertools import product

import pytest

from exactnets.prover.cdcl import sat_solver
from exactnets.prover.cdcl.sat_solver import SatClause, SatSolver
from tests.prover.helpers import run_task

ATOM_COUNT = 10


def check_chain(clause, known_clauses):
    """Check that with `clause` negated, each link propagates its literal and the last link is a conflict."""
    if not clause.chain:
        assert clause in known_clauses or clause.literals[0] == clause.literals[1] ^ 1
        return
    false_literals = set(clause.literals)
    for antecedent, literal in clause.chain:
        assert set(antecedent.literals) - false_literals == {literal} - {None}
        false_literals.add(None if literal is None else literal ^ 1)
        if antecedent not in known_clauses:
            check_chain(antecedent, known_clauses)
            known_clauses.add(antecedent)
    assert clause.chain[-1][1] is None


@pytest.mark.parametrize("seed", range(40))
def test_solver_returns_a_model_or_a_derived_unsatisfiable_core(monkeypatch, seed):
    monkeypatch.setattr(sat_solver, "FIRST_RESTART", 2)
    generator, solver, known_clauses = random.Random(seed), SatSolver(), set()
    models = [
        {2 * atom + bit for atom, bit in enumerate(bits)} for bits in product((0, 1), repeat=ATOM_COUNT)
    ]
    for _ in range(5):
        for size in generator.choices([1, 2, 3, 4], [1, 4, 40, 10], k=10):
            atoms = generator.sample(range(ATOM_COUNT), size)
            clause = SatClause([2 * atom + generator.randrange(2) for atom in atoms])
            known_clauses.add(clause)
            solver.add_clause(clause)
            models = [model for model in models if not model.isdisjoint(clause.literals)]
        assumptions = generator.choices(range(2 * ATOM_COUNT), k=generator.randrange(3))
        core, _ = run_task(solver.solve_assuming(assumptions))
        if core is None:
            assert any(model >= solver.assignment.keys() >= set(assumptions) for model in models)
            assert all(solver.assignment.keys() & clause.literals for clause in known_clauses)
        else:
            assert {literal ^ 1 for literal in core.literals} <= set(assumptions)
            check_chain(core, known_clauses)
