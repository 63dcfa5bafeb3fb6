"""The caches of uv, pip, Poetry and pyenv."""

import json
import shutil

import pytest

from fixtures.build import backdate, repository, write
from tests.support.driver import du, judged, listing, snapshot, sweep
from tests.tools.python_packages import BACKEND, PYTHON, SIZE, Index, packages_in, tool, wheel

pytestmark = pytest.mark.usefixtures("inline")


def filled(home, cache, name):
    """Returns an environment with a copy of one package from this cache."""
    file, environment = wheel(home.parent / "wheels", name), home.parent / name
    tool(home, "uv", "venv", "--cache-dir", cache, "--python", PYTHON, environment)
    tool(home, "uv", "pip", "install", "--cache-dir", cache, "-p", environment, "--link-mode", "copy", file)
    return environment


def test_uv_cleans_only_the_cache_that_was_shown_and_frees_that_much(home):
    first, second = home / ".cache/uv", home / "second"
    filled(home, first, "left"), filled(home, second, "right")
    write(home, {".config/uv/uv.toml": f'cache-dir = "{second}"\nno-cache = true\n'})
    write(home, {".config/dua-clean/config.toml": f'protect = ["{second}"]'})
    before, size, shown = snapshot(second), du(first), listing("--all")
    assert shown[second]["status"] == "refused" and "uv cache clean" in str(shown[first]["reasons"])
    sweep("--all")
    assert snapshot(second) == before and not list(first.glob("*-v*"))
    assert SIZE < shown[first]["reclaimBytes"] == pytest.approx(size, abs=20_000)


@pytest.mark.parametrize("place", [".cache/uv", ".cache/uv/cache"])
def test_what_lies_beside_uvs_buckets_stays(home, monkeypatch, place):
    monkeypatch.setenv("UV_CACHE_DIR", str(home / place))
    top = home / ".cache/uv"
    shutil.move(filled(home, home / place, "left"), top / "project-v2")
    write(top, {"notes.txt": "mine"})
    before = snapshot(top / "project-v2")
    sweep("--all")
    assert snapshot(top / "project-v2") == before and (top / "notes.txt").exists()
    assert not list((home / place).glob("archive-v*"))


@pytest.mark.parametrize("mode", ["hardlink", "copy", "symlink"])
def test_sweep_frees_what_only_idle_projects_used_and_active_ones_install_offline(home, monkeypatch, mode):
    index, cache = Index(home.parent / "index"), home / ".cache/uv"
    for name in ("both", "idle", "helper", "nobodys", "bumped"):
        index.add(name)
    index.add("bumped", "2.0")
    index.add("backend", requires=["helper"], files={"backend.py": BACKEND.encode()})
    build = '[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n'
    needs = {"old": ["both", "idle", "bumped==1.0", "helper"], "new": ["both", "bumped==2.0"]}
    monkeypatch.setenv("UV_LINK_MODE", mode)
    monkeypatch.setenv("UV_PYTHON", PYTHON)
    with index.serving():
        monkeypatch.setenv("UV_DEFAULT_INDEX", index.url())
        for name, its in needs.items():
            manifest = f'[project]\nname = "{name}"\nversion = "1.0"\ndependencies = {json.dumps(its)}\n'
            project = repository(home / "code" / name, {"pyproject.toml": manifest + build})
            wheel(project, name, requires=its, files={f"{name}.pth": b""})
            tool(project, "uv", "sync")
        tool(home, "uv", "pip", "install", "--target", home.parent / "elsewhere", "nobodys")
        shutil.rmtree(home.parent / "elsewhere")
    backdate(home / "code/old", 60)
    active, size = home / "code/new/.venv", du(cache)
    before = packages_in(active)

    sweep("--all", "--older-than", "30d")
    assert not (home / "code/old/.venv").exists() and 2 * SIZE < size - du(cache) < 3 * SIZE
    assert tool(home, active / "bin/run-bumped") == "2.0\n"

    size, trimmed = du(cache), sweep("--all", "--trim")[cache]
    assert SIZE < trimmed["reclaimBytes"] == pytest.approx(size - du(cache), abs=20_000)
    shutil.rmtree(active)
    tool(active.parent, "uv", "sync", "--offline", "--frozen", "--reinstall-package", "new")
    assert packages_in(active) == before


def test_only_the_named_children_of_the_caches_of_pip_poetry_and_pyenv_go(home):
    theirs = [
        ".cache/pip/http-v2/a/b/c/d/e/abcde.body",
        ".cache/pip/wheels/1a/b0/8c/4b75/left-1.0-py3-none-any.whl",
        ".cache/pypoetry/artifacts/b1/1d/69/6942/left-1.0-py3-none-any.whl",
        ".cache/pypoetry/cache/repositories/ours/_http/a/b",
        ".pyenv/cache/Python-3.12.1.tar.xz",
    ]
    mine = [".cache/pip/wheels/mine-1.0-py3-none-any.whl", ".cache/pypoetry/artifacts/notes.txt"]
    write(home, dict.fromkeys([*theirs, *mine], 10_000))
    sweep("--all")
    assert [name for name in (*theirs, *mine) if (home / name).exists()] == mine
    assert (home / ".pyenv/cache").is_dir()


def test_environment_that_a_jupyter_kernel_runs_from_stays(home):
    for name in ("notebooks", "other"):
        tool(repository(home / name, {"pyproject.toml": ""}), "uv", "venv", "--python", PYTHON)
    kernel = {"argv": [f"{home}/notebooks/.venv/bin/python", "-m", "ipykernel_launcher"]}
    write(home, {".local/share/jupyter/kernels/mine/kernel.json": json.dumps(kernel)})
    assert judged(home / "notebooks/.venv")[0] == "skip" and judged(home / "other/.venv")[0] == "ready"
