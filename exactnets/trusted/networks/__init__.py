"""Network architectures, the parsing of network files, and the lowering of a network to a circuit."""
