"""Run the examples in the README and in docs/, page by page, each page in its own directory.

A `pycon` block is a doctest. In a `console` block each `$` line is run by bash; it must exit with 0, or with
the code in a closing `# exit N`, and print what follows it. There `...` stands for anything, and times are
ignored. A block marked `title="NAME"` is first saved under that name. Other blocks are not run.

The tables of the reference and of the limits are compared with the source.
"""

import ast
import doctest
import inspect
import os
import re
import subprocess
import sys
from argparse import ArgumentParser
from functools import reduce
from importlib import import_module

import pytest

from exactnets.cli import COMMANDS
from exactnets.importers.result_ids import list_result_ids
from tests.support.paths import ENVIRONMENT, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
CODE_BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def mask_timings(text):
    return re.sub(r'(?<=  )\d+\.\d\d(?=  )|(?<="seconds": )[-.e\d]+', "0", text)


def run_console_block(block):
    prelude = f'exactnets() {{ "{sys.executable}" -m exactnets "$@"; }}\n'
    environment = {**ENVIRONMENT, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
    for example in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, expected = example.partition("\n")
        run = subprocess.run(
            ["bash", "-c", prelude + command], capture_output=True, text=True, env=environment
        )
        actual_value = run.stdout + run.stderr
        code = re.search(r"# exit (\d)$", command)
        assert run.returncode == (int(code[1]) if code else 0), f"{command}\n{actual_value}"
        matches = doctest.OutputChecker().check_output(
            mask_timings(expected), mask_timings(actual_value), DOCTEST_FLAGS
        )
        assert matches or not expected.strip(), f"{command}\n{actual_value}"


@each_page
def test_examples_run_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "proofs").symlink_to(ROOT / "proofs")
    names = {}
    for language, title, body in CODE_BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            (tmp_path / title).write_text(body, encoding="utf-8")
        elif language == "console":
            run_console_block(body)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=DOCTEST_FLAGS).run(test, clear_globs=False).failed
            names = test.globs


def read_page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def list_anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", CODE_BLOCK.sub("", page.read_text(encoding="utf-8")))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_relative_links_and_anchors_exist(page):
    prose = re.sub(r"`[^`\n]*`", "", CODE_BLOCK.sub("", page.read_text(encoding="utf-8")))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in list_anchors(target)), (path, anchor)


def test_readme_links_to_every_page():
    linked = re.findall(r"\]\((docs/[^)#]+)", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert {ROOT / path for path in linked} == set(PAGES[1:])


def test_every_page_that_the_code_names_exists():
    sources = [
        path for directory in ("exactnets", "tests", "proofs") for path in (ROOT / directory).rglob("*.py")
    ]
    named = {page for path in sources for page in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named and {ROOT / page for page in named} <= set(PAGES)


def test_every_result_is_documented():
    page = read_page("results.md")
    assert [
        result_id
        for result_id in list_result_ids()
        if f"`{result_id.partition('.')[2]}`" not in page and result_id not in page
    ] == []


def parse_reference_rows(heading):
    """Return each code span in the first column of the section `heading`, with the rest of its row."""
    section = read_page("reference.md").partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    rows = re.findall(r"(?m)^\| (`.+?`) \| (.+)", section)
    return [(code, rest) for first, rest in rows for code in re.findall("`(.+?)`", first)]


def list_options(command):
    parser = ArgumentParser(add_help=False)
    import_module(f"exactnets.cli.commands.{command}").configure_parser(parser)
    return {option for action in parser._actions for option in action.option_strings}


def test_the_reference_has_each_command_and_its_options():
    listed = [
        (code.split()[0], set(re.findall(r"--[\w-]+", rest)))
        for code, rest in parse_reference_rows("Commands")
    ]
    assert listed == [(command, list_options(command)) for command in COMMANDS]


PUBLIC_MODULES = [
    "exactnets",
    *(f"exactnets.{path.stem}" for path in sorted(ROOT.glob("exactnets/[a-z]*.py"))),
]


@pytest.mark.parametrize("name", PUBLIC_MODULES)
def test_the_reference_has_each_public_name_and_its_arguments(name):
    module, codes = import_module(name), [code for code, _ in parse_reference_rows(f"`{name}`")]
    assert {re.match(r"\w+", code)[0] for code in codes} == set(module.__all__)
    for code in codes:
        path, bracket, arguments = code.partition("(")
        actual_value = reduce(getattr, path.split("."), module)
        if bracket:
            actual = dict(inspect.signature(actual_value).parameters)
            if "." in path and next(iter(actual), None) in ("self", "network"):
                del actual[next(iter(actual))]
            shown = re.findall(r"(\w+)(?:=([^,)]+))?", arguments)
            assert [argument for argument, _ in shown] == list(actual), code
            assert all(ast.literal_eval(text) == actual[key].default for key, text in shown if text), code


def test_each_listed_limit_is_the_one_in_the_source():
    page = read_page("limits.md")
    rows = re.findall(r"\| ([\d,]+) \| `(\w+)\.(\w+)` \|", page)
    assert len(rows) == page.count(".MAX_") > 0
    for figure, module_name, name in rows:
        files = [
            *ROOT.glob(f"exactnets/**/{module_name}.py"),
            *ROOT.glob(f"exactnets/library/*/{module_name}/*.py"),
        ]
        (path,) = [path for path in files if f"\n{name} = " in path.read_text(encoding="utf-8")]
        module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        assert getattr(module, name) == int(figure.replace(",", "")), name


def test_each_limit_that_a_module_defines_and_enforces_is_listed():
    """Format 1 is exempt, because only a forged certificate can reach its limits."""
    page, missing = read_page("limits.md"), []
    for path in ROOT.glob("exactnets/**/*.py"):
        source = path.read_text(encoding="utf-8")
        if "format1" in path.parts or "check_limit(" not in source:
            continue
        for node in ast.walk(ast.parse(source)):
            match node:
                case ast.Call(ast.Name("check_limit"), [_, ast.Name(name), *_]) if f"\n{name} = " in source:
                    if f"`{path.stem}.{name}`" not in page and f"`{path.parent.name}.{name}`" not in page:
                        missing.append(f"{path.stem}.{name}")
    assert missing == []
