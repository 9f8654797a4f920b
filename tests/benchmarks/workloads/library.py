from functools import partial

from exactnets import check_lemma
from exactnets.lemma import check_file
from tests.benchmarks.workloads import Workload
from tests.support.paths import ROOT

WORKLOADS = {
    "yarotsky.square, m = 30": Workload(partial(check_lemma, "yarotsky.square", m=30), 10),
    "arora.max, n = 256": Workload(partial(check_lemma, "arora.max", n=256), 10),
    "bartlett.bits, L = 64": Workload(partial(check_lemma, "bartlett.bits", L=64), 10),
    "bakaev.max5": Workload(partial(check_lemma, "bakaev.max5"), 10),
    "batcher.sort, n = 16": Workload(partial(check_lemma, "batcher.sort", n=16), 60),
    "A cubic within 1/1000, from two blocks": Workload(partial(check_file, ROOT / "proofs" / "cubic.py"), 10),
}
