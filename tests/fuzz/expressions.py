"""Generators of random claims, targets and polynomials, with boundary values and deep nesting."""

from tests.fuzz.mutators import NUMBERS, mutate_text

LINEAR = [
    *[
        "{} + {}",
        "{} - {}",
        "N*({})",
        "({})/N",
        "-({})",
        "abs({})",
        "relu({})",
        "max({}, {})",
        "Min({}, {}, {})",
    ],
    *["Piecewise(({}, C), ({}, True))", "Piecewise(({}, C))", "(N)^(N)"],
]
SMOOTH = [
    *LINEAR,
    *["({})*({})", "({})/({})", "({})^(N)", "({})^({})", "pi", "E"],
    *[f"{name}({{}})" for name in ("sqrt", "exp", "log", "sin", "cos", "tanh", "erf")],
]
OVER_TOKENS = [
    *SMOOTH,
    *["x[I]", "x1[I]", "x[I]", "t", "T", "sum(x[s]*({}), (s, I, I))", "sum({}, (s, 1, I))"],
    *["product({}, (r, I, I))", "max({}, (s, I, I))", "min(x[s], (s, 1, I))"],
]
_INDICES = ["t", "T", "1", "t - 1", "T + 1 - t", "s", "N", "t*N", "t/2", "x", "t^N"]
_KEYWORDS = [
    "x",
    "y",
    "x0",
    "x2",
    "x[1]",
    "and",
    "or",
    "not",
    "True",
    "max",
    "Piecewise",
    "Implies",
    "()",
    "sum",
]


class ExpressionGenerator:
    """In a template, {} is a term, N a number, C a condition and I the index of a token."""

    def __init__(self, rng, names, templates):
        self.rng, self.names, self.templates = rng, names, templates

    def generate_number(self):
        return self.rng.choice(NUMBERS[:10] if self.rng.random() < 0.85 else NUMBERS)

    def fill_template(self, template, depth):
        placeholders = {
            "@": lambda: self.generate_term(depth),
            "N": self.generate_number,
            "C": lambda: self.generate_condition(depth),
            "I": lambda: self.fill_template(self.rng.choice(_INDICES), 0),
        }
        return "".join(placeholders[c]() if c in placeholders else c for c in template.replace("{}", "@"))

    def generate_term(self, depth):
        if depth <= 0:
            return self.rng.choice(self.names) if self.rng.random() < 0.7 else self.generate_number()
        return self.fill_template(self.rng.choice(self.templates), depth - self.rng.randint(1, 2))

    def generate_condition(self, depth):
        if depth > 1 and self.rng.random() < 0.5:
            return self.fill_template(
                self.rng.choice(["(C) and (C)", "(C) | (C)", "not (C)", "implies(C, C)"]), depth - 1
            )
        left, relation = self.generate_term(depth), self.rng.choice(["<", "<=", ">", ">=", "==", "!="])
        return f"{left} {relation} {self.generate_term(0)}"

    def generate_nested_term(self):
        """Return one template, nested many times in its own first operand."""
        template = self.rng.choice([template for template in self.templates if "{}" in template])
        before, after = self.fill_template(template.replace("{}", "\0", 1), 0).split("\0")
        times = self.rng.choice([8, 25, 90, 190, 2000])
        return before[:200] * times + self.names[0] + after[:200] * times

    def _maybe_mutate(self, text):
        return mutate_text(text, self.rng, _KEYWORDS) if self.rng.random() < 0.25 else text

    def generate_target(self):
        return self._maybe_mutate(
            self.generate_nested_term() if self.rng.random() < 0.1 else self.generate_term(3)
        )

    def generate_claim(self):
        chance = self.rng.random()
        if chance < 0.05:
            joint = self.rng.choice([" and ", " or "])
            return joint.join(
                f"({self.generate_condition(2)})" for _ in range(self.rng.choice([10, 40, 300]))
            )
        return self._maybe_mutate(
            f"{self.generate_nested_term()} >= 0" if chance < 0.15 else self.generate_condition(2)
        )


def generate_polynomial(rng, old):
    """Return a replacement for `old`, which is a coefficient or a weight of a symbolic proof."""
    symbols = ["p_h", "w_i", "r_alpha", "r_beta", "p_delta", "r_c", "p_" + "a" * 41, "q_a"]

    def draw_terms():
        degree, count = rng.choice([(1, 2), (2, 3), (3, 5), (150, 3), (5000, 1), (4, 3000)])
        pool = rng.choice([rng.sample(symbols, 2), [f"p_{i}" for i in range(rng.choice([3, 2000]))]])
        magnitude = rng.choice([1, 1, 7, 10**30, 10**4000])
        terms = [
            "*".join(
                [f"{rng.choice([1, 1, -1, 0]) * magnitude:+}", *rng.choices(pool, k=rng.randint(0, degree))]
            )
            for _ in range(count if magnitude < 10**99 else 2)
        ]
        return "".join(terms)

    match rng.randrange(5):
        case 0:
            return mutate_text(str(old), rng, symbols)
        case 1:
            return f"({draw_terms()})/({draw_terms()})"
        case 2:
            return f"{old}+1*p_z-1*p_z"
    return draw_terms()
