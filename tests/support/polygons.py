"""Convex polygons, as lists of vertices, anticlockwise."""


def clip_polygon(polygon, h):
    """The part of a convex polygon where h >= 0."""
    clipped = []
    for u, v in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        clipped += [u] * (h(u) >= 0)
        if h(u) * h(v) < 0:
            clipped.append(tuple(a + (b - a) * h(u) / (h(u) - h(v)) for a, b in zip(u, v, strict=True)))
    return clipped


def compute_area(polygon):
    return sum(u[0] * v[1] - u[1] * v[0] for u, v in zip(polygon, polygon[1:] + polygon[:1], strict=True)) / 2
