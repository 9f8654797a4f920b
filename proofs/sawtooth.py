"""Telgarsky's sawtooth: the hat function, composed k times, reads the last of k binary digits."""

from sympy import Eq, Rational, symbols

from exactnets.lemma import Claim, Construction, DenseBuilder, Statement, between

PARAMETERS = {"k": 4}


def state(k):
    x, y = symbols("x y")
    b = symbols(f"b1:{k + 1}")
    digits = [(b_i >= 0) & (b_i <= 1) for b_i in b]
    number = sum(b_i * Rational(1, 2**i) for i, b_i in enumerate(b, 1))
    return Statement(
        f"The sawtooth with 2^{k} pieces reads the last binary digit",
        claims={"the last digit": Claim(assume=[*digits, Eq(x, number)], show=Eq(y, b[-1]))},
        integers=b,
        width=2,
        depth=k,
    )


def build(k):
    net = DenseBuilder(1)
    s = [net.x[0]]  # s[i] is the value after i hats
    for _ in range(k):
        up, down = net.layer(s[-1], s[-1] - Rational(1, 2))
        s.append(2 * up - 4 * down)

    def write_outline(o):
        b = [o[0]] + [o[f"b{i}"] for i in range(1, k + 1)]
        t = [o[0]]  # t[i] is the tail 0.b[i+1]...b[k], in binary
        for i in range(k, 0, -1):
            t.insert(0, (b[i] + t[0]) / 2)

        # By downward induction: every tail lies in [0, 1].
        for i in range(k, 0, -1):
            premises = between(0, b[i], 1) + between(0, t[i], 1)
            o.fact("tail", premises, between(0, t[i - 1], 1), at=f"i = {i}")

        # By upward induction: s[i] = |t[i] - b[i]|.
        distance = [t[0]] + [o.relu(t[i] - b[i]) + o.relu(b[i] - t[i]) for i in range(1, k + 1)]
        for i in range(1, k + 1):
            premises = [between(0, form, 1) for form in (b[i - 1], b[i], t[i])]
            premises.append(s[i - 1].equals(distance[i - 1]))
            o.fact("hat", premises, s[i].equals(distance[i]), at=f"i = {i}")

    return Construction(net.finish(s[-1]), write_outline)
