"""The statement of a user's lemma. Its parameters contain the claims, so verifying it runs no user code."""

import re
from collections.abc import Mapping, Sequence

from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.base.rationals import parse_rational
from exactnets.trusted.base.validators import (
    Validator,
    Vector,
    allow_none,
    expect_integer,
    expect_list,
    find_duplicate,
    parse_object,
    parse_string,
    parse_vector,
)
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.reader import parse_network
from exactnets.trusted.networks.recurrent import RecurrentNetwork

from .lemma import UNNAMED_CLAIM, Claim, Lemma
from .lemma_encoding import encode_lemma, encode_vacuity_witness
from .problem import Problem
from .statement import Parameter, Statement

MAX_SIZE = 10**12  # the largest allowed bound on the width or the depth
_RESERVED_NAME = re.compile(r"(?i:and|or|not|true|false)|[xy][0-9]*|h[0-9]+_[0-9]+")


def _parse_name(value: object, location: str) -> str:
    """Parse an ASCII identifier that is not a keyword, an input, an output or a neuron."""
    name = parse_string(value, location)
    if not (name.isascii() and name.isidentifier()) or _RESERVED_NAME.fullmatch(name):
        raise BadInput(
            f"{location}: {quote_value(name)} cannot be the name of a new variable or of a network"
        )
    return name


def _expect_mapping[T](
    parse_value: Validator[T], parse_key: Validator[str] = parse_string
) -> Validator[dict[str, T]]:
    """Return a validator for an object whose values pass `parse_value` and whose keys pass `parse_key`."""

    def parse_mapping(value: object, location: str) -> dict[str, T]:
        if not isinstance(value, Mapping):
            raise BadInput(f"{location} must be an object, but is {quote_value(value)}")
        return {
            parse_key(name, location): parse_value(item, f"{location}[{quote_value(name)}]")
            for name, item in value.items()
        }

    return parse_mapping


def _parse_claim(value: object, location: str) -> dict[str, str]:
    fields = parse_object(value, location, ["assume", "show"])
    return {key: parse_string(fields[key], f"{location}.{key}") for key in ("assume", "show")}


def _parse_definition(value: object, location: str) -> dict[str, str]:
    fields = parse_object(value, location, ["name", "value"])
    return {
        "name": _parse_name(fields["name"], location),
        "value": parse_string(fields["value"], f"{location}.value"),
    }


def _parse_vector_or_number(value: object, location: str) -> Vector:
    """Parse a vector. A scalar denotes a vector of length 1."""
    return (
        parse_vector(value, location)
        if isinstance(value, list | tuple)
        else (parse_rational(value, location),)
    )


def build_lemma(
    title: str,
    integers: Sequence[str],
    reals: Sequence[str],
    define: Sequence[Mapping[str, str]],
    claims: Mapping[str, Mapping[str, str]],
    width: int | None,
    depth: int | None,
    distinct: Mapping[str, Sequence[Vector]],
    **unused: object,
) -> Lemma:
    """Return the lemma that the validated parameters of a certificate describe."""
    if not claims or UNNAMED_CLAIM in claims:
        raise BadInput(
            "a lemma needs at least one claim, and each claim needs a name"
            f"; found the names {quote_value(list(claims))}"
        )
    if duplicate := find_duplicate([entry["name"] for entry in define]):
        raise BadInput(f"two variables are named {define[duplicate[0]]['name']}")
    terms = {entry["name"]: entry["value"] for entry in define}
    claims_by_name = {name: Claim(**sides) for name, sides in claims.items()}
    return Lemma(title, claims_by_name, integers, reals, terms, width, depth, distinct)


def check_network_kind(network: Network | None) -> None:
    """Raise `BadInput` if `network` is recurrent."""
    if isinstance(network, RecurrentNetwork):
        raise BadInput(f"a lemma of your own takes a dense or a residual network, but this is {network.kind}")


def parse_examples(witness: Mapping[str, object]) -> dict[str, Vector]:
    """Return the points in `witness["examples"]`, by claim name."""
    return _expect_mapping(parse_vector)(witness.get("examples", {}), "witness.examples")


def encode_claims(problem: Problem, networks: Mapping[str, Network], **fields: object) -> None:
    """Add the lemma's claims and side conditions, and check the witness of (non-)vacuity."""
    problem.networks = networks
    check_network_kind(None if networks else problem.network)
    domains = encode_lemma(problem, build_lemma(**fields))  # type: ignore[arg-type]  # validated
    witness = parse_object(
        {} if problem.witness is None else problem.witness, "witness", [], ["empty", "examples"]
    )
    empty = expect_list(parse_string, 0)(witness.get("empty", []), "witness.empty")
    encode_vacuity_witness(problem, domains, empty, parse_examples(witness))


INTEGERS = Parameter("integers", expect_list(_parse_name, 0), [], "variables that range over the integers")
REALS = Parameter("reals", expect_list(_parse_name, 0), [], "variables that range over the reals")
NETWORKS = Parameter(
    "networks", _expect_mapping(parse_network, _parse_name), {}, "by name, in place of the one network"
)

STATEMENT = Statement(
    "A lemma of the user's own",
    "For every real input x, and all values of the other variables, each claim holds where its assumption "
    "does. Here y, or a call of a network by its name, is the output in exact real arithmetic on the "
    "weights.",
    [
        Parameter("title", parse_string, "", "the title of the lemma", label=True),
        Parameter(
            "settings", _expect_mapping(parse_string), {}, "the values of the file's PARAMETERS", label=True
        ),
        INTEGERS,
        REALS,
        Parameter(
            "define",
            expect_list(_parse_definition, 0),
            [],
            "named terms, each of which may reference earlier ones",
        ),
        Parameter("claims", _expect_mapping(_parse_claim), {}, "by name, each with `assume` and `show`"),
        Parameter("width", allow_none(expect_integer(0, MAX_SIZE)), None, "the largest width allowed"),
        Parameter("depth", allow_none(expect_integer(0, MAX_SIZE)), None, "the largest depth allowed"),
        Parameter(
            "distinct",
            _expect_mapping(expect_list(_parse_vector_or_number)),
            {},
            "by name, lists whose entries must differ",
        ),
        NETWORKS,
    ],
    encode_claims,
)
