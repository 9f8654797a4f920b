"""A family's formula at given parameters, in the language of claims."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.evaluation import FamilyEvaluator, IndexTuple, Valuation
from exactnets.trusted.vcgen.symbols import make_number

# The term that stands for each entry of a value. A scalar has the one index tuple ().
type ValueTerms = Mapping[str, Mapping[IndexTuple, Node]]


@dataclass(frozen=True)
class _Specializer:
    valuation: Valuation
    terms: ValueTerms
    evaluator: FamilyEvaluator = field(default_factory=FamilyEvaluator)

    def _is_constant(self, node: Node) -> bool:
        return self.terms.keys().isdisjoint(tree.collect_free_names(node))

    def specialize_term(self, node: Node) -> Node:
        if self._is_constant(node):
            return make_number(self.evaluator.evaluate_term(node, self.valuation))
        match node:
            case tree.Name(name):
                return self.terms[name][()]
            case tree.Subscript(name):
                return self.evaluator.compile_entry(node)(self.valuation, self.terms[name])
            case tree.Reduction(operator):
                indices = self.evaluator.iterate_indices([node], self.valuation)
                bodies = tuple(
                    replace(self, valuation=inner).specialize_term(node.body) for _, inner in indices
                )
                if operator in ("max", "min"):
                    return tree.Call(operator, bodies)
                return (
                    tree.Sum((make_number(0), *bodies))
                    if operator == "sum"
                    else tree.Product((make_number(1), *bodies))
                )
            case tree.Tuple((value, condition)):
                return tree.Tuple((self.specialize_term(value), self.specialize_formula(condition)))
        return tree.map_children(node, self.specialize_term)

    def specialize_formula(self, node: Node) -> Node:
        """Connectives short-circuit, since later operands may be undefined."""
        if self._is_constant(node):
            return tree.Boolean(self.evaluator.evaluate_formula(node, self.valuation))
        match node:
            case tree.Comparison():
                return tree.map_children(node, self.specialize_term)
            case tree.Implication(condition, consequence):
                return self.specialize_formula(tree.Or((tree.Not(condition), consequence)))
            case tree.ForAll():
                indices = self.evaluator.iterate_indices([node], self.valuation)
                bodies = [
                    replace(self, valuation=inner).specialize_formula(node.body) for _, inner in indices
                ]
                return tree.And(tuple(bodies)) if bodies else tree.Boolean(True)
            case tree.And(operands) | tree.Or(operands):
                specialized: list[Node] = []
                for operand in operands:
                    specialized.append(self.specialize_formula(operand))
                    if specialized[-1] == tree.Boolean(isinstance(node, tree.Or)):
                        break
                return type(node)(tuple(specialized))
        return tree.map_children(node, self.specialize_formula)


def specialize_formula(formula: Node, valuation: Valuation, terms: ValueTerms) -> Node:
    """Return `formula` with the names in `terms` replaced, its ranges written out, and all else evaluated."""
    return _Specializer(valuation, terms).specialize_formula(formula)
