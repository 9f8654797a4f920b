"""Library statements that are written in the language of claims, like a user's lemma."""

from collections.abc import Callable, Sequence

from exactnets.trusted.base.rationals import format_rational
from exactnets.trusted.base.validators import expect_choice, expect_integer, parse_object
from exactnets.trusted.networks.dense import DenseNetwork

from .lemma import Claim, Lemma
from .lemma_encoding import encode_lemma, encode_vacuity_witness
from .problem import Problem
from .statement import Parameter, Statement
from .user import parse_examples

__all__ = [
    "Claim",
    "Lemma",
    "Parameter",
    "Statement",
    "make_text_statement",
    "format_rational",
    "expect_integer",
]  # re-exported for the library's statements


def make_text_statement(
    title: str,
    text: str,
    parameters: Sequence[Parameter],
    build_lemma: Callable[..., Lemma],
    activations: Sequence[str] = ("relu",),
) -> Statement:
    """Return the statement whose claims are `build_lemma(**parameters)`.

    `build_lemma` raises `BadInput` if the parameters violate a hypothesis. The network must be dense, and
    each of its neurons must have one of `activations`.
    """

    def encode_claims(problem: Problem, **values: object) -> None:
        if isinstance(network := problem.expect_network(None, None, activation=None), DenseNetwork):
            for name in sorted(
                {phi.name for index in range(network.depth) for phi in network.get_activations(index)}
            ):
                expect_choice(*activations)(name, "the network's activation")
        domains = encode_lemma(problem, build_lemma(**values))
        witness = parse_object(
            {} if problem.witness is None else problem.witness, "witness", [], ["examples"]
        )
        encode_vacuity_witness(problem, domains, [], parse_examples(witness))

    return Statement(
        title, text, parameters, encode_claims, check_hypotheses=build_lemma, build_lemma=build_lemma
    )
