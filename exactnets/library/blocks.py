"""The library's results as blocks that can be placed in a larger network."""

from exactnets.builders.block import Block
from exactnets.importers.from_sympy import convert_sympy_parameter
from exactnets.importers.result_ids import resolve_result_id
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.checker import registry

from .entry import load_library_entry


def block_of(id: str, /, **parameters: object) -> Block:
    """Return the result `id` as a block, built at `parameters`."""
    statement = registry.load_statement(id := resolve_result_id(id))
    try:
        if statement.build_lemma is None:
            raise BadInput("the result cannot be a block, because it is not stated in the language of claims")
        values = statement.parse_parameters(
            {name: convert_sympy_parameter(value, name) for name, value in parameters.items()}
        )
        return Block(statement.build_lemma(**values), load_library_entry(id).build(**values))
    except BadInput as error:
        raise error.with_location(id) from None
