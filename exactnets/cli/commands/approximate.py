"""Build a minimum-width network, and certify its L^p distance from one expression for each output.

exactnets approximate "sin(3*x1)*x2" --eps 1/25 --p 2
exactnets approximate "-x^2" "abs(x)" --eps 0.1 --box "[[-1, 1]]" --out certificates
"""

from argparse import ArgumentParser, Namespace
from functools import partial

from exactnets.api.approximation import NETWORK_KINDS, approximate
from exactnets.api.execution import run_with_timeout
from exactnets.api.result import Result
from exactnets.cli.options import add_out_option, add_task_options, allow_leading_minus, parse_box_options
from exactnets.cli.tasks import CommandTask, run_tasks
from exactnets.trusted.specification.statement import INSTANCE


def configure_parser(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="+", metavar="EXPR", help="an expression in x1, x2, ..., or in x")
    parser.add_argument("--eps", required=True, metavar="E", help="the maximum error")
    parser.add_argument("--p", help="the norm: an integer; 2 by default, and 1 for resnet")
    parser.add_argument("--dx", metavar="N", help="the number of inputs; by default, as the targets need")
    parser.add_argument(
        "--box",
        action="append",
        metavar="BOX",
        help="the domain: [[LOW, HIGH], ...], or LOW,HIGH once for each input; the unit cube by default",
    )
    parser.add_argument("--activation", default="relu", metavar="NAME", help="relu by default")
    parser.add_argument("--alpha", help="the activation's parameter; PyTorch's by default")
    parser.add_argument("--lam", help="the scale of selu; PyTorch's by default")
    parser.add_argument("--kind", default="dense", metavar="|".join(NETWORK_KINDS), help="dense by default")
    parser.add_argument("--encoder", metavar="paper|grid", help="by default, the one with fewer layers")
    parser.add_argument("--T", "--tokens", help="the length of a sequence, for rnn and brnn")
    add_out_option(parser)
    add_task_options(parser)
    allow_leading_minus(parser)


def run_command(arguments: Namespace) -> int:
    activation_options = {"name": arguments.activation, "alpha": arguments.alpha, "lam": arguments.lam}
    activation = {key: value for key, value in activation_options.items() if value is not None}
    options = {name: getattr(arguments, name) for name in ("eps", "p", "dx", "kind", "encoder", "T")}

    def build_network(_: Result) -> Result:
        box = None if arguments.box is None else parse_box_options(arguments.box)
        return approximate(arguments.targets, box=box, activation=activation, **options)

    task = CommandTask(
        "approximate", INSTANCE, "", partial(run_with_timeout, build_network, Result("approximate", INSTANCE))
    )
    return run_tasks([task], arguments)
