"""Installs and builds of the real tools, against the records that those left."""

import os
import shutil
import subprocess

import pytest

from fixtures import projects
from fixtures.build import backdate, git, repository, write
from tests.finders.artifacts.installs import installed, later, python, tool
from tests.support.driver import codes, entries, judged, listing, real_tool, run, sweep, verdicts

pytestmark = pytest.mark.usefixtures("inline")

TOOLS = ["npm", "pnpm", "yarn", "pip", "uv"]
C_PROJECT = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.14)\nproject(app C)\nadd_executable(app main.c)\n",
    "meson.build": "project('app', 'c')\nexecutable('app', 'main.c')\n",
    "main.c": "int main(void) { return 0; }\n",
    ".gitignore": "/build\n/_out\n",
}


def doubt(directory):
    """The first reason of a directory that both a scan and the checks before disposal leave for review."""
    listed, checked = listing(directory.parent)[directory], entries("--dry-run", directory.parent)[directory]
    assert listed["tier"] == checked["tier"] == "review", listed["reasons"]
    return listed["reasons"][0]


@pytest.mark.parametrize("by", TOOLS)
def test_untouched_install_is_proven_also_after_a_copy_and_one_file_changes_that(home, by):
    install, file = installed(home / "code/app", by)
    write(install, {".cache/tool/state": 1} if by in TOOLS[:3] else {"lib/__pycache__/a.pyc": 1})
    subprocess.run(["cp", "-r", install.parent, home / "code/copy"], check=True)
    found = entries("--dry-run", home / "code")
    assert [(e["tier"], "record" in codes(e)) for e in found.values()] == [("cache-safe", True)] * 2, found

    later(added := file.with_name("mine.txt"), "mine")
    assert "mine.txt" in doubt(install)
    added.unlink()
    later(file, file.read_text().replace("42", "43"))
    assert f"left/{file.name}" in doubt(install)
    sweep(home / "code")
    assert install.exists() and not (home / "code/copy" / install.name).exists()


@pytest.mark.parametrize("by", TOOLS)
def test_rebuild_uses_the_projects_own_tool_and_changes_no_tracked_file(home, by):
    install, file = installed(project := home / "code/app", by)
    if by in ("pip", "uv"):  # and no manifest names this one
        words = ("uv", "pip") if by == "uv" else (install / "bin/pip",)
        tool(project, *words, "install", "--no-index", "vendor/extra-1.0-py3-none-any.whl")
    assert f"{by} " in sweep(project)[install]["rebuild"] and not install.exists()
    assert "--yes" in run("rebuild").stdout and not install.exists()
    run("rebuild", project, "--yes")
    assert file.exists() and git(project, "status", "--porcelain") == ""
    if by in ("pip", "uv"):
        tool(project, install / "bin/python", "-c", "import left, extra")
    assert "exists again" in run("rebuild", "--yes").stdout


def test_package_that_the_record_lacks_is_work_however_old(home):
    modules, _ = installed(home / "code/app", "npm")
    backdate(write(modules, {"mine/index.ts": "mine"}))
    assert "mine/index.ts" in doubt(modules)


def test_patch_that_the_project_applies_again_is_no_ones_work(home):
    modules, file = installed(home / "code/app", "npm")
    later(file, "module.exports = 43\n")
    patch = "diff --git a/x b/x\n+++ b/node_modules/left/index.js\n@@ -1 +1 @@\n-module.exports = 42\n"
    write(modules.parent, {"patches/left+1.0.0.patch": patch + "+module.exports = 43\n"})
    assert judged(modules)[0] == "ready"
    later(file, "module.exports = 44\n")
    assert "left/index.js" in doubt(modules)


def test_virtualenv_of_any_name_is_proven_until_something_is_put_in_it(home):
    environment, _ = python(home / "code/app", "pip", "venv311", seeded=False)
    other = shutil.copytree(environment, environment.with_name(".venv-dev"), symlinks=True)
    write(environment.parent, {".git/info/exclude": ".venv-dev"})
    assert verdicts(home) == {environment: "ready", other: "ready"}
    backdate(write(environment, {"bin/myscript.py": "print()"}) / "bin/myscript.py")
    write(other, {"pytorch_model.bin": 100})
    assert "bin/myscript.py" in doubt(environment) and "pytorch_model.bin" in doubt(other)


def test_package_whose_source_is_gone_makes_it_review(home):
    environment, _ = installed(home / "code/app", "uv")
    (environment.parent / "vendor/left-1.0-py3-none-any.whl").unlink()
    assert doubt(environment).startswith("not-fetchable: left")


@pytest.mark.parametrize(
    "record",
    [
        "node_modules/.package-lock.json",
        "node_modules/.modules.yaml",
        "node_modules/.yarn-integrity",
        ".venv/lib/python3.11/site-packages/big-1.0.dist-info/RECORD",
        "build/CMakeCache.txt",
        "target/.rustc_info.json",
    ],
)
@pytest.mark.parametrize("damage", ["torn", "binary", "deep", "huge", "fifo"])
def test_damaged_record_is_for_review(home, record, damage):
    for make in (projects.node, projects.python, projects.cargo):
        make(home / "app", in_git=False)
    content = {"torn": '{"packa', "binary": bytes(range(256)), "deep": "[" * 100_000}.get(damage, "")
    file = write(home / "app", {record: content, "CMakeLists.txt": ""}) / record
    if damage == "huge":
        os.truncate(file, 1 << 36)
    elif damage == "fifo":
        file.unlink()
        os.mkfifo(file)
    verdict, said = judged(home / "app" / record.partition("/")[0])
    assert verdict == "review" and "bad-record" in said


@pytest.fixture
def fetching(home):
    """A CMake build with a clone from FetchContent. Returns the clone."""
    library = repository(home.parent / "library", {"CMakeLists.txt": "", "lib.h": ""})
    fetch = f"include(FetchContent)\nFetchContent_Declare(lib GIT_REPOSITORY {library} GIT_TAG main)\n"
    lists = C_PROJECT["CMakeLists.txt"] + fetch + "FetchContent_MakeAvailable(lib)\n"
    project = repository(home / "code/app", C_PROJECT | {"CMakeLists.txt": lists})
    tool(project, "cmake", "-B", "build/gcc-debug", "-DCMAKE_BUILD_TYPE=Debug", "-DAPI_TOKEN=hunter2")
    tool(project, "cmake", "--build", "build/gcc-debug")
    return project / "build/gcc-debug/_deps/lib-src"


def test_cmake_build_with_a_clean_clone_goes_and_comes_back_with_its_secret_unshown(home, fetching):
    build = fetching.parents[1]
    shown = run("plan", "--stdout").stdout + run("--apply", "--yes").stdout + run("rebuild").stdout
    assert not build.exists() and "-DCMAKE_BUILD_TYPE=Debug" in shown and "hunter2" not in shown
    run("rebuild", "--yes")
    tool(home, build / "app")
    assert "=hunter2" in (build / "CMakeCache.txt").read_text()
    assert git(home / "code/app", "status", "--porcelain") == ""


@pytest.mark.parametrize("work", ["edit", "new file", "stash", "branch", "reflog"])
def test_work_in_a_fetched_clone_refuses_the_build(fetching, work):
    write(fetching, {"new.h" if work == "new file" else "lib.h": "mine"})
    if work == "stash":
        git(fetching, "stash", "-q")
    elif work in ("branch", "reflog"):
        git(fetching, "checkout", "-q", *(("-b", "mine") if work == "branch" else ("--detach",)))
        git(fetching, "commit", "-q", "-am", "Mine")
        git(fetching, "checkout", "-q", "-")
    verdict, said = judged(fetching.parents[1])
    assert verdict == "refused" and "repository" in said


def test_cmake_run_above_its_source_is_refused(home):
    build = write(home / "build", {"notes.txt": "mine"})
    write(build / "proj", C_PROJECT)
    tool(build, "cmake", "proj")
    assert codes(listing(home)[build])[0] == "source-inside" and verdicts(home) == {build: "refused"}


def test_meson_build_of_any_name_goes_and_comes_back(home):
    real_tool("ninja")
    project = repository(home / "code/app", C_PROJECT)
    tool(project, "meson", "setup", "_out", "-Dbuildtype=release")
    assert sweep(home)[project / "_out"]["rule"] == "meson" and not (project / "_out").exists()
    run("rebuild", "--yes")
    tool(home, project / "_out/app")


@pytest.mark.parametrize("how", ["config", "variable", "link"])
def test_cargo_target_that_was_pointed_elsewhere_is_listed_by_all(home, monkeypatch, how):
    target = write(home / ".cargo/target", {".rustc_info.json": "{}", "debug/.fingerprint/a": 1})
    project = repository(home / "code/app", {"Cargo.toml": "", ".gitignore": "target"})
    if how == "config":
        write(home, {".cargo/config.toml": f'[build]\ntarget-dir = "{target}"\n'})
    elif how == "variable":
        monkeypatch.setenv("CARGO_TARGET_DIR", str(target))
    else:
        (project / "target").symlink_to(target)
    assert verdicts("--all") == {target: "ready"}
    assert sweep("--all")[target]["outcome"] == "removed"
    assert os.listdir(project / "target") == [] if how == "link" else not target.exists()


def test_record_with_full_paths_still_proves_a_moved_environment(home):
    install, file = installed(home / "code/app", "uv")
    [record] = install.glob("lib/*/site-packages/left-*/RECORD")
    record.write_text("".join(f"{file.parents[1]}/{line}" for line in record.read_text().splitlines(True)))
    moved = install.parent.rename(home / "code/moved") / install.name
    assert entries("--dry-run", home / "code")[moved]["tier"] == "cache-safe"
