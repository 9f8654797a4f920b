"""Print a circuit's forms, constraints and gates in the syntax of an `OutputLanguage`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from exactnets.api.formatting import isolate_variable
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.specification.problem import Problem

from .source import assign_variable_names

if TYPE_CHECKING:
    from exactnets.trusted.format1.polynomials import SlackPolynomial

type Summands = Sequence[tuple[Fraction, list[str]]]  # each is a coefficient and its printed factors


class OutputLanguage(NamedTuple):
    """The concrete syntax of an export format.

    `name` formats a variable's declaration, and `use` a reference to it, given its name, index and kind.
    `symbol` formats a parameter in the polynomial coefficients of a format 1 certificate. `definitions` has a
    template for each gate kind and for a "smooth" neuron. Its field `z` is the gate's argument, or a
    product's factors.
    """

    name: Callable[[str], str]
    use: Callable[[str, int, GateKind], str]
    symbol: Callable[[str], str]
    sum: Callable[[Summands], str]
    quotient: str
    comparisons: Mapping[str, str]
    definitions: Mapping[str, str]


def _list_monomials(coefficient: int | SlackPolynomial) -> Iterable[tuple[int, Sequence[str]]]:
    """Return the integer factor and the symbols of each monomial. Only format 1 has symbolic coefficients."""
    return [(coefficient, ())] if isinstance(coefficient, int) else coefficient.list_monomials()


class CircuitPrinter:
    """Prints parts of `problem`, and records the variables (`used`) and the `symbols` that it has printed.

    The ReLU gates whose indices are in `smooth` represent a smooth activation.
    """

    def __init__(self, problem: Problem, language: OutputLanguage, smooth: range = range(0)) -> None:
        self.problem, self.language, self.smooth = problem, language, smooth
        self.names = list(map(language.name, assign_variable_names(problem)))
        self.uses = list(
            map(language.use, self.names, range(len(self.names)), problem.circuit.kinds, strict=False)
        )
        self.used: set[int] = set()
        self.symbols: set[str] = set()

    def format_form(self, form: AffineForm) -> str:
        if type(form.denominator) is not int:
            return self.language.quotient.format(
                self.format_form(AffineForm(form.row)), self.format_form(AffineForm({0: form.denominator}))
            )
        self.used.update(form.row)
        terms = []
        for variable, coefficient in sorted(form.row.items(), key=lambda term: (not term[0], term[0])):
            for factor, symbols in _list_monomials(coefficient):
                self.symbols.update(symbols)
                factors = [*map(self.language.symbol, symbols), *([self.uses[variable]] if variable else [])]
                terms.append((Fraction(factor, form.denominator), factors))
        return self.language.sum(terms)

    def format_constraint(self, constraint: Constraint) -> str:
        left, relation, right = isolate_variable(self.problem, constraint)
        return self.language.comparisons[relation].format(self.format_form(left), self.format_form(right))

    def format_definition(self, variable: int) -> str:
        circuit, kind = self.problem.circuit, self.problem.circuit.kinds[variable]
        if kind is GateKind.PRODUCT:
            z = self.language.sum([(Fraction(1), [self.uses[u] for u in circuit.get_factors(variable)])])
        else:
            z = self.format_form(circuit.arguments[variable])
        template = self.language.definitions[
            "smooth" if kind is GateKind.RELU and variable in self.smooth else kind
        ]
        return template.format(name=self.names[variable], use=self.uses[variable], z=z)
