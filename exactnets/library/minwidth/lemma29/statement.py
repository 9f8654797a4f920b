"""Lemma 29: the decoder of Lemma 6, token by token."""

from exactnets.library.minwidth.definitions.recurrence import restrict_to_first_token
from exactnets.library.minwidth.lemma6 import statement as lemma6
from exactnets.library.minwidth.lemma28.statement import SEQUENCE_LENGTH
from exactnets.trusted.specification.problem import Problem, Value
from exactnets.trusted.specification.statement import Statement


def encode_claims(problem: Problem, T: int, **parameters: Value) -> None:
    restrict_to_first_token(problem)
    lemma6.encode_claims(problem, **parameters)


STATEMENT = Statement(
    "The decoder, token by token",
    "A ReLU RNN of width max(dy, 2) has ||f(x)[t] - v_i||_p <= gamma at each of T tokens where x[t] is the "
    "codeword c_i with the target v_i, and every output lies in [0, 1]^dy.",
    [*lemma6.STATEMENT.parameters, SEQUENCE_LENGTH],
    encode_claims,
    lemma6.check_hypotheses,
)
