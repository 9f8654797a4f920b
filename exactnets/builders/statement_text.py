"""Convert a statement, as its author wrote it, to the text that a certificate stores."""

from collections.abc import Collection, Mapping
from itertools import chain

from exactnets.importers.from_sympy import (
    DeclaredSymbols,
    declare_variables,
    to_expression_text,
    to_implication_texts,
)
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.specification.lemma import Claim, Lemma


def _serialize_claim(name: str, claim: object, declared: DeclaredSymbols) -> dict[str, str]:
    location = f"the claim {quote_value(name)}"
    if not isinstance(claim, Claim):
        raise BadInput(f"{location} must be a Claim(assume, show), but is {quote_value(claim)}")
    assume, show = to_implication_texts(
        *claim, (f"the assumption of {quote_value(name)}", location), declared
    )
    return {"assume": assume, "show": show}


def serialize_statement(statement: Lemma, network_names: Collection[str]) -> dict[str, object]:
    """Return the fields of `statement` as a certificate stores them, with sympy converted to text."""
    for field in ("claims", "define", "distinct"):
        if not isinstance(value := getattr(statement, field), Mapping):
            raise BadInput(f"{field} must be a dictionary, but is {quote_value(value)}")
    variables = declare_variables(statement.integers, statement.reals, network_names)
    defined_names = [declare_variables((), key, ()).reals for key in statement.define]
    declared = variables._replace(reals=[*variables.reals, *chain.from_iterable(defined_names)])
    return statement._asdict() | {
        "claims": {name: _serialize_claim(name, claim, declared) for name, claim in statement.claims.items()},
        "integers": variables.integers,
        "reals": variables.reals,
        "define": [
            {"name": " ".join(names), "value": to_expression_text(term, "define", declared)}
            for names, term in zip(defined_names, statement.define.values(), strict=True)
        ],
    }
