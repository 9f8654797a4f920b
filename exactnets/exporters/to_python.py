"""Export a network and its claims as a Python module for sympy, with one flat definition per neuron."""

import re
from fractions import Fraction

from exactnets.trusted.kernel.circuit import GateKind
from exactnets.trusted.networks.activation import Activation

from .circuit_printer import CircuitPrinter, OutputLanguage, Summands
from .source import (
    ExportedFile,
    ExportSource,
    build_problem_with_run,
    collect_claim_variables,
    collect_dependencies,
    format_comment,
    format_name_list,
)

_SYMBOL_ASSUMPTIONS = {
    "p": "positive",
    "w": "nonnegative",
    "r": "real",
}  # by the first letter of a polynomial's variable
_SAFE_NAME = re.compile(r"[a-y][0-9_]*")  # names that cannot clash with the module's own

_ACTIVATIONS = {
    "softplus": "log(1 + exp({alpha} * z)) / {alpha}",
    "elu": "Piecewise((z, z > 0), ({alpha} * (exp(z) - 1), True))",
    "celu": "Piecewise((z, z > 0), ({alpha} * (exp(z / {alpha}) - 1), True))",
    "selu": "{lam} * Piecewise((z, z > 0), ({alpha} * (exp(z) - 1), True))",
    "gelu": "z * (1 + erf(z / sqrt(2))) / 2",
    "silu": "z / (1 + exp(-z))",
    "mish": "z * tanh(log(1 + exp(z)))",
    "tanh": "tanh(z)",
    "sigmoid": "1 / (1 + exp(-z))",
}

_PRELUDE = '''
from sympy import Add, And, Eq, Ge, Gt, Implies, Le, Lt, Heaviside, Max, Rational, Symbol, floor
from sympy import Piecewise, erf, exp, log, sqrt, tanh

definitions = {}  # for each neuron and output, its expression in earlier symbols
gates = []


def define(name, z, function=lambda z: z):
    definitions[Symbol(name)] = function(z)
    gates.append((Symbol(name), z, function))
    return Symbol(name)


def relu(z):
    return max(z, Rational(0)) if z.is_Number else Max(0, z, evaluate=False)


def step(z):
    return Heaviside(z, 1)


def values(point, digits=None):
    """Return the value of each symbol that the dict `point` determines. Exact, unless `digits` is given."""
    known = {symbol: Rational(value) for symbol, value in point.items()}
    for symbol, argument, function in gates:
        if (z := argument.xreplace(known)).is_number:
            known[symbol] = function(z.evalf(digits)).evalf(digits) if digits else function(z)
    return known
'''

_NETWORK_FUNCTION = '''

def network(*point, digits=None):
    """Return the outputs, given one value for each input."""
    known = values(dict(zip(inputs, point, strict=True)), digits)
    return [known[output] for output in outputs]
'''


def _format_integer(value: int) -> str:
    # Python may limit decimal literals to as few as 640 digits.
    return str(value) if value.bit_length() < 2000 else hex(value)


def _format_rational(value: Fraction) -> str:
    denominator = "" if value.denominator == 1 else f", {_format_integer(value.denominator)}"
    return f"Rational({_format_integer(value.numerator)}{denominator})"


def _format_sum(terms: Summands) -> str:
    parts = [
        " * ".join(factors if c == 1 and factors else [_format_rational(c), *factors]) for c, factors in terms
    ]
    return " + ".join(parts) if 0 < len(parts) < 8 else f"Add({', '.join(parts)})"


PYTHON = OutputLanguage(
    name=str,
    use=lambda name, v, kind: name if _SAFE_NAME.fullmatch(name) else f"var{v}",
    symbol=lambda name: f"Symbol({name!a}, {_SYMBOL_ASSUMPTIONS[name[0]]}=True)",
    sum=_format_sum,
    quotient="({}) / ({})",
    comparisons={
        "=": "Eq({}, {})",
        ">=": "Ge({}, {})",
        ">": "Gt({}, {})",
        "<=": "Le({}, {})",
        "<": "Lt({}, {})",
    },
    definitions={
        GateKind.REAL: "{use} = Symbol({name!a})",
        GateKind.INTEGER: "{use} = Symbol({name!a}, integer=True)",
        GateKind.LINEAR: "{use} = define({name!a}, {z})",
        GateKind.PRODUCT: "{use} = define({name!a}, {z})",
        GateKind.RELU: "{use} = define({name!a}, {z}, relu)",
        GateKind.STEP: "{use} = define({name!a}, {z}, step)",
        GateKind.FLOOR: "{use} = define({name!a}, {z}, floor)",
        "smooth": "{use} = define({name!a}, {z}, activation)",
    },
)


def _format_activation(phi: Activation) -> str:
    body = _ACTIVATIONS[phi.name].format(alpha=_format_rational(phi.alpha), lam=_format_rational(phi.lam))
    return f"\ndef activation(z):\n    return {body}\n"


def export_sympy(source: ExportSource) -> ExportedFile:
    (problem, run), network, query = build_problem_with_run(source), source.network, source.query
    printer = CircuitPrinter(problem, PYTHON, run.smooth_gates if run else range(0))
    network_names = ", `inputs`, `outputs` and `network(*x)`" if run else ""
    remarks = [f"The file has `definitions` and `values(point)`{network_names}."]
    if query is not None:
        remarks.append(f"`claims` lists the {len(problem.claims):,} linear claims by name, beside `verdict`.")
    if problem.conditions:
        remarks.append(
            f"Not in the file: {format_name_list(condition.name for condition in problem.conditions)}."
        )
    lines = [*[format_comment("#", line) for line in (*source.build_header(), *remarks)], _PRELUDE]
    if network is not None and printer.smooth:
        lines.append(_format_activation(network.activation))
    exported_variables = collect_claim_variables(problem.claims).union(
        run.inputs + run.outputs if run else []
    )
    lines += ["", *map(printer.format_definition, collect_dependencies(problem.circuit, exported_variables))]
    if run is not None:
        for name, variables in (("\ninputs", run.inputs), ("outputs", run.outputs)):
            lines.append(f"{name} = [{', '.join(printer.uses[v] for v in variables)}]")
        lines.append(_NETWORK_FUNCTION)
    if query is not None:
        verdict = "unknown" if source.result is None else source.result.verdict
        lines.append(f"\nverdict = {verdict!a}\nclaims = [")
        for name, fact, _ in problem.claims:
            premises, conclusions = (", ".join(map(printer.format_constraint, side)) for side in fact)
            lines.append(f"    ({name!a}, Implies(And({premises}), And({conclusions}))),")
        lines.append("]\n")
    return ExportedFile("\n".join(lines).encode(), remarks)
