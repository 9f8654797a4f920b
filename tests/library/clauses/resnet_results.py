"""As `dense_results`, for the results of Lin and Jegelka."""

from fractions import Fraction

from tests.library.clauses.dense_results import HALF, WIDTH, build_constant, build_ramp, exceed_width
from tests.library.clauses.violations import ResultInstance
from tests.support.dense import TINY, build_dense
from tests.support.residual import append_blocks, build_resnet


def build_trapezoid(height=1, low=0, *blocks):
    """Return a ResNet that is 0 outside [low, 1], and `height` from 1/4 inside. `blocks` act on its value at
    height 1.
    """
    rise = [([1], (low + 1) * -HALF, [-2]), ([0], 1, [-low]), ([-1], 0, [1]), ([1], 0, [3]), ([1], -1, [-1])]
    return build_resnet(*rise, *blocks, weight=[[height]])


def build_overshooting_trapezoid(height=1):
    """A trapezoid that overshoots in its bands."""
    return build_trapezoid(height, 0, ([1], 0, [1 + 2 * TINY]), ([1], -1 - TINY, [-1 - TINY / (1 + TINY)]))


def _create_step_variants(valid):
    return {
        "zero outside": valid.with_network(build_trapezoid(1, -TINY)),
        "cell": valid.with_network(build_trapezoid(1 - TINY)),
        "the bound": valid.with_network(build_overshooting_trapezoid()),
    }


def a2():
    steps = ResultInstance(None, {"knots": [[0, 1]], "values": [1], "parts": 1}, {"target": "1", "eps": 1})
    yield steps, {"an error bound of at most": steps.with_witness(values=[-TINY])}
    valid = steps.with_network(build_trapezoid()).with_witness(delta="1/4").with_parameters(resnet=True)
    yield (
        valid,
        _create_step_variants(valid) | {"an error bound of at most": valid.with_parameters(eps=1 - TINY)},
    )


def a3():
    for operation, block in (("shift", ([0], 1, [1])), ("max", ([-1], 1, [1])), ("min", ([1], -1, [-1]))):
        valid = ResultInstance(build_resnet(block), None, {"operation": operation, "c": 1})
        yield (
            valid,
            {
                "depth at most": valid.with_network(append_blocks(valid.network, ([0], 0, [0]))),
                operation: valid.with_parameters(c=1 + TINY),
            },
        )
    valid = ResultInstance(build_resnet(([0], 1, [1])), None, {"operation": "shift", "c": 1})
    yield valid, {"an output map that is the identity": valid.with_network(build_resnet(bias=[1]))}


def b1():
    valid = ResultInstance(build_trapezoid(), None, {"knots": [0, 1], "values": [1], "delta": "1/4"})
    yield valid, _create_step_variants(valid)


def c1():
    return b1()


def b3():
    valid = ResultInstance(build_trapezoid(), None, {"knots": [0, 1], "values": [HALF], "delta": "1/4"})
    # Both centres lie on the one plateau, and delta is so large that both interiors do.
    halves = valid.with_parameters(knots=[0, HALF, 1], values=[0, 0], delta="1/5")
    yield (
        valid,
        {
            "zero outside": valid.with_network(build_trapezoid(1, -TINY)),
            "cell": valid.with_parameters(delta=Fraction(1, 4) - TINY),
            "the levels are distinct": halves.with_network(
                build_trapezoid(1, 0, ([1], 0, [1]), ([1], -1, [-1]))
            ),
            "every level above H": valid.with_parameters(values=[1]),
            "from H to the top level": valid.with_network(build_overshooting_trapezoid()),
        },
    )


def _create_positive_set_variants(valid, set_witness):
    return {
        "a box with no side of length": set_witness(box=[[1, 1]] * valid.network.inputs),
        "a ray that is not": set_witness(ray=[0] * valid.network.inputs),
        "the output stays positive along the ray": set_witness(box=[[0, 1]] * valid.network.inputs),
    }


def d():
    def build_pyramid(height):
        return build_resnet(([-1, 0], 0, [2, 0]), ([0, -1], 0, [0, 2]), weight=[[-1, -1]], bias=[height])

    quarter = [(1, 0), (Fraction(3, 5), Fraction(4, 5))]
    octagon = [[a * s, b * s] for s in (1, -1) for a, b in [*quarter, *[(-b, a) for a, b in quarter]]]
    ray = {"box": [[1, 2], [1, 2]], "ray": [1, 0]}
    witness = {"polygon": octagon, "point": [0, 0], "positive_set": ray}
    valid = ResultInstance(build_pyramid(2), witness | {"dense": build_dense(([[1, 0]], [0]), ([[1]], [0]))})
    inside = "the ResNet is positive on a polygon around the unit disc"
    outside = "the ResNet is not positive outside a polygon within radius"
    yield (
        valid,
        _create_positive_set_variants(valid, lambda **change: valid.with_witness(positive_set=ray | change))
        | {
            inside: valid.with_network(build_pyramid("1.414")),
            outside: valid.with_network(build_pyramid(2 + TINY)),
            ("y on the unit disc", inside): valid.with_network(build_pyramid(0)),
            ("y at radius and beyond", outside): valid.with_network(build_pyramid(2 + TINY)).with_witness(
                point=[2, 0]
            ),
            "corners in the unit disc": valid.with_witness(polygon=[[1 + TINY, 0], *octagon[1:]]),
            "the output is nowhere positive": valid.with_witness(positive_set={"positive": "nowhere"}),
        },
    )


def e1():
    valid = ResultInstance(build_ramp(), {"box": [[1, 2]], "ray": [1]})
    yield valid, _create_positive_set_variants(valid, valid.with_witness)
    nowhere = ResultInstance(build_ramp(-1), {"positive": "nowhere"})
    yield nowhere, {"the output is nowhere positive": nowhere.with_network(build_ramp(-1, TINY))}


def f():
    valid = ResultInstance(
        build_constant(0), {"vanishes": True}, {"network": build_resnet(weight=[[0]]), "N": 1}
    )
    tent = build_resnet(([-1], 0, [2]), ([1], -1, [-1]), weight=[[-TINY]], bias=[TINY])
    yield (
        valid,
        {
            WIDTH: exceed_width(valid),
            "equal on the cube": valid.with_parameters(network=tent),
            "the ResNet vanishes outside": valid.with_parameters(
                network=build_resnet(([-1], 1, [1]), bias=[-1])
            ),
            "the dense network vanishes outside": valid.with_network(
                build_dense(([[1]], [-1]), ([[TINY]], [0]))
            ),
        },
    )


RESULTS = [a2, a3, b1, b3, c1, d, e1, f]
