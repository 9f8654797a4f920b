"""Replay of a complete proof: append its gates, read its facts, check each, and require every claim."""

from collections.abc import Callable, Iterable, Sequence

from exactnets.trusted.base.errors import ExactnetsError, InvalidCertificate, check_limit, quote_value
from exactnets.trusted.base.progress import report_progress
from exactnets.trusted.base.strict_json import Json

from .circuit import MAX_DEGREE, Circuit, GateKind
from .forms import AffineForm, Constraint
from .rules import Sequent, check_fact, make_mismatch, read_index, read_number, read_row


def _append_product(circuit: Circuit, argument: AffineForm) -> AffineForm:
    """Append a product gate. The row of `argument` maps each factor to its exponent."""
    exponents = argument.row
    if any(exponent < 0 or circuit.get_factors(v) != (v,) for v, exponent in exponents.items()):
        raise make_mismatch("positive exponents of inputs or gates other than products", exponents)
    check_limit(sum(exponents.values()), MAX_DEGREE, "the degree of a product")
    monomial = tuple(sorted(factor for factor, exponent in exponents.items() for _ in range(exponent)))
    if (variable := circuit.find_monomial(monomial)) is not None:
        raise InvalidCertificate.from_mismatch("a new monomial", f"that of variable {variable}")
    return circuit.add_monomial(monomial)


def append_gates(circuit: Circuit, gates: Json) -> None:
    """Append a proof's auxiliary `gates`, each `[kind, denominator, variable, coefficient, ...]`."""
    if type(gates) is not list:
        raise make_mismatch("a list of gates", gates)
    # Inputs are absent from this table, since a proof may only define functions of existing variables.
    appenders: dict[str, Callable[[AffineForm], AffineForm]] = {
        GateKind.LINEAR: circuit.add_linear,
        GateKind.RELU: circuit.add_relu,
        GateKind.STEP: circuit.add_step,
        GateKind.FLOOR: circuit.add_floor,
        GateKind.PRODUCT: lambda argument: _append_product(circuit, argument),
    }
    for index, gate in enumerate(gates):
        try:
            append_gate = appenders[gate[0]]
            denominator, row = read_number(circuit, gate[1]), read_row(circuit, gate, 2)
            if any(type(number) is not int for number in (denominator, *row.values())):
                raise make_mismatch("integer literals", gate)
            if denominator <= 0:
                raise make_mismatch("a positive denominator", denominator)
            if gate[0] == GateKind.PRODUCT and denominator != 1:
                raise make_mismatch("the denominator 1", denominator)
            append_gate(AffineForm(row, denominator))
        except ExactnetsError as error:
            raise InvalidCertificate.from_cause(error, f"gates[{index}]") from None
        except TypeError, LookupError:
            malformed = make_mismatch("a gate of the form [kind, denominator, row...]", gate)
            raise InvalidCertificate.from_cause(malformed, f"gates[{index}]") from None


def _read_constraints(circuit: Circuit, data: Json) -> list[Constraint]:
    if type(data) is not list:
        raise make_mismatch("a list of constraints", data)
    for constraint in data:
        if constraint[0] not in ("=", ">=", ">"):
            raise make_mismatch("the relation =, >= or >", constraint[0])
    return [Constraint(read_row(circuit, constraint, 1), constraint[0]) for constraint in data]


def read_sequents(circuit: Circuit, claims: Sequence[Sequent], proof: Json) -> list[Sequent]:
    """Return the sequent of each fact in `proof`, and require a fact for each of `claims`.

    A fact for a claim gives only the claim's index, so a certificate cannot weaken the claim.
    """
    if type(proof) is not list:
        raise make_mismatch("a list of facts", proof)
    sequents, unproved = [], set(range(len(claims)))
    for index, entry in enumerate(proof):
        try:
            if entry.keys() == {"claim", "steps"}:
                unproved.discard(read_index(entry["claim"], len(claims), "a claim of the statement"))
                sequents.append(claims[entry["claim"]])
            elif entry.keys() == {"name", "if", "then", "steps"}:
                premises = _read_constraints(circuit, entry["if"])
                sequents.append(Sequent(premises, _read_constraints(circuit, entry["then"])))
            else:
                raise make_mismatch('the keys "claim", "steps" or "name", "if", "then", "steps"', list(entry))
        except ExactnetsError as error:
            raise InvalidCertificate.from_cause(error, f"fact {index}", fact=index) from None
        except AttributeError, TypeError, LookupError:
            malformed = make_mismatch("a well-formed fact", entry)
            raise InvalidCertificate.from_cause(malformed, f"fact {index}", fact=index) from None
    if unproved:
        raise InvalidCertificate(f"no fact proves claim {min(unproved)} of the statement's {len(claims)}")
    return sequents


def check_facts(circuit: Circuit, sequents: Sequence[Sequent], proof: Json, indices: Iterable[int]) -> None:
    """Check the facts of `proof` at `indices`, each from the facts before it.

    Once every index has been checked, in any order, all `sequents` hold by induction on the index.
    """
    if type(proof) is not list:
        raise make_mismatch("a list of facts", proof)
    for index in indices:
        entry = proof[index]
        if not index % 64:
            report_progress("replaying", index, len(sequents))
        try:
            check_fact(circuit, sequents, index, entry["steps"])
        except InvalidCertificate as error:
            name = quote_value(entry["name"]) if "name" in entry else f"claim {entry['claim']}"
            raise InvalidCertificate.from_cause(error, f"fact {index} ({name})", fact=index) from None
