"""Prove a loose goal on a box by one pass of interval arithmetic, with a proof linear in the weights."""

from math import lcm
from typing import NamedTuple

from exactnets.prover.circuits.input_box import INPUT_KINDS, InputBox
from exactnets.prover.proof.steps import (
    AbsurdStep,
    CloseStep,
    Explanation,
    LinearStep,
    OffStep,
    OneStep,
    OnStep,
    ProofSteps,
    ReluStep,
    SplitStep,
    ZeroStep,
)
from exactnets.trusted.kernel.circuit import Circuit, GateKind
from exactnets.trusted.kernel.forms import Row
from exactnets.trusted.kernel.rules import Sequent

from .protocol import SolverContext, TacticRun

GRID_SCALE = 2**32  # a gate's bounds are multiples of its reciprocal, which keeps the multipliers short
MAX_BOUND_BITS = 256  # a longer bound has diverged
TERMS_PER_WORK_UNIT = 50

type BoundKey = tuple[int, int]  # a variable, and 1 for its lower bound or -1 for its upper bound


class _LinearBound(NamedTuple):
    """Under the key (v, sign), the constraint `sign * slope * v + constant >= 0`, with `slope` > 0."""

    slope: int
    constant: int


def _list_operand_bounds(row: Row, sign: int) -> list[BoundKey]:
    """Return the bounds that the minimum of `sign * row` depends on."""
    return [(variable, sign if c > 0 else -sign) for variable, c in row.items() if variable]


class _IntervalProof:
    """The bounds of a goal's variables, and the steps that derive the needed ones."""

    def __init__(self, circuit: Circuit, goal: Sequent, box: InputBox) -> None:
        self.circuit, self.positions, self.known_count = (
            circuit,
            dict(box.premise_indices),
            len(goal.premises),
        )
        self.bounds: dict[BoundKey, _LinearBound] = {}
        self.negated: set[BoundKey] = set()  # bounds that are the negative of an equality premise
        self.steps: ProofSteps = []
        for (variable, sign), index in box.premise_indices.items():
            row = goal.premises[index].row
            orientation = 1 if sign * row[variable] > 0 else -1
            self.bounds[variable, sign] = _LinearBound(abs(row[variable]), orientation * row.get(0, 0))
            if orientation < 0:
                self.negated.add((variable, sign))

    def minimize_row(self, row: Row, sign: int) -> tuple[int, int]:
        """Return a lower bound on `sign * row`, as a numerator and a denominator."""
        terms = [(abs(row[key[0]]), self.bounds[key]) for key in _list_operand_bounds(row, sign)]
        scale = lcm(*{bound.slope for _, bound in terms})
        return sign * scale * row.get(0, 0) - sum([c * (scale // a) * b for c, (a, b) in terms]), scale

    def explain_minimum(self, row: Row, sign: int) -> tuple[int, list[int]]:
        """Return a scale, and the combination of bounds that is `scale * sign * row` up to a constant."""
        keys, combination = _list_operand_bounds(row, sign), list[int]()
        scale = lcm(*{self.bounds[key].slope for key in keys})
        for key in keys:
            multiplier = abs(row[key[0]]) * (scale // self.bounds[key].slope)
            combination += self.positions[key], -multiplier if key in self.negated else multiplier
        return scale, combination

    def bound_gate(self, gate: int, sign: int) -> None:
        """Compute one bound of `gate`. It is strict, except for the lower bound 0 of a ReLU."""
        z = self.circuit.arguments[gate]
        numerator, denominator = self.minimize_row(z.row, sign)
        constant = 1 - numerator * GRID_SCALE // (denominator * z.denominator)
        if self.circuit.kinds[gate] is GateKind.RELU:
            constant = min(constant, 0) if sign > 0 else max(constant, 1)
        elif self.circuit.kinds[gate] is GateKind.STEP:
            constant = 1 if sign > 0 else GRID_SCALE + 1
        self.bounds[gate, sign] = _LinearBound(GRID_SCALE, constant)

    def derive_bound(self, gate: int, sign: int) -> None:
        """Append steps that make one bound of `gate` known, by refuting its negation."""
        constant, z, first = self.bounds[gate, sign].constant, self.circuit.arguments[gate], self.known_count
        self.positions[gate, sign] = first
        is_relu = self.circuit.kinds[gate] is GateKind.RELU
        if is_relu and sign > 0 and not constant:
            self.steps.append(ReluStep(gate))
            self.bounds[gate, sign], self.known_count = _LinearBound(1, 0), first + 2
            return
        scale, combination = self.explain_minimum(z.row, sign)
        combination[1::2] = [GRID_SCALE * multiplier for multiplier in combination[1::2]]

        def refute_with(position: int, multiplier: int) -> AbsurdStep:
            """Close the case, given the relation of the gate to its argument at `position`."""
            terms = [first, scale * z.denominator, position, multiplier * scale * GRID_SCALE]
            return AbsurdStep([1, *terms, *combination])

        self.steps.append(SplitStep({gate: -sign * GRID_SCALE} | ({0: -constant} if constant else {})))
        if self.circuit.kinds[gate] is GateKind.STEP:
            absurd = AbsurdStep([1, first, 1, first + 2, sign * GRID_SCALE])
            self.steps += [SplitStep(z.row), OneStep(gate, [1, first + 1, 1]), absurd]
            self.steps += [ZeroStep(gate, [1, first + 1, 1]), absurd]
        elif not is_relu:
            self.steps += [LinearStep(gate), refute_with(first + 1, -sign)]
        elif sign > 0:
            self.steps += [ReluStep(gate), refute_with(first + 2, 1)]
        else:
            self.steps += [SplitStep(z.row), OnStep(gate, [1, first + 1, 1]), refute_with(first + 2, 1)]
            self.steps += [
                OffStep(gate, [1, first + 1, 1]),
                AbsurdStep([1, first, 1, first + 2, -GRID_SCALE]),
            ]
        self.known_count += 1


def prove_by_interval_bounds(context: SolverContext, goal: Sequent) -> TacticRun:
    """Prove the inequalities of a piecewise-linear `goal` from the bounds that its premises put on inputs."""
    circuit, variables = context.circuit, context.get_profile(goal).variables
    box, gates = InputBox(circuit, goal.premises), []
    for variable in filter(None, variables):
        if circuit.kinds[variable] in (GateKind.RELU, GateKind.STEP, GateKind.LINEAR):
            gates.append(variable)
        elif circuit.kinds[variable] not in INPUT_KINDS or not box.has_finite_bounds([variable]):
            return None
    if any(relation == "=" for _, relation in goal.conclusions):
        return None

    needed = {key for row, _ in goal.conclusions for key in _list_operand_bounds(row, 1)}
    for gate in reversed(gates):
        for sign in (1, -1):
            if (gate, sign) in needed:
                needed.update(_list_operand_bounds(circuit.arguments[gate].row, sign))
    keys = [(gate, sign) for gate in gates for sign in (1, -1) if (gate, sign) in needed]
    proof = _IntervalProof(circuit, goal, box)
    for key in keys:
        proof.bound_gate(*key)
        if proof.bounds[key].constant.bit_length() > MAX_BOUND_BITS:
            return None
        yield len(circuit.arguments[key[0]].row) / TERMS_PER_WORK_UNIT
    if any(proof.minimize_row(row, 1)[0] < (relation == ">") for row, relation in goal.conclusions):
        return None

    for key in keys:
        proof.derive_bound(*key)
    explanations: list[Explanation] = []
    for row, _ in goal.conclusions:
        scale, combination = proof.explain_minimum(row, 1)
        explanations.append([scale, *combination])
    return [*proof.steps, CloseStep(explanations)]
