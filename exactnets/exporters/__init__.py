"""Exporters of networks and claims to other tools' formats. No verdict depends on this package."""
