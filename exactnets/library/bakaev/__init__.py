"""After Bakaev, Brunck, Hertrich, Stade and Yehudayoff (2025)."""
