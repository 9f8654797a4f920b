"""Small families, whose claims are true and proved."""

from runpy import run_path

from exactnets.prover.families.condition_solver import ConditionProver
from exactnets.prover.families.instantiation_search import ConditionProof
from exactnets.prover.proof.work_meter import meter_work
from exactnets.trusted.vcgen.generator import ConditionGenerator
from exactnets.trusted.vcgen.text_parser import parse_families
from tests.support.paths import ROOT

CONDITION_WORK_LIMIT = 100_000  # so that the search gives up on a false condition within seconds

SQUARE = run_path(str(ROOT / "proofs" / "square.py"))["FAMILY"]

PARTIAL_SUMS = """
family sums
integer n
real a[1 .. n]
assume n >= 0
assume for j in 1 .. n: a[j] >= 0
variable integer k
input x
suppose x >= 0
s := x
for i in 1 .. n:
    s := relu(s + a[i])
    invariant s >= x
    invariant 1 <= k <= i => s >= x + a[k]
output s
claim "above the input": y >= x
claim "above each term": 1 <= k <= n => y >= x + a[k]
"""

TWO_STAGES = """
family shift
integer n
assume n >= 0
input x
s := x
for i in 1 .. n:
    s := relu(s + 1)
    invariant x >= 0 => s == x + i
output s
claim x >= 0 => y == x + n

family stages
integer n
assume n >= 1
input x1, x2
suppose x1 >= 0, x2 >= 0
b := x2
a := shift(x1, n = n - 1) keeping b
c := shift(b, n = 2^n) keeping a
output a + 1, c
claim y1 == x1 + n, y2 == x2 + 2^n
"""


def format_family(lines, name="f"):
    """Return a family's text from `lines`, in which `;` separates lines and `>` indents a loop's body."""
    parts = [line.strip() for line in lines.split(";")]
    return "\n".join([f"family {name}", *["    " + p[1:] if p[0] == ">" else p for p in parts]]) + "\n"


def format_identity_family(declarations, claim):
    return format_family(f"{declarations}; input x; output x; claim {claim}")


def generate_conditions(text):
    families = parse_families(text).values()
    return [condition for f in families for condition in ConditionGenerator(f).generate_conditions()]


def find_open_condition(text, effort=1):
    """Return the name of the first verification condition of `text` that is not proved, or None.

    No invariant is inferred and no counterexample is sought, so this tests the conditions themselves.
    """
    prover = ConditionProver()
    for condition in generate_conditions(text):
        outcome = None
        with meter_work(CONDITION_WORK_LIMIT):
            outcome = prover.prove_condition(condition, effort)
        if not isinstance(outcome, ConditionProof):
            return condition.name
    return None


def replace_once(text, old, new):
    assert old in text
    return text.replace(old, new, 1)
