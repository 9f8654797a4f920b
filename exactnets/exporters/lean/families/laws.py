"""The instances of laws that a certificate lists, as formulas with proofs from checker/Laws.lean."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactnets.exporters.lean.terms import LeanUnsupportedError
from exactnets.trusted.syntax import tree
from exactnets.trusted.vcgen.instances import LawInstance
from exactnets.trusted.vcgen.laws import ARITHMETIC_LAWS
from exactnets.trusted.vcgen.line_parser import parse_formula

from .encoder import format_integer_proof
from .rewriting import format_abstraction, format_values
from .syntax import MAX_ARITY, LeanSyntax, SyntaxTranslator


class ProvedFormula(NamedTuple):
    """`proof` is a Lean term which shows that `formula` holds in the model `M`."""

    formula: LeanSyntax
    proof: str


class LawProver:
    """Proves the laws of one verification condition. `witnesses` are the terms that their names stand for."""

    def __init__(self, translator: SyntaxTranslator) -> None:
        self.translator, self.builder = translator, translator.builder
        self.witnesses: dict[str, LeanSyntax] = {}

    def translate(self, node: tree.Node) -> LeanSyntax:
        return self.translator.translate(node, self.witnesses)

    def _apply_law(
        self,
        law: str,
        arguments: Sequence[str],
        chain: Sequence[LeanSyntax],
        integers: Sequence[LeanSyntax] = (),
    ) -> ProvedFormula:
        """Apply `law` to `arguments` and to the guards of `integers`. It gives the implications `chain`."""
        guards = [self.builder.build_integer_guard(term) for term in integers]
        binders = "".join(f"fun guard{k} : M.Holds {guard.text} => " for k, guard in enumerate(guards))
        proofs = [format_integer_proof(term, f"guard{k}") for k, term in enumerate(integers)]
        proof = f"({binders}Law.{law} {' '.join([*arguments, *proofs])})"
        return ProvedFormula(self.builder.connect("implies", [*guards, *chain]), proof)

    def _substitute_index(
        self, node: tree.ForAll | tree.ForAllReal | tree.Reduction, term: LeanSyntax
    ) -> LeanSyntax:
        name = node.name if isinstance(node, tree.ForAllReal) else node.index
        return self.translator.translate(node.body, {**self.witnesses, name: term})

    def _prove_instance(self, node: tree.ForAll | tree.ForAllReal, term: LeanSyntax) -> ProvedFormula:
        formula, instance, apply = (
            self.translate(node),
            self._substitute_index(node, term),
            self.builder.apply,
        )
        *ends, body = formula.children
        arguments = [*format_values(*ends), format_abstraction(formula, body), *format_values(term)]
        if not ends:
            return self._apply_law("real_instance", arguments, [formula, instance])
        chain = [formula, apply("le", ends[0], term), apply("le", term, ends[1]), instance]
        return self._apply_law("range_instance", arguments, chain, [term])

    def _prove_witness(self, law: str, node: tree.ForAll | tree.ForAllReal, name: str) -> ProvedFormula:
        builder, apply, formula = self.builder, self.builder.apply, self.translate(node)
        *ends, body = formula.children
        kind = law.removesuffix("_witness") if ends else None
        witness = builder.build(
            "witness" if ends else "realWitness", *ends, body, operator=kind, number=formula.number
        )
        self.witnesses[name] = witness
        failure = apply("not", self._substitute_index(node, witness))
        if ends:
            low, high = ends
            is_inside = apply("and", apply("le", low, witness), apply("le", witness, high))
            others = (
                (low, builder.subtract(witness, builder.one))
                if kind == "least"
                else (apply("add", witness, builder.one), high)
            )
            failure = builder.connect(
                "and", [is_inside, failure, builder.replace_children(formula, *others, body)]
            )
        arguments = [*format_values(*ends), format_abstraction(formula, body)]
        return self._apply_law(law, arguments, [apply("or", formula, failure)])

    def _prove_congruence(self, a: LeanSyntax, b: LeanSyntax) -> ProvedFormula:
        builder, apply = self.builder, self.builder.apply
        if (a.constructor, a.operator, a.number) != (b.constructor, b.operator, b.number):
            raise LeanUnsupportedError("the certificate has a congruence between two different operations")
        equations = [apply("eq", u, v) for u, v in zip(a.children, b.children, strict=True)]
        if a.constructor == "reduce":
            equations[2] = builder.build("all", *a.children[:2], equations[2], number=a.number)
            sides = [[*format_values(*z.children[:2]), format_abstraction(z, z.children[2])] for z in (a, b)]
            arguments = [f".{a.operator}", *sides[0], *sides[1]]
            return self._apply_law("reduce_congruence", arguments, [*equations, apply("eq", a, b)])
        function = {
            "entry": f"(M.symbols {a.number})",
            "unary": f"(fun a _ _ => Unary.apply a .{a.operator})",
            "binary": f"(fun a b _ => Binary.apply a b .{a.operator})",
        }[a.constructor]
        padding = [builder.zero] * (MAX_ARITY - len(equations))
        equations += [apply("eq", zero, zero) for zero in padding]
        arguments = [function, *format_values(*a.children, *padding, *b.children, *padding)]
        return self._apply_law("congruence", arguments, [*equations, apply("eq", a, b)])

    def _prove_cases(self, term: LeanSyntax) -> Iterator[ProvedFormula]:
        apply = self.builder.apply
        while term.constructor == "select":
            condition, value, other = term.children
            arguments = format_values(*term.children)
            yield self._apply_law("select_true", arguments, [condition, apply("eq", term, value)])
            yield self._apply_law(
                "select_false", arguments, [apply("not", condition), apply("eq", term, other)]
            )
            term = other

    def _prove_reduction_law(self, law: str, node: tree.Reduction) -> Iterator[ProvedFormula]:
        builder, apply, term = self.builder, self.builder.apply, self.translate(node)
        low, high, body = term.children
        name, is_nonempty = f"{node.operator}_{law}", apply("le", low, high)
        arguments = [*format_values(low, high), format_abstraction(term, body)]

        def quantify(formula: LeanSyntax) -> LeanSyntax:
            return builder.build("all", low, high, formula, number=term.number)

        match law:
            case "empty":
                neutral = builder.zero if node.operator == "sum" else builder.one
                yield self._apply_law(name, arguments, [apply("or", is_nonempty, apply("eq", term, neutral))])
            case "first" | "last":
                end = low if law == "first" else high
                ends = (
                    (apply("add", low, builder.one), high)
                    if law == "first"
                    else (low, builder.subtract(high, builder.one))
                )
                parts = builder.replace_children(term, *ends, body), self._substitute_index(node, end)
                unfolded = apply("eq", term, apply("add" if node.operator == "sum" else "mul", *parts))
                yield self._apply_law(name, arguments, [is_nonempty, unfolded], [end])
            case "nonnegative":
                chain = [quantify(apply("le", builder.zero, body)), apply("le", builder.zero, term)]
                yield self._apply_law(name, arguments, chain)
            case "extremum":
                sides = (body, term) if node.operator == "max" else (term, body)
                yield self._apply_law(f"{node.operator}_bound", arguments, [quantify(apply("le", *sides))])
                is_attained = apply("not", quantify(apply("lt", *sides)))
                yield self._apply_law(
                    f"{node.operator}_attained", arguments, [is_nonempty, is_attained], [low]
                )
            case _:
                raise LeanUnsupportedError(f"Lean has no proof of the law {law}")

    def prove_instance(self, instance: LawInstance) -> list[ProvedFormula]:
        """Return formulas that together imply the one that trusted/vcgen/laws.py states for `instance`."""
        match instance.law, instance.arguments:
            case law, arguments if law in ARITHMETIC_LAWS:
                names, text = ARITHMETIC_LAWS[law]
                terms = dict(zip(names.split(), map(self.translate, arguments), strict=True))
                formula = self.translator.translate(parse_formula(text), terms)
                integers = [terms[name] for name in ("d", "e") if name in terms]
                return [self._apply_law(law, format_values(*terms.values()), [formula], integers)]
            case "instance", (tree.ForAll() | tree.ForAllReal() as node, term):
                return [self._prove_instance(node, self.translate(term))]
            case "congruence", (a, b):
                return [self._prove_congruence(self.translate(a), self.translate(b))]
            case "cases", (piecewise,):
                return list(self._prove_cases(self.translate(piecewise)))
            case law, (tree.Reduction() as reduction,):
                return list(self._prove_reduction_law(law, reduction))
            case law, (tree.ForAll() | tree.ForAllReal() as node, tree.Name(name)):
                return [self._prove_witness(law, node, name)]
        raise LeanUnsupportedError(f"Lean has no proof of the law {instance.law}")
