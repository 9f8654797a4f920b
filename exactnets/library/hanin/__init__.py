"""After Hanin and Sellke (2017)."""
