"""The syntax of claims, targets and families: tree, parser, printer, and lowering to constraints."""
