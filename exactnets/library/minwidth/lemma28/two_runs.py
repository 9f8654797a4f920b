"""The outline that compares two runs of the accumulator cell.

If two states are close, their last digits are equal, and the states one token earlier were close too. So
digits are removed by induction until one word, or both, is empty.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Cut, Hint, LemmaReference, Relax
from exactnets.trusted.base.validators import parse_vector
from exactnets.trusted.kernel.forms import FALSE, ZERO, AffineForm, Constraint, between, equate_all
from exactnets.trusted.networks.recurrent import BidirectionalCell, RecurrentNetwork


class AccumulatorRun(NamedTuple):
    """One direction of one run. Entry t describes the state after t tokens, in the order in which they are
    read.
    """

    digits: list[AffineForm]
    h: list[AffineForm]
    range_facts: list[LemmaReference]
    shift_facts: list[LemmaReference]


class AccumulatorFacts:
    """The facts about two runs of h[t] = relu(factor * h[t-1] + unit * digit[t]), for digits in 1 ..

    1/factor - 1.
    """

    def __init__(
        self, outline: Outline, direction: str, digits_valid: Constraint, factor: Fraction, unit: Fraction
    ) -> None:
        self.outline = outline
        self.direction = direction
        self.digits_valid = digits_valid
        self.factor = factor
        self.unit = unit
        self.runs: list[AccumulatorRun] = []
        self._equality_facts: dict[tuple[int, int], LemmaReference] = {}

    def add_run(
        self,
        digits: Sequence[AffineForm],
        states: Sequence[AffineForm],
        digit_bounds: Sequence[LemmaReference],
    ) -> None:
        """Prove that each of `states` satisfies the recurrence without the ReLU, and bound it."""
        outline, factor, unit = self.outline, self.factor, self.unit
        premises = [self.digits_valid]
        start = outline.fact("the start", [], [], [])
        run = AccumulatorRun([ZERO, *digits], [ZERO, *states], [start], [start])
        for t, (n, h) in enumerate(zip(digits, states, strict=True), 1):
            label = f"{self.direction} token {t} of run {len(self.runs) + 1}"
            known = [digit_bounds[t - 1], run.range_facts[-1]]
            recurrence = [h.equals(run.h[t - 1] * factor + n * unit)]
            shift_fact = outline.fact("shift", premises, recurrence, [known, h], label)
            run.shift_facts.append(shift_fact)
            bounds = between(unit, h, unit * (1 - factor**t) / factor)
            run.range_facts.append(
                outline.fact("the state's range", premises, bounds, [known, shift_fact], label)
            )
        self.runs.append(run)

    def prove_equal_words(self, t: int, s: int) -> LemmaReference:
        """Prove that the states after t and s <= t tokens encode one word, if they differ by under a unit.

        The unit is that of the least significant digit after t tokens.
        """
        if (t, s) not in self._equality_facts:
            a, b = self.runs
            difference = a.h[t] - b.h[s]
            least_unit = self.unit * self.factor ** (t - 1)
            premises = [self.digits_valid, difference < least_unit, difference > -least_unit]
            conclusions = [FALSE]
            if s == t:
                conclusions = equate_all([difference, *a.digits[1 : t + 1]], [0, *b.digits[1 : t + 1]])
            hints: list[Hint] = [a.range_facts[t]]
            if s:
                # If the last digits differ, the ranges of the previous states give a contradiction.
                ranges = [a.range_facts[t - 1], b.range_facts[s - 1]]
                induction = [self.prove_equal_words(t - 1, s - 1)] if t > 1 else []
                digit_difference = a.digits[t] - b.digits[s]
                trichotomy = Cut(digit_difference, -1, ranges, Cut(digit_difference, 0, induction, ranges))
                hints = [a.shift_facts[t], b.shift_facts[s], trichotomy]
            label = f"{self.direction} tokens {t} and {s}"
            self._equality_facts[t, s] = self.outline.fact("peel", premises, conclusions, hints, label)
        return self._equality_facts[t, s]


def _prove_digit_bounds(
    outline: Outline, words: Sequence[Sequence[AffineForm]], low: Fraction, high: Fraction
) -> list[LemmaReference]:
    """Return, for each token, the fact that the statement's premise puts its two digits in [low, high]."""
    T = len(words[0])
    excess = [ZERO] + [outline[f"stray[{t}]"] for t in range(1, T + 1)]
    definitions: list[Hint] = [[]]
    for gate in excess[1:]:
        definitions.append([gate, Relax(AffineForm(dict.fromkeys(outline.collect_local_gates(gate), 1)))])
    nonnegative_facts: list[LemmaReference] = []
    for t in range(T):
        nonnegative_facts.append(
            outline.fact(
                "stray", [], [excess[t] >= 0], [nonnegative_facts[-1:], definitions[t]], f"token {t}"
            )
        )
    no_excess_facts: list[LemmaReference] = []
    digit_bounds: list[LemmaReference] = []
    for t in range(T, 0, -1):
        bounds = [constraint for word in words for constraint in between(low, word[t - 1], high)]
        hints: Hint = [no_excess_facts[-1:], nonnegative_facts[t - 1], definitions[t]]
        digit_bounds.append(outline.fact("digits", [excess[T] <= 0], bounds, hints, f"token {t}"))
        no_excess_facts.append(
            outline.fact("none stray", [excess[T] <= 0], [excess[t - 1] <= 0], hints, f"token {t}")
        )
    return digit_bounds[::-1]


def get_shift_factors(network: RecurrentNetwork) -> list[Fraction] | None:
    """Return the recurrent weight of each direction, or None unless `network` has the shape that this outline
    assumes.
    """
    last = network.cells[-1]
    if last.size != 1 or any(cell.has_recurrence for cell in network.cells[:-1]):
        return None
    if isinstance(last, BidirectionalCell) and not (last.A.rows[0].row and last.B.rows[0].row):
        return None
    directions = [last.forward, last.backward] if isinstance(last, BidirectionalCell) else [last]
    factors = [
        direction.recurrent.weight[0][0] for direction in directions if direction.recurrent is not None
    ]
    return factors if len(factors) == len(directions) == (1 if network.kind == "rnn" else 2) else None


def prove_distinct_codes(outline: Outline, network: RecurrentNetwork, T: int) -> None:
    """Prove the claims "tokens t and s", if the statement has them and `network` has the expected shape."""
    factors = get_shift_factors(network)
    if factors is None or not outline.has_claim("tokens 1 and 1"):
        return
    digits = parse_vector(outline.problem.witness["digits"], "digits")
    units = parse_vector(outline.problem.witness["unit"], "unit")
    words = [[outline[f"{name}[{t}]"] for t in range(1, T + 1)] for name in "nm"]
    digit_bounds = _prove_digit_bounds(outline, words, min(digits), max(digits))
    digits_valid = outline[f"stray[{T}]"] <= 0
    directions = [
        AccumulatorFacts(outline, name, digits_valid, factor, unit)
        for name, factor, unit in zip(("forward", "backward"), factors, units, strict=False)
    ]
    forward = directions[0]
    backward = directions[1] if len(directions) > 1 else None

    runs = outline.problem.runs  # the encoder, and then T tokens of each word
    for word, traces in zip(words, (runs[1 : T + 1], runs[T + 1 :]), strict=True):
        for j, direction in enumerate(directions):
            # The cell's output reads the forward neuron first, and then any backward one.
            states = [AffineForm({sorted(trace.inputs[0].row)[j]: 1}) for trace in traces]
            order = 1 if direction is forward else -1
            direction.add_run(word[::order], states[::order], digit_bounds[::order])
    if backward is not None:
        for t in range(1, T + 1):  # fill the cache in this order, to keep the recursion shallow
            backward.prove_equal_words(t, t)

    for t in range(1, T + 1):
        for s in range(1, t + 1):
            hints: list[Hint] = [outline[f"y[{t}]"], outline[f"z[{s}]"]]
            if backward is not None:
                hints += [backward.runs[0].range_facts[T + 1 - t], backward.runs[1].range_facts[T + 1 - s]]
            hints.append(forward.prove_equal_words(t, s))
            if backward is not None and s == t:
                hints.append(backward.prove_equal_words(T + 1 - t, T + 1 - t))
            outline.claim(f"tokens {t} and {s}", hints)
