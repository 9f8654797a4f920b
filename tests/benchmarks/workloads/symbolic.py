from functools import partial

from exactnets import check_lemma
from exactnets.importers.result_ids import list_result_ids
from exactnets.lemma import check_file
from exactnets.trusted.specification.statement import ALL_PARAMETERS
from tests.benchmarks.workloads import Workload
from tests.support.paths import ROOT

check_all_parameters = partial(check_lemma, all_parameters=True)

# These link several other results, each of which is proved again.
THEOREM_IDS = ("minwidth.theorem1", "minwidth.theorem24", "resnet.C1")

WORKLOADS = {
    "The sawtooth, k = 40": Workload(lambda: check_file(ROOT / "proofs" / "sawtooth.py", k=40), 5),
    "The square for every m": Workload(lambda: check_file(ROOT / "proofs" / "square.py"), 10),
    **{
        f"{result_id} for all parameters": Workload(
            partial(check_all_parameters, result_id), 60 if result_id in THEOREM_IDS else 20
        )
        for result_id in list_result_ids(ALL_PARAMETERS)
    },
}
