"""Model-constructing search for clauses of polynomial inequalities, in a fixed order of the variables."""
