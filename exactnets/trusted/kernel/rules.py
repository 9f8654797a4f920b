"""The proof rules, which are the only way to establish a sequent. docs/certificates.md specifies them.

A sequent holds if every assignment to the circuit's inputs that satisfies its premises also satisfies its
conclusions. Its proof is a list of steps that extend a list of known constraints, initially the premises.
In this table and in the functions below, y is a gate and z is its argument.

    step                        adds to the known constraints    requires
    linear y                    y = z                            y is a linear gate
    on y reason                 y = z                            y is a ReLU gate, and z >= 0
    off y reason                y = 0                            y is a ReLU gate, and z <= 0
    relu y                      y >= 0, y >= z                   y is a ReLU gate
    chord y l u d reason*2      y lies under the chord           l <= 0 <= u, and l <= d*z <= u
    one y reason                y = 1                            y is a step gate, and z >= 0
    zero y reason               y = 0                            y is a step gate, and z < 0
    floor y                     y <= z, z < y + 1                y is a floor gate
    product i j                 known[i] * known[j]              each monomial of the result is a variable
    times i g                   known[i] * g                     the same, and known[i] is an equality
    square g                    g*g >= 0                         the same
    sum combination             the combination
    split f                     f >= 0, and later f < 0
    cut n k                     n <= k, and later n >= k + 1     n is an integer combination of integers
    use i reasons               the conclusions of fact i        its premises; i is an earlier fact
    close reasons               nothing; ends the case           the conclusions
    absurd reason               nothing; ends the case           0 > 0

Every step preserves this invariant: each assignment that satisfies the premises and lies in the open case
satisfies all known constraints. The two cases of a split cover the case that it splits, so the sequent holds
once every case has ended.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from exactnets.trusted.base.errors import ExactnetsError, InvalidCertificate, quote_value
from exactnets.trusted.base.strict_json import Json

from .circuit import INTEGER_KINDS, Circuit, GateKind
from .forms import AffineForm, Constraint, Row, add_multiple, make_primitive, scale_row


class Sequent(NamedTuple):
    """The conjunction of `premises` implies the conjunction of `conclusions`."""

    premises: Sequence[Constraint]
    conclusions: Sequence[Constraint]


class CheckerState:
    """The state of the replay of the proof of `sequents[fact_index]`.

    `known` lists the row and the relation of each constraint that holds in the open case. `pending_cases`
    is a stack that has, for each unfinished split, the earlier length of `known` and the second case.
    """

    __slots__ = ("circuit", "fact_index", "has_open_case", "known", "pending_cases", "sequents")

    def __init__(self, circuit: Circuit, sequents: Sequence[Sequent], fact_index: int) -> None:
        self.circuit, self.sequents, self.fact_index = circuit, sequents, fact_index
        self.known: list[tuple[Row, str]] = list(sequents[fact_index].premises)
        self.pending_cases: list[tuple[int, tuple[Row, str]]] = []
        self.has_open_case = True


def make_mismatch(expected: str, found: object) -> InvalidCertificate:
    """Return the error for a certificate that has the value `found` instead of `expected`."""
    return InvalidCertificate.from_mismatch(expected, quote_value(found))


def read_number(circuit: Circuit, value: Json) -> int:
    """Read a coefficient, scale or multiplier. The exact type test rejects `true` and `false`."""
    return value if type(value) is int else circuit.parse_coefficient(value)


def read_index(value: object, count: int, expected: str) -> int:
    """Read an index in `range(count)`. `expected` describes it in the error message."""
    if type(value) is not int or not 0 <= value < count:
        raise make_mismatch(expected, value)
    return value


def read_row(circuit: Circuit, data: Json, start: int = 0) -> Row:
    """Read `variable, coefficient, variable, coefficient, ...` from the list `data`, from index `start`."""
    if type(data) is not list:
        raise make_mismatch("a row", data)
    row, count = {}, len(circuit.kinds)
    for index in range(start, len(data), 2):
        variable, coefficient = data[index], data[index + 1]
        if type(coefficient) is not int:
            coefficient = circuit.parse_coefficient(coefficient)
        if type(variable) is not int or not 0 <= variable < count or variable in row or not coefficient:
            raise make_mismatch("a row with no zero and no repeated or unknown variable", data)
        row[variable] = coefficient
    return row


def _subtract_combination(state: CheckerState, total: Row, entries: Iterator[Json]) -> str:
    """Subtract the combination `position, multiplier, ...` of known rows from `total`; return its relation.

    Any multiple of zero is zero, a non-negative multiple of a non-negative value is non-negative, and a
    positive multiple of a positive value is positive. So the combination has the returned relation to 0.
    """
    known, strongest, known_count = state.known, "=", len(state.known)
    for position in entries:
        multiplier = next(entries)
        if type(position) is not int or not 0 <= position < known_count:
            raise make_mismatch("the position of a known constraint", position)
        if type(multiplier) is not int:
            multiplier = state.circuit.parse_coefficient(multiplier)
        row, relation = known[position]
        if relation != "=":
            if not multiplier >= 0:
                raise make_mismatch(f"a non-negative multiplier for inequality {position}", multiplier)
            if strongest != ">":
                strongest = relation if multiplier > 0 else ">="
        for variable, coefficient in row.items():
            if variable in total:
                total[variable] -= multiplier * coefficient
            else:
                total[variable] = -multiplier * coefficient
    return strongest


def _check_reason(state: CheckerState, row: Row, relation: str, reason: Json) -> None:
    """Check that the Farkas certificate `reason`, `[scale, combination...]`, implies `row relation 0`.

    It must give `scale * row = combination + slack` for a constant slack. The scale is positive, so `row`
    has the sign of the right-hand side.
    """
    if type(reason) is not list:
        raise make_mismatch("a reason", reason)
    entries = iter(reason)
    scale = next(entries)
    if type(scale) is not int:
        if type(scale) is list and relation == "=":  # row >= 0 and -row >= 0 imply row = 0
            lower_reason, upper_reason = reason
            _check_reason(state, row, ">=", lower_reason)
            _check_reason(state, scale_row(row, -1), ">=", upper_reason)
            return
        scale = state.circuit.parse_coefficient(scale)
    if not scale > 0:
        raise make_mismatch("a positive scale", scale)
    residual = row.copy() if scale == 1 else scale_row(row, scale)
    derived = _subtract_combination(state, residual, entries)
    slack = residual.pop(0, 0)
    if any(residual.values()):
        variable = next(variable for variable, coefficient in residual.items() if coefficient)
        found = f"a combination in which variable {variable} does not cancel"
        raise InvalidCertificate.from_mismatch("the constraint", found)
    if relation == "=":
        is_implied = derived == "=" and not slack
    else:
        is_implied = slack > 0 if relation == ">" and derived != ">" else slack >= 0
    if not is_implied:
        raise InvalidCertificate.from_mismatch(f"f {relation} 0", f"f {derived} {quote_value(slack)}")


def _check_reasons(state: CheckerState, constraints: Sequence[Constraint], reasons: Json) -> None:
    """Check that `reasons` has one valid reason for each of `constraints`, in order."""
    if type(reasons) is not list or len(reasons) != len(constraints):
        raise make_mismatch(f"a list of {len(constraints)} reasons", reasons)
    for index, (row, relation) in enumerate(constraints):
        _check_reason(state, row, relation, reasons[index])


def _read_gate(state: CheckerState, gate: Json, kind: GateKind) -> tuple[int, AffineForm]:
    """Return the index and the argument of `gate`, which must be a variable of the given `kind`."""
    kinds = state.circuit.kinds
    if type(gate) is not int or not 0 <= gate < len(kinds) or kinds[gate] is not kind:
        raise InvalidCertificate.from_mismatch(f"a {kind} gate", f"variable {quote_value(gate)}")
    return gate, state.circuit.arguments[gate]


# An argument references only earlier variables, so `{**z.row, y: ...}` overwrites no coefficient. Its
# denominator is positive, so z has the sign of `z.row`.


def _apply_linear(state: CheckerState, gate: Json) -> None:
    y, z = _read_gate(state, gate, GateKind.LINEAR)
    state.known.append(({**z.row, y: -z.denominator}, "="))


def _apply_on(state: CheckerState, gate: Json, reason: Json) -> None:
    # max(z, 0) = z wherever z >= 0.
    y, z = _read_gate(state, gate, GateKind.RELU)
    _check_reason(state, z.row, ">=", reason)
    state.known.append(({**z.row, y: -z.denominator}, "="))


def _apply_off(state: CheckerState, gate: Json, reason: Json) -> None:
    # max(z, 0) = 0 wherever z <= 0.
    y, z = _read_gate(state, gate, GateKind.RELU)
    _check_reason(state, scale_row(z.row, -1), ">=", reason)
    state.known.append(({y: 1}, "="))


def _apply_relu(state: CheckerState, gate: Json) -> None:
    # A maximum is at least each of its operands.
    y, z = _read_gate(state, gate, GateKind.RELU)
    state.known += [({y: 1}, ">="), ({**scale_row(z.row, -1), y: z.denominator}, ">=")]


def _apply_chord(state: CheckerState, gate: Json, low: Json, high: Json, scale: Json, *reasons: Json) -> None:
    # With w = d*z, the new row is u*(w - l) - (u - l)*d*y. Where y = 0 that is u*(w - l) >= 0,
    # and where y = z it is -l*(u - w) >= 0.
    y, z = _read_gate(state, gate, GateKind.RELU)
    lower, upper, d = (read_number(state.circuit, value) for value in (low, high, scale))
    if not (lower <= 0 and upper >= 0 and d > 0):
        raise make_mismatch("[l, u, d] with l <= 0 <= u and d > 0", [low, high, scale])
    lower_slack, upper_slack = scale_row(z.row, d), scale_row(z.row, -d)
    add_multiple(lower_slack, -lower, {0: z.denominator})
    add_multiple(upper_slack, upper, {0: z.denominator})
    _check_reasons(state, [Constraint(lower_slack, ">="), Constraint(upper_slack, ">=")], list(reasons))
    chord: Row = {}
    add_multiple(chord, upper, lower_slack)
    add_multiple(chord, (lower - upper) * d, {y: z.denominator})
    state.known.append((chord, ">="))


def _apply_one(state: CheckerState, gate: Json, reason: Json) -> None:
    y, z = _read_gate(state, gate, GateKind.STEP)
    _check_reason(state, z.row, ">=", reason)
    state.known.append(({y: 1, 0: -1}, "="))


def _apply_zero(state: CheckerState, gate: Json, reason: Json) -> None:
    # The inequality must be strict, since a step gate is 1 at z = 0.
    y, z = _read_gate(state, gate, GateKind.STEP)
    _check_reason(state, scale_row(z.row, -1), ">", reason)
    state.known.append(({y: 1}, "="))


def _apply_floor(state: CheckerState, gate: Json) -> None:
    # The fractional part z - y lies in [0, 1).
    y, z = _read_gate(state, gate, GateKind.FLOOR)
    fractional_part, complement = {**z.row, y: -z.denominator}, {0: z.denominator}
    add_multiple(complement, -1, fractional_part)
    state.known += [(fractional_part, ">="), (complement, ">")]


def _append_row_product(state: CheckerState, f: Row, g: Row, relation: str) -> None:
    """Add `f * g relation 0` to the known constraints, with each monomial replaced by its variable."""
    row: Row = {}
    for monomial, coefficient in state.circuit.expand_product(f, g).items():
        if (variable := state.circuit.find_monomial(monomial)) is None:
            raise InvalidCertificate(f"no gate is the product of the variables {quote_value(monomial)}")
        row[variable] = coefficient
    state.known.append((row, relation))


def _get_known(state: CheckerState, position: Json) -> tuple[Row, str]:
    return state.known[read_index(position, len(state.known), "the position of a known constraint")]


def _apply_product(state: CheckerState, first: Json, second: Json) -> None:
    # A product is zero if either factor is, positive if both are, and otherwise non-negative.
    (f, f_relation), (g, g_relation) = _get_known(state, first), _get_known(state, second)
    if "=" in (f_relation, g_relation):
        _append_row_product(state, f, g, "=")
    else:
        _append_row_product(state, f, g, ">" if f_relation == g_relation == ">" else ">=")


def _apply_times(state: CheckerState, position: Json, row: Json) -> None:
    # The sign of `row` is unknown, so only an equality is preserved.
    f, relation = _get_known(state, position)
    if relation != "=":
        raise make_mismatch(f"an equality at position {position}", relation)
    _append_row_product(state, f, read_row(state.circuit, row), "=")


def _apply_square(state: CheckerState, row: Json) -> None:
    g = read_row(state.circuit, row)
    _append_row_product(state, g, g, ">=")


def _apply_sum(state: CheckerState, combination: Json) -> None:
    if type(combination) is not list:
        raise make_mismatch("a combination", combination)
    negated: Row = {}
    relation = _subtract_combination(state, negated, iter(combination))
    row = {variable: -coefficient for variable, coefficient in negated.items() if coefficient}
    is_literal = all(type(coefficient) is int for coefficient in row.values())
    state.known.append((make_primitive(row) if is_literal else row, relation))


def _apply_split(state: CheckerState, row: Json) -> None:
    # Every real number satisfies f >= 0 or -f > 0.
    f = read_row(state.circuit, row)
    state.pending_cases.append((len(state.known), (scale_row(f, -1), ">")))
    state.known.append((f, ">="))


def _apply_cut(state: CheckerState, row: Json, bound: Json) -> None:
    # The cases n <= k and n >= k + 1 are exhaustive only if n and k are integers. A polynomial coefficient
    # may take a non-integer value, so every number must be a literal.
    n, k = read_row(state.circuit, row), read_number(state.circuit, bound)
    if any(state.circuit.kinds[variable] not in INTEGER_KINDS for variable in n):
        raise make_mismatch("a row of only integer inputs, steps and floors", row)
    if any(type(number) is not int for number in (k, *n.values())):
        raise make_mismatch("integer literals", [row, bound])
    state.pending_cases.append((len(state.known), ({**n, 0: -k - 1}, ">=")))
    state.known.append(({**scale_row(n, -1), 0: k}, ">="))


def _apply_use(state: CheckerState, index: Json, reasons: Json) -> None:
    # Only earlier facts may be used, which excludes circular proofs.
    premises, conclusions = state.sequents[read_index(index, state.fact_index, "an earlier fact")]
    _check_reasons(state, premises, reasons)
    state.known += conclusions


def _end_case(state: CheckerState) -> None:
    """End the open case, and open the second case of the latest unfinished split if there is one."""
    if state.pending_cases:
        known_count, second_case = state.pending_cases.pop()
        state.known[known_count:] = [second_case]  # what the first case derived may be false in the second
    else:
        state.has_open_case = False


def _apply_close(state: CheckerState, reasons: Json) -> None:
    _check_reasons(state, state.sequents[state.fact_index].conclusions, reasons)
    _end_case(state)


def _apply_absurd(state: CheckerState, reason: Json) -> None:
    # The known constraints imply 0 > 0, so no assignment lies in this case.
    _check_reason(state, {}, ">", reason)
    _end_case(state)


RULES: dict[str, Callable[..., None]] = {
    "linear": _apply_linear,
    "on": _apply_on,
    "off": _apply_off,
    "relu": _apply_relu,
    "chord": _apply_chord,
    "one": _apply_one,
    "zero": _apply_zero,
    "floor": _apply_floor,
    "product": _apply_product,
    "times": _apply_times,
    "square": _apply_square,
    "sum": _apply_sum,
    "split": _apply_split,
    "cut": _apply_cut,
    "use": _apply_use,
    "close": _apply_close,
    "absurd": _apply_absurd,
}


def check_fact(circuit: Circuit, sequents: Sequence[Sequent], index: int, steps: Json) -> None:
    """Raise `InvalidCertificate` unless `steps` proves `sequents[index]` from the sequents before it."""
    if type(steps) is not list:
        raise make_mismatch("a list of steps", steps)
    state = CheckerState(circuit, sequents, index)
    for step_index, step in enumerate(steps):
        try:
            if type(step) is not list or not state.has_open_case:
                raise make_mismatch("a list" if state.has_open_case else "no step after the last case", step)
            RULES[step[0]](state, *step[1:])
        except (ExactnetsError, TypeError, ValueError, LookupError, StopIteration) as error:
            rule = step[0] if type(step) is list and step and type(step[0]) is str else None
            cause = error if isinstance(error, ExactnetsError) else make_mismatch("a well-formed step", step)
            location = f"step {step_index}, {quote_value(rule or step)}"
            raise InvalidCertificate.from_cause(
                cause, location, fact=index, step=step_index, rule=rule
            ) from None
    if state.has_open_case:
        raise InvalidCertificate.from_mismatch("a close or absurd step for each case", "a case left open")
