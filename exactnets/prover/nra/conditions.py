"""The outcomes of solving a verification condition: a list of premises whose conclusion is false."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod

from exactnets.prover.circuits.cone_of_influence import collect_fanin
from exactnets.prover.circuits.input_box import INPUT_KINDS
from exactnets.prover.circuits.semantics import apply_gate
from exactnets.prover.proof.builder import ProofBuilder
from exactnets.prover.proof.steps import ProofSteps
from exactnets.prover.proof.tasks import Task
from exactnets.trusted.kernel.circuit import Circuit, GateKind, Monomial
from exactnets.trusted.kernel.forms import AffineForm, Constraint

from .clauses import (
    DisjunctionClause,
    LiteralTable,
    PolynomialClause,
    PremiseClause,
    RoundingClause,
    list_leaves,
)
from .encoding import encode_premises, find_integer_products
from .polynomials import convert_to_fraction
from .portfolio import solve_clauses
from .proof_writer import ResolutionWriter

type RefutationWriter = Callable[[ProofBuilder, Sequence[Constraint]], ProofSteps]


@dataclass(frozen=True)
class ConditionRefutation:
    """The `premises` with the sorted indices `core` are unsatisfiable.

    It also assumes that the `missing_integer_products`, which are products of integers, are integers.
    """

    premises: Sequence[Constraint]
    core: tuple[int, ...]
    missing_integer_products: tuple[Monomial, ...]
    writer: RefutationWriter

    def write_steps(self, proof: ProofBuilder, premises: Sequence[Constraint] | None = None) -> ProofSteps:
        """Return the steps that refute the premises, and append their lemmas and gates to `proof`.

        `premises` may extend the original ones. They must equate each missing integer product to an integer.
        """
        return self.writer(proof, self.premises if premises is None else premises)


def _evaluate_gate(kind: GateKind, argument: AffineForm, values: Mapping[int, Fraction]) -> Fraction:
    if kind is GateKind.PRODUCT:
        return prod(
            [values[factor] ** exponent for factor, exponent in argument.row.items()], start=Fraction(1)
        )
    return apply_gate(kind, argument.evaluate_at(values))


class ConditionModel:
    """`values` of the circuit's inputs that satisfy the premises. An absent input is 0."""

    def __init__(self, circuit: Circuit, values: dict[int, Fraction]) -> None:
        self.circuit, self.values = circuit, values
        self._variable_values = {0: Fraction(1)} | values

    def evaluate_form(self, form: AffineForm) -> Fraction:
        """Return the exact value of any form of the circuit. Only its fan-in is evaluated."""
        known = self._variable_values
        for variable in collect_fanin(self.circuit, form.row.keys() - known.keys(), known):
            known[variable] = _evaluate_gate(
                self.circuit.kinds[variable], self.circuit.arguments[variable], known
            )
        return form.evaluate_at(known)

    def satisfies_constraint(self, constraint: Constraint) -> bool:
        self.evaluate_form(AffineForm(constraint.row))
        return constraint.is_satisfied(self._variable_values)


type ConditionOutcome = ConditionRefutation | ConditionModel | None


def solve_premises(
    circuit: Circuit,
    premises: Sequence[Constraint],
    *,
    prefer_small: bool = False,
    assume_integer_products: bool = False,
) -> Task[ConditionOutcome]:
    """Refute `premises` or find a model, without changing `circuit`. The search may not terminate."""
    integer_products = find_integer_products(circuit, premises)
    table = LiteralTable(integer_products, assume_integer_products)
    solution = yield from solve_clauses(table, encode_premises(circuit, table, premises), prefer_small)
    if solution is None:
        return None
    if not isinstance(solution, PolynomialClause):
        inputs = [variable for variable in sorted(solution) if circuit.kinds[variable] in INPUT_KINDS]
        return ConditionModel(
            circuit, {variable: convert_to_fraction(solution[variable]) for variable in inputs}
        )
    leaves = list_leaves(solution)
    products = {
        m for leaf in leaves if isinstance(leaf, RoundingClause) for m in leaf.loose.terms if len(m) > 1
    }
    core = {leaf.index for leaf in leaves if isinstance(leaf, PremiseClause | DisjunctionClause)}
    core.update([integer_products[monomial] for monomial in products & integer_products.keys()])

    def write_steps(proof: ProofBuilder, extended: Sequence[Constraint]) -> ProofSteps:
        return ResolutionWriter(proof, extended).write_refutation(solution)

    missing = tuple(sorted(products - integer_products.keys()))
    return ConditionRefutation(tuple(premises), tuple(sorted(core)), missing, write_steps)
