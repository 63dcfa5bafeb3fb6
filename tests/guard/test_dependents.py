"""What something that stays links to, or is set up to run, stays too."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from fixtures import projects, toolchains, worktrees
from fixtures.build import backdate, git, repository, write
from fixtures.toolchains import link
from tests.support.driver import at_the_prompt, configure, entries, listing, real_tool, run, scan, sweep

pytestmark = pytest.mark.usefixtures("inline")

KIND = ("--kinds", "worktrees")
SITE = ".venv/lib/python3.11/site-packages"


def executable(path, text):
    write(path.parent, {path.name: text})
    path.chmod(0o755)
    return path


def keepers(found):
    """By path, the first reason of all that stays."""
    return {path: one.reasons[0].text for path, one in found.items() if not one.ready}


def test_links_from_what_stays_keep_their_targets_and_are_named(home):
    code = home / "code"
    targets = {name: projects.node(code / name) for name in ("a", "b", "c", "d", "e", "f", "free")}
    kept = projects.node(code / "kept")
    configure(f'protect = ["{kept.parent}"]')
    git(code / "e", "worktree", "add", "-q", ".agents/one")
    links = {
        "a": link(home / "Desktop/tool", targets["a"] / "right/index.js"),
        "b": link(home / ".hidden/deep/down/lib", "../../../code/b/node_modules/left"),
        "c": link(kept / "@me/c", targets["c"].parent),  # a package needs what is installed for it
        "d": link(code / "free/vendored", link(home / ".Trash/hop", targets["d"])),
        "e": link(code / "e/.agents/one/node_modules", targets["e"]),
        "f": link(home / "scripts/f", executable(code / "f/cli.js", "#!/usr/bin/env node\n")),
    }
    said = keepers(scan(home))
    said.pop(kept, None)
    assert said == {targets[name]: f"{source} leads to it" for name, source in links.items()}


def test_own_links_shortcuts_and_links_from_dead_places_keep_nothing(home):
    web, target = projects.node(home / "code/web"), projects.cargo(home / "code/web/native", in_git=False)
    write(web.parent, {".git/info/exclude": "target\n"})
    link(web.parent / "tool", "node_modules/right/index.js")
    link(web.parent / "src/types", "../node_modules/left")
    link(web.parent / "app", "native/target/debug/app")
    link(web / ".bin/right", "../right/index.js")
    link(home / "web", web.parent)
    link(home / "notes.js", web.parent / "index.js")
    link(home / "broken", web / "nothing")
    link(home / "output", "/dev/stdout")
    for place in (".local/share/Trash/files/x", ".local/state/dua-clean/quarantine/1/1", ".Trash/x"):
        link(home / place / "modules", web)
    found = scan(home)
    assert keepers(found) == {} and {web, target} <= found.keys()


def test_linked_package_keeps_the_build_that_its_manifest_names(home):
    library, user = projects.node(home / "library").parent, projects.node(home / "user")
    files = {"package.json": '{"main": "dist/index.js"}', "tsconfig.json": '{"outDir": "./dist"}'}
    write(
        library,
        files | {"dist/index.js": 10, "coverage/lcov.info": 10, ".git/info/exclude": "dist\ncoverage"},
    )
    link(user / "library", library)
    configure(f'protect = ["{user.parent}"]')
    found = scan(home)
    assert [found[library / name].ready for name in ("dist", "node_modules", "coverage")] == [
        False,
        False,
        True,
    ]


def test_link_in_what_goes_with_the_same_sweep_keeps_nothing_but_a_ring_stays(home):
    a, b, c, x, y = (projects.node(home / name) for name in "abcxy")
    for holder, target in ((c, b), (b, a), (x, y), (y, x)):  # each goes after one that sorts later
        link(holder / "linked", target / "left")
    assert {path: one["outcome"] for path, one in sweep(home).items()} == {
        **dict.fromkeys((a, b, c), "removed"),
        **dict.fromkeys((x, y), "skip"),
    }


def test_last_check_sees_that_a_link_which_was_to_go_is_still_there(home, child):
    target, holder, other = (projects.node(home / name) for name in "abc")
    source = link(holder / "linked", target / "left")
    with at_the_prompt(home) as answer:
        child(cwd=holder.parent)
        _, found = answer()
    assert [found[path]["outcome"] for path in (target, holder, other)] == ["skip", "skip", "removed"]
    assert f"linked: {source} leads to it" in found[target]["reasons"]


def test_why_and_a_plan_see_a_link_from_elsewhere_in_home(home, web):
    run("plan", "-o", "plan.json", web.parent)
    source = link(home / "elsewhere/lib", web / "left")
    said = entries("why", web)[web]["reasons"]
    assert said[0] == f"linked: {source} leads to it" and not any(one.startswith("commands") for one in said)
    assert entries("apply", "plan.json", "--yes")[web]["outcome"] == "skip"


def test_why_has_one_line_on_commands(web):
    assert run("why", web).stdout.count("commands:") == 1


def test_links_keep_toolchains_and_caches_but_a_managers_own_do_not(home):
    write(home, {"code/app/.tool-versions": "java 21.0.1\n", ".cache/pip/http-v2/a/b": 5000})
    old, older, _ = (toolchains.install(home, "mise", "java", one) for one in ("17.0.1", "11.0.1", "21.0.1"))
    link(old.parent / "17", "./17.0.1")
    sources = [link(home / "code/app/jdk", older), link(home / "code/app/b", home / ".cache/pip/http-v2/a/b")]
    found = listing("--all")
    assert found[old]["status"] == "ready"
    assert [found[path]["reasons"][0] for path in (older, home / ".cache/pip")] == [
        f"linked: {source} leads to it" for source in sources
    ]


def test_hooks_filters_and_scripts_keep_what_they_run(home):
    names = ("hook", "moved", "relative", "filter", "script", "variable", "argument", "free")
    environments = {name: projects.python(home / name) for name in names}
    python = {name: f"{path}/bin/python" for name, path in environments.items()}
    repository = environments["free"].parent
    git(home / "moved", "config", "core.hooksPath", ".githooks")
    git(repository, "config", "filter.strip.clean", f'"{python["filter"]}" -m strip')
    git(repository, "config", "remote.a.url", str(environments["free"]))
    sources = {
        "hook": executable(
            repository / ".git/hooks/pre-push", f"#!/bin/bash\nPY={python['hook']}\n" + "#\n" * 5000
        ),
        "moved": executable(home / "moved/.githooks/pre-commit", f"#!{python['moved']}\n"),
        "relative": executable(home / "relative/.git/hooks/pre-commit", "#!/bin/sh\n.venv/bin/ruff check\n"),
        "filter": repository / ".git/config",
        "script": executable(home / ".agent/skills/a/scripts/run", f"#!{python['script']}\n"),
        "variable": executable(
            home / ".config/bar/clock.sh", '#!/bin/sh\nV=~/variable/.venv\n"$V/bin/python" x\n'
        ),
        "argument": executable(
            home / ".local/share/a/b/go", f"#!/bin/sh\nif python3 {python['argument']}; then :; fi"
        ),
    }
    free = f"#!{python['free']}\n"
    executable(repository / ".git/hooks/update.sample", free)
    executable(
        repository / ".git/hooks/post-merge", '#!/bin/sh\nexport PATH=".venv/bin:$PATH"\nlint >/dev/stderr\n'
    )
    executable(home / ".cache/tool/run", free)
    executable(home / ".agent/tidy.sh", "#!/bin/sh\nOLD=~/free/.venv\nrm -rf $OLD ~/free/.venv\n")
    write(home, {"free/.git/hooks/pre-rebase": free, ".agent/old.py": free})
    said = keepers(scan(home))
    assert said == {environments[name]: f"{source} depends on it" for name, source in sources.items()}


def test_program_that_was_copied_out_of_a_build_keeps_its_libraries(home):
    compiler = real_tool("cc")
    used, free = projects.cargo(home / "my lib"), projects.cargo(home / "free")
    write(home, {"main.c": "int main(void) { return 0; }", "bin/": ""})
    subprocess.run([compiler, "main.c", "-o", "bin/app", f"-Wl,-rpath,/nowhere:{used}/debug"], check=True)
    write(home / "bin", {"cut-short": (home / "bin/app").read_bytes()[:300]})
    found = scan(home)
    assert keepers(found) == {used: f"the command {home}/bin/app starts from it"} and free in found


def test_kernel_keeps_its_environment(home):
    used, free = projects.python(home / "used"), projects.python(home / "free")
    kernel = {"argv": [f"{used}/bin/python", "-m", "ipykernel_launcher", "-f", "{connection_file}"]}
    write(home, {".local/share/jupyter/kernels/used/kernel.json": json.dumps(kernel)})
    write(free, {"share/jupyter/kernels/python3/kernel.json": json.dumps({"argv": [f"{free}/bin/python"]})})
    assert keepers(scan(home)) == {
        used: f"{home}/.local/share/jupyter/kernels/used/kernel.json depends on it"
    }


def environment_with(program, project):
    """A real virtualenv that loads the packages which were installed with this program."""
    with open(real_tool(program)) as script:
        python = script.readline().removeprefix("#!").strip()
    os.unlink(f"{os.environ['TMPDIR']}/bin/{program}")
    environment = projects.python(project)
    subprocess.run([python, "-m", "venv", "--without-pip", environment], check=True)
    asked = ["-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
    outer, own = (subprocess.check_output([one, *asked]) for one in (python, environment / "bin/python"))
    write(Path(os.fsdecode(own.strip())), {"outer.pth": outer})
    return environment


def test_real_pre_commit_hook_still_runs_after_a_sweep(home):
    used, free = environment_with("pre-commit", home / "used"), projects.python(home / "free")
    write(used.parent, {".pre-commit-config.yaml": "repos: []\n"})
    subprocess.run([used / "bin/python", "-m", "pre_commit", "install"], cwd=used.parent, check=True)
    found = sweep("--allow-review", home)
    assert found[used]["reasons"][0] == f"referenced: {used.parent}/.git/hooks/pre-commit depends on it"
    assert not free.exists()
    git(used.parent, "commit", "-q", "--allow-empty", "-m", "The hook runs")


def test_real_kernel_stays(home):
    used, free = environment_with("jupyter-kernelspec", home / "used"), projects.python(home / "free")
    subprocess.run([used / "bin/python", "-m", "ipykernel", "install", "--user", "--name=used"], check=True)
    found = sweep("--allow-review", home)
    assert found[used]["reasons"][0].endswith("/kernels/used/kernel.json depends on it")
    assert used.exists() and not free.exists()


def test_main_checkout_keeps_the_worktrees_that_it_loads_from_or_links_to(home):
    main = worktrees.cloned(home / "code/app", home.parent / "origin.git")
    tops = {name: worktrees.added(main, name) for name in ("path", "finder", "link", "hook", "free")}
    write(main, {".git/info/exclude": ".venv\n.hooks\n", ".venv/pyvenv.cfg": "home = /usr/bin\n"})
    write(
        main / SITE,
        {"a.pth": f"{tops['path']}/src\n", "__editable___b_finder.py": f"M = dict(b='{tops['finder']}/src')"},
    )
    write(tops["free"], {".venv/pyvenv.cfg": "home = /usr/bin\n", f"{SITE}/own.pth": f"{tops['free']}/src\n"})
    link(main / "node_modules/stream", write(tops["link"] / "node_modules/stream", {"index.js": 10}))
    executable(main / ".git/hooks/pre-commit", f"#!/bin/sh\nexec {tops['hook']}/node_modules/.bin/lint\n")
    link(home / ".local/state/mise/trusted-configs/free", tops["free"])
    backdate(home)
    found = listing(*KIND, home)
    assert {
        name: found[top]["reasons"][0] for name, top in tops.items() if found[top]["status"] != "ready"
    } == {
        "path": f"referenced: {main}/{SITE}/a.pth depends on it",
        "finder": f"referenced: {main}/{SITE}/__editable___b_finder.py depends on it",
        "link": f"linked: {main}/node_modules/stream leads to it",
        "hook": f"referenced: {main}/.git/hooks/pre-commit depends on it",
    }


def test_real_editable_install_of_a_worktree_still_imports_after_a_sweep(home):
    uv = real_tool("uv")
    backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    files = {
        "pyproject.toml": f'[project]\nname = "app"\nversion = "1"\n{backend}',
        "src/app/__init__.py": "",
    }
    main = repository(home / "app", files)
    used, free = worktrees.added(main, "used"), worktrees.added(main, "free")
    for words in (["venv", "--python", sys.executable], ["pip", "install", "-e", used]):
        subprocess.run([uv, "--offline", "--quiet", *words], cwd=main, check=True)
    backdate(home)
    found = sweep(*KIND, home)
    assert f"{main}/.venv/" in found[used]["reasons"][0] and not free.exists()
    subprocess.run([main / ".venv/bin/python", "-c", "import app"], check=True)


@pytest.mark.parametrize("name", [".pnp.js", ".pnp.cjs"])
def test_plug_and_play_project_keeps_what_it_loads_from(home, name):
    used, free = projects.node(home / "used"), projects.node(home / "free")
    write(home / "app", {name: '["a", {"packageLocation": "../used/node_modules/left/"}], "./", "/"'})
    found = scan(home)
    assert keepers(found) == {used: f"{home}/app/{name} depends on it"} and free in found


def test_build_that_git_does_not_ignore_is_told_how_to_be_offered(home):
    build = home / "lib/build [old]"
    cache = projects.CMAKE_CACHE.format(directory=build, project=build.parent)
    write(build.parent, {"CMakeLists.txt": "", f"{build.name}/CMakeCache.txt": cache})
    git(build.parent, "init", "-q")
    reason = scan(home)[build].reasons[0]
    assert reason.code == "not-ignored"
    write(build.parent, {".gitignore": reason.text.partition("add ")[2].partition(" to .gitignore")[0]})
    assert scan(home)[build].ready
