"""Families of networks: their text, their members, and the verification conditions of their claims.

docs/family-format.md specifies all of it.
"""
