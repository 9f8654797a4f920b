"""Claims about a final Softmax or Sigmoid, which are decided on the logits.

Both functions preserve order. The network that is read therefore ends in the logits of a Softmax, and in
logit + 1/2 for a Sigmoid, which is on the same side of 1/2 as the probability is.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.networks.network import Network
from exactnets.trusted.syntax.parser import parse_expression
from exactnets.trusted.syntax.tree import Comparison, Name, Node, Number, Product, Reciprocal, get_children


@dataclass(frozen=True, eq=False)
class ProbabilityGroup:
    """A set of outputs that are ordered as their logits are. The network gives logit + `offset` for each."""

    offset: Fraction = Fraction(0)


SIGMOID_GROUP = ProbabilityGroup(Fraction(1, 2))  # all Sigmoid outputs, and the constant 1/2


class ImportedNetwork(NamedTuple):
    """A network, and the group of each output that stands for a probability. Other outputs have None."""

    network: Network
    groups: Sequence[ProbabilityGroup | None] = ()


def describe_logit_outputs(groups: Sequence[ProbabilityGroup | None]) -> tuple[str, ...]:
    """Return the remarks that tell a user what the outputs y of such a network are."""
    remarks = []
    if set(groups) - {None, SIGMOID_GROUP}:
        remarks.append(
            "The network is read up to its final Softmax, which preserves order. Its y are the logits."
        )
    if SIGMOID_GROUP in groups:
        remarks.append(
            "The network is read up to its final Sigmoid. Its y is the logit plus 1/2, "
            "which is on the same side of 1/2 as the probability."
        )
    return tuple(remarks)


def _evaluate_literal(node: Node) -> Fraction | None:
    """Return the value of a number or of a quotient of numbers, and None for any other node."""
    match node:
        case Number(value):
            return value
        case Product((Number(numerator), Reciprocal(Number(denominator)))) if denominator:
            return numerator / denominator
    return None


def check_probability_claims(texts: Sequence[str], groups: Sequence[ProbabilityGroup | None]) -> None:
    """Refuse claims whose truth on the network's outputs may differ from that on the probabilities."""

    def get_group(node: Node) -> ProbabilityGroup | None:
        match = re.fullmatch("[yY]([0-9]{0,9})", node.name) if isinstance(node, Name) else None
        return groups[number - 1] if match and 0 < (number := int(match[1] or 1)) <= len(groups) else None

    def is_order_preserving(node: Node) -> bool:
        operand_groups = {
            SIGMOID_GROUP if _evaluate_literal(operand) == SIGMOID_GROUP.offset else get_group(operand)
            for operand in get_children(node)
        }
        return isinstance(node, Comparison) and len(operand_groups) == 1 and None not in operand_groups

    pending = [(root, root) for root in (parse_expression(text, "the claim") for text in texts)]
    while pending:
        node, parent = pending.pop()
        if (group := get_group(node)) is not None:
            rule = (
                "Sigmoid, so an output may only be compared with 1/2 or with another, as in y1 >= 1/2"
                if group is SIGMOID_GROUP
                else "Softmax, so an output may only be compared with another on its axis, as in y1 >= y2"
            )
            raise BadInput(
                f"the network ends in a {rule}, but the claim has {quote_value(parent.text)}; "
                "for other claims, export the model up to its logits"
            )
        if not is_order_preserving(node):
            pending += [(operand, node) for operand in get_children(node)]
