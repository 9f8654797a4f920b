"""The lines of one family, parsed into a `Family`. The body of a loop is indented."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.base.errors import quote_value, suggest_name
from exactnets.trusted.syntax.parser import is_name
from exactnets.trusted.syntax.tree import (
    Call,
    Comparison,
    Name,
    Node,
    Number,
    SourceSpan,
    Subscript,
    collect_free_names,
    get_children,
    iterate_nodes,
)

from . import density
from .affine_terms import AffineTermReader
from .line_parser import LineParser
from .names import BUILTIN_ARITIES, PROOF_KEYWORDS, RESERVED_KEYWORDS, NameTable, check_name
from .program import (
    AffineTerm,
    AssignmentStatement,
    CallInput,
    CallStatement,
    Declaration,
    Family,
    FamilyStatement,
    HaveStatement,
    IndexHintStatement,
    IndexRange,
    Lambda,
    LoopStatement,
    ResidualCallStatement,
    SizeKind,
    ValueDefinition,
    raise_at,
    reject_node,
)

_KEYWORDS = (*RESERVED_KEYWORDS, *SizeKind, "function", "proves")
_ONE = Number(Fraction(1))


class SourceLine(NamedTuple):
    """`code` is the line without its comment. It is not blank."""

    number: int
    code: str

    @property
    def words(self) -> list[str]:
        return self.code.split()

    @property
    def indentation(self) -> int:
        return len(self.code) - len(self.code.lstrip())

    @property
    def span(self) -> SourceSpan:
        return SourceSpan(self.code, self.indentation, len(self.code), self.number)

    @property
    def keyword(self) -> str | None:
        """The first word, unless the line is an assignment. A value may be named `depth`, for example."""
        word, is_assignment = self.words[0], ":=" in self.code or "+=" in self.code
        return None if is_assignment and word not in RESERVED_KEYWORDS else word


class _Target(NamedTuple):
    """The left side of an assignment. `entry` is set where it was written as one entry, such as `R[p]`."""

    name: str
    ranges: tuple[IndexRange, ...]
    entry: Subscript | None = None


class FamilyParser:
    """Parses `lines` into `family`, which may call the families in `callees` by their keys."""

    def __init__(self, family: Family, lines: Sequence[SourceLine], callees: Mapping[str, Family]) -> None:
        self.family, self.callees = family, callees
        self.remaining_lines = list(reversed(lines))
        self.names = NameTable()
        self.value_names: set[str] = set()
        self.loop_indices: list[str] = []
        self.last_line_number = 0

    def parse_family(self, span: SourceSpan) -> Family:
        family = self.family
        if any(line.words == ["proves", "density"] for line in self.remaining_lines):
            for code in density.DENSITY_SPECIFICATION.splitlines():
                self._parse_declaration(SourceLine(0, code))
            family.body.append(HaveStatement(self._parse_formula(LineParser(density.CELL_RANGE_LEMMA))))
            family.proves_density = True
        while self.remaining_lines:
            self._parse_line(family.closing if family.outputs else family.body, family.token_invariants)
        family.abbreviations = self.names.abbreviations
        if not family.outputs or not family.claims:
            raise_at(span, f"{family.name} needs an input, an output and a claim")
        if family.token_invariants and family.kind != "rnn":
            raise_at(family.token_invariants[0].span, "an invariant must stand in its loop, indented")
        if family.run_suffixes != ("",):
            for name in sorted(self.names.constant_names | self.names.rebindable_names):
                if name.endswith(family.run_suffixes):
                    raise_at(span, f"{name} would be taken for a value in one run")
        return family

    # Expressions

    def expand_node(self, node: Node) -> Node:
        self.family.source_formulas.append(node)
        for part in iterate_nodes(node):
            if isinstance(part, Name) and part.name.startswith("_"):  # it could read a generated index
                check_name(part.name, part.span)
        self.family.expanded_formulas.append(expanded := replace(self.names.expand_node(node)))
        return expanded

    def _parse_formula(self, parser: LineParser) -> Node:
        formula = parser.parse_formula()
        parser.expect_end()
        return self.expand_node(formula)

    def _expand_range(self, bounds: IndexRange) -> IndexRange:
        return IndexRange(bounds.index, self.expand_node(bounds.low), self.expand_node(bounds.high))

    def _read_lambda(self, head: Node, body: Node) -> tuple[str, Lambda]:
        """Return the name and the definition in `name = body`, `name[j] = body` or `name(u) = body`."""
        parameters = [child.name for child in get_children(head) if isinstance(child, Name)]
        if not isinstance(head, Name | Subscript | Call) or len(parameters) != len(get_children(head)):
            reject_node(head, "is not of the form NAME, NAME[j] or NAME(u)")
        self.names.declare_names(parameters, head.span, is_rebindable=True)
        for node in iterate_nodes(body):
            if isinstance(node, Subscript) and node.name in parameters:
                reject_node(node, f"indexes the argument {node.name}, which is a number and not an array")
        return head.name, Lambda(tuple(parameters), self.expand_node(body))

    def _read_named_argument(self, node: Node) -> tuple[str, Lambda]:
        if not isinstance(node, Comparison) or node.operator != "=":
            reject_node(node, "is not of the form NAME = VALUE")
        return self._read_lambda(node.left, node.right)

    def _make_reference(self, name: str, declaration: Declaration, span: SourceSpan) -> Lambda:
        """Return a lambda with the arity of `declaration` that reads the name or abbreviation `name`."""
        parameters = tuple(f"_{position}" for position in range(declaration.arity))
        arguments = tuple(map(Name, parameters))
        reference_type = Call if declaration.arguments else Subscript
        reference = reference_type(name, arguments, span=span) if arguments else Name(name, span=span)
        return Lambda(parameters, self.names.expand_node(reference))

    def _read_arguments(
        self, declarations: Sequence[Declaration], nodes: Sequence[Node], span: SourceSpan
    ) -> dict[str, Lambda]:
        """Return by name the arguments for `declarations` that `nodes` give as `NAME = VALUE`.

        An omitted argument defaults to the constant or loop index of the same name, unless that is an
        abbreviation of another arity.
        """
        arities = {declaration.name: declaration.arity for declaration in declarations}
        arguments: dict[str, Lambda] = {}
        for node in nodes:
            name, function = self._read_named_argument(node)
            if name not in arities:
                reject_node(node, f"names nothing that the callee declares; {suggest_name(name, arities)}")
            if name in arguments or len(function.parameters) != arities[name]:
                reject_node(node, f"must be given once, with {arities[name]} indices or arguments")
            arguments[name] = function
        for declaration in declarations:
            name, abbreviation = declaration.name, self.names.abbreviations.get(declaration.name)
            if name in arguments or (abbreviation and len(abbreviation.parameters) != declaration.arity):
                continue
            if name in self.names.constant_names or name in self.loop_indices:
                arguments[name] = self._make_reference(name, declaration, span)
        return arguments

    def _read_affine_term(self, node: Node, indices: Iterable[str], allows_neurons: bool) -> AffineTerm:
        """Return the expanded `node` as an affine term. `indices` are open in it, beside those of loops."""
        self._check_not_a_family_call(node)
        index_names = frozenset((*self.loop_indices, *indices))
        reader = AffineTermReader(self.value_names, self.names.function_names, index_names, allows_neurons)
        return reader.read_term(node)

    # Statements

    def _take_line(self) -> SourceLine:
        line = self.remaining_lines.pop()
        self.last_line_number = line.number
        if line.keyword not in PROOF_KEYWORDS:
            self.family.statement_lines.append("    " * len(self.loop_indices) + " ".join(line.words))
        return line

    def _parse_line(self, body: list[FamilyStatement], invariants: list[Node]) -> None:
        """Parse the next line or loop. Append a statement to `body`, and an invariant to `invariants`."""
        line = self._take_line()
        parser = LineParser(line.code, line.number)
        parser.position = int(line.keyword is not None)
        match line.keyword:
            case "invariant":
                invariants.append(self._parse_formula(parser))
            case "have":
                self._add_have(self._parse_formula(parser), body)
            case "indices":
                body.append(IndexHintStatement(tuple(map(self.expand_node, parser.parse_terms()))))
                parser.expect_end()
            case "use":
                if not body or not isinstance(call := body[-1], CallStatement | ResidualCallStatement):
                    raise_at(line.span, "use must follow a call")
                use = self._read_arguments(call.callee.variables, parser.parse_list(""), line.span)
                body[-1] = replace(call, uses=(*call.uses, use))
            case "for" | None if self.family.outputs or not self.family.inputs:
                raise_at(line.span, "a layer or a loop must stand between input and output")
            case "for":
                body.append(self._parse_loop(parser, line))
            case None:
                body.append(self._parse_assignment(parser, line.span))
            case keyword if keyword in _KEYWORDS and keyword != "let" and self.loop_indices:
                raise_at(line.span, f"{keyword} cannot stand in a loop")
            case _:
                self._parse_declaration(line)

    def _add_have(self, formula: Node, body: list[FamilyStatement]) -> None:
        """Append `formula` to `body`, or to the parameter lemmas if it precedes the program and reads only
        parameters.
        """
        family = self.family
        is_first = body is family.body and all(
            isinstance(s, HaveStatement | IndexHintStatement) for s in body
        )
        if is_first and collect_free_names(formula) <= {parameter.name for parameter in family.parameters}:
            family.parameter_lemmas.append(formula)
        else:
            body.append(HaveStatement(formula))

    def _parse_loop(self, parser: LineParser, line: SourceLine) -> LoopStatement:
        bounds = self._expand_range(parser.parse_range())
        parser.expect(":")
        parser.expect_end()
        self.names.declare_names([bounds.index], line.span, is_rebindable=True)
        body: list[FamilyStatement] = []
        invariants: list[Node] = []
        self.loop_indices.append(bounds.index)
        while self.remaining_lines and self.remaining_lines[-1].indentation > line.indentation:
            self._parse_line(body, invariants)
        self.loop_indices.pop()
        return LoopStatement(bounds, tuple(body), tuple(invariants), line.span, self.last_line_number)

    def _parse_target(self, parser: LineParser) -> _Target:
        start, name = parser.position, parser.parse_name()
        if not parser.accept("["):
            return _Target(name, ())
        if parser.peek(1) != "in":
            indices = tuple(map(self.expand_node, parser.parse_list("]")))
            entry_ranges = tuple(IndexRange(f"_{k}", index, index) for k, index in enumerate(indices))
            return _Target(name, entry_ranges, Subscript(name, indices, span=parser.get_span(start)))
        ranges = [self._expand_range(parser.parse_range())]
        while parser.accept(","):
            ranges.append(self._expand_range(parser.parse_range()))
        parser.expect("]")
        self.names.declare_names([bounds.index for bounds in ranges], parser.get_span(start), True)
        return _Target(name, tuple(ranges))

    def _parse_targets(self, parser: LineParser) -> list[_Target]:
        targets = [self._parse_target(parser)]
        while parser.accept(","):
            targets.append(self._parse_target(parser))
        return targets

    def _define_values(
        self, targets: Sequence[_Target], nodes: Sequence[Node], span: SourceSpan, is_block: bool = False
    ) -> AssignmentStatement:
        if len(nodes) != len(targets):
            raise_at(
                span, f"expected {len(targets)} values or one call of an earlier family, found {len(nodes)}"
            )
        definitions = []
        for target, source_node in zip(targets, nodes, strict=True):
            if target.entry and not is_block:
                reject_node(target.entry, "is one entry; assign an array as NAME[j in LOW .. HIGH]")
            node = self.expand_node(source_node)
            term = self._read_affine_term(node, [r.index for r in target.ranges], allows_neurons=True)
            definitions.append(ValueDefinition(target.name, target.ranges, node, term))
        self.value_names.update(target.name for target in targets)
        return AssignmentStatement(tuple(definitions), is_block, span)

    def _check_not_a_family_call(self, node: Node) -> None:
        if isinstance(node, Call) and node.name not in {*BUILTIN_ARITIES, *self.names.function_names}:
            if node.name == self.family.name:
                reject_node(node, "is recursive, and a family may call only earlier ones; write a loop")
            if node.name in self.callees:
                side_by_side = f"p[j in 1 .. n] := {node.name}(...)"
                reject_node(
                    node, f"must be all that follows :=; calls side by side are written {side_by_side}"
                )
            known = [*BUILTIN_ARITIES, *self.names.function_names, *self.callees]
            reject_node(node, f"is no function and no earlier family; {suggest_name(node.name, known)}")
        for child in get_children(node):
            self._check_not_a_family_call(child)

    def _parse_assignment(self, parser: LineParser, span: SourceSpan) -> FamilyStatement:
        targets = self._parse_targets(parser)
        self.names.declare_names([target.name for target in targets], span, is_rebindable=True)
        if not (is_block := parser.accept("+=")):
            parser.expect(":=")
        start = parser.position
        callee_name = None if is_block else self._accept_callee_name(parser)
        if callee_name is None:
            return self._define_values(targets, parser.parse_list(""), span, is_block)
        call = parser.parse_call(start, callee_name)
        if not isinstance(call, Call):
            reject_node(call, f"is no call, but {callee_name} is a family here; rename the family")
        kept = parser.parse_names() if parser.accept("keeping") else ()
        if parser.peek():
            parser.raise_error(
                "a call must be all that follows :=; side by side, write p[j in 1 .. n] := NAME(...)"
            )
        self.names.declare_names(kept, span, is_rebindable=True)
        return self._read_call(targets, self.callees[callee_name], call, kept, span)

    def _accept_callee_name(self, parser: LineParser) -> str | None:
        """Consume `NAME(` and return the name if it begins a call of a family, or else return None. The name
        may be dotted.
        """
        length = 1
        while parser.peek(length) == ".":
            length += 2
        name = "".join(map(parser.peek, range(length)))
        if (
            name not in self.names.constant_names
            and name not in self.callees
            and name.lower() in self.callees
        ):
            name = name.lower()  # as with a built-in function, the letter case of a call does not count
        # A library's family is not in the text that the user wrote, so it never hides a name declared there.
        is_hidden = name in self.callees and "." in self.callees[name].name and self.names.is_callable(name)
        if name in self.callees and not is_hidden and parser.peek(length) == "(":
            parser.position += length + 1
            return name
        if length > 1 and is_name(parser.peek()):
            parser.raise_error(f"{name} is no result that has a family")
        return None

    def _read_call_input(
        self, node: Node, declaration: Declaration, ranges: Sequence[IndexRange]
    ) -> CallInput:
        if not declaration.ranges:
            function = Lambda((), self.expand_node(node))
        elif isinstance(node, Name):
            function = self._make_reference(node.name, declaration, node.span)
        else:
            _, function = self._read_named_argument(node)
        if len(function.parameters) != declaration.arity:
            reject_node(node, f"must be an array with {declaration.arity} indices")
        indices = [*(bounds.index for bounds in ranges), *function.parameters]
        return CallInput(function, self._read_affine_term(function.body, indices, allows_neurons=False))

    def _read_call(
        self, targets: Sequence[_Target], callee: Family, call: Node, kept: tuple[str, ...], span: SourceSpan
    ) -> CallStatement | ResidualCallStatement:
        nodes, input_count = get_children(call), len(callee.inputs)
        if len(nodes) < input_count or len(targets) != len(callee.outputs):
            reject_node(call, f"takes {input_count} inputs, and gives {len(callee.outputs)} outputs")
        arguments = self._read_arguments(callee.parameters, nodes[input_count:], span)
        for parameter in callee.parameters:
            if parameter.name not in arguments:
                reject_node(call, f"needs a value for the parameter {parameter.name}")
        uses = (self._read_arguments(callee.variables, (), span),)
        if self.family.kind == "resnet":
            state = tuple(target.entry or Name(target.name, span=span) for target in targets)
            has_ranges = any(target.ranges and not target.entry for target in targets)
            if kept or has_ranges or tuple(map(self.expand_node, nodes[:input_count])) != state:
                reject_node(call, "must take the part of the state that it assigns, as in R := NAME(R)")
            return ResidualCallStatement(state, callee, arguments, uses, span)
        if any(target.entry or target.ranges != targets[0].ranges for target in targets):
            reject_node(call, "must be assigned to names, or to arrays that all have the same range")
        ranges = targets[0].ranges
        inputs = tuple(
            self._read_call_input(n, d, ranges) for n, d in zip(nodes, callee.inputs, strict=False)
        )
        names = tuple(target.name for target in targets)
        self.value_names.update(names)
        return CallStatement(names, ranges, callee, inputs, arguments, kept, uses, span)

    # Declarations

    def _parse_declarations(self, parser: LineParser, kind: str) -> list[Declaration]:
        declarations: list[Declaration] = []
        while not declarations or parser.accept(","):
            start, name, ranges = parser.position, parser.parse_name(), list[IndexRange]()
            arguments: tuple[str, ...] = ()
            if kind == "function":
                parser.expect("(")
                arguments = parser.parse_names()
                parser.expect(")")
                if name.lower() in BUILTIN_ARITIES or len(set(arguments)) < len(arguments):
                    parser.raise_error(f"the function {name} needs a new name, and distinct arguments")
                self.names.function_names.add(name)
            elif parser.accept("["):
                while not ranges or parser.accept(","):
                    ranges.append(self._expand_range(parser.parse_bounds(f"_{len(ranges)}")))
                parser.expect("]")
            self.names.declare_names([name], parser.get_span(start))
            declarations.append(Declaration(name, kind == "integer", tuple(ranges), arguments))
        return declarations

    def _parse_claim(self, parser: LineParser, line: SourceLine) -> None:
        name = " ".join(line.words[1:])
        if parser.peek().startswith('"') and parser.peek(1) == ":":
            name = " ".join(parser.peek()[1:-1].split()) or name
            parser.position += 2
        if name in self.family.claims:
            raise_at(line.span, f"two claims are named {quote_value(name)}")
        self.family.claims[name] = self._parse_formula(parser)

    def _parse_output(self, parser: LineParser, line: SourceLine) -> None:
        targets = self._parse_targets(parser) if ":=" in line.code else []
        if targets:
            parser.expect(":=")
        nodes = parser.parse_list("")
        if self.family.proves_density:
            output_range = (_ONE, Name("dy"))
            targets = targets or [_Target("y", (IndexRange("_0", *output_range),))]
            if [(t.name, [(r.low, r.high) for r in t.ranges]) for t in targets] != [("y", [output_range])]:
                raise_at(line.span, "a family that proves density has the outputs y[l in 1 .. dy]")
        if not targets:
            targets = [_Target("y" if len(nodes) == 1 else f"y{k + 1}", ()) for k in range(len(nodes))]
        self.names.declare_names([target.name for target in targets], line.span)
        statement = self._define_values(targets, nodes, line.span)
        self.family.body.append(statement)
        self.family.outputs = statement.definitions

    def _parse_tokens(self, parser: LineParser, span: SourceSpan) -> None:
        index = parser.parse_name()
        parser.expect("of")
        count = Name(parser.parse_name(), span=span)
        self.names.declare_names([index, count.name], span)
        self.family.kind, self.family.token_range = "rnn", IndexRange(index, _ONE, count)
        self.family.variables.insert(0, Declaration(count.name, is_integer=True))
        self.family.suppositions.insert(0, Comparison(">=", count, _ONE))

    def _parse_declaration(self, line: SourceLine) -> None:
        family, keyword, parser = self.family, line.words[0], LineParser(line.code, line.number)
        parser.position = 1
        if family.proves_density and keyword in density.FORBIDDEN_KEYWORDS:
            raise_at(
                line.span, f"`proves density` fixes the specification, so the family has no {keyword} line"
            )
        match keyword:
            case "integer" | "real" | "function":
                family.parameters += self._parse_declarations(parser, keyword)
            case "variable":
                if not (is_integer := parser.accept("integer")) and not parser.accept("real"):
                    parser.raise_expected("integer or real")
                family.variables += self._parse_declarations(parser, "integer" if is_integer else "real")
            case "assume":
                family.hypotheses.append(hypothesis := self._parse_formula(parser))
                if family.proves_density and not collect_free_names(hypothesis) <= density.DIMENSION_NAMES:
                    raise_at(line.span, "a family that proves density may add hypotheses on dx and dy alone")
            case "suppose":
                family.suppositions.append(self._parse_formula(parser))
            case "claim":
                self._parse_claim(parser, line)
            case "let":
                head = parser.parse_operand()
                parser.expect("=")
                name, abbreviation = self._read_lambda(head, parser.parse_formula())
                self.names.declare_names([name], head.span)
                self.names.abbreviations[name] = abbreviation
            case "input" if not family.inputs:
                family.inputs = self._parse_declarations(parser, "real")
                self.value_names.update(declaration.name for declaration in family.inputs)
            case "output" if family.inputs and not family.outputs:
                self._parse_output(parser, line)
            case "runs" if family.run_suffixes == ("",):
                runs = parser.parse_names()
                for run in runs:
                    check_name(run, line.span)
                    if "_" in run or runs.count(run) > 1:
                        raise_at(line.span, "the names of runs must be distinct, and have no underscore")
                family.run_suffixes = tuple(f"_{run}" for run in runs)
            case "tokens" if family.kind == "dense":
                self._parse_tokens(parser, line.span)
            case "memory" if family.kind == "rnn" and not family.memory:
                family.memory = parser.parse_names()
                self.names.declare_names(family.memory, line.span, is_rebindable=True)
                self.value_names.update(family.memory)
            case "proves":
                parser.expect("density")
            case _ if keyword in SizeKind and keyword not in family.sizes:
                family.sizes[SizeKind(keyword)] = self.expand_node(parser.parse_expression())
            case _ if keyword in _KEYWORDS:
                raise_at(line.span, f"{keyword} cannot stand here: it is repeated, or out of order")
            case _:
                advice = suggest_name("output" if keyword == "return" else keyword, _KEYWORDS)
                if LineParser(line.code).peek(1) in ("=", ",", "["):
                    advice = "an assignment is written with :="
                raise_at(line.span, f"{quote_value(keyword)} begins no line; {advice}")
        parser.expect_end()
