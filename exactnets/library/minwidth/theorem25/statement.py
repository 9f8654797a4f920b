"""Theorem 25: Theorem 24 for the ReLU-like activations."""

from exactnets.library.minwidth.definitions.substitution import read_relu_like_activation
from exactnets.library.minwidth.theorem24 import statement as theorem24
from exactnets.trusted.specification.statement import Parameter, Statement

STATEMENT = Statement(
    "Minimum width for ReLU-like RNNs",
    "Upper half: an RNN with this activation and of width max(dx, dy, 2) has ||f - targets||_(p,p) <= eps on "
    "sequences of T tokens in the box, for an integer p and targets that depend on the past alone. Lower "
    "half, unless `narrow` is null: the first output of one given RNN of smaller width stays a fixed "
    "distance from the target of Lemma 21 or 22; for GELU, SiLU and Mish that needs dx + dy >= 3. Each half "
    "is checked on this instance alone.",
    [
        *theorem24.PARAMETERS,
        Parameter(
            "activation", read_relu_like_activation, "softplus", "one of the eight ReLU-like activations"
        ),
        theorem24.NARROW,
    ],
    theorem24.STATEMENT.encode_claims,
    theorem24.STATEMENT.check_hypotheses,
)
