"""The types of terms and formulas: each name is in scope, with the right number of indices or arguments."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from exactnets.trusted.base.errors import suggest_name
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Name, Node, Subscript

from .affine_terms import list_branches
from .names import BUILTIN_ARITIES
from .program import IndexRange, Lambda, reject_node

type ValueRanks = Mapping[str, int]  # the number of indices of each value, which is 0 for a scalar


@dataclass(frozen=True)
class TypeEnvironment:
    """The names that an expression may read. `explanations` says why another name may not be read here."""

    ranks: ValueRanks
    function_arities: Mapping[str, int]
    explanations: Mapping[str, str]
    allows_real_quantifiers: bool = False

    def extend(self, ranks: ValueRanks) -> TypeEnvironment:
        return replace(self, ranks={**self.ranks, **ranks})

    def add_scalars(self, names: Iterable[str]) -> TypeEnvironment:
        return self.extend(dict.fromkeys(names, 0))

    def check_reference(self, node: Name | Subscript, ranks: ValueRanks) -> None:
        if node.name not in ranks:
            fallback = f"has no value here; {suggest_name(node.name, self.ranks)}"
            reject_node(node, self.explanations.get(node.name, fallback))
        indices = tree.get_children(node)
        if len(indices) != ranks[node.name]:
            reject_node(node, f"has {len(indices)} indices, but {node.name} takes {ranks[node.name]}")
        self.check_terms(*indices)

    def check_terms(self, *nodes: Node) -> None:
        for node in nodes:
            match node:
                case Name() | Subscript():
                    self.check_reference(node, self.ranks)
                case tree.Call():
                    self._check_call(node)
                case tree.Reduction():
                    self.check_terms(node.low, node.high)
                    self.add_scalars([node.index]).check_terms(node.body)
                case tree.Number() | tree.Sum() | tree.Product():
                    self.check_terms(*tree.get_children(node))
                case tree.Negation() | tree.Reciprocal() | tree.Power():
                    self.check_terms(*tree.get_children(node))
                case _:
                    reject_node(node, "stands where a number is expected")

    def _check_call(self, node: tree.Call) -> None:
        arities = BUILTIN_ARITIES | {name: (arity, arity) for name, arity in self.function_arities.items()}
        if node.name not in arities:
            reject_node(node, f"is no function that a family may use; {suggest_name(node.name, arities)}")
        least, greatest = arities[node.name]
        if len(node.arguments) < least or (greatest is not None and len(node.arguments) > greatest):
            reject_node(node, f"has {len(node.arguments)} arguments, but {node.name} takes {least}")
        if node.name != "piecewise":
            self.check_terms(*node.arguments)
            return
        values, conditions = zip(*list_branches(node), strict=True)
        self.check_terms(*values)
        self.check_conditions(node, conditions)

    def check_conditions(self, piecewise: Node, conditions: Sequence[Node]) -> None:
        if conditions[-1] != tree.Boolean(True):
            reject_node(piecewise, "needs a last branch whose condition is true")
        self.check_formulas(*conditions)

    def check_formulas(self, *nodes: Node) -> None:
        for node in nodes:
            match node:
                case tree.Comparison():
                    self.check_terms(node.left, node.right)
                case tree.Boolean() | tree.And() | tree.Or() | tree.Not() | tree.Implication():
                    self.check_formulas(*tree.get_children(node))
                case tree.ForAll():
                    self.check_terms(node.low, node.high)
                    self.add_scalars([node.index]).check_formulas(node.body)
                case tree.ForAllReal() if self.allows_real_quantifiers:
                    self.add_scalars([node.name]).check_formulas(node.body)
                case tree.ForAllReal():
                    reject_node(node, "may stand only in a hypothesis or a proof; declare a real variable")
                case _:
                    reject_node(node, "stands where a comparison is expected")

    def check_ranges(self, ranges: Sequence[IndexRange]) -> TypeEnvironment:
        """Check the ends of `ranges`, which read none of their indices, and declare those indices."""
        for bounds in ranges:
            self.check_terms(bounds.low, bounds.high)
        return self.add_scalars(bounds.index for bounds in ranges)

    def check_lambda(self, function: Lambda) -> None:
        self.add_scalars(function.parameters).check_terms(function.body)
