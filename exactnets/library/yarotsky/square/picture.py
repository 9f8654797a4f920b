from functools import partial

from exactnets.plotting.comparisons import draw_output_and_error

plot_figures = partial(draw_output_and_error, name="x^2", target=lambda x: x**2)
