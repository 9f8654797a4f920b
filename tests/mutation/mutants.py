"""Generation of the mutants of a file, by mutmut's operators and by deleting a call, a `raise` or a `case`.

Only function bodies are mutated. Operators that pass None or drop an argument are excluded, because `mypy
--strict` rejects their results. So are changes to messages, to progress reports and to the `strict` argument
of `zip`.
"""

import difflib
from collections import Counter
from typing import NamedTuple

import libcst as cst
from libcst.metadata import MetadataWrapper, ParentNodeProvider, WhitespaceInclusivePositionProvider
from mutmut.mutation.mutators import mutation_operators

EXCLUDED_OPERATORS = (
    "string.lower",
    "string.upper",
    "assignment",
    "argument.keyword",
    "argument.removal",
    "lambda",
)
OPERATORS = [
    (kind, operator)
    for kind, name, operator in mutation_operators
    if name not in EXCLUDED_OPERATORS and kind is not cst.Match
]
DELETED = "pass"
UNMATCHABLE_PATTERN = '"no such case"'
REPORTING = ("report_progress(", "problem.notes.append(")


class Mutant(NamedTuple):
    """A replacement of source[start:end] by `text`. `key` identifies it, and `lines` spans its statement."""

    key: str
    function: str
    lines: range
    start: int
    end: int
    text: str

    def apply_to_source(self, source):
        return source[: self.start] + self.text + source[self.end :]


def _is_reporting_only(node, code):
    """Return whether `node` only reports progress or adds a note, possibly under an `if`."""
    if isinstance(node, cst.If) and node.orelse is None:
        return all(code(line).strip().startswith(REPORTING) for line in node.body.body)
    return isinstance(node, cst.Call) and code(node).startswith(REPORTING)


def _is_location_argument(ancestors, code):
    """Return whether a string is a validator's `location`, which appears only in messages."""
    argument, call = ancestors[:2]
    if not (isinstance(argument, cst.Arg) and isinstance(call, cst.Call)):
        return False
    position, name = call.args.index(argument), code(call.func)
    if name in ("check_length", "check_limit"):
        return position == 2
    return position == 1 and (
        isinstance(call.func, cst.Call) or name.startswith(("parse_", "_parse_", "read_"))
    )


def _is_excluded(node, ancestors, code):
    if isinstance(node, cst.SimpleString) and _is_location_argument(ancestors, code):
        return True
    if isinstance(node, cst.BaseString) and (not isinstance(node, cst.SimpleString) or " " in node.value):
        return True
    if isinstance(ancestors[0], cst.Arg) and code(ancestors[0]).startswith("strict=True"):
        return True
    return any(
        isinstance(
            ancestor, cst.Raise | cst.FormattedString | cst.Annotation | cst.Decorator | cst.Parameters
        )
        or _is_reporting_only(ancestor, code)
        for ancestor in ancestors
    )


def _iter_replacements(node, parent, code):
    if isinstance(parent, cst.MatchCase) and node is parent.pattern:
        yield UNMATCHABLE_PATTERN
    for kind, operator in OPERATORS:
        if isinstance(node, kind):
            yield from (code(changed) for changed in operator(node))
    is_call = isinstance(node, cst.Expr) and isinstance(node.value, cst.Call)
    if isinstance(node, cst.Raise) or (is_call and not _is_reporting_only(node.value, code)):
        yield DELETED


def _describe_change(old, new):
    """Return the first line of `new` that differs from `old`, or describe what was deleted."""
    if UNMATCHABLE_PATTERN in new or (new.strip().endswith("pass") and not old.strip().endswith("pass")):
        return "without " + " ".join(old.split())[:80]
    added = [
        line[1:].strip()
        for line in difflib.unified_diff(old.split("\n"), new.split("\n"), n=0)
        if line[:1] == "+"
    ]
    return added[1] if added[1:] else "without " + " ".join(old.split())[:80]


def generate_mutants(name, source):
    wrapper = MetadataWrapper(cst.parse_module(source))
    parents, spans = (
        wrapper.resolve(ParentNodeProvider),
        wrapper.resolve(WhitespaceInclusivePositionProvider),
    )
    code, lines, seen = wrapper.module.code_for_node, source.split("\n"), Counter()
    offsets = [0, 0]
    for line in lines:
        offsets.append(offsets[-1] + len(line) + 1)
    for node, span in sorted(spans.items(), key=lambda item: (item[1].start.line, item[1].start.column)):
        ancestors = [node]
        while ancestors[-1] in parents:
            ancestors.append(parents[ancestors[-1]])
        scopes = [
            ancestor for ancestor in ancestors[1:] if isinstance(ancestor, cst.FunctionDef | cst.ClassDef)
        ]
        if not any(isinstance(scope, cst.FunctionDef) for scope in scopes):
            continue
        changes = list(_iter_replacements(node, ancestors[1], code))
        if not changes or _is_excluded(node, ancestors[1:], code):
            continue
        function = ".".join(scope.name.value for scope in reversed(scopes))
        statement = next(
            spans[a]
            for a in ancestors
            if isinstance(a, cst.BaseStatement | cst.BaseSmallStatement | cst.MatchCase)
        )
        start, end = (offsets[at.line] + at.column for at in (span.start, span.end))
        first, last = offsets[span.start.line], offsets[span.end.line + 1] - 1
        for text in changes:
            description = _describe_change(source[first:last], source[first:start] + text + source[end:last])
            key = f"{name} {function}: {description}"
            seen[key] += 1
            if text == DELETED:  # the names stay, so that a closure keeps its free variables
                inner = node.exc if isinstance(node, cst.Raise) else node.value
                text = f"False and ({code(inner)})" if inner else text
            covering = range(statement.start.line, span.end.line + 1)
            yield Mutant(key + f" [{seen[key]}]" * (seen[key] > 1), function, covering, start, end, text)
