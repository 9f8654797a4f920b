"""Network builders, and the utilities that constructions share. Nothing here is trusted."""
