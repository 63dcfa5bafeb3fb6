"""The environments and package caches of conda, mamba, micromamba and pixi, from a local channel."""

import hashlib
import io
import json
import random
import tarfile

import pytest

from fixtures.build import backdate, git, repository, write
from tests.support.driver import configure, du, entries, listing, snapshot, sweep
from tests.tools.python_packages import SIZE, salvaged, tool

pytestmark = pytest.mark.usefixtures("inline")

PLATFORMS = ["linux-64", "linux-aarch64", "osx-64", "osx-arm64"]
PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
# Another test's conda would count as using these caches.
CACHES = ("--all", "--ignore-live")


def package(name):
    """Its archive, and its entry in the channel's index."""
    files = {f"share/{name}.bin": random.Random(name).randbytes(SIZE), f"etc/{name}": PLACEHOLDER.encode()}
    listed = [
        {"_path": file, "path_type": "hardlink", "sha256": hashlib.sha256(data).hexdigest()}
        | {"size_in_bytes": len(data)}
        for file, data in files.items()
    ]
    listed[1] |= {"file_mode": "text", "prefix_placeholder": PLACEHOLDER}
    entry = {"name": name, "version": "1", "build": "0", "build_number": 0, "subdir": "noarch", "depends": []}
    files["info/index.json"] = json.dumps(entry).encode()
    files["info/paths.json"] = json.dumps({"paths": listed, "paths_version": 1}).encode()
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
        for file, data in files.items():
            member = tarfile.TarInfo(file)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    data = packed.getvalue()
    hashes = {name: hashlib.new(name, data).hexdigest() for name in ("md5", "sha256")}
    return data, entry | hashes | {"size": len(data)}


@pytest.fixture
def channel(home):
    return local_channel(home)


def local_channel(home):
    made = {f"{name}-1-0.tar.bz2": package(name) for name in ("left", "right", "unused")}
    index = {"info": {"subdir": "noarch"}, "packages": {file: entry for file, (_, entry) in made.items()}}
    files = {file: data for file, (data, _) in made.items()} | {"repodata.json": json.dumps(index)}
    write(home.parent / "channel", {f"{platform}/repodata.json": "{}" for platform in PLATFORMS})
    return write(home.parent / "channel/noarch", files).parent


def create(program, environment, channel, *names, **variables):
    options = ("--yes", "--quiet", "--override-channels", "--channel", channel.as_uri())
    tool(channel, program, "create", "--prefix", environment, *options, *names, **variables)
    return environment


@pytest.mark.parametrize("program", ["conda", "mamba", "micromamba"])
def test_only_the_unused_packages_of_the_cache_that_was_shown_go(home, channel, program):
    first, second = home / "first", home / "second"
    write(home, {".condarc": f"pkgs_dirs: [{first}, {second}]\n", "first/": "", "second/": ""})
    soft = {"CONDA_ALWAYS_SOFTLINK": "true", "MAMBA_ALWAYS_SOFTLINK": "true"}
    outside = create(program, home.parent / "outside", channel, "left", "unused", **soft)
    for file in [*outside.rglob("unused*")]:
        file.unlink()
    assert (outside / "share/left.bin").is_symlink()
    assert str(outside) in (home / ".conda/environments.txt").read_text()
    tool(home, "/bin/cp", "-aT", first, second)
    write(first, {"notes.txt": "mine"})
    configure(f'protect = ["{second}"]')
    before, size, shown = snapshot(second), du(first), listing(*CACHES)
    assert (shown[first]["status"], shown[first]["tier"]) == ("ready", "cache-safe")
    assert shown[second]["status"] == "refused"

    sweep(*CACHES)
    assert SIZE < shown[first]["reclaimBytes"] == pytest.approx(size - du(first), abs=10_000)
    assert snapshot(second) == before and (first / "notes.txt").exists() and not list(first.rglob("unused*"))
    assert (outside / "share/left.bin").stat().st_size == SIZE
    if program != "conda":  # which is slow to start
        assert (create(program, home / "again", channel, "unused") / "share/unused.bin").exists()


def test_package_whose_local_file_has_gone_stays_in_the_cache(home, channel):
    store = write(home / ".conda/pkgs", {})
    for name in ("left", "right"):
        archive = channel / f"noarch/{name}-1-0.tar.bz2"
        write(store, {archive.name: archive.read_bytes(), f"{name}-1-0/info/index.json": "{}"})
    write(store, {"urls.txt": "".join(f"{file.as_uri()}\n" for file in channel.glob("noarch/*.bz2"))})
    (channel / "noarch/left-1-0.tar.bz2").unlink()
    sweep(*CACHES)
    assert sorted(path.name for path in store.iterdir()) == ["left-1-0", "left-1-0.tar.bz2", "urls.txt"]


def test_environment_is_vouched_for_and_comes_back_with_an_edit_and_a_withdrawn_package(home, channel):
    project = repository(home / "code/app", {"environment.yml": "", ".gitignore": "env"})
    environment = create("micromamba", project / "env", channel, "left", "right", "unused")
    (channel / "noarch/unused-1-0.tar.bz2").unlink()
    write(environment, {"etc/right": "edited"})
    before = snapshot(environment / "share"), snapshot(environment / "etc")
    sweep(project, "--allow-review", "--mode", "delete")
    saved = {name for name in salvaged(environment) if not name.startswith("conda-meta")}
    assert saved == {"etc/right", "etc/unused", "share/unused.bin"}
    assert entries("rebuild", "--yes")[environment]["outcome"] == "rebuilt"
    assert (snapshot(environment / "share"), snapshot(environment / "etc")) == before


def test_pixi_gives_back_each_environment_that_was_there(home, channel):
    manifest = f"""
        [workspace]
        channels = ["{channel.as_uri()}"]
        platforms = {PLATFORMS}
        [feature]
        a.dependencies.left = "*"
        b.dependencies.right = "*"
        [environments]
        a = ["a"]
        b = ["b"]"""
    project = repository(home / "code/app", {"pixi.toml": manifest, ".gitignore": ".pixi\npixi.lock"})
    tool(project, "pixi", "install", "--environment", "b")
    environments = project / ".pixi/envs"
    backdate(write(environments, {"b/etc/right": "edited"}))
    sweep(project)
    assert "b/share/right.bin" not in salvaged(environments)
    assert entries("rebuild", "--yes")[environments]["outcome"] == "rebuilt"
    assert [path.name for path in environments.iterdir()] == ["b"]
    assert (environments / "b/etc/right").read_text() == "edited" and not git(
        project, "status", "--porcelain"
    )
