"""Deep, narrow networks from the literature, each with a claim about it."""

from fractions import Fraction

from exactnets.lemma import DenseBuilder
from tests.support.gadgets import ProofTask, build_last_digit_extractor, number_names
from tests.support.yarotsky import build_square

HALF = Fraction(1, 2)


def describe_binary_digits(count, x="x"):
    """Return the names of `count` bits, and the assumption that they are the binary digits of `x`."""
    b = number_names("b", count)
    number = " + ".join(f"{digit}/2^{i}" for i, digit in enumerate(b, 1))
    return tuple(b), ", ".join([*[f"0 <= {digit} <= 1" for digit in b], f"{x} == {number}"])


def build_alternating_sawtooth(k):
    return ProofTask(
        build_last_digit_extractor(k).network, f"0 <= j <= {2**k}, {2**k}*x == j", "y == mod(j, 2)", ("j",)
    )


def build_bit_extractor(count):
    """Bartlett, Harvey, Liaw and Mehrabian: the output is bit number x2 of x1, selected by a hat function."""
    net, gap = DenseBuilder(2), Fraction(1, 2**count)
    (remainder, j), selected, total = net.x, 0, 0
    for i in range(1, count + 1):
        ramp, hat = [remainder - HALF + gap, remainder - HALF], [j - i + 1, j - i, j - i - 1]
        low, high, remainder, j, total, a, b, c, last = net.layer(*ramp, remainder, j, total, *hat, selected)
        digit = (low - high) / gap
        remainder, selected, total = 2 * remainder - digit, digit + (a - 2 * b + c) - 1, total + last
    b, assume = describe_binary_digits(count, "x1")
    show = ", ".join(f"(x2 != {i} or y == {digit})" for i, digit in enumerate(b, 1))
    return ProofTask(net.finish(sum(net.layer(total, selected))), assume, show, b)


def build_integer_bit_extractor(count):
    show = ", ".join(f"(x2 != {i} or y == mod(floor(2^{i}*x1), 2))" for i in range(1, count + 1))
    return ProofTask(
        build_bit_extractor(count).network, f"0 <= n < 2^{count}, x1 == n/2^{count}", show, ("n",)
    )


def build_step_encoder(dx, K):
    """Park, Yun, Lee and Shin: step neurons add the cell index of each coordinate in turn to the code."""
    net, h = DenseBuilder(dx), Fraction(1, 2**K)
    x, code = list(net.x), 0
    for i in range(dx):
        for level in range(1, 2**K):
            step, code, *x[i:] = net.layer(
                x[i] - level * h, code, *x[i:], activation=["step"] + ["relu"] * (dx - i + 1)
            )
            code += step * h ** (i + 1)
    n = number_names("n", dx)
    cells = [f"0 <= {k} < {2**K}, {k} <= {2**K}*x{i} < {k} + 1" for i, k in enumerate(n, 1)]
    show = "y == " + " + ".join(f"{k}/2^{K * i}" for i, k in enumerate(n, 1))
    return ProofTask(net.finish(code), ", ".join(cells), show, tuple(n))


def build_bisection_encoder(K):
    """Return an encoder that extracts `K` binary digits, with one step neuron for each."""
    net = DenseBuilder(1)
    (remainder,), code = net.x, 0
    for _ in range(K):
        step, remainder, code = net.layer(
            remainder - HALF, remainder, code, activation=["step", "relu", "relu"]
        )
        remainder, code = 2 * remainder - step, 2 * code + step
    return ProofTask(net.finish(code), "0 <= x < 1", f"y == floor(2^{K}*x)")


def build_block_extractor(count, size):
    """Shen, Yang and Zhang: block number x2 of x1, of `count` blocks with `size` digits each."""
    net = DenseBuilder(2)
    (remainder, j), selected, total = net.x, 0, 0
    for i in range(1, count + 1):
        block, remainder, j, total, above, below, last = net.layer(
            remainder * 2**size,
            remainder,
            j,
            total,
            j - i,
            i - j,
            selected,
            activation=["floor"] + ["relu"] * 6,
        )
        remainder, selected, total = (
            remainder * 2**size - block,
            block - (above + below) * 2**size,
            total + last,
        )
    b, assume = describe_binary_digits(count * size, "x1")
    blocks = [" + ".join(f"{2**k}*{b[i * size - 1 - k]}" for k in range(size)) for i in range(1, count + 1)]
    show = ", ".join(f"(x2 != {i} or y == {block})" for i, block in enumerate(blocks, 1))
    return ProofTask(net.finish(sum(net.layer(total, selected))), assume, show, b)


def build_square_range_task(m):
    """Return the range claim for Yarotsky's square, whose 2^m pieces are all distinct."""
    return ProofTask(build_square(m), "0 <= x <= 1", "0 <= y <= 1")
