FAMILY = """
family square
integer m
assume m >= 1
input x
suppose 0 <= x <= 1
g, f := x, x
for i in 1 .. m:
    a, b, c := relu(g), relu(g - 1/2), relu(f)    # one hidden layer, of width 3
    g, f := 2*a - 4*b, c - (2*a - 4*b)/4^i        # no relu, so no layer
    invariant 0 <= g <= 1, f == x^2 + g*(1 - g)/4^i
output f
claim 0 <= y - x^2 <= 4^-(m+1)
"""
