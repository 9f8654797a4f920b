"""For dense networks: floating point proposes bounds, splits and multipliers, which are then made exact."""
