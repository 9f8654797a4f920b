"""Lemma 27: the encoder of Lemma 5, token by token."""

from exactnets.library.minwidth.definitions.recurrence import restrict_to_first_token
from exactnets.library.minwidth.lemma5 import statement as lemma5
from exactnets.library.minwidth.lemma28.statement import SEQUENCE_LENGTH
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.statement import Statement


def encode_claims(problem: Problem, T: int, **parameters: Value) -> None:
    restrict_to_first_token(problem)
    lemma5.encode_claims(problem, **parameters)


STATEMENT = Statement(
    "The encoder, token by token",
    "The witness's cells T_1, ..., T_k are disjoint subsets of [0, 1]^dx, each of diameter at most alpha, "
    "and together of measure at least 1 - beta. A ReLU RNN of width max(dx, 2) outputs the witness's "
    "codeword c_i at each of T tokens that lies in T_i, and the codewords are distinct.",
    [*lemma5.PARAMETERS, SEQUENCE_LENGTH],
    encode_claims,
)
