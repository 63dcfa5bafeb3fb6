"""Work that comes too soon after an install to make it `review` is saved."""

import os
import shutil
import time

import pytest

from dua_clean.disposal.recipes import Recipes
from dua_clean.scan.toolchains.later_files import worth_saving
from fixtures.build import write
from fixtures.toolchains import install
from tests.disposal.salvaged import before_call, saved
from tests.support.driver import sweep, until

KIND = ("--kinds", "toolchains")


@pytest.fixture
def node(home):
    write(home / "code/app", {".tool-versions": "zig 0.13.0"})
    return write(install(home, "nvm", "node", "18.1.0"), {f"include/{n}.h": "theirs" for n in range(8)})


def test_edit_and_added_file_that_keep_old_times_are_saved(node):
    installed = time.time()
    until(lambda: time.time() > installed + 0.6)
    mine = {"include/1.h": b"edited", "bin/my-script": b"mine"}
    for name in mine:
        os.utime(write(node, {name: mine[name]}) / name, (installed - 1,) * 2)
    assert sweep(*KIND)[node]["outcome"] == "removed"
    assert {(node / name, content) for name, content in mine.items()} <= set(saved())


def test_edit_is_still_seen_in_a_copy_of_the_install(home, node):
    for file in (node, *node.rglob("*")):
        os.utime(file, (time.time() - 5,) * 2)
    write(node, {"include/1.h": "edited"})
    shutil.copytree(node.rename(home / "before"), node)
    assert sweep(*KIND)[node]["outcome"] == "removed"
    assert (node / "include/1.h", b"edited") in saved() and len(saved()) < 8


def test_setting_that_is_written_after_the_first_look_is_saved(node, monkeypatch):
    before_call(monkeypatch, Recipes, "save", lambda *_: write(node, {"etc/npmrc": "fund=false"}))
    assert sweep(*KIND)[node]["outcome"] == "removed"
    assert (node / "etc/npmrc", b"fund=false") in saved()


@pytest.mark.parametrize(("pause", "is_saved"), [(2, False), (10, True)])
def test_many_large_files_are_a_step_of_the_install_only_if_they_follow_closely(node, pause, is_saved):
    write(node, {f"include/more/{n}.h": "theirs" for n in range(40)})
    write(node, {f"share/{n}": bytes(200_000) for n in range(25)})
    for file in (node, *node.rglob("*")):
        moment = 1e9 + pause * (file.parent.name == "share")
        os.utime(file, (moment, moment))
    assert ("share/1" in worth_saving(str(node))) == is_saved
