"""For each result on dense networks: valid instances, each with variants that violate exactly one clause.

Each function in RESULTS is named for a result id, and yields (instance, variants). A key of `variants` is the
clause's name without its numbers. A tuple names the checks that make up one clause.
"""

from fractions import Fraction

from exactnets.library.minwidth.definitions.substitution import substitute_activation
from exactnets.trusted.networks.activation import parse_activation
from tests.library.clauses.violations import ResultInstance
from tests.support.dense import HAT, TINY, build_dense, perturb_network, widen_network

HALF = Fraction(1, 2)
WIDTH = "width at most"
ELU = parse_activation("elu", "activation")


def build_ramp(slope=1, bias=0, **extra):
    return build_dense(([[1]], [0]), ([[slope]], [bias]), **extra)


def build_constant(value):
    return build_dense(([[0]], [0]), ([[0]], [0]), ([[0]], [value]))


def build_clip(slope=1, bias=0):
    return build_dense(([[slope]], [bias]), ([[-1]], [1]), ([[-1]], [1]))


def exceed_width(instance, width=2):
    return instance.with_network(
        widen_network(instance.network, 0, width + 1 - len(instance.network.layers[0].rows))
    )


def lemma7():
    valid = ResultInstance(build_ramp(), None, {"a": [1], "b": 0, "c": [1], "box": [[-1, 1]]})
    yield (
        valid,
        {
            WIDTH: exceed_width(valid, 1),
            "depth at most": valid.with_network(build_dense(*[([[1]], [0])] * 3)),
            "the half space stays fixed": valid.with_network(build_ramp(1 + TINY)),
            "the rest is projected along c": valid.with_network(
                build_dense(([[1]], [TINY]), ([[1]], [-TINY]))
            ),
        },
    )


def lemma12():
    valid = ResultInstance(build_dense(([[1]], [0])), None, {"points": [[1], [2]]})
    yield (
        valid,
        {
            WIDTH: valid.with_network(build_ramp()),
            "f": valid.with_network(build_dense(([[1]], [TINY]))),
            "the projections are distinct": valid.with_network(build_dense(([[0]], [0]))),
        },
    )


LINE = ResultInstance(build_ramp(), None, {"knots": [0, 1], "values": [0, 1]})


def lemma13():
    yield LINE, {WIDTH: exceed_width(LINE), "value": LINE.with_network(build_ramp(1 + TINY))}


def lemma14():
    valid = ResultInstance(build_clip(), None, {"dy": 1, "M": 1})
    yield (
        valid,
        {
            WIDTH: exceed_width(valid, 1),
            "every codeword decodes": valid.with_network(build_clip(1 + TINY)),
            "the range": valid.with_network(build_ramp()),
        },
    )


def lemma15():
    yield LINE, {WIDTH: exceed_width(LINE), "piece": LINE.with_network(build_ramp(1 + TINY))}
    valid = ResultInstance(build_ramp(), None, {"target": "Piecewise((x, x <= 1))"})
    yield (
        valid,
        {
            WIDTH: exceed_width(valid),
            "f is the target": valid.with_network(build_ramp(1 + TINY)),
            "a branch of the target applies": valid.with_parameters(interval=[0, 1 + TINY]),
        },
    )


def lemma16():
    def build_quantiser(digit):
        return build_dense(([[2]], [-1]), ([[-1]], [1]), ([[0], [-1]], [digit, 1]))

    valid = ResultInstance(build_quantiser(HALF), None, {"M": 1, "delta": 1})
    yield (
        valid,
        {
            WIDTH: exceed_width(valid),
            "on cell": valid.with_network(build_quantiser(HALF - TINY)),
            "the range": valid.with_network(build_dense(([[0], [2]], [HALF, -1]))),
        },
    )


def lemma17():
    maps = [{"weight": [[w]], "bias": [0]} for w in (1, -1)]
    twice = ([[1], [1]], [0, 0])
    valid = ResultInstance(build_dense(([[1]], [0]), twice), None, {"maps": maps})
    yield (
        valid,
        {
            WIDTH: exceed_width(valid),
            "layers at most": valid.with_network(build_dense(([[1]], [0]), ([[1]], [0]), twice)),
            "the input is reproduced": valid.with_network(perturb_network(valid.network, 1, 0)),
            "the string is reproduced": valid.with_network(perturb_network(valid.network, 1, 1)),
        },
    )


def lemma6():
    parameters = {"codewords": [0], "targets": [[HALF]], "gamma": "1/4"}
    valid = ResultInstance(build_constant(HALF), {"outputs": [[HALF]]}, parameters)
    distant_output = Fraction(3, 4) + TINY
    yield (
        valid,
        {
            WIDTH: exceed_width(valid),
            "codeword": valid.with_witness(outputs=[[HALF + TINY]]),
            ("f within of", "each f c i within gamma of v i"): valid.with_network(
                build_constant(distant_output)
            ).with_witness(outputs=[[distant_output]]),
            "the range": valid.with_network(build_ramp(TINY, HALF)),
        },
    )


def describe_cut(b, low, high, **extra):
    return {"a": [1], "b": b, "box": [[low, high]], **extra}


def lemma5():
    def describe_axis(*intervals):
        return {"axes": [intervals]}

    def describe_cuts(top="3/5", b=-2):
        return {"cuts": [describe_cut("-3/5", 0, top, gap="1/5"), describe_cut(b, "3/5", 1, gap="1/100")]}

    left, right, parameters = [0, "2/5"], ["3/5", 1], {"dx": 1, "alpha": "3/5", "beta": "1/4"}
    grid = ResultInstance(
        build_clip(5, -2), {"cells": describe_axis(left, right), "codewords": [0, 1]}, parameters
    )
    pieces = grid.with_witness(cells=describe_cuts())
    grid_variants = {
        "disjoint cells": grid.with_witness(cells=describe_axis(right, left), codewords=[1, 0]),
        "cells inside the domain": grid.with_witness(cells=describe_axis([-TINY, "2/5"], right)),
    }
    cut_variants = {
        "the box of piece": pieces.with_witness(cells=describe_cuts(top=Fraction(3, 5) - TINY)),
        "the cuts leave nothing": pieces.with_witness(cells=describe_cuts(b=-1)),
    }
    for valid, extra in ((grid, grid_variants), (pieces, cut_variants)):
        yield (
            valid,
            extra
            | {
                WIDTH: exceed_width(valid),
                "cell": valid.with_witness(codewords=[0, 1 + TINY]),
                "diameters at most": valid.with_parameters(alpha="1/3"),
                "cells of measure at least": valid.with_parameters(beta="1/6"),
                "the codewords are distinct": valid.with_network(build_constant(0)).with_witness(
                    codewords=[0, 0]
                ),
            },
        )


def _create_partition_cases(parameters):
    valid = ResultInstance(None, {"cuts": [describe_cut(-2, 0, 1)]}, {"n": 1, "delta": 1} | parameters)
    return valid, {
        "the box of piece": valid.with_witness(cuts=[describe_cut(-2, TINY, 1)]),
        "the cuts leave nothing": valid.with_witness(cuts=[describe_cut(-1, 0, 1)]),
        "diameters at most": valid.with_parameters(delta=1 - TINY),
    }


def lemma10():
    yield _create_partition_cases({})


def claim18():
    yield _create_partition_cases({"box": [[0, 1]]})
    valid = ResultInstance(
        None, {"cuts": [describe_cut(0, -1, 0)], "rest": [[0, 1]]}, {"n": 1, "D": 2, "delta": 1}
    )
    yield (
        valid,
        {
            "the box of piece": valid.with_witness(cuts=[describe_cut(0, -1, -TINY)]),
            "the box of the rest": valid.with_witness(rest=[[TINY, 1]]),
            "diameters at most": valid.with_witness(rest=[[-1, 1]]),
        },
    )


def _create_cap_variants(valid):
    return {
        WIDTH: exceed_width(valid),
        "S goes to one point": valid.with_witness(gap=HALF - TINY),
        "a share of at least in S": valid.with_parameters(delta="3/4"),
        (
            "a point of the polytope that is deeper than the gap",
            "a share of at least in S",
        ): valid.with_witness(deep=[-1 - TINY, *valid.witness["deep"][1:]]),
    }


def lemma11():
    def build_lift(slope=1, height=1):
        return build_dense(
            ([[1], [-2]], [0, 0]), ([[1, 0], [0, -1]], [0, 1]), ([[slope, 0], [0, -height]], [0, height])
        )

    flip = [[-1, 0], [0, -1]], [1, 1]
    parameters = {"polytope": [[1, 1], [-1, 1]], "a": [1], "b": 0, "delta": "1/4", "points": [[2]]}
    valid = ResultInstance(build_lift(), {"gap": HALF, "deep": [-1], "image": [0, 1]}, parameters)
    yield (
        valid,
        _create_cap_variants(valid)
        | {
            "the kept part stays fixed": valid.with_network(build_lift(1 + TINY)),
            "the new point outside the kept part": valid.with_network(build_lift(height=0)).with_witness(
                image=[0, 0]
            ),
            "f u outside the kept part": valid.with_network(build_dense(([[1], [-2]], [0, 0]), flip, flip)),
            "the images of the points and the new point are distinct": valid.with_parameters(points=[[-2]]),
        },
    )


def lemma19():
    def build_clamp(threshold):
        return build_dense(([[1, 0], [0, 1]], [-threshold, 9]), ([[1, 0], [0, 1]], [threshold, -9]))

    valid = ResultInstance(build_clamp(-1), None, {"a": [1, 0], "b": 1, "points": [[-2, 0], [-3, 1]]})
    yield (
        valid,
        {
            WIDTH: exceed_width(valid),
            "the polytope stays fixed": valid.with_network(perturb_network(build_clamp(-1), 1, 1)),
            "the images of the points are distinct": valid.with_parameters(points=[[-2, 0], [-3, 0]]),
            "f z outside the polytope": valid.with_network(build_clamp(0)),
            "f z in the half space": valid.with_parameters(b=1 - TINY),
        },
    )


def lemma20():
    def build_lift(slope=1, top=2):
        """Map the part with x1 < 0 up the line x1 = 0, as far as x2 = `top`."""
        return build_dense(
            ([[1, 0], [-4, 1]], [0, 9]), ([[1, 0], [-4, -1]], [0, 9 + top]), ([[slope, 0], [0, -1]], [0, top])
        )

    polytope = [[1, 0, 1], [-1, 0, 1], [0, 1, 0], [0, -1, 1]]
    parameters = {"polytope": polytope, "a": [1, 0], "b": 0, "delta": "1/4", "points": [[0, -1]]}
    valid = ResultInstance(build_lift(), {"gap": HALF, "deep": [-1, 0], "image": [0, 2]}, parameters)
    yield (
        valid,
        _create_cap_variants(valid)
        | {
            "the kept part stays fixed": valid.with_network(build_lift(1 + TINY)),
            "the new point outside the kept part": valid.with_network(build_lift(top=1)).with_witness(
                image=[0, 1]
            ),
            "f v v": valid.with_parameters(points=[[1, 2 + TINY]]),
            "the points and the new point are distinct": valid.with_parameters(points=[[0, 2]]),
        },
    )


ONE_CELL = {"cells": {"axes": [[[0, 1]]]}, "outputs": [[HALF]], "range": [[0, 1]], "parts": 1}


def _create_upper_bound_cases(**parameters):
    valid = ResultInstance(
        build_constant(HALF), ONE_CELL, {"targets": "x", "eps": "3/4", "p": 1} | parameters
    )
    return valid, {
        WIDTH: exceed_width(valid),
        "disjoint cells": valid.with_witness(cells={"axes": [[[0, HALF], [HALF, 1]]]}, outputs=[[HALF]] * 2),
        "cells inside the domain": valid.with_witness(cells={"axes": [[[-TINY, 1]]]}),
        "cell": valid.with_witness(outputs=[[HALF + TINY]]),
        "the range": valid.with_witness(range=[[0, HALF - TINY]]),
        "an error bound of at most": valid.with_parameters(eps=HALF - TINY),
    }


def lemma4():
    yield _create_upper_bound_cases()
    valid = _create_upper_bound_cases()[0].with_witness(cells={"cuts": [describe_cut(-2, 0, 1, gap="1/8")]})
    yield (
        valid,
        {
            "the box of piece": valid.with_witness(cells={"cuts": [describe_cut(-2, TINY, 1, gap="1/8")]}),
            "the cuts leave nothing": valid.with_witness(cells={"cuts": [describe_cut(-1, 0, 1, gap="1/8")]}),
        },
    )
    valid = valid.with_witness(alpha=1, cells=ONE_CELL["cells"]).with_parameters(
        targets="1/2 + x/8", eps=HALF, budget="paper"
    )
    yield (
        valid,
        {
            "targets and outputs in": valid.with_witness(range=[[-TINY, 1]]),
            "omega alpha at most eps p": valid.with_parameters(targets="1/2 + x/7"),
            "diameters at most": valid.with_witness(alpha=1 - TINY),
            "cells of measure at least": valid.with_witness(cells={"axes": [[[0, "0.74"]]]}),
            "outputs within gamma eps p of the target": valid.with_parameters(targets="2/3"),
        },
    )


INCREASING = "weights whose product makes the network increasing"


def create_lower_bound_cases(valid, decreasing_network):
    return valid, {INCREASING: valid.with_parameters(narrow=decreasing_network)}


def theorem1():
    yield _create_upper_bound_cases(narrow=None)
    yield create_lower_bound_cases(
        _create_upper_bound_cases(narrow=build_ramp())[0].with_witness(lower={"monotone": "increasing"}),
        build_ramp(-TINY),
    )


def theorem2():
    def substitute_elu(instance, n=64):
        witness = {"original": instance.network, "n": n, "approximation": instance.witness}
        return ResultInstance(substitute_activation(instance.network, ELU, n), witness, instance.parameters)

    original, variants = _create_upper_bound_cases(narrow=None, activation="elu")
    valid = substitute_elu(original)
    yield (
        valid,
        {name: substitute_elu(variant) for name, variant in variants.items()}
        | {
            "the network is its ReLU original with h n for each ReLU": valid.with_network(
                perturb_network(valid.network, -1, 0)
            )
        },
    )
    valid = valid.with_parameters(narrow=build_ramp(activation="elu")).with_witness(
        lower={"monotone": "increasing"}
    )
    yield create_lower_bound_cases(valid, build_ramp(-TINY, activation="elu"))


def theorem3():
    valid = ResultInstance(build_dense(([[0]], [0]), ([[0], [0]], [0, 0])), {"point": [0]})
    yield (
        valid,
        {
            "a point of D or D": valid.with_witness(point=[-TINY]),
            "an error above": valid.with_witness(point=["1/9"]),
        },
    )


def lemma8():
    def build_leaky_hat(alpha):
        layers = [(layer.weight, layer.bias) for layer in HAT.layers]
        return build_dense(*layers, activation={"name": "leaky_relu", "alpha": str(alpha)})

    valid = ResultInstance(build_leaky_hat("1/2000"), None, {"network": HAT, "eps": "1/1000"})
    yield (
        valid,
        {
            "an injective activation": valid.with_network(build_leaky_hat(0)),
            ("width", "the weights of the given network"): exceed_width(valid),
            "the weights of the given network": valid.with_network(perturb_network(valid.network, 1, 0)),
            "an error of at most": valid.with_parameters(eps=Fraction(1, 1000) - TINY),
        },
    )


def lemma9():
    valid = ResultInstance(build_ramp(), {"point": [0]})
    yield (
        valid,
        {
            "the network maps the cube into itself": valid.with_network(build_ramp(1 + TINY)),
            "a point of the cube": valid.with_witness(point=[1 + TINY]),
            "a fixed point": valid.with_network(build_ramp(1 - TINY, TINY)),
        },
    )


def lemma21():
    valid = ResultInstance(
        build_dense(([[1, 2]], [0]), ([[1], [2]], [0, 0])), {"direction": [2, -1], "normal": [2, -1]}
    )
    yield (
        valid,
        {
            "a direction that is not": valid.with_witness(direction=[0, 0]),
            "a direction along which the first layer is constant": valid.with_witness(
                direction=[2 + TINY, -1]
            ),
            "a normal that is not": valid.with_witness(normal=[0, 0]),
            "a normal a for which a y reads no hidden neuron": valid.with_witness(normal=[2 + TINY, -1]),
        },
    )


def lemma22():
    valid = ResultInstance(build_ramp(), {"monotone": "increasing"})
    yield valid, {INCREASING: valid.with_network(build_ramp(-TINY))}


def lemma23():
    valid = ResultInstance(
        build_ramp(activation="leaky_relu"), None, {"activation": "leaky_relu", "eps": "1/10"}
    )
    yield (
        valid,
        {WIDTH: exceed_width(valid, 1), "h x relu x": valid.with_parameters(eps=Fraction(1, 10) - TINY)},
    )


RESULTS = [
    *[
        theorem1,
        theorem2,
        theorem3,
        lemma4,
        lemma5,
        lemma6,
        lemma7,
        lemma8,
        lemma9,
        lemma10,
        lemma11,
        lemma12,
    ],
    *[lemma13, lemma14, lemma15, lemma16, lemma17, claim18, lemma19, lemma20, lemma21, lemma22, lemma23],
]
