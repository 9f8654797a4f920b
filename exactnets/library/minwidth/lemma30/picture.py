"""The picture of Lemma 28."""

from exactnets.library.minwidth.lemma28.picture import plot_figures as plot_figures
