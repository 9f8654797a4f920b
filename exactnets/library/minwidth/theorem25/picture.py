"""The picture of Theorem 24."""

from exactnets.library.minwidth.theorem24.picture import plot_figures as plot_figures
