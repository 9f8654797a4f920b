"""The picture of Lemma 5."""

from exactnets.library.minwidth.lemma5.picture import plot_figures as plot_figures
