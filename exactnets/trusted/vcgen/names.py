"""The names of one family while it is parsed, and the expansion of its abbreviations."""

from collections.abc import Iterable
from dataclasses import replace

from exactnets.trusted.base.errors import check_limit
from exactnets.trusted.syntax.tree import (
    CONNECTIVE_NAMES,
    Call,
    ForAll,
    ForAllReal,
    Name,
    Node,
    Reduction,
    SourceSpan,
    Subscript,
    get_children,
    map_children,
    normalize_connective,
    substitute_names,
)

from .program import Lambda, raise_at, reject_node

MAX_EXPANDED_NODES = 100_000

# The least and the greatest number of arguments. Built-in functions may be typed in any letter case.
BUILTIN_ARITIES: dict[str, tuple[int, int | None]] = {
    **dict.fromkeys(("relu", "abs", "step", "floor", "ceil", "ceil_log2"), (1, 1)),
    **dict.fromkeys(("leaky_relu", "div", "mod"), (2, 2)),
    **dict.fromkeys(("max", "min", "piecewise"), (1, None)),
}
# A library result with one of these names is called by its entire id, so that the name keeps its meaning.
BUILTIN_NAMES = frozenset((*BUILTIN_ARITIES, "sum", "prod"))
PROOF_KEYWORDS = ("invariant", "have", "use", "indices")
RESERVED_KEYWORDS = (
    *("family", "resnet", "integer", "real", "assume", "variable", "suppose", "claim", "width", "input"),
    *("output", "runs", "tokens", "memory", "let", "for", *PROOF_KEYWORDS),
)
# No other word may be added here, because a saved family may use it as a name.
_RESERVED_NAMES = frozenset(
    (
        *RESERVED_KEYWORDS,
        *("relu", "max", "min", "abs", "step", "floor", "div", "mod", "piecewise", "implies"),
        *("keeping", "in", "and", "or", "not", "true", "false"),
    )
)


def check_name(name: str, span: SourceSpan) -> None:
    """Raise `BadInput` at `span` if `name` is reserved or, like generated names, begins with `_`."""
    if name.lower() in _RESERVED_NAMES:
        raise_at(span, f"{name} is a word of the language, so it cannot be a name")
    if name.startswith("_"):
        raise_at(span, f"the name {name} must begin with a letter")


class NameTable:
    """A *constant* name keeps one meaning. A *rebindable* one is an index, an argument or a value."""

    def __init__(self) -> None:
        self.constant_names: set[str] = set()
        self.rebindable_names: set[str] = set()
        self.function_names: set[str] = set()
        self.abbreviations: dict[str, Lambda] = {}

    def declare_names(self, names: Iterable[str], span: SourceSpan, is_rebindable: bool = False) -> None:
        names = list(names)
        for name in names:
            check_name(name, span)
            if names.count(name) > 1:
                raise_at(span, f"{name} is named twice")
            if name in self.constant_names or (name in self.rebindable_names and not is_rebindable):
                raise_at(span, f"{name} has a meaning already, and keeps it")
        (self.rebindable_names if is_rebindable else self.constant_names).update(names)

    def is_callable(self, name: str) -> bool:
        """Return whether `name` is a function, or an abbreviation with arguments."""
        abbreviation = self.abbreviations.get(name)
        return name in self.function_names or (abbreviation is not None and bool(abbreviation.parameters))

    def expand_node(self, node: Node) -> Node:
        """Return `node` with each abbreviation replaced by its body, and built-in names in lower case."""
        expanded = self._expand_recursively(node)
        self._check_size(expanded)
        return expanded

    def _check_size(self, node: Node) -> None:
        """Check the node count of `node` against `MAX_EXPANDED_NODES`. A shared subtree counts at each
        occurrence.
        """
        stack, node_count = [node], 0
        while stack and node_count <= MAX_EXPANDED_NODES:
            stack += get_children(stack.pop())
            node_count += 1
        check_limit(node_count, MAX_EXPANDED_NODES, "parts of an expression")

    def _expand_recursively(self, node: Node) -> Node:
        if isinstance(node, ForAll | Reduction | ForAllReal):
            self.declare_names([node.name if isinstance(node, ForAllReal) else node.index], node.span, True)
        node = map_children(node, self._expand_recursively)
        if not isinstance(node, Name | Subscript | Call):
            return node
        if abbreviation := self.abbreviations.get(node.name):
            return self._apply_abbreviation(abbreviation, node)
        if not isinstance(node, Call) or node.name in self.function_names:
            return node
        if node.function in BUILTIN_ARITIES:
            return Call(node.function, node.arguments, span=node.span)
        # A saved family may call an abbreviation in another letter case. New text is refused as ambiguous.
        matches = [value for name, value in self.abbreviations.items() if name.lower() == node.function]
        if len(matches) == 1 and node.function not in CONNECTIVE_NAMES:
            return self._apply_abbreviation(matches[0], node)
        return normalize_connective(node)

    def _apply_abbreviation(self, abbreviation: Lambda, use: Node) -> Node:
        """Return the body of `abbreviation` at the arguments of `use`. With arguments, it has the source span
        of `use`.
        """
        arguments = get_children(use)
        if len(arguments) != len(abbreviation.parameters):
            reject_node(use, f"needs {len(abbreviation.parameters)} indices or arguments")
        if not arguments:
            return abbreviation.body
        for argument in arguments:
            self._check_size(argument)
        replacements = dict(zip(abbreviation.parameters, arguments, strict=True))
        return replace(substitute_names(abbreviation.body, replacements), span=use.span)
