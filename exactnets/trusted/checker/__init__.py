"""The certificate checker, which is the only code that produces a verdict."""
