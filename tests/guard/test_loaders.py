"""A build stays if a program or a script outside its project loads a shared library from it."""

import json
import os
import subprocess
import sys

import pytest

from fixtures import projects, worktrees
from fixtures.build import backdate, repository, write
from fixtures.toolchains import link
from tests.support.driver import entries, listing, real_tool, sweep

MAIN = "int g(void); int main(void) { return g(); }"
JOINED = """import ctypes, os
HERE = os.path.dirname(os.path.abspath(__file__))
TOP = os.path.join(HERE, "..", "code", "joined")
ctypes.CDLL(os.path.join(TOP, "target", "debug", "libg.so")).g()
"""


@pytest.fixture
def cc(home):
    compiler = real_tool("cc")
    write(home, {"g.c": "int g(void) { return 0; }", "m.c": MAIN, "tools/": ""})
    subprocess.run([compiler, "-shared", "g.c", "-o", "g.built"], check=True)
    return lambda *words: subprocess.run([compiler, "m.c", *words], check=True)


def builds(home, names, library="libg.so"):
    found = {name: projects.cargo(home / "code" / name, in_git=False) for name in names.split()}
    for target in found.values():
        write(target / "debug", {library: (home / "g.built").read_bytes()})
    return found


def reasons(found):
    return {path: one["reasons"][0] for path, one in found.items() if one["status"] != "ready"}


def test_programs_that_nothing_leads_to_still_run_after_a_sweep(home, cc):
    targets = builds(home, "runpath origin needed own user used")
    programs = {
        "runpath": home / "tools/prog",
        "origin": write(home / "code/other", {}) / "a.out",
        "needed": home / "tools/prog-1.2",
        "own": home / "code/own/prog",
        "used": targets["user"] / "debug/prog",
    }
    for name, program in programs.items():
        libraries = targets[name] / "debug"
        runpath = "${ORIGIN}/../origin/target/debug" if name == "origin" else libraries
        linked = (
            [libraries / "libg.so"]
            if name == "needed"
            else [f"-L{libraries}", "-lg", f"-Wl,-rpath,{runpath}"]
        )
        cc("-o", program, *linked)
    kept = ("runpath", "origin", "needed")
    wanted = {targets[name]: f"referenced: {programs[name]} depends on it" for name in kept}
    assert reasons(listing(home)) == {}
    assert reasons(entries("why", targets["origin"])).items() < wanted.items()
    assert reasons(entries("--apply", "--dry-run", home / "code")) == wanted
    assert reasons(sweep(home / "code")) == wanted
    assert [name for name, target in targets.items() if target.exists()] == list(kept)
    for name in kept:
        subprocess.run([programs[name]], check=True)


def test_scripts_that_put_the_path_together_still_run_after_a_sweep(home, cc):
    targets = builds(home, "joined searched book envrc comment removed cached own named")
    targets |= builds(home, "macro", "libmacro-0123456789abcdef.so")
    files = {
        "tools/load.py": JOINED,
        "tools/start.sh": "#\n" * 3000 + 'LD_LIBRARY_PATH="$SOURCE/searched/target/debug" prog\n',
        "tools/notes.py": "# ../comment/target/libg.so\nCDLL('libc.so.6')\nname = 'named'\nprint('target')\n",
        "tools/tidy.sh": "rm -f ~/code/removed/target/debug/libg.so\n",
        "tools/macro.py": JOINED.replace("joined", "macro"),
        ".cache/tool/load.py": JOINED.replace("joined", "cached"),
        "tools/a.ipynb": json.dumps(
            {"outputs": "x" * 20_000, "source": f'CDLL("{targets["book"]}/libg.so")'}
        ),
        "tools/.envrc": f"export LD_LIBRARY_PATH={targets['envrc']}/debug\n",
        "code/own/test.py": JOINED.replace("joined", "own"),
    }
    write(home, files)
    os.mkfifo(home / "tools/pipe.py")
    assert reasons(sweep(home)) == {
        targets["joined"]: f"referenced: {home}/tools/load.py depends on it",
        targets["searched"]: f"referenced: {home}/tools/start.sh depends on it",
        targets["book"]: f"referenced: {home}/tools/a.ipynb depends on it",
        targets["envrc"]: f"referenced: {home}/tools/.envrc depends on it",
    }
    assert [name for name, target in targets.items() if target.exists()] == [
        "joined",
        "searched",
        "book",
        "envrc",
    ]
    subprocess.run([sys.executable, home / "tools/load.py"], check=True)


def test_loader_is_found_by_any_name_and_beside_other_commands(home, cc):
    targets = builds(home, "dotted after assigned make linked unused")
    link(home / "short", home / "code/linked")
    libraries = {name: target / "debug" for name, target in targets.items()}
    cc("-o", home / "tools/tool.v2", f"-L{libraries['dotted']}", "-lg", f"-Wl,-rpath,{libraries['dotted']}")
    files = {
        "start.sh": f"rm -f log; LD_LIBRARY_PATH={libraries['after']} prog\n",
        "load.py": 'TOP = "~/code/assigned"\nBUILD = "target"\nCDLL(join(TOP, BUILD, "debug/libg.so"))\n',
        "short.py": 'CDLL(expanduser("~/short/target/debug/libg.so"))\n',
        "Makefile": f"run:\n\tLD_LIBRARY_PATH={libraries['make']} prog\n",
    }
    write(home / "tools", files)
    sweep(home)
    assert [name for name, target in targets.items() if not target.exists()] == ["unused"]


def test_projects_own_loader_counts_once_something_outside_leads_into_the_project(home, cc):
    targets = builds(home, "command service editable unused") | builds(home, "addon imported", "a.node")
    own = 'import ctypes, os\nctypes.CDLL(os.path.join(os.path.dirname(__file__), "target/debug/libg.so"))\n'
    for name in ("command", "service", "unused"):
        write(home / "code" / name, {"run.py": own})
    link(home / ".local/bin/command", home / "code/command/run.py")
    unit = f"[Service]\nExecStart=/usr/bin/python3 {home}/code/service/run.py\n"
    editable = {"pyvenv.cfg": "", "lib/python3.12/site-packages/a.pth": f"{home}/code/editable\n"}
    write(home, {".config/systemd/user/a.service": unit, "tools/a.js": 'require("../code/imported")'})
    write(home / ".local/share/uv/tools/editable", editable)
    link(home / "code/editable/pkg/_g.so", "../target/debug/libg.so")
    write(home / "code/addon", {"index.js": 'module.exports = require("bindings")("a")'})
    link(home / "tools/node_modules/addon", home / "code/addon")
    sources = {"command": "run.py", "service": "run.py", "editable": "pkg/_g.so", "addon": "index.js"}
    sources = {name: home / "code" / name / file for name, file in sources.items()}
    sources["imported"] = home / "tools/a.js"
    wanted = {targets[name]: f"referenced: {source} depends on it" for name, source in sources.items()}
    assert reasons(sweep(home / "code")) == wanted
    assert [name for name, target in targets.items() if not target.exists()] == ["unused"]


def test_worktree_whose_build_a_program_loads_stays(home, cc):
    main = repository(home / "app", {"Cargo.toml": '[package]\nname = "app"\n', ".gitignore": "/target\n"})
    used, free = worktrees.added(main, "used"), worktrees.added(main, "free")
    for top in (used, free):
        write(
            top / "target", {"CACHEDIR.TAG": projects.TAG, "debug/libg.so": (home / "g.built").read_bytes()}
        )
    cc("-o", "tools/prog", used / "target/debug/libg.so")
    backdate(home)
    sweep("--kinds", "worktrees", home)
    assert not free.exists()
    subprocess.run([home / "tools/prog"], check=True)
