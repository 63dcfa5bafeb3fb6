"""Runs the real command in a child process, and looks at the disk."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "dua_clean"]


def unprivileged():
    """A command prefix under which permission bits bite, for root too."""
    if os.geteuid():
        return []
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is missing")
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"]


def run(*arguments, prefix=(), expect=0, **options):
    """Run dua-clean. `expect=None` takes any exit status."""
    options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        [*prefix, *COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=120,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert expect in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
    return done


def document(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def entries(*arguments, **options):
    """The JSON entries of any command, by path."""
    return {Path(entry["path"]): entry for entry in document(*arguments, **options)["entries"]}


def listing(*arguments, **options):
    return entries("--once", *arguments, **options)


def sweep(*arguments, **options):
    return entries("--apply", "--yes", *arguments, **options)


def codes(entry):
    return [reason.partition(":")[0] for reason in entry["reasons"]]


def snapshot(directory):
    """Every name, mode, link target and byte under a directory."""
    found = {}
    for above, directories, files in os.walk(directory):
        for path in (Path(above, name) for name in directories + files):
            content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            found[path] = (path.lstat().st_mode, content)
    return found


def without(picture, *removed):
    return {path: value for path, value in picture.items() if not any(map(path.is_relative_to, removed))}
