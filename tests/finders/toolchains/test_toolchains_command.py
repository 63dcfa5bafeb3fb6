"""Toolchains through the real command, and with the real managers where they are installed."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from fixtures.build import write
from fixtures.toolchains import install, populate
from tests.finders.toolchains.test_toolchains import MANAGERS
from tests.support.driver import codes, entries, listing, run, snapshot, sweep, without

pytestmark = pytest.mark.usefixtures("inline")

KIND = ("--kinds", "toolchains")
# Looked up on import, before each test's PATH is scrubbed.
REAL = {name: shutil.which(name) for name in ("rbenv", "mise", "fnm", "uv")}


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """The whole PATH but for Git and a few basics, so that no manager of this machine is on it."""
    directory = write(tmp_path / "tools", {})
    for name in ("git", "sh", "rm", "cat", "ps"):
        if found := shutil.which(name):
            (directory / name).symlink_to(found)
    monkeypatch.setenv("PATH", str(directory))
    return directory


@pytest.fixture
def real(tmp_path, monkeypatch):
    """Put a real manager on PATH, and return a function that runs it."""

    def use(name):
        if not REAL[name]:
            pytest.skip(f"{name} is not installed")
        (write(tmp_path / "real", {}) / name).symlink_to(REAL[name])
        monkeypatch.setenv("PATH", f"{tmp_path / 'real'}:{os.environ['PATH']}")
        for variable in ("MISE_OFFLINE", "UV_OFFLINE"):
            monkeypatch.setenv(variable, "1")
        return lambda *words, cwd="/": subprocess.check_output([name, *words], cwd=cwd, text=True, timeout=60)

    return use


@pytest.mark.parametrize(("manager", "tool", "name", "text"), [row[:4] for row in MANAGERS])
def test_sweep_removes_the_unpinned_version_and_nothing_else(home, tools, manager, tool, name, text):
    install(home, manager, tool, "3.1.2")
    unused = install(home, manager, tool, "3.0.6")
    write(home / "code/app", {name: text, "../../.local/state/": ""})
    before = snapshot(home)
    assert sweep(*KIND)[unused]["outcome"] == "removed"
    assert without(snapshot(home), home / ".local/state") == without(before, unused, home / ".local/state")


def test_listing_gives_version_size_verdict_pin_and_blind_spots(home):
    populate(home)
    listed = listing(*KIND)
    pinned, unused = (listed[home / ".asdf/installs/ruby" / version] for version in ("3.1.2", "2.7.8"))
    assert (pinned["status"], codes(pinned)[0]) == ("skip", "pinned")
    assert (unused["status"], unused["tier"], unused["ownerLabel"]) == ("ready", "orphan", "ruby 2.7.8")
    assert unused["sizeBytes"] >= 3 << 20
    done = run("--once", *KIND)
    for text in ("storefront/.ruby-version", "ruby 3.2.4 is not installed", "cannot see"):
        assert text in done.stdout + done.stderr


def test_pin_added_after_planning_keeps_the_version(home, tools, tmp_path):
    populate(home)
    run("plan", *KIND, "-o", tmp_path / "plan.json")
    write(home / "code/new", {".ruby-version": "2.7.8"})
    ruby = home / ".asdf/installs/ruby/2.7.8"
    assert entries("apply", tmp_path / "plan.json", "--yes")[ruby]["outcome"] == "skip"
    assert ruby.is_dir()
    assert not (home / ".pyenv/versions/3.8.18").exists()


def test_each_uninstall_is_reported_before_the_next_starts(home, tools, tmp_path):
    for version in ("3.1.2", "2.6.1", "2.7.1"):
        install(home, "asdf", "ruby", version)
    write(home / "app", {".ruby-version": "3.1.2"})
    output = tmp_path / "output"
    script = f'#!/bin/sh\ncat "{output}" > "{tmp_path}/seen-$3"\nrm -r "$HOME/.asdf/installs/$2/$3"\n'
    (write(tools, {"asdf": script}) / "asdf").chmod(0o755)
    run("--apply", "--yes", *KIND, prefix=["sh", "-c", '"$@" > "$0"', output])
    first, second = sorted(tmp_path.glob("seen-*"), key=lambda seen: seen.stat().st_size)
    assert first.name.removeprefix("seen-") in second.read_text().removeprefix(first.read_text())
    assert os.listdir(home / ".asdf/installs/ruby") == ["3.1.2"]


def test_real_rbenv_lists_and_resolves_what_is_left(home, real):
    rbenv = real("rbenv")
    if "uninstall" not in rbenv("commands").split():
        pytest.skip("ruby-build is not installed")
    for version in ("2.7.8", "3.1.2", "3.3.5"):
        install(home, "rbenv", "ruby", version)
    project = write(home / "app", {})
    rbenv("global", "3.3.5")
    rbenv("local", "3.1.2", cwd=project)
    sweep(*KIND)
    assert rbenv("versions", "--bare").split() == ["3.1.2", "3.3.5"]
    assert rbenv("exec", "ruby", cwd=project) == "3.1.2\n"


def test_real_mise_lists_and_resolves_what_is_left(home, real):
    mise = real("mise")
    for version in ("18.1.0", "20.1.0", "22.1.0"):
        install(home, "mise", "node", version)
    config = write(home / ".config/mise", {"config.toml": '[tools]\nnode = "22.1.0"\n'}) / "config.toml"
    project = write(home / "app", {".tool-versions": "nodejs 20\n"})
    mise("reshim")
    sweep(*KIND)
    assert [line.split()[1] for line in mise("ls", "--installed").splitlines()] == ["20.1.0", "22.1.0"]
    assert mise("exec", "--", "node", cwd=project) == "20.1.0\n"
    assert config.read_text() == '[tools]\nnode = "22.1.0"\n'
    assert not os.path.lexists(home / ".local/share/mise/installs/node/18")


def test_real_fnm_lists_and_resolves_what_is_left(home, real):
    fnm = real("fnm")
    for version in ("18.1.0", "20.1.0", "22.1.0"):
        install(home, "fnm", "node", version)
    project = write(home / "app", {".nvmrc": "20\n"})
    fnm("default", "22.1.0")
    sweep(*KIND)
    assert [line.split()[1] for line in fnm("list").splitlines()] == ["v20.1.0", "v22.1.0", "system"]
    assert fnm("exec", "node", cwd=project) == "20.1.0\n"


def test_real_uv_removes_one_patch_release_of_two(home, real):
    uv = real("uv")
    kept, unused = install(home, "uv", "python", "3.12.4"), install(home, "uv", "python", "3.12.1")
    write(home / "app", {".python-version": "3.12.4\n"})
    assert Path(uv("python", "dir").strip()) == kept.parent
    assert sweep(*KIND)[unused]["outcome"] == "removed"
    assert (kept.exists(), unused.exists()) == (True, False)
