"""The shipped results: one directory for each, under the paper that states it."""
