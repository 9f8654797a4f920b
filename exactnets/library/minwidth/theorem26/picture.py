"""The picture of Theorem 24."""

from exactnets.library.minwidth.theorem24.picture import draw_pictures as draw_pictures
