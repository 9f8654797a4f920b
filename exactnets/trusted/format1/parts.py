"""A statement for all parameters, as parts. Each part is a small network with symbolic weights.

The witness gives a network for each case of each part. Its weights may reference only the symbols of that
case. Anything that a network must not depend on, such as the cell that contains x, is therefore an input.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple, NoReturn, cast

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.rationals import abbreviate_rational
from exactnets.trusted.base.strict_json import Json
from exactnets.trusted.base.validators import check_length, expect_list, parse_object, parse_string
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import AffineForm, Constraint, compute_dot_product
from exactnets.trusted.networks.network import NetworkTrace
from exactnets.trusted.specification.problem import Problem
from exactnets.trusted.syntax.cases import simplify_case

from .polynomials import parse_polynomial
from .ratios import SymbolicNumber
from .symbols import SlackParametrization, SymbolHypothesis, enumerate_cases

WHOLE_LEMMA, INDUCTION = "the whole lemma", "the parts of its induction"
MAX_LAYERS = 64  # of one part's network


class GuardedClause(NamedTuple):
    """The implication from the constraints `guard` to the constraints `conclusions`."""

    name: str
    guard: Sequence[Constraint]
    conclusions: Sequence[Constraint]


class ProofPart(NamedTuple):
    """A base case, inductive step or conclusion. A proof covers all real values of its symbols.

    `integer_symbols` and `power_of_two_symbols` restrict only the values that a refutation may use.
    """

    name: str
    hypotheses: Sequence[SymbolHypothesis]
    encode_claims: Callable[[SymbolicCase], None]
    integer_symbols: Sequence[str] = ()
    power_of_two_symbols: Sequence[str] = ()


class ProofCoverage(NamedTuple):
    """The scope of a proof: what it `covers`, the `legend` of its symbols, and its unproved `premise`."""

    covers: str
    legend: str = ""
    premise: str | None = None
    fixed: Mapping[str, int] = {}


class SymbolicCircuit(Circuit):
    """A circuit whose coefficients are polynomials in the slacks."""

    def __init__(self) -> None:
        # The kernel applies only ring operations and sign tests to coefficients; see kernel/forms.py.
        super().__init__(cast(Callable[[Json], int], parse_polynomial))

    def evaluate_variables(self, point: Sequence[Fraction]) -> NoReturn:
        raise BadInput("a counterexample needs numbers for the symbols, in witness.at")


def iter_cases(parts: Sequence[ProofPart]) -> Iterator[tuple[str, ProofPart, list[str]]]:
    """Yield the name, the part and the simple hypotheses of every case of `parts`."""
    for part in parts:
        for hypotheses, chosen in enumerate_cases(part.hypotheses):
            yield ", ".join([part.name, *chosen]), part, hypotheses


class SymbolicCase:
    """One case of one part. `case[name]` is a symbol's value."""

    def __init__(self, problem: Problem, name: str, symbols: SlackParametrization) -> None:
        self.problem, self.name, self.symbols = problem, name, symbols
        self.pinned: list[Constraint] = []  # premises that put the symbols' numbers into a counterexample

    def __getitem__(self, name: str) -> SymbolicNumber:
        return self.symbols[name]

    def get_input(self, name: str, integer: bool = False) -> AffineForm:
        """Return the input `name`, declared on first use. Cases share inputs, as no claim spans two cases."""
        problem = self.problem
        if name not in problem.forms:
            problem.x.append(problem.add_input(name, integer))
        if problem.circuit.kinds[max(problem.forms[name].row)] != (
            GateKind.INTEGER if integer else GateKind.REAL
        ):
            raise BadInput(f"two variables are named {name}")
        return problem.forms[name]

    def get_inputs(self, names: str) -> list[AffineForm]:
        return [self.get_input(name) for name in names.split()]

    def _get_network_data(self, key: str) -> tuple[object, str]:
        networks, location = self.problem.witness["networks"], f"witness.networks[{quote_value(self.name)}]"
        if self.name not in networks:
            raise BadInput(f"the cases are not complete: there is no network for {quote_value(self.name)}")
        return parse_object(networks[self.name], location, [key])[key], f"{location}.{key}"

    def _define_outputs(self, trace: NetworkTrace, names: str) -> list[AffineForm]:
        problem = self.problem
        check_length(trace.outputs, len(names.split()), f"the output of {quote_value(self.name)}", names)
        suffix = f"_{len(problem.runs) + 1}" if self.symbols.at is None else ""
        outputs = [
            problem.define_variable(name + suffix, z)
            for name, z in zip(names.split(), trace.outputs, strict=True)
        ]
        problem.runs.append(trace._replace(outputs=outputs))
        return outputs

    def run_dense_network(
        self, inputs: Sequence[AffineForm], outputs: str, width: int, depth: int | None = None
    ) -> list[AffineForm]:
        """Append this case's dense ReLU network at `inputs`, and return its named `outputs`."""
        data, location = self._get_network_data("layers")
        values, hidden, weights = list(inputs), [], expect_list(self.symbols.parse_weight)
        for k, layer in enumerate(expect_list(lambda value, _: value, 1, MAX_LAYERS)(data, location)):
            if k:
                values = [self.problem.circuit.add_relu(z) for z in values]
                hidden.append(values)
            layer = parse_object(layer, f"{location}[{k}]", ["weight", "bias"])
            rows = expect_list(weights)(layer["weight"], f"{location}[{k}].weight")
            bias = weights(layer["bias"], f"{location}[{k}].bias")
            check_length(bias, len(rows), f"{location}[{k}].bias", "one for each row of the weight")
            for row in rows:
                check_length(row, len(values), f"a row of {location}[{k}].weight", "one for each input")
            values = [compute_dot_product(row, values) + b for row, b in zip(rows, bias, strict=True)]
        self.problem.require_at_most(f"{self.name}: width", max(map(len, hidden), default=0), width)
        if depth is not None:
            self.problem.require_at_most(f"{self.name}: depth", len(hidden), depth)
        return self._define_outputs(NetworkTrace(list(inputs), hidden, values), outputs)

    def run_single_neuron(self, inputs: Sequence[AffineForm], output: str) -> tuple[AffineForm, AffineForm]:
        """Append this case's network, which must have one hidden neuron. Return (output, neuron)."""
        (y,) = self.run_dense_network(inputs, output, width=1, depth=1)
        hidden = self.problem.runs[-1].layers
        self.problem.add_necessary_condition(f"{self.name}: a hidden neuron", bool(hidden), "none")
        return y, hidden[0][0] if hidden else y

    def run_residual_blocks(self, R: AffineForm, output: str, depth: int | None = None) -> AffineForm:
        """Append this case's residual blocks, each R <- R + v * relu(u*R + b), and return the output."""
        data, location = self._get_network_data("blocks")
        state, hidden = R, []
        for k, block in enumerate(expect_list(lambda value, _: value, 0, MAX_LAYERS)(data, location)):
            block = parse_object(block, f"{location}[{k}]", ["u", "b", "v"])
            u, b, v = (self.symbols.parse_weight(block[key], f"{location}[{k}].{key}") for key in "ubv")
            hidden.append([self.problem.circuit.add_relu(state * u + b)])
            state = self.problem.circuit.add_linear(state + hidden[-1][0] * v)
        if depth is not None:
            self.problem.require_at_most(f"{self.name}: depth", len(hidden), depth)
        return self._define_outputs(NetworkTrace([R], hidden, [state]), output)[0]

    def add_implications(self, given: Sequence[GuardedClause], goals: Sequence[GuardedClause]) -> None:
        """Add claims that the clauses `given` together imply each of `goals`.

        A given clause holds if one constraint of its guard fails, or if its guard and conclusions hold. Each
        choice among those cases is one claim. A proof may omit given clauses, which only strengthens the
        claims; a refutation may not.
        """
        is_proof = self.symbols.at is None
        for name, guard, conclusions in goals:
            uses = [
                name,
                *expect_list(parse_string, 0)(self.problem.witness.get("uses", {}).get(name, []), "uses"),
            ]
            options = [
                [[negation] for test in clause.guard for negation in test.list_negations()]
                + [[*clause.guard, *clause.conclusions]]
                for clause in given
                if not is_proof or not clause.guard or clause.name in uses
            ]
            for choice in product(*options):
                premises = [*self.pinned, *guard, *[premise for option in choice for premise in option]]
                if is_proof or simplify_case(premises) is not None:
                    self.problem.add_claim(f"{self.name}: {name}", premises, conclusions)


def _encode_numeric_case(problem: Problem, parts: Sequence[ProofPart], at: object) -> None:
    """Encode one case with numbers for its symbols. It can refute the statement, but never prove it."""
    problem.add_sufficient_condition("symbols, if this is to be a proof", False, "numbers in witness.at")
    at = parse_object(at, "witness.at", ["case", "slacks"])
    found = [entry for entry in iter_cases(parts) if entry[0] == at["case"]]
    if not found or not isinstance(at["slacks"], Mapping):
        raise BadInput(f"witness.at must name a case, and give an object of numbers, found {quote_value(at)}")
    name, part, hypotheses = found[0]
    case = SymbolicCase(problem, name, SlackParametrization(hypotheses, at["slacks"]))
    parse_object(at["slacks"], "witness.at.slacks", list(case.symbols.slacks))
    for symbol, value in case.symbols.values.items():
        if symbol in (*part.integer_symbols, *part.power_of_two_symbols) and value.denominator != 1:
            raise BadInput(f"{symbol} must be an integer, but is {abbreviate_rational(value)}")
        if symbol in part.power_of_two_symbols and value.numerator.bit_count() != 1:
            raise BadInput(f"{symbol} must be a power of 2, but is {abbreviate_rational(value)}")
        case.pinned.append(case.get_input(symbol).equals(value))
    part.encode_claims(case)


def _describe_coverage(problem: Problem, parts: Sequence[ProofPart], coverage: ProofCoverage) -> None:
    fixed = ", ".join(f"{name} = {value}" for name, value in coverage.fixed.items()) or "nothing"
    problem.notes.append(f"Covers {coverage.covers}. Fixed: {fixed}.")
    if coverage.premise is not None:
        problem.notes.append(f"Premise: {coverage.premise}.")
    if coverage.legend:
        problem.notes.append(f"Here {coverage.legend}.")
    listed = []
    for part in parts:
        stated, split = [str(hypothesis) for hypothesis in part.hypotheses], enumerate_cases(part.hypotheses)
        symbols = list(SlackParametrization(split[0][0]).values)
        listed.append({"name": part.name, "symbols": symbols, "hypotheses": stated, "cases": len(split)})
        words = f"for all real {', '.join(stated)}" if stated else "no symbols"
        problem.notes.append(f"{part.name}: {words}" + (f" ({len(split)} cases)" if split[1:] else ""))
    problem.figures.update(coverage._asdict(), parts=listed)


def encode_parts(problem: Problem, parts: Sequence[ProofPart], coverage: ProofCoverage) -> None:
    """Add the claims of every case of `parts`, or of the one numeric case that the witness names."""
    witness = parse_object(problem.witness, "witness", ["networks"], ["uses", "at"])
    parse_object(witness["networks"], "witness.networks", [], [name for name, _, _ in iter_cases(parts)])
    if not isinstance(witness.get("uses", {}), Mapping):
        raise BadInput(f"witness.uses must be an object, but is {quote_value(witness['uses'])}")
    if "at" in witness:
        _encode_numeric_case(problem, parts, witness["at"])
        return
    problem.circuit = SymbolicCircuit()
    for name, part, hypotheses in iter_cases(parts):
        part.encode_claims(SymbolicCase(problem, name, SlackParametrization(hypotheses)))
    _describe_coverage(problem, parts, coverage)
