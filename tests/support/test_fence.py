"""The test bed's own safety net."""

import json
import os
import subprocess

import pytest

from dua_clean.cli.main import main
from fixtures import projects
from fixtures.build import write
from fixtures.toolchains import install
from tests.fence.sitecustomize import VARIABLE
from tests.support.driver import COMMAND, run, snapshot, unprivileged, without_privileges


@pytest.mark.parametrize("mode", ["delete", "quarantine", "trash"])
def test_nothing_outside_the_fence_is_disposed_of(home, monkeypatch, mode):
    modules = projects.node(home / "outside")
    monkeypatch.setenv(VARIABLE, str(home / "inside"))
    words = ["--apply", "--yes", "--mode", mode, str(home)]
    assert "A test tried to dispose" in run(*words, expect=1).stderr
    assert main(words) == 1
    assert modules.exists()


@pytest.mark.parametrize("route", ["inline", "unprivileged", "patched", "called", "new interpreter"])
def test_every_route_to_the_command_is_fenced(home, monkeypatch, request, route):
    modules, words = projects.node(home / "outside"), ["--apply", "--yes", "--quiet"]
    monkeypatch.setenv(VARIABLE, str(home / "inside"))
    if route == "inline":
        request.getfixturevalue("inline")
    if route == "called":
        assert without_privileges(lambda: main(words)) == 1
    else:
        prefix = unprivileged() if route == "unprivileged" else ()
        first = "assert os.getcwd() == os.environ['HOME']" if route == "patched" else ""
        command = COMMAND if route == "new interpreter" else None
        said = run(*words, prefix=prefix, first=first, command=command, expect=1).stderr
        assert "A test tried to dispose" in said
    assert modules.exists()


def test_a_fork_keeps_the_scratch_environment_and_obeys_permissions_as_its_programs_do(home):
    closed = write(home, {"closed": "x"}) / "closed"
    closed.chmod(0)
    assert without_privileges(lambda: dict(os.environ)) == dict(os.environ)
    assert not without_privileges(lambda: os.access(closed, os.R_OK, effective_ids=True))
    assert without_privileges(lambda: subprocess.run(["cat", closed]).returncode) == 1


@pytest.mark.parametrize("words", ["restore", "purge --all --yes"])
def test_quarantine_outside_the_fence_is_left_alone(home, monkeypatch, words):
    projects.node(home / "p")
    run("--apply", "--yes", "--mode", "quarantine")
    before = snapshot(home)
    monkeypatch.setenv(VARIABLE, str(home / "inside"))
    assert "A test tried to dispose" in run(*words.split(), expect=1).stderr
    assert snapshot(home) == before


def test_tombstone_outside_the_fence_is_not_finished(home, monkeypatch):
    marker = "# dua-clean is removing this directory.\n*\n"
    tombstone = write(home / ".dua-clean-0123456789abcdef", {".gitignore": marker, "content/f": 1})
    line = {
        "version": 1,
        "time": "",
        "batch": "",
        "event": "tombstone",
        "path": "",
        "tombstone": str(tombstone),
    }
    write(home / ".local/state/dua-clean", {"journal.jsonl": json.dumps(line)})
    monkeypatch.setenv(VARIABLE, str(home / "inside"))
    assert "A test tried to dispose" in run("purge", "--yes", expect=1).stderr
    assert (tombstone / "content/f").exists()


def test_command_whose_home_is_outside_the_fence_is_not_run(home, monkeypatch):
    install(home, "rbenv", "ruby", "2.7.8")
    write(home, {"a/.ruby-version": "3.3.0", "bin/rbenv": f"#!/bin/sh\n: > '{home}/ran'"})
    (home / "bin/rbenv").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.setenv(VARIABLE, str(home / ".rbenv"))
    assert "A test tried to dispose" in run("--apply", "--yes", "--kinds", "toolchains", expect=1).stdout
    assert not (home / "ran").exists()
