"""Promises about the shape of the package, and about the pages generated from it."""

import re
from collections import Counter
from pathlib import Path

import dua_clean
from fixtures import reason_codes

PACKAGE = Path(dua_clean.__file__).parent


def test_no_two_modules_have_one_name():
    names = Counter(p.parent.name if p.stem == "__init__" else p.stem for p in PACKAGE.rglob("*.py"))
    assert [name for name, times in names.items() if times > 1] == []


def test_guard_and_disposal_know_no_kind_and_no_tool():
    known = re.compile(r"\bKind\b|\.kind\b|(?i:\b(bazel|rbenv|asdf|npm|pnpm|cargo|uv|conda|gradle|poetry)\b)")
    sources = [path for folder in ("guard", "disposal") for path in (PACKAGE / folder).rglob("*.py")]
    assert sources and [path.name for path in sources if known.search(path.read_text())] == []


def test_the_manual_lists_todays_codes():
    assert reason_codes.PAGE.read_text() == reason_codes.page(), "run: python -m fixtures.reason_codes"
