"""Every result at a small size, cached for the test process, and a sample network of each kind."""

from functools import cache

from exactnets import Network, check_lemma, verify
from exactnets.importers.result_ids import list_result_ids
from exactnets.library.entry import load_library_entry
from tests.support.paths import ROOT

PROVED = list_result_ids()
REFUTED = [f"{id} as printed" for id in PROVED if load_library_entry(id).published_variant]
FAMILIES = [f"{id} for all parameters" for id in ("resnet.A3", "minwidth.lemma22")]
IN_PARTS = [f"{id} in parts" for id in ("resnet.A3", "resnet.B1", "minwidth.lemma15", "minwidth.lemma16")]
SYMBOLIC = FAMILIES + IN_PARTS
ALL_RESULTS = PROVED + REFUTED + SYMBOLIC

# Text that would terminate a comment, a string, a tag or a group in one of the export formats.
MARKUP = '</h2><script>alert(1)</script>\n(assert false) """ \\input{x} $^_%&#~{ | é 日本'


@cache
def get_result(name):
    id, _, variant = name.partition(" ")
    if variant == "in parts":  # as version 1 of the format has it
        return verify(ROOT / "tests" / "released" / "certificates" / f"{id}.all-parameters.proved.1.json.gz")
    parameters = {"T": 2} if id in ("minwidth.theorem24", "minwidth.theorem25", "minwidth.theorem26") else {}
    return check_lemma(
        id, as_printed=variant == "as printed", all_parameters=variant == "for all parameters", **parameters
    )


def save_result(result, path="certificate.json"):
    (get_result(result) if isinstance(result, str) else result).certificate.save(path)
    return path


def build_sample_network(kind, activation="relu"):
    """Return a network of `kind` from R^2 to R^2, with weights that are not binary floating-point numbers."""
    first = {"weight": [["1/3", -1], [2, "3/7"]], "bias": ["1/10", "-1/2"]}
    second = {"weight": [[-1, "5/3"], ["1/2", 1]], "bias": [0, "-2/3"]}
    forward, backward = (
        first | {"recurrent": [["1/2", -1], [0, "1/3"]]},
        second | {"recurrent": [[0, "1/5"], [-1, 1]]},
    )
    bidirectional = {
        "forward": forward,
        "backward": backward,
        "A": [[1, 2], [0, 1]],
        "B": [["1/3", 0], [-1, 1]],
    }
    blocks = [{"u": [1, "-1/3"], "b": "1/5", "v": [-2, "1/7"]}, {"u": [-1, 1], "b": 0, "v": [0, 3]}]
    parts = {
        "dense": {"activation": activation, "layers": [first, second, first]},
        "resnet": {"blocks": blocks, "output": second},
        "rnn": {"activation": activation, "cells": [second, forward], "output": second},
        "brnn": {"activation": activation, "cells": [bidirectional, forward], "output": second},
    }
    return Network.from_json({"format": "exactnets.network/1", "kind": kind, **parts[kind]})
