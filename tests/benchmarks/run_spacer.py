"""`python -m tests.benchmarks.run_spacer FILE` gives a family's conditions to z3's Spacer, as Horn clauses.

Each loop's invariant is an unknown relation over the index, the parameters, the inputs and the state. Spacer
has no theory of powers or sums, so the relation also takes, as ghost variables, the power of the index for
each base in the text and the prefix of each sum in the claims. Spacer refuses quantifiers in a rule, so those
are instantiated at each integer scalar and its two neighbours. Only the conditions of invariants and claims
are given.
"""

import sys
from dataclasses import replace
from functools import reduce
from operator import add, eq, ge, gt, le, lt, mul, ne
from pathlib import Path

import z3

from exactnets.prover.inference.loop_heads import list_loop_heads
from exactnets.prover.inference.rewriting import ONE, split_linear
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.conditions import ConditionKind
from exactnets.trusted.vcgen.generator import ConditionGenerator
from exactnets.trusted.vcgen.program import LoopStatement
from exactnets.trusted.vcgen.text_parser import parse_families

COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "=": eq, "!=": ne}
CLAUSE_KINDS = (ConditionKind.INITIATION, ConditionKind.CONSECUTION, ConditionKind.CLAIM)


def to_real(term):
    return z3.ToReal(term) if z3.is_int(term) else term


FUNCTIONS = {
    "relu": lambda z: z3.If(z >= 0, z, 0),
    "abs": lambda z: z3.If(z >= 0, z, -z),
    "step": lambda z: z3.If(z >= 0, 1, 0),
    "floor": lambda z: z3.ToInt(to_real(z)),
    "min": lambda a, b: z3.If(a <= b, a, b),
    "max": lambda a, b: z3.If(a >= b, a, b),
    "mod": lambda a, b: a % b,
    "div": lambda a, b: a / b,
}


def add_unknown_invariant(family):
    """Return `family` with a tuple of terms as its loop's invariant. An array stands as its entry 1."""
    (head,) = list_loop_heads(family)
    index = tree.Name(head.range.index)
    ranks = {d.name: d.arity for d in family.parameters + family.variables}
    ranks |= {name: len(ranges) for name, ranges in head.constants.items()}
    ranks |= {value.name: len(value.ranges) for value in head.state}
    terms = [tree.Subscript(name, (ONE,)) if rank else tree.Name(name) for name, rank in ranks.items()]
    for node in (
        node for root in (*head.body_terms, *family.claims.values()) for node in tree.iterate_nodes(root)
    ):
        if isinstance(node, tree.Power) and tree.collect_free_names(node.exponent):
            terms += [
                tree.Power(node.base, z)
                for z in (index, tree.Negation(index))[: 1 + isinstance(node.base, tree.Number)]
            ]
        elif isinstance(node, tree.Reduction):
            terms.append(replace(node, high=index))
    invariants = (tree.Tuple((index, *dict.fromkeys(terms))),)
    body = [replace(s, invariants=invariants) if isinstance(s, LoopStatement) else s for s in family.body]
    return replace(family, body=body)


class ClauseEncoder:
    """Translates the resolved nodes of one condition, and collects the clause's variables."""

    def __init__(self, symbols):
        self.symbols, self.variables, self.definitions = symbols, {}, []
        integers = [name for name, symbol in symbols.items() if symbol.is_integer and not symbol.arity]
        self.indices = [
            self.get_variable(name, z3.IntSort()) + offset for name in integers for offset in (-1, 0, 1)
        ]

    def get_variable(self, key, sort):
        return self.variables.setdefault(key, z3.Const(f"v{len(self.variables)}", sort))

    def encode_symbol(self, name, arguments):
        symbol = self.symbols[name]
        if symbol.definition:
            return self.encode_node(
                symbol.definition.body, dict(zip(symbol.definition.parameters, arguments, strict=True))
            )
        sort = z3.IntSort() if symbol.is_integer else z3.RealSort()
        if not arguments:
            return self.get_variable(name, sort)
        return self.get_variable(name, z3.ArraySort(z3.IntSort(), sort))[arguments[0]]

    def encode_argument(self, node):
        if not isinstance(node, tree.Subscript):
            is_integer = isinstance(node, tree.Name) and self.symbols[node.name].is_integer
            return self.encode_node(node, {}) if is_integer else to_real(self.encode_node(node, {}))
        if not self.symbols[node.name].definition:
            return self.encode_symbol(node.name, [z3.IntVal(0)]).arg(0)
        array = self.get_variable(node.name, z3.ArraySort(z3.IntSort(), z3.RealSort()))
        self.definitions += [array[j] == self.encode_symbol(node.name, [j]) for j in self.indices]
        return array

    def encode_power(self, base, exponent, bound):
        """The ghost variable is the power at the previous index, so that no clause divides by a variable."""
        value, summands = to_real(self.encode_node(base, bound)), split_linear(exponent)
        offset, factors = summands.pop(ONE, 0) + sum(summands.values()), [z3.RealVal(1)]
        if not tree.collect_free_names(exponent).isdisjoint(bound):
            return value ** to_real(self.encode_node(exponent, bound))
        factors += [self.get_variable((base, *summand), z3.RealSort()) for summand in summands.items()]
        return z3.simplify(z3.Product(factors + [value if offset > 0 else 1 / value] * abs(int(offset))))

    def encode_sum(self, node, bound):
        """The loop's index occurs as `i`, as `i - 1`, or as the empty prefix."""
        high = split_linear(node.high)
        offset = high.pop(ONE, 0)
        if not high:
            return z3.RealVal(0)
        (name,) = high
        total = self.get_variable((node.body, name), z3.RealSort())
        return (
            total - self.encode_node(node.body, bound | {node.index: self.encode_node(name, bound)})
            if offset
            else total
        )

    def encode_node(self, node, bound):
        match node:
            case tree.Number(value):
                return z3.IntVal(value.numerator) if value.denominator == 1 else z3.RealVal(str(value))
            case tree.Name(name) if name in bound:
                return bound[name]
            case tree.Power(base, exponent):
                return self.encode_power(base, exponent, bound)
            case tree.Reduction("sum"):
                return self.encode_sum(node, bound)
            case tree.Reciprocal(tree.Power(base, exponent)):
                return self.encode_power(base, tree.Negation(exponent), bound)
            case tree.ForAll(name, low, high, body):  # only in a hypothesis
                first, last = self.encode_node(low, bound), self.encode_node(high, bound)
                instances = ((j, self.encode_node(body, bound | {name: j})) for j in self.indices)
                return z3.And(
                    [z3.Implies(z3.And(first <= j, j <= last), instance) for j, instance in instances]
                )
            case tree.Tuple((index, *terms)):
                arguments = [self.encode_node(index, bound), *map(self.encode_argument, terms)]
                return z3.Function("invariant", *(z.sort() for z in arguments), z3.BoolSort())(*arguments)
        operands = [self.encode_node(child, bound) for child in tree.get_children(node)]
        match node:
            case tree.Name(name) | tree.Subscript(name):
                return self.encode_symbol(name, operands)
            case tree.Call(name):
                return FUNCTIONS[name](*operands)
            case tree.Sum() | tree.Product():
                return reduce(add if isinstance(node, tree.Sum) else mul, operands)
            case tree.Negation():
                return -operands[0]
            case tree.Reciprocal():
                return z3.simplify(1 / to_real(operands[0]))
            case tree.Comparison(operator):
                return COMPARISONS[operator](*operands)
        connectives = {tree.And: z3.And, tree.Or: z3.Or, tree.Not: z3.Not, tree.Implication: z3.Implies}
        return connectives[type(node)](*operands)


def encode_clause(condition):
    encoder = ClauseEncoder(condition.symbols)
    body = [encoder.encode_node(hypothesis.formula, {}) for hypothesis in condition.hypotheses]
    head = encoder.encode_node(condition.goal, {})
    if condition.kind is ConditionKind.CLAIM:
        body, head = [*body, z3.Not(head)], z3.BoolVal(False)
    return z3.ForAll(list(encoder.variables.values()), z3.Implies(z3.And(*body, *encoder.definitions), head))


def main():
    (family,) = parse_families(Path(sys.argv[1]).read_text(encoding="utf-8")).values()
    solver = z3.SolverFor("HORN")
    if any(declaration.ranges for declaration in family.parameters + family.inputs):
        solver.set("fp.spacer.ground_pobs", False, "fp.spacer.q3.use_qgen", True)  # quantified invariants
    for condition in ConditionGenerator(add_unknown_invariant(family)).generate_conditions():
        if condition.kind in CLAUSE_KINDS:
            solver.add(encode_clause(condition))
    # The clauses are satisfiable if an invariant exists. With ghost variables, the converse need not hold.
    answer = solver.check()
    print("proved" if answer == z3.sat else f"unknown: {answer} {solver.reason_unknown()[:200]}")


if __name__ == "__main__":
    main()
