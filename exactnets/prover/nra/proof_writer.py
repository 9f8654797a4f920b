"""Proof steps and lemmas for a derivation of the empty clause. A clause that is used once is proved inline.

A clause is proved by contradiction: its steps end a case in which the negation of each literal is known.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import gcd

from flint import fmpq

from exactnets.prover.lra.simplex import Infeasible, solve_inequalities
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.steps import (
    AbsurdStep,
    CloseStep,
    CutStep,
    FloorStep,
    LinearStep,
    OffStep,
    OneStep,
    OnStep,
    ProductStep,
    ProofSteps,
    SplitStep,
    TimesStep,
    UseStep,
    ZeroStep,
    cite_constraints,
)
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import FALSE, AffineForm, Constraint, Row, add_multiple, scale_row
from exactnets.trusted.kernel.rules import Sequent

from .clauses import (
    AssumptionClause,
    DischargedClause,
    DisjunctionClause,
    GateClause,
    IdentityClause,
    PolynomialClause,
    PolynomialLiteral,
    PositivstellensatzClause,
    PremiseClause,
    ResolventClause,
    RoundingClause,
    list_antecedents,
)
from .encoding import find_integer_products
from .polynomials import ZERO, build_row
from .positivstellensatz.derivations import SignCondition
from .positivstellensatz.proof_writer import DerivationWriter, Multipliers, flatten_multipliers

MAX_INLINE_DEPTH = 60  # of the clauses that one lemma proves inline

type KnownKey = PolynomialLiteral | int  # a literal, or the index of a premise
type Positions = Mapping[KnownKey, int]  # in the kernel's list of known constraints


def _sort_topologically(root: PolynomialClause) -> tuple[list[PolynomialClause], Counter[PolynomialClause]]:
    """Return the clauses behind `root`, each after its antecedents, and how often each is used."""
    order, use_counts, stack = [], Counter([root]), [(root, iter(list_antecedents(root)))]
    while stack:
        if (antecedent := next(stack[-1][1], None)) is None:
            order.append(stack.pop()[0])
            continue
        use_counts[antecedent] += 1
        if use_counts[antecedent] == 1:
            stack.append((antecedent, iter(list_antecedents(antecedent))))
    return order, use_counts


class ResolutionWriter:
    """Writes a refutation of `premises`. It adds lemmas to `proof`, and product gates to its circuit."""

    def __init__(self, proof: ProofBuilder, premises: Sequence[Constraint]) -> None:
        self.proof, self.circuit, self.premises = proof, proof.problem.circuit, premises
        self._integer_products = find_integer_products(self.circuit, premises)
        self._steps: ProofSteps = []
        self._rows: dict[PolynomialLiteral, Row] = {}
        self._lemmas: dict[PolynomialClause, tuple[int, list[KnownKey]]] = {}  # its index and its premises
        self._equality_lemmas: dict[PolynomialLiteral, int] = {}

    def _get_row(self, literal: PolynomialLiteral) -> Row:
        if literal not in self._rows:
            self._rows[literal] = build_row(self.circuit, literal.terms)
        return self._rows[literal]

    def _get_constraint(self, key: KnownKey) -> Constraint:
        if isinstance(key, int):
            return self.premises[key]
        return Constraint(self._get_row(key), ">" if key.is_strict else ">=")

    def _write_absurd(self, *combination: int) -> None:
        self._steps.append(AbsurdStep([1, *combination]))

    def _write_linear_conflict(
        self, clause: PolynomialClause, known: Positions, facts: Mapping[int, Constraint]
    ) -> None:
        """End the case by linear arithmetic on `facts`, by position, and the negated literals of `clause`."""
        negations = {known[x.negation]: self._get_constraint(x.negation) for x in clause.literals}
        sides = [
            (position, sign, (scale_row(row, sign), relation == ">"))
            for position, (row, relation) in {**facts, **negations}.items()
            for sign in ((1, -1) if relation == "=" else (1,))
        ]
        conflict = solve_inequalities([inequality for _, _, inequality in sides])
        if not isinstance(conflict, Infeasible):
            raise LookupError(f"the clause {clause.literals} does not follow from its premise or gate")
        self._write_absurd(
            *[x for i, m in conflict.multipliers.items() for x in (sides[i][0], sides[i][1] * m)]
        )

    def _write_disjunction(self, clause: DisjunctionClause, known: Positions, size: int) -> None:
        row, combination = self.premises[clause.index].row, [known[clause.index], 1]
        for position, (gate, literal) in enumerate(clause.gates.items(), size):
            explanation = [1, known[literal.negation], gcd(*self.circuit.arguments[gate].row.values()) or 1]
            self._steps.append(
                OneStep(gate, explanation) if literal.is_strict else ZeroStep(gate, explanation)
            )
            combination += [position, -row[gate]]
        self._write_absurd(*combination)

    def _write_gate(self, clause: GateClause, known: Positions, size: int) -> None:
        gate, kind = clause.gate, self.circuit.kinds[clause.gate]
        y, z = AffineForm({gate: 1}), self.circuit.arguments[gate]
        if kind is GateKind.LINEAR:
            self._steps.append(LinearStep(gate))
            self._write_linear_conflict(clause, known, {size: z.equals(y)})
        elif kind is GateKind.FLOOR:
            self._steps.append(FloorStep(gate))
            self._write_linear_conflict(clause, known, {size: z >= y, size + 1: y + 1 > z})
        else:
            is_relu, phase = kind is GateKind.RELU, [1, size, 1]
            self._steps += [SplitStep(z.row), OnStep(gate, phase) if is_relu else OneStep(gate, phase)]
            self._write_linear_conflict(
                clause, known, {size: z >= 0, size + 1: z.equals(y) if is_relu else y.equals(1)}
            )
            self._steps.append(OffStep(gate, phase) if is_relu else ZeroStep(gate, phase))
            self._write_linear_conflict(clause, known, {size: z < 0, size + 1: y.equals(0)})

    def _write_equality(self, literal: PolynomialLiteral, known: Positions) -> None:
        """Append the equality of a known literal and its known opposite. Only a lemma can conclude that."""
        if literal not in self._equality_lemmas:
            premises = [self._get_constraint(literal), self._get_constraint(literal.opposite)]
            sequent = Sequent(premises, [Constraint(self._get_row(literal), "=")])
            steps: ProofSteps = [CloseStep([[[1, 0, 1], [1, 1, 1]]])]
            self._equality_lemmas[literal] = self.proof.add_lemma("two bounds meet", sequent, steps)
        explanations = cite_constraints([known[literal], known[literal.opposite]])
        self._steps.append(UseStep(self._equality_lemmas[literal], explanations))

    def _write_identity(self, clause: IdentityClause, known: Positions, size: int) -> None:
        summands: list[tuple[int, fmpq]] = []
        for weight, (first, *others) in clause.products:
            position, product = known[first], AffineForm(self._get_row(first))
            for factor in others:
                self._steps.append(ProductStep(position, known[factor]))
                product = self.circuit.add_product(product, AffineForm(self._get_row(factor)))
                position, size = size, size + 1
            summands.append((position, fmpq(weight)))
        for equation, factor_polynomial in clause.multiples:
            if factor_polynomial.is_constant:
                constant = factor_polynomial.get_coefficient()
                summands.append((known[equation if constant > 0 else equation.opposite], abs(constant)))
                continue
            row = build_row(self.circuit, factor_polynomial.primitive_terms)
            self.circuit.add_product(AffineForm(self._get_row(equation)), AffineForm(row))
            self._write_equality(equation, known)
            self._steps.append(TimesStep(size, row))
            summands.append((size + 1, factor_polynomial.content))
            size += 2
        multipliers: dict[int, fmpq] = {}
        for position, multiplier in summands:
            multipliers[position] = multipliers.get(position, ZERO) + multiplier
        self._write_absurd(*flatten_multipliers(multipliers))

    def _write_rounding(self, clause: RoundingClause, known: Positions, size: int) -> None:
        """Cut on the rounded literal, with each product replaced by the integers that it equals."""
        loose, row = clause.loose, self._get_row(clause.loose.rounded).copy()
        substitutions = []
        for monomial, c in loose.rounded.terms.items():
            if len(monomial) > 1:
                index = self._integer_products[monomial]
                multiplier = -c * self.premises[index].row[self.circuit.products[monomial]]
                add_multiple(row, multiplier, self.premises[index].row)
                substitutions.append((known[index], multiplier))
        self._steps.append(CutStep({v: c for v, c in row.items() if v}, -row.get(0, 0) - 1))
        below = [entry for position, m in substitutions for entry in (position, m * loose.scale)]
        self._write_absurd(known[loose], 1, size, loose.scale, *below)
        above = [entry for position, m in substitutions for entry in (position, -m)]
        self._write_absurd(known[loose.rounded.negation], 1, size, 1, *above)

    def _write_positivstellensatz(
        self, clause: PositivstellensatzClause, known: Positions, size: int
    ) -> None:
        hypotheses: dict[SignCondition, Multipliers] = {}
        for condition, literal in clause.hypotheses.items():
            position = known[literal]
            if condition.relation == "=":
                self._write_equality(literal, known)
                position, size = size, size + 1
            hypotheses[condition] = {position: fmpq(1)}
        self._steps += DerivationWriter(self.circuit, size, hypotheses).write_refutation(clause.refutation)

    def _write_resolvent(self, clause: ResolventClause, known: Positions, size: int) -> None:
        """Split on each pivot. Its side clause ends the case where it holds, and `main` the last case."""
        deferred: list[tuple[PolynomialClause, Positions, int]] = []
        for pivot, side in clause.sides.items():
            if pivot.negation not in known:
                self._steps.append(SplitStep(self._get_row(pivot.negation if pivot.is_strict else pivot)))
                case = side, {**known, pivot: size}, size + 1
                if pivot.is_strict:  # the kernel opens the non-strict case first
                    deferred.append(case)
                else:
                    self._write_clause(*case)
                known, size = {**known, pivot.negation: size}, size + 1
        self._write_clause(clause.main, known, size)
        while deferred:
            self._write_clause(*deferred.pop())

    def _write_clause(self, clause: PolynomialClause, known: Positions, size: int) -> None:
        """End a case that knows `size` constraints, among them the negation of each literal of `clause`."""
        if clause in self._lemmas:
            index, keys = self._lemmas[clause]
            self._steps.append(UseStep(index, cite_constraints([known[key] for key in keys])))
            self._write_absurd(size, 1)
            return
        match clause:
            case ResolventClause():
                self._write_resolvent(clause, known, size)
            case IdentityClause():
                self._write_identity(clause, known, size)
            case DisjunctionClause():
                self._write_disjunction(clause, known, size)
            case PremiseClause(index=index):
                self._write_linear_conflict(clause, known, {known[index]: self.premises[index]})
            case GateClause():
                self._write_gate(clause, known, size)
            case RoundingClause():
                self._write_rounding(clause, known, size)
            case AssumptionClause(literals=(literal,)):
                self._write_absurd(known[literal], 1, known[literal.negation], 1)
            case DischargedClause():
                self._write_clause(clause.refutation, known, size)
            case PositivstellensatzClause():
                self._write_positivstellensatz(clause, known, size)

    def _prove_clause(self, clause: PolynomialClause, keys: Sequence[KnownKey]) -> ProofSteps:
        self._steps = []
        self._write_clause(clause, {key: position for position, key in enumerate(keys)}, len(keys))
        return self._steps

    def write_refutation(self, empty_clause: PolynomialClause) -> ProofSteps:
        """Return steps that end the case in which exactly the `premises` are known."""
        order, use_counts = _sort_topologically(empty_clause)
        dependencies: dict[PolynomialClause, dict[KnownKey, None]] = {}  # premises and open assumptions
        depths: dict[PolynomialClause, int] = {}
        for clause in order:
            antecedents = list_antecedents(clause)
            keys = {key: None for antecedent in antecedents for key in dependencies[antecedent]}
            match clause:
                case PremiseClause(index=index) | DisjunctionClause(index=index):
                    keys = {index: None}
                case RoundingClause(loose=loose):
                    keys = {
                        self._integer_products[monomial]: None
                        for monomial in loose.terms
                        if len(monomial) > 1
                    }
                case AssumptionClause(literals=(literal,)):
                    keys = {literal: None}
                case DischargedClause():
                    keys = {key: None for key in keys if isinstance(key, int)}
            dependencies[clause] = keys
            depth = depths[clause] = max([depths[antecedent] + 1 for antecedent in antecedents], default=0)
            if clause is not empty_clause and (
                depth > MAX_INLINE_DEPTH or (use_counts[clause] > 1 and depth > 1)
            ):
                premises = list(keys | dict.fromkeys([literal.negation for literal in clause.literals]))
                steps = self._prove_clause(clause, premises)
                sequent = Sequent([self._get_constraint(key) for key in premises], [FALSE])
                self._lemmas[clause], depths[clause] = (
                    (self.proof.add_lemma("clause", sequent, steps), premises),
                    0,
                )
        return self._prove_clause(empty_clause, range(len(self.premises)))
