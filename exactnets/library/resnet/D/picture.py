"""The decision regions of the ResNet and of the dense network."""

from collections.abc import Iterator

import numpy as np

from exactnets.library.resnet.E1.picture import (
    MIN_WINDOW_RADIUS,
    draw_positive_set,
    draw_positive_set_with_ray,
)
from exactnets.plotting.canvas import Picture, draw_cross, render_picture
from exactnets.plotting.scene import Scene
from exactnets.plotting.view import InputSlice
from exactnets.trusted.networks.reader import parse_network as read_network


def plot_figures(scene: Scene) -> Iterator[Picture]:
    problem, point, angles = scene.problem, scene.point, np.linspace(0, 2 * np.pi, 90)
    window_radius = max([MIN_WINDOW_RADIUS, *[1.2 * abs(float(x)) for x in point or ()]])
    resnet = draw_positive_set(
        "The ResNet", InputSlice(problem.network, [(-window_radius, window_radius)] * 2)
    )
    if point is not None:
        draw_cross(resnet, point[0], point[1], "counterexample")
    dense_network = read_network(problem.witness["dense"], "dense")
    dense, ray_caption = draw_positive_set_with_ray(
        dense_network, problem.witness["positive_set"], "The dense network"
    )
    task = "The task is to be positive inside the solid circle, and not outside the dashed one."
    for axes, caption in (
        (resnet, f"The ResNet's decision region. {task}"),
        (dense, f"The dense network's decision region. {ray_caption}"),
    ):
        for radius, line_style in ((1, "-"), (2, "--")):
            circle = radius * np.cos(angles), radius * np.sin(angles)
            axes.plot(*circle, line_style, color="black", linewidth=0.9, label=f"radius {radius}")
        yield render_picture(axes, caption)
