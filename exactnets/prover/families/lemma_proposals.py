"""Lemmas that a condition may need and no single law gives: inductions, and termwise bounds on sums."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import permutations

from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm
from exactnets.trusted.syntax import tree
from exactnets.trusted.syntax.tree import Node
from exactnets.trusted.vcgen.encoder import Junction, Proposition, SignLiteral, list_forms
from exactnets.trusted.vcgen.laws import substitute_index
from exactnets.trusted.vcgen.symbols import add_offset, make_number

from .premise_set import PremiseSet
from .term_index import IndexedEncoder, get_operation, get_quantifier_body, get_reduction_body

_PREFIX = tree.Name("_prefix")


def _find_failing_part(premises: PremiseSet) -> Node:
    """Return the innermost consequent of the goal of `premises`, with a witness for each quantified index."""
    formula = premises.condition.goal
    while True:
        match formula:
            case tree.Implication(_, consequence):
                formula = consequence
            case tree.ForAll() if quantifiers := premises.cache.encode_formula(formula).quantifiers:
                formula = substitute_index(
                    formula, premises.cache.make_witness_law(quantifiers[0][0]).arguments[1]
                )
            case _:
                return formula


def _replace_upper_ends(node: Node, new_ends: Mapping[Node, Node]) -> Node:
    node = tree.map_children(node, lambda child: _replace_upper_ends(child, new_ends))
    return (
        replace(node, high=new_ends.get(node.high, node.high)) if isinstance(node, tree.Reduction) else node
    )


def _iterate_nonlinear_floors(encoder: IndexedEncoder, formula: Node) -> Iterator[AffineForm]:
    for node in tree.iterate_nodes(formula):
        if (
            isinstance(node, tree.Call)
            and node.name == "floor"
            and tree.collect_free_names(node) <= encoder.symbols.keys()
        ):
            argument = encoder.encode_term(node.arguments[0])
            if any(encoder.circuit.kinds[variable] is GateKind.PRODUCT for variable in argument.row):
                yield argument


def _find_lower_bound(premises: PremiseSet, variable: int) -> int:
    """Return the greatest constant that a hypothesis gives as a lower bound of `variable`, or else 0."""
    literals = (formula.proposition for formula in premises.premises.values())
    bounds = [
        -literal.form.row.get(0, 0) + (literal.relation == ">")
        for literal in literals
        if isinstance(literal, SignLiteral)
        and literal.form - literal.form.get_coefficient(0) == AffineForm({variable: 1})
    ]
    return max(bounds, default=0)


def propose_inductions(premises: PremiseSet, includes_exponents: bool) -> Iterator[Node]:
    """Yield the goal for every prefix of one of its sums, or for every value of an exponent up to its own."""
    encoder = premises.cache.encoder
    failing = premises.cache.encode_formula(_find_failing_part(premises))
    goal, atoms = encoder.decode_proposition(failing.proposition), encoder.atom_by_variable
    integers = [
        v
        for v in sorted(failing.atoms)
        if not atoms[v].arguments and atoms[v].is_symbol and encoder.is_integer(AffineForm({v: 1}))
    ]
    ranges = [atoms[v].arguments for v in sorted(failing.atoms) if get_operation(atoms[v]) in ("sum", "prod")]
    for low, high in dict.fromkeys(ranges):
        offsets = {end: (end - high).get_coefficient(0) for _, end in ranges if (end - high).is_constant}
        new_ends = {encoder.decode_form(end): add_offset(_PREFIX, int(k)) for end, k in offsets.items()}
        prefix_goal = _replace_upper_ends(goal, new_ends)
        bodies = [prefix_goal]
        for variable in integers:
            name, offset = atoms[variable].head, AffineForm({variable: 1}) - high
            if offset.is_constant:  # a closed form reads the length too
                terms = [add_offset(_PREFIX, int(offset.get_coefficient(0)))]
            else:  # the sum stops growing at this integer
                terms = [tree.Call("min", (tree.Name(name), add_offset(_PREFIX, k))) for k in (0, 1)]
            bodies += [_substitute_outside_sums(prefix_goal, name, term) for term in terms]
        for body in dict.fromkeys(bodies):
            yield tree.ForAll(_PREFIX.name, encoder.decode_form(low - 1), encoder.decode_form(high), body)
    exponents = [atoms[v].arguments[1] for v in failing.atoms if get_operation(atoms[v]) == "power"]
    exponents += _iterate_nonlinear_floors(encoder, goal)  # the parity of a polynomial is an induction too
    for variable in integers if includes_exponents else ():
        if variable in encoder.collect_atoms(exponents):
            name, start = atoms[variable].head, make_number(_find_lower_bound(premises, variable))
            yield tree.ForAll(
                _PREFIX.name, start, tree.Name(name), tree.substitute_names(goal, {name: _PREFIX})
            )


def _substitute_outside_sums(node: Node, name: str, term: Node) -> Node:
    if isinstance(node, tree.Reduction):
        return node
    return (
        term
        if node == tree.Name(name)
        else tree.map_children(node, lambda c: _substitute_outside_sums(c, name, term))
    )


def _list_linear_bounds(encoder: IndexedEncoder, body: Proposition) -> Iterator[AffineForm]:
    """Yield forms that are not negative where `body` holds. A bound on an absolute value gives two."""
    for literal in body.operands if isinstance(body, Junction) and body.is_conjunction else [body]:
        if isinstance(literal, SignLiteral):
            form = literal.form
            relus = [v for v in form.row if encoder.circuit.kinds[v] is GateKind.RELU and form.row[v] < 0]
            if len(relus) == 1 and literal.relation != "=":
                rest = form - AffineForm({relus[0]: form.row[relus[0]]})
                yield from (rest, rest + encoder.circuit.arguments[relus[0]] * form.row[relus[0]])
            else:
                yield from (form, -form) if literal.relation == "=" else (form,)


def _get_indexed_part(encoder: IndexedEncoder, form: AffineForm) -> AffineForm:
    return AffineForm({v: c for v, c in form.row.items() if encoder.collect_placeholders(AffineForm({v: 1}))})


def _list_multipliers(
    encoder: IndexedEncoder, summand: AffineForm, bound: AffineForm
) -> Iterator[AffineForm]:
    """Yield each w for which the monomial `summand` is w times an indexed monomial of `bound`."""
    for variable in _get_indexed_part(encoder, bound).row:
        factors, divisors = (
            list(encoder.circuit.get_factors(max(summand.row))),
            encoder.circuit.get_factors(variable),
        )
        if all(divisors.count(divisor) <= factors.count(divisor) for divisor in divisors):
            for divisor in divisors:
                factors.remove(divisor)
            yield encoder.circuit.add_monomial(tuple(factors))


def propose_termwise_bounds(premises: PremiseSet) -> Iterator[Node]:
    """Yield sums of a quantified bound, times the weights that the active sums give its terms.

    With l <= z[j] <= u, for example, the sum of w[j]*z[j] is at most that of relu(w[j])*u - relu(-w[j])*l.
    """
    encoder = premises.cache.encoder
    for sum_variable in premises.list_atoms("sum"):
        atom = encoder.atom_by_variable[sum_variable]
        placeholder, summand = get_reduction_body(atom)
        for quantifier in premises.assumed_quantifiers if premises.generations[sum_variable] <= 1 else ():
            own_placeholder, body = get_quantifier_body(encoder.atom_by_variable[quantifier])
            if own_placeholder != placeholder or any(
                get_operation(encoder.atom_by_variable[v]) == "for"
                for v in encoder.collect_atoms(list_forms(body))
            ):
                continue
            bounds = list(_list_linear_bounds(encoder, body))
            pairs = [(a, b) for a, b in permutations(bounds, 2) if _get_indexed_part(encoder, a + b) == ZERO]
            terms = []
            for bound in bounds:
                for weight in _list_multipliers(encoder, summand, bound):
                    opposites = [b for a, b in pairs if a == bound]
                    if weight == ONE or not opposites:
                        terms.append(encoder.multiply_forms(weight, bound))
                        continue
                    positive = encoder.encode_term(tree.Call("relu", (encoder.decode_form(weight),)))
                    terms.append(
                        encoder.multiply_forms(positive, bound)
                        + encoder.multiply_forms(positive - weight, opposites[0])
                    )
            for term in terms:
                yield tree.Comparison(
                    ">=", encoder.make_reduction("sum", placeholder, atom.arguments, term), make_number(0)
                )
