"""The variables of one theorem. Each is an input, or is defined by an equation as an output or a term."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from exactnets.api.formatting import isolate_variable
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint
from exactnets.trusted.kernel.rules import Sequent
from exactnets.trusted.networks.network import Network, NetworkTrace
from exactnets.trusted.networks.recurrent import RecurrentNetwork

from . import networks, terms
from .circuit import format_list_data, get_variable
from .context import LeanContext
from .names import format_identifier
from .terms import LeanClaim, LeanTerm, LeanUnsupportedError

MAX_INLINE_GATE_LENGTH = 200  # characters of a gate that is written out where it is used


class LeanEvidence(NamedTuple):
    """A lemma about the point `p`, without its name."""

    statement: str
    proof: str


class LeanScope:
    """Collects the variables and the lemmas of a theorem while its terms are built. `read` translates a
    definition.
    """

    def __init__(self, context: LeanContext, field: str, read: Callable[[LeanScope, str], LeanTerm]) -> None:
        self.context, self.field, self._read = context, field, read
        self.inputs: dict[int, str] = {}
        self.outputs: dict[str, int] = {}  # the variables to which the equations give values, by name
        self.equations: list[str] = []
        self.evidence: list[LeanEvidence] = []  # for each equation, a lemma that says the same
        self._terms: dict[int, LeanTerm] = {}
        self._calls: dict[tuple[str, tuple[AffineForm, ...]], list[LeanTerm]] = {}

    def _get_variable_name(self, variable: int) -> str:
        """Return the identifier of `variable`, which must not shadow a network's."""
        if (name := self.context.names.get(variable)) is None:
            return f"«variable {variable}»"
        return format_identifier(name) if name not in self.context.problem.networks else f"«variable {name}»"

    def translate_variable(self, variable: int) -> LeanTerm:
        """Return the term for a variable of the problem's original circuit."""
        if variable not in self._terms:
            self._terms[variable] = self._introduce_variable(variable)
        return self._terms[variable]

    def _introduce_variable(self, variable: int) -> LeanTerm:
        context, name = self.context, self._get_variable_name(variable)
        kind, form = context.problem.circuit.kinds[variable], context.circuit.forms[variable]
        if kind in (GateKind.REAL, GateKind.INTEGER):
            self.inputs[get_variable(form)] = name
            return terms.make_variable(name if kind is GateKind.REAL else f"({name} : {self.field})", form)
        if variable in context.outputs:
            self._add_traced_run(*context.find_run_source(variable))
            return self._terms[variable]
        if variable in context.neurons:
            raise LeanUnsupportedError("it refers to a hidden neuron")
        lemma = context.problem.lemma
        written = None if lemma is None else lemma.define.get(context.names.get(variable, ""))
        value = self._translate_gate(variable) if written is None else self._read(self, written)
        if variable not in context.names and len(value.text) <= MAX_INLINE_GATE_LENGTH:
            return value
        if form not in (value.form, context.circuit.add_linear(value.form)):
            raise LeanUnsupportedError("its text and the certificate's gates differ")
        y, data = get_variable(form), f'(data% "{value.data}")'
        self.outputs[name] = y
        self.equations.append(f"{name} = {value.text}")
        proof = "Term.defines (computes p) _ _ (by decide +kernel)"
        self.evidence.append(LeanEvidence(f"value p {y} = Term.value (value p) {data}", proof))
        return terms.make_variable(name, form)

    def _translate_gate(self, variable: int) -> LeanTerm:
        circuit, algebra = self.context.problem.circuit, self.context.algebra
        kind, z = circuit.kinds[variable], circuit.arguments[variable]
        if kind is GateKind.PRODUCT:
            return reduce(
                algebra.multiply_terms, [self._translate_power(*factor) for factor in z.row.items()]
            )
        return (
            self.translate_form(z)
            if kind is GateKind.LINEAR
            else algebra.make_gate(kind, self.translate_form(z))
        )

    def _translate_power(self, variable: int, exponent: int) -> LeanTerm:
        base = self.translate_variable(variable)
        return base if exponent == 1 else self.context.algebra.make_power(base, terms.make_number(exponent))

    def translate_form(self, form: AffineForm) -> LeanTerm:
        order = sorted(form.row, key=lambda v: (not v, v))
        return self.context.algebra.make_combination(
            [(form.get_coefficient(v), self.translate_variable(v) if v else None) for v in order]
        )

    def translate_constraint(self, constraint: Constraint) -> LeanClaim:
        if not any(constraint.row):
            return terms.TRUE if constraint.is_satisfied([Fraction(1)]) else terms.FALSE
        left, relation, right = isolate_variable(self.context.problem, constraint)
        if ">" in relation:
            left, relation, right = right, relation.replace(">", "<"), left
        return terms.compare_terms(
            self.translate_form(left), relation, self.translate_form(right), self.field
        )

    def translate_sequent(self, fact: Sequent) -> LeanClaim:
        return terms.make_implication(
            *(terms.make_conjunction(list(map(self.translate_constraint, side))) for side in fact)
        )

    def _add_traced_run(self, network: Network, traces: Sequence[NetworkTrace]) -> None:
        name = self.context.networks.get_name(network, traces[0].name)
        variables = [get_variable(y) for trace in traces for y in trace.outputs]
        inputs = [list(map(self.translate_form, trace.inputs)) for trace in traces]
        values = self._add_run(name, network, inputs, list(map(self._get_variable_name, variables)))
        self._terms.update(zip(variables, values, strict=True))

    def translate_call(self, network_name: str, x: Sequence[LeanTerm]) -> list[LeanTerm]:
        """Return the outputs of the network `network_name` at `x`, as variables that are named after the
        call.
        """
        network = self.context.problem.networks[network_name]
        if (key := (network_name, tuple(term.form for term in x))) not in self._calls:
            label = ", ".join(term.text for term in x).translate({ord("«"): None, ord("»"): None})
            label = label if len(label) <= 40 else f"call {len(self._calls) + 1}"
            suffixes = [""] if network.outputs == 1 else range(1, network.outputs + 1)
            names = [format_identifier(f"{network_name}{suffix}({label})") for suffix in suffixes]
            self._calls[key] = self._add_run(
                self.context.networks.get_name(network, network_name), network, [x], names
            )
        return self._calls[key]

    def _add_run(
        self, name: str, network: Network, tokens: Sequence[Sequence[LeanTerm]], names: list[str]
    ) -> list[LeanTerm]:
        trace, outputs = self.context.run_network(network, [[x.form for x in token] for token in tokens])
        remaining = iter(names)
        results = [[terms.make_variable(next(remaining), y) for y in token] for token in outputs]

        def format_tokens(
            rows: Sequence[Sequence[LeanTerm]],
            join: Callable[[list[str]], str],
            part: Callable[[LeanTerm], str],
        ) -> str:
            joined = [join(list(map(part, row))) for row in rows]
            return join(joined) if isinstance(network, RecurrentNetwork) else joined[0]

        x, y = (
            format_tokens(side, networks.format_list, lambda term: term.text) for side in (tokens, results)
        )
        x_data = format_tokens(tokens, format_list_data, lambda term: term.data)
        y_data = format_tokens(results, format_list_data, lambda term: str(get_variable(term.form)))
        statement = f'Certificate.{name}.Gives (value p) (data% "{x_data}") (data% "{y_data}")'
        proof = (
            f'{networks.get_network_type(network)}.gives (computes p) (data% "{trace}") (by decide +kernel)'
        )
        flat = [term for token in results for term in token]
        self.outputs |= {term.text: get_variable(term.form) for term in flat}
        self.equations.append(f"{name}.eval {x} = {y}")
        self.evidence.append(LeanEvidence(statement, proof))
        return flat
