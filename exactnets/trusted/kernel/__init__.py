"""Affine forms, circuits and the proof rules. The kernel does not depend on networks or on any result."""
