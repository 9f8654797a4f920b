"""A certificate's facts and steps, in the format of checker/Rules.lean.

Lean stores the known constraints newest first, so positions count from the end, and lists are reversed.
"""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import cast

from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.base.strict_json import Json
from exactnets.trusted.kernel.forms import AffineForm, Constraint, Row, add_multiple
from exactnets.trusted.kernel.rules import RULES, CheckerState, Sequent, read_number, read_row

from .circuit import MergedCircuit, format_constraint_data, format_list_data, format_row_data

UNIT_FACTOR = Fraction(1)
CHUNK_LENGTH = 20_000  # characters of proofs that the kernel checks at a time, which bounds its memory


def _as_list(data: Json) -> Sequence[Json]:
    """Cast `data` to a list. The kernel has already validated the proof's structure."""
    return cast(Sequence[Json], data)


def format_fact_data(circuit: MergedCircuit, fact: Sequent) -> str:
    return " ".join(
        format_list_data(format_constraint_data(circuit.translate_constraint(c)) for c in reversed(side))
        for side in fact
    )


def format_linear_reason(
    scale: Fraction | int, combination: Iterable[tuple[int, Fraction | int]], known_count: int
) -> str:
    """Return a `Reason.linear` with integer multipliers, for a case with `known_count` known constraints."""
    entries = [(position, multiplier) for position, multiplier in combination if multiplier]
    common = lcm(scale.denominator, *(multiplier.denominator for _, multiplier in entries))
    pairs = (
        f"{known_count - 1 - position} {format_rational(multiplier * common)}"
        for position, multiplier in entries
    )
    return f"linear {format_rational(scale * common)} {format_list_data(pairs)}"


class _LeanStepTranslator:
    """Replays a proof with the kernel. Lean's row at each position is the kernel's, scaled by `factors`."""

    def __init__(self, circuit: MergedCircuit, facts: Sequence[Sequent], number: int) -> None:
        self.circuit, self.case = circuit, CheckerState(circuit.original, facts, number)
        self.factors = [UNIT_FACTOR] * len(self.case.known)

    def _read_number(self, value: Json) -> int:
        return int(read_number(self.circuit.original, value))

    def _read_row(self, data: Json) -> Row:
        return self.circuit.translate_row(read_row(self.circuit.original, data))

    def _get_known_form(self, position: int) -> AffineForm:
        return AffineForm(self.circuit.translate_row(self.case.known[position][0]))

    def _read_combination(self, entries: Sequence[Json]) -> list[tuple[int, int]]:
        numbers = list(map(self._read_number, entries))
        return list(zip(numbers[::2], numbers[1::2], strict=True))

    def _format_reason(self, data: Json, factor: Fraction = UNIT_FACTOR) -> str:
        reason = _as_list(data)
        if isinstance(reason[0], list):
            return f"both {self._format_reason(reason[0], factor)} {self._format_reason(reason[1], factor)}"
        combination = [(i, m / self.factors[i]) for i, m in self._read_combination(reason[1:])]
        return format_linear_reason(self._read_number(reason[0]) / factor, combination, len(self.factors))

    def _format_reasons(self, reasons: Json) -> str:
        return format_list_data(map(self._format_reason, reversed(_as_list(reasons))))

    def _format_gate_step(self, rule: str, y: int, rest: Sequence[Json]) -> tuple[str, list[Fraction]]:
        factor, numbers = self.circuit.get_denominator_ratio(y), 3 if rule == "chord" else 0
        words = [format_rational(self._read_number(value)) for value in rest[:numbers]]
        words += [self._format_reason(reason, factor) for reason in rest[numbers:]]
        new_factors = {
            "off": [],
            "one": [],
            "zero": [],
            "relu": [UNIT_FACTOR, factor],
            "floor": [factor, factor],
        }
        return " ".join([f"step {rule} {self.circuit.translate_variable(y)}", *words]), new_factors.get(
            rule, [factor]
        )

    def _format_sum_step(self, entries: Sequence[Json]) -> str:
        total: Row = {}
        for position, multiplier in self._read_combination(entries):
            add_multiple(total, multiplier, self.case.known[position][0])
        result = self.circuit.translate_constraint(Constraint(*self.case.known[-1]))
        reason = self._format_reason([gcd(*total.values()) or 1, *entries])
        return f"step sum {format_constraint_data(result)} {reason}"

    def _format_step(self, step: Sequence[Json]) -> tuple[str, list[Fraction]]:
        """Return the step's data, and the scale factors of its new constraints, unless all are 1."""
        last = len(self.factors) - 1
        match step:
            case ["product", int(i), int(j)]:
                self.circuit.add_product(self._get_known_form(i), self._get_known_form(j))
                return f"step product {last - i} {last - j}", [self.factors[i] * self.factors[j]]
            case ["times", int(i), g]:
                self.circuit.add_product(self._get_known_form(i), AffineForm(self._read_row(g)))
                return f"step times {last - i} {format_row_data(self._read_row(g))}", [self.factors[i]]
            case ["square", g]:
                self.circuit.add_product(AffineForm(self._read_row(g)), AffineForm(self._read_row(g)))
                return f"step square {format_row_data(self._read_row(g))}", []
            case ["sum", combination]:
                return self._format_sum_step(_as_list(combination)), []
            case ["use", fact, reasons]:
                return f"step use {fact} {self._format_reasons(reasons)}", []
            case ["split", f]:
                return f"split {format_row_data(self._read_row(f))}", []
            case ["cut", n, k]:
                return f"cut {format_row_data(self._read_row(n))} {format_rational(self._read_number(k))}", []
            case ["close", reasons]:
                return f"close {self._format_reasons(reasons)}", []
            case ["absurd", reason]:
                return f"absurd {self._format_reason(reason)}", []
        return self._format_gate_step(str(step[0]), self._read_number(step[1]), step[2:])

    def translate_step(self, step: Sequence[Json]) -> str:
        RULES[str(step[0])](self.case, *step[1:])
        words, new_factors = self._format_step(step)
        if step[0] in ("close", "absurd"):  # the last constraint now opens a second case
            del self.factors[len(self.case.known) - 1 :]
        self.factors += new_factors or [UNIT_FACTOR] * (len(self.case.known) - len(self.factors))
        return words


def format_proof_data(circuit: MergedCircuit, facts: Sequence[Sequent], number: int, steps: Json) -> str:
    """Return the `Proof` data for `steps`, with one step on each line."""
    return "\n".join(
        map(_LeanStepTranslator(circuit, facts, number).translate_step, map(_as_list, _as_list(steps)))
    )


def format_proved_facts(
    circuit: MergedCircuit, facts: Sequence[Sequent], entries: Sequence[Mapping[str, Json]], has_floor: bool
) -> list[str]:
    """Return the declarations `circuit`, `facts` and `proved`. `entries` hold the steps of `facts`."""
    theorems, chunk, previous = [], [], "Proved.none"
    for count, entry in enumerate(entries, 1):
        chunk.append(format_proof_data(circuit, facts, count - 1, entry["steps"]))
        if sum(map(len, chunk)) > CHUNK_LENGTH or count == len(entries):
            proofs = "\n\n".join(chunk)
            theorems.append(
                f"theorem proved_{count} : Proved circuit facts {count} :=\n"
                f'  Proved.more {previous} (data% "[\n{proofs} ]") (by decide +kernel)'
            )
            chunk, previous = [], f"proved_{count}"
    sequents = "\n".join(format_fact_data(circuit, fact) for fact in facts or [Sequent([], [])])
    return [
        f'noncomputable def circuit : Circuit := data% "{circuit.format_data(has_floor)}"',
        f'noncomputable def facts : Lean.RArray Fact := data% "[\n{sequents} ]"',
        *theorems,
        f"theorem proved : Proved circuit facts {len(facts)} := {previous}",
    ]
