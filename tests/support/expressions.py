"""Seeded random expressions in relu, abs, max, min, step and floor, as two equivalent texts and for z3."""

import random
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import z3


class RandomExpression(NamedTuple):
    """An expression. `reordered_text` permutes and reassociates the arguments of each max and min."""

    text: str
    reordered_text: str
    z3: object


UNARY_FUNCTIONS = {
    "relu": lambda a: z3.If(a > 0, a, 0),
    "abs": lambda a: z3.If(a > 0, a, -a),
    "step": lambda a: z3.If(a >= 0, z3.RealVal(1), 0),
    "floor": lambda a: z3.ToReal(z3.ToInt(a)),
}


def nest_randomly(rng, name, terms):
    terms = rng.sample(terms, len(terms))
    while len(terms) > 1:
        i = rng.randrange(len(terms) - 1)
        terms[i : i + 2] = [f"{name}({terms[i]}, {terms[i + 1]})"]
    return terms[0]


def _generate_sum(rng, parts):
    factors = [Fraction(rng.choice([-3, -2, -1, 1, 1, 2]), rng.choice([1, 1, 2])) for _ in parts]
    terms, shift = list(zip(factors, parts, strict=True)), rng.randint(-1, 1)
    text, other = ("(" + "".join(f"({c})*{part[i]} + " for c, part in terms) + f"({shift}))" for i in (0, 1))
    return RandomExpression(text, other, z3.Sum([z3.RealVal(str(c)) * part.z3 for c, part in terms]) + shift)


def _generate_subexpression(rng, depth, inputs, max_terms):
    if not depth:
        names = [f"x{i + 1}" for i in rng.sample(range(inputs), rng.randint(1, min(2, inputs)))]
        return _generate_sum(rng, [RandomExpression(name, name, z3.Real(name)) for name in names])
    name = rng.choice([*UNARY_FUNCTIONS, "max", "min", "max", "min", "sum", "sum"])
    count = 1 if name in UNARY_FUNCTIONS else rng.randint(2, 3 if name == "sum" else max_terms)
    depths = [depth - 1] + [rng.randrange(depth) for _ in range(count - 1)]
    parts = [_generate_subexpression(rng, below, inputs, max_terms) for below in depths]
    if name == "sum":
        return _generate_sum(rng, parts)
    texts, others, values = map(list, zip(*parts, strict=True))
    if name in UNARY_FUNCTIONS:
        return RandomExpression(
            f"{name}({texts[0]})", f"{name}({others[0]})", UNARY_FUNCTIONS[name](values[0])
        )
    value = reduce(lambda a, b: z3.If(a > b if name == "max" else a < b, a, b), values)
    return RandomExpression(f"{name}({', '.join(texts)})", nest_randomly(rng, name, others), value)


def generate_expression(seed, depth, inputs=3, max_terms=5):
    """Return a random expression in which each max and min has at most `max_terms` arguments."""
    return _generate_subexpression(random.Random(seed), depth, inputs, max_terms)
