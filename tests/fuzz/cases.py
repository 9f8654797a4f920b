"""Generators of fuzz cases. Each maps a seeded `rng` and a case index to a command and its files."""

import gzip
import json
from functools import cache
from typing import NamedTuple

from exactnets import check_lemma, prove
from exactnets.api.lemma_files import run_lemma_file
from exactnets.importers.result_ids import list_result_ids
from tests.fuzz import expressions
from tests.fuzz.mutators import (
    NUMBERS,
    VALUES,
    dump_with_raw_text,
    get_at_path,
    iter_paths,
    mutate_bytes,
    mutate_json,
    mutate_text,
)
from tests.second.comparison import load_saved_certificates, round_trip_json
from tests.support.paths import ROOT


class Case(NamedTuple):
    arguments: list
    files: dict = {}  # by name, text or bytes
    description: str = ""


def _make_network_json(kind, **parts):
    return {"format": "exactnets.network/1", "kind": kind, **parts}


_ONE = {"weight": [["1"]], "bias": ["0"]}
_CELL = {**_ONE, "recurrent": [["1/2"]]}
_LAYERS = [{"weight": [["2"], ["2"]], "bias": ["0", "-1"]}, {"weight": [["1", "-2"]], "bias": ["0"]}]
HAT = _make_network_json("dense", activation="relu", layers=_LAYERS)
NETWORKS = [
    HAT,
    _make_network_json("dense", activation={"name": "leaky_relu", "alpha": "1/4"}, layers=_LAYERS),
    _make_network_json("resnet", blocks=[{"u": ["1"], "b": "-1/2", "v": ["-1"]}], output=_ONE),
    _make_network_json("rnn", activation="relu", cells=[_CELL], output=_ONE),
    _make_network_json(
        "brnn",
        activation="relu",
        cells=[{"forward": _CELL, "backward": _CELL, "A": [[1]], "B": [[1]]}],
        output=_ONE,
    ),
]


@cache
def load_certificates():
    """Return the saved certificates, and new ones for `prove`, a user's lemma and each unsaved result."""
    found = load_saved_certificates()
    missing = sorted(set(list_result_ids()) - {data["id"] for data in found.values()})
    results = [
        *map(check_lemma, missing),
        prove(HAT, "0 <= x <= 1", "y == 1 - abs(2*x - 1)"),
        run_lemma_file(str(ROOT / "proofs" / "sawtooth.py"), {"k": 2}),
    ]
    return found | {result.id: round_trip_json(result.certificate.data) for result in results}


def _draw_certificate(rng, predicate=lambda data: True):
    return rng.choice([(name, data) for name, data in load_certificates().items() if predicate(data)])


def _make_verify_case(content, description, *options):
    return Case(["verify", "c.json", *options], {"c.json": content}, description)


def generate_number(rng, _):
    text = rng.choice([*NUMBERS, "-1.5e3^-2/.25**(3)", " + 2 ^ 10 / 3. ", "\u22127/08"])
    text = mutate_text(text, rng, ["e", "E", "^", "**", "/", ".", " " * 3000]) if rng.random() < 0.8 else text
    network = _make_network_json("dense", activation="relu", layers=[{"weight": [[text]], "bias": ["0"]}])
    return Case(
        ["prove", "n.json", "--show=y >= 0", "--assume=x >= 0"], {"n.json": json.dumps(network)}, text
    )


def generate_json_and_gzip(rng, _):
    name, data = _draw_certificate(rng, lambda data: data["id"] in ("prove", "resnet.A3", "minwidth.lemma12"))
    text = json.dumps(data)
    if rng.random() < 0.5:
        text = mutate_text(text, rng, ["NaN", "-Infinity", "null", "\\u", "[" * 100_000, '"id"'])
    content = text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))
    for _ in range(rng.choice([0, 1, 1, 2])):
        content = gzip.compress(content, mtime=0)
    return _make_verify_case(mutate_bytes(content, rng) if rng.random() < 0.6 else content, name)


def generate_network(rng, _):
    given = rng.choice(NETWORKS)
    if "cells" in given:
        claim = ["--tokens=2", "--assume=0 <= x[1] <= 1, x[2] == 1", "--show=y[2] <= 4"]
    else:
        claim = ["--assume=0 <= x <= 1", "--show=y <= 1"]
    return Case(["prove", "n.json", *claim], {"n.json": mutate_json(given, rng)})


@cache
def list_positions():
    """Return one (certificate name, path) for each distinct field of the parameters and witnesses."""
    found = {}
    for name, data in load_certificates().items():
        for key in ("parameters", "witness"):
            for path in iter_paths(data.get(key), (key,)):
                shape = [0 if isinstance(step, int) else step for step in path]
                if data["scope"] != "instance" and len(shape) > 2 and shape[1] in ("networks", "uses"):
                    shape[2] = 0  # the cases are all read alike
                found.setdefault((data["id"], data["scope"], *shape), (name, path))
    return list(found.values())


def generate_position(_, count):
    """Enumerate all pairs of a boundary value and a position, in a pseudorandom order."""
    position_index, value = divmod(count * 1_000_003 % (len(list_positions()) * len(VALUES)), len(VALUES))
    name, path = list_positions()[position_index]
    return _make_verify_case(
        dump_with_raw_text(load_certificates()[name], path, VALUES[value]), f"{name} {path} = {VALUES[value]}"
    )


def generate_certificate(rng, _):
    name, data = _draw_certificate(rng)
    parts = [(key,) for key in ("parameters", "witness", "network", "counterexample") if data.get(key)]
    options = rng.choice([[], ["--json"], ["--claims"]])
    return _make_verify_case(mutate_json(data, rng, [*parts, *parts, ()]), name, *options)


def generate_polynomial(rng, _):
    name, data = _draw_certificate(rng, lambda data: data["scope"] == "all parameters")
    key = rng.choice(["witness", "proof"] if data["proof"] else ["witness"])
    leaves = [
        path for path in iter_paths(data[key], (key,)) if isinstance(get_at_path(data, path), str | int)
    ]
    path = rng.choice([path for path in leaves if "*" in str(get_at_path(data, path))] or leaves)
    text = expressions.generate_polynomial(rng, get_at_path(data, path))
    return _make_verify_case(dump_with_raw_text(data, path, json.dumps(text)), f"{name} {path} = {text}")


def generate_claim(rng, _):
    generator = expressions.ExpressionGenerator(rng, ["x", "y"], expressions.LINEAR)
    assume = generator.generate_claim() if rng.random() < 0.3 else "0 <= x <= 1"
    return Case(
        ["prove", "n.json", f"--assume={assume}", f"--show={generator.generate_claim()}"],
        {"n.json": json.dumps(HAT)},
    )


def generate_target(rng, _):
    text = expressions.ExpressionGenerator(rng, ["x"], expressions.SMOOTH).generate_target()
    return Case(["check", rng.choice(["A2", "A2", "lemma15"]), f"--set=target={text}"])


def generate_sequence_target(rng, _):
    text = json.dumps(
        [expressions.ExpressionGenerator(rng, ["x"], expressions.OVER_TOKENS).generate_target()]
    )
    id = rng.choice(["theorem24", "theorem26"])
    return Case(["check", id, f"--set=targets={text}", "--set=T=2", "--set=eps=100"])


def generate_setting(rng, _):
    """Mutate a `--set` value, which also reaches the construction and the prover."""
    name, data = _draw_certificate(rng, lambda data: data["id"] in list_result_ids())
    arguments = ["check", data["id"], *["--all-parameters"] * (data["scope"] != "instance")]
    given = data["parameters"] | {key: data[key] for key in ("network", "witness") if data.get(key)}
    key = rng.choice(list(given))
    text = mutate_json(given[key], rng)
    if rng.random() < 0.2:
        text = mutate_text(text.replace('"', ""), rng, ["@", "@n.json", "true"])
    if key in ("network", "witness") or rng.random() < 0.5:  # with the rest of the certificate's parameters
        arguments += [
            f"--set={other}={json.dumps(value)}"
            for other, value in data["parameters"].items()
            if other != key
        ]
    return Case([*arguments, f"--set={key}={text}"], {"n.json": json.dumps(HAT)}, f"{name} {key} = {text}")


_SUITE = """format = "exactnets.suite/1"
[[case]]
id = "A3"
expect = "proved"
as_printed = false
set = { operation = "min", alpha = 3, beta = 0.5 }
[[case]]
id = "prove"
expect = "refuted"
[case.set]
network = "n.json"
show = "y < 1"
witness = { example = [0] }
"""
_TOML = [
    *[
        "1979-05-27",
        "07:32:00",
        "0xff",
        "0x" + "f" * 5000,
        "-inf",
        "nan",
        "[]",
        "{}",
        "true",
        '"@n.json"',
        '"@"',
    ],
    *[
        '"\\u0000"',
        "[" * 400 + "]" * 400,
        "[" * 3000,
        "a." * 3000 + "a",
        "{ a = 1 }",
        "[1979-05-27]",
        "1e400",
    ],
]


def generate_suite(rng, _):
    lines = _SUITE.splitlines()
    i = rng.choice([i for i, line in enumerate(lines) if "=" in line])
    lines[i] = f"{lines[i].rpartition('=')[0]}= {rng.choice(_TOML)}" + " }" * ("{" in lines[i])
    text = "\n".join(lines) if rng.random() < 0.5 else mutate_text(_SUITE, rng, _TOML)
    return Case(["check", "--suite", "s.toml"], {"s.toml": text, "n.json": json.dumps(HAT)}, text)


_TABLES = [
    "knots,values\n0,1\n0.5,-2\n1,3\n",
    'sep=;\r\n"knots";"values"\r\n0;1\r\n0,5;-2,25\r\n1;3\r\n',
    "# made by hand\n,knots,values\n0,0,1\n1,1/2,2\n2,1,3\n",
    "knots\t0\t1\t2\nvalues\t1\t0\t1\n",
    "0 1 2\n",
]


def generate_csv(rng, _):
    text = mutate_text(rng.choice(_TABLES), rng, ["", "knots", "#N/A", "sep=", "\n", ",", "x" * 200_000])
    content = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace")
    content = mutate_bytes(content, rng) if rng.random() < 0.2 else content
    column = rng.choice(["", "", ":values", ":"])
    return Case(
        ["check", "lemma13", "--set=knots=@t.csv", f"--set=values=@t.csv{column}"], {"t.csv": content}, text
    )


_PROPERTY = """; a remark
(declare-const X_0 Real) (declare-fun Y_0 () Real)
(assert (>= X_0 0.0)) (assert (<= X_0 (/ 3 4)))
(assert (or (and (>= Y_0 1.5) (> X_0 0.1)) (=> (not (distinct X_0 2)) (< 1 0))
    (< (+ Y_0 (* 2 X_0)) (- 1e-3))))
(check-sat)
"""
_SMT = ["and", "or", "not", "=", "X_1", "Y_0", "()", "true", "let", "|", "(-)", "(or " * 80, "(" * 3000]


def generate_vnnlib(rng, _):
    base = _PROPERTY.replace(" (=> (not (distinct X_0 2)) (< 1 0))", "") if rng.random() < 0.6 else _PROPERTY
    text = mutate_text(base, rng, _SMT)
    return Case(["prove", "n.json", "p.vnnlib"], {"n.json": json.dumps(HAT), "p.vnnlib": text}, text)


def generate_onnx(rng, _):
    from tests.fuzz.onnx_models import make_corrupted_model

    faults = rng.choice([0, 1, 1, 2, 3])
    content = make_corrupted_model(rng, faults) if faults else mutate_bytes(make_corrupted_model(rng, 0), rng)
    return Case(["prove", "n.onnx", "--assume=0 <= x1 <= 1, x2 == 0", "--show=y1 >= -9"], {"n.onnx": content})


# Each generator, with its number of cases in a full run.
GENERATORS = {
    generate_number: 600,
    generate_json_and_gzip: 1500,
    generate_network: 1500,
    generate_position: 15_000,
    generate_certificate: 2000,
    generate_polynomial: 300,
    generate_claim: 800,
    generate_target: 500,
    generate_sequence_target: 300,
    generate_setting: 800,
    generate_suite: 800,
    generate_csv: 1000,
    generate_vnnlib: 1000,
    generate_onnx: 1500,
}
