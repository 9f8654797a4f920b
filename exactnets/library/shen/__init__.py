"""After Shen, Yang and Zhang (2021)."""
