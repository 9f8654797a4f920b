"""Instances of the laws of arithmetic and of reductions that may matter to the active atoms."""

from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement, permutations

from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ONE, ZERO, AffineForm
from exactnets.trusted.syntax.tree import Power
from exactnets.trusted.vcgen.instances import LawInstance

from .partial_model import PartialModel
from .premise_set import PremiseSet, iterate_literals
from .term_index import REDUCTION_HEADS, IndexedEncoder, get_operation, get_reduction_body

MAX_EXPONENTS_PER_BASE = 10
MAX_EXPONENT_OFFSET = 3
MAX_UNFOLDED_LENGTH = 32  # of a sum over a constant range

_DEFINING_LAWS = {
    "reciprocal": "reciprocal",
    "div": "quotient",
    "ceil_log2": "logarithm",
    "power": "power_positive",
}


def make_law(encoder: IndexedEncoder, name: str, *arguments: AffineForm) -> LawInstance:
    return LawInstance(name, tuple(map(encoder.decode_form, arguments)))


def find_defining_law(encoder: IndexedEncoder, variable: int) -> LawInstance | None:
    """Return the law that every proof about the atom `variable` may be expected to need."""
    atom = encoder.atom_by_variable[variable]
    match get_operation(atom):
        case "piecewise":
            return LawInstance("cases", (encoder.decode_variable(variable),))
        case "max" | "min":
            return LawInstance("extremum", (encoder.decode_variable(variable),))
        case "sum" | "prod" if all(end.is_constant for end in atom.arguments):
            length = (atom.arguments[1] - atom.arguments[0]).get_coefficient(0) + 1
            if length <= MAX_UNFOLDED_LENGTH:
                return LawInstance("last" if length > 0 else "empty", (encoder.decode_variable(variable),))
        case str(operation) if operation in _DEFINING_LAWS:
            return make_law(encoder, _DEFINING_LAWS[operation], *atom.arguments)
    return None


def _list_explicit_powers(premises: PremiseSet) -> list[tuple[AffineForm, AffineForm]]:
    encoder = premises.cache.encoder
    return [
        power
        for form, power in list(encoder.written_powers.items())
        if encoder.collect_atoms([form]) <= premises.generations.keys()
    ]


def _collect_exponents(premises: PremiseSet) -> dict[AffineForm, list[AffineForm]]:
    """Return by base the exponents of the atoms, and those that were written, so that 4^m gives 2 and 2*m."""
    encoder = premises.cache.encoder
    exponents: dict[AffineForm, dict[AffineForm, None]] = {}
    for variable in premises.list_atoms("power"):
        base, exponent = encoder.atom_by_variable[variable].arguments
        exponents.setdefault(base, {ZERO: None})[exponent] = None
    for written_base, exponent in _list_explicit_powers(premises):
        for base in exponents if written_base.is_constant else ():
            for multiple in (1, -1, 2, -2, 3, -3) if base.is_constant and base.row else ():
                if base.get_coefficient(0) ** multiple == written_base.get_coefficient(0):
                    written = (exponent - exponent.get_coefficient(0)) * multiple
                    exponents[base][written if max(written.row.values()) > 0 else -written] = None
    return {base: list(found)[:MAX_EXPONENTS_PER_BASE] for base, found in exponents.items()}


def _propose_factorizations(
    encoder: IndexedEncoder, base: AffineForm, exponent: AffineForm
) -> Iterator[LawInstance]:
    """Yield the laws that rewrite `base^exponent` as a product or a power of simpler powers."""
    if len(exponent.row) > 1:
        last = AffineForm({max(exponent.row): exponent.row[max(exponent.row)]}, exponent.denominator)
        yield make_law(encoder, "power_sum", base, exponent - last, last)
    elif (coefficient := exponent.get_coefficient(max(exponent.row))) != 1:
        yield make_law(encoder, "power_power", base, exponent / coefficient, ONE * coefficient)
    if base.is_constant or len(base.row) > 1:
        return
    first = AffineForm({encoder.circuit.get_factors(max(base.row))[0]: 1})
    rest = encoder.circuit.add_monomial(
        encoder.circuit.get_factors(max(base.row))[1:]
    ) * base.get_coefficient(max(base.row))
    atom = encoder.atom_by_variable.get(max(first.row))
    if rest != ONE:
        yield make_law(encoder, "power_product", first, rest, exponent)
    elif atom and get_operation(atom) == "power":
        yield make_law(encoder, "power_power", *atom.arguments, exponent)
    elif atom and get_operation(atom) == "reciprocal":
        yield make_law(encoder, "power_power", atom.arguments[0], -ONE, exponent)


def _list_offsets(difference: AffineForm, model: PartialModel | None) -> list[int]:
    """Return the k for which to state that b^e is at least b^(d + k), where `difference` is e - d."""
    value = model.evaluate_form(difference) if model else None
    if value is None:
        return [0, 1]
    return [offset for offset in range(-MAX_EXPONENT_OFFSET, MAX_EXPONENT_OFFSET + 1) if offset <= value][-1:]


def propose_power_laws(premises: PremiseSet, model: PartialModel | None) -> Iterator[LawInstance]:
    encoder, exponents = premises.cache.encoder, _collect_exponents(premises)
    for base, base_exponents in exponents.items():
        for d, e in permutations(base_exponents, 2):
            if base.is_constant and base.get_coefficient(0) > 1:
                for offset in _list_offsets(e - d, model):
                    yield make_law(encoder, "power_increasing", base, d + (offset - 1), e)
                continue
            if d == ZERO:
                yield make_law(encoder, "power_zero", base, e)
            for name in ("power_successor", "power_increasing", "power_decreasing"):
                yield make_law(encoder, name, base, d, e)
        for d, e in combinations_with_replacement(base_exponents[1:], 2) if not base.is_constant else ():
            if d + e in base_exponents:
                yield make_law(encoder, "power_sum", base, d, e)
    for (a, a_exponents), (b, b_exponents) in permutations(exponents.items(), 2):
        for exponent in [e for e in a_exponents[1:] if e in b_exponents]:
            yield make_law(encoder, "power_base", a, b, exponent)


def propose_factorizations(premises: PremiseSet) -> Iterator[LawInstance]:
    encoder = premises.cache.encoder
    for variable in premises.list_atoms("power"):
        base, exponent = encoder.atom_by_variable[variable].arguments
        yield from _propose_factorizations(encoder, base, exponent)


def propose_growth_laws(premises: PremiseSet) -> Iterator[LawInstance]:
    """Yield `bernoulli` for each power in `premises`, and `power_successor` if its base is not constant.

    Most models violate these laws and few proofs need them, so they have a low priority.
    """
    encoder = premises.cache.encoder
    for variable in premises.list_atoms("power"):
        base, exponent = encoder.atom_by_variable[variable].arguments
        yield make_law(encoder, "bernoulli", base, exponent)
        if not base.is_constant:
            yield make_law(encoder, "power_successor", base, exponent - 1, exponent)


def propose_integer_laws(premises: PremiseSet) -> Iterator[LawInstance]:
    encoder = premises.cache.encoder
    for base, exponent in _list_explicit_powers(premises):
        if encoder.is_integer(base):
            yield LawInstance("integer", (Power(encoder.decode_form(base), encoder.decode_form(exponent)),))
    for variable in premises.list_atoms("power", "sum", "prod"):
        if encoder.circuit.kinds[variable] is GateKind.REAL and encoder.has_integer_leaves(variable):
            yield make_law(encoder, "integer", AffineForm({variable: 1}))


def propose_congruences(premises: PremiseSet) -> Iterator[LawInstance]:
    """Yield the congruence of each pair of atoms whose arguments may be equal, for use without a model."""
    encoder = premises.cache.encoder
    groups: dict[object, list[int]] = {}
    for variable in premises.generations:
        atom = encoder.atom_by_variable[variable]
        if atom.arguments and get_operation(atom) in (None, "power", *REDUCTION_HEADS):
            groups.setdefault((atom.head, atom.is_symbol, atom.structure), []).append(variable)
    for u, v in (pair for group in groups.values() for pair in combinations(group, 2)):
        arguments = zip(
            encoder.atom_by_variable[u].arguments, encoder.atom_by_variable[v].arguments, strict=True
        )
        if not any((a - b).is_constant and a != b for a, b in arguments):
            yield LawInstance("congruence", (encoder.decode_variable(u), encoder.decode_variable(v)))


def propose_unfoldings(premises: PremiseSet) -> Iterator[LawInstance]:
    for variable in premises.list_atoms("sum", "prod"):
        for name in ("empty", "last"):
            yield LawInstance(name, (premises.cache.encoder.decode_variable(variable),))


def propose_first_unfoldings(premises: PremiseSet) -> Iterator[LawInstance]:
    for variable in premises.list_atoms("sum", "prod"):
        yield LawInstance("first", (premises.cache.encoder.decode_variable(variable),))


def _find_common_range(
    encoder: IndexedEncoder, form: AffineForm, ends: tuple[AffineForm, ...]
) -> tuple[AffineForm, ...]:
    """Return `ends`, shortened by one if another sum in `form` is. Unfolding then supplies the last term."""
    shortened = ends[0], ends[1] - 1
    atoms = (encoder.atom_by_variable[variable] for variable in encoder.collect_atoms([form]))
    return shortened if any(get_operation(a) == "sum" and a.arguments == shortened for a in atoms) else ends


def propose_termwise_laws(premises: PremiseSet) -> Iterator[LawInstance]:
    """Yield laws that compare sums term by term: the sign of each, and of those that the goal combines."""
    encoder = premises.cache.encoder
    for variable in premises.list_atoms("sum", "prod"):
        if premises.generations[variable] == 0:
            yield LawInstance("nonnegative", (encoder.decode_variable(variable),))
    goals = [premises.negated_goal]
    goals += [
        f for p, f in premises.premises.items() if isinstance(p, LawInstance) and p.law.endswith("witness")
    ]
    for literal in (literal for goal in goals for literal in iterate_literals(goal.proposition)):
        bodies: dict[tuple[str, tuple[AffineForm, ...]], AffineForm] = {}
        for variable in literal.form.row:
            factors = encoder.circuit.get_factors(variable)
            sums = [
                v
                for v in factors
                if v in encoder.atom_by_variable and get_operation(encoder.atom_by_variable[v]) == "sum"
            ]
            if len(sums) == 1:
                atom = encoder.atom_by_variable[sums[0]]
                placeholder, body = get_reduction_body(atom)
                outside = encoder.circuit.add_monomial(tuple(v for v in factors if v != sums[0]))
                term = encoder.multiply_forms(outside, body) * literal.form.get_coefficient(variable)
                key = placeholder, _find_common_range(encoder, literal.form, atom.arguments)
                bodies[key] = bodies.get(key, ZERO) - term
        for (placeholder, ends), body in bodies.items():
            yield LawInstance("nonnegative", (encoder.make_reduction("sum", placeholder, ends, body),))
