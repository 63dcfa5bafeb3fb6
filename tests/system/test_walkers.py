"""The compiled walker gives the reference's answers, on seeded random trees."""

import os
import random
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from dua_clean.system.walker import reference
from fixtures.projects import node
from tests.support.driver import COMMAND, document, in_own_mounts, patched, run, unprivileged

native = pytest.importorskip("dua_clean.system.walker._native")

NAMES = [
    *(b".git", b".GIT", b".git.git", b"HEAD", b"key.PEM", b".pem", b"pem", b"a b", b"-", b"...", b"[x]*"),
    *(b"new\nline", b"\xff\xfe", "caf\u00e9".encode(), "cafe\u0301".encode(), b"\xc9", b"\xe9", b"x" * 255),
    *(b"%d" % number for number in range(12)),
]
FEW_SHAPES = ((b".git", b".git"), (b"", b".pem"), (b"ca", b""), (b"\xe9", b"\xe9"), (b"[x]", b"*"))
SHAPES = [(), FEW_SHAPES, ((b"", b""),), (*((b"%d" % n, b"1") for n in range(150)), *FEW_SHAPES)]
MARKERS = frozenset(map(os.fsdecode, NAMES[::2]))


def grow(top, chance, mount=None):
    """A random tree. Returns its directories."""
    directories, files, modes = [top], [], []
    for _ in range(150):
        path = chance.choice(directories) + b"/" + chance.choice(NAMES)
        if len(path) > 900 or os.path.lexists(path):
            continue
        kind = chance.choice("dddffffhslp")
        if kind == "d":
            os.mkdir(path)
            directories.append(path)
            if mount and chance.random() < 0.15:
                mount(path)
            modes.append((path, chance.choice([0o755] * 9 + [0, 0o444, 0o111])))
        elif kind == "h" and files and not mount:
            os.link(chance.choice(files), path)
        elif kind == "l":
            os.symlink(
                chance.choice([*directories, b"nowhere", path, b"..", b"./a//../../..", b"../b"]), path
            )
        elif kind == "p":
            os.mkfifo(path)
        else:
            with open(path, "wb") as file:
                file.write(b"x" * chance.choice([0, 1, 5000]))
                file.truncate(1 << 33 if kind == "s" else None)
            files.append(path)
        moment = chance.choice([-1_500_000_000, 0, 1_700_000_000_123_456_789, 12_000_000_000 * 10**9])
        os.utime(path, (0, moment / 10**9), follow_symlinks=False)
    os.chdir(chance.choice(directories))
    for _ in range(chance.choice([0, 30])):  # far beyond the longest path that the system takes
        os.mkdir(b"deep" * 50)
        os.chdir(b"deep" * 50)
    Path("bottom.pem").write_text("x")
    os.chdir("/")
    for path, mode in reversed(modes):
        os.chmod(path, mode)
    return directories


def mount_on(path):
    subprocess.run(["mount", "-t", "tmpfs", "none", path], check=True)


def answer(function, *arguments):
    try:
        return function(*arguments)
    except OSError as error:
        return type(error), error.errno


def compare(top, seed, mount=None):
    """Returns the kinds of oddity that the walk met."""
    chance, met = random.Random(seed), set()
    os.mkdir(top)
    directories = grow(top, chance, mount)
    for path in (*directories, top + b"/absent"):
        question = os.fsdecode(path), MARKERS, chance.choice(SHAPES), chance.choice([0, 1, 5000])
        assert answer(native.list_directory, *question) == answer(reference.list_directory, *question)
    way = os.open(top, os.O_RDONLY), b"."
    assert native.list_directory("/", MARKERS, (), 0, way) == reference.list_directory(
        "/", MARKERS, (), 0, way
    )
    os.close(way[0])
    for _ in range(8):
        skip = frozenset(chance.sample([*NAMES, *directories], chance.choice([0, 0, 4])))
        flags = [chance.random() < 0.5 for _ in range(2)]
        question = top, chance.choice([1, 7, 10**6]), flags[0], chance.choice(SHAPES), skip
        question += flags[1], chance.choice([0, 1, 3]), chance.choice([0, 1, 5000])
        theirs = [top + b"/absent", top + chance.choice([b"", b"/"])]
        ours = theirs.copy()
        while theirs:
            tally = reference.sum_directories(theirs, *question)
            assert (native.sum_directories(ours, *question), ours) == (tally, theirs)
            parts = {"links": 3, "noticed": 4, "foreign": 5, "outward": 9, "stamps": 10, "large": 11}
            met |= {name for name, at in parts.items() if tally[at]}
            met |= {os.strerror(number) for _, number in tally[6]}
            met |= {"deep" for path in theirs if len(path) > 5000}
    for path in directories:
        os.chmod(path, 0o755)
    return met


def in_a_child(code):
    """The words that run this module's functions in a new Python, under any sanitizer that we are under."""
    inherited = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})"
    return [*SANITIZED, sys.executable, "-c", f"{inherited}\nfrom {__name__} import *\n{code}"]


# Read on import, before a test's environment is scrubbed.
SANITIZED = [
    "env",
    *(
        f"{name}={os.environ[name]}"
        for name in ("LD_PRELOAD", "ASAN_OPTIONS", "PYTHONMALLOC")
        if name in os.environ
    ),
]


def test_random_trees_with_unreadable_and_very_deep_directories(home):
    code = f"print(*set().union(*(compare({bytes(home)!r} + b'/%d' % n, n) for n in range(25))), sep=',')"
    met = run(prefix=unprivileged(), command=in_a_child(code)).stdout.strip().split(",")
    assert {"links", "noticed", "outward", "stamps", "large", "deep"} <= set(met)
    assert {"Permission denied", "No such file or directory"} <= set(met)


def test_random_trees_with_mounts(home):
    code = f"print(*set().union(*(compare({bytes(home)!r} + b'/%d' % n, n, mount_on) for n in range(4))))"
    assert "foreign" in in_own_mounts(shlex.join(in_a_child(code))).stdout


def test_wrong_arguments_are_errors_and_nothing_leaks(home):
    for todo, shapes in (([1], ()), ([b"a\0b"], ()), ([], (1,)), ([], ((b"", "text"),))):
        with pytest.raises((TypeError, ValueError)):
            native.sum_directories(todo, b"/", 1, False, shapes, frozenset(), False)
    node(home / "app")
    question = bytes(home), 1000, False, ((b"", b""),), frozenset([b"x"]), True, 9, 1
    before = sys.getallocatedblocks(), len(os.listdir("/dev/fd"))
    for _ in range(500):
        native.sum_directories([bytes(home), b"/absent"], *question)
        native.sum_directories([bytes(home)], *question)
        assert answer(native.sum_directories, [], b"/absent", *question[1:])[0] is FileNotFoundError
        native.list_directory(str(home / "app"), MARKERS, FEW_SHAPES, 1)
    assert sys.getallocatedblocks() < before[0] + 200 and len(os.listdir("/dev/fd")) == before[1]


def test_extension_built_from_older_source_is_passed_over():
    stale = "import types; sys.modules['dua_clean.system.walker._native'] = types.ModuleType('_native')"
    assert "Python walker" in run("--version", command=patched(stale)).stdout


def test_the_version_names_the_walker_and_both_list_the_same(home):
    node(home / "app")
    plain = os.environ | {"DUA_CLEAN_WALKER": "python"}
    assert "compiled walker" in run("--version").stdout
    assert "Python walker" in run("--version", command=COMMAND, env=plain).stdout
    assert document()["entries"] == document(command=COMMAND, env=plain)["entries"] != []
