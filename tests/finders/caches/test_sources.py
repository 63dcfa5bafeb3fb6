"""Edits in the caches whose source builds read in place."""

import hashlib
import io
import json
import os
import shutil
import sys
import tarfile
import time
import zipfile

import pytest

from dua_clean.disposal import archive
from dua_clean.disposal.recipes import Recipes
from fixtures.build import repository, write
from tests.disposal.salvaged import before_call, saved
from tests.finders.artifacts.installs import tool
from tests.support.driver import entries, run, sweep
from tests.tools import node_registry, python_packages, test_conda
from tests.tools.cargo import manifest, toolchain

pytestmark = pytest.mark.usefixtures("inline")

KIND = ("--kinds", "caches")
CRATE = f"src/index-{'0' * 16}/leaf-1.0.0"


def go_module(home, monkeypatch):
    module = "example.org/Big/v2"
    listed = {"v2.0.0.info": '{"Version": "v2.0.0"}', "v2.0.0.mod": f"module {module}"}
    proxy = write(home.parent / "proxy/example.org/!big/v2/@v", listed)
    with zipfile.ZipFile(proxy / "v2.0.0.zip", "w") as packed:
        for name in ("a.go", "deep/b@c.go"):
            packed.writestr(f"{module}@v2.0.0/{name}", "package m")
    monkeypatch.setenv("GOPROXY", (home.parent / "proxy").as_uri())
    monkeypatch.setenv("GONOSUMDB", "*")
    write(home, {".config/go/telemetry/mode": "off"})
    tool(home, "go", "mod", "download", f"{module}@v2.0.0")
    return home / "go/pkg/mod", home / "go/pkg/mod/example.org/!big/v2@v2.0.0/a.go"


def crate(home, monkeypatch):
    registry = write(home.parent / "registry", {})
    with tarfile.open(registry / "leaf-1.0.0.crate", "w:gz", format=tarfile.GNU_FORMAT) as packed:
        for name, text in {
            "Cargo.toml": manifest("leaf", "1.0.0"),
            "src/lib.rs": "//a",
            "x" * 120: "",
        }.items():
            (member := tarfile.TarInfo(f"leaf-1.0.0/{name}")).size = len(text)
            packed.addfile(member, io.BytesIO(text.encode()))
    digest = hashlib.sha256((registry / "leaf-1.0.0.crate").read_bytes()).hexdigest()
    listed = {"name": "leaf", "vers": "1.0.0", "deps": [], "features": {}, "cksum": digest}
    where = {"dl": f"{registry.as_uri()}/{{crate}}-{{version}}.crate"}
    index = repository(
        home.parent / "index", {"config.json": json.dumps(where), "le/af/leaf": json.dumps(listed)}
    )
    source = f'[source.crates-io]\nreplace-with = "here"\n[source.here]\nregistry = "{index.as_uri()}"\n'
    write(home, {".cargo/config.toml": source})
    needs = manifest("app", rest='[dependencies]\nleaf = "1"\n')
    monkeypatch.setenv("RUSTC", str(toolchain() / "bin/rustc"))
    tool(write(home / "app", {"Cargo.toml": needs, "src/lib.rs": ""}), toolchain() / "bin/cargo", "fetch")
    [file] = home.glob(".cargo/registry/src/*/leaf-1.0.0/src/lib.rs")
    return home / ".cargo/registry", file


def edit_unseen(file):
    """With its size, mode and time as they were. Returns the new text."""
    before = file.stat()
    file.chmod(0o644), file.write_text(text := "!" * before.st_size)
    file.chmod(before.st_mode), os.utime(file, ns=(before.st_mtime_ns,) * 2)
    return text


def unpacked(home):
    run("restore", "--to", out := home.parent / "out", expect=None)
    return {home / p.relative_to(f"{out}{home}"): p.read_text() for p in out.rglob("*") if p.is_file()}


@pytest.mark.parametrize("fetch", [go_module, crate])
def test_untouched_cache_goes_and_nothing_is_saved(home, monkeypatch, fetch):
    store, file = fetch(home, monkeypatch)
    file.touch()
    entry = sweep(*KIND)[store]
    assert entry["outcome"] == "removed" and "saved" not in entry and not file.exists()


@pytest.mark.parametrize("fetch", [go_module, crate])
def test_edit_of_the_same_size_and_time_and_an_added_file_are_saved(home, monkeypatch, fetch):
    store, file = fetch(home, monkeypatch)
    before = file.stat()
    mine = {file: "!" * before.st_size, file.with_name("notes.txt"): "mine"}
    file.parent.chmod(0o755), file.chmod(0o644)
    for path, text in mine.items():
        path.write_text(text)
        path.chmod(before.st_mode), os.utime(path, ns=(before.st_mtime_ns,) * 2)
    names = sorted(str(path.relative_to(store)) for path in mine)
    assert entries("--apply", "--dry-run", *KIND)[store]["saved"]["changed"] == names
    entry = sweep(*KIND)[store]
    assert (entry["outcome"], entry["saved"]["changed"]) == ("removed", names) and not file.exists()
    assert unpacked(home) == mine


@pytest.mark.parametrize("damaged", [{}, {f"cache/index-{'0' * 16}/leaf-1.0.0.crate": 100}])
def test_package_with_no_usable_archive_is_saved_and_a_later_file_is_named(home, damaged):
    store = write(home / ".cargo/registry", damaged)
    package = write(store / CRATE, {"a.rs": "a", "b.rs": "later", ".cargo-ok": ""})
    os.utime(package / "b.rs", (time.time() + 60,) * 2)
    entry = sweep(*KIND)[store]
    assert (entry["outcome"], entry["saved"]["changed"]) == ("removed", [f"{CRATE}/b.rs"])
    assert unpacked(home) == {package / "a.rs": "a", package / "b.rs": "later"}


@pytest.mark.parametrize("is_edited", [False, True])
def test_go_module_without_its_zip_goes_by_its_hash(home, monkeypatch, is_edited):
    store, file = go_module(home, monkeypatch)
    next(store.rglob("*.zip")).unlink()
    mine = {file: edit_unseen(file), file.parent / "deep/b@c.go": "package m"} if is_edited else {}
    assert sweep(*KIND)[store]["outcome"] == "removed"
    assert unpacked(home) == mine


def test_other_caches_that_are_read_in_place(home):
    caches = "Library/Caches" if sys.platform == "darwin" else ".cache"
    packages = (
        *(".bun/install/cache/@scope/left@1.0.0@@@1", ".bun/install/cache/@GH@a-b-1234567@@@1"),
        *(".node-gyp/20.1.0", f"{caches}/typescript/5.4/node_modules/@types/left"),
    )
    edited = [write(home / package, {"a": "mine"}) / "a" for package in packages]
    assert [entry["outcome"] for entry in sweep(*KIND).values()] == ["removed"] * 3
    assert unpacked(home) == dict.fromkeys(edited, "mine")


def test_file_of_buns_cache_is_saved_unless_an_install_still_has_it(home, monkeypatch):
    with node_registry.serving(home, monkeypatch):
        for name in ("right", "checker"):
            node_registry.installed(home / name, "bun", "--backend=hardlink", dependencies={name: "1.0.0"})
    files = [next(home.glob(f".bun/install/cache/{name}@*/index.js")) for name in ("right", "checker")]
    edits = list(map(edit_unseen, files))
    shutil.rmtree(home / "right")
    assert sweep(*KIND, "--ignore-live")[home / ".bun/install/cache"]["outcome"] == "removed"
    found = dict(saved())
    assert found[files[0]].decode() == edits[0] and not any("checker" in str(path) for path in found)
    assert (home / "checker/node_modules/checker/index.js").read_text() == edits[1]


def test_file_that_an_install_shares_with_buns_cache_is_saved_once(home, monkeypatch):
    with node_registry.serving(home, monkeypatch):
        node_registry.installed(home / "app", "bun", "--backend=hardlink", dependencies={"right": "1.0.0"})
    edit = edit_unseen(home / "app/node_modules/right/index.js")
    found = sweep("--all", "--ignore-live")
    assert {found[home / name]["outcome"] for name in ("app/node_modules", ".bun/install/cache")} == {
        "removed"
    }
    assert [path for path, data in saved() if data == edit.encode()] == [
        home / "app/node_modules/right/index.js"
    ]


def uv_wheel(home, monkeypatch):
    index = python_packages.Index(home.parent / "index")
    index.add("left"), index.add("right")
    with index.serving():
        options = ("--python", python_packages.PYTHON, "--default-index", index.url())
        tool(home, "uv", "pip", "install", "--target", home.parent / "gone", *options, "left")
        tool(home, "uv", "tool", "run", *options, "--from", "right", "run-right")
    shutil.rmtree(home.parent / "gone")
    return home / ".cache/uv", next(home.glob(".cache/uv/archive-v*/*/left/__init__.py"))


def yarn_entry(home, monkeypatch):
    with node_registry.serving(home, monkeypatch):
        node_registry.installed(home / "app", "yarn", dependencies={"left": "1.0.0", "right": "1.0.0"})
    shutil.rmtree(home / "app")
    return home / ".cache/yarn", next(home.glob(".cache/yarn/v6/*/node_modules/@in/ner/index.js"))


def conda_package(home, monkeypatch):
    packages = test_conda.local_channel(home)
    test_conda.create(
        "micromamba", home.parent / "gone", packages, "left", "right", MAMBA_ROOT_PREFIX=f"{home}/micromamba"
    )
    shutil.rmtree(home.parent / "gone")
    return home / "micromamba/pkgs", next(home.glob("micromamba/pkgs/**/etc/left"))


@pytest.mark.parametrize(
    ("fetch", "options"), [(uv_wheel, ()), (uv_wheel, ("--trim",)), (yarn_entry, ()), (conda_package, ())]
)
def test_only_the_work_in_a_store_is_saved(home, monkeypatch, fetch, options):
    store, file = fetch(home, monkeypatch)
    mine = {file: edit_unseen(file), write(file.parent, {"notes.txt": "mine"}) / "notes.txt": "mine"}
    entry = sweep(*KIND, "--ignore-live", *options)[store]
    assert len(entry["saved"]["changed"]) == 2 and not file.exists()
    assert unpacked(home) == mine


def test_trim_saves_nothing_of_a_package_that_stays(home, monkeypatch):
    store, file = uv_wheel(home, monkeypatch)
    edit_unseen(used := next(store.glob("archive-v*/*/right/__init__.py")))
    entry = sweep(*KIND, "--ignore-live", "--trim")[store]
    assert "saved" not in entry and used.exists() and not file.exists()


@pytest.mark.parametrize("fetch", [go_module, crate])
def test_edit_after_the_comparison_or_during_the_saving_is_saved(home, monkeypatch, fetch):
    store, file = fetch(home, monkeypatch)
    file.parent.chmod(0o755)
    before_call(monkeypatch, Recipes, "save", lambda *_: edit_unseen(file))
    late = file.with_name("late.txt")
    before_call(monkeypatch, archive, "write", lambda *_: late.exists() or late.write_text("mine"))
    mine = {file: "!" * file.stat().st_size, late: "mine"}
    assert sweep(*KIND)[store]["saved"]["files"] == 2
    assert unpacked(home) == mine


def test_cache_in_which_something_keeps_writing_stays(home, monkeypatch):
    package = write(home / ".cargo/registry" / CRATE, {"a.rs": "a"})
    before_call(monkeypatch, archive, "write", lambda *_: write(package, {os.urandom(8).hex(): "mine"}))
    assert sweep(*KIND, expect=None)[home / ".cargo/registry"]["outcome"] == "hold"
    assert (package / "a.rs").exists()


def test_cache_stays_whole_if_the_edit_cannot_be_saved(home):
    package = write(home / ".cargo/registry" / CRATE, {"a.rs": "a", "b.rs": "mine"})
    write(home / ".local/state/dua-clean", {"salvage": "in the way"})
    assert sweep(*KIND, expect=None)[home / ".cargo/registry"]["outcome"] == "hold"
    assert sorted(os.listdir(package)) == ["a.rs", "b.rs"]


def test_source_distribution_in_uvs_cache_is_saved_without_its_build(home):
    store = write(home / ".cache/uv", {"CACHEDIR.TAG": ""})
    source = store / "sdists-v9/pypi/left/1.0/a_3CGdXVwSJ56I1H/src"
    write(source, {"left.c": "patched", "build/temp.linux/left.o": 1000, "../metadata.msgpack": 10})
    assert sweep(*KIND, "--allow-review", "--mode", "delete")[store]["outcome"] == "removed"
    assert dict(saved()) == {source / "left.c": b"patched"}


def test_edit_in_the_environment_of_a_uv_script_is_saved(home):
    wheel = python_packages.wheel(write(home.parent / "wheels", {}), "left")
    write(home, {"run.py": f'# /// script\n# dependencies = ["left @ {wheel.as_uri()}"]\n# ///\n'})
    tool(home, "uv", "run", "--offline", "--link-mode=copy", "--python", python_packages.PYTHON, "run.py")
    [file] = home.glob(".cache/uv/environments-v*/*/lib/*/site-packages/left/__init__.py")
    text = edit_unseen(file)
    assert sweep(*KIND)[home / ".cache/uv"]["outcome"] == "removed" and not file.exists()
    assert dict(saved()) == {file: text.encode()}
