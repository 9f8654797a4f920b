"""The interface for authors: the lemmas of a paper's proof, with hints, and a search for the gaps."""
