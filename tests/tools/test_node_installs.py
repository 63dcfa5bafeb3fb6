"""Real installs of each manager: what a sweep saves, and what a rebuild brings back."""

import json
import os
import shutil
from pathlib import Path

import pytest

from fixtures.build import backdate, git, write
from tests.support.driver import real_tool, run, sweep
from tests.tools.node_registry import commit, installed, loads, manage, tarball

pytestmark = pytest.mark.usefixtures("inline")

WANTED = {"left": "1.0.0", "other": "npm:right@1.0.0"}
WITHOUT_DEV = {
    "npm": "--omit=dev",
    "pnpm": "--prod",
    "yarn": "--production",
    "bun": "--omit=dev",
    "deno": "--prod",
}


def saved(home):
    """The files of the newest salvage."""
    run("restore", "--to", into := home.parent / "saved")
    return [Path(above, name) for above, _, names in os.walk(into) for name in names]


def edit_unseen(file, name="left"):
    """In place, at the same size, and with its old time."""
    before = file.stat()
    file.write_text(file.read_text().replace(f"{name} 1", "mine".ljust(len(name)) + " 1"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def rebuilt(project):
    said = run("rebuild", project, "--yes").stdout
    assert "differ" not in said and git(project, "status", "--porcelain") == "", said


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn", "berry", "bun", "deno"])
def test_an_edit_is_saved_and_comes_back_in_an_install_like_the_old_one(home, registry, manager):
    project, options = home / "code/app", WITHOUT_DEV.get(manager, "").split()
    more = {"devDependencies": {"checker": "1.0.0"}, "scripts": {"postinstall": "echo built > notes"}}
    modules = installed(project, manager, *options, dependencies=WANTED, **more)
    write(project, {"notes": "mine"}), commit(project)
    (modules / "left/only-in-1.0.0.js").unlink()
    (modules / "left/bulk.bin").chmod(0o755)
    had_dev = (modules / "checker").exists()
    edit_unseen(modules / "left/index.js")
    write(modules, {".cache/results/run.csv": "mine", ".vite/deps/left.js": "bundled"})

    entry = sweep("--all")[modules]
    assert not modules.exists(), entry
    names = [file.name for file in saved(home)]
    assert "run.csv" in names and "left.js" not in names
    assert ("bulk.bin" in names) == (manager in ("bun", "deno"))  # which keep no archives

    rebuilt(project)
    assert loads(project, "left", "other") == ["mine 1.0.0", "right 1.0.0"]
    assert (modules / "checker").exists() == had_dev == (manager == "berry")
    assert (modules / "left/bulk.bin").stat().st_mode & 0o100
    assert (modules / "left/only-in-1.0.0.js").exists() == (manager in ("bun", "deno"))


def test_install_scripts_run_when_there_is_no_salvage(home, registry):
    scripts = {"postinstall": "echo built > node_modules/.made"}
    modules = installed(project := home / "code/app", "npm", dependencies=WANTED, scripts=scripts)
    sweep(project, "--no-salvage")
    rebuilt(project)
    assert (modules / ".made").exists()


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn", "berry", "bun"])
def test_package_from_a_one_off_url_is_saved_whole(home, registry, manager):
    registry.pages["/ci/fork-1.0.0.tgz"] = tarball("fork", dependencies={"right": "1.0.0"})
    wanted = {"left": "1.0.0", "fork": f"{registry.url}/ci/fork-1.0.0.tgz"}
    modules = installed(project := home / "code/app", manager, dependencies=wanted)
    if manager == "npm":
        registry.pages["/ci/checker-1.0.0.tgz?token=hunter2"] = tarball("checker", main="only-in-1.0.0.js")
        manage(project, "npm", "install", "--no-save", f"{registry.url}/ci/checker-1.0.0.tgz?token=hunter2")
    if manager not in ("yarn", "berry"):  # which install nothing while one URL is dead
        registry.pages = {path: page for path, page in registry.pages.items() if "/ci/" not in path}
    shown = str(sweep("--all")) + run("rebuild").stdout + run("history", "--json").stdout
    assert not modules.exists() and "hunter2" not in shown and "checker@" not in shown
    whole = {file.parent.name for file in saved(home) if file.name == "bulk.bin"}
    assert "fork" in whole and ("left" in whole) == (manager == "bun")
    rebuilt(project)
    assert loads(project, "left", "fork") == ["left 1.0.0", "fork 1.0.0"]
    assert manager != "npm" or loads(project, "checker", "right") == ["late", "right 1.0.0"]


def test_npm_install_that_was_changed_by_hand_comes_back_as_it_was(home, registry):
    project, legacy = home / "code/app", "--legacy-peer-deps"
    wanted = {"left": "1.0.0", "plugin": "1.0.0", "@in/ner": "1.0.0", "mine": "npm:checker@1.0.0"}
    modules = installed(project, "npm", legacy, dependencies=wanted)
    write(home, {"fork.tgz": tarball("fork"), "copy/package.json": '{"name": "mine", "version": "9.0.0"}'})
    write(home, {"copy/index.js": "module.exports = 'working copy'"})
    by_hand = ("checker@1.0.0", "@in/ner@2.0.0", home / "fork.tgz", home / "copy")
    manage(project, "npm", "install", "--no-save", legacy, *by_hand)
    (home / "fork.tgz").unlink()

    sweep(project)
    whole = {file.parent.name for file in saved(home) if file.name == "bulk.bin"}
    assert "fork" in whole and whole.isdisjoint(["left", "checker"])
    rebuilt(project)
    expected = ["checker 1.0.0", "@in/ner 2.0.0", "fork 1.0.0", "working copy"]
    assert loads(project, "checker", "@in/ner", "fork", "mine") == expected
    assert not (modules / "right").exists() and not (modules / "@in/ner/only-in-1.0.0.js").exists()


@pytest.mark.parametrize("manager", ["npm", "pnpm"])
def test_install_without_a_lockfile_comes_back_in_its_old_versions(home, registry, manager):
    project, option = home / "code/app", "--no-package-lock" if manager == "npm" else "--no-lockfile"
    modules = installed(project, manager, option, dependencies={"left": "^1.0.0", "@in/ner": "2.0.0"})
    if manager == "npm":
        manage(project, "npm", "install", "--no-save", option, "checker")
    for name in ("left", "@in/ner", "checker"):
        registry.publish(name, "1.1.0")
    sweep("--all")
    assert not modules.exists()
    rebuilt(project)
    assert not list(modules.rglob("only-in-1.1.0.js"))


def test_workspace_goes_and_comes_back_as_one(home, registry):
    member = {"name": "member", "version": "1.0.0", "dependencies": {"left": "2.0.0"}}
    files = {"apps/member/package.json": json.dumps(member), "pnpm-workspace.yaml": "packages: [apps/*]\n"}
    project = write(home / "code/app", files)
    modules = installed(project, "pnpm", dependencies={"left": "1.0.0"})
    assert len(sweep(project)) == 2 and not modules.exists()
    assert "bulk.bin" not in [file.name for file in saved(home)]
    rebuilt(project)
    assert loads(project, "left") + loads(project / "apps/member", "left") == ["left 1.0.0", "left 2.0.0"]


@pytest.mark.parametrize("asked", [".", "apps/member"])
def test_edit_in_a_workspaces_member_comes_back_with_the_whole_install(home, registry, asked):
    member = {"name": "member", "version": "1.0.0", "dependencies": {"left": "2.0.0"}}
    project = write(home / "code/app", {"apps/member/package.json": json.dumps(member)})
    modules = installed(project, "npm", dependencies={"left": "1.0.0"}, workspaces=["apps/*"])
    edit_unseen(modules / "left/index.js")
    backdate(
        write(project, {"apps/member/node_modules/left/index.js": "module.exports = 'members'"}) / "apps"
    )
    assert len(sweep(project)) == 2 and not modules.exists()
    rebuilt(project / asked)
    assert loads(project, "left") + loads(project / "apps/member", "left") == ["mine 1.0.0", "members"]


def test_rebuild_spares_a_member_that_was_installed_again_by_hand(home, registry):
    member = {"name": "member", "version": "1.0.0", "dependencies": {"left": "2.0.0"}}
    project = write(home / "code/app", {"apps/member/package.json": json.dumps(member)})
    modules = installed(project, "npm", dependencies={"left": "1.0.0"}, workspaces=["apps/*"])
    sweep(project)
    again = write(project / "apps/member/node_modules", {"left/index.js": "mine"})
    assert f"{modules} is still missing: its steps could empty {again}" in run("rebuild", "--yes").stdout
    assert (again / "left/index.js").read_text() == "mine" and not modules.exists()


def test_patched_copy_in_the_place_of_pnpms_link_comes_back_whole(home, registry):
    modules = installed(project := home / "code/app", "pnpm", dependencies={"left": "1.0.0"})
    original = (modules / "left").resolve()
    (modules / "left").unlink()
    edit_unseen(shutil.copytree(original, modules / "left") / "index.js")
    names = sorted(os.listdir(modules / "left"))
    sweep(project, "--allow-review", "--mode", "delete")
    rebuilt(project)
    assert sorted(os.listdir(modules / "left")) == names and loads(project, "left") == ["mine 1.0.0"]
    assert "mine" not in (original / "index.js").read_text()


def test_link_in_a_packages_place_and_directory_in_a_files_place_come_back(home, registry):
    modules = installed(project := home / "code/app", "npm", dependencies={"left": "1.0.0", "right": "1.0.0"})
    (modules / "left").rename(project / "fork")
    (modules / "left").symlink_to("../fork")
    commit(project)
    (modules / "right/bulk.bin").unlink()
    write(modules, {"right/bulk.bin/inner/notes": "mine"})
    sweep(project, "--allow-review", "--mode", "delete")
    assert not modules.exists()
    rebuilt(project)
    assert os.readlink(modules / "left") == "../fork" and (project / "fork/bulk.bin").exists()
    assert (modules / "right/bulk.bin/inner/notes").read_text() == "mine"


def test_yarn_1_is_not_let_at_a_lockfile_of_berry(home, registry):
    first = real_tool("yarn")
    (link := Path(os.environ["TMPDIR"], "bin/yarn")).unlink()
    modules = installed(project := home / "code/app", "berry", dependencies={"left": "1.0.0"})
    sweep(project)
    link.unlink()
    link.symlink_to(first)
    assert "failed" in run("rebuild", "--yes", expect=1).stdout
    assert git(project, "status", "--porcelain") == "" and not (modules / "left").exists()


def test_shrinkwrap_is_followed_without_npm_ci(home, registry):
    modules = installed(project := home / "code/app", "npm", dependencies={"right": "^1.0.0"})
    git(project, "mv", "package-lock.json", "npm-shrinkwrap.json")
    commit(project)
    registry.publish("right", "1.1.0")
    assert sweep(project)[modules]["rebuild"] == "npm install --no-save"
    rebuilt(project)
    assert loads(project, "right") == ["right 1.0.0"]


@pytest.mark.parametrize("manager", ["npm", "pnpm", "bun"])
def test_after_a_change_of_the_lockfile_only_the_saved_files_that_still_fit_go_back(home, registry, manager):
    project = home / "code/app"
    modules = installed(project, manager, dependencies={"left": "2.0.0", "right": "1.0.0"})
    commit(project)
    newer = git(project, "rev-parse", "HEAD").strip()
    manage(project, manager, "add", "--save-exact" if manager != "bun" else "--exact", "left@1.0.0")
    commit(project)
    for file in (modules / "left/index.js", modules / "right/index.js"):
        edit_unseen(file, file.parent.name)
    sweep(project, "--allow-review", "--mode", "delete")
    git(project, "checkout", "-q", newer)

    said = run("rebuild", "--yes", expect=1).stdout
    assert "new: left@2.0.0" in said and (manager == "bun" or "left/index.js was not put over" in said)
    assert loads(project, "left", "right") == ["left 2.0.0", "mine  1.0.0"]
