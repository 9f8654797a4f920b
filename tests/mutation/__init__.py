"""Mutation testing of the trusted base. CI does not run it; docs/testing.md says how to."""
