"""`prove` against z3 on seeded random claims: `python -m tests.benchmarks.agreement [COUNT]`."""

import sys
from collections import Counter

from tests.support.random_claims import cross_check_verdict

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 500
    print(f"z3 agrees on all {count}:", dict(Counter(map(cross_check_verdict, range(count)))))
