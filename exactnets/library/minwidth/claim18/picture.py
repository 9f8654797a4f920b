"""The picture of Lemma 10."""

from exactnets.library.minwidth.lemma10.picture import plot_figures as plot_figures
