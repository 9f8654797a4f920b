"""Readers of users' files and objects. They are not trusted: a verdict is about what was read."""
