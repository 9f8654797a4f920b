"""Refute inequalities lazily: SAT decides the maxima and minima, and the simplex method the rest."""

from collections import Counter, deque
from collections.abc import Container, Iterable, Sequence

from exactnets.prover.elaboration.speculative_proof import SpeculativeProof
from exactnets.prover.lra.simplex import Infeasible, solve_constraints, split_equalities
from exactnets.prover.proof.hints import Hint, LemmaReference, Split
from exactnets.prover.proof.outcomes import Counterexample, extract_input_point
from exactnets.prover.proof.tasks import Task
from exactnets.prover.sampling.simulation import Simulation
from exactnets.trusted.kernel.forms import FALSE, AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent

from .atoms import GateDefinition, ThresholdAtomTable
from .sat_solver import SatClause, SatSolver

# A gate that defines more atoms than this is part of a sum, whose atoms double with each gate. Such an atom
# is expanded only when a spurious model requires it.
MAX_EAGER_DEFINITIONS = 4
ATOMS_PER_TIME_SLICE = 64

type LemmaSearch = Task[LemmaReference | Counterexample | None]


class _TseitinEncoding:
    """A SAT solver with the defining clauses of the atoms that some literals depend on."""

    def __init__(self, table: ThresholdAtomTable) -> None:
        self.table, self.solver = table, SatSolver()
        self.definitions: dict[int, GateDefinition | None] = {}  # by registered atom; None if not expanded
        self._definition_counts: Counter[tuple[int, AffineForm, bool]] = Counter()
        self._atom_by_comparison: dict[tuple[AffineForm, AffineForm], int] = {}

    def _register_atom(self, atom: int) -> bool:
        """Return whether `atom` is new, and add the clause that a strict comparison implies the weak one."""
        if atom in self.definitions:
            return False
        self.definitions[atom] = None
        term, threshold, strict = self.table.atoms[atom]
        if (other := self._atom_by_comparison.setdefault((term, threshold), atom)) != atom:
            self.solver.add_clause(SatClause([2 * atom + strict, 2 * other + (not strict)]))
        return True

    def expand_atoms(self, literals: Iterable[int]) -> Task[None]:
        """Add the definitions of `literals`, and of their operands up to `MAX_EAGER_DEFINITIONS` per gate."""
        roots = dict.fromkeys(literal >> 1 for literal in literals)
        for atom in roots:
            self._register_atom(atom)
        pending, visit_count = deque(roots), 0
        while pending:
            visit_count += 1
            if not visit_count % ATOMS_PER_TIME_SLICE:
                yield ATOMS_PER_TIME_SLICE
            atom = pending.popleft()
            if self.definitions[atom] or (definition := self.table.get_definition(atom)) is None:
                continue
            _, threshold, strict = self.table.atoms[atom]
            self._definition_counts[key := (definition.gate, threshold, strict)] += 1
            if atom in roots or self._definition_counts[key] <= MAX_EAGER_DEFINITIONS:
                self.definitions[atom] = definition
                for clause in definition.list_clauses():
                    self.solver.add_clause(SatClause(clause))
                pending += [x >> 1 for x in definition.operands if self._register_atom(x >> 1)]

    def find_implicant(self, literals: Sequence[int]) -> list[int]:
        """Return unexpanded literals of the solver's model that imply `literals`."""
        assignment, seen = self.solver.assignment, set(literals)
        pending, implicant = list(dict.fromkeys(literals)), []
        while pending:
            literal = pending.pop()
            if (definition := self.definitions[literal >> 1]) is None:
                implicant.append(literal)
                continue
            if literal == definition.literal:
                operands = [
                    min((x for x in definition.operands if x in assignment), key=lambda x: assignment[x][0])
                ]
            else:
                operands = [operand ^ 1 for operand in definition.operands]
            pending += [operand for operand in operands if operand not in seen]
            seen.update(operands)
        return implicant


class ThresholdProver:
    """Proves sequents that read no linear gate. If `visible_gates` is given, no other ReLU is opened.

    Steps, floors and integers are treated as real variables, so the outcome is None where they matter.
    """

    def __init__(self, proof: SpeculativeProof, visible_gates: Container[int] | None = None) -> None:
        self.proof, self.table = proof, ThresholdAtomTable(proof, visible_gates)
        self._last_encoding: dict[frozenset[AffineForm], _TseitinEncoding] = {}  # keyed by its thresholds

    def _list_thresholds(self, literals: Iterable[int]) -> list[AffineForm]:
        return list(dict.fromkeys(self.table.atoms[literal >> 1].threshold for literal in literals))

    def _prove_core(self, core: SatClause, assumptions: dict[int, Constraint]) -> LemmaReference:
        """Return the lemma that the inequalities behind the unsatisfiable `core` are contradictory."""
        premises = {id(assumptions[literal ^ 1]): assumptions[literal ^ 1] for literal in core.literals}
        hints: Hint = [*self._list_thresholds(core.literals), self.table.prove_clause(core)]
        return self.proof.add_lemma("a case is empty", Sequent(list(premises.values()), [FALSE]), by=hints)

    def _refute_inequalities(self, inequalities: Sequence[Constraint]) -> LemmaSearch:
        """Return the lemma that some of `inequalities` are contradictory, or a point that satisfies all."""
        circuit, table = self.proof.circuit, self.table
        assumptions = {
            literal: source for source in inequalities for literal in table.encode_inequality(source)
        }
        key = frozenset(self._list_thresholds(assumptions))
        encoding = self._last_encoding.pop(key, None) or _TseitinEncoding(table)
        yield from encoding.expand_atoms(assumptions)
        while (core := (yield from encoding.solver.solve_assuming(list(assumptions)))) is None:
            implicant = encoding.find_implicant(list(assumptions))
            constraints = [table.get_constraint(literal) for literal in implicant]
            outcome = solve_constraints(constraints)
            yield 2 * sum(len(row) for row, _ in constraints)
            if isinstance(outcome, Infeasible):
                encoding.solver.add_clause(SatClause([implicant[i] ^ 1 for i in outcome.multipliers]))
                continue
            point = extract_input_point(circuit, outcome.compute_point())
            simulation = Simulation(circuit, [point])
            yield len(encoding.definitions)
            if all(map(simulation.holds_everywhere, inequalities)):
                return Counterexample(point)
            if not (expandable := [literal for literal in implicant if table.get_definition(literal >> 1)]):
                return None
            yield from encoding.expand_atoms(expandable)
        self._last_encoding = {key: encoding}
        return self._prove_core(core, assumptions)

    def prove_sequent(self, sequent: Sequent) -> LemmaSearch:
        """Return `sequent` as a lemma of the speculative proof, or a counterexample."""
        premises, cases = split_equalities(sequent.premises), []
        for conclusion in split_equalities(sequent.conclusions):
            refutation = yield from self._refute_inequalities([*premises, *conclusion.list_negations()])
            if not isinstance(refutation, LemmaReference):
                return refutation
            cases.append(Split(conclusion, otherwise=refutation))
        return self.proof.add_lemma("every case is empty", sequent, by=cases)
