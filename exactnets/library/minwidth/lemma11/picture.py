"""The picture of Lemma 19."""

from exactnets.library.minwidth.lemma19.picture import plot_figures as plot_figures
