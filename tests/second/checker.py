"""A second checker for the proof rules: slow, simple, and written from docs/certificates.md alone.

It does not import exactnets, and takes plain data in the notation of that page:

    circuit   one entry for each variable after the constant: ["real"], ["integer"],
              or a gate, [kind, D, variable, coefficient, ...]
    claims    a list of {"if": [constraints], "then": [constraints]}

`check_proof` and `check_counterexample` return if they accept, and raise `Rejected` if they do not.

Every number is represented as a polynomial: a dict from a sorted tuple of symbols to a non-zero integer.
So 0 is {}, and 5 is {(): 5}. A row is a dict from a variable to a non-zero number, and a constraint is
(relation, row).
"""

import re
from decimal import Decimal
from fractions import Fraction
from math import gcd


class Rejected(Exception):
    """The proof or counterexample is invalid."""


def check_that(condition, message):
    if not condition:
        raise Rejected(message)


# Numbers

ONE, MINUS_ONE = {(): 1}, {(): -1}


def add_numbers(a, b):
    total = {term: a.get(term, 0) + b.get(term, 0) for term in a.keys() | b.keys()}
    return {term: c for term, c in total.items() if c != 0}


def multiply_numbers(a, b):
    total = {}
    for s, c in a.items():
        for t, d in b.items():
            term = tuple(sorted(s + t))
            total[term] = total.get(term, 0) + c * d
    return {term: c for term, c in total.items() if c != 0}


def negate_number(a):
    return multiply_numbers(MINUS_ONE, a)


def is_integer(a):
    return all(term == () for term in a)


def is_nonnegative(a):
    return all(c > 0 and not any(symbol.startswith("r_") for symbol in term) for term, c in a.items())


def is_positive(a):
    return is_nonnegative(a) and any(all(symbol.startswith("p_") for symbol in term) for term in a)


# Rows


def combine_rows(*multiples):
    """Return the sum of number * row over the pairs `multiples`."""
    total = {}
    for number, row in multiples:
        for variable, coefficient in row.items():
            total[variable] = add_numbers(total.get(variable, {}), multiply_numbers(number, coefficient))
    return {variable: coefficient for variable, coefficient in total.items() if coefficient != {}}


def negate_row(row):
    return combine_rows((MINUS_ONE, row))


def reduce_to_lowest_terms(numbers):
    """Divide the integer `numbers` by their greatest common divisor."""
    factor = gcd(*(number[()] for number in numbers))
    return [{(): number[()] // factor} for number in numbers]


# Reading

TERM = r"[0-9]+(?:\*[pwr]_[A-Za-z0-9_]{1,40})*"
FACTOR = r"\s*((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)\s*(?:\^\s*([+-]?[0-9]+|\([+-]?[0-9]+\))\s*)?"


def read_list(data, length=None):
    check_that(type(data) is list, "expected a list")
    check_that(length is None or len(data) == length, f"expected {length} entries")
    return data


def read_pairs(data):
    check_that(len(read_list(data)) % 2 == 0, "expected pairs")
    return list(zip(data[::2], data[1::2], strict=True))


def read_index(data, count):
    check_that(type(data) is int and 0 <= data < count, f"expected an index below {count}")
    return data


def read_number(data, symbolic):
    if type(data) is int:
        return add_numbers({(): data}, {})
    check_that(type(data) is str, "expected a number")
    check_that(
        re.fullmatch(f"[+-]?{TERM}(?:[+-]{TERM})*" if symbolic else "[+-]?[0-9]+", data), "not a number"
    )
    total = {}
    for term in re.findall(f"[+-]?{TERM}", data):
        coefficient, *symbols = term.split("*")
        total = add_numbers(total, {tuple(sorted(symbols)): int(Decimal(coefficient))})
    return total


def read_rational(data):
    """Parse a JSON integer or text. Any other JSON number arrives as its source text."""
    if type(data) is int:
        return Fraction(data)
    check_that(type(data) is str, "expected a rational")
    text = data.replace("\N{MINUS SIGN}", "-").replace("**", "^")
    match = re.fullmatch(rf"\s*([+-]?){FACTOR}(?:/{FACTOR})?", text)
    check_that(match, "not a rational")
    sign, p, p_power, q, q_power = match.groups("1")
    try:
        numerator = Fraction(Decimal(p)) ** int(p_power.strip("()"))
        denominator = Fraction(Decimal(q)) ** int(q_power.strip("()"))
        return -numerator / denominator if sign == "-" else numerator / denominator
    except ZeroDivisionError:
        raise Rejected("a division by zero") from None


GATES = ("linear", "relu", "step", "floor", "product")


class Checker:
    """The state of a replay: the circuit, and the sequents that have been accepted."""

    def __init__(self, circuit, symbolic):
        self.symbolic = symbolic
        self.kinds = ["constant"]
        self.arguments = {}  # for each gate, (Z, D)
        self.facts = []  # for each accepted entry, (premises, conclusions)
        for entry in circuit:
            if entry in (["real"], ["integer"]):
                self.kinds.append(entry[0])
            else:
                self.add_gate(*self.read_gate(entry))

    def parse_number(self, data):
        return read_number(data, self.symbolic)

    def parse_row(self, data):
        row = {}
        for variable, coefficient in read_pairs(data):
            check_that(read_index(variable, len(self.kinds)) not in row, "a variable is repeated")
            row[variable] = self.parse_number(coefficient)
            check_that(row[variable] != {}, "a coefficient is 0")
        return row

    def parse_constraint(self, data):
        check_that(read_list(data) and data[0] in ("=", ">=", ">"), "expected a relation")
        return data[0], self.parse_row(data[1:])

    def parse_constraints(self, data):
        return [self.parse_constraint(entry) for entry in read_list(data)]

    def read_gate(self, data):
        check_that(len(read_list(data)) >= 2 and data[0] in GATES, "expected a gate")
        D, Z = self.parse_number(data[1]), self.parse_row(data[2:])
        check_that(is_positive(D), "a gate needs D > 0")
        return data[0], Z, D

    def add_gate(self, kind, Z, D):
        self.arguments[len(self.kinds)] = Z, D
        self.kinds.append(kind)

    def add_auxiliary_gate(self, data):
        kind, Z, D = self.read_gate(data)
        check_that(
            all(is_integer(number) for number in [D, *Z.values()]), "expected no symbol in an auxiliary gate"
        )
        if kind == "product":
            check_that(
                D == ONE and all(is_positive(e) for e in Z.values()), "a product has positive exponents"
            )
            check_that(
                all(self.kinds[v] not in ("constant", "product") for v in Z), "a factor is not allowed"
            )
            check_that(sum(e[()] for e in Z.values()) <= 64, "the degree is past the limit")
            check_that(
                Z not in [self.get_exponents(v) for v in range(len(self.kinds))], "the monomial is not new"
            )
        D, *coefficients = reduce_to_lowest_terms([D, *Z.values()])
        self.add_gate(kind, dict(zip(Z, coefficients, strict=True)), D)

    def get_gate(self, data, kind):
        """Return the rows y and Z, and the denominator D, of the gate `data`, which must have this `kind`."""
        check_that(self.kinds[read_index(data, len(self.kinds))] == kind, f"expected a {kind} gate")
        return {data: ONE}, *self.arguments[data]

    def get_exponents(self, variable):
        """Return `variable` as a monomial: a row that maps each factor to its exponent."""
        if self.kinds[variable] == "product":
            return self.arguments[variable][0]
        return {variable: ONE} if variable else {}

    def multiply_rows(self, F, G):
        terms = {}
        for u, a in F.items():
            for v, b in G.items():
                powers = combine_rows((ONE, self.get_exponents(u)), (ONE, self.get_exponents(v)))
                key = frozenset((factor, exponent[()]) for factor, exponent in powers.items())
                terms[key] = add_numbers(terms.get(key, {}), multiply_numbers(a, b))
        variables = {
            frozenset((factor, exponent[()]) for factor, exponent in self.get_exponents(v).items()): v
            for v in range(len(self.kinds))
        }
        check_that(all(key in variables for key in terms if terms[key]), "a monomial is not a variable")
        return {variables[key]: number for key, number in terms.items() if number}

    def sum_combination(self, data, known):
        relation, total = "=", {}
        for position, multiplier in read_pairs(data):
            listed, row = known[read_index(position, len(known))]
            multiplier = self.parse_number(multiplier)
            total = combine_rows((ONE, total), (multiplier, row))
            if listed != "=":
                check_that(is_nonnegative(multiplier), "the multiplier of an inequality must be 0 or more")
                if listed == ">" and is_positive(multiplier):
                    relation = ">"
                elif relation == "=":
                    relation = ">="
        return relation, total

    def check_reason(self, relation, F, reason, known):
        check_that(read_list(reason), "a reason is not empty")
        if relation == "=" and type(reason[0]) is list:
            above, below = read_list(reason, 2)
            self.check_reason(">=", F, above, known)
            self.check_reason(">=", negate_row(F), below, known)
            return
        scale = self.parse_number(reason[0])
        check_that(is_positive(scale), "a scale must be positive")
        found, row = self.sum_combination(reason[1:], known)
        left = combine_rows((scale, F), (MINUS_ONE, row))
        check_that(all(variable == 0 for variable in left), "a variable is left in the slack")
        slack = left.get(0, {})
        if relation == ">=":
            check_that(is_nonnegative(slack), "the slack is negative")
        elif relation == ">":
            check_that(
                is_positive(slack) or (is_nonnegative(slack) and found == ">"), "the slack is too small"
            )
        else:
            check_that(slack == {} and found == "=", "the equality does not follow")

    def check_reasons(self, constraints, reasons, known):
        for (relation, F), reason in zip(constraints, read_list(reasons, len(constraints)), strict=True):
            self.check_reason(relation, F, reason, known)

    def apply_step(self, step, known):
        """Return the constraints that `step` appends to `known`. It must not open or end a case."""
        match step:
            case ["linear", gate]:
                y, Z, D = self.get_gate(gate, "linear")
                return [("=", combine_rows((ONE, Z), (negate_number(D), y)))]
            case ["on", gate, reason]:
                y, Z, D = self.get_gate(gate, "relu")
                self.check_reason(">=", Z, reason, known)
                return [("=", combine_rows((ONE, Z), (negate_number(D), y)))]
            case ["off", gate, reason]:
                y, Z, D = self.get_gate(gate, "relu")
                self.check_reason(">=", negate_row(Z), reason, known)
                return [("=", y)]
            case ["relu", gate]:
                y, Z, D = self.get_gate(gate, "relu")
                return [(">=", y), (">=", combine_rows((D, y), (MINUS_ONE, Z)))]
            case ["chord", gate, low, u, d, reason_below, reason_above]:
                y, Z, D = self.get_gate(gate, "relu")
                low, u, d = self.parse_number(low), self.parse_number(u), self.parse_number(d)
                check_that(
                    is_nonnegative(negate_number(low)) and is_nonnegative(u), "a chord needs l <= 0 <= u"
                )
                check_that(is_positive(d), "a chord needs d > 0")
                over_low = combine_rows((d, Z), (negate_number(low), {0: D}))
                self.check_reason(">=", over_low, reason_below, known)
                self.check_reason(">=", combine_rows((u, {0: D}), (negate_number(d), Z)), reason_above, known)
                of_y = multiply_numbers(add_numbers(u, negate_number(low)), multiply_numbers(d, D))
                return [(">=", combine_rows((u, over_low), (negate_number(of_y), y)))]
            case ["one", gate, reason]:
                y, Z, D = self.get_gate(gate, "step")
                self.check_reason(">=", Z, reason, known)
                return [("=", {**y, 0: MINUS_ONE})]
            case ["zero", gate, reason]:
                y, Z, D = self.get_gate(gate, "step")
                self.check_reason(">", negate_row(Z), reason, known)
                return [("=", y)]
            case ["floor", gate]:
                y, Z, D = self.get_gate(gate, "floor")
                above = combine_rows((D, y), (D, {0: ONE}), (MINUS_ONE, Z))
                return [(">=", combine_rows((ONE, Z), (negate_number(D), y))), (">", above)]
            case ["product", i, j]:
                (r, F), (s, G) = known[read_index(i, len(known))], known[read_index(j, len(known))]
                return [(min(r, s, key=["=", ">=", ">"].index), self.multiply_rows(F, G))]
            case ["times", i, G]:
                relation, F = known[read_index(i, len(known))]
                check_that(relation == "=", "expected an equality")
                return [("=", self.multiply_rows(F, self.parse_row(G)))]
            case ["square", G]:
                return [(">=", self.multiply_rows(self.parse_row(G), self.parse_row(G)))]
            case ["sum", combination]:
                relation, row = self.sum_combination(combination, known)
                if all(is_integer(number) for number in row.values()):
                    row = dict(zip(row, reduce_to_lowest_terms(row.values()), strict=True))
                return [(relation, row)]
            case ["use", index, reasons]:
                premises, conclusions = self.facts[read_index(index, len(self.facts))]
                self.check_reasons(premises, reasons, known)
                return conclusions
        raise Rejected("not a step")

    def list_cut_cases(self, N, k):
        N, k = self.parse_row(N), self.parse_number(k)
        check_that(
            all(self.kinds[variable] in ("integer", "step", "floor") for variable in N),
            "expected only integer variables in a cut",
        )
        check_that(all(is_integer(number) for number in [k, *N.values()]), "a cut has no symbols")
        first = combine_rows((k, {0: ONE}), (MINUS_ONE, N))
        return (">=", first), (">=", combine_rows((MINUS_ONE, first), (MINUS_ONE, {0: ONE})))

    def add_fact(self, premises, conclusions, steps):
        cases = [list(premises)]  # the known list of each open case; the steps work on the last
        for step in read_list(steps):
            check_that(cases, "a step follows the end of the last case")
            known = cases.pop()
            match read_list(step):
                case ["split", F]:
                    F = self.parse_row(F)
                    cases += [[*known, (">", negate_row(F))], [*known, (">=", F)]]
                case ["cut", N, k]:
                    first, second = self.list_cut_cases(N, k)
                    cases += [[*known, second], [*known, first]]
                case ["close", reasons]:
                    self.check_reasons(conclusions, reasons, known)
                case ["absurd", reason]:
                    self.check_reason(">", {}, reason, known)
                case _:
                    cases.append(known + self.apply_step(step, known))
        check_that(not cases, "a case is left open")
        self.facts.append((premises, conclusions))


def check_proof(circuit, claims, gates, proof, symbolic=False):
    checker = Checker(circuit, symbolic)
    claims = [
        (checker.parse_constraints(claim["if"]), checker.parse_constraints(claim["then"])) for claim in claims
    ]
    for gate in read_list(gates):
        checker.add_auxiliary_gate(gate)
    proved = set()
    for entry in read_list(proof):
        check_that(type(entry) is dict, "an entry is an object")
        if entry.keys() == {"claim", "steps"}:
            proved.add(read_index(entry["claim"], len(claims)))
            premises, conclusions = claims[entry["claim"]]
        else:
            check_that(entry.keys() == {"name", "if", "then", "steps"}, "an entry has the wrong keys")
            premises, conclusions = (
                checker.parse_constraints(entry["if"]),
                checker.parse_constraints(entry["then"]),
            )
        checker.add_fact(premises, conclusions, entry["steps"])
    check_that(len(proved) == len(claims), "a claim has no entry")


# Evaluation at a point. `symbols` gives a rational for each symbol, if the circuit has any.


def evaluate_number(number, symbols):
    total = Fraction(0)
    for term, c in number.items():
        for symbol in term:
            c *= symbols[symbol]
        total += c
    return total


class Evaluation:
    """The exact values of all variables, for the input values `point`."""

    def __init__(self, checker, point, symbols=None):
        self.checker, self.symbols, self.values = checker, symbols, [Fraction(1)]
        inputs = [variable for variable, kind in enumerate(checker.kinds) if kind in ("real", "integer")]
        check_that(len(point) == len(inputs), "the point must give each input")
        given = dict(zip(inputs, point, strict=True))
        for variable, kind in list(enumerate(checker.kinds))[1:]:
            if variable in given:
                value = Fraction(given[variable])
                check_that(
                    kind == "real" or value.denominator == 1, "expected an integer value for an integer input"
                )
            elif kind == "product":
                value = Fraction(1)
                for factor, exponent in checker.get_exponents(variable).items():
                    value *= self.values[factor] ** exponent[()]
            else:
                Z, D = checker.arguments[variable]
                value = self.evaluate_row(Z) / evaluate_number(D, symbols)
            special = {"relu": max(value, 0), "step": int(value >= 0), "floor": value // 1}
            self.values.append(Fraction(special.get(kind, value)))

    def evaluate_row(self, row):
        return sum((evaluate_number(c, self.symbols) * self.values[v] for v, c in row.items()), Fraction(0))

    def satisfies_all(self, constraints):
        for relation, row in self.checker.parse_constraints(constraints):
            value = self.evaluate_row(row)
            if not {"=": value == 0, ">=": value >= 0, ">": value > 0}[relation]:
                return False
        return True


def check_counterexample(circuit, claims, counterexample):
    """Raise `Rejected` unless the point violates its claim. The caller checks the claim's role."""
    check_that(
        type(counterexample) is dict and counterexample.keys() == {"claim", "point"},
        "expected the keys claim and point",
    )
    claim = claims[read_index(counterexample["claim"], len(claims))]
    point = [read_rational(entry) for entry in read_list(counterexample["point"])]
    evaluation = Evaluation(Checker(circuit, symbolic=False), point)
    check_that(evaluation.satisfies_all(claim["if"]), "the point violates a premise")
    check_that(not evaluation.satisfies_all(claim["then"]), "the point satisfies every conclusion")
