"""Timeouts, atomic writes, name suggestions and process-wide state. No verdict depends on these modules."""
