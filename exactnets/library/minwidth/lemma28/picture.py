"""The code of every word."""

from collections.abc import Iterator
from itertools import product
from random import Random
from typing import cast

import numpy as np

from exactnets.plotting.canvas import BLUE, Picture, create_axes, draw_cross, render_picture, to_float_array
from exactnets.plotting.sampling import NetworkSampler
from exactnets.plotting.scene import Scene
from exactnets.trusted.networks.recurrent import RecurrentNetwork

MAX_WORDS = 250
MAX_TOKENS = 8


def plot_figures(scene: Scene) -> Iterator[Picture]:
    problem, codewords, T = scene.problem, scene.parameters["codewords"], scene.parameters["T"]
    network = cast(RecurrentNetwork, problem.network)
    span = (float(min(codewords)), float(max(codewords)))
    if network.kind == "rnn":  # later tokens change no earlier code, so short words show the pattern
        collision_tokens = [int(position["token"]) for position in problem.witness.get("collision", [])]
        short_lengths = [t for t in range(min(T, MAX_TOKENS) + 1) if len(codewords) ** t <= MAX_WORDS]
        T = max(1, *collision_tokens, *short_lengths)
    sampler, rng = NetworkSampler(network, [span] * T, T), Random(0)
    count = sampler.limit_point_count(MAX_WORDS)
    if is_exhaustive := len(codewords) ** T <= count:
        words = list(product(codewords, repeat=T))
    else:
        words = [tuple(rng.choices(codewords, k=T)) for _ in range(count)]
    codes = sampler(np.array(words, dtype=object))
    axes = create_axes("The code of each word", "code", "token t")
    for t in range(min(T, MAX_TOKENS)):
        distinct_codes = np.unique(codes[:, t])
        axes.plot(
            distinct_codes,
            np.full(len(distinct_codes), t + 1),
            "|",
            color=BLUE,
            markersize=16,
            markeredgewidth=0.9,
        )
    description = "all the words" if is_exhaustive else f"{count:,} random words,"
    caption = f"A stroke for the output at each token, over {description} of length {T}."
    if "collision" in problem.witness:
        positions = [
            ([codewords[int(i) - 1] for i in p["word"]], int(p["token"]))
            for p in problem.witness["collision"]
        ]
        values = [network(word)[t - 1][0] for word, t in positions]
        draw_cross(axes, to_float_array(values), [t for _, t in positions], "two words, one code")
        caption += " The crosses mark two different words that share a code."
    axes.locator_params(axis="y", integer=True)
    axes.margins(y=0.15)
    yield render_picture(axes, caption)
