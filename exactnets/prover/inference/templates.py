"""The terms, guards and predicates that a family's text suggests for the invariants of one loop."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations_with_replacement, product

from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Comparison, Name, Node, collect_free_names, substitute_names
from exactnets.trusted.vcgen.affine_terms import ACTIVATIONS
from exactnets.trusted.vcgen.program import Family, IndexRange, collect_assigned_names
from exactnets.trusted.vcgen.symbols import TRUE, add_offset, apply_lambda, conjoin_formulas, make_number

from .equalities import Monomial
from .loop_heads import LoopHead
from .rewriting import (
    ONE,
    ZERO,
    count_nodes,
    join_linear,
    replace_subtree,
    simplify_sums,
    solve_for_name,
    split_linear,
    substitute_values,
)

MAX_TERM_NODES = 60
MAX_SIGN_NODES = 20  # of a term whose sign is a guard
MAX_STATIC_GUARDS = 60  # so that the signs of neurons are not crowded out
MAX_TERMS = 90
MAX_FACTORS = 12  # from which products are formed
MAX_SCALES = 8


def _split_claim(formula: Node, guards: tuple[Node, ...] = ()) -> Iterator[tuple[Node, Node]]:
    """Yield (guard, consequence) pairs whose implications together are `formula`."""
    match formula:
        case tree.And(operands):
            for operand in operands:
                yield from _split_claim(operand, guards)
        case tree.Implication(condition, consequence) | tree.Or((tree.Not(condition), consequence)):
            yield from _split_claim(consequence, (*guards, *tree.split_conjuncts(condition)))
        case _:
            yield conjoin_formulas(guards), formula


def _iterate_subnodes[T](nodes: Iterable[Node], node_type: type[T]) -> Iterator[T]:
    return (part for node in nodes for part in tree.iterate_nodes(node) if isinstance(part, node_type))


def _is_term(node: Node) -> bool:
    """Return whether `node` is a term that is no sum and no numeric multiple of another term."""
    if isinstance(node, tree.Product):
        return split_linear(node) == {node: 1}
    return isinstance(node, Name | tree.Subscript | tree.Call | tree.Power | tree.Reduction)


def _compare_with_zero(term: Node) -> Iterator[Comparison]:
    """Yield the four comparisons of `term` with 0, with the negative summands moved to the right side."""
    combination = split_linear(term)
    left = join_linear({z: c for z, c in combination.items() if c > 0})
    right = join_linear({z: -c for z, c in combination.items() if c < 0})
    yield from (Comparison(operator, left, right) for operator in (">=", "<=", "<", ">"))


class InvariantTemplates:
    """Templates for `head`. With `ranges`, they are about the entries of the state's arrays in those ranges.

    `targets` are the terms that read the state, and that an equality is solved for.
    """

    def __init__(
        self, family: Family, head: LoopHead, targets: Sequence[Node], ranges: Sequence[IndexRange] = ()
    ) -> None:
        self.family, self.head, self.targets, self.ranges = family, head, targets, ranges
        self.index = Name(head.range.index)
        self.entry_indices = [Name(bounds.index) for bounds in ranges]
        self.state_names = {value.name for value in head.state}
        self.declarations = [d for d in family.parameters + family.variables if not d.arguments]
        self.readable_names = {self.index.name, *self.state_names, *head.constants}
        self.readable_names |= {d.name for d in self.declarations} | {bounds.index for bounds in ranges}
        self.integer_variables = [Name(d.name) for d in family.variables if d.is_integer and not d.ranges]

    def reads_state(self, node: Node) -> bool:
        return not self.state_names.isdisjoint(collect_free_names(node))

    def _select_readable(self, nodes: Iterable[Node], max_nodes: int = MAX_TERM_NODES) -> list[Node]:
        """Return the distinct `nodes` that an invariant may contain, simplified."""
        readable = (n for n in dict.fromkeys(nodes) if set() < collect_free_names(n) <= self.readable_names)
        simplified = dict.fromkeys(map(simplify_sums, readable))
        return [node for node in simplified if count_nodes(node) <= max_nodes]

    def _replace_bound(self, node: Node) -> Node:
        """Return `node` as it would be if the loop ended at the current index."""
        high = self.head.range.high
        for name in sorted(collect_free_names(high)):
            if len(collect_free_names(high)) == 1 and (solution := solve_for_name(high, self.index, name)):
                return substitute_names(node, {name: solution[0]})
        return replace_subtree(node, high, self.index)

    def _iterate_variants(self, nodes: Iterable[Node]) -> Iterator[Node]:
        """Yield each of `nodes`, and it with the index for the loop's bound or for an integer variable."""
        for node in nodes:
            yield from (self._replace_bound(node), node)
            yield from (substitute_names(node, {k.name: self.index}) for k in self.integer_variables)

    def _open_quantifier(self, formula: Node) -> Node:
        """Return the body of a quantified `formula` at the entry's indices, or at the loop's index."""
        indices = [self.index] * bool(self.family.token_range) + self.entry_indices
        for index in indices:
            if isinstance(formula, tree.ForAll):
                formula = substitute_names(formula.body, {formula.index: index})
        return formula

    @cached_property
    def claim_parts(self) -> list[tuple[Node, Node]]:
        """The claims as (guard, consequence), with the outputs computed from the state, or equal to it."""
        substitutions, suffixes = [self.head.outputs], self.family.run_suffixes
        for output, value in product(self.family.outputs, self.head.state):
            if (
                len(output.ranges) == len(value.ranges)
                and value.name.endswith(suffixes[0])
                and self.head.outputs
            ):
                stem, entries = (
                    value.name.removesuffix(suffixes[0]),
                    {v.name: v.entry for v in self.head.state},
                )
                substitutions.append(
                    {**self.head.outputs, **{output.name + s: entries[stem + s] for s in suffixes}}
                )
        parts: list[tuple[Node, Node]] = []
        for outputs, claim in product(
            substitutions[: 2 if len(self.family.outputs) > 1 else 5], self.family.claims.values()
        ):
            for conjunct in tree.split_conjuncts(substitute_values(claim, outputs)):
                parts += _split_claim(self._open_quantifier(conjunct))
        return list(dict.fromkeys(parts))

    @cached_property
    def body_terms(self) -> list[Node]:
        """The terms of the body, for the latest iteration and for the next one."""
        terms = list(self.head.body_terms)
        for value in self.head.state if self.ranges else ():
            renaming: dict[str, Node] = {
                r.index: j for r, j in zip(value.ranges, self.entry_indices, strict=False)
            }
            terms += [substitute_names(term, renaming) for term in self.head.body_terms]
        next_index = {self.index.name: add_offset(self.index, 1)}
        return list(dict.fromkeys([*terms, *(substitute_names(term, next_index) for term in terms)]))

    @cached_property
    def specification(self) -> list[Node]:
        """The variants of the claims and the suppositions."""
        claims = [node for part in self.claim_parts for node in reversed(part)]
        return list(dict.fromkeys(self._iterate_variants([*claims, *self.family.suppositions])))

    @cached_property
    def neuron_signs(self) -> list[Comparison]:
        """Comparisons with 0 of the neurons' arguments, and of the sums in them, that read the state."""
        calls = [call for call in _iterate_subnodes(self.body_terms, tree.Call) if call.name in ACTIVATIONS]
        arguments = [call.arguments[0] for call in calls]
        terms = self._select_readable([*arguments, *_iterate_subnodes(arguments, tree.Sum)], MAX_SIGN_NODES)
        linear = (
            z for z in terms if not any(c.name in ACTIVATIONS for c in _iterate_subnodes([z], tree.Call))
        )
        return [sign for term in linear if self.reads_state(term) for sign in _compare_with_zero(term)]

    def _iterate_skolemized_claims(self) -> Iterator[Node]:
        """Yield claims in which an integer variable has the greatest value that its guard allows."""
        for (guard, consequence), variable in product(self.claim_parts, self.integer_variables):
            for bound in _iterate_subnodes([guard], Comparison):
                solution = solve_for_name(bound.left, bound.right, variable.name)
                if solution is None or collect_free_names(solution[0]).isdisjoint(self.head.constants):
                    continue
                if bound.operator == ("<=" if solution[1] > 0 else ">="):
                    others = conjoin_formulas(part for part in tree.split_conjuncts(guard) if part != bound)
                    claim = consequence if others == TRUE else tree.Implication(others, consequence)
                    value = tree.Call("floor", (solution[0],))
                    yield self._replace_bound(substitute_names(claim, {variable.name: value}))

    def list_claim_predicates(self) -> list[Node]:
        """Return the variants of the claims' consequences that read the state."""
        variants = self._iterate_variants(consequence for _, consequence in self.claim_parts)
        predicates = self._select_readable(
            [*variants, *self._iterate_skolemized_claims()], 3 * MAX_TERM_NODES
        )
        return [predicate for predicate in predicates if self.reads_state(predicate)]

    def list_guards(self) -> list[Node]:
        """Return formulas under which an invariant may hold, from the most preferred to the least."""
        subscripts = (
            index
            for entry in _iterate_subnodes(self.head.body_terms, tree.Subscript)
            for index in entry.indices
        )
        positions = [
            z
            for z in self._select_readable([self.index, *subscripts])
            if self.index.name in collect_free_names(z)
        ]
        orderings: list[Node] = [
            Comparison(operator, variable, position)
            for variable in self.integer_variables + self.entry_indices
            for position in positions[:3]
            for operator in ("<=", ">", "<", ">=")
        ]
        claim_guards = self._select_readable(guard for guard, _ in self.claim_parts)
        partial_guards = self._select_readable(map(self._replace_bound, claim_guards))
        disjuncts = [part for guard in claim_guards if isinstance(guard, tree.Or) for part in guard.operands]
        comparisons = self._select_readable(
            _iterate_subnodes(self._iterate_variants([*claim_guards, *self.family.suppositions]), Comparison)
        )
        signs = [
            Comparison(operator, comparison.left, comparison.right)
            for comparison in _iterate_subnodes(comparisons, Comparison)
            if self.index.name in collect_free_names(comparison)
            for operator in ("<=", ">=", "<", ">")
        ]
        low = self.head.range.low
        phases = [Comparison(">=", self.index, low), Comparison("<", self.index, low)]
        conjunctions = [conjoin_formulas(pair) for pair in product(claim_guards, orderings)]
        guards = [*orderings, *disjuncts, *claim_guards, *partial_guards, *phases, *conjunctions]
        return [TRUE, *guards[:MAX_STATIC_GUARDS], *signs, *self.neuron_signs]

    @cached_property
    def scales(self) -> list[Node]:
        """Powers of the index and reciprocals, by which the other terms may be multiplied."""
        nodes = [*self.head.body_terms, *self.specification]
        bases = [
            p.base
            for p in _iterate_subnodes(nodes, tree.Power)
            if self.index.name in collect_free_names(p.exponent)
        ]
        for term in _iterate_subnodes(self.head.body_terms, tree.Product):
            for summand, coefficient in split_linear(term).items():
                if self.reads_state(summand):
                    bases.append(make_number(max(abs(coefficient), 1 / abs(coefficient))))
                    bases += [z for z in term.operands if isinstance(z, Name) and not self.reads_state(z)]
        powers: list[Node] = []
        for base in dict.fromkeys(bases):
            if base not in (ONE, self.index):
                power = tree.Power(base, self.index)
                powers += [power, tree.Reciprocal(power)] if isinstance(base, tree.Number) else [power]
        divisors = (
            reciprocal.operand for reciprocal in _iterate_subnodes(self.head.body_terms, tree.Reciprocal)
        )
        factors = (
            z for divisor in divisors for z in split_linear(divisor) if len(split_linear(divisor)) == 1
        )
        return self._select_readable([*powers, *map(tree.Reciprocal, factors)])[:MAX_SCALES]

    def _list_plain_terms(self) -> list[Node]:
        """Return the index, the scalars, and the entries of arrays near the indices."""
        ranks = {name: len(ranges) for name, ranges in self.head.constants.items()}
        inputs = [d.name for d in self.family.list_run_inputs() if d.name in ranks]
        ranks = {name: ranks[name] for name in inputs} | {d.name: d.arity for d in self.declarations} | ranks
        positions: list[tuple[Node, ...]] = [(), tuple(self.entry_indices), (self.index,)]
        for j in self.entry_indices[:1]:
            positions += [
                (self.index, j),
                (tree.Sum((j, self.index)),),
                (tree.Sum((j, tree.Negation(self.index))),),
            ]
        entries = (
            tree.Subscript(name, indices) if indices else Name(name)
            for indices in positions
            for name, rank in ranks.items()
            if rank == len(indices)
        )
        return list(dict.fromkeys([self.index, *self.entry_indices, *entries]))

    @cached_property
    def terms(self) -> list[Node]:
        """The terms that a target is compared with, from the most preferred to the least."""
        sides = [z for c in _iterate_subnodes(self.specification, Comparison) for z in (c.left, c.right)]
        subterms = [z for node in [*self.specification, *self.body_terms] for z in tree.iterate_nodes(node)]
        found = self._select_readable([*self._list_plain_terms(), *filter(_is_term, subterms), *self.scales])
        found = sorted((z for z in found if not self.reads_state(z)), key=count_nodes)
        compound = [z for z in self._select_readable(sides) if not self.reads_state(z) and z not in found]
        return (found[:MAX_TERMS] + compound)[: MAX_TERMS + MAX_FACTORS]

    def iterate_bases(self) -> Iterator[list[Monomial]]:
        """Yield lists of monomials in whose span a target may lie, from the simplest to the richest."""
        claim_calls = _iterate_subnodes((consequence for _, consequence in self.claim_parts), tree.Call)
        neurons = [z for z in self._select_readable(claim_calls, 4) if self.reads_state(z)]
        yield [(), *((term,) for term in self.terms + neurons)]
        body_nodes = {z for term in self.head.body_terms for z in tree.iterate_nodes(term)}
        names = {declaration.name for declaration in self.family.list_run_inputs()}
        names |= {d.name for d in self.family.parameters if d.is_integer and not d.ranges} | {
            self.index.name,
            *self.head.outer_indices,
        }
        atoms = (term for term in self.terms if isinstance(term, Name | tree.Subscript))
        factors: list[Node] = [atom for atom in atoms if atom in body_nodes or atom.name in names]
        targets = self.targets[: MAX_FACTORS // 2]
        factors = [*factors[: MAX_FACTORS - len(targets)], *targets]
        linear: list[Monomial] = [(), *((factor,) for factor in factors)]
        quadratic = linear + list(combinations_with_replacement(factors, 2))
        for scale in self.scales:
            yield linear + [(scale, *monomial) for monomial in linear]
        powers = [(tree.Power(self.index, make_number(degree)),) for degree in (2, 3, 4)]
        yield quadratic + [power + monomial for power in powers for monomial in linear]
        for scale in self.scales:
            yield quadratic + [(scale, *monomial) for monomial in quadratic]

    def list_bounds(self) -> list[Node]:
        """Return the terms that may bound a target from above or from below."""
        numbers = _iterate_subnodes(self.specification, tree.Number)
        return list(dict.fromkeys([ZERO, ONE, tree.Negation(ONE), *numbers, *self.terms, *self.targets]))


def list_scalar_targets(family: Family, head: LoopHead) -> list[Node]:
    """Return the scalars of the state, and each array's reduction by the operators that the claims use."""
    operators = dict.fromkeys(r.operator for r in _iterate_subnodes(family.claims.values(), tree.Reduction))
    targets = [value.entry.body for value in head.state if not value.ranges]
    for value, operator in product(head.state, operators):
        if len(value.ranges) == 1:
            index, low, high = choose_index_names(family, head)[0], value.ranges[0].low, value.ranges[0].high
            targets.append(
                tree.Reduction(operator, index, low, high, apply_lambda(value.entry, [Name(index)]))
            )
    return targets


def iterate_pooled_entries(family: Family, head: LoopHead) -> Iterator[tuple[tuple[IndexRange, ...], Node]]:
    """For an array that shrinks, yield an input's range and the entry that input j is pooled into.

    That entry is the last one that the array would have if the input had the length j.
    """
    index = choose_index_names(family, head)[0]
    for value, declaration in product(head.state, family.inputs):
        if len(value.ranges) == len(declaration.ranges) == 1:
            high, bounds = value.ranges[0].high, declaration.ranges[0]
            position = replace_subtree(high, bounds.high, Name(index))
            if position != high and head.range.index in collect_free_names(high):
                yield (IndexRange(index, bounds.low, bounds.high),), apply_lambda(value.entry, [position])


def choose_index_names(family: Family, head: LoopHead) -> list[str]:
    """Return names that an invariant of `head` can bind, because they mean nothing else in `family`."""
    declared = {d.name for d in family.parameters + family.variables + family.inputs} | {
        *family.abbreviations
    }
    used = declared | {head.range.index, *head.constants, *collect_assigned_names(family.body)}
    return [name for name in ("j", "l", "p", *(f"j{number}" for number in range(1, 30))) if name not in used]
