"""The search for a family's evidence: instances that prove its conditions, examples and counterexamples."""
