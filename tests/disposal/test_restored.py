"""What comes back with a saved file, and what keeps it from the next sweep."""

import os
import subprocess
from pathlib import Path

import pytest

from fixtures.build import write
from tests.disposal.salvaged import SWEEP, archives, bytecode, state
from tests.support.driver import entries, real_tool, run, unprivileged

USUAL = {"user.note": b"mine\n=", "user.a=b%3D": b"\0\xff\x80", "user.é": b""}
ODD = {os.fsdecode(b"user.\xff"): b"x"}  # GNU tar has no way to spell it


def attributes(path):
    return {name: os.getxattr(path, name) for name in os.listxattr(path) if name.startswith("user.")}


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs Linux")
def test_extended_attributes_come_back_and_with_plain_tar_too(home):
    cache = write(bytecode(home / "p"), {"deep/é.pyc": "work", "fixed.pyc": "work", "sparse.pyc": "work"})
    os.truncate(cache / "sparse.pyc", 1 << 20)
    marked = dict.fromkeys((cache / "deep", cache / "deep/é.pyc", cache / "sparse.pyc"), USUAL)
    marked[cache / "fixed.pyc"] = USUAL | ODD
    try:
        for path, its in marked.items():
            for name, value in its.items():
                os.setxattr(path, name, value)
    except OSError:
        pytest.skip("this filesystem has no extended attributes")
    (cache / "fixed.pyc").chmod(0o000)
    run(*SWEEP, prefix=unprivileged())
    run("restore", "--to", home / "ours", prefix=unprivileged())
    Path(f"{home}/ours{cache}/fixed.pyc").chmod(0o400)
    assert {path: attributes(f"{home}/ours{path}") for path in marked} == marked
    tar = [real_tool("tar"), "-xf", *archives(), "-I", real_tool("zstd")]
    subprocess.run([*tar, "-C", write(home / "plain", {})], check=True)
    assert Path(f"{home}/plain{cache}/fixed.pyc").stat().st_size == len("work")
    # Unless it is root, GNU tar cannot give attributes to a file that is not writable.
    subprocess.run([*tar, "--xattrs", "--exclude=fixed.pyc", "-C", write(home / "tar", {})], check=True)
    assert [attributes(f"{home}/tar{path}") for path in marked if marked[path] == USUAL] == [USUAL] * 3


@pytest.mark.parametrize("damage", ["", '{"version": 2, "places": []}'])
def test_damaged_list_of_unpacked_places_holds_all_and_is_not_overwritten(home, damage):
    write(bytecode(home / "p"), {"mine.pyc": "work"})
    run(*SWEEP)
    run("restore", "--to", "saved")
    [unpacked] = (home / "saved").rglob("mine.pyc")
    write(state(), {"unpacked.json": damage})
    entry = entries(*SWEEP, expect=None)[unpacked.parent]
    assert entry["outcome"] == "hold" and "unpacked.json" in str(entry["reasons"]) and unpacked.exists()
    assert "unpacked.json" in run("restore", "--to", "again", expect=1).stdout
    assert any((home / "again").rglob("mine.pyc")) and (state() / "unpacked.json").read_text() == damage
