from functools import partial

from exactnets.plotting.graphs import render_selected_slices

plot_figures = partial(render_selected_slices, label="Block", count_parameter="N")
