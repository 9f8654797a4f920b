"""The picture of Lemma 4."""

from exactnets.library.minwidth.lemma4.picture import plot_figures as plot_figures
