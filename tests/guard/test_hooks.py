"""A hook that Git runs keeps the install in which its commands are found, until the user overrules that."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from dua_clean.api.runs import Run
from dua_clean.model.candidate import Choice
from fixtures import projects, stores
from fixtures.build import git, repository, write
from fixtures.toolchains import link
from tests.guard.test_dependents import executable, keepers
from tests.guard.test_trails import SH
from tests.support.driver import entries, real_tool, run, scan, scope_for, sweep

HOOK = ".git/hooks/pre-commit"
SCRIPTS = {
    "test": "CI=1 lint .",
    "outer": "echo a && npm run -s inner",
    "preinner": "lint",
    "inner": "true",
    "plain": "git diff --check && npm run plain",
    "script": "node tools/a.js",
}
PRE_COMMIT = "repos:\n- repo: local\n  hooks:\n  - {{id: a, name: a, always_run: true, {}}}\n"


def project(directory, files, in_git=True):
    """Its two installs each have the command `lint`."""
    modules, environment = projects.node(directory, in_git=in_git), directory / ".venv"
    write(directory, {"package.json": json.dumps({"scripts": SCRIPTS}), "requirements.txt": ""})
    write(environment, {"pyvenv.cfg": "home = /usr/bin\n", ".gitignore": "*\n"})
    executable(modules / "left/cli.js", SH)
    link(modules / ".bin/lint", "../left/cli.js")
    executable(environment / "bin/lint", SH)
    for name, text in files.items():
        executable(directory / name, text) if text.startswith("#!") else write(directory, {name: text})
    return modules, environment


def expect(home, modules, environments, free):
    """Each case is a project's files. Only a weak sign may keep an install."""
    template, cases = repository(home / "template", {".gitignore": "node_modules\n"}), []
    for wanted, group in (([False, True], modules), ([True, False], environments), ([True, True], free)):
        for files in group:
            top = shutil.copytree(template, home / str(len(cases)))
            cases.append((files, project(top, files, in_git=False), wanted))
    found = scan(home, ignore_live=True)
    assert [files for files, its, wanted in cases if [found[one].ready for one in its] != wanted] == []
    assert all(one.ready or one.can_be_overruled for one in found.values()), keepers(found)


def hook(text, **files):
    return {HOOK: f"{SH}{text}\n", **files}


def test_commands_are_followed_to_where_they_are_found(home):
    script = {"tools/a.js": "require('fs'); require('./b')", "tools/b.js": "import x from 'left/lib'"}
    makefile = "B = .venv/bin\nall: check\n\ncheck: lint\n\techo\nlint:\n\t@$(B)/lint\nother:\n\ttrue\n"
    modules = [
        hook('npx --no -- lint --edit "$1"'),
        hook("npm test"),
        hook("if ! npm run outer; then exit 1; fi"),
        hook("pnpm lint"),
        hook("files=$(git diff --name-only | xargs -n 1 yarn -s run lint)"),
        hook('RUN="npm exec --"\n(cd /; true)\n$RUN lint'),
        hook("bash -ec 'bunx lint@1'"),
        hook("pnpm --filter a test"),
        hook('sh "$(git rev-parse --show-toplevel)/a/b.sh"') | {"a/b.sh": 'cd "$(dirname "$0")"\nnpm t\n'},
        hook("npm run script") | script,
        hook("cd tools; npm run test --prefix ..") | {"tools/package.json": "{}"},
        *map(hook, ("node --test test/*.js", "node -r left/config a.js", "bun test")),
        hook("yarn plain") | {"node_modules/.yarn-state.yml": ""},
        hook("just") | {"justfile": "check:\n    npx lint\n"},
        {HOOK: "#!/usr/bin/env node\nrequire('left')\n"},
    ]
    environments = [hook("uv run --frozen lint"), hook("poetry run lint"), hook("make", Makefile=makefile)]
    environments += [hook("make", Makefile="export PATH := $(CURDIR)/.venv/bin:$(PATH)\nall:\n\tlint\n")]
    free = [
        hook("lint"),
        hook("npx other; npm run plain; yarn plain; npm install; uv run other; uv lock"),
        hook("# npm test\necho 'run `npm test`' \"or; npx lint\" # npm test\ncat <<EOF\nnpm test\nEOF"),
        hook("npm run script") | {"tools/a.js": "require('fs'); require('./a')"},
        hook("make other", Makefile=makefile),
        hook('. .git/hooks/pre-commit\nnpm\nnpx\nsh\nnode\ncd\n"\nmake\n$('),
        {HOOK: "npm test\n"},
        {f"{HOOK}.old": SH + "npm test\n"},
        hook("npm test") | {".git/config": "[core]\nhooksPath = /dev/null\n"},
    ]
    expect(home, modules, environments, free)


def test_options_wrappers_branches_and_loops_hide_no_command(home):
    modules = [
        *map(hook, ("npm --loglevel error test", "npx --no -c 'lint .'", "node -e 'require(\"left\")'")),
        *map(hook, ("env -u GIT_DIR npm t", "ls | xargs -I F npm t", "stdbuf -oL npm t", ">/dev/null npm t")),
        *map(
            hook, ('run() { "$@"; }; run npm t', 'eval "npm t"', "find . -exec npm t \\;", "node --run test")
        ),
        *map(hook, ("bash -euo pipefail -c 'npm t'", "bash <<END\nnpm t\nEND")),
        *map(hook, ("cd /; cd -; npm t", "pushd /; popd; npm t", "for s in test plain; do npm run $s; done")),
        hook("if true; then PM=npm; else PM=other; fi; $PM t"),
        hook("make -f ci.mk all", **{"ci.mk": "all: one\none:\n\tnpm t\n"}),
        hook("D=a; D=b; cd $D; sh t", **{"a/t": "", "b/t": "npm t"}),
        hook("for d in a b; do (cd $d && sh t); done", **{"a/t": "npm t", "b/t": ""}),
        hook("make V=1", Makefile="all:\n\tnpm t\n"),
    ]
    environments = [
        hook("if true; then V=.venv; else V=venv; fi; $V/bin/lint"),
        hook("for d in .venv venv; do . $d/bin/activate; done", **{".venv/bin/activate": ""}),
    ]
    free = [hook("echo npm test; grep -v node_modules a; less notes", notes="npm test\n")]
    expect(home, modules, environments, free)


def test_filter_in_a_repositorys_own_config_keeps_what_it_runs(home):
    def config(section, line):
        return {".git/config": f"[{section}]\n{line}\n"}

    write(home, {".gitconfig": '[filter "all"]\nclean = npx lint\n'})
    modules = [config('filter "x"', "clean = npx --no lint"), config('diff "x"', "textconv = npm test")]
    environments = [config('filter "x"', "smudge = V=.venv && $V/bin/lint %f")]
    free = [config('filter "x"', "clean = git-lfs clean -- %f"), config("alias", "t = !npm test --prefix ./")]
    expect(home, modules, environments, free)


def test_build_in_which_a_hook_runs_a_command_stays(home):
    using = ("cmake --build build", "ctest -V --test-dir build", "meson test -C build", "cd build; make test")
    wanted = dict.fromkeys((*using, "ninja -C build", "make -C build test"), False)
    wanted |= dict.fromkeys(("cmake --version", "rm -rf build", "make -C src"), True)
    builds = {}
    for number, command in enumerate(wanted):
        top = repository(home / str(number), {"CMakeLists.txt": "", ".gitignore": "build", "src/a.c": ""})
        cache = f"CMAKE_CACHEFILE_DIR:INTERNAL={top}/build\nCMAKE_HOME_DIRECTORY:INTERNAL={top}\n"
        builds[command] = write(top / "build", {"CMakeCache.txt": cache})
        executable(top / HOOK, f"{SH}{command}\n")
    found = scan(home, ignore_live=True)
    assert {command: found[build].ready for command, build in builds.items()} == wanted


def test_hook_managers_keep_only_what_their_active_hooks_run(home):
    husky = {
        ".git/config": "[core]\nhooksPath = .husky/_\n",
        ".husky/_/pre-commit": SH + '. "$(dirname "$0")/h"\n',
        ".husky/_/h": 'export PATH="node_modules/.bin:$PATH"\nsh -e "$s" "$@"\n',
    }
    old_husky = hook('. "$(dirname "$0")/husky.local.sh"') | {"node_modules/.bin/husky-run": SH}
    lefthook, pre_commit = hook('lefthook run pre-commit "$@"'), hook('exec pre-commit "${ARGS[@]}"')

    def entry(fields):
        return pre_commit | {".pre-commit-config.yaml": PRE_COMMIT.format(fields)}

    modules = [
        husky | {".husky/pre-commit": "lint\n"},
        husky | {".husky/pre-commit": "npx lint-staged\n", ".lintstagedrc": '{"*.js": ["lint --fix"]}'},
        old_husky | {".huskyrc": '{"hooks": {"pre-commit": "true"}}'},
        lefthook | {"lefthook.yml": "pre-commit:\n  commands:\n    a: {run: 'npx lint {staged_files}'}\n"},
        lefthook
        | {
            "lefthook.toml": '[pre-commit.scripts."a.sh"]\nrunner = "sh"',
            ".lefthook/pre-commit/a.sh": "npm t",
        },
        entry("language: system, entry: node_modules/.bin/lint"),
        entry("language: system, entry: npm, args: [test], stages: [commit]"),
    ]
    environments = [
        entry("language: system, entry: .venv/bin/lint -q"),
        lefthook | {".lefthook.yml": "pre-commit:\n  jobs:\n  - group: {jobs: [{run: .venv/bin/lint}]}\n"},
    ]
    free = [
        husky,
        husky | {".husky/pre-commit": "git diff --check\n", ".husky/pre-push": "lint\n"},
        {".husky/pre-commit": SH + "npm test\n"},
        old_husky,
        lefthook | {"lefthook.yml": "pre-push: {jobs: [{run: npm t}]}"},
        lefthook | {"lefthook.yml": "pre-commit: {jobs: [{run: npm t, skip: true}]}"},
        lefthook | {"lefthook.yml": "pre-commit: &a {jobs: [*a, 1, []]}", "lefthook.toml": "="},
        entry("language: system, entry: .venv/bin/lint, stages: [manual]"),
        entry("language: pygrep, entry: .venv/bin/lint # system"),
        {".pre-commit-config.yaml": PRE_COMMIT.format("language: system, entry: .venv/bin/lint")},
    ]
    expect(home, modules, environments, free)


def test_environment_that_is_kept_elsewhere_stays_for_its_projects_hook(home):
    store, found = home / ".cache/pypoetry/virtualenvs", {}
    for name, command in (("used", "poetry run lint"), ("free", "poetry check")):
        top = repository(home / name, {"pyproject.toml": "", "poetry.lock": ""})
        executable(top / HOOK, f"{SH}{command}\n")
        found[name] = stores.poetry(store, top)
        executable(found[name] / "bin/lint", SH)
    rows = entries("--once", "--all")
    assert rows[found["used"]]["reasons"][0] == f"referenced: {home}/used/{HOOK} depends on it"
    assert rows[found["free"]]["status"] == "ready"
    assert entries("--once", "--all", "--ignore-idle")[found["used"]]["status"] == "ready"


def test_ignore_idle_lifts_only_a_projects_own_indirect_hook(home):
    own, _ = project(home / "own", hook("npm test"))
    named, _ = project(home / "named", hook("npm test; node_modules/.bin/lint"))
    _, foreign = project(home / "foreign", {})
    config = PRE_COMMIT.format(f"language: system, entry: {foreign}/bin/lint")
    project(home / "user", hook("pre-commit run") | {".pre-commit-config.yaml": config})
    behind = projects.node(home / "behind")
    link(own / "linked", behind / "left")
    assert entries("why", own)[own]["reasons"][0] == f"referenced: {own.parent}/{HOOK} depends on it"
    assert "--ignore-idle" in run("--once", home).stdout
    sweep(home)
    assert own.exists() and behind.exists()
    sweep("--ignore-idle", home)
    assert [path.exists() for path in (own, behind, named, foreign)] == [False, False, True, True]


def test_plan_that_overrules_a_hook_needs_the_flag_again(home):
    own, _ = project(home / "own", hook("npm test"))
    run("plan", "-o", "plan.json", "--ignore-idle", home)
    assert entries("apply", "plan.json", "--yes")[own]["outcome"] == "skip"
    assert entries("apply", "plan.json", "--yes", "--ignore-idle")[own]["outcome"] == "removed"


def test_one_row_that_is_overruled_passes_both_later_checks(home):
    own, other = (project(home / name, hook("npm test"))[0] for name in ("own", "other"))
    found = scan(home)
    with Run(scope_for(home)) as running:
        chosen = running.select([Choice.of(found[own].overruled()), Choice.of(found[other])])
        assert [one.ready for one in chosen] == [True, False]
        list(running.execute(running.plan(chosen[:1])))
    assert not own.exists() and other.exists()


def test_worktree_goes_with_the_install_that_the_shared_hook_finds_there(home):
    modules, _ = project(home / "main", hook("npm test"))
    git(modules.parent, "commit", "-qam", "Scripts", "--no-verify")
    git(modules.parent, "worktree", "add", "-q", "--detach", home / "other")
    executable(home / "other/node_modules/.bin/lint", SH)
    assert scan(home)[home / "other/node_modules"].can_be_overruled
    found = entries("--once", "--kinds", "worktrees", home)
    assert found[home / "other"]["status"] == "ready"


@pytest.mark.parametrize(
    ("manager", "words", "files"),
    [
        ("husky", [], {".husky/pre-commit": "lint\n"}),
        ("lefthook", ["install"], {"lefthook.yml": "pre-commit:\n  jobs:\n  - run: npx --no lint\n"}),
        ("simple-git-hooks", [], {".simple-git-hooks.json": '{"pre-commit": "npm test"}'}),
        (
            "pre-commit",
            ["install"],
            {".pre-commit-config.yaml": PRE_COMMIT.format("language: system, entry: node_modules/.bin/lint")},
        ),
    ],
)
def test_real_hook_still_runs_after_a_sweep(home, manager, words, files):
    program, *_ = map(real_tool, (manager, "node", "npm", "npx"))
    used, unused = project(home / "used", files)
    harmless = {name: re.sub(r"npm test|(npx --no )?\S*lint", "git --version", files[name]) for name in files}
    free, _ = project(home / "free", harmless)
    executable(used / "left/cli.js", f"{SH}touch {home}/ran\n")
    for top in (used.parent, free.parent):
        subprocess.run([program, *words], cwd=top, check=True, capture_output=True)
    assert "/pre-commit depends on it" in sweep("--allow-review", home)[used]["reasons"][0]
    assert not free.exists() and not unused.exists()
    for top in (used.parent, free.parent):
        git(top, "add", *files)
        git(top, "commit", "-q", "-m", "The hook runs")
    assert Path(home, "ran").exists()
