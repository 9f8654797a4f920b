"""`prove`: decide a user's claim about one network or several."""

import os
from collections.abc import Mapping

from exactnets.builders.construction import Construction
from exactnets.importers.ambiguity import join_claims
from exactnets.importers.classifiers import check_probability_claims, describe_logit_outputs
from exactnets.importers.from_sympy import (
    convert_sympy_parameter,
    declare_variables,
    to_claim_text,
    to_implication_texts,
)
from exactnets.importers.loading import has_suffix, import_network_file, load_network
from exactnets.storage.files import PathLike
from exactnets.trusted.base.errors import BadInput, quote_value
from exactnets.trusted.networks.network import Network
from exactnets.trusted.networks.recurrent import RecurrentNetwork
from exactnets.trusted.specification.lemma import UNNAMED_CLAIM, Claim, Lemma
from exactnets.trusted.specification.prove import STATEMENT
from exactnets.trusted.specification.statement import INSTANCE

from .certifying import certify_construction
from .execution import run_with_timeout
from .result import Result
from .vacuity import check_vacuity


def _load_networks(source: object) -> tuple[Network | None, dict[str, Network]]:
    """Load `source` as (one network, {}) or (None, networks by name). A network's JSON is one network."""
    if not isinstance(source, Mapping) or not source or source.keys() & {"format", "kind", "layers"}:
        return load_network(source), {}
    networks = {}
    for name, value in source.items():
        try:
            networks[name] = load_network(value)
        except BadInput as error:
            raise error.with_location(f"the network {name}") from None
    return None, networks


def _read_property(network: Network | None, path: PathLike, assume: str, can_fold: bool) -> tuple[str, str]:
    """Return the assumption of the VNN-LIB file at `path` joined with `assume`, and the claim to show."""
    from exactnets.importers.vnnlib import read_vnnlib

    if network is None or isinstance(network, RecurrentNetwork):
        raise BadInput("a VNN-LIB file needs one dense or residual network, not a recurrent or a named one")
    parsed = read_vnnlib(path, network.inputs, network.outputs, can_fold)
    parts = [part for part in (parsed.assume, assume) if part != "true"]

    def is_empty(extra_assumption: str) -> bool:
        claim = Claim(join_claims([*parts, extra_assumption], "assume"), "true")
        return bool(check_vacuity(Lemma("", {UNNAMED_CLAIM: claim}), network, {}).empty)

    # Bounds inside the disjuncts would multiply the cases, so only unsatisfiable ones are assumed.
    if parsed.implied != "true" and is_empty(parsed.first) and is_empty(parsed.implied):
        parts.append(parsed.implied)
    return join_claims(parts, "assume"), parsed.show


def _parse_arguments(
    arguments: Mapping[str, object],
) -> tuple[Network | None, dict[str, object], tuple[str, ...]]:
    """Return the single network or None, the statement's parameters, and remarks about the input."""
    if ("network" in arguments) == ("networks" in arguments):
        raise BadInput(
            "prove needs a network, or networks by name, and not both"
            f"; found {'both' if 'network' in arguments else 'neither'}"
        )
    if (arguments.get("show") is None) == (arguments.get("vnnlib") is None):
        detail = "; a claim under assume is not enough" if arguments.get("show") is None else ", and not both"
        raise BadInput(f"prove needs a claim to show or a VNN-LIB file{detail}")
    source = arguments.get("network", arguments.get("networks"))
    source, scores = import_network_file(source) if isinstance(source, str | os.PathLike) else (source, ())
    network, networks = _load_networks(source)
    names = declare_variables(arguments.get("integers", ()), arguments.get("reals", ()), networks)
    assume, path = arguments.get("assume", True), arguments.get("vnnlib")
    if path is None:
        assume, show = to_implication_texts(assume, arguments["show"], ("assume", "show"), names)
    elif isinstance(path, str | os.PathLike):
        assume = to_claim_text([] if assume is True else assume, "assume", names)
        assume, show = _read_property(network, path, assume, can_fold=not any(scores))
    else:
        raise BadInput(f"vnnlib must be the path of a file, but is {quote_value(arguments.get('vnnlib'))}")
    if any(scores):
        check_probability_claims([assume, show], scores)
    texts = {"assume": assume, "show": show, "integers": names.integers, "reals": names.reals}
    other_fields = {"T": convert_sympy_parameter(arguments.get("T"), "T"), "networks": networks}
    return network, texts | other_fields, describe_logit_outputs(scores)


def prove_case(arguments: Mapping[str, object], witness: object = None, timeout: object = None) -> Result:
    """Run `prove` with `arguments` by name, as a suite supplies them."""

    def parse_and_prove(pending: Result) -> Result:
        network, fields, remarks = _parse_arguments(arguments)
        parameters, vacuity_witness = STATEMENT.parse_parameters(fields), witness
        if vacuity_witness is None:
            claim = Claim(parameters["assume"], parameters["show"])
            lemma = Lemma("", {UNNAMED_CLAIM: claim}, parameters["integers"], parameters["reals"])
            empty, examples = check_vacuity(lemma, network, parameters["networks"], parameters["T"])
            if examples:
                vacuity_witness = {"example": examples[UNNAMED_CLAIM]}
            else:
                vacuity_witness = {"empty": True} if empty else {}
        invariants = arguments.get("invariants", ())
        invariant_list = invariants if isinstance(invariants, list | tuple) else [invariants]
        construction = Construction(network, witness=vacuity_witness, invariants=invariant_list)
        result = certify_construction(
            pending, parameters, construction, "user", format2_parameters=("integers", "reals", "networks")
        )
        result.remarks = remarks
        return result

    return run_with_timeout(parse_and_prove, Result("prove", INSTANCE), timeout)


def prove(
    network: object,
    assume: object = True,
    show: object = None,
    *,
    reals: object = (),
    integers: object = (),
    invariants: object = (),
    vnnlib: PathLike | None = None,
    T: object = None,
    timeout: object = None,
) -> Result:
    """Prove or refute that `assume` implies `show` at every input. Each is text, sympy, or a list.

    `network` may be a dictionary of networks, which the claim calls by name. `reals` and `integers` name
    further variables. `T` is the token count of a recurrent network. Each of `invariants` constrains the
    neurons hk_j of one layer, to speed up the proof for a deep network. A VNN-LIB file may replace `show`:
    pass its path as `vnnlib`, or as the second argument.
    """
    arguments = {"network": network, "assume": assume, "show": show, "vnnlib": vnnlib, "T": T}
    if vnnlib is None and (isinstance(assume, os.PathLike) or has_suffix(assume, ".vnnlib")):
        arguments |= {"vnnlib": assume, "assume": True}
    arguments |= {"reals": reals, "integers": integers, "invariants": invariants}
    return prove_case(arguments, timeout=timeout)
