"""Boolean formulas over the signs of step gates, and their clauses.

A literal is the variable g of a step gate, which says that its argument is not negative, or else -g.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from math import prod

from exactnets.exporters.lean.terms import LeanUnsupportedError

MAX_CLAUSES = 10_000  # of one formula


@dataclass(frozen=True)
class SignJunction:
    """A conjunction or a disjunction. With no operand it is true or false."""

    is_conjunction: bool
    operands: tuple[SignFormula, ...] = ()


type SignFormula = int | SignJunction
type SignClause = tuple[int, ...]


def join_formulas(is_conjunction: bool, operands: Iterable[SignFormula]) -> SignFormula:
    flattened: dict[SignFormula, None] = {}
    for operand in operands:
        if operand == SignJunction(not is_conjunction):
            return operand
        if isinstance(operand, SignJunction) and operand.is_conjunction == is_conjunction:
            flattened |= dict.fromkeys(operand.operands)
        else:
            flattened[operand] = None
    return next(iter(flattened)) if len(flattened) == 1 else SignJunction(is_conjunction, tuple(flattened))


def negate_formula(formula: SignFormula) -> SignFormula:
    if isinstance(formula, int):
        return -formula
    return SignJunction(not formula.is_conjunction, tuple(map(negate_formula, formula.operands)))


def list_clauses(formula: SignFormula) -> list[SignClause]:
    """Return the conjunctive normal form of `formula`, without tautologies."""
    if isinstance(formula, int):
        return [(formula,)]
    parts = [list_clauses(operand) for operand in formula.operands]
    if formula.is_conjunction:
        return list(dict.fromkeys(clause for part in parts for clause in part))
    if prod(map(len, parts)) > MAX_CLAUSES:
        raise LeanUnsupportedError(f"a formula has more than {MAX_CLAUSES} clauses")
    unions = ({literal for clause in choice for literal in clause} for choice in product(*parts))
    clauses = (tuple(sorted(union)) for union in unions if not any(-literal in union for literal in union))
    return list(dict.fromkeys(clauses))
