"""The data of a refutation: inequalities, the rules that eliminate a variable, and refuted cubes."""

from typing import NamedTuple

from exactnets.prover.lra.simplex import eliminate_variable
from exactnets.trusted.kernel.circuit import Circuit
from exactnets.trusted.kernel.forms import Constraint, Row, make_primitive, scale_row


class CubeLiteral:
    """`row > 0` if `is_strict`, and otherwise `row >= 0`. Literals are interned, and compare by identity.

    `violations` has a bit for each sample that violates it, as of the samples' `version`.
    """

    __slots__ = ("is_strict", "row", "version", "violations")

    def __init__(self, row: Row, is_strict: bool) -> None:
        self.row, self.is_strict = row, is_strict
        self.version, self.violations = -1, 0

    def to_constraint(self) -> Constraint:
        return Constraint(self.row, ">" if self.is_strict else ">=")


class LiteralSource(NamedTuple):
    """A case's literal is the parent's at `parent_index`, combined with the case's row at `row_index`.

    If `row_index` is None, the parent's literal is unchanged. If `parent_index` is None, it is the row
    itself.
    """

    parent_index: int | None
    row_index: int | None


class FarkasLeaf(NamedTuple):
    """Multipliers that refute a cube over inputs, by index of literal and by key of bound."""

    literal_multipliers: dict[int, int]
    bound_multipliers: dict[int, int]


class BoundWeakening(NamedTuple):
    """One case, whose literal is the cube's single literal plus multiples of bounds and a constant."""

    scale: int
    bound_multipliers: dict[int, int]


class ReluRelaxation(NamedTuple):
    """One case, whose rows are y >= 0 and y >= z. It is exact if no literal increases with the gate y."""

    variable: int


class ReluSplit(NamedTuple):
    """The cases z >= 0 and z < 0. The rows of each are that inequality, and the gate's value."""

    variable: int


class ChainRelaxation(NamedTuple):
    """One case, whose `rows` say that the last gate of a chain of maxima is at least each operand."""

    variable: int
    rows: list[Row]


class IntegerSplit(NamedTuple):
    """A case for each of an integer input's `values`. The rows of each are its lower and its upper bound."""

    variable: int
    values: range


type EliminationRule = ReluRelaxation | ReluSplit | ChainRelaxation | IntegerSplit


class RefutedCube:
    """`literals` are contradictory by `rule`.

    Each case has its refuted cube, and that cube's literals' sources.
    """

    __slots__ = ("cases", "fact_index", "is_inlined", "literals", "rule")

    def __init__(
        self,
        literals: list[CubeLiteral],
        rule: EliminationRule | FarkasLeaf | BoundWeakening,
        cases: list[tuple[RefutedCube, list[LiteralSource]]],
    ) -> None:
        self.literals, self.rule, self.cases = literals, rule, cases
        self.fact_index: int | None = None  # once it has been written as a lemma
        self.is_inlined = False  # whether it has been written inside another lemma

    def get_fact_index(self) -> int:
        if self.fact_index is None:
            raise LookupError("the cube has not been written as a lemma, so it has no fact_index")
        return self.fact_index


def list_case_rows(circuit: Circuit, rule: EliminationRule) -> list[list[Row]]:
    """Return the rows of each case of `rule`, exactly as the kernel appends them."""
    y, z = rule.variable, circuit.arguments[rule.variable]
    match rule:
        case ReluRelaxation():
            return [[{y: 1}, {**scale_row(z.row, -1), y: z.denominator}]]
        case ReluSplit():
            return [[z.row, {**z.row, y: -z.denominator}], [scale_row(z.row, -1), {y: 1}]]
        case ChainRelaxation():
            return [rule.rows]
        case IntegerSplit():
            return [[{y: 1, 0: -k}, {y: -1, 0: k}] if k else [{y: 1}, {y: -1}] for k in rule.values]


def substitute_row(row: Row, by: Row, variable: int) -> Row:
    """Return the primitive row that results from eliminating `variable` from `row` with the row `by`."""
    return make_primitive(eliminate_variable(row, by, variable))
