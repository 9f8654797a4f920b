"""For many goals on small boxes of one wide network: specialize the network along a hierarchy of boxes.

A neuron whose phase is fixed on a large box is substituted there, once for all the boxes inside it. The
network shrinks on the way down, so a small box costs far less than one pass through all of it.
"""
