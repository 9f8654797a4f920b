"""Seeded random small networks and claims, each encoded both as text and for z3."""

import operator
import random
from fractions import Fraction
from typing import Any, NamedTuple

import z3

from exactnets import prove, verify
from tests.second.adapter import run_second_checker
from tests.support.dense import TINY, build_dense

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class DualEncoding(NamedTuple):
    text: str
    z3: Any


def encode_number(value):
    return DualEncoding(f"({value})", z3.RealVal(str(value)))


def encode_comparison(a, symbol, b):
    return DualEncoding(f"{a.text} {symbol} {b.text}", COMPARISONS[symbol](a.z3, b.z3))


def encode_connective(word, parts):
    text = f" {word} ".join(f"({part.text})" for part in parts)
    return DualEncoding(text, (z3.And if word == "and" else z3.Or)([part.z3 for part in parts]))


class RandomQuery:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        sizes = [
            rng.randint(1, 2),
            *(rng.randint(1, 3) for _ in range(rng.randint(1, 2))),
            rng.randint(1, 2),
        ]
        self.x = [DualEncoding(f"x{i + 1}", z3.Real(f"x{i + 1}")) for i in range(sizes[0])]
        slope = rng.choice([0, 0, 0, Fraction(1, 4)])
        layers, values = [], [x.z3 for x in self.x]
        for size in sizes[1:]:
            values = [z3.If(v >= 0, v, v * encode_number(slope).z3) for v in values] if layers else values
            weight, bias = (
                [[self.draw_coefficient() for _ in values] for _ in range(size)],
                [self.draw_coefficient() for _ in range(size)],
            )
            layers.append((weight, bias))
            values = [
                z3.Sum([encode_number(w).z3 * v for w, v in zip(row, values, strict=True)])
                + encode_number(b).z3
                for row, b in zip(weight, bias, strict=True)
            ]
        self.network = build_dense(
            *layers, activation={"name": "leaky_relu", "alpha": slope} if slope else "relu"
        )
        self.y = [DualEncoding(f"y{i + 1}", value) for i, value in enumerate(values)]
        self.assume, self.show = self.draw_tight_claim() if seed % 2 else self.draw_loose_claim()

    def draw_coefficient(self):
        return Fraction(self.rng.randint(-4, 4), self.rng.choice([1, 1, 2, 3]))

    def draw_box(self, strictness):
        sides = [(x, symbol, end) for x in self.x for symbol, end in ((">", -1), ("<", 2))]
        return encode_connective(
            "and",
            [
                encode_comparison(x, s + self.rng.choice(strictness), encode_number(end))
                for x, s, end in sides
            ],
        )

    def draw_term(self, depth):
        kind = self.rng.choice(["name", "sum", "max", "min", "abs", "piecewise"]) if depth else "name"
        if kind == "name":
            variable, factor, shift = (
                self.rng.choice(self.x + self.y),
                encode_number(self.draw_coefficient()),
                encode_number(self.draw_coefficient()),
            )
            return DualEncoding(
                f"({factor.text}*{variable.text} + {shift.text})", factor.z3 * variable.z3 + shift.z3
            )
        a, b = self.draw_term(depth - 1), self.draw_term(depth - 1)
        if kind == "sum":
            return DualEncoding(f"({a.text} - {b.text})", a.z3 - b.z3)
        if kind == "abs":
            return DualEncoding(f"abs({a.text})", z3.If(a.z3 < 0, -a.z3, a.z3))
        if kind == "piecewise":
            test = self.draw_formula(0)
            text = f"Piecewise(({a.text}, {test.text}), ({b.text}, True))"
            return DualEncoding(text, z3.If(test.z3, a.z3, b.z3))
        return DualEncoding(
            f"{kind}({a.text}, {b.text})", z3.If(a.z3 > b.z3 if kind == "max" else a.z3 < b.z3, a.z3, b.z3)
        )

    def draw_formula(self, depth):
        kind = self.rng.choice(["compare", "and", "or", "or", "not"]) if depth else "compare"
        if kind == "compare":
            return encode_comparison(
                self.draw_term(min(depth, 1)), self.rng.choice([*COMPARISONS]), self.draw_term(0)
            )
        if kind == "not":
            inner = self.draw_formula(depth - 1)
            return DualEncoding(f"not ({inner.text})", z3.Not(inner.z3))
        return encode_connective(kind, [self.draw_formula(depth - 1) for _ in range(self.rng.randint(2, 3))])

    def draw_loose_claim(self):
        assumptions = [self.draw_box(["", "="]), self.draw_formula(1), self.draw_formula(0)]
        return encode_connective(
            "and", self.rng.sample(assumptions, self.rng.randint(1, 3))
        ), self.draw_formula(2)

    def draw_tight_claim(self):
        """Return a claim whose bound is the exact maximum of a term on the closed box, or 10^-30 from it."""
        term, solver = self.draw_term(2), z3.Optimize()
        solver.add(self.draw_box(["="]).z3)
        solver.maximize(term.z3)
        assert solver.check() == z3.sat
        maximum = solver.model().eval(term.z3, model_completion=True).as_fraction()
        bound = encode_number(maximum + self.rng.choice([0, 0, 0, TINY, -TINY]))
        return self.draw_box(["=", "=", ""]), encode_comparison(term, self.rng.choice(["<", "<="]), bound)


def is_satisfiable(*formulas):
    solver = z3.Solver()
    solver.add(*formulas)
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


def cross_check_verdict(seed):
    """Return the verdict of `prove`, after asserting that z3 and both checkers agree with it."""
    query = RandomQuery(seed)
    result = prove(query.network, query.assume.text, query.show.text)
    violation = [query.assume.z3, z3.Not(query.show.z3)]
    assert result.verdict == ("refuted" if is_satisfiable(*violation) else "proved"), seed
    assert (
        verify(result.certificate).verdict
        == run_second_checker(result.certificate.data).verdict
        == result.verdict
    )
    if result:
        assert result.figures.get("vacuous", False) != is_satisfiable(query.assume.z3)
    else:
        point = zip(query.x, result.counterexample, strict=True)
        assert is_satisfiable(*violation, *[x.z3 == encode_number(value).z3 for x, value in point])
    return result.verdict
