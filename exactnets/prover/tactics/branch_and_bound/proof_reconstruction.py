"""Turn floating-point bounds into exact Farkas explanations, by back-substitution in integers.

Each multiplier is rounded down. The residue on a ReLU is then non-negative, so y >= 0 absorbs it, and the box
absorbs all that reaches the inputs. Only a negative coefficient needs an upper bound on a ReLU, by its phase
or its chord. That lemma is derived on first use, in the subproblem where its bounds were found.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm

import numpy as np

from exactnets.prover.proof.steps import LinearStep, ProofSteps, ReluStep
from exactnets.trusted.kernel.forms import FALSE, Row, scale_row

from .float_model import FloatModel, GateLayer
from .lp_relaxation import RelaxationSolution
from .references import BoxFaces, ConstraintReference, DeferredChord, DeferredExplanation, DeferredPhase
from .subproblem import BoundOrigin, Subproblem

MIN_MULTIPLIER_BITS = 44  # in the largest multiplier of a layer
SLOPE_BITS = 24


class ReconstructionError(Exception):
    """Exact arithmetic does not confirm a floating-point bound."""


@lru_cache(maxsize=2**16)
def _to_common_denominator(low: float, high: float) -> tuple[int, int, int]:
    """Return the numerators of `low` and `high`, and their common denominator."""
    denominator = max(Fraction(low).denominator, Fraction(high).denominator)
    return int(Fraction(low) * denominator), int(Fraction(high) * denominator), denominator


def assert_gate_axioms(
    model: FloatModel, steps: ProofSteps, constraint_count: int
) -> tuple[dict[int, list[ConstraintReference]], int]:
    """Append each gate's `relu` or `linear` step. Return their constraints by gate, and the new count."""
    axioms = {}
    for layer in model.layers:
        for gate in layer.gates.tolist():
            steps.append(ReluStep(gate) if layer.is_relu else LinearStep(gate))
            # Only the positions are read, so FALSE stands in for the constraints.
            axioms[gate] = [
                ConstraintReference(FALSE, constraint_count + i) for i in range(1 + layer.is_relu)
            ]
            constraint_count += len(axioms[gate])
    return axioms, constraint_count


class _BackSubstitution:
    """Maintains that `scale` * goal = sum of `multipliers` * `references`, plus `residue`."""

    def __init__(
        self,
        reconstructor: ProofReconstructor,
        subproblem: Subproblem,
        goal: Row,
        source: BoundOrigin | RelaxationSolution,
    ) -> None:
        self.reconstructor, self.subproblem = reconstructor, subproblem
        self.slopes = dict(zip(source.neurons.tolist(), source.slopes.tolist(), strict=True))
        self.scale = 1
        self.references: list[ConstraintReference] = []
        self.multipliers: list[int] = []
        self.residue = np.zeros(subproblem.model.size, dtype=object)
        self.residue[list(goal)] = np.array(list(goal.values()), dtype=object)

    def _multiply_by(self, factor: int) -> None:
        if factor != 1:
            self.residue *= factor
            self.scale *= factor
            self.multipliers = [multiplier * factor for multiplier in self.multipliers]

    def _add_term(self, reference: ConstraintReference, multiplier: int) -> None:
        self.references.append(reference)
        self.multipliers.append(multiplier)

    def subtract_constraint(self, reference: ConstraintReference, multiplier: int) -> None:
        """Move `multiplier` times a constraint from the residue into the combination."""
        if multiplier:
            self._add_term(reference, multiplier)
            for variable, c in reference.constraint.row.items():
                self.residue[variable] -= multiplier * c

    def _eliminate_linear_gates(self, layer: GateLayer) -> list[int]:
        """Eliminate the gates of `layer`, and return the multiple of each argument that replaces them."""
        pairs = zip(self.residue[layer.gates].tolist(), layer.denominators, strict=True)
        self._multiply_by(lcm(*[denominator // gcd(c, denominator) for c, denominator in pairs]))
        factors = [c // d for c, d in zip(self.residue[layer.gates], layer.denominators, strict=True)]
        for gate, factor in zip(layer.gates.tolist(), factors, strict=True):
            if factor:
                self._add_term(self.reconstructor.axioms[gate][0], -factor)
        return factors

    def _eliminate_relus(self, layer: GateLayer) -> list[int]:
        """The counterpart of `_eliminate_linear_gates` for a layer of ReLUs."""
        subproblem, reconstructor, gates = self.subproblem, self.reconstructor, layer.gates.tolist()
        lows, highs = subproblem.bounds[:, layer.gates].tolist()
        chords, max_divisor = {}, 1
        coefficients = self.residue[layer.gates].tolist()
        for gate, c, divisor, low, high in zip(
            gates, coefficients, layer.denominators, lows, highs, strict=True
        ):
            if c < 0 and low < 0 < high:
                a, b, d = chords[gate] = _to_common_denominator(low, high)
                divisor *= (b - a) * d
            if c and high > 0 and divisor > max_divisor:
                max_divisor = divisor
        missing_bits = (
            MIN_MULTIPLIER_BITS + max_divisor.bit_length() - max(map(abs, coefficients)).bit_length()
        )
        if missing_bits > 0:
            self._multiply_by(1 << missing_bits)
        add_term, factors, coefficients = self._add_term, [], self.residue[layer.gates].tolist()
        for gate, c, divisor, low, high in zip(
            gates, coefficients, layer.denominators, lows, highs, strict=True
        ):
            factor = 0
            if c > 0:  # y >= z
                slope = 1 if low >= 0 else self.slopes.get(gate, 0) if high > 0 else 0
                if factor := (c * int(slope * 2**SLOPE_BITS) >> SLOPE_BITS) // divisor:
                    add_term(reconstructor.axioms[gate][1], factor)
                    c -= factor * divisor
            elif gate in chords:
                a, b, d = chords[gate]
                factor, c = divmod(c, (b - a) * d * divisor)
                add_term(reconstructor.get_upper_bound(subproblem, gate), -factor)
                self.residue[0] -= factor * a * b * divisor
                factor *= b * d
            elif c and high <= 0:  # y = 0
                add_term(reconstructor.get_upper_bound(subproblem, gate), c)
                c = 0
            elif c:  # y = z
                factor, c = divmod(c, divisor)
                add_term(reconstructor.get_upper_bound(subproblem, gate), -factor)
            if c:  # y >= 0
                add_term(reconstructor.axioms[gate][0], c)
            factors.append(factor)
        return factors

    def _eliminate_inputs(self) -> None:
        is_shared = self.subproblem is self.reconstructor.shared_root
        box = self.reconstructor.box if is_shared else self.subproblem.box
        inputs = enumerate(self.subproblem.model.inputs)
        faces = [(v, box[self.residue[v] < 0][i].reference) for i, v in inputs if self.residue[v]]
        pairs = [(self.residue[v], face.constraint.row[v]) for v, face in faces]
        self._multiply_by(
            lcm(*[face_coefficient // gcd(c, face_coefficient) for c, face_coefficient in pairs])
        )
        for v, face in faces:
            self.subtract_constraint(face, self.residue[v] // face.constraint.row[v])

    def explain_goal(self, strict: bool) -> DeferredExplanation:
        """Return why the goal is non-negative, or positive if `strict`.

        Raise `ReconstructionError` if not.
        """
        for layer in reversed(self.subproblem.model.layers):
            if self.residue[layer.gates].any():
                eliminate = self._eliminate_relus if layer.is_relu else self._eliminate_linear_gates
                factors = np.array(eliminate(layer), dtype=object)
                if len(used := np.flatnonzero(factors)):
                    self.residue[layer.sources] += factors[used] @ layer.numerators[used]
        self._eliminate_inputs()
        is_strict = self.residue[0] > 0 or any(r.constraint.relation == ">" for r in self.references)
        if self.residue[0] < 0 or (strict and not is_strict):
            raise ReconstructionError
        return DeferredExplanation(self.scale, self.references, self.multipliers)


class ProofReconstructor:
    """`axioms[y]` has the constraints that the rule `relu` or `linear` gave for gate y.

    The upper bounds of `shared_root`, if it is set, are not derived but taken from `shared_bounds`. Its box
    has its positions in another lemma, so this goal's `box` is used in its place.
    """

    def __init__(self, axioms: Mapping[int, Sequence[ConstraintReference]], box: BoxFaces) -> None:
        self.axioms, self.box = axioms, box
        self.shared_root: Subproblem | None = None
        self.shared_bounds: dict[int, ConstraintReference] = {}

    def _explain_bound(self, origin: BoundOrigin, goal: Row) -> DeferredExplanation:
        if origin.split is not None:
            return DeferredExplanation(1, [origin.split], [1])
        return _BackSubstitution(self, origin.subproblem, goal, origin).explain_goal(strict=False)

    def get_upper_bound(self, subproblem: Subproblem, gate: int) -> ConstraintReference:
        """Return the upper bound of the ReLU `gate` in `subproblem`, which is derived on first use."""
        lower, upper = subproblem.origins[:, gate]
        is_off, is_on = subproblem.bounds[1, gate] <= 0, subproblem.bounds[0, gate] >= 0
        origin = (
            upper if is_off else lower if is_on or lower.subproblem.depth > upper.subproblem.depth else upper
        )
        owner: Subproblem = origin.subproblem
        if owner is self.shared_root:
            return self.shared_bounds[gate]
        if gate not in owner.lemmas:
            z = subproblem.model.circuit.arguments[gate]
            step: DeferredPhase | DeferredChord
            if is_off:
                step = DeferredPhase(gate, False, self._explain_bound(upper, scale_row(z.row, -1)))
            elif is_on:
                step = DeferredPhase(gate, True, self._explain_bound(lower, z.row))
            else:
                bounds = low, high, denominator = _to_common_denominator(*subproblem.bounds[:, gate].tolist())
                above_low, below_high = scale_row(z.row, denominator), scale_row(z.row, -denominator)
                above_low[0] = above_low.get(0, 0) - low * z.denominator
                below_high[0] = below_high.get(0, 0) + high * z.denominator
                step = DeferredChord(
                    gate,
                    bounds,
                    self._explain_bound(lower, above_low),
                    self._explain_bound(upper, below_high),
                )
            # Only the position and the relation, which is not strict, are read.
            owner.lemmas[gate] = ConstraintReference(FALSE), step
        return owner.lemmas[gate][0]

    def refute_subproblem(
        self,
        subproblem: Subproblem,
        weights: Mapping[ConstraintReference, Fraction],
        solution: RelaxationSolution,
    ) -> DeferredExplanation:
        """Return why `subproblem` is infeasible, from constraint `weights` and the solution's slopes."""
        substitution = _BackSubstitution(self, subproblem, {}, solution)
        denominator = lcm(*[weight.denominator for weight in weights.values()])
        for reference, weight in weights.items():
            substitution.subtract_constraint(reference, int(weight * denominator))
        return substitution.explain_goal(strict=True)
