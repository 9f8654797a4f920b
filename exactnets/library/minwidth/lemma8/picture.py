"""The network against its original."""

from functools import partial

from exactnets.plotting.comparisons import draw_source_comparison

plot_figures = partial(draw_source_comparison, span=(0, 1), names=("original", "Leaky-ReLU network"))
