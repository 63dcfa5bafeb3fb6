"""Each cache, version and environment: the unused one goes, and the used one stays."""

import fcntl
import json
import os
import plistlib
import re
import shutil
import sys
from pathlib import Path

import pytest

from dua_clean.system import globs
from dua_clean.tools.catalog import CACHES
from fixtures import stores
from fixtures.build import write
from fixtures.toolchains import link
from tests.support.driver import codes, configure, entries, listing, run, snapshot, sweep, verdicts

pytestmark = pytest.mark.usefixtures("inline")

KIND = ("--kinds", "caches")
EVERYTHING = ("--all", "--allow-review", "--mode", "delete")


def matching(pattern):
    return (
        re.sub(r"\[(!?)(.)[^\]]*\]", lambda one: "a" if one[1] else one[2], globs.alternatives(pattern)[0])
        .replace("*", "x")
        .replace("?", "x")
    )


def test_no_row_of_the_table_takes_its_whole_directory():
    unnamed = [cache for cache in CACHES if not (cache.children or cache.more_children or cache.each)]
    assert {cache.verdict.status for cache in unnamed} == {"skip"}


@pytest.mark.parametrize("used", [0, 1])
def test_every_row_loses_its_children_unless_it_is_in_use_and_keeps_a_stranger(
    home, monkeypatch, child, used
):
    monkeypatch.setenv("PATH", str(home / "bin"))
    files, strangers = {}, []
    for cache in {(cache.name, cache.each, cache.children): cache for cache in CACHES}.values():
        if not (cache.children or cache.each) or cache.is_evidence:
            continue
        place = cache.places[-1].replace("<config>", "~/.config").replace("~", str(home))
        row = Path(place, matching(cache.each))
        name = f"{matching(cache.children[0])}/entry" if cache.children else "entry"
        files[row] = write(row, {name: 100}) / name
        strangers.append(write(row if cache.children else row.parent, {".My thesis": "x"}) / ".My thesis")
    in_use = list(files.values())[used::2]
    child("held = [open(path) for path in sys.argv[1:]]", *in_use)
    assert set(sweep(*EVERYTHING)) >= set(files)
    assert set(filter(Path.exists, files.values())) == set(in_use) and all(map(Path.exists, strangers))


def test_markers_and_switches_stay(home):
    kept = (
        ".cache/mise/node/22.1.0/incomplete",
        ".cache/go-build/fuzz/a/seed",
        ".hex/hex.config",
        ".hex/cache/a",
        ".cache/JetBrains/GoLand2025.1/LocalHistory/a",
    )
    going = (
        ".cache/mise/node/22.1.0/bin_paths.msgpack.z",
        ".cache/go-build/00/00aa11-d",
        ".rbenv/cache/ruby-3.3.0.tar.gz",
        ".hex/packages/hexpm/jason-1.4.4.tar",
        ".cache/JetBrains/GoLand2025.1/index/a",
    )
    write(home, dict.fromkeys(kept + going, 10))
    sweep(*EVERYTHING)
    assert [name for name in kept + going if (home / name).exists()] == list(kept)
    assert (home / ".rbenv/cache").is_dir()


def hub_with_shared_weights(home):
    """Two models share one file in the hub's store, and the first has another of its own."""
    hub, shared, own = home / ".cache/huggingface/hub", f"blobs/aa/{'a' * 64}", f"blobs/bb/{'b' * 64}"
    write(
        hub,
        {shared: 5_000_000, f"{shared}.refs": "", own: 2_000_000, "blobs/.huggingface-shared-blobs": "1\n"},
    )
    first, second = hub / "models--a--first", hub / "models--a--second"
    for model, blob in ((first, shared), (first, own), (second, shared)):
        link(model / "blobs" / blob[-8:], f"../../{blob}")
        link(model / "snapshots/1" / blob[-8:], f"../../blobs/{blob[-8:]}")
    return first, second, hub / shared, hub / own


@pytest.mark.parametrize("mode", ["delete", "quarantine"])
def test_shared_weights_are_counted_and_go_with_their_last_model(home, mode):
    first, second, shared, own = hub_with_shared_weights(home)
    before, entry = snapshot(home / ".cache"), listing(*KIND)[first]
    assert (entry["sizeBytes"] // 10**6, entry["reclaimBytes"] // 10**6) == (7, 2)
    sweep(*KIND, "--allow-review", "--mode", mode)
    assert not any(path.exists() for path in (first, second, shared, own))
    run("restore")
    assert (snapshot(home / ".cache") == before) == (mode == "quarantine")


def test_weights_that_another_model_uses_stay_and_stranded_ones_are_listed(home):
    first, second, shared, own = hub_with_shared_weights(home)
    run("keep", second)
    sweep(*EVERYTHING)
    assert shared.exists() and not own.exists() and not first.exists()
    shutil.rmtree(second)
    assert verdicts(*KIND) == {shared.parent.parent: "review"}


def test_tokens_stashes_and_environments_survive_everything(home):
    kept = [
        "huggingface/token",
        "huggingface/stored_tokens",
        "pre-commit/patch1700000000-1",
        "pypoetry/virtualenvs/envs.toml",
        "com.apple.Safari/a",
        "some-cli/auth.json",
        "other-cli/v2/access_token",
        "runner/env/pyvenv.cfg",
        "pip/token",
    ]
    cache = write(home / ".cache", dict.fromkeys(kept, "secret"))
    before = snapshot(cache)
    going = [write(cache / name, {"a": 1}) for name in ("huggingface/hub/models--a--b", "thumbnails")]
    assert [verdicts("--all")[path] for path in going] == ["review"] * 2
    run("--apply", "--yes", *EVERYTHING)
    assert not any(map(Path.exists, going)) and before.items() <= snapshot(cache).items()


def test_each_model_is_a_row_and_a_download_under_way_keeps_its_own(home):
    hub = write(home / ".cache/huggingface/hub", {".locks/models--a--busy/1.lock": ""})
    idle, busy = (write(hub / f"models--a--{name}", {"blobs/1": 100}) for name in ("idle", "busy"))
    with (hub / ".locks/models--a--busy/1.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert verdicts(*KIND) == {idle: "review", busy: "skip"}


@pytest.mark.parametrize(
    ("tool", "default", "file", "text", "below"),
    [
        ("npm", ".npm/_cacache", ".npmrc", "\ufeff; mine\r\ncache = ${HOME}/fast\r\n", "_cacache"),
        ("pip", ".cache/pip", ".config/pip/pip.conf", "[global]\ncache-dir = ~/fast\n", ""),
        ("yarn", ".cache/yarn", ".yarnrc", 'cache-folder "~/fast"\n', ""),
        ("go-build", ".cache/go-build", ".config/go/env", "GOCACHE=$HOME/fast\n", ""),
    ],
)
def test_cache_that_a_config_moved_is_found_and_so_is_the_abandoned_one(
    home, tool, default, file, text, below
):
    write(home, {file: text})
    both = stores.cache(home / default, tool), stores.cache(home / "fast" / below, tool)
    assert verdicts(*KIND).keys() == set(both)


def test_caches_of_the_config(home):
    rows = {"a": 'locks = ["*.lock"]', "b": "review = true", "c": "", "project": ""}
    configure(
        "".join(f'[[caches]]\nname = "{n}"\nlocation = "~/data/{n}"\n{more}\n' for n, more in rows.items())
    )
    a, b, c, project = (write(home / "data" / name, {"x.lock": 1}) for name in rows)
    write(project, {"package.json": "{}"})
    with (a / "x.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert verdicts(*KIND) == {a: "skip", b: "review", c: "ready"}
    configure('[[caches]]\nname = "a"\nlocation = "data"')
    assert "caches[1].location" in run("--once", expect=2).stderr


def ledger(*names):
    return json.dumps([{"identifier": {"id": "a.b"}, "relativeLocation": name} for name in names])


@pytest.mark.parametrize(
    ("place", "profiles"),
    [
        (".vscode", ".config/Code/User"),
        (".vscode-oss", ".config/Code - OSS/User"),
        (".cursor-server", ".cursor-server/data/User"),
    ],
)
def test_extensions_go_by_the_ledgers_of_every_profile(home, place, profiles):
    expected = {
        "a.b-1.9.0": "ready",
        "a.b-1.10.0": "skip",
        "a.b-1.2.0": "skip",  # another profile's
        "a.b-2.0.0": "skip",  # an update that is waiting
        "c.d-1.0.0": "ready",
        "e.f-1.0.0": "review",
    }
    top = write(home / place / "extensions", {f"{name}/package.json": "{}" for name in expected})
    write(top, {"extensions.json": ledger("a.b-1.10.0"), ".obsolete": '{"c.d-1.0.0": true}'})
    write(home / profiles, {"profiles/-5a/extensions.json": ledger("a.b-1.2.0")})
    assert {path.name: verdict for path, verdict in verdicts(*KIND).items()} == expected
    write(home / profiles, {"profiles/other/extensions.json": "[{"})
    assert set(verdicts(*KIND).values()) == {"hold"}
    shutil.rmtree(home / profiles / "profiles/other")
    sweep(*KIND)
    assert {path.name for path in top.glob("*-*")} == {name for name in expected if expected[name] != "ready"}


def test_editor_servers_but_the_last_used_and_a_running_one_go(home, child):
    names = ["Stable-new", "Stable-running", "Stable-old"]
    top = write(home / ".vscode-server/cli/servers", {f"{name}/server/node": 1 for name in names})
    assert set(verdicts(*KIND).values()) == {"hold"}
    write(top, {"lru.json": json.dumps(names)})
    child("held = open(sys.argv[1])", top / "Stable-running/server/node")
    assert [sweep(*KIND).get(top / name, {}).get("outcome") for name in names[:2]] == ["skip", "skip"]
    assert not (top / "Stable-old").exists()


@pytest.mark.parametrize(
    ("place", "inside", "pointer", "mode"),
    [
        (".local/share/claude/versions", "", ".local/bin/claude", "delete"),
        (".local/share/claude/versions", "", ".local/bin/claude", "quarantine"),
        (".local/share/claude/versions", "", ".local/bin/claude", "trash"),
        (".local/share/cursor-agent/versions", "/cursor-agent", ".local/bin/cursor-agent", "delete"),
        (".codex/packages/standalone/releases", "/codex", ".codex/packages/standalone/current", "quarantine"),
    ],
)
def test_agent_keeps_the_linked_the_newest_and_an_open_version(home, child, place, inside, pointer, mode):
    versions = ["1.8.0", "1.9.0", "1.10.0", "1.11.0"]
    top = write(home / place, {version + inside: 5000 for version in versions})
    link(home / pointer, top / "gone")
    assert set(verdicts(*KIND).values()) == {"hold"}
    (home / pointer).unlink()
    link(home / pointer, f"{top}/1.10.0{inside}")
    child("held = open(sys.argv[1])", f"{top}/1.8.0{inside}")
    assert sweep(*KIND, "--mode", mode)[top / "1.9.0"]["tier"] == "orphan"
    assert {path.name for path in top.iterdir()} == set(versions) - {"1.9.0"}
    run("restore")
    assert (top / "1.9.0").exists() == (mode == "quarantine")


@pytest.mark.parametrize(
    ("place", "old", "new"),
    [
        (".vscode-server/bin", "f" * 40, "0" * 40),
        (".copilot/pkg/universal", "0.0.99", "0.0.400"),
        (".config/Claude/claude-code", "2.1.9", "2.1.10"),
    ],
)
def test_older_version_with_no_ledger_is_for_review(home, place, old, new):
    old, new = (write(home / place / name, {"node": 1}) for name in (old, new))
    os.utime(old, (0, 0))
    assert verdicts(*KIND) == {old: "review", new: "skip"}


def test_environments_are_for_review_and_their_packages_are_saved(home, child):
    record = {"conda-meta/history": "", "conda-meta/zlib-1.3-h1_0.json": "{}"}
    idle, active = (write(home / "miniconda3/envs" / name, record) for name in ("idle", "active"))
    write(home / "miniconda3", record)
    project = write(home / "code/app", {"pyproject.toml": "", "src/": ""})
    poetry = stores.poetry(home / ".cache/pypoetry/virtualenvs", project)
    hatch = write(home / ".local/share/hatch/env/virtual/app/Ab12/app", {"pyvenv.cfg": "home = /usr/bin"})
    child(env={"CONDA_PREFIX": str(active)})
    assert verdicts(*KIND) == {active: "skip"} | dict.fromkeys((idle, poetry, hatch), "review")
    sweep(*EVERYTHING)
    assert active.exists() and not idle.exists() and "zlib=1.3=h1_0" in run("rebuild", idle).stdout


def test_flatpak_data_needs_an_inventory_that_is_believed(home, monkeypatch):
    gone, there = (write(home / ".var/app" / name, {"data/a": 1}) for name in ("org.a.Gone", "org.a.There"))
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert set(verdicts(*KIND).values()) == {"hold"}
    write(home, {".local/share/flatpak/app/org.a.There/": ""})
    assert verdicts(*KIND) == {gone: "review"}
    (write(home / "bin", {"flatpak": "#!/bin/sh\nexit 1"}) / "flatpak").chmod(0o755)
    assert verdicts(*KIND) == {gone: "hold", there: "hold"}


def test_snap_data(home, monkeypatch):
    gone, *_ = (write(home / "snap" / name, {"common/a": 1}) for name in ("gone", "there"))
    write(home, {"snap/my-project/a.py": "", "bin/snap": "#!/bin/sh\necho Name Version; echo there 1"})
    (home / "bin/snap").chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    assert verdicts(*KIND) == {gone: "review"}


@pytest.mark.skipif(sys.platform == "darwin", reason="the real applications would be in the inventory")
def test_macos_data_goes_by_bundle_identifier(home):
    as_macos = (
        "import dataclasses\nfrom dua_clean.model.host import Host\nreal = Host.current()\n"
        "Host.current = lambda: dataclasses.replace(real, platform='darwin')"
    )
    names = ("com.gone.App", "com.maker1.Helper", "com.apple.Notes", "com.other.Launcher")
    gone, _, _, with_app = (write(home / "Library/Application Support" / name, {"a": 1}) for name in names)
    write(with_app, {"Real.app/Contents/Info.plist": ""})
    assert verdicts(*KIND, first=as_macos)[gone] == "hold"
    for number in range(5):
        identifier = plistlib.dumps({"CFBundleIdentifier": f"com.maker{number}.App"})
        write(home / f"Applications/{number}.app/Contents", {"Info.plist": identifier})
    assert verdicts(*KIND, first=as_macos) == {gone: "review", with_app: "refused"}


def test_why_gives_the_true_reason(home):
    keys, unknown = write(home / ".ssh", {"id": "x"}), write(home / ".cache/unknown", {"a": 1})
    assert codes(entries("why", keys)[keys]) == ["protected"]
    assert codes(entries("why", unknown)[unknown])[0] == "unknown-cache" and keys not in listing("--all")
