"""`check_lemma`: select or build the network for a library result, and prove the result's statement of it.

Modules that only some routes need are imported inside functions, because the prover is slow to import.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from exactnets.builders.construction import Construction
from exactnets.importers.from_sympy import convert_sympy_parameter
from exactnets.importers.loading import load_network
from exactnets.importers.result_ids import list_papers, list_result_ids, resolve_result_id
from exactnets.library.entry import LibraryEntry, load_library_entry
from exactnets.prover.outlines.outline import Outline
from exactnets.trusted.base.errors import BadInput, check_limit, quote_value
from exactnets.trusted.base.validators import parse_boolean
from exactnets.trusted.checker import registry
from exactnets.trusted.networks.network import Network
from exactnets.trusted.specification.statement import ALL_PARAMETERS, INSTANCE, ParameterValues, Statement

from .certifying import certify_construction
from .execution import run_with_timeout
from .result import Result

MAX_NESTING = 100  # of lists and objects, in a parameter or a witness
_NO_PRINTED_FORM = "this result has no printed form that differs from the library's; omit --as-printed"


def _check_nesting(value: object, name: str, depth: int = 1) -> None:
    """Raise `BadInput` if `value` is nested too deeply for the recursive code that runs before validation."""
    if isinstance(value, dict | list | tuple):
        check_limit(depth, MAX_NESTING, f"{name}: levels of nesting")
        for item in value.values() if isinstance(value, dict) else value:
            _check_nesting(item, name, depth + 1)


def _adopt_network(
    entry: LibraryEntry, network: Network, witness: object, parameters: ParameterValues
) -> Construction:
    """Return a construction for the user's `network` that reuses as much of the library's proof as applies.

    If `network` equals the library's, the proof transfers. If it only has the same gates, the library's
    outline identifies the step that fails.
    """
    if entry.find_refutation is not None:
        refuting_witness = entry.find_refutation(network, **parameters)
        if refuting_witness is not None:
            return Construction(network, None, refuting_witness)
    if witness is not None and entry.adoption_searches_for_witness:
        return Construction(network, None, witness)
    if entry.adopt_network is not None:
        adopted = entry.adopt_network(network, **parameters)
        return adopted if witness is None else adopted._replace(witness=witness)
    from exactnets.builders.lowering import have_same_gates
    from exactnets.builders.proof_transfer import transfer_proof

    derived_witness = entry.find_witness(network, **parameters) if entry.find_witness else {}
    template = reference = Construction(None)
    with suppress(BadInput):  # a size limit of the library's construction does not apply to `network`
        template = reference = entry.build(**parameters)
        if not have_same_gates(reference.network, network):
            template = reference._replace(outline=None, invariants=())
    if witness is None and set(template.witness or ()) - set(derived_witness):
        raise BadInput(
            "this result refers to cells or points, so a user-supplied network needs a witness too"
            f", with the keys {quote_value(list(template.witness or ()))}"
        )
    if derived_witness and isinstance(witness, Mapping | None):
        witness = {**derived_witness, **(witness or {})}

    def write_outline(outline: Outline) -> None:
        with suppress(BadInput, LookupError):  # the user's witness may produce different claims
            if not transfer_proof(outline, reference) and template.outline is not None:
                template.outline(outline)

    return template._replace(network=network, outline=write_outline, witness=witness)


def _add_examples(
    statement: Statement, parameters: ParameterValues, construction: Construction
) -> Construction:
    """Return `construction` with the witness that a text statement needs: a point in each claim's domain."""
    if statement.build_lemma is None or construction.witness is not None:
        return construction
    from .vacuity import check_vacuity

    lemma = statement.build_lemma(**parameters)
    vacuity = check_vacuity(lemma, construction.network, {}, None, construction.probes)
    if vacuity.empty:
        raise BadInput(f"no point satisfies the assumptions of {quote_value(vacuity.empty[0])}")
    return construction._replace(witness={"examples": vacuity.examples})


def has_printed_form(result_id: str, scope: str) -> bool:
    """Return whether the paper's form of the result differs from the library's, in `scope`."""
    if scope == INSTANCE:
        return load_library_entry(result_id).published_variant is not None
    parameters = registry.load_statement(result_id, scope).parameters
    return any(parameter.name == "as_printed" for parameter in parameters)


def _check_all_parameters(
    as_printed: bool, arguments: Mapping[str, object], witness: object, pending: Result
) -> Result:
    """Prove the families of the result `pending.id`."""
    from .families import prove_families

    if witness is not None or "network" in arguments:
        raise BadInput("a family takes no network and no witness; edit the text that family_of returns")
    if as_printed and not has_printed_form(pending.id, ALL_PARAMETERS):
        raise BadInput(_NO_PRINTED_FORM)
    statement = registry.load_statement(pending.id, ALL_PARAMETERS)
    parameter_names = [parameter.name for parameter in statement.parameters]
    for name in arguments:
        if name not in parameter_names:
            settable = ", ".join(known for known in parameter_names if known != "as_printed") or "none"
            raise BadInput(
                f"a proof for all parameters has no parameter {quote_value(name)} to set; it takes {settable}"
            )
    values = {name: convert_sympy_parameter(value, name) for name, value in arguments.items()}
    parameters = statement.parse_parameters(values | ({"as_printed": True} if as_printed else {}))
    origin = "as printed" if parameters.get("as_printed") else "construction"
    return prove_families(pending, parameters, origin)


def _check_instance(
    as_printed: bool, arguments: Mapping[str, object], witness: object, pending: Result
) -> Result:
    """Prove the result `pending.id` for one network: the library's, the paper's or the user's."""
    statement, entry = registry.load_statement(pending.id, INSTANCE), load_library_entry(pending.id)
    variant = entry.published_variant if as_printed else None
    if as_printed and variant is None:
        raise BadInput(_NO_PRINTED_FORM)
    for name, value in [*arguments.items(), ("witness", witness)]:
        _check_nesting(value, name)
    values = {name: convert_sympy_parameter(value, name) for name, value in arguments.items()}
    user_network = load_network(values.pop("network")) if "network" in values else None
    if user_network is not None and any(parameter.name == "network" for parameter in statement.parameters):
        values["network"], user_network = user_network, None
    if as_printed and user_network is not None:
        raise BadInput("as_printed builds the paper's network, so it cannot be combined with network")
    parameters = statement.parse_parameters(variant.parameters if variant and not values else values)
    build, origin = (variant or entry).build, "user"
    if user_network is None and witness is None:
        construction, origin = build(**parameters), "as printed" if variant else "construction"
    elif network := user_network or build(**parameters).network:
        construction = _adopt_network(entry, network, witness, parameters)
    else:
        construction = Construction(None, None, witness)
    return certify_construction(
        pending, parameters, _add_examples(statement, parameters, construction), origin
    )


def check_result(
    result_id: str,
    scope: str,
    as_printed: bool,
    arguments: Mapping[str, object],
    witness: object = None,
    timeout: object = None,
) -> Result:
    """Run `check_lemma` for the full id `result_id`. `arguments` holds the parameters and any `network`."""
    registry.load_statement(result_id, scope)  # raises if the result has no statement in `scope`
    if result_id == "prove":
        from .proving import prove_case

        if as_printed:
            raise BadInput("prove has no printed form; omit as_printed")
        _check_nesting(witness, "witness")
        return prove_case(arguments, witness, timeout)
    check_scope = _check_all_parameters if scope == ALL_PARAMETERS else _check_instance
    operation = partial(check_scope, as_printed, arguments, witness)
    try:
        return run_with_timeout(operation, Result(result_id, scope), timeout)
    except BadInput as error:
        raise error.with_location(result_id) from None


def check_lemma(
    id: str,
    /,
    *,
    as_printed: bool = False,
    all_parameters: bool = False,
    network: object = None,
    witness: object = None,
    timeout: object = None,
    **parameters: object,
) -> Result:
    """Prove or refute the statement of the result `id`, for the library's network or for `network`.

    `exactnets list ID` shows the `parameters`. `timeout` is in seconds.
    """
    if isinstance(id, str) and (paper := id.strip().lower()) in list_papers():
        names = ", ".join(result_id.partition(".")[2] for result_id in list_result_ids(paper=paper))
        raise BadInput(f"{paper} is a paper, but check_lemma expected one of its results: {names}")
    scope = ALL_PARAMETERS if parse_boolean(all_parameters, "all_parameters") else INSTANCE
    arguments = parameters if network is None else parameters | {"network": network}
    result_id = resolve_result_id(id)
    return check_result(
        result_id, scope, parse_boolean(as_printed, "as_printed"), arguments, witness, timeout
    )
