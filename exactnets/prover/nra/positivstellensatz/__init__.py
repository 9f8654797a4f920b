"""Refutations of a conjunction of polynomial constraints by sums, products, squares and case splits."""
