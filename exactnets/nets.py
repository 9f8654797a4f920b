"""Build networks from formulas, and from other networks."""

from exactnets.api.compiling import from_expression
from exactnets.builders.combinators import affine, compose, identity, repeat, stack

__all__ = ["affine", "compose", "from_expression", "identity", "repeat", "stack"]
