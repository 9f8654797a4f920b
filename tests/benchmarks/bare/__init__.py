"""exactnets with no outline, z3 and cvc5, on the same networks and claims. cvc5 needs the extra "peers"."""
