"""As `dense_results`, for the results on recurrent networks."""

from exactnets import Network
from exactnets.library.minwidth.definitions.sequence_substitution import substitute_recurrent_activation
from tests.library.clauses.dense_results import (
    ELU,
    HALF,
    WIDTH,
    build_constant,
    build_ramp,
    create_lower_bound_cases,
    lemma5,
    lemma6,
)
from tests.library.clauses.violations import ResultInstance
from tests.support.dense import TINY, widen_network
from tests.support.recurrent import (
    build_recurrent,
    describe_bidirectional_cell,
    describe_cell,
    perturb_network,
)


def convert_to_recurrent(network, recurrent_cells=(), kind="rnn"):
    """Return the dense `network` as a recurrent one, with a recurrent weight in each of `recurrent_cells`."""
    data = network.to_json()
    *cells, output = data.pop("layers")
    for k in recurrent_cells:
        cells[k]["recurrent"] = [["1"]]
    return Network.from_json(data | {"kind": kind, "cells": cells, "output": output})


def _create_token_wise_cases(result):
    for valid, variants in result():
        changed = {
            name: variant.with_network(convert_to_recurrent(variant.network))
            for name, variant in variants.items()
        }
        changed["no recurrent weights"] = valid.with_network(convert_to_recurrent(valid.network, [0]))
        yield valid.with_network(convert_to_recurrent(valid.network)), changed


def lemma27():
    return _create_token_wise_cases(lemma5)


def lemma29():
    return _create_token_wise_cases(lemma6)


def _create_word_cases(kind, describe_accumulator, unit):
    def build_network(recurrent_weight, neurons=1):
        copies = describe_cell([[1]] * neurons, [0] * neurons)
        return build_recurrent(
            copies,
            describe_cell([[1] + [0] * (neurons - 1)], [0]),
            describe_accumulator(recurrent_weight),
            kind=kind,
        )

    valid = ResultInstance(
        build_network("1/4"), {"digits": [1, 2], "unit": unit}, {"codewords": [1, 2], "T": 2}
    )
    yield (
        valid,
        {
            WIDTH: valid.with_network(build_network("1/4", 3)),
            "digit": valid.with_parameters(codewords=[1, 2 + TINY]),
            "tokens and": valid.with_network(build_network(0)),
        },
    )
    enumerated = valid._replace(witness={})
    yield (
        enumerated,
        {
            ("a code of its own for each word", "a witness that covers every word"): enumerated.with_network(
                build_network(0)
            ),
            "a witness that covers every word": enumerated.with_witness(
                collision=[{"word": [1, i], "token": 2} for i in (1, 2)]
            ),
            "digits in the witness or few enough words to list": enumerated.with_parameters(T=40),
        },
    )


def lemma28():
    return _create_word_cases(
        "rnn", lambda recurrent_weight: describe_cell([[1]], [0], [[recurrent_weight]]), [1]
    )


def lemma30():
    def describe_accumulator(recurrent_weight):
        return describe_bidirectional_cell(
            describe_cell([[1]], [0], [[recurrent_weight]]), describe_cell([[100]], [0], [[recurrent_weight]])
        )

    return _create_word_cases("brnn", describe_accumulator, [1, 100])


def _create_upper_bound_cases(kind, **parameters):
    witness = {"cells": {"axes": [[[0, 1]]]}, "drives": [[0]], "outputs": [[[HALF]]], "range": [[0, 1]]}
    parameters |= {"targets": "x", "eps": "3/4", "p": 1, "T": 1}
    valid = ResultInstance(
        convert_to_recurrent(build_constant(HALF), [1], kind), witness | {"parts": [1]}, parameters
    )
    return valid, {
        WIDTH: valid.with_network(convert_to_recurrent(widen_network(build_constant(HALF), 0, 2), [1], kind)),
        "only one cell with recurrent weights": valid.with_network(
            convert_to_recurrent(build_constant(HALF), [0, 1], kind)
        ),
        "disjoint cells": valid.with_witness(
            cells={"axes": [[[0, HALF], [HALF, 1]]]}, drives=[[0]] * 2, outputs=[[[HALF]] * 2]
        ),
        "cells inside the domain": valid.with_witness(cells={"axes": [[[-TINY, 1]]]}),
        "cell": valid.with_witness(drives=[[TINY]]),
        "token word": valid.with_witness(outputs=[[[HALF + TINY]]]),
        "the range": valid.with_witness(range=[[0, HALF - TINY]]),
        "an error bound of at most": valid.with_parameters(eps=HALF - TINY),
    }


def _create_elu_cases(original, variants):
    def substitute_elu(instance):
        network = substitute_recurrent_activation(instance.network, ELU, 64)
        return (
            instance.with_network(network)
            .with_witness(original=instance.network, n=64)
            .with_parameters(activation="elu")
        )

    # With two recurrent cells the activation cannot be changed at all, which is bad input.
    elu_variants = {
        name: substitute_elu(variant) for name, variant in variants.items() if not name.startswith("only one")
    }
    valid = substitute_elu(original)
    other = valid.with_network(perturb_network(valid.network, "output", "bias", 0))
    return valid, elu_variants | {"the network is its ReLU original with the activation changed": other}


def _create_rnn_lower_bound_cases(valid, name):
    valid = valid.with_parameters(narrow=convert_to_recurrent(build_ramp(activation=name), [0])).with_witness(
        lower={"monotone": "increasing"}
    )
    return create_lower_bound_cases(valid, convert_to_recurrent(build_ramp(-TINY, activation=name), [0]))


def theorem24():
    valid, variants = _create_upper_bound_cases("rnn", narrow=None)
    return [(valid, variants), _create_rnn_lower_bound_cases(valid, "relu")]


def theorem25():
    valid, variants = _create_elu_cases(*_create_upper_bound_cases("rnn", narrow=None))
    return [(valid, variants), _create_rnn_lower_bound_cases(valid, "elu")]


def theorem26():
    return [_create_upper_bound_cases("brnn"), _create_elu_cases(*_create_upper_bound_cases("brnn"))]


RESULTS = [theorem24, theorem25, theorem26, lemma27, lemma28, lemma29, lemma30]
