"""Seeded mutation of certificates. Mutations preserve validity, add facts by each rule, or corrupt a value.

They are composed, so a valid mutant often differs from an invalid one in a single entry.
"""

import json
from contextlib import suppress
from fractions import Fraction

from tests.second import checker

JUMPS, PRODUCTS = ("one", "zero", "floor"), ("product", "times", "square")
RULES = (
    "linear",
    "on",
    "off",
    "relu",
    "chord",
    *JUMPS,
    *PRODUCTS,
    "sum",
    "use",
    "split",
    "cut",
    "close",
    "absurd",
)
SYMBOLS = ["1*p_a", "2*w_a", "1*r_a", "1+1*w_a", "1*p_a*w_b", "1*p_a-1", "1*r_a*r_a", "-1*p_a", "3*p_a*p_b+6"]
INVALID_VALUES = [
    None,
    True,
    False,
    "",
    "1.0",
    " 1",
    "1_0",
    "\u0663",
    "+",
    "1/1",
    "p_a",
    "1*q_a",
    [],
    [[]],
    {},
    {"0": 1},
]


def serialize_number(number):
    """Convert a number of the second checker to its notation in a certificate."""
    if checker.is_integer(number):
        return number.get((), 0)
    return "".join("*".join([f"{c:+}", *term]) for term, c in sorted(number.items()))


def serialize_row(row):
    return [entry for variable, number in row.items() for entry in (variable, serialize_number(number))]


def multiply_serialized(a, b):
    return serialize_number(
        checker.multiply_numbers(checker.read_number(a, True), checker.read_number(b, True))
    )


def iter_slots(value):
    """Yield every (container, key) pair nested in the JSON `value`."""
    keys = range(len(value)) if type(value) is list else value if type(value) is dict else ()
    for key in keys:
        yield value, key
        yield from iter_slots(value[key])


class Mutation:
    """A copy of a certificate that is mutated in place. `plain` is its problem."""

    def __init__(self, data, plain, rng):
        self.data, self.plain, self.rng = json.loads(json.dumps(data)), plain, rng
        self.proof = self.data["proof"]
        self.touched = []  # the mutated entries, which are the preferred targets of corruption

    def draw_number(self, *choices):
        return self.rng.choice(SYMBOLS if self.plain.symbolic and self.rng.random() < 0.3 else choices)

    def draw_steps(self):
        return self.rng.choice(self.proof)["steps"]

    def draw_reason(self):
        """Choose one of the proof's reasons of the form [scale, combination...]."""
        found = []
        for name, *rest in self.draw_steps():
            if name in ("close", "use"):
                found += rest[-1]
            elif name in ("on", "off", "absurd", "chord"):
                found += rest[-2 if name == "chord" else -1 :]
        reason = self.rng.choice(found or [[1]])
        reason = self.rng.choice(reason) if type(reason[0]) is list else reason
        self.touched.append(reason)
        return reason

    # Changes that mostly keep a proof valid

    def rescale_reason(self):
        reason, factor = self.draw_reason(), self.draw_number(2, 3, 10**30)
        reason[::2] = [multiply_serialized(number, factor) for number in reason[::2]]

    def pad_reason(self):
        reason = self.draw_reason()
        position = self.rng.choice([0, *reason[1::2]])
        reason += self.rng.choice([[position, 0], [position, 1, position, -1]])

    def stringify_reason(self):
        reason = self.draw_reason()
        reason[::2] = [f"{n:+04}" if type(n) is int else n + "+0*r_a" for n in reason[::2]]

    def split_equality_reason(self):
        """Show an equality by two inequalities."""
        reason = self.draw_reason()
        below = list(reason)
        below[2::2] = [multiply_serialized(number, -1) for number in reason[2::2]]
        reason[:] = [list(reason), below]

    def repeat_fact(self):
        self.proof.append(json.loads(json.dumps(self.rng.choice(self.proof))))
        self.touched.append(self.proof[-1])

    def add_redundant_split(self):
        steps = self.draw_steps()
        at = self.rng.choice([i for i, step in enumerate(steps) if step[0] in ("close", "absurd")])
        circuit = self.build_checker()
        steps[at:at] = [["split", self.draw_row(circuit)], json.loads(json.dumps(steps[at]))]
        self.touched.append(steps[at])

    def add_gate(self):
        factor, row = self.rng.choice([1, 2, 6]), self.draw_row(self.build_checker())
        row[1::2] = [multiply_serialized(number, factor) for number in row[1::2]]
        gate = [self.rng.choice(["relu", "linear"]), factor * self.rng.choice([1, 2, 3]), *row]
        self.data.setdefault("gates", []).append(gate)
        self.touched.append(gate)

    # New facts. Each concludes just what its steps append, so the two checkers must append the same rows.

    def build_checker(self):
        circuit = checker.Checker(self.plain.circuit, self.plain.symbolic)
        for gate in self.data.get("gates", []):
            circuit.add_auxiliary_gate(gate)
        return circuit

    def draw_variables(self, circuit, *kinds):
        """Choose the last two variables of the given `kinds`, and one more at random."""
        found = [variable for variable, kind in enumerate(circuit.kinds) if not kinds or kind in kinds]
        return sorted({*found[-2:], self.rng.choice(found)})

    def draw_row(self, circuit, *kinds):
        pool = self.draw_variables(circuit, *kinds) + [0] * (not kinds)
        chosen = {self.rng.choice(pool) for _ in range(self.rng.randint(1, 3))}
        return [
            entry for variable in sorted(chosen) for entry in (variable, self.draw_number(-4, -1, 1, 2, 6))
        ]

    def _make_gate_step(self, circuit, rule):
        """Return a step that applies `rule` to a random gate, and the premises that it requires."""
        y = self.rng.choice(self.draw_variables(circuit, "linear" if rule == "linear" else "relu"))
        Z, D = circuit.arguments[y]
        if rule in ("linear", "relu"):
            return [rule, y], []
        if rule != "chord":
            return [rule, y, [1, 0, 1]], [
                [">=", *serialize_row(Z if rule == "on" else checker.negate_row(Z))]
            ]
        low, u, d = (
            multiply_serialized(self.draw_number(0, 1, 5, -1), -1),
            self.draw_number(0, 2, 7, -1),
            self.draw_number(1, 1, 3, 0),
        )
        over = checker.combine_rows(
            (circuit.parse_number(d), Z), (circuit.parse_number(multiply_serialized(low, -1)), {0: D})
        )
        under = checker.combine_rows(
            (circuit.parse_number(u), {0: D}), (circuit.parse_number(multiply_serialized(d, -1)), Z)
        )
        return [rule, y, low, u, d, [1, 0, 1], [1, 1, 1]], [
            [">=", *serialize_row(over)],
            [">=", *serialize_row(under)],
        ]

    def _add_auxiliary_gate(self, circuit, gate):
        circuit.add_auxiliary_gate(gate)
        self.data.setdefault("gates", []).append(gate)
        return len(circuit.kinds) - 1

    def _make_jump_step(self, circuit, rule):
        pool = self.draw_variables(circuit)
        row = [self.rng.choice(pool), self.rng.choice([-3, 1, 2])]
        y = self._add_auxiliary_gate(
            circuit, ["floor" if rule == "floor" else "step", self.rng.choice([1, 3]), *row]
        )
        Z, relation = circuit.arguments[y][0], self.rng.choice([">=", ">"])
        if rule == "floor":
            return [rule, y], []
        return [rule, y, [1, 0, 1]], [
            [relation, *serialize_row(Z if rule == "one" else checker.negate_row(Z))]
        ]

    def _make_product_step(self, circuit, rule):
        F, G = self.draw_row(circuit, "real"), [0, self.draw_number(-2, 1), *self.draw_row(circuit, "real")]
        for u, v in sorted({(min(u, v), max(u, v)) for u in F[::2] + G[2::2] for v in G[2::2]}):
            with suppress(checker.Rejected):  # the circuit has it already
                self._add_auxiliary_gate(circuit, ["product", 1, *([u, 2] if u == v else [u, 1, v, 1])])
        premises = [[self.rng.choice(["=", ">=", ">"]), *row] for row in (F, G)]
        return [rule, *{"product": [0, 1], "times": [0, G], "square": [G]}[rule]], premises

    def _make_step(self, circuit, rule):
        if rule in JUMPS + PRODUCTS:
            return (self._make_jump_step if rule in JUMPS else self._make_product_step)(circuit, rule)
        if rule == "sum":
            premises = [[self.rng.choice(["=", ">=", ">"]), *self.draw_row(circuit)] for _ in range(3)]
            chosen = self.rng.choices(range(3), k=self.rng.randint(0, 3))
            return [
                rule,
                [entry for i in chosen for entry in (i, self.draw_number(0, 1, 2, 6, -1))],
            ], premises
        if rule == "use":
            for entry in self.proof:
                fact = self.plain.claims[entry["claim"]] if "claim" in entry else entry
                circuit.facts.append(
                    (circuit.parse_constraints(fact["if"]), circuit.parse_constraints(fact["then"]))
                )
            index = self.rng.randrange(len(self.proof))
            premises = [[relation, *serialize_row(row)] for relation, row in circuit.facts[index][0]]
            return [rule, index, [[1, i, 1] for i in range(len(premises))]], premises
        return self._make_gate_step(circuit, rule)

    def _make_case_split(self, circuit, rule):
        """A fact whose first case is absurd, and whose second case is the conclusion."""
        if rule == "split":
            F = self.draw_row(circuit)
            step, premise = [rule, F], [">", *serialize_row(checker.negate_row(circuit.parse_row(F)))]
            conclusion = list(premise)
        else:
            N = self.draw_row(circuit, "integer" if "integer" in circuit.kinds else "real")
            step = [rule, N, self.draw_number(-1, 0, 3)]
            first, second = (
                checker.combine_rows((checker.ONE, circuit.parse_row(N)), (checker.MINUS_ONE, {0: number}))
                for number in (
                    circuit.parse_number(step[2]),
                    checker.add_numbers(circuit.parse_number(step[2]), checker.ONE),
                )
            )
            premise, conclusion = [">", *serialize_row(first)], [">=", *serialize_row(second)]
        return [premise], [conclusion], [step, ["absurd", [1, 0, 1, 1, 1]], ["close", [[1, 1, 1]]]]

    def add_fact(self):
        circuit, rule = self.build_checker(), self.rng.choice(RULES[:-2])
        if rule in ("split", "cut"):
            premises, conclusions, steps = self._make_case_split(circuit, rule)
        else:
            (step, premises), conclusions = self._make_step(circuit, rule), []
            with suppress(checker.Rejected):  # the step stays, and the kernel must refuse it too
                derived = circuit.apply_step(step, circuit.parse_constraints(premises))
                conclusions = [[relation, *serialize_row(row)] for relation, row in derived]
            steps = [step, ["close", [[1, len(premises) + i, 1] for i in range(len(conclusions))]]]
        self.proof.append({"name": rule, "if": premises, "then": conclusions, "steps": steps})
        self.touched.append(self.proof[-1])

    # Changes that mostly break it

    def mutate_value(self, value):
        rng = self.rng
        if rng.random() < 0.1:
            return json.loads(json.dumps(rng.choice(INVALID_VALUES)))
        if type(value) is int:
            return self.draw_number(value + 1, value - 1, -value, 0, 2 * value, str(value))
        if value in RULES:
            return rng.choice(RULES)
        if value in ("=", ">=", ">"):
            return rng.choice(["=", ">=", ">", "<="])
        if type(value) is str:
            return value.replace(*rng.choice([("p_", "w_"), ("w_", "p_"), ("+", "-"), ("1", "0")]), 1)
        if type(value) is list and value:
            i, j = rng.randrange(len(value)), rng.randrange(len(value))
            swapped = [value[{i: j, j: i}.get(k, k)] for k in range(len(value))]
            return rng.choice([value[:i] + value[i + 1 :], value[:-2], value + [value[i]], swapped])
        if type(value) is dict:
            return rng.choice([{**value, "name": 0}, dict(list(value.items())[1:])])
        return 0

    def corrupt_entry(self):
        near = self.touched and self.rng.random() < 0.7
        roots = [(self.data, key) for key in ("proof", "gates", "counterexample") if key in self.data]
        found = (
            list(iter_slots(self.touched[-1]))
            if near
            else [p for _, k in roots for p in iter_slots(self.data[k])]
        )
        container, key = self.rng.choice(found if found and self.rng.random() < 0.95 else roots)
        container[key] = self.mutate_value(container[key])

    def perturb_rational(self, part):
        """Perturb one rational under the key `part`, which is "network" or "counterexample"."""
        found = [(c, k) for c, k in iter_slots(self.data.get(part)) if type(c) is list and type(c[k]) is str]
        container, key = self.rng.choice(found)
        step = self.rng.choice([0, 1, -1]) * self.rng.choice([1, Fraction(1, 64), Fraction(1, 10**30)])
        container[key] = str(checker.read_rational(container[key]) + step)


def mutate_certificate(data, plain, rng):
    """Return a mutated copy of the valid certificate `data`."""
    mutation = Mutation(data, plain, rng)
    preserving = [
        mutation.rescale_reason,
        mutation.pad_reason,
        mutation.stringify_reason,
        mutation.split_equality_reason,
        mutation.repeat_fact,
        mutation.add_redundant_split,
        mutation.add_gate,
    ]
    changes = (
        rng.choices(preserving + [mutation.add_fact] * 10, k=rng.randint(0, 3)) if mutation.proof else []
    )
    if data.get("counterexample") and rng.random() < 0.7:
        changes.append(lambda: mutation.perturb_rational("counterexample"))
    if rng.random() < 0.05:
        changes.append(lambda: mutation.perturb_rational("network"))
    for change in changes:
        with suppress(IndexError, checker.Rejected):  # nothing to choose from, or an earlier change broke it
            change()
    if mutation.data == data or rng.random() < 0.4:
        mutation.corrupt_entry()
    return mutation.data
