"""The trusted base: all the code on which "proved" depends. It imports only the standard library.

In dependency order: base, kernel, networks, syntax, analysis, the verification conditions of families,
specification, format1 and checker.
"""
