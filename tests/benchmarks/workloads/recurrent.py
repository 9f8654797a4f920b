from fractions import Fraction

from exactnets import approximate, check_lemma
from tests.benchmarks.workloads import Workload

CODEWORDS = [Fraction(i**3, 7) for i in range(-8, 8)]

WORKLOADS = {
    "Lemma 28, 16 codewords, T = 32": Workload(lambda: check_lemma("lemma28", codewords=CODEWORDS, T=32), 10),
    "Lemma 30, 16 codewords, T = 32": Workload(lambda: check_lemma("lemma30", codewords=CODEWORDS, T=32), 10),
    "RNN, running mean, T = 3, eps = 1/10": Workload(
        lambda: approximate("sum(x[s], (s, 1, t))/t", "1/10", 2, kind="rnn", T=3), 60
    ),
    "BRNN, reversal, T = 3, eps = 1/10": Workload(
        lambda: approximate("x[T + 1 - t]", "1/10", 2, kind="brnn", T=3), 60
    ),
}
