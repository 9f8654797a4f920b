"""Members of the library's families, and altered copies of their texts."""

from hypothesis import strategies as st

from exactnets.lemma import check_family, family_of, member
from exactnets.trusted.vcgen.text_parser import parse_families
from tests.support.mixed import evaluate_file


def fixed_lists(strategy, *lengths):
    """Return the strategy for nested lists with the given `lengths`, outermost first."""
    for length in reversed(lengths):
        strategy = st.lists(strategy, min_size=length, max_size=length)
    return strategy


def build_member(result_id, family=None, /, **parameters):
    return member(family_of(result_id), family, **parameters)


def create_evaluator(network):
    """Return a function that evaluates the dense `network` with the tests' reference evaluator."""
    names = [[phi.name for phi in network.get_activations(k)] for k in range(network.depth)]
    data = network.to_json() | {"activation": names}
    return lambda *x: list(evaluate_file(data, x))


def check_altered_family(result_id, original, replacement):
    """Return the result for the text of `result_id` with the last `original` in it replaced.

    The families after the altered one are dropped. Those before it claim nothing, which saves their proofs.
    """
    before, found, after = family_of(result_id).rpartition(original)
    assert found, f"{original!r} is not in the text of {result_id}"
    altered_line_number = before.count("\n") + 1
    lines = (before + replacement + after).splitlines()
    starts = [k for k, line in enumerate(lines) if line.startswith(("family ", "resnet "))]
    end = next((start for start in starts if start >= altered_line_number), len(lines))
    *callees, _ = parse_families("\n".join(lines[:end])).values()
    callee_lines = [
        line
        for callee in callees
        for line in [*callee.statement_lines, "claim true"]
        if not line.startswith(('claim "', "width ", "depth "))
    ]
    start = max(start for start in starts if start < altered_line_number)
    section_lines = ["from here"] if any(line.startswith("from ") for line in callee_lines) else []
    return check_family("\n".join([*callee_lines, *section_lines, *lines[start:end]]), timeout=600)
