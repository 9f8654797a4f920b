"""Convert the terms and constraints that an author wrote as text or sympy into affine forms."""

from collections.abc import Callable, Mapping
from functools import partial

from exactnets.importers.from_sympy import DeclaredSymbols, to_claim_tree, to_expression_tree
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import FALSE, AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.specification.claim_encoding import collect_variables
from exactnets.trusted.specification.network_calls import NetworkCallEncoder
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.syntax.lowering import Lowering
from exactnets.trusted.syntax.parser import limit_recursion
from exactnets.trusted.syntax.passes import quote_node
from exactnets.trusted.syntax.tree import split_conjuncts


def collect_named_expressions(problem: Problem) -> dict[str, AffineForm]:
    """Return the statement's variables by name, and neuron j of layer k under "h<k>_<j>"."""
    layers = problem.runs[0].layers if problem.runs else []
    neurons = {f"h{k}_{j}": h for k, layer in enumerate(layers, 1) for j, h in enumerate(layer, 1)}
    return neurons | collect_variables(problem)


class FormulaReader:
    """Reads formulas with `create_lowering(location)`. A nonlinear term appends gates to its circuit.

    In each method, `location` names the formula in error messages.
    """

    def __init__(
        self, create_lowering: Callable[[str], Lowering], symbols: DeclaredSymbols | None = None
    ) -> None:
        self.create_lowering, self.symbols = create_lowering, symbols or DeclaredSymbols()

    def read_term(self, value: object, location: str) -> AffineForm:
        if isinstance(value, AffineForm):
            return value
        tree = to_expression_tree(value, location, self.symbols)
        with limit_recursion(location):
            return self.create_lowering(location).lower_form(tree)

    def read_constraints(self, value: object, location: str) -> list[Constraint]:
        """Return the constraints of a comparison, a conjunction, or a nested list of those."""
        if isinstance(value, Constraint):
            return [value]
        if isinstance(value, list | tuple):
            return [
                constraint for element in value for constraint in self.read_constraints(element, location)
            ]
        if isinstance(value, bool):
            raise BadInput(
                f"{location}: found {value} for a constraint; write a.equals(b) or Eq(a, b) for a == b"
            )
        lowering, constraints = self.create_lowering(location), []
        for element in split_conjuncts(to_claim_tree(value, location, self.symbols)):
            with limit_recursion(location):
                cases = lowering.lower_cases(element)
            if len(cases) > 1 or lowering.undefined_cases:
                raise BadInput(
                    f"{location}: {quote_node(element)} has several cases; give each a step of its own"
                )
            constraints += cases[0] if cases else [FALSE]
        return constraints

    def read_implications(self, value: object, location: str) -> list[Sequent]:
        """Return sequents whose conjunction is equivalent to the formula `value`."""
        lowering = self.create_lowering(location)
        conjuncts = split_conjuncts(to_claim_tree(value, location, self.symbols))
        with limit_recursion(location):
            sequents = [sequent for conjunct in conjuncts for sequent in lowering.lower_facts(conjunct)]
        return sequents + [Sequent(case, [FALSE]) for case, _ in lowering.undefined_cases]


def create_formula_reader(problem: Problem, names: Mapping[str, AffineForm]) -> FormulaReader:
    """Return a reader for formulas over `names`, which may call the networks of `problem`."""
    kinds = problem.circuit.kinds
    integers = {
        name for name, form in problem.forms.items() if all(kinds[v] is GateKind.INTEGER for v in form.row)
    }
    return FormulaReader(
        partial(NetworkCallEncoder, problem, names),
        DeclaredSymbols(integers, problem.forms, problem.networks),
    )
