"""Satisfiability of clauses of polynomial inequalities over reals and integers, with proofs and models.

`encoding` turns premises and gates into `clauses`, and `portfolio` solves them with three engines: `cdclt`
(clause learning over linear arithmetic), `mcsat` (model construction), and `positivstellensatz` (products and
squares of a conjunction's constraints). `proof_writer` turns the derivation of the empty clause into steps.
"""
