"""What a service, a config, a command or a link depends on stays, and the reason names that."""

import json
import os
import plistlib
import shutil
import subprocess

import pytest

from dua_clean.model.host import Host
from dua_clean.system import mentions
from fixtures import projects, toolchains
from fixtures.build import git, write
from fixtures.toolchains import link
from tests.support.driver import (
    at_the_prompt,
    codes,
    judged,
    listing,
    real_tool,
    run,
    scan,
    sweep,
    unprivileged,
    verdicts,
)

pytestmark = pytest.mark.usefixtures("inline")

UNIT = ".config/systemd/user/bot.service"
TOOL = "code/web/node_modules/.bin/tool"
REFERRERS = {
    UNIT: f"[Service]\nExecStart=-%h/{TOOL} --serve\n",
    f"{UNIT}.d/path.conf": '[Service]\nEnvironment="A=1" "PATH=/bin:%h/alias/web/node_modules/.bin"\n',
    ".config/systemd/user/npm.service": "[Service]\nExecStart=npm start\nWorkingDirectory=%h/code/web\n",
    "Library/LaunchAgents/bot.plist": plistlib.dumps({"ProgramArguments": [f"~/{TOOL}"]}),
    "Library/LaunchAgents/binary.plist": plistlib.dumps({"Program": f"~/{TOOL}"}, fmt=plistlib.FMT_BINARY),
    ".zshrc": f'\ufeffeval "$(~/{TOOL} init)"\r\n',
    ".bashrc": 'WEB="${HOME}/code/web"\nexport PATH="$WEB/node_modules/.bin:$PATH"\n',
    ".config/fish/conf.d/a.fish": f"set -gx EDITOR $HOME/{TOOL}\n",
    ".cursor/mcp.json": '{"mcpServers": {"a": {"args": ["${userHome}/code/web/index.js"]}}}',
    ".claude.json": json.dumps({"projects": {"/": {"mcpServers": {"a": {"command": f"~/{TOOL}"}}}}}),
    ".codex/config.toml": f'[mcp_servers.a]\ncommand = "~/{TOOL}"\n',
    ".config/Code/User/settings.json": f'{{\n// mine\n"a.path": "~/{TOOL}", /* last */\n}}',
    ".config/nvim/init.lua": f'vim.g.node_host_prog = vim.fn.expand("~/{TOOL}")\n',
    ".m2/toolchains.xml": f"<toolchains><jdkHome>\n  ${{user.home}}/{TOOL}\n</jdkHome></toolchains>",
    ".gradle/gradle.properties": f"org.gradle.java.installations.paths=/a,~/{TOOL}\n",
    ".local/bin/wrapper": f'#!/bin/sh\nexec "$HOME/{TOOL}" "$@"\n',
    ".local/bin/short": "#!/usr/bin/env bash\ncd ~/code/web\nnode_modules/.bin/tool\n",
    ".bash_aliases": "alias t='cd ~/code/web && node_modules/.bin/tool'\n",
    "code/web/.mcp.json": '{"mcpServers": {"a": {"command": "./node_modules/.bin/tool"}}}',
    "code/web/.vscode/mcp.json": '{"servers": {"a": {"command": "${workspaceFolder}/node_modules/.bin/a"}}}',
    "code/web/.cursor/mcp.json": f'{{"mcpServers": {{"a": {{"command": "~/{TOOL}"',  # cut short
}
BYSTANDERS = {
    UNIT: f"[Service]\n; ExecStart=%h/{TOOL}\n#ExecStart=%h/{TOOL}\nEnvironment=UV_CACHE_DIR=%h/{TOOL}\n",
    ".zshrc": f"# ~/{TOOL}\nls # PATH=/a:~/{TOOL}\nalias w='cd ~/code/web'\nalias n=npm\n",
    ".bashrc": f'export OUT_DIR="$HOME/{TOOL}"\nmkdir -p "$OUT_DIR"\nx --cache-dir ~/{TOOL}\n',
    ".profile": "PATH=./node_modules/.bin:~/code/web/node_modules2/.bin:~/code/web2/node_modules/.bin\n",
    ".vimrc": f'" let g:node = "~/{TOOL}"\n',
    ".claude.json": json.dumps({"history": [f"~/{TOOL}"]}),
    ".cursor/mcp.json": f'{{\n// "command": "~/{TOOL}"\n"env": {{"npm_config_cache": "~/{TOOL}"}}}}',
    ".m2/settings.xml": f"<s><!-- <a>~/{TOOL}</a> --><localRepository>~/{TOOL}</localRepository></s>",
    "notes.txt": f"~/{TOOL}\n",
    "bin/tidy": f"#!/bin/sh\n# a; ~/{TOOL}\nOLD=~/{TOOL}\n/bin/rm -f ~/{TOOL} && echo > ~/{TOOL}\n",
    "code/web/.vscode/settings.json": '{"typescript.tsdk": "${workspaceFolder}/node_modules/typescript/lib"}',
}


def first_reason(path, **settings):
    return str(scan(os.environ["HOME"], **settings)[path].reasons[0])


def executable(path, text):
    write(path.parent, {path.name: text})
    path.chmod(0o755)


@pytest.mark.parametrize("name", REFERRERS)
def test_each_referrer_keeps_what_it_names(home, web, name):
    other = projects.node(home / "code/web2", in_git=False)
    write(home, {name: REFERRERS[name]})
    found = scan(home, ignore_live=True)
    assert (found[web].status, found[other].status) == ("skip", "ready")
    assert found[web].reasons[0].code == "referenced" and str(home / name) in found[web].reasons[0].text


def test_comments_destinations_and_history_keep_nothing(home, web):
    write(home, BYSTANDERS)
    assert judged(web)[0] == "ready", first_reason(web)


@pytest.mark.parametrize(
    "line",
    [
        'run "$HOME/my app/x"',
        r"run ~/my\ app/x",
        "run ~/'my app'/x",
        r"ExecStart=%h/my\x20app/x",
        "java.home = ~/my app/x",
        'export PATH="/a:${NOPE:-$HOME}/my app/x:$PATH"',
        "sh -c \"A=1 '$HOME/my app/x' >/dev/null\"",
        "UV_CACHE_DIR=/a ccache \\\n '~/my app/x'",
        '@reboot cd "my app" && ./x',
    ],
)
def test_spellings_of_a_path_with_a_space(home, line):
    found = mentions.Mentions(Host.current(), str(home)).named(mentions.statements("rc", line.encode()))
    assert f"{home}/my app/x" in [os.path.normpath(one.path) for one in found]


def test_crontab_is_asked_through_its_program(home, web, monkeypatch):
    executable(
        home / "tools/crontab", "#!/bin/sh\necho '0 3 * * * cd code/web && node_modules/.bin/a >log'\n"
    )
    monkeypatch.setenv("PATH", f"{home}/tools:{os.environ['PATH']}")
    assert first_reason(web) == "referenced: your crontab depends on it"


@pytest.mark.parametrize("head", ["#!{}/bin/python -E\n", "#!/bin/sh\n'''exec' \"{}/bin/python\" \"$0\"\n"])
def test_first_line_of_a_command_keeps_its_virtualenv_and_the_python_behind_that(home, head):
    environment, python = projects.python(home / "p"), toolchains.install(home, "pyenv", "python", "3.9.1")
    link(environment / "bin/python", python / "bin/python")
    executable(home / "bin/tool", head.format(environment))
    found = listing("--all")
    assert f"{home}/bin/tool" in found[environment]["reasons"][0]
    assert found[environment]["status"] == found[python]["status"] == "skip"


def test_reference_that_appears_after_the_listing_counts(home, web):
    other = projects.node(home / "code/other")
    write(home, {UNIT: "[Service]\n", "code/other/.mcp.json": "{}"})
    with at_the_prompt(home) as answer:
        write(home, {UNIT: REFERRERS[UNIT], "code/other/.mcp.json": REFERRERS["code/web/.mcp.json"]})
        _, found = answer()
    assert [found[path]["outcome"] for path in (web, other)] == ["skip", "skip"]


def test_special_files_and_link_loops_hang_nothing(home, web):
    for path in (home / ".zshrc", web.parent / ".mcp.json", write(home / "bin", {}) / "tool"):
        os.mkfifo(path)
    link(home / ".bashrc", "/dev/zero")
    link(home / "bin/loop", "loop")
    write(home, {".profile": "A=/a\n" + "A=$A$A\n" * 99 + "\0'\"" * 9999, ".claude.json": "[" * 99999})
    assert judged(web)[0] == "ready"


def test_own_file_that_cannot_be_read_holds(home, web):
    (write(home, {UNIT: ""}) / UNIT).chmod(0)
    entry = listing(home, prefix=unprivileged(), expect=None)[web]
    assert (entry["status"], codes(entry)[0]) == ("hold", "references-unreadable")
    assert UNIT in entry["reasons"][0]


def test_project_in_use_keeps_what_it_links_to(home, web, child):
    library = projects.node(home / "code/library")
    git(web.parent, "worktree", "add", "-q", str(home / "feature"))
    link(home / "feature/node_modules", web)
    link(web / "@me/library", library.parent)
    process = child(cwd=write(home / "feature/src", {}))
    for path in (web, library):
        assert (said := first_reason(path)).startswith("linked:") and f"(pid {process.pid})" in said


@pytest.mark.parametrize("place", [".local/bin/tool", "bin/tool"])
def test_linked_command_keeps_its_package_under_the_path_of_cron(home, web, place):
    link(home / place, web.parent / "index.js")
    assert first_reason(web) == f"on-path: {home / place} is on PATH and leads into it"


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_real_npm_link_into_a_node_that_is_not_active(home, web, npm_path=os.environ["PATH"]):
    node = toolchains.install(home, "nvm", "node", "20.1.0")
    write(web.parent, {"package.json": '{"name": "web", "version": "1.0.0", "bin": "index.js"}'})
    env = os.environ | {"PATH": npm_path, "npm_config_prefix": str(node)}
    subprocess.run(["npm", "link", "--offline", "--no-audit"], cwd=web.parent, env=env, check=True)
    assert first_reason(web).startswith(f"linked: {node}/")


@pytest.fixture
def jdks(home):
    write(home, {"code/app/.tool-versions": "java 21.0.1\n"})
    return [toolchains.install(home, "mise", "java", version) for version in ("11.0.1", "17.0.1", "21.0.1")][
        :2
    ]


def test_jenv_link_keeps_a_jdk_but_the_managers_own_links_do_not(home, jdks):
    link(home / ".jenv/versions/11", jdks[0])
    link(jdks[1].parent / "17", "./17.0.1")
    link(jdks[1] / "bin/alias", "java")
    found = verdicts("--kinds", "toolchains")
    assert [found[jdk] for jdk in jdks] == ["skip", "ready"]


def test_toolchain_on_the_path_of_another_process(home, jdks, child):
    process = child(env={"PATH": f"/bin:{link(home / 'session', jdks[0])}/bin"})
    found = listing("--kinds", "toolchains")
    assert [found[jdk]["status"] for jdk in jdks] == ["skip", "ready"]
    assert f"(pid {process.pid}) has it on its PATH" in found[jdks[0]]["reasons"][0]


def test_with_real_mise_only_the_version_that_a_unit_names_stays(home, jdks):
    mise = real_tool("mise")
    link(home / ".local/bin/mise", mise)
    write(home, {UNIT: f"[Service]\nExecStart=%h/{jdks[0].relative_to(home)}/bin/java -jar bot.jar\n"})
    env = os.environ | {"PATH": f"{home}/.local/bin:{os.environ['PATH']}", "MISE_OFFLINE": "1"}
    found = sweep("--kinds", "toolchains", env=env)
    assert [found[jdk]["outcome"] for jdk in jdks] == ["skip", "removed"]
    left = subprocess.run([mise, "ls", "--installed", "java"], env=env, capture_output=True, text=True).stdout
    assert "11.0.1" in left and "17.0.1" not in left
    assert "bot.service" in run("why", jdks[0], expect=None).stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (UNIT, "[Service]\nEnvironment=MISE_JAVA_VERSION=11.0.1\nExecStart=java\n"),
        (UNIT, "[Service]\nExecStart=mise exec java@11 -- java\n"),
        (".bashrc", "# sdk use java 17.0.1\nexport APP_VERSION=17\nsdk use java 11.0.1\n"),
        ("bin/job", "#!/bin/bash\nsdk use java 11.0.1\n"),
        (".config/husky/init.sh", "sdk use java 11.0.1\n"),
        (".cursor/mcp.json", '{"env": {"ASDF_JAVA_VERSION": "11.0.1"}}'),
    ],
)
def test_version_that_a_referrer_selects_by_name_stays(home, jdks, name, text):
    write(home, {name: text})
    found = listing("--kinds", "toolchains")
    assert [found[jdk]["status"] for jdk in jdks] == ["skip", "ready"]
    assert name in found[jdks[0]]["reasons"][0]


def test_service_keeps_the_interpreter_of_its_script_and_the_packages_that_it_links_to(home, web):
    environment, library = projects.python(home / "p"), projects.node(home / "library")
    executable(home / "jobs/job", f"#!{environment}/bin/python\n")
    link(web / "library", library.parent)
    link(library / "web", web.parent)
    write(home, {UNIT: "[Service]\nExecStartPre=%h/jobs/job\nExecStart=node %h/code/web/index.js\n"})
    assert all(UNIT in first_reason(path) for path in (environment, web, library))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".local/share/uv/tools/t/lib/python3.11/site-packages/t.pth", "{}/src\n"),
        (
            ".virtualenvs/e/lib/python3.11/site-packages/__editable___t_finder.py",
            "MAPPING = dict(t='{}/t')\n",
        ),
        (".config/nvim", ""),
    ],
)
def test_worktree_that_an_editable_install_or_a_dotfile_leads_to_stays(home, web, name, text):
    for worktree in ("used", "unused"):
        git(web.parent, "worktree", "add", "-q", str(home / worktree))
    write(home, {name: text.format(home / "used")}) if text else link(home / name, home / "used")
    found = listing("--kinds", "worktrees")
    assert name in found[home / "used"]["reasons"][0]
    assert [found[home / worktree]["status"] for worktree in ("used", "unused")] == ["skip", "ready"]


def test_version_that_a_hook_selects_by_name_stays(home, web, jdks):
    executable(web.parent / ".git/hooks/pre-commit", "#!/bin/bash\nsdk use java 11.0.1\n")
    executable(web.parent / ".git/hooks/pre-push.sample", "#!/bin/bash\nsdk use java 17.0.1\n")
    found = listing("--kinds", "toolchains")
    assert [found[jdk]["status"] for jdk in jdks] == ["skip", "ready"]
