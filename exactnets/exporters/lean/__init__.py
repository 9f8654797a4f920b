"""Certificates as theorems of Lean 4. checker/ holds the definitions, and a checker that is proved sound."""
