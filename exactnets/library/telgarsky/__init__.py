"""After Telgarsky (2016)."""
