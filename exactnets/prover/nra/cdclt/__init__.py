"""Clause learning modulo linear arithmetic over reals and integers. Each monomial counts as a variable."""
