"""Lemma 15 as a user's lemma file, with one claim for each piece."""

from fractions import Fraction

from exactnets.lemma import Claim, Construction, DenseBuilder, Polyline, Statement

PARAMETERS = {"count": 100, "has_outline": True}


def create_points(count):
    indices = range(count + 1)
    return [Fraction(k, count) for k in indices], [Fraction(7 * k * k % 31, 31) for k in indices]


def state(count, has_outline):
    t, v = create_points(count)
    claims = {
        f"piece {k}": Claim(
            f"{t[k]} <= x <= {t[k + 1]}", f"y == {v[k]} + ({(v[k + 1] - v[k]) * count})*(x - {t[k]})"
        )
        for k in range(count)
    }
    return Statement("A polyline", claims)


def build(count, has_outline):
    net = DenseBuilder(1)
    polyline = Polyline(net, net.x[0], *create_points(count))

    def write_outline(outline):
        facts = polyline.prove(outline)
        for k in range(count):
            outline.claim(f"piece {k}", [facts.piece(k), outline.y[0]])

    return Construction(net.finish(polyline.output), write_outline if has_outline else None)
