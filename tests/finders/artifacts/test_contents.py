"""What is inside a directory, or beside it, that its name does not tell."""

import json
import os

import pytest

from fixtures import projects
from fixtures.build import backdate, git, repository, write
from tests.support.driver import codes, entries, judged, listing, run, scan, snapshot, sweep, verdicts

pytestmark = pytest.mark.usefixtures("inline")

NODE = {"package.json": "{}", "package-lock.json": "{}"}
UNITY = {"ProjectSettings/ProjectVersion.txt": "", "Library/ArtifactDB": 1}


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.parametrize(
    ("directory", "inside", "beside", "verdict"),
    [
        ("build", "build.gradle", {"settings.gradle": ""}, "refused"),
        ("target", "mod.rs", {"Cargo.toml": ""}, "refused"),
        ("node_modules", "fork/.hg/store/a", NODE, "refused"),
        ("node_modules", "fork/.jj/repo/a", NODE, "refused"),
        ("node_modules", "fork/.svn/wc.db", NODE, "refused"),
        (".dart_tool", "sqflite_common_ffi/databases/app.db", {"pubspec.yaml": ""}, "review"),
        ("bin", "Debug/net8.0/app.mdf", {"App.csproj": "", "bin/Debug/net8.0/App.dll": 1}, "review"),
        (
            "_build",
            "prod/rel/app/Mnesia.app@host/schema.DAT",
            {"mix.exs": "", "_build/prod/lib/": ""},
            "review",
        ),
        ("build", "ios/archive/Runner.xcarchive/Info.plist", {"pubspec.yaml": ""}, "review"),
        ("Library", "Collab/a.cs", UNITY, "refused"),
    ],
)
def test_source_data_and_other_version_control_stay(home, directory, inside, beside, verdict, in_git):
    if in_git:
        repository(home / "app", {**beside, ".gitignore": f"/{directory}/"})
    write(home / "app", {**beside, f"{directory}/{inside}": "mine"})
    assert verdicts(home) == {home / "app" / directory: verdict}
    before = snapshot(home / "app")
    sweep(home)
    assert snapshot(home / "app") == before


def test_tag_alone_is_for_review(home):
    repository(home / "app", {".gitignore": "data/"})
    data = write(home / "app/data", {"CACHEDIR.TAG": projects.TAG, "raw/measurements.csv": "1,2"})
    assert verdicts(home) == {data: "review"}


def test_common_name_with_no_sign_inside_needs_git_to_vouch(home):
    files = {"pom.xml": "", "target/things.txt": "mine"}
    write(home / "a", files), repository(home / "b", files | {".gitignore": "target/"})
    assert verdicts(home) == {home / "a/target": "review", home / "b/target": "ready"}


def test_empty_directory_that_git_does_not_ignore_is_refused(home):
    modules = write(repository(home / "app", NODE) / "node_modules", {})
    assert verdicts(home) == {modules: "refused"}


def test_precious_mark_in_gitignore_keeps_it(home):
    modules = projects.node(home / "app")
    write(home / "app", {".gitignore": "node_modules/\n$node_modules/\n"})
    assert codes(sweep(home)[modules])[0] == "precious" and modules.exists()


def test_conda_environment_is_for_review_even_by_name(home):
    repository(home / "app", {".gitignore": "env/"})
    environment = write(home / "app/env", {"conda-meta/history": "", "bin/python": 1})
    assert verdicts(home) == verdicts("--names", "env", home) == {environment: "review"}


def test_dir_inside_an_artifact_says_why_nothing_is_offered(home):
    inner = write(home / "app/.tox/py311", {"lib/__pycache__/a.pyc": 1})
    assert f"inside {home}/app/.tox" in run("--once", inner).stdout


def test_ignore_from_is_relative_to_the_outer_of_two_dirs(home):
    outer, inner = projects.node(home / "root", in_git=False), projects.node(home / "root/project")
    write(home, {"lines": "/node_modules/\n"})
    assert list(listing("--ignore-from", "lines", outer.parent, inner.parent)) == [inner]


def test_terragrunt_cache_with_an_unchanged_clone_is_ready(home):
    module = repository(home.parent / "module", {"main.tf": ""})
    project = repository(home / "infra", {"terragrunt.hcl": "x", ".gitignore": ".terragrunt-cache"})
    git(project, "clone", "-q", str(module), clone := ".terragrunt-cache/Ab1/Cd2")
    write(project / clone, {"terragrunt.hcl": "x", ".terraform/providers/p": 100})
    assert verdicts(home) == {project / ".terragrunt-cache": "ready"}
    write(project / clone, {"main.tf": "mine"})
    assert verdicts(home) == {project / ".terragrunt-cache": "refused"}


def test_cache_and_its_index_go_together_or_not_at_all(home):
    project = repository(home / "app", NODE | {".gitignore": ".nx"})
    cache, index = (
        write(project / ".nx/cache", {"a": 500_000}),
        write(project / ".nx/workspace-data", {"b": 1}),
    )
    write(home, {"plan.json": json.dumps({"version": 1, "entries": [{"path": str(cache)}]})})
    assert codes(entries("apply", "plan.json", "--yes")[cache])[0] == "unit"
    sweep("-i", index, home)
    assert cache.exists() and index.exists()
    sweep("--min-size", "100K", home)
    assert not cache.exists() and not index.exists()


@pytest.fixture(params=["pnpm", "npm"])
def workspace(home, request):
    """Its `node_modules` directories, the root's first."""
    members = ("apps/site", "packages/ui", "packages/core")
    listed = {"pnpm-workspace.yaml": "packages:\n  - 'apps/*'\n  - packages/** # all\n", "pnpm-lock.yaml": ""}
    if request.param == "npm":
        listed = {"package.json": '{"workspaces": ["{apps,packages}/*"]}', "package-lock.json": "{}"}
    manifests = {f"{member}/package.json": "{}" for member in (".", *members)}
    top = repository(home / "mono", {**manifests, **listed, ".gitignore": "node_modules"})
    installs = [write(top / member / "node_modules", {"left/index.js": 100}) for member in (".", *members)]
    backdate(top, 60)
    return installs


def test_workspace_has_one_age(home, workspace):
    os.utime(recent := home / "mono/apps/site/package.json")
    assert sweep("--older-than", "30d", home) == {}
    backdate(recent, 60)
    assert set(sweep("--older-than", "30d", "--top", "1", home)) == set(workspace)
    assert not any(install.exists() for install in workspace)


def test_workspace_has_one_liveness_and_one_doubt(home, workspace, child):
    write(workspace[1], {"pg/PG_VERSION": "16"})
    assert set(verdicts(home).values()) == {"review"}
    child(cwd=workspace[2].parent)
    assert verdicts(home) == dict.fromkeys(workspace, "skip")


def test_candidates_of_one_repository_are_a_group_at_any_depth(home):
    top = repository(home / "app", {".gitignore": "__pycache__"})
    write(top, {"a/b/__pycache__/a.pyc": 1, "c/d/e/__pycache__/a.pyc": 1})
    assert [entry["group"] for entry in listing(home).values()] == [str(top)] * 2


@pytest.mark.parametrize("place", ["AppData/Local/App", "win/Users/me/AppData/Local/App"])
def test_applications_virtualenv_seen_from_wsl_is_installed_software(home, place):
    environment = projects.python(home / place, in_git=False)
    assert listing(home) == {} and codes(entries("why", environment)[environment]) == ["installed"]


@pytest.mark.parametrize("place", ["Dropbox/app", "Library/CloudStorage/OneDrive-Work/app"])
def test_project_in_a_synced_folder_is_for_review_unless_dir_is_there(home, place):
    target = projects.cargo(home / place)
    verdict, said = judged(target)
    assert verdict == "review" and "synced" in said
    assert verdicts(target.parent) == {target: "ready"} and "synced" in run("--once", target.parent).stdout


def test_build_of_an_editable_meson_python_install_is_for_review(home):
    project = repository(home / "p", {"meson.build": "", ".gitignore": "build\n"})
    build = write(project / "build/cp311", {"meson-private/a": 1, "meson-python-native-file.ini": ""})
    assert scan(home)[build].verdict == "review"
