"""Terms as forms of a circuit, and formulas as signs of forms, with the proofs of checker/Encoding.lean."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from exactnets.exporters.lean.circuit import UnmergedCircuit, format_form_data, get_variable
from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.kernel.forms import ONE, AffineForm, make_primitive

from .clauses import SignFormula, SignJunction, join_formulas, negate_formula
from .rewriting import RewriteRules, RewriteStep
from .syntax import LeanSyntax, SyntaxBuilder

MAX_INLINE_PROOF_LENGTH = 400  # a longer proof gets a declaration of its own


class ProvedForm(NamedTuple):
    """`proof` is a Lean term of the type `Encoded context`."""

    form: AffineForm
    proof: str


class ProvedSigns(NamedTuple):
    """`proof` is a Lean term of the type `EncodedFormula context`."""

    signs: SignFormula
    proof: str


def format_integer_proof(term: LeanSyntax, guard_proof: str = "True.intro") -> str:
    """Return the proof that `term` is an integer in the model `M`, from that of its integer guard."""
    return f"(M.isInteger {term.text} (kernel% {guard_proof}))"


class ProvingEncoder:
    """`declarations` are the Lean definitions that the proofs refer to."""

    def __init__(self, builder: SyntaxBuilder) -> None:
        self.builder, self.circuit = builder, UnmergedCircuit()
        self.declarations: list[str] = []
        self._variable_terms: dict[int, LeanSyntax] = {}
        self._rules = RewriteRules(builder, self.circuit, self._variable_terms, self._get_form)
        self._terms: dict[LeanSyntax, ProvedForm] = {}
        self._formulas: dict[LeanSyntax, ProvedSigns] = {}
        self._representatives: dict[SignFormula, LeanSyntax] = {}
        self._step_gates: dict[AffineForm, AffineForm] = {}

    def _declare_proof(self, type_name: str, proof: str) -> str:
        name = f"encoded_{len(self.declarations)}"
        self.declarations.append(f"noncomputable def {name} : {type_name} context := {proof}")
        return name

    def format_inputs(self) -> str:
        """Return the Lean array that holds the term of each input, at the input's variable."""

        def format_range(variables: Sequence[int]) -> str:
            if len(variables) == 1:
                return f"(.leaf {self._variable_terms.get(variables[0], self.builder.zero).text})"
            half = len(variables) // 2
            halves = f"{format_range(variables[:half])}\n  {format_range(variables[half:])}"
            return f"(.branch (nat_lit {variables[half]}) {halves})"

        return format_range(self.circuit.inputs or [0])

    def get_step_gate(self, argument: AffineForm) -> AffineForm:
        if argument not in self._step_gates:
            self._step_gates[argument] = self.circuit.add_step(argument)
        return self._step_gates[argument]

    # Terms

    def _get_form(self, term: LeanSyntax) -> AffineForm:
        return self.encode_term(term).form

    def encode_term(self, term: LeanSyntax) -> ProvedForm:
        if term not in self._terms:
            form, proof = self._encode_new_term(term)
            if len(proof) > MAX_INLINE_PROOF_LENGTH:
                reduced = f'Encoded.reduce {proof} (data% "{format_form_data(form)}") computed%'
                proof = self._declare_proof("Encoded", reduced)
            self._terms[term] = ProvedForm(form, proof)
        return self._terms[term]

    def _encode_new_term(self, term: LeanSyntax) -> ProvedForm:
        match term.constructor, term.operator, term.children:
            case "number", _, _:
                value = term.number or 0
                return ProvedForm(ONE * value, f"(Encoded.number context (nat_lit {format_rational(value)}))")
            case "unary", "inv", (LeanSyntax("number", _, int(value)),) if value:
                proof = f"(Encoded.inverse context (nat_lit {format_rational(value)}) computed%)"
                return ProvedForm(ONE / value, proof)
            case "unary", "neg", (operand,):
                a = self.encode_term(operand)
                return ProvedForm(-a.form, f"(Encoded.neg {a.proof})")
            case "binary", "add" | "mul" as operator, operands:
                a, b = map(self.encode_term, operands)
                if operator == "add":
                    return ProvedForm(a.form + b.form, f"(Encoded.add {a.proof} {b.proof})")
                product = self.circuit.add_product(a.form, b.form)
                return ProvedForm(product, f"(Encoded.mul {a.proof} {b.proof} computed%)")
            case "scalar" | "witness" | "realWitness", _, _:
                return self._add_input(term, self.builder.is_integer(term))
        normal = self._normalize_operands(term)
        form, proof = (
            self._encode_operation(term)
            if normal is term
            else self._replace_operands(term, normal, self.encode_term(normal))
        )
        return ProvedForm(form, proof if proof.isidentifier() else self._declare_proof("Encoded", proof))

    def _add_input(self, term: LeanSyntax, is_integer: bool) -> ProvedForm:
        form = self.circuit.add_input(is_integer)
        self._variable_terms[get_variable(form)] = term
        proof = f"Encoded.input context {get_variable(form)} computed%"
        return ProvedForm(form, self._declare_proof("Encoded", proof))

    def _encode_operation(self, term: LeanSyntax) -> ProvedForm:
        """Encode `term`, whose operands are in normal form."""
        step = self._rules.find_step(term)
        if term.constructor == "select":
            signs = self.encode_formula(term.children[0]).signs
            if isinstance(signs, SignJunction) and not signs.operands:
                condition, a, b = term.children
                step = self._rules.select_branch(condition, signs.is_conjunction, a, b)
        if step is not None:
            return self._apply_step(term, step)
        if term.operator not in ("relu", "step", "floor"):
            return self._add_input(term, self.builder.is_integer(term))
        argument, circuit = self.encode_term(term.children[0]), self.circuit
        add_gate = {"relu": circuit.add_relu, "step": self.get_step_gate, "floor": circuit.add_floor}
        gate = add_gate[GateKind(term.operator)](argument.form)
        self._variable_terms[get_variable(gate)] = term
        return ProvedForm(gate, f"(Encoded.{term.operator} {argument.proof} {get_variable(gate)} computed%)")

    def _apply_step(self, term: LeanSyntax, step: RewriteStep) -> ProvedForm:
        arguments = [*step.arguments, *map(format_integer_proof, step.integers)]
        if step.condition is not None:
            arguments.append(
                f"(kernel% (EncodedFormula.valid {self.encode_formula(step.condition).proof} computed% K M))"
            )
        stated = self.builder.replace_children(term, *step.operands) if step.operands else term
        form, result = self.encode_term(step.result)
        law = f"fun K _ _ M => kernel% (Law.{step.law} {' '.join(arguments)})"
        encoded = ProvedForm(form, f"(Encoded.byLaw {stated.text} {result} ({law}))")
        return encoded if stated is term else self._replace_operands(term, stated, encoded)

    # Congruence

    def _normalize_operands(self, syntax: LeanSyntax) -> LeanSyntax:
        """Replace each operand by the one term with its form, or by the first formula with its signs."""
        operands = [
            self._representatives.setdefault(self.encode_formula(operand).signs, operand)
            if operand.is_formula
            else self._rules.build_normal_term(self._get_form(operand))
            for operand in syntax.children
        ]
        return self.builder.replace_children(syntax, *operands)

    def _prove_operands_equal(self, syntax: LeanSyntax, other: LeanSyntax) -> str:
        proofs = []
        for a, b in zip(syntax.children, other.children, strict=True):
            if a is b:
                proofs.append(f"({'Equivalent' if a.is_formula else 'Equal'}.refl {a.text})")
            elif a.is_formula:
                pair = f"{self.encode_formula(a).proof} {self.encode_formula(b).proof}"
                proofs.append(f"(EncodedFormula.equivalent {pair} computed% computed%)")
            else:
                proofs.append(
                    f"(Encoded.equal {self.encode_term(a).proof} {self.encode_term(b).proof} computed%)"
                )
        words = [f"{'Equivalent' if syntax.is_formula else 'Equal'}.{syntax.constructor}"]
        words += [f".{syntax.operator}"] * bool(syntax.operator) + [str(syntax.number)] * (
            syntax.number is not None
        )
        return f"({' '.join([*words, *['computed%'] * (syntax.constructor == 'allReal'), *proofs])})"

    def _replace_operands(self, term: LeanSyntax, other: LeanSyntax, encoded: ProvedForm) -> ProvedForm:
        """Return the encoding of `term` from that of `other`, whose operands are equal to its own."""
        equality = self._prove_operands_equal(term, other)
        return ProvedForm(encoded.form, f"(Encoded.rewrite {equality} {encoded.proof} computed%)")

    # Formulas

    def _encode_sign(self, form: AffineForm) -> tuple[SignFormula, str]:
        """Return the formula `form >= 0`, and the arguments by which Lean checks it."""
        argument = AffineForm(make_primitive(form.row))
        gate = get_variable(self.get_step_gate(argument))
        scale = form.get_coefficient(v := max(form.row)) / argument.row[v] if form.row else Fraction(1)
        sign = f"{gate} {format_rational(scale.numerator)} {format_rational(scale.denominator)}"
        signs = SignJunction(form.get_coefficient(0) >= 0) if form.is_constant else gate
        return signs, f'(data% "{sign}") computed%'

    def encode_formula(self, formula: LeanSyntax) -> ProvedSigns:
        if formula not in self._formulas:
            signs, proof = self._encode_new_formula(formula)
            if len(proof) > MAX_INLINE_PROOF_LENGTH // 4:
                proof = self._declare_proof("EncodedFormula", proof)
            self._formulas[formula] = ProvedSigns(signs, proof)
        return self._formulas[formula]

    def _encode_comparison(self, operator: str | None, a: ProvedForm, b: ProvedForm) -> ProvedSigns:
        differences = {"le": [b.form - a.form], "lt": [a.form - b.form]}.get(
            operator or "", [b.form - a.form, a.form - b.form]
        )
        literals, checks = zip(*map(self._encode_sign, differences), strict=True)
        signs = negate_formula(literals[0]) if operator == "lt" else join_formulas(True, literals)
        return ProvedSigns(signs, f"(EncodedFormula.{operator} {a.proof} {b.proof} {' '.join(checks)})")

    def _encode_quantifier(self, formula: LeanSyntax) -> ProvedSigns:
        builder, normal = self.builder, self._normalize_operands(formula)
        if normal is not formula:
            signs, proof = self.encode_formula(normal)
            equivalence = self._prove_operands_equal(formula, normal)
            return ProvedSigns(signs, f"(EncodedFormula.rewrite {equivalence} {proof} computed%)")
        body = self.encode_formula(formula.children[-1])
        if body.signs == SignJunction(True):
            lemma = f"EncodedFormula.{formula.constructor}_valid {formula.number}"
            ends = " ".join(end.text for end in formula.children[:-1]) or "computed%"
            return ProvedSigns(body.signs, f"({lemma} {ends} {body.proof} computed%)")
        indicator = builder.build("select", formula, builder.one, builder.zero)
        if indicator not in self._terms:
            self._terms[indicator] = self._add_input(indicator, is_integer=False)
        signs, proof = self.encode_formula(builder.apply("lt", builder.zero, indicator))
        return ProvedSigns(signs, f"(EncodedFormula.indicator {formula.text} {proof} computed%)")

    def _encode_new_formula(self, formula: LeanSyntax) -> ProvedSigns:
        match formula.constructor:
            case "top" | "bottom" as constant:
                return ProvedSigns(SignJunction(constant == "top"), f"(EncodedFormula.{constant} context)")
            case "not":
                operand = self.encode_formula(formula.children[0])
                return ProvedSigns(negate_formula(operand.signs), f"(EncodedFormula.not {operand.proof})")
            case "connect":
                p, q = map(self.encode_formula, formula.children)
                first = negate_formula(p.signs) if formula.operator == "implies" else p.signs
                signs = join_formulas(formula.operator == "and", [first, q.signs])
                return ProvedSigns(signs, f"(EncodedFormula.{formula.operator} {p.proof} {q.proof})")
            case "compare":
                return self._encode_comparison(formula.operator, *map(self.encode_term, formula.children))
        return self._encode_quantifier(formula)
