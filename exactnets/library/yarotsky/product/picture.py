from functools import partial

from exactnets.plotting.comparisons import draw_output_and_error

plot_figures = partial(draw_output_and_error, name="x1*x2", target=lambda x: x[:, :1] * x[:, 1:])
