"""What a sweep saves of real builds, and how they come back."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from dua_clean.guard.vouching import decision
from dua_clean.system import steps
from fixtures.build import git, repository, write
from tests.finders.artifacts.installs import later, tool
from tests.support.driver import real_tool, run, scan, scope_for, snapshot, sweep
from tests.tools.cargo import Workspace, manifest, toolchain

pytestmark = pytest.mark.usefixtures("inline")

C_PROJECT = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.14)
project(sim C)
set(GREETING plain CACHE STRING "")
configure_file(sim.ini.in sim.ini)
add_subdirectory(src)
""",
    "src/CMakeLists.txt": "add_executable(sim main.c)\nadd_executable(other main.c)\n",
    "meson.build": """project('sim', 'c')
configure_file(input: 'sim.ini.in', output: 'sim.ini', configuration: {'GREETING': get_option('GREETING')})
subdir('src')
""",
    "meson_options.txt": "option('GREETING', type: 'string', value: 'plain')\n",
    "src/meson.build": "executable('sim', 'main.c')\nexecutable('other', 'main.c')\n",
    "src/main.c": "int main(void) { return 0; }\n",
    "sim.ini.in": "greeting = @GREETING@\n",
    ".gitignore": "/build\n",
}
CONFIGURE = {
    "make": ("cmake", "-B", "build", "-DGREETING=hunter2"),
    "ninja": ("cmake", "-B", "build", "-G", "Ninja", "-DGREETING=hunter2"),
    "meson": ("meson", "setup", "build", "-DGREETING=hunter2"),
}


def unvouched(directory):
    """The names of the files that a deletion would save. It must be proven."""
    candidate = scan(directory.parent)[directory]
    assert candidate.proven, candidate.reasons
    return set(steps.inline(decision.vouch(candidate.find, 0, scope_for(directory.parent), {})).rest)


def built(home, by):
    project = repository(home / "code/sim", C_PROJECT)
    real_tool("make" if by == "make" else "ninja")
    tool(project, *CONFIGURE[by])
    tool(project / "build", "make" if by == "make" else "ninja")
    return project / "build"


@pytest.mark.parametrize("by", CONFIGURE)
def test_work_in_a_c_build_is_saved_and_is_back_after_a_rebuild(home, by):
    build = built(home, by)
    mine = {"run.sh": "./sim\n", "results/run1.csv": "1,2\n", "sim.ini": "greeting = mine\n"}
    write(build, mine)
    shutil.copy2(build / "src/sim", build / "src/sim-fast")
    (build / "src/other").write_bytes(Path(shutil.which("true")).read_bytes())
    os.utime(build / "src/other", (2**31 - 1,) * 2)
    rest = unvouched(build)
    assert {*mine, "src/sim-fast", "src/other"} <= rest
    assert not any(name == "src/sim" or name.endswith(".o") for name in rest)

    shown = run("--apply", "--yes", home).stdout + run("rebuild").stdout
    assert not build.exists()
    shown += run("rebuild", "--yes").stdout
    tool(home, build / "src/sim"), tool(home, build / "src/sim-fast")
    assert {name: (build / name).read_text() for name in mine} == mine and "hunter2" not in shown
    assert git(build.parent, "status", "--porcelain") == ""

    for record in (".ninja_log", "CMakeFiles/TargetDirectories.txt"):
        write(build, {record: bytes(range(256))})
    assert "src/sim" in unvouched(build)


@pytest.mark.parametrize(("by", "how"), [("make", "moved"), ("meson", "moved"), ("ninja", "unsaved")])
def test_c_build_is_configured_again_when_its_saved_state_cannot_serve(home, by, how):
    build = write(built(home, by), {"run.sh": "./sim\n"})
    if how == "moved":
        build = build.parent.rename(home / "code/moved") / "build"
        assert "src/sim" not in unvouched(build)
    sweep(home, *(["--no-salvage"] if how == "unsaved" else []))
    run("rebuild", "--yes")
    tool(home, build / "src/sim")
    assert ("hunter2" in (build / "sim.ini").read_text()) == (build / "run.sh").exists() == (how == "moved")


@pytest.fixture
def cargo_on_path(monkeypatch):
    monkeypatch.setenv("PATH", str(toolchain() / "bin"), prepend=":")


def test_work_in_a_target_is_saved_and_is_back_after_a_rebuild(home, cargo_on_path):
    app = Workspace(home / "code/app", "new", script=True)
    app.cargo("build")
    [made] = app.target.rglob("made.db")
    small = {"CACHEDIR.TAG", ".rustc_info.json", "debug/tool.d", "debug/libapp.d"}
    assert {name for name in unvouched(app.target) if not name.endswith("-lock")} == small

    mine = {"criterion/a/base/sample.json": "[1]", "debug/.env": "KEY=1"}
    mine[str(made.with_name("notes.txt").relative_to(app.target))] = "mine"
    write(app.target, mine)
    shutil.copy2(app.target / "debug/tool", app.target / "debug/tool-before")
    (app.target / "debug/libapp.rlib").write_bytes(b"!<arch>\nmine")
    assert {*mine, "debug/tool-before", "debug/libapp.rlib"} <= unvouched(app.target)
    sweep(home / "code")
    assert not app.target.exists()
    run("rebuild", "--yes")
    tool(home, app.target / "debug/tool")
    assert {name: (app.target / name).read_text() for name in mine} == mine


def test_program_that_cargo_did_not_put_there_is_saved_whatever_its_name_and_time(home, cargo_on_path):
    app = Workspace(home / "code/app")
    app.cargo("build")
    copied = shutil.copytree(app.path, home / "code/copy") / "target"  # which has no hard links
    assert {"debug/tool", "debug/libapp.rlib"}.isdisjoint({*unvouched(app.target), *unvouched(copied)})
    mine = {"debug/tool", "debug/tool.exe", "debug/libapp.so"}
    for name in mine:
        shutil.copy2(shutil.which("true"), app.target / name)
        shutil.copy2(shutil.which("true"), copied / f"{name}.new")
        os.rename(copied / f"{name}.new", copied / name)
    assert mine <= unvouched(app.target) and mine <= unvouched(copied)


def test_target_comes_back_with_the_features_that_were_chosen(home, cargo_on_path):
    features = '[features]\ndefault = ["usual"]\nusual = []\nchosen = ["implied"]\nimplied = []\n'
    program = 'fn main() { assert!(cfg!(feature = "implied") && !cfg!(feature = "usual")); }'
    files = {"Cargo.toml": manifest("app", rest=features), "src/main.rs": program, ".gitignore": "target"}
    files["Cargo.toml"] += '[dependencies]\nextra = { path = "extra", optional = true }\n'
    project = repository(
        home / "code/app", files | {"extra/Cargo.toml": manifest("extra"), "extra/src/lib.rs": ""}
    )
    tool(project, toolchain() / "bin/cargo", "build", "--no-default-features", "--features", "chosen,extra")
    tool(project, toolchain() / "bin/cargo", "check")
    sweep(project)
    assert "--no-default-features --features chosen,extra\n" in run("rebuild", "--yes").stdout
    tool(home, project / "target/debug/app")


def test_build_stays_while_one_that_stays_is_configured_with_it(home):
    library, app = home / "code/library", home / "code/app"
    start = "cmake_minimum_required(VERSION 3.14)\nproject(one NONE)\n"
    exporting = start + 'file(WRITE ${CMAKE_BINARY_DIR}/fConfig.cmake "")\n'
    repository(library, {"CMakeLists.txt": exporting, ".gitignore": "build"})
    repository(app, {"CMakeLists.txt": start + "find_package(f REQUIRED)\n", ".gitignore": "build"})
    tool(library, "cmake", "-B", "build")
    tool(app, "cmake", "-B", "build", f"-Df_DIR={library}/build")
    [reason, *_] = sweep(library)[library / "build"]["reasons"]
    assert reason == f"referenced: {app}/build/CMakeCache.txt depends on it"
    sweep(home / "code")
    assert not (library / "build").exists() and not (app / "build").exists()


def test_environment_stays_while_a_meson_build_that_stays_runs_a_command_from_it(home):
    real_tool("ninja")
    target = "custom_target('g', output: 'g', command: [find_program('.venv/bin/make-g')])"
    files = {"meson.build": f"project('p')\n{target}\n", "requirements.txt": "", ".gitignore": "build\n.venv"}
    project = repository(home / "code/app", files)
    environment = write(project / ".venv", {"pyvenv.cfg": "home = /usr/bin\n", "bin/make-g": "#!/bin/sh\n"})
    (environment / "bin/make-g").chmod(0o755)
    tool(project, "meson", "setup", "build")
    [reason, *_] = sweep(environment, "--allow-review")[environment]["reasons"]
    assert reason == f"referenced: {project}/build/meson-info/intro-targets.json depends on it"
    sweep(project, "--allow-review")
    assert not environment.exists() and not (project / "build").exists()


def test_cargos_build_dir_comes_back_in_its_place(home, cargo_on_path):
    app = Workspace(home / "code/app", CARGO_BUILD_BUILD_DIR="units")
    app.cargo()
    units = app.path / "units"
    command = scan(home)[units].rebuild
    assert command == f"CARGO_BUILD_BUILD_DIR={units} cargo build --locked"
    write(app.path, {".cargo/config.toml": '[build]\nbuild-dir = "{workspace-root}/units"\n'})
    assert sweep(units)[units]["rebuild"] == command and not units.exists()
    run("rebuild", "--yes")
    assert list(units.rglob("libleaf-*")) and (app.target / "debug/tool").exists()


def test_maven_vouches_for_the_classes_and_the_archive_that_it_lists(home):
    target = write(home / "app", {"pom.xml": "<project/>"}) / "target"
    write(target, {f"classes/{name}.class": b"\xca\xfe\xba\xbe" for name in ("A", "Replaced", "Mine")})
    write(target, dict.fromkeys(("app-1.jar", "app-released.jar"), b"PK\3\4"))
    execution = "maven-compiler-plugin/compile/default-compile"
    records = {
        f"maven-status/{execution}/createdFiles.lst": "A.class\nReplaced.class\n",
        "maven-archiver/pom.properties": "artifactId=app\ngroupId=g\nversion=1\n",
    }
    os.utime(write(target, records) / "classes/Replaced.class", (2**31 - 1,) * 2)
    assert unvouched(target) == {*records, "app-released.jar", "classes/Mine.class", "classes/Replaced.class"}


def test_clean_clone_is_not_saved_but_what_was_added_to_it_is(home):
    remote = repository(home.parent / "plug", {"lib/plug.ex": "defmodule Plug"})
    project = repository(home / "app", {"mix.exs": "", "mix.lock": "", ".gitignore": "deps"})
    git(project, "clone", "-q", "--template=", str(remote), "deps/plug")
    write(project / "deps/plug", {"priv.so": "mine", ".git/hooks/pre-commit": "mine"})
    assert unvouched(project / "deps") == {"plug/priv.so", "plug/.git/hooks/pre-commit", "plug/.git/config"}


def test_terraform_provider_is_saved_unless_the_lockfile_has_its_hash(home):
    lock = 'provider "example.org/a/b" {\n  hashes = ["h1:zxs2ELh+Orl2XsrNxF0MTk4TlV5f2iP0SSYlGf9U8Yw="]\n}\n'
    program = "example.org/a/b/1.0.0/linux_amd64/terraform-provider-b_v1.0.0"
    project = write(home / "infra", {"main.tf": "", ".terraform.lock.hcl": lock})
    providers = write(project / ".terraform/providers", {program: "provider\n"})
    assert unvouched(providers) == set()
    write(providers, {program: "patched\n"})
    assert unvouched(providers) == {program}


def test_edit_in_composers_vendor_is_saved(home):
    files = {"composer.json": "{}", "composer.lock": "{}", "vendor/composer/installed.json": "{}"}
    project = write(home / "app", files)
    later(project / "vendor/a/b/src/B.php", "<?php // mine")
    assert sweep(home)[project / "vendor"]["outcome"] == "removed"
    run("restore", "--to", home / "back")
    assert (home / f"back{project}/vendor/a/b/src/B.php").read_text() == "<?php // mine"


def test_ccache_changes_nothing_outside_the_store_that_was_shown(home, monkeypatch):
    shown, second = home / ".cache/ccache", home / "second"
    write(home, {"a.c": f'char x[] = "{os.urandom(300_000).hex()}";'})
    for store in (shown, second):
        env = os.environ | {"CCACHE_DIR": str(store)}
        subprocess.run([real_tool("ccache"), real_tool("gcc"), "-c", "a.c"], env=env, check=True)
    settings = f"cache_dir = {second}\ntemporary_dir = {home}/work\n"
    write(home, {".config/ccache/ccache.conf": settings, "work/old": 1})
    write(shown, {"ccache.conf": settings, "notes.txt": "mine"})
    monkeypatch.setenv("CCACHE_CONFIGPATH", str(home / ".config/ccache/ccache.conf"))
    others = (second, home / ".config", home / "work")
    before, words = [snapshot(one) for one in others], ("--kinds", "caches", "-i", second)

    part = max(shown.glob("?"), key=lambda one: sum(file.stat().st_size for file in one.rglob("*")))
    part.symlink_to(moved := part.rename(home / "moved"))
    kept = snapshot(moved)
    assert sweep(*words)[shown]["outcome"] == "skip"
    assert snapshot(moved) == kept
    part.unlink(), moved.rename(part)
    entry = sweep(*words)[shown]
    assert entry["outcome"] == "removed", entry["reasons"]
    assert all(file.stat().st_size < 10_000 for file in shown.rglob("*"))
    assert (shown / "ccache.conf").read_text() == settings and (shown / "notes.txt").exists()
    assert [snapshot(one) for one in others] == before
