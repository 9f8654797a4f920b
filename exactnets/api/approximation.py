"""`approximate`: build a minimum-width network for a formula, with a certified error bound."""

from collections.abc import Iterable, Sequence
from typing import cast

from exactnets.importers.from_sympy import convert_sympy_parameter, to_expression_text
from exactnets.library.minwidth.definitions.cells import MAX_DX
from exactnets.library.minwidth.lemma6.statement import MAX_P
from exactnets.library.minwidth.lemma14.statement import MAX_DY
from exactnets.trusted.base import validators
from exactnets.trusted.base.errors import BadInput
from exactnets.trusted.base.validators import allow_none, expect_choice, expect_integer
from exactnets.trusted.networks.activation import RELU, Activation, parse_activation
from exactnets.trusted.specification.statement import INSTANCE

from .checking import check_result
from .execution import run_with_timeout
from .result import Result

NETWORK_KINDS = ("dense", "resnet", "rnn", "brnn")


def parse_targets(targets: object) -> tuple[str, ...]:
    """Return the text of each target. `targets` is one expression, a list of them, or a sympy matrix."""
    if getattr(targets, "is_Matrix", False):
        targets = list(cast(Iterable[object], targets))
    if not isinstance(targets, list | tuple):
        return (to_expression_text(targets, "the target"),)
    return validators.expect_list(to_expression_text, limit=MAX_DY)(targets, "targets")


def _parse_domain(box: object, dx: int | None) -> validators.Box:
    """Return one (low, high) for each input. If `dx` is given, a single interval applies to all inputs."""
    box = convert_sympy_parameter(box, "box")
    is_interval = isinstance(box, list | tuple) and not any(isinstance(end, list | tuple) for end in box)
    intervals = validators.parse_box([box] if is_interval else box, "box")
    return intervals * dx if dx is not None and len(intervals) == 1 else intervals


def _select_theorem(
    kind: str, targets: Sequence[str], activation: Activation, encoder: str | None
) -> tuple[str, dict[str, object]]:
    """Return the id of the result that builds a network of `kind`, and the arguments specific to it."""
    if kind == "resnet":
        if len(targets) != 1:
            raise BadInput(f"a ResNet approximates one target, but {len(targets)} are given")
        if activation != RELU:
            raise BadInput(f"a ResNet's activation is relu, not {activation.name}")
        if encoder is not None:
            raise BadInput(f"a ResNet has no encoder, but encoder is {encoder}")
        return "resnet.A2", {"target": targets[0], "resnet": True}
    if kind != "dense" and encoder == "paper":
        raise BadInput(f"the kind {kind} takes the grid encoder only: k cells need a table of k^T words")
    if kind == "brnn":
        return "minwidth.theorem26", {"targets": targets, "activation": activation}
    arguments: dict[str, object] = {"targets": targets, "narrow": None}  # None omits the lower bound
    is_relu = activation == RELU
    if not is_relu:
        arguments["activation"] = activation
    if kind == "rnn":
        return "minwidth.theorem24" if is_relu else "minwidth.theorem25", arguments
    return "minwidth.theorem1" if is_relu else "minwidth.theorem2", arguments | {"encoder": encoder}


def approximate(
    targets: object,
    eps: object,
    p: object = None,
    *,
    dx: object = None,
    box: object = None,
    activation: object = "relu",
    kind: object = "dense",
    encoder: object = None,
    T: object = None,
    timeout: object = None,
) -> Result:
    """Build a minimum-width network whose L^p distance from `targets` is proved to be at most `eps`.

    `targets` holds one expression for each output, as text or sympy. The result's `error_bound` is the
    certified distance on `box`, which defaults to the unit cube. `p` defaults to 2, or to 1 for a ResNet.
    """

    def build_and_prove(_: Result) -> Result:
        input_count = allow_none(expect_integer(1, MAX_DX))(dx, "dx")
        network_kind, target_texts = expect_choice(*NETWORK_KINDS)(kind, "kind"), parse_targets(targets)
        if T is not None and network_kind not in ("rnn", "brnn"):
            raise BadInput(f"T is a sequence length, so kind must be rnn or brnn, but is {network_kind}")
        options = {
            "dx": input_count,
            "eps": validators.parse_positive(eps, "eps"),
            "p": allow_none(expect_integer(1, MAX_P))(p, "p"),
            "box": None if box is None else _parse_domain(box, input_count),
            "T": allow_none(expect_integer(1, validators.MAX_ITEMS))(T, "T"),
        }
        encoder_name = allow_none(expect_choice("paper", "grid"))(encoder, "encoder")
        result_id, arguments = _select_theorem(
            network_kind, target_texts, parse_activation(activation, "activation"), encoder_name
        )
        arguments |= {name: value for name, value in options.items() if value is not None}
        return check_result(result_id, INSTANCE, False, arguments)

    return run_with_timeout(build_and_prove, Result("approximate", INSTANCE), timeout)
