"""a*x^3 + b*x^2 + c*x within eps on [0, 1], from the claims of two blocks: a square and a product."""

from fractions import Fraction
from itertools import count

from exactnets.lemma import Claim, Construction, DenseBuilder, Statement, block_of

PARAMETERS = {"a": Fraction(16), "b": Fraction(-24), "c": Fraction(9), "eps": Fraction(1, 1000)}


def count_hats(a, b, eps):
    """Return the least m that meets eps. The square's error is at most 4^-(m+1), and the product's 4^-m."""
    return next(m for m in count(1) if (5 * abs(a) + abs(b)) / 4 ** (m + 1) <= eps)


def state(a, b, c, eps):
    claim = Claim("0 <= x <= 1", f"abs(y - ({a}*x^3 + {b}*x^2 + {c}*x)) <= {eps}")
    return Statement("A cubic", {"near": claim}, width=11, depth=2 * count_hats(a, b, eps))


def build(a, b, c, eps):
    square, product = (
        block_of(id, m=count_hats(a, b, eps)) for id in ("yarotsky.square", "yarotsky.product")
    )
    net = DenseBuilder(1)
    x = net.carry(net.x[0])
    x2 = net.carry(*net.place(square(x.now)))
    (x3,) = net.place(product(x.now, x2.now))
    return Construction(net.finish(a * x3 + b * x2.now + c * x.now))
