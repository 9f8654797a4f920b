"""For networks that run algorithms: refute the negated goal by eliminating its last variable, repeatedly.

A subgoal is a *cube*, a set of inequalities to refute. Eliminating a ReLU or a small integer gives one cube
for each case. Sample points suggest which inequalities a cube can lose, and a wrong suggestion yields a new
sample. Small cubes recur, so each is refuted once: a dynamic program's table costs about one subgoal for each
entry and term, and a circuit over bits costs about as much as its decision diagram.
"""
