"""The statement of `prove`: a lemma with a single claim about the user's networks."""

from collections.abc import Mapping, Sequence

from exactnets.trusted.base.validators import (
    allow_none,
    expect_integer,
    parse_boolean,
    parse_object,
    parse_string,
    parse_vector,
)
from exactnets.trusted.networks.network import Network

from .lemma import UNNAMED_CLAIM, Claim, Lemma
from .lemma_encoding import encode_lemma, encode_vacuity_witness
from .problem import Problem
from .statement import Parameter, Statement
from .user import INTEGERS, NETWORKS, REALS

MAX_TOKENS = 10_000


def encode_claims(
    problem: Problem,
    assume: str,
    show: str,
    T: int | None,
    integers: Sequence[str],
    reals: Sequence[str],
    networks: Mapping[str, Network],
) -> None:
    """Add the claim that `assume` implies `show`, and check the witness of (non-)vacuity."""
    problem.networks = networks
    domains = encode_lemma(problem, Lemma("", {UNNAMED_CLAIM: Claim(assume, show)}, integers, reals), T)
    witness = parse_object(
        {} if problem.witness is None else problem.witness, "witness", [], ["empty", "example"]
    )
    if parse_boolean(witness.get("empty", False), "witness.empty"):
        encode_vacuity_witness(problem, domains, [UNNAMED_CLAIM], {})
    else:
        examples = (
            {UNNAMED_CLAIM: parse_vector(witness["example"], "witness.example")}
            if "example" in witness
            else {}
        )
        encode_vacuity_witness(problem, domains, [], examples)


STATEMENT = Statement(
    "A claim about a given network",
    "Every real input x that meets `assume` also meets `show`, for all values of any other variables. Here "
    "y, or a call of a network by its name, is the output in exact real arithmetic on the weights.",
    [
        Parameter("assume", parse_string, "true", "the assumption on the inputs"),
        Parameter("show", parse_string, None, "the conclusion"),
        Parameter(
            "T",
            allow_none(expect_integer(1, MAX_TOKENS)),
            None,
            "the number of tokens, for a recurrent network",
        ),
        INTEGERS,
        REALS,
        NETWORKS,
    ],
    encode_claims,
)
