"""What counts as an artifact, and what only looks like one."""

import pytest

from dua_clean.scan.artifacts.rules import NEVER_BY_DEFAULT
from dua_clean.tools import catalog
from fixtures import projects, reference
from fixtures.build import git, repository, write
from fixtures.projects import EXAMPLES, TAG
from tests.support.driver import (
    configure,
    judged,
    listing,
    run,
    scan,
    snapshot,
    sweep,
    unprivileged,
    verdicts,
    without,
)

pytestmark = pytest.mark.usefixtures("inline")

RULES = [rule for rule in catalog.RULES if rule.directories]


def example(project, name, markers=True):
    directory, files = EXAMPLES[name]
    only = next(rule.only for rule in RULES if rule.name == name)
    write(project, {f"{directory}/{'' if only else 'x.pyc'}": 10})
    for file, _, text in (file.partition("=") for file in files if markers):
        write(
            project,
            {file: text.replace("{project}", str(project)).replace("{directory}", f"{project}/{directory}")},
        )
    return project / directory


def test_every_rule_has_an_example():
    assert set(EXAMPLES) == {rule.name for rule in RULES}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_rule_offers_its_directory_with_a_rebuild_command(home, rule):
    directory = example(home / "p", rule.name)
    [candidate] = scan(home).values()
    verdict = "review" if rule.survivors else "ready"
    assert (candidate.path, candidate.find.rule, candidate.verdict) == (str(directory), rule.name, verdict)
    assert candidate.find.rebuild


def test_a_sweep_takes_every_example_and_leaves_every_look_alike(home):
    real = [example(home / f"w/real/for-{rule.name}", rule.name) for rule in RULES]
    real = [path for path, rule in zip(real, RULES, strict=True) if not rule.survivors]
    for rule in RULES:
        tracked = home / f"w/tracked/for-{rule.name}"
        example(tracked, rule.name)
        if EXAMPLES[rule.name][1]:
            example(home / f"w/unmarked/for-{rule.name}", rule.name, markers=False)
        write(home / f"w/file/for-{rule.name}", {EXAMPLES[rule.name][0]: "a file"})
    repository(home / "w/tracked", {})
    before = snapshot(home / "w")
    assert {path for path, entry in sweep(home).items() if entry["outcome"] == "removed"} == set(real)
    assert snapshot(home / "w") == without(before, *real)


@pytest.mark.parametrize(
    "files",
    [
        {"target/holiday.jpg": 1},
        {"Cargo.toml/": "", "target/x": 1},
        {"cargo.toml": "", "target/x": 1},
        {"go.mod": "", "vendor/modules.txt": ""},
        {"App.csproj": "", "bin/Debug/a.dll": 1, "bin/deploy.sh": 1},
        {"App.csproj": "", "obj/teapot.obj": 1},
        {"env/production.env": "SECRET=1"},
        {"Package.swift": "", ".swiftpm/config": ""},
        {"Gemfile.lock": "", ".bundle/config": ""},
        {"Game.uproject": "", "Saved/x": 1, "Build/x": 1},
        {"ProjectSettings/ProjectVersion.txt": "", "Temp/recovery": 1},
        {"project.godot": "", ".godot/export_credentials.cfg": ""},
        {"cache/CACHEDIR.TAG": TAG},
    ],
    ids=lambda files: "+".join(files),
)
def test_look_alike_is_not_even_listed(home, files):
    write(home / "p", files)
    assert scan(home) == {}


@pytest.mark.parametrize(
    ("files", "directory", "named"),
    [
        ({"Cargo.toml": "", "target/deploy/x-keypair.json": "[]"}, "target", "x-keypair.json"),
        ({"__pycache__/a.pyc": 1, "__pycache__/notes.py": 1}, "__pycache__", "notes.py"),
        ({".terragrunt-cache/a/b/terraform.tfstate": 1}, ".terragrunt-cache", "terraform.tfstate"),
        ({"build/CMakeCache.txt": "", "build/CMakeLists.txt": ""}, "build", "CMakeLists.txt"),
    ],
)
def test_precious_file_refuses_its_directory_by_name(home, files, directory, named):
    repository(home / "p", {".gitignore": directory, **files})
    candidate = scan(home)[home / "p" / directory]
    assert candidate.verdict == "refused"
    assert named in candidate.reasons[0].text


def test_packages_may_ship_keys_and_databases(home):
    modules = write(projects.node(home / "p"), {"t/key.pem": 1, "t/.env": 1, "t/db.sqlite": 1})
    assert judged(modules)[0] == "ready"


def test_ignored_is_not_rebuildable(home):
    names = ["data", *NEVER_BY_DEFAULT]
    repository(home / "p", {".gitignore": "\n".join(names), "package.json": "{}", "data/db.sqlite": 1})
    write(home / "p", {f"{name}/CACHEDIR.TAG": TAG for name in NEVER_BY_DEFAULT})
    assert scan(home) == {}


def test_tag_counts_only_when_signed_and_ignored(home):
    repository(home / "p", {".gitignore": "good\nforged\n"})
    write(
        home / "p",
        {"good/CACHEDIR.TAG": TAG, "forged/CACHEDIR.TAG": "Signature: 0", "open/CACHEDIR.TAG": TAG},
    )
    assert verdicts(home) == {home / "p/good": "review", home / "p/open": "refused"}


def test_dependencies_need_a_manifest_and_outside_git_a_lockfile(home):
    write(home / "unlocked", {"package.json": "{}", "node_modules/a": 1})
    repository(home / "vouched", {".gitignore": "node_modules", "package.json": "{}", "node_modules/a": 1})
    repository(
        home / "bare", {".gitignore": "node_modules\n.venv", "node_modules/a": 1, ".venv/pyvenv.cfg": ""}
    )
    assert verdicts(home) == {
        home / "unlocked/node_modules": "review",
        home / "vouched/node_modules": "ready",
        home / "bare/node_modules": "review",
        home / "bare/.venv": "review",
    }


@pytest.mark.parametrize(
    "own_work",
    [
        *("train.py", "Main.java", "notes.txt", "LICENSE_check.py"),
        *(".env", ".env.local", ".secrets.toml", "src/model.bin"),
    ],
)
def test_virtualenv_with_source_in_it_is_for_review(home, own_work):
    environment = write(projects.python(home / "p"), {own_work: ""})
    assert judged(environment)[0] == "review"


def test_what_tools_and_finder_leave_behind_is_no_ones_work(home):
    strays = ("pip-selfcheck.json", "src/", ".lock", ".installed", "LICENSE.txt", ".DS_Store", "a-1.0.data/")
    environment = write(projects.python(home / "p", in_git=False), dict.fromkeys(strays, ""))
    cache = write(home / "p/src/app/__pycache__", {".DS_Store": 1})
    assert judged(environment)[0] == judged(cache)[0] == "ready"


@pytest.mark.parametrize("name", [rule.name for rule in RULES if rule.recipes])
def test_lockfile_alone_is_not_enough_outside_git(home, name):
    directory = example(home / "p", name)
    (home / "p" / EXAMPLES[name][1][0]).unlink()
    assert judged(directory)[0] == "review"
    repository(home / "p", {".gitignore": directory.name})
    assert judged(directory)[0] == "ready"


def test_nothing_inside_a_recognised_directory_is_offered(home):
    modules = projects.node(home / "p")
    write(modules, {"a/node_modules/x": 1, "a/package.json": "{}", "a/__pycache__/x.pyc": 1})
    git(home / "p", "add", "-f", "node_modules/right")
    write(home / "odd-name", {"pyvenv.cfg": "", "pkg/__pycache__/x.pyc": 1})
    assert verdicts(home) == {modules: "refused", home / "odd-name": "review"}
    assert scan(modules / "a") == scan(home / "odd-name/pkg") == {}


def test_projects_of_several_kinds_below_a_script_are_all_found(home):
    write(home / "w", {"run.py": "", "pyproject.toml": ""})
    wanted = {projects.node(home / "w/both", in_git=False), projects.cargo(home / "w/both", in_git=False)}
    wanted.add(projects.cargo(home / "w/photos/target/tool"))
    assert set(scan(home / "w")) == wanted


@pytest.mark.parametrize(
    "place",
    [
        ".vscode/extensions/e",
        ".nvm",
        "Library/Application Support/e",
        "snap/e/1",
        "apps/Tool.app/Contents/Resources/e",
        "apps/Flat.app/Resources/e",
        "apps/tool/resources/app",
        "prefix/lib/node_modules/npm",
        "prefix/lib/python3.12/site-packages/e",
        "miniconda/pkgs/e",
        "old-disk/someone/.vscode/extensions/e",
        "tools/nvm/e",
    ],
)
def test_installed_software_is_never_offered(home, place, monkeypatch):
    monkeypatch.setenv("NVM_DIR", str(home / "tools/nvm"))
    write(home, {"miniconda/conda-meta/history": ""})
    modules = projects.node(home / place)
    assert scan(home) == {}
    assert "refused" in run("why", modules).stdout


def test_scanning_inside_installed_software_is_for_review(home):
    modules = projects.node(home / ".local/src/tool")
    assert judged(modules, home / ".local/src")[0] == "review"


def test_linked_worktree_under_a_dot_directory_is_a_project(home):
    projects.node(home / "p")
    git(home / "p", "worktree", "add", "-q", str(home / ".agent/worktrees/a"))
    write(home / ".agent/worktrees/a", {"node_modules/x": 1})
    assert judged(home / ".agent/worktrees/a/node_modules")[0] == "ready"


def test_names_reaches_exactly_those_directories(home):
    projects.node(home / "other")
    repository(home / "ignored", {".gitignore": "dist", "dist/a.js": 1})
    repository(home / "tracked", {"dist/a.js": 1})
    write(home / "loose", {"dist/a.js": 1})
    assert verdicts("--names", "dist", home) == {
        home / "ignored/dist": "ready",
        home / "tracked/dist": "refused",
        home / "loose/dist": "review",
    }


def test_users_own_rule_is_a_rule_like_any_other(home):
    configure('[[rules]]\nname = "hugo"\ndirectories = ["public"]\nbeside = ["hugo.*"]\nprecious = ["CNAME"]')
    write(home, {"a/hugo.toml": "", "a/public/x": 1, "b/public/x": 1, "c/hugo.yml": "", "c/public/CNAME": 1})
    assert verdicts(home) == {home / "a/public": "ready", home / "c/public": "refused"}
    assert listing(home)[home / "a/public"]["rule"] == "hugo"


def test_users_rule_adds_precious_files_to_a_built_in_one(home):
    configure('[[rules]]\nname = "k"\ndirectories = ["target"]\nbeside = ["*.toml"]\nprecious = ["*.key"]')
    assert judged(write(projects.cargo(home / "p"), {"sign.key": 1}))[0] == "refused"


def test_directory_whose_marker_cannot_be_read_holds(home):
    environment = projects.python(home / "p")
    environment.chmod(0)
    assert verdicts(home, prefix=unprivileged())[environment] == "hold"


def test_the_manual_lists_todays_rules():
    assert reference.PAGE.read_text() == reference.page(), "run: python -m fixtures.reference"
