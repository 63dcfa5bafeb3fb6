"""What is inside an install, and the pins that stand among other things."""

import json
import os
import subprocess
import time

import pytest

from fixtures.build import backdate, write
from fixtures.toolchains import install, link
from tests.support.driver import codes, real_tool, run, sweep, verdicts

pytestmark = pytest.mark.usefixtures("inline")

KIND = ("--kinds", "toolchains")


@pytest.fixture(autouse=True)
def project(home):
    return write(home / "code/app", {".tool-versions": "zig 0.13.0"})


@pytest.mark.parametrize("name", ["data/PG_VERSION", "data/a/app.sqlite3"])
def test_database_inside_refuses_an_install(home, name):
    old, empty = (install(home, "asdf", "postgres", version) for version in ("14.9", "15.1"))
    write(old, {name: "14", "data/base/1/112": 100})
    found = sweep(*KIND, "--allow-review", "--mode", "delete")
    assert codes(found[old])[0] == "precious" and old.exists() and not empty.exists()


@pytest.mark.parametrize("days", [0, 30])
def test_settings_inside_an_install_are_salvaged(home, tmp_path, days):
    node = install(home, "nvm", "node", "18.1.0")
    backdate(home / ".nvm", days)
    write(node, {"etc/npmrc": "fund=false"})
    assert sweep(*KIND)[node]["outcome"] == "removed"
    run("restore", "--to", tmp_path / "out")
    assert (tmp_path / "out" / node.relative_to("/") / "etc/npmrc").read_text() == "fund=false"


@pytest.mark.parametrize("name", ["lib/libzig.so", "bin/my-script", "notes.txt"])
def test_file_changed_or_added_after_the_install_makes_it_review(home, name):
    changed, untouched = (install(home, "asdf", "zig", version) for version in ("0.10.0", "0.11.0"))
    backdate(home / ".asdf", 30)
    write(changed, {name: "mine"})
    assert verdicts(*KIND) == {changed: "review", untouched: "ready"}
    assert name in run("why", changed).stdout


@pytest.mark.parametrize(
    ("tool", "pinned", "unused", "name", "text"),
    [
        (
            "java",
            "temurin-17.0.9",
            "temurin-11.0.1",
            "build.gradle.kts",
            "version = JavaLanguageVersion.of(17)",
        ),
        ("java", "zulu-17.44.53", "zulu-11.66.19", ".sdkmanrc", "java=17.0.8-zulu"),
        ("node", "18.19.0", "16.20.2", ".envrc", "# use node 16\nuse node 18"),
        ("dotnet", "8.0.204", "6.0.100", "global.json", '{"sdk": {"version": "8.0.100"}}'),
        ("python", "3.9.18", "3.8.18", "pyproject.toml", '[project]\nrequires-python = "==3.9.*"'),
        (
            "bun",
            "1.1.8",
            "1.0.1",
            "package.json",
            '{"devEngines": {"runtime": {"name": "bun", "version": "1.1"}}}',
        ),
        (
            "pnpm",
            "9.1.0",
            "8.1.0",
            "package.json",
            json.dumps({"devEngines": {"packageManager": [{"name": "pnpm", "version": "^9"}]}}),
        ),
        ("node", "18.19.0", "16.20.2", "mise-tasks/build", '#!/bin/sh\n#MISE tools={node="18"}\n'),
        ("ripgrep", "ref-abc123", "13.0.0", "mise.toml", '[tools]\nripgrep = "rev:abc123"'),
    ],
)
def test_pin_keeps_its_version_and_no_other(home, project, tool, pinned, unused, name, text):
    kept, going = (install(home, "mise", tool, version) for version in (pinned, unused))
    write(project, {name: text})
    assert verdicts(*KIND) == {kept: "skip", going: "ready"}


def test_latest_may_mean_an_older_version_under_a_minimum_release_age(home, project):
    versions = [install(home, "mise", "node", version) for version in ("22.1.0", "22.2.0")]
    write(project, {"mise.toml": '[settings]\nminimum_release_age = "7d"\n[tools]\nnode = "latest"'})
    assert verdicts(*KIND) == dict.fromkeys(versions, "skip")


def test_version_that_only_a_real_mise_stub_names_stays(home):
    mise = real_tool("mise")
    kept, unused = (install(home, "mise", "node", version) for version in ("18.19.0", "16.20.2"))
    stub = (
        write(home.parent / "tools", {"node": '#!/usr/bin/env -S mise tool-stub\nversion = "18.19.0"\n'})
        / "node"
    )
    env = os.environ | {"MISE_OFFLINE": "1"}
    assert subprocess.check_output([mise, "tool-stub", stub], env=env) == b"18.19.0\n"
    if not (tracked := home / ".local/state/mise/tracked-stubs").exists():  # an older mise keeps no list
        link(tracked / str(time.time_ns()), stub)
    found = sweep(*KIND, env=env)
    assert (found[kept]["outcome"], found[unused]["outcome"]) == ("skip", "removed")


def test_archive_that_was_just_moved_in_with_its_old_times_is_proven(home):
    unpacked = write(home / "unpacked", {"CHANGELOG.md": 1, "bin/node": 1, "include/node.h": 1})
    backdate(unpacked, 400)
    node = write(home / ".nvm/versions/node/v20.1.0", {})
    for entry in list(unpacked.iterdir()):
        entry.rename(node / entry.name)
    assert verdicts(*KIND) == {node: "ready"}
