"""Linear real arithmetic in exact integers, with a Farkas explanation for every conclusion."""
