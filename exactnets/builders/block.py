"""Blocks: lemmas that can be placed in a larger network, where their claims are available as facts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from exactnets.trusted.base.errors import BadInput, quote_value, suggest_name
from exactnets.trusted.base.validators import check_length
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification import user
from exactnets.trusted.specification.lemma import Lemma
from exactnets.trusted.specification.problem import Problem

from .construction import Construction
from .statement_text import serialize_statement


class Block:
    """A lemma's statement and construction. Calling it gives the argument of a builder's `place`."""

    def __init__(self, statement: Lemma, construction: Construction) -> None:
        if not (isinstance(statement, Lemma) and isinstance(construction, Construction)):
            raise BadInput(
                "a Block takes a Statement and a Construction, as in Block(state(), build())"
                f"; found {type(statement).__name__} and {type(construction).__name__}"
            )
        if not isinstance(network := construction.network, Network):
            raise BadInput(f"a block has one network, but this construction has {quote_value(network)}")
        self.network = network
        self.construction = construction
        self.parameters = user.STATEMENT.parse_parameters(serialize_statement(statement, ()))
        self.title = quote_value(self.parameters["title"])
        self.variables: list[str] = [*self.parameters["integers"], *self.parameters["reals"]]

    def __call__(self, *inputs: object, **variables: object) -> BlockCall:
        """Bind the block's `inputs`, and its statement's `variables` to terms of the enclosing statement.

        A variable that is omitted is bound to the enclosing statement's variable of the same name.
        """
        check_length(
            inputs, self.network.inputs, f"the inputs of the block {self.title}", "as its network has"
        )
        for name in variables:
            if name not in self.variables:
                suggestion = suggest_name(name, self.variables)
                raise BadInput(f"the block {self.title} has no variable {quote_value(name)}; {suggestion}")
        return BlockCall(self, inputs, {name: variables.get(name, name) for name in self.variables})

    @cached_property
    def problem(self) -> Problem:
        """The block's claims about its own network."""
        return user.STATEMENT.build_problem(self.parameters, self.network, None)


@dataclass(frozen=True, slots=True)
class BlockCall:
    """A block, with the terms that are bound to its inputs and to its statement's variables."""

    block: Block
    inputs: Sequence[object]
    variables: Mapping[str, object]


def get_block_network[N: Network](call: object, network_type: type[N]) -> N:
    """Return the network of the block in `call`. Raise `BadInput` unless it is a `network_type`."""
    if not isinstance(call, BlockCall):
        raise BadInput(
            f"place takes a Block at its inputs, as in place(block(x)), but got {quote_value(call)}"
        )
    if not isinstance(network := call.block.network, network_type):
        raise BadInput(
            f"the block {call.block.title} is {network.kind}, and does not fit in this builder, "
            f"whose network is {network_type.kind}"
        )
    return network
