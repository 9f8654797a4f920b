"""Lemma 17, after Hanin and Sellke: dx neurons carry the input, and dy take one max or min a layer."""

from collections.abc import Sequence

from exactnets.builders.construction import Construction
from exactnets.builders.dense import DenseBuilder
from exactnets.library.entry import LibraryEntry
from exactnets.prover.outlines.outline import Outline
from exactnets.prover.proof.hints import Hint, LemmaReference
from exactnets.trusted.base.validators import Box
from exactnets.trusted.kernel.forms import constrain_to_box, equate_all
from exactnets.trusted.networks.affine import AffineMap


def build_construction(maps: Sequence[AffineMap], operations: Sequence[str], box: Box) -> Construction:
    dx = len(box)
    net = DenseBuilder(dx)
    x = net.x
    f = maps[0].apply_to_forms(x)
    states = []
    for tau, h in zip(operations, maps[1:], strict=True):
        # max(f, h) = h + relu(f - h), and min(f, h) = h - relu(h - f).
        sign = 1 if tau == "max" else -1
        shifted_x = [x_i - low for x_i, (low, _) in zip(x, box, strict=True)]
        gates = net.layer(
            *shifted_x, *[(f_j - h_j) * sign for f_j, h_j in zip(f, h.apply_to_forms(x), strict=True)]
        )
        x = [gate + low for gate, (low, _) in zip(gates[:dx], box, strict=True)]
        f = [h_j + gate * sign for h_j, gate in zip(h.apply_to_forms(x), gates[dx:], strict=True)]
        states.append((gates, x, f))

    def prove_claims(outline: Outline) -> None:
        domain = constrain_to_box(net.x, box)
        input_fact: list[LemmaReference] = []
        string_facts: list[list[LemmaReference]] = [[] for _ in f]
        for k, (gates, x_k, f_k) in enumerate(states, 2):
            previous_input_fact = input_fact
            input_fact = [
                outline.fact(
                    "input", domain, equate_all(x_k, net.x), [previous_input_fact, gates[:dx]], f"l = {k}"
                )
            ]
            for j, f_kj in enumerate(f_k):
                s = outline[f"s{k}_{j + 1}"]
                hints: Hint = [
                    previous_input_fact,
                    input_fact,
                    string_facts[j],
                    gates[dx + j],
                    outline.collect_local_gates(s),
                ]
                string_facts[j] = [
                    outline.fact("string", domain, [f_kj.equals(s)], hints, f"l = {k}, j = {j + 1}")
                ]
        outline.claim("the input is reproduced", [input_fact, outline.y])
        outline.claim("the string is reproduced", [string_facts, outline.y])

    return Construction(net.finish(*x, *f), prove_claims)


LIBRARY_ENTRY = LibraryEntry(build_construction)
