"""Promises about the shape of the package, and about the pages generated from it."""

import ast
import re
import subprocess
import sys
from functools import partial
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import dua_clean
from dua_clean.tools import catalog
from fixtures import reason_codes

PACKAGE = Path(dua_clean.__file__).parent


def test_no_import_cycle():
    """Type-only imports, and those inside functions, count too."""
    sources = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    imports = {name: set() for name in sources}
    for name, path in sources.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module in sources:
                named = (f"{node.module}.{alias.name}" for alias in node.names)
                imports[name].update(one if one in sources else node.module for one in named)
    assert len(list(TopologicalSorter(imports).static_order())) == len(sources)


def test_every_lazy_function_exists():
    found, todo = set(), list(catalog.TOOLS)
    while todo:
        if isinstance(one := todo.pop(), tuple):
            todo += one
        elif isinstance(one, partial) and one.func.__module__ == "dua_clean.model.lazy":
            found.add(one.args[:2])
        elif isinstance(one, partial):
            todo += one.args
    assert found and all(callable(getattr(import_module(module), name)) for module, name in found)


def test_guard_and_disposal_know_no_kind_and_no_tool():
    known = re.compile(r"\bKind\b|\.kind\b|(?i:\b(bazel|rbenv|asdf|npm|pnpm|cargo|uv|conda|gradle|poetry)\b)")
    sources = [path for folder in ("guard", "disposal") for path in (PACKAGE / folder).rglob("*.py")]
    assert sources and [path.name for path in sources if known.search(path.read_text())] == []


def test_the_manual_lists_todays_codes():
    assert reason_codes.PAGE.read_text() == reason_codes.page(), "run: python -m fixtures.reason_codes"


def test_no_expression_repeats_a_group_possessively():
    """Python matches those wrongly before 3.11.5, and Debian 12 has 3.11.2. An atomic group does the same."""
    possessive = re.compile(r"\)[*+?]\+")
    assert [path.name for path in PACKAGE.rglob("*.py") if possessive.search(path.read_text())] == []


def test_the_screens_process_loads_nothing_that_scans_or_disposes():
    started = "dua_clean.cli.main, dua_clean.cli.commands.browse, dua_clean.tui.app"
    code = f"import sys, {started}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = tuple(f"dua_clean.{folder}" for folder in ("scan", "disposal", "guard", "tools"))
    assert "dua_clean.tui.main.screen" in loaded and not [name for name in loaded if name.startswith(heavy)]


def test_the_manual_names_every_file_of_the_disposal():
    page = (PACKAGE.parent / "docs/architecture.md").read_text()
    names = [path.name for path in (PACKAGE / "disposal").glob("[a-z]*.py")]
    assert names and [name for name in names if not re.search(rf"[`/]{name}`", page)] == []
