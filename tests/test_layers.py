"""The dependency structure of the package, and the restrictions on the trusted base."""

import ast
import re
import sys
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter

import pytest

from exactnets.importers.result_ids import list_papers
from tests.support.paths import ROOT, run_python

PACKAGE = ROOT / "exactnets"
SOURCE_FILES = sorted(PACKAGE.rglob("*.py"))
TRUSTED_FILES = sorted((PACKAGE / "trusted").rglob("*.py"))
STATEMENT_GLOBS = ("*/statement.py", "*/all_parameters.py", "definitions/*.py")
STATEMENT_FILES = sorted(path for glob in STATEMENT_GLOBS for path in PACKAGE.glob(f"library/*/{glob}"))

PUBLIC_MODULES = ["__init__", "__main__", "lemma", "measure", "nets", "testing"]
# The table of docs/design.md. A package may import from its own layer and from earlier ones.
LAYERS = [
    ["util"],
    ["trusted", "trusted/base"],
    ["trusted/kernel"],
    ["trusted/networks"],
    ["trusted/syntax"],
    ["trusted/analysis"],
    ["trusted/vcgen"],
    ["trusted/specification", "trusted/format1"],
    ["trusted/checker"],
    ["storage"],
    ["importers"],
    ["prover"],
    ["builders", "plotting"],
    ["library"],
    ["api"],
    ["exporters", "report", "precision", "parallel"],
    ["cli", *PUBLIC_MODULES],
]
LAYER_BY_PACKAGE = {package: index for index, layer in enumerate(LAYERS) for package in layer}


def get_relative_name(path):
    return path.relative_to(PACKAGE).as_posix()


@cache
def parse_file(path):
    return ast.parse(path.read_text(encoding="utf-8"))


@cache
def list_imports(path):
    """Return the dotted name, as a tuple, of everything that `path` imports, at any depth of nesting."""
    package, names = path.relative_to(ROOT).parts[:-1], []
    for node in ast.walk(parse_file(path)):
        if isinstance(node, ast.Import):
            names += [tuple(alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            module = tuple(node.module.split(".")) if node.module else ()
            names += [(*base, *module, alias.name) for alias in node.names]
    return names


def resolve_module(name):
    """Return the source file of the longest prefix of the dotted `name` that is a module."""
    path = ROOT.joinpath(*name)
    for candidate in (path / "__init__.py", path.with_suffix(".py")):
        if candidate in SOURCE_FILES:
            return candidate
    return resolve_module(name[:-1])


@cache
def list_module_edges():
    """Return each pair of a source file and a different source file that it imports."""
    edges = {
        (path, resolve_module(name))
        for path in SOURCE_FILES
        for name in list_imports(path)
        if name[0] == "exactnets"
    }
    return sorted((source, target) for source, target in edges if source != target)


def get_package(path):
    """Return the entry of `LAYERS` that contains `path`, or `library/paper/result` for a result."""
    parts = path.relative_to(PACKAGE).parts
    depth = {"trusted": 2, "library": 3}.get(parts[0], 1)
    return "/".join(parts[:-1][:depth]) or path.stem


def get_layer(path):
    package = get_package(path)
    return LAYER_BY_PACKAGE["library" if package.startswith("library/") else package]


def find_cycle(edges):
    """Return the nodes of a cycle in the directed graph `edges`, or None if it is acyclic."""
    sorter = TopologicalSorter()
    for source, target in edges:
        sorter.add(target, source)
    try:
        sorter.prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_only_public_modules_are_at_the_top_level():
    assert {path.stem for path in PACKAGE.glob("*.py")} <= set(PUBLIC_MODULES)


def test_no_package_imports_from_a_later_layer():
    violations = [
        f"{get_relative_name(source)} imports {get_relative_name(target)}"
        for source, target in list_module_edges()
        if get_layer(target) > get_layer(source)
    ]
    assert violations == []


def test_no_import_cycle_between_packages_or_results():
    edges = {(get_package(source), get_package(target)) for source, target in list_module_edges()}
    assert find_cycle((source, target) for source, target in edges if source != target) is None


def test_find_cycle_reports_a_cycle():
    assert set(find_cycle(["ab", "bc", "cb"])) == {"b", "c"}


def test_only_the_library_and_its_clients_reference_a_result():
    result_name = re.compile(
        rf"\b({'|'.join(list_papers())})[./_](lemma|theorem|claim|definitions|[A-F][0-9]?\b)"
    )
    clients = ("library/", "api/approximation.py", "lemma.py", "cli/")  # the CLI only in its usage examples
    clients += ("trusted/format1/", "trusted/checker/registry.py")  # the statements of format 1
    names = [get_relative_name(path) for path in SOURCE_FILES if result_name.search(path.read_text("utf-8"))]
    assert [name for name in names if not name.startswith(clients)] == []
    cli_imports = [
        get_package(target) for source, target in list_module_edges() if get_package(source) == "cli"
    ]
    assert [package for package in cli_imports if package.startswith("library/")] == []


@pytest.mark.parametrize("path", TRUSTED_FILES + STATEMENT_FILES, ids=get_relative_name)
def test_trusted_code_imports_only_trusted_code_and_the_standard_library(path):
    for name in list_imports(path):
        if name[0] in sys.stdlib_module_names or name[:2] == ("exactnets", "trusted"):
            continue
        if name[:2] == ("exactnets", "util") and path.parent.name == "base":
            continue  # to suggest a name in a message, and to query the timeout
        assert path in STATEMENT_FILES and name[:2] == ("exactnets", "library"), name
        assert name[3] == "definitions" or name[4] in ("statement", "all_parameters"), name


def test_library_packages_run_no_code_on_import():
    for path in (PACKAGE / "library").rglob("__init__.py"):
        assert all(isinstance(node, ast.Expr) for node in parse_file(path).body), path


@pytest.mark.parametrize("path", TRUSTED_FILES + STATEMENT_FILES, ids=get_relative_name)
def test_trusted_code_has_no_float_and_no_assert(path):
    integer_functions = {"gcd", "lcm", "isqrt", "floor", "ceil", "prod", "factorial", "comb"}
    assert {name[-1] for name in list_imports(path) if name[0] in ("math", "random")} <= integer_functions
    for node in ast.walk(parse_file(path)):
        assert not isinstance(node, ast.Assert)
        assert not (isinstance(node, ast.Constant) and isinstance(node.value, float))
        assert not (isinstance(node, ast.Name) and node.id in ("float", "eval", "exec"))


def test_kernel_has_at_most_1000_lines():
    paths = (PACKAGE / "trusted" / "kernel").glob("*.py")
    assert 0 < sum(len(path.read_text(encoding="utf-8").splitlines()) for path in paths) <= 1000


def test_verify_imports_no_prover_no_construction_and_no_third_party_module():
    program = (
        "import sys; from exactnets.cli import main; code = main(['verify', sys.argv[1]]);"
        "print(code, *sys.modules)"
    )
    process = run_python("-S", "-c", program, ROOT / "proofs" / "certificates")
    exit_code, *modules = process.stdout.splitlines()[-1].split()
    assert exit_code == "1"  # the directory includes refutations
    assert {name.partition(".")[0] for name in modules} - sys.stdlib_module_names == {"exactnets", "__main__"}
    assert not [name for name in modules if re.search(r"exactnets\.(prover|builders)|\.construction", name)]


def test_verify_imports_only_one_statement_and_those_that_it_cites():
    program = "import sys, exactnets; exactnets.verify(sys.argv[1]); print(*sys.modules)"
    process = run_python("-c", program, ROOT / "proofs/certificates/proved/minwidth.lemma14.json")
    modules = [name for name in process.stdout.split() if re.match(r"exactnets.library(\.\w+){3}", name)]
    assert {name.partition(".minwidth.")[2] for name in modules} == {"lemma14.statement", "lemma16.statement"}


def test_no_import_cycle_between_modules():
    assert find_cycle(map(get_relative_name, edge) for edge in list_module_edges()) is None


def test_kernel_does_not_use_any():
    paths = (PACKAGE / "trusted" / "kernel").glob("*.py")
    assert [path.name for path in paths if ("typing", "Any") in list_imports(path)] == []


def test_no_class_name_is_defined_twice():
    files_by_class = defaultdict(list)
    for path in SOURCE_FILES:
        for node in ast.walk(parse_file(path)):
            if isinstance(node, ast.ClassDef):
                files_by_class[node.name].append(get_relative_name(path))
    assert {name: files for name, files in files_by_class.items() if len(files) > 1} == {}


def test_prover_has_only_its_strategy_and_driver_at_the_top_level():
    assert {path.stem for path in (PACKAGE / "prover").glob("*.py")} == {"__init__", "driver", "strategy"}
