"""`nets.from_expression`: compile an expression, and prove that the network computes it."""

from exactnets.builders.expression_compiler import compile_expression
from exactnets.trusted.base.errors import ExactnetsError
from exactnets.trusted.networks.dense import DenseNetwork
from exactnets.trusted.specification.statement import INSTANCE

from .execution import run_with_timeout
from .proving import prove
from .result import Result


def from_expression(expression: object, inputs: object = None, *, timeout: object = None) -> DenseNetwork:
    """Return a network that equals `expression` at every real input. A list gives several outputs.

    An expression is text or sympy in x, or in x1, x2, ..., with linear terms, relu, abs, max, min, step,
    floor, mod, and a continuous Piecewise in one variable. `inputs` is the input count, or a list of other
    input names. The network is returned only after the checker has accepted a proof of the equality.
    `timeout` is in seconds, and covers parsing, compiling and proving.
    """

    def compile_and_prove(_: Result) -> Result:
        network, output_texts = compile_expression(expression, inputs)
        return prove(network, show=[f"y{index} == ({text})" for index, text in enumerate(output_texts, 1)])

    result = run_with_timeout(compile_and_prove, Result("prove", INSTANCE), timeout)
    if not result or not isinstance(result.network, DenseNetwork):
        raise ExactnetsError(
            f"the network is not proved equal to its expression: {'; '.join(result.reasons)}"
        )
    return result.network
