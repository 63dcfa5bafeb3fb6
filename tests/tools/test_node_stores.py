"""Trims of pnpm installs, and what a sweep takes from the stores of npm, pnpm, Yarn and Bun."""

import json
import os
import shutil
import subprocess
import time

import pytest

from fixtures import projects
from fixtures.build import backdate, write
from tests.support.driver import du, listing, real_tool, run, snapshot, sweep
from tests.tools.node_registry import BULK, installed, loads, manage

pytestmark = pytest.mark.usefixtures("inline")

STORES = {
    "npm": ".npm/_cacache",
    "pnpm": ".local/share/pnpm/store",
    "yarn": ".cache/yarn",
    "berry": ".yarn/berry/cache",
}


def packages_in(store):
    """Yarn 1 keeps each both packed and unpacked."""
    large = [file for file in store.rglob("*") if file.is_file() and file.stat().st_size >= BULK]
    return len([file for file in large if file.name != "bulk.bin"])


def test_trim_takes_what_pnpm_left_behind_while_a_server_runs(home, registry):
    project = home / "code/app"
    modules = installed(project, "pnpm", dependencies={"left": "1.0.0", "right": "1.0.0"})
    manage(project, "pnpm", "add", "left@2.0.0", "right@2.0.0")
    edited = modules / ".pnpm/right@1.0.0/node_modules/right/index.js"
    edited.unlink()
    edited.write_text("mine")
    script = "console.log(require('left')); process.stdin.on('data', () => console.log(require('right')))"
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([real_tool("node"), "-e", script], cwd=project, **streams) as server:
        assert server.stdout.readline() == "left 2.0.0\n"
        assert sweep(project, "--trim")[modules]["outcome"] == "trimmed"
        assert server.communicate("\n")[0] == "right 2.0.0\n"
    assert not (modules / ".pnpm/left@1.0.0").exists() and edited.read_text() == "mine"
    assert not edited.with_name("bulk.bin").exists()

    before = snapshot(modules / ".pnpm")
    manage(project, "pnpm", "install", "--frozen-lockfile", "--offline")
    assert snapshot(modules / ".pnpm") == before
    manage(project, "pnpm", "add", "right@1.0.0")
    assert (modules / "right/bulk.bin").exists()


@pytest.mark.parametrize("manager", STORES)
def test_store_keeps_only_what_the_installs_that_stay_use(home, registry, manager):
    store, idle, active = home / STORES[manager], home / "code/idle", home / "code/active"
    installed(idle, manager, dependencies={"left": "1.0.0", "right": "1.0.0"})
    # It copies, so to pnpm's own prune, its files would look unused.
    copying = ["--package-import-method=copy"] if manager == "pnpm" else []
    modules = installed(active, manager, *copying, dependencies={"left": "2.0.0"})
    assert packages_in(store) == 4
    long_ago = time.time() - 90 * 86400  # one moment, or a slow loop makes a file look newer than the record
    for path in (idle, *idle.rglob("*")):
        os.utime(path, (long_ago, long_ago), follow_symlinks=False)

    sweep("--all", "--older-than", "30d")
    assert modules.exists() and not (idle / "node_modules").exists() and packages_in(store) == 2
    if manager in ("npm", "pnpm"):  # whose stores have an index, which must still fit
        registry.pages.clear()
        shutil.rmtree(modules)
        manage(active, manager, "ci" if manager == "npm" else "install", "--offline")

    sweep("--all")
    assert not modules.exists() and (manager == "berry" or packages_in(store) == 0)


def test_pnpms_prune_frees_what_was_promised_and_stays_in_its_store(home, registry, monkeypatch):
    store, second, cache = home / STORES["pnpm"], home / "second", home / "pnpm-cache"
    shutil.rmtree(installed(home / "code/app", "pnpm", dependencies={"left": "1.0.0"}))
    shutil.copytree(store, second, symlinks=True)
    backdate(write(cache, {"metadata-v1.3/a.json": "{}", "dlx/old/pkg/a.js": ""}))
    settings = {"store-dir": second, "cache-dir": cache}
    rc = "".join(f"{name}={value}\n" for name, value in settings.items())
    write(home / ".config/pnpm", {"rc": rc, "config.yaml": f"storeDir: {second}\ncacheDir: {cache}\n"})
    before, size, promised = (snapshot(second), snapshot(cache)), du(store), listing("--all")[store]

    entry = sweep("--kinds", "caches", "-i", second, "-i", cache)[store]
    assert "pnpm store prune" in json.dumps(entry) and packages_in(store) == 0
    assert (snapshot(second), snapshot(cache)) == before
    assert size - du(store) >= 0.95 * promised["reclaimBytes"] > 2 * 0.95 * BULK


def test_an_older_version_of_pnpms_store_is_freed_as_promised(home):
    real_tool("pnpm")
    files = {"v3/files/ab/cdef": BULK, "v10/files/01/2345": BULK, "v10/files/01/linked": BULK}
    store = write(home / STORES["pnpm"], files | {"v3/notes.txt": "mine"})
    os.link(store / "v10/files/01/linked", home / "used")
    size, promised = du(store), listing("--all")[store]["reclaimBytes"]
    sweep("--all")
    assert size - du(store) == promised and packages_in(store) == 1 and (store / "v3/notes.txt").exists()


def test_corepacks_stub_is_not_run_once_its_pnpm_is_gone(home, monkeypatch):
    stub = {"package.json": '{"name": "corepack"}', "dist/pnpm": "#!/bin/sh\nexit 1\n"}
    (write(home.parent / "corepack", stub) / "dist/pnpm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home.parent}/corepack/dist:{os.environ['PATH']}")
    write(home / ".cache/node/corepack", {"lastKnownGood.json": '{"pnpm": "10.0.0+sha512.ab"}'})
    store = write(home / STORES["pnpm"], {"v10/files/01/2345": BULK})
    sweep("--all")
    assert packages_in(store) == 0


def test_yarn_1_project_still_runs_from_the_cache_through_plug_n_play(home, registry):
    installed(project := home / "code/app", "yarn", "--pnp", dependencies={"left": "1.0.0"})
    stale = write(home / ".cache/yarn/v6" / f"npm-gone-1.0.0-{'0' * 40}-integrity", {"a.js": BULK})
    sweep("--all")
    assert not stale.exists()
    assert manage(project, "node", "-r", "./.pnp.js", "-p", "require('left')") == "left 1.0.0\n"


def test_bun_cache_stays_only_while_a_project_links_into_it(home, registry):
    modules = installed(home / "code/app", "bun", "--backend", "symlink", dependencies={"@in/ner": "1.0.0"})
    cache = write(home / ".bun/install/cache", {"notes.txt": "mine"})
    sweep("--kinds", "caches")
    assert loads(modules.parent, "@in/ner") == ["@in/ner 1.0.0"]
    shutil.rmtree(modules)
    sweep("--kinds", "caches")
    assert os.listdir(cache) == ["notes.txt"]


def test_caches_lose_their_downloads_and_keep_their_settings(home):
    going = (
        ".cache/node/corepack/v1/pnpm/10.0.0/bin/pnpm.cjs",
        ".cache/node-gyp/22.1.0/include/node/node.h",
        f".cache/electron/{'a' * 64}/electron-v30.0.0-linux-x64.zip",
        ".cache/typescript/5.4/node_modules/@types/left/index.d.ts",
        f".cache/prisma/master/{'b' * 40}/debian-openssl-3.0.x/schema-engine",
        ".npm/_logs/2026-01-01T00_00_00_000Z-debug-0.log",
        ".npm/_prebuilds/0a1b2c-left-v1.0.0-napi-v3-linux-x64.tar.gz",
        ".yarn/berry/metadata/npm/a3cd44/left.json",
    )
    staying = (
        ".cache/node/corepack/lastKnownGood.json",
        ".cache/electron/Cookies",
        ".cache/prisma/notes.txt",
        ".turbo/cache/mine.txt",
    )
    write(home, dict.fromkeys(going + staying, 100))
    sweep("--all")
    assert [name for name in going + staying if (home / name).exists()] == list(staying)


def test_a_goal_counts_what_an_idle_install_frees_in_pnpms_store(home, registry):
    idle = installed(home / "code/idle", "pnpm", dependencies={"left": "1.0.0", "right": "1.0.0"})
    busy = projects.node(home / "code/busy", 10 * BULK)
    for path in (idle.parent, *idle.parent.rglob("*")):
        os.utime(path, (86400, 86400), follow_symlinks=False)
    goal = ("--all", "--free", f"{2 * BULK}B")
    assert "from the stores" in run(*goal, "--dry-run").stdout
    sweep(*goal)
    assert busy.exists() and not idle.exists() and packages_in(home / STORES["pnpm"]) == 0
