"""Lemma 30, as in Section F.9: the cell of Lemma 28 in each direction, the backward one scaled by 2^-KT."""

from exactnets.library.minwidth.lemma28 import construction as lemma28

ERRATA = [
    "Section F.1 gives both directions of a cell the same weights and writes its output as y[t+1], and the "
    "lemma says RNN. Each direction has its own weights, y[t] = A*forward[t] + B*backward[t], and the "
    "network is a BRNN.",
    "The three collisions of Lemma 28 occur here too, the second from T = 3 on. The repair is the same.",
]

LIBRARY_ENTRY = lemma28.create_library_entry("brnn", ERRATA)
