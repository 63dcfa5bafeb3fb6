"""What a referrer names is followed: into scripts, sourced files, directories of commands and libraries."""

import json
import subprocess

from fixtures import projects, worktrees
from fixtures.build import backdate, git, repository, write
from fixtures.toolchains import link
from tests.guard.test_dependents import SITE, executable, keepers
from tests.support.driver import listing, real_tool, scan

UNITS = ".config/systemd/user"
SH = "#!/bin/sh\n"


def kept_among(home, files, python="", node="", links=()):
    """The names of the projects whose install stays. `@` in a file stands for the directory of them all."""
    installs = {name: projects.python(home / "code" / name) for name in python.split()}
    for environment in installs.values():
        write(environment, {"bin/python": "", "bin/activate": ""})
    installs |= {name: projects.node(home / "code" / name) for name in node.split()}
    for name, text in files.items():
        text = text.replace("@", f"{home}/code")
        executable(home / name, text) if text.startswith("#!") else write(home, {name: text})
    for name, target in dict(links).items():
        link(home / name, home / target)
    found = scan(home, ignore_live=True)
    return " ".join(name for name, path in installs.items() if not found[path].ready)


def test_launchers_keep_what_lies_beside_them(home):
    files = {
        "code/linked/run": SH + 'D="$(dirname "$(readlink -f "$0")")"\nexec "$D/.venv/bin/python" "$D/a.py"',
        "code/above/bin/run": SH + 'TOP=$(cd "${0%/*}/.." && pwd)\n"${TOP}"/.venv/bin/python a.py\n',
        "code/entered/run": SH + 'cd "$(dirname "$0")"\nexec .venv/bin/python a.py\n',
        "code/npm/run": SH + "cd `dirname $0`\nnpm start\n",
        "code/path/run": SH + 'PATH="$(dirname "$0")/node_modules:$PATH" tool\n',
        "jobs/start.sh": ". .venv/bin/activate\nexec python a.py\n",
        "bin/outer": SH + 'echo "$(~/jobs/inner)"\n~/bin/outer\n',
        "jobs/inner": SH + "~/code/nested/.venv/bin/python\n",
        f"{UNITS}/a.service": "[Service]\nExecStart=@/entered/run\nExecStop=@/npm/run\n",
        f"{UNITS}/b.service": "[Service]\nWorkingDirectory=@/unit\nExecStart=/bin/sh %h/jobs/start.sh\n",
        "code/tidy/run": SH + 'cd "$(dirname "$0")"\nrm -rf .venv/bin\nexec rm -r "$PWD/.venv"\n',
        "code/visit/run": SH + 'cd "$(dirname "$0")" && git pull\n"$OTHER/.venv/bin/absent"\n',
        "code/global/run": SH + "npm install -g left\n",
        "code/unnamed/run": SH + 'exec "$(dirname "$0")/.venv/bin/python"\n',
    }
    links = {f"bin/{name}": f"code/{name}/run" for name in ("linked", "tidy", "visit")}
    links["bin/above"] = "code/above/bin/run"
    files["bin/both"] = SH + "@/path/run\n@/global/run\n"
    python = "linked above entered unit nested tidy visit unnamed"
    assert kept_among(home, files, python, "npm path global", links) == (
        "linked above entered unit nested npm path"
    )


def test_start_up_files_lead_to_sourced_files_and_directories_of_commands(home):
    files = {
        ".bashrc": 'D=~/dots\n[ -f $D/a ] && . "$D/a"\nexport PATH=@/script/tools:@/module/bin:$PATH\n'
        'for f in ~/dots/{x,y}.d/*.sh; do\n  source "$f"\ndone\nfor f in ~/notes/*; do wc "$f"; done\n'
        "alias tidy='rm -rf @/removed/.venv'\nalias go='cd @/entered/tools'\n",
        "dots/a": "source $D/b\nsource ~/.bashrc\nexport UV_CACHE_DIR=@/cache/.venv/x\n",
        "dots/b": "alias t=@/sourced/.venv/bin/python\n",
        "dots/y.d/1.sh": "alias u=@/looped/.venv/bin/python\n",
        "notes/a": "@/noted/.venv/bin/python\n",
        "code/script/tools/a": "#!@/script/.venv/bin/python\n",
        "code/entered/tools/a": "#!@/entered/.venv/bin/python\n",
        "code/module/bin/a": "#!/usr/bin/env node\n",
    }
    python = "sourced looped script noted removed entered cache"
    assert kept_among(home, files, python, "module free") == "sourced looped script module"


def test_module_paths_stubs_and_more_referrers(home):
    servers = {
        "a": {"command": "npx", "args": ["-y", "@/npx"]},
        "b": {"command": "node", "args": ["@/node"]},
        "c": {"command": "npx", "args": ["-y", "server-filesystem", "@/served"]},
    }
    files = {
        "bin/a": SH + f"A=1 PYTHONPATH=@/modules/{SITE} exec python3 -m a\n",
        "bin/b": SH + "export LD_LIBRARY_PATH=/a:@/library/.venv/lib\nLOG_PATH=@/free/.venv/log\nb\n",
        "bin/c": "#!/usr/bin/env node\nrequire('@/stub/index.js')\nfs.rmSync('@/served/node_modules')\n",
        ".oh-my-zsh/custom/a.zsh": "alias a=@/zsh/.venv/bin/python\n",
        ".config/fish/functions/a.fish": "function a\n  @/fish/.venv/bin/python $argv\nend\n",
        ".local/share/applications/a.desktop": "[Desktop Entry]\nPath=@/menu\nExec=.venv/bin/python a\n",
        ".cargo/config.toml": '[build]\nrustc-wrapper = "@/cargo/.venv/bin/a"\ntarget-dir = "@/free/.venv/t"',
        ".tmux.conf": "set -g status-right '#(@/tmux/.venv/bin/python a)'\n",
        ".gitconfig": "[core]\nsshCommand = @/ssh/.venv/bin/a\n[alias]\na = !@/alias/.venv/bin/a\n",
        ".pm2/dump.pm2": json.dumps([{"pm_exec_path": "@/pm2/index.js", "OLDPWD": "@/free/.venv"}]),
        ".mcp.json": json.dumps({"mcpServers": servers}),
    }
    python, node = "modules library zsh fish menu cargo tmux ssh alias", "stub pm2 npx node"
    assert kept_among(home, files, f"{python} free", f"{node} served") == f"{python} {node}"


def test_hook_keeps_what_it_names_but_not_where_it_looks_for_commands_in_vain(home):
    top = '"$(git rev-parse --show-toplevel)"'
    files = {
        "code/named/.git/hooks/pre-commit": SH + f"{top}/.venv/bin/python a.py\n",
        "code/helper/.git/hooks/pre-commit": SH + "./lint.sh\n",
        "code/helper/lint.sh": SH + ". .venv/bin/activate\n",
        "code/search/.git/hooks/pre-commit": SH + f'. "$(dirname "$0")/h.sh"\ncd {top}\nnpx lint-staged\n',
        "code/search/.git/hooks/h.sh": 'export PATH="node_modules/.bin:node_modules/left:$PATH"\n',
        "code/husky/.git/config": "[core]\nhooksPath = .husky/_\n",
        "code/husky/.husky/_/pre-commit": SH + '. "$(dirname "$0")/h"\n',
        "code/husky/.husky/pre-commit": ".venv/bin/python a.py\n",
    }
    assert kept_among(home, files, "named helper husky", "search") == "named helper husky"


def test_library_of_a_library_stays(home):
    compiler = real_tool("cc")
    used, free = projects.cargo(home / "used"), projects.cargo(home / "free")
    write(home, {"g.c": "int g(void) { return 0; }", "m.c": "int g(void); int main(void) { return g(); }"})
    write(home, {"bin/": "", "lib/": ""})
    for words in (
        f"-shared g.c -o lib/libg.so -Wl,-rpath,{used}/debug",
        f"-shared g.c -o lib/libunused.so -Wl,-rpath,{free}/debug",
        f"m.c -o bin/app -Llib -lg -Wl,-rpath,{home}/lib",
    ):
        subprocess.run([compiler, *words.split()], cwd=home, check=True)
    found = scan(home)
    assert keepers(found) == {used: f"the command {home}/bin/app starts from it"} and free in found


def test_worktree_that_another_project_takes_source_from_stays(home):
    main, user = (
        worktrees.cloned(home / "app", home.parent / "origin.git"),
        repository(home / "user", {"a": ""}),
    )
    files = {
        f"{SITE}/a-1.dist-info/direct_url.json": '{"url": "file://@", "dir_info": {}}',
        "out/CMakeCache.txt": "CMAKE_HOME_DIRECTORY:INTERNAL=@\n",
        "crate/Cargo.toml": '[dependencies]\na = { path = "../../NAME" }\n',
        "pyproject.toml": '[tool.uv.sources]\na = { path = "../NAME" }\n',
        "package.json": '{"dependencies": {"a": "file:../NAME"}}',
        "go.mod": "module a\n\nreplace b => ../NAME\n",
        ".git/config": '[remote "a"]\n\turl = @\n',
    }
    tops = {file: worktrees.added(main, f"w{number}") for number, file in enumerate(files)}
    free = worktrees.added(main, "free")
    for file, top in tops.items():
        beside = top.relative_to(home)
        write(user, {file: files[file].replace("@", str(top)).replace("NAME", str(beside))})
    write(user, {".venv/pyvenv.cfg": "home = /usr/bin\n", "README": f"path = {free}\n"})
    git(main, "config", "remote.gone.url", f"{free}/absent")
    backdate(home)
    found = listing("--kinds", "worktrees", home)
    assert found[free]["status"] == "ready"
    assert [found[top]["reasons"][0] for top in tops.values()] == [
        f"referenced: {user / file} depends on it" for file in tops
    ]
