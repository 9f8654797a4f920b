"""Sampled states of one loop head, on which terms and formulas are evaluated column by column."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add, and_, eq, ge, gt, le, lt, mul, ne, or_
from random import Random

from flint import fmpq

from exactnets.prover.families.interpreter import BudgetedEvaluator
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.evaluation import IndexTuple, Rational, Valuation

INDEX_BUDGET = 200_000  # of one column

_COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "!=": ne}

# A set of states: bit n stands for the state n.
type StateMask = int


class TotalArray(dict[IndexTuple, Rational]):
    """An entry out of range is arbitrary, as it is in a verification condition."""

    def __init__(self, entries: Mapping[IndexTuple, Rational], random: Random) -> None:
        super().__init__(entries)
        self._random = random

    def __missing__(self, key: IndexTuple) -> Rational:
        return self.setdefault(key, self._random.randint(-999, 999))


class StateTable:
    def __init__(self, states: Sequence[Valuation]) -> None:
        self._random, self._evaluator = Random(0), BudgetedEvaluator()
        self.states: list[Valuation] = [
            {name: TotalArray(z, self._random) if isinstance(z, Mapping) else z for name, z in state.items()}
            for state in states
        ]
        self.full_mask = (1 << len(states)) - 1
        self._columns: dict[Node, list[fmpq]] = {}
        self._masks: dict[Node, StateMask] = {}

    def _reset_budget(self) -> None:
        self._evaluator.remaining_indices, self._evaluator.index_count = INDEX_BUDGET, 0

    def _evaluate_leaf(self, term: Node) -> list[fmpq]:
        """Where `term` is undefined, its value is arbitrary."""
        self._reset_budget()
        evaluate, column = self._evaluator.compile_term(term), []
        for state in self.states:
            try:
                value = evaluate(state)
            except BadInput:
                value = self._random.randint(-999, 999)
            column.append(fmpq(value.numerator, value.denominator))
        return column

    def evaluate_term(self, term: Node) -> list[fmpq]:
        """Return the value of `term` in each state."""
        if (column := self._columns.get(term)) is not None:
            return column
        match term:
            case tree.Sum(operands) | tree.Product(operands) if operands:
                operator = add if isinstance(term, tree.Sum) else mul
                column = reduce(
                    lambda a, b: list(map(operator, a, b, strict=True)), map(self.evaluate_term, operands)
                )
            case tree.Negation(operand):
                column = [-value for value in self.evaluate_term(operand)]
            case tree.Call("relu", (operand,)):
                column = [value if value > 0 else fmpq() for value in self.evaluate_term(operand)]
            case _:
                column = self._evaluate_leaf(term)
        return self._columns.setdefault(term, column)

    def evaluate_formula(self, formula: Node) -> StateMask:
        """Return the states in which `formula` holds."""
        if (mask := self._masks.get(formula)) is not None:
            return mask
        match formula:
            case tree.Comparison(operator, left, right):
                truths = map(
                    _COMPARISONS[operator], self.evaluate_term(left), self.evaluate_term(right), strict=True
                )
                mask = _pack_bits(list(truths))
            case tree.And(operands):
                mask = reduce(and_, map(self.evaluate_formula, operands), self.full_mask)
            case tree.Or(operands):
                mask = reduce(or_, map(self.evaluate_formula, operands), 0)
            case tree.Not(operand):
                mask = self.full_mask ^ self.evaluate_formula(operand)
            case tree.Implication(condition, consequence):
                mask = self.evaluate_formula(tree.Or((tree.Not(condition), consequence)))
            case _:
                self._reset_budget()
                try:
                    mask = _pack_bits(list(map(self._evaluator.compile_formula(formula), self.states)))
                except BadInput:
                    mask = 0
        return self._masks.setdefault(formula, mask)


def _pack_bits(truths: Sequence[bool]) -> StateMask:
    return int("0" + "".join(["1" if truth else "0" for truth in reversed(truths)]), 2)
