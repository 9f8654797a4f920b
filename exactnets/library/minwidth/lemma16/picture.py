"""The staircase and the rest."""

from functools import partial

from exactnets.plotting.graphs import render_outputs

plot_figures = partial(
    render_outputs, titles={0: "The staircase: the first M bits", 1: "The rest of x, rescaled"}
)
