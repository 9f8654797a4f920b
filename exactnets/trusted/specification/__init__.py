"""The specification of a result: its parameters, hypotheses, claims and side conditions."""
