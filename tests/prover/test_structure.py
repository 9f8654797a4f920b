"""The layering of the prover's packages."""

import ast

from tests.support.paths import ROOT

PROVER = ROOT / "exactnets" / "prover"
# The map of docs/design.md. A package imports only earlier ones.
LAYERS = """circuits proof lra sampling elaboration rewriting cdcl nra tactics strategy driver
    families inference outlines measurement"""
TACTIC_INFRASTRUCTURE = {"protocol", "combinators", "statistics"}


def list_prover_imports():
    """Return the pairs of an importing and an imported module, as paths below `exactnets.prover`."""
    pairs = []
    for path in PROVER.rglob("*.py"):
        module = path.relative_to(ROOT).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                base = (
                    *(module[: -node.level] if node.level else ()),
                    *filter(None, (node.module or "").split(".")),
                )
                if base[:2] == ("exactnets", "prover"):
                    pairs += [(module[2:], (*base[2:], alias.name)) for alias in node.names]
    return pairs


def test_packages_import_only_earlier_layers():
    rank = LAYERS.split().index
    assert [
        (source, target) for source, target in list_prover_imports() if rank(target[0]) > rank(source[0])
    ] == []


def test_no_tactic_imports_another():
    imports = [
        (source, target) for source, target in list_prover_imports() if source[0] == target[0] == "tactics"
    ]
    assert imports
    assert [pair for pair in imports if pair[1][1] not in {pair[0][1], *TACTIC_INFRASTRUCTURE}] == []
