"""An independent interpreter of docs/family-format.md. It runs a text at numbers, and builds no network.

It shares no code with the package: Python's parser reads the expressions. So a product needs its `*`, and a
quantifier or `=>` stands outside all brackets. An environment maps a name to a number, to a dict by index
tuples, to a Python function, or to an `Abbreviation`.
"""

import ast
import math
import operator
import re
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
RELATIONS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}
REDUCTIONS = {"sum": sum, "prod": math.prod, "max": max, "min": min}
ACTIVATIONS = ("relu", "leaky_relu", "step", "floor")
PROOF_KEYWORDS = ("invariant", "have", "use", "indices")
LAYER_COUNT = "#layers"  # the key under which an environment counts the layers that have run
UNDEFINED_ERRORS = (ArithmeticError, KeyError, ValueError)


class Abbreviation(NamedTuple):
    parameters: list[str]
    text: str


def require_integer(number):
    if number % 1:
        raise ArithmeticError(f"{number} is not an integer")
    return int(number)


def require_positive(number):
    if number <= 0:
        raise ArithmeticError(f"{number} is not positive")
    return number


def compute_logarithm(z):
    k = -math.ceil(1 / require_positive(z)).bit_length()
    while Fraction(2) ** k < z:
        k += 1
    return k


FUNCTIONS = {
    "relu": lambda z: max(z, 0),
    "leaky_relu": lambda z, slope: max(z, 0) + slope * min(z, 0),
    "step": lambda z: int(z >= 0),
    "div": lambda a, b: a // require_positive(b),
    "mod": lambda a, b: a % require_positive(b),
    "floor": math.floor,
    "ceil": math.ceil,
    "ceil_log2": compute_logarithm,
    "abs": abs,
    "max": lambda *values: max(values),
    "min": lambda *values: min(values),
}


@cache
def parse_expression(text):
    """A range becomes Python's `<<`, which binds less tightly than a sum, and a lone `=` becomes `==`."""
    source = re.sub(r"(?<![<>=!])=(?!=)", "==", text.strip().replace("^", "**").replace("..", "<<"))
    return ast.parse(source, mode="eval").body


def list_items(node):
    return node.elts if isinstance(node, ast.Tuple) else [node]


def split_reference(node):
    """Return the name and the argument nodes of `name`, `name[...]` or `name(...)`."""
    match node:
        case ast.Subscript():
            return node.value.id, list_items(node.slice)
        case ast.Call():
            return ast.unparse(node.func), node.args
    return node.id, []


def evaluate_range(node, environment):
    low, high = (require_integer(evaluate_node(end, environment)) for end in (node.left, node.right))
    return range(low, high + 1)


def evaluate_reference(node, environment):
    name, arguments = split_reference(node)
    match name, arguments:
        case "true" | "false", []:
            return name == "true"
        case "piecewise", branches:
            return next(
                evaluate_node(b.elts[0], environment)
                for b in branches
                if evaluate_node(b.elts[1], environment)
            )
        case _, [ast.GeneratorExp(body, [loop])]:
            indices = map(Fraction, evaluate_range(loop.iter, environment))
            return Fraction(
                REDUCTIONS[name]([evaluate_node(body, environment | {loop.target.id: k}) for k in indices])
            )
    values = [evaluate_node(argument, environment) for argument in arguments]
    if isinstance(node, ast.Call) and name not in environment:
        return Fraction(FUNCTIONS[name](*values))
    match meaning := environment[name]:
        case Abbreviation(parameters, text):
            return evaluate_formula(text, environment | dict(zip(parameters, values, strict=True)))
        case dict():
            return meaning[tuple(values)]
    return meaning(*values) if values else meaning


def evaluate_node(node, environment):
    match node:
        case ast.Constant():
            return Fraction(str(node.value))
        case ast.Name() | ast.Subscript() | ast.Call():
            return evaluate_reference(node, environment)
        case ast.UnaryOp():
            operand = evaluate_node(node.operand, environment)
            return not operand if isinstance(node.op, ast.Not) else -operand
        case ast.BinOp():
            left, right = evaluate_node(node.left, environment), evaluate_node(node.right, environment)
            return (
                left ** require_integer(right)
                if isinstance(node.op, ast.Pow)
                else ARITHMETIC[type(node.op)](left, right)
            )
        case ast.BoolOp():
            combine = all if isinstance(node.op, ast.And) else any
            return combine(evaluate_node(operand, environment) for operand in node.values)
        case ast.Tuple():
            return all(evaluate_node(operand, environment) for operand in node.elts)
    links = zip(node.ops, [node.left, *node.comparators], node.comparators, strict=False)
    return all(
        getattr(operator, RELATIONS[type(relation)])(
            evaluate_node(a, environment), evaluate_node(b, environment)
        )
        for relation, a, b in links
    )


def evaluate_formula(text, environment):
    """Return the truth of the formula `text`, or the value of the term `text`."""
    if match := re.fullmatch(r"\s*for (\w+) in (.+?):(.*)", text):
        indices = map(Fraction, evaluate_range(parse_expression(match[2]), environment))
        return all(evaluate_formula(match[3], environment | {match[1]: k}) for k in indices)
    condition, arrow, consequence = text.partition("=>")
    if arrow:
        return not evaluate_formula(condition, environment) or evaluate_formula(consequence, environment)
    return evaluate_node(parse_expression(text), environment)


def iterate_target(target, environment):
    """Yield each index tuple that `v`, `v[p]` or `v[j in LOW .. HIGH]` assigns, and its environment."""
    _, indices = split_reference(target)
    if not all(isinstance(index, ast.Compare) for index in indices):
        yield tuple(evaluate_node(index, environment) for index in indices), environment
        return
    for key in product(*(evaluate_range(index.comparators[0], environment) for index in indices)):
        yield key, environment | {index.left.id: Fraction(k) for index, k in zip(indices, key, strict=True)}


def tabulate_declaration(declaration, environment, get_entry):
    """Return the scalar, the array or the function `declaration`, whose entries `get_entry` gives."""
    _, ranges = split_reference(declaration)
    if isinstance(declaration, ast.Call):
        return get_entry
    keys = product(*(evaluate_range(bounds, environment) for bounds in ranges))
    entries = {key: get_entry(*map(Fraction, key)) for key in keys}
    return entries if ranges else entries[()]


def make_function(parameters, body, environment):
    return lambda *values: evaluate_node(body, environment | dict(zip(parameters, values, strict=True)))


def make_argument(node, environment):
    """Return the function that `NAME[j] = TERM`, `NAME(u) = TERM` or `NAME = TERM` defines."""
    return make_function([p.id for p in split_reference(node.left)[1]], node.comparators[0], environment)


def make_reference(name, environment):
    """Return what `name` means in `environment`, as a function of its indices."""

    def get_entry(*values):
        names = {f"_{position}": value for position, value in enumerate(values)}
        return evaluate_formula(f"{name}[{', '.join(names)}]" if names else name, environment | names)

    return get_entry


def flatten_lists(value):
    return [entry for item in value for entry in flatten_lists(item)] if isinstance(value, list) else [value]


class FamilyProgram:
    """One family. `callees` are the earlier ones, by the names that call them."""

    def __init__(self, lines, callees):
        self.lines, self.callees, self.abbreviations = lines, callees, {}
        for definition in self.list_lines("let"):
            head, body = definition.split("=", 1)
            name, *parameters = re.findall(r"\w+", head)
            self.abbreviations[name] = Abbreviation(parameters, body)
        self.parameters = self.list_declarations("integer", "real", "function")
        self.integer_names = {split_reference(node)[0] for node in self.list_declarations("integer")}
        self.variables = self.list_declarations("variable integer", "variable real")
        self.inputs = self.list_declarations("input")
        self.suffixes = [f"_{run.id}" for run in self.list_declarations("runs")] or [""]
        self.token_count = next((line.split()[-1] for line in self.list_lines("tokens")), None)
        functions = [split_reference(node)[0] for node in self.list_declarations("function")]
        self.activations = {*ACTIVATIONS, *functions}
        assigned = (re.sub(r"\[.*?\]", "", re.split("[:+]=", line)[0]) for line in lines if ":=" in line)
        self.value_names = {
            *re.findall(r"\w+", " ".join(assigned)),
            *(split_reference(x)[0] for x in self.inputs),
        }

    def list_lines(self, *keywords):
        """Return the rest of each line that begins with one of the `keywords`."""
        matches = (re.fullmatch(rf"\s*(?:{'|'.join(keywords)}) (.*)", line) for line in self.lines)
        return [match[1] for match in matches if match]

    def list_declarations(self, *keywords):
        return [node for line in self.list_lines(*keywords) for node in list_items(parse_expression(line))]

    def expand_abbreviations(self, text):
        """Return `text`, followed by the body of each abbreviation that it uses."""
        used = [
            self.abbreviations[word].text for word in re.findall(r"\w+", text) if word in self.abbreviations
        ]
        return [text, *(expanded for body in used for expanded in self.expand_abbreviations(body))]

    def is_layer(self, text):
        """Whether the right side `text` applies an activation, and reads a value."""
        words = set(re.findall(r"\w+", " ".join(self.expand_abbreviations(text))))
        return bool(words & self.activations and words & self.value_names)

    def run_assignment(self, environment, targets, text, is_block=False):
        before = dict(environment)
        for target, node in zip(targets, list_items(parse_expression(text)), strict=True):
            name, indices = split_reference(target)
            entries = {key: evaluate_node(node, inner) for key, inner in iterate_target(target, before)}
            if is_block:
                state = before[name] if indices else {(): before[name]}
                entries = state | {key: state[key] + increment for key, increment in entries.items()}
            environment[name] = entries if indices else entries[()]
        environment[LAYER_COUNT] += self.is_layer(text)

    def run_as_callee(self, arguments, caller):
        """Return the final environment and the outputs, for the argument nodes of a call in `caller`."""
        environment = self.abbreviations | {LAYER_COUNT: 0}
        named = {split_reference(node.left)[0]: node for node in arguments[len(self.inputs) :]}
        for declaration in self.parameters:
            name = split_reference(declaration)[0]
            get_entry = make_argument(named[name], caller) if name in named else make_reference(name, caller)
            value = environment[name] = tabulate_declaration(declaration, environment, get_entry)
            if name in self.integer_names:
                list(map(require_integer, value.values() if isinstance(value, dict) else [value]))
        for declaration, node in zip(self.inputs, arguments, strict=False):
            if isinstance(node, ast.Compare):
                get_entry = make_argument(node, caller)
            else:
                is_array = isinstance(declaration, ast.Subscript)
                get_entry = make_reference(node.id, caller) if is_array else make_function([], node, caller)
            environment[split_reference(declaration)[0]] = tabulate_declaration(
                declaration, environment, get_entry
            )
        return self.run_lines(self.lines, environment), environment[LAYER_COUNT]

    def run_call(self, environment, targets, text, kept):
        name, arguments = split_reference(parse_expression(text))
        before, depths = dict(environment), set()
        results = [{} for _ in targets]
        is_residual = self.lines[0].startswith("resnet")
        calls = [((), before)] if is_residual else iterate_target(targets[0], before)
        for key, inner in calls:
            outputs, depth = self.callees[name].run_as_callee(arguments, inner)
            depths.add(depth)
            for entries, output in zip(results, outputs.values(), strict=True):
                entries |= output if isinstance(output, dict) else {key: output}
        if len(depths) > 1:
            raise ArithmeticError("parallel calls differ in depth")
        for target, entries in zip(targets, results, strict=True):
            name = split_reference(target)[0]
            if is_residual and isinstance(before[name], dict):
                ((prefix, _),) = iterate_target(target, before)
                entries = before[name] | {prefix + key: value for key, value in entries.items()}
            environment[name] = entries.get((), entries)
        for name in kept if any(depths) else ():
            value = before[name]
            environment[name] = (
                {k: max(z, 0) for k, z in value.items()} if isinstance(value, dict) else max(value, 0)
            )
        environment[LAYER_COUNT] += sum(depths)

    def run_output(self, environment, text):
        left, _, right = text.rpartition(":=")
        count = len(list_items(parse_expression(right)))
        names = left or ", ".join(f"y{k + 1}" if count > 1 else "y" for k in range(count))
        targets = list_items(parse_expression(names))
        self.run_assignment(environment, targets, right)
        return {name: environment[name] for name, _ in map(split_reference, targets)}

    def run_lines(self, lines, environment):
        """Update `environment` by the statements in `lines`, and return the outputs that they assign."""
        for number, line in enumerate(lines):
            if match := re.fullmatch(r"for (\w+) in (.+):", line):
                end = next((k for k in range(number + 1, len(lines)) if lines[k][0] != " "), len(lines))
                indices = evaluate_range(parse_expression(match[2]), environment)
                if indices.stop < indices.start:
                    raise ArithmeticError("a loop has a negative number of iterations")
                for index in indices:
                    environment[match[1]] = Fraction(index)
                    self.run_lines([inner[4:] for inner in lines[number + 1 : end]], environment)
            elif line.startswith("output "):
                return self.run_output(environment, line.removeprefix("output "))
            elif match := re.fullmatch(r"(\S.*?) *([:+])= *(.+?)(?: keeping (.+))?", line):
                targets = list_items(parse_expression(match[1]))
                if match[3].partition("(")[0] in self.callees:
                    self.run_call(environment, targets, match[3], re.findall(r"\w+", match[4] or ""))
                else:
                    self.run_assignment(environment, targets, match[3], is_block=match[2] == "+")
        return None

    def bind_numbers(self, numbers):
        """Return the environment of `numbers`, in which an array is a list and a function is a text."""
        environment = dict(self.abbreviations)
        tokens = [f"1 .. {self.token_count}"] if self.token_count else []
        declarations = [
            *self.parameters,
            *map(parse_expression, [self.token_count] if tokens else []),
            *self.variables,
        ]
        for (name, ranges), suffix in product(map(split_reference, self.inputs), self.suffixes):
            indices = ", ".join([*tokens, *map(ast.unparse, ranges)])
            declarations.append(parse_expression(f"{name}{suffix}[{indices}]" if indices else name + suffix))
        for declaration in declarations:
            name, arguments = split_reference(declaration)
            if name not in numbers:
                continue
            if isinstance(declaration, ast.Call):
                environment[name] = make_function(
                    [a.id for a in arguments], parse_expression(numbers[name]), {}
                )
                continue
            keys = list(product(*(evaluate_range(bounds, environment) for bounds in arguments)))
            entries = dict(zip(keys, map(Fraction, flatten_lists(numbers[name])), strict=True))
            environment[name] = entries if arguments else entries[()]
        return environment

    def run_tokens(self, environment, inputs):
        """Return the outputs of an RNN, with the token as their first index."""
        memory_names = [node.id for node in self.list_declarations("memory")]
        layer = next(line for line in self.lines if re.match(rf"{memory_names[0]}\b.*:=", line))
        memory, sequences = {}, {}
        for target in list_items(parse_expression(layer.partition(":=")[0])):
            zeros = {key: Fraction(0) for key, _ in iterate_target(target, environment)}
            memory[split_reference(target)[0]] = zeros.get((), zeros)
        for token in range(1, int(environment[self.token_count]) + 1):
            rows = {
                name: {k[1:]: z for k, z in array.items() if k[0] == token} for name, array in inputs.items()
            }
            state = environment | memory | {name: row.get((), row) for name, row in rows.items()}
            for name, value in self.run_lines(self.lines, state).items():
                entries = value if isinstance(value, dict) else {(): value}
                sequences.setdefault(name, {}).update({(token, *key): z for key, z in entries.items()})
            memory = {name: state[name] for name in memory}
        return sequences

    def compute_outputs(self, environment):
        """Return the outputs of every run by their names. An array is a dict by index tuples."""
        outputs, environment = {}, environment | {LAYER_COUNT: 0}
        for suffix in self.suffixes:
            inputs = {name: environment[name + suffix] for name, _ in map(split_reference, self.inputs)}
            if self.token_count:
                found = self.run_tokens(environment, inputs)
            else:
                found = self.run_lines(self.lines, environment | inputs)
            outputs |= {name + suffix: value for name, value in found.items()}
        return outputs

    def list_outputs(self, numbers):
        """Return the entries of all outputs at `numbers`, in the order of the network's outputs."""
        values = self.compute_outputs(self.bind_numbers(numbers)).values()
        return [z for value in values for z in (value.values() if isinstance(value, dict) else [value])]

    def is_counterexample(self, numbers):
        """Whether `numbers` satisfy what is assumed and supposed, and violate a claim or give no member."""
        try:
            environment = self.bind_numbers(numbers)
        except ValueError:  # a list has another length than its array
            return False
        try:
            if not all(evaluate_formula(text, environment) for text in self.list_lines("assume", "suppose")):
                return False
            environment |= self.compute_outputs(environment)
            claims = (re.sub(r'^"[^"]*":', "", text) for text in self.list_lines("claim"))
            return not all(evaluate_formula(text, environment) for text in claims)
        except UNDEFINED_ERRORS:
            return True


DENSITY_DECLARATIONS = [
    "integer dx, dy, n",
    "real gap, eps, B, V[0 .. n^dx - 1, 1 .. dy]",
    "input x[1 .. dx]",
]


def load_programs(text):
    """Return the families of `text` by the names that call them. `proves density` gives only declarations."""
    programs, result_id = {}, "here"
    code = [line.partition("#")[0].rstrip() for line in text.splitlines()]
    code = "\n".join(line for line in code if line and line.split()[0] not in PROOF_KEYWORDS)
    for section in re.split(r"(?m)^(?=(?:family|resnet|from) )", code)[1:]:
        lines = section.replace("proves density", "\n".join(DENSITY_DECLARATIONS)).splitlines()
        keyword, name = lines[0].split()
        if keyword == "from":
            result_id = name
            continue
        aliases = [] if result_id == "here" else [result_id, f"{result_id}.{name}", result_id.split(".")[-1]]
        names = [name, *(alias for alias in aliases if alias not in FUNCTIONS)]
        programs |= dict.fromkeys(names, FamilyProgram(lines, dict(programs)))
    return programs
