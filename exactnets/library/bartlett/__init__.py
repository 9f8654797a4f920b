"""After Bartlett, Harvey, Liaw and Mehrabian (2019)."""
