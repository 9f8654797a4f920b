"""The steps that the constructions of Sections B and C share."""
