"""Where pins are looked for, and the signs that a scan missed some."""

import json
import os
import shutil
from pathlib import Path

import pytest

from dua_clean.model.host import Host
from dua_clean.scan.pipeline import save
from dua_clean.scan.toolchains import baseline
from dua_clean.scan.toolchains import installed_versions as toolchains
from fixtures.build import write
from fixtures.toolchains import install, link, virtualenv
from tests.finders.toolchains.test_toolchains import said, scope, verdict, verdicts
from tests.support.driver import without_privileges

REPOSITORY = Path(__file__).parents[3]


@pytest.fixture
def python(home):
    """An unused version in a home that has a project."""
    write(home / "code/other", {".zig-version": "0.13.0\n"})
    return install(home, "pyenv", "python", "3.9.1")


@pytest.fixture
def stored(home):
    return home / ".local/state/dua-clean/pin-baseline.json"


def projects(directory, count):
    return write(directory, {f"p{number}/.ruby-version": "3.1.2" for number in range(count)})


@pytest.mark.parametrize(
    "place",
    [
        "a/b/c/d/e/f/g/h/i",
        "code/new\nline/\udcff",
        ".dotfiles/scripts",
        "code/app/plugins/mine",
        "code/app/build",
        "Library/CloudStorage/Dropbox/app",
    ],
)
def test_pin_counts_anywhere_in_home_whatever_the_depth_and_dirs(home, python, place):
    write(home / place, {".python-version": "3.9.1"})
    assert verdicts(python, roots=[home / "code/other"]) == ["skip"]


@pytest.mark.parametrize(
    "place",
    [
        "code/other/node_modules/a",
        "code/other/vendor/bundle/ruby/gems/a",
        "code/other/.git/a",
        "code/other/.venv/lib/a",
        ".asdf/plugins/ruby",
        ".pyenv/versions/3.9.1/share",
        ".vim/plugged/a",
        ".vscode/extensions/a",
        ".oh-my-zsh/custom/a",
        ".cargo/registry/src/a",
        ".cache/pre-commit/repo1",
        ".config/chromium/Default/Extensions/a",
        "code/other/.build/checkouts/a",
        "code/other/deps/a",
        "dotfiles/.vim/bundle/a",
        "miniconda/pkgs/a",
    ],
)
def test_vendored_and_plugin_directories_do_not_pin(home, python, place):
    virtualenv(home / "code/other/.venv", Path("/usr"))
    write(home, {"code/other/mix.exs": "", "miniconda/conda-meta/": ""})
    write(home / place, {".python-version": "3.9.1", "mise.toml": "[broken"})
    assert verdicts(python) == ["ready"]


@pytest.mark.parametrize(
    "files",
    [
        {"clients/vendor/app/.git/": "", "clients/vendor/app/.python-version": "3.9.1"},
        {".cache/w/.git": "gitdir: /x/.git/worktrees/w", ".cache/w/.python-version": "3.9.1"},
        {"mono/apps/vendor/.python-version": "3.9.1"},
        {"code/Pods/.git/": "", "code/Pods/api/.python-version": "3.9.1"},
        {"app/pyvenv.cfg": "home = /usr/bin", "app/service/.python-version": "3.9.1"},
    ],
)
def test_project_in_an_unlucky_place_still_pins(home, python, files):
    write(home, files)
    assert verdicts(python) == ["skip"]


@pytest.mark.parametrize(
    "place",
    [
        "code/app/.venv",
        "code/app/.tox/py39",
        "code/other/vendor/venv",
        "code/other/third_party/tool/.venv",
        "code/vendor/app/.venv",
        ".pyenv/plugins/mine/venv",
        ".local/share/pipx/venvs/black",
        ".local/share/uv/tools/ruff",
        ".local/share/virtualenvs/app-Ab12Cd34",
        ".local/share/nvim/mason/packages/pylsp/venv",
        ".cache/pypoetry/virtualenvs/app-x-py3.9",
        ".cache/pre-commit/repo1/py_env-python3",
        "Library/Caches/pypoetry/virtualenvs/app-x-py3.9",
        ".local/state/dua-clean/quarantine/batch/0/.venv",
    ],
)
def test_interpreter_known_only_from_a_virtualenv_is_kept(home, python, place):
    virtualenv(home / place, python)
    assert said(python) == f"pinned: {home}/{place}/pyvenv.cfg names it as the base interpreter"


@pytest.mark.parametrize(
    ("variable", "below"),
    [
        ("PIPX_HOME", "venvs/a"),
        ("UV_TOOL_DIR", "a"),
        ("POETRY_VIRTUALENVS_PATH", "a"),
        ("WORKON_HOME", "a"),
        ("PRE_COMMIT_HOME", "repo1/py_env"),
        ("XDG_CACHE_HOME", "pypoetry/virtualenvs/a"),
        ("XDG_STATE_HOME", "dua-clean/quarantine/a"),
    ],
)
def test_virtualenv_that_a_variable_moved_out_of_home_pins(home, python, monkeypatch, variable, below):
    virtualenv(home.parent / "disk" / below, python)
    monkeypatch.setenv(variable, str(home.parent / "disk"))
    assert verdicts(python) == ["skip"]


def test_virtualenv_that_poetrys_config_moved_pins(home, python):
    virtualenv(home.parent / "disk/a", python)
    write(home, {".config/pypoetry/config.toml": f'virtualenvs.path = "{home.parent}/disk"'})
    assert verdicts(python) == ["skip"]


def test_linked_virtualenv_made_through_a_linked_interpreter_pins(home, python):
    environment = virtualenv(home.parent / "disk/a", home / ".local")
    link(environment / "bin/python", link(home / ".local/bin/python3.9", python / "bin/python"))
    link(home / "code/other/.venv", environment)
    assert verdicts(python) == ["skip"]


def test_virtualenv_whose_home_is_a_directory_of_links_pins(home, python):
    link(home / ".local/bin/python3.9", python / "bin/python")
    write(home / "code/app/.venv", {"pyvenv.cfg": f"home = {home}/.local/bin\r\nversion_info = 3.9.1\r\n"})
    assert verdicts(python) == ["skip"]


def test_variable_that_names_the_projects_directory_hides_no_pin(home, python, monkeypatch):
    for variable in ("WORKON_HOME", "NVM_DIR", "UV_PYTHON_INSTALL_DIR"):
        monkeypatch.setenv(variable, str(home / "code"))
    write(home / "code/app", {".python-version": "3.9.1"})
    assert verdicts(python) == ["skip"]


@pytest.mark.parametrize(("place", "wanted"), [("work", "skip"), ("code/work", "skip"), ("a/b/c", "ready")])
def test_link_out_of_home_is_followed_near_the_top(home, python, place, wanted):
    outside = write(home.parent / "disk", {".python-version": "3.9.1", "sub/": ""})
    link(home / place, outside)
    link(home / "loop", ".")
    link(home / "z:", "/")
    assert verdicts(python) == [wanted]
    assert verdicts(python, roots=[outside / "sub"]) == ["skip"]


def test_dir_that_had_pins_is_read_again_unasked(home, python):
    outside = write(home.parent / "disk", {"app/.python-version": "3.9.1"})
    assert verdicts(python, roots=[outside]) == verdicts(python) == ["skip"]
    shutil.rmtree(outside)
    assert verdicts(python) == ["hold"]
    assert verdicts(python, accept_baseline=True) == verdicts(python) == ["ready"]


def test_pin_under_a_dot_directory_keeps_but_does_not_show_that_projects_were_seen(home):
    kept, other = (install(home, "rbenv", "ruby", version) for version in ("2.5.3", "2.5.0"))
    write(home, {".zsh/suggestions/.ruby-version": "2.5.3"})
    assert verdicts(kept, other) == ["skip", "review"]


def test_sweeping_build_output_does_not_trip_the_baseline(home, python):
    write(home / "code/other", {".next/standalone/package.json": '{"engines": {"node": "20"}}'})
    assert verdicts(python) == ["ready"]
    shutil.rmtree(home / "code/other/.next")
    assert verdicts(python) == ["ready"]


def test_projects_virtualenv_shows_that_projects_were_seen_and_a_tools_does_not(home):
    kept, other = (install(home, "pyenv", "python", version) for version in ("3.9.1", "3.8.1"))
    virtualenv(home / ".local/share/pipx/venvs/a", kept)
    assert verdicts(kept, other) == ["skip", "review"]
    virtualenv(home / "code/app/.venv", kept)
    assert verdicts(kept, other) == ["skip", "ready"]


def test_virtualenv_whose_home_is_a_managers_shims_pins_its_version(home, python):
    write(home, {"code/app/.venv/pyvenv.cfg": f"home = {home}/.pyenv/shims\nversion_info = 3.9.1.final.0"})
    assert verdicts(python) == ["skip"]


def test_virtualenv_from_before_pyvenv_cfg_pins(home, python):
    write(home, {"code/app/venv/lib/python2.7/orig-prefix.txt": str(python)})
    assert verdicts(python) == ["skip"]


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: link(path, "/unmounted/pin")])
def test_fifo_or_dangling_pin_file_holds_without_hanging(home, python, make):
    make(home / "code/.python-version")
    assert verdicts(python) == ["hold"]
    assert verdicts(python, skip=["code/.python-version"]) == ["ready"]


@pytest.mark.parametrize(
    "place", ["code/private", "code/private/.python-version", ".pyenv/version", "code/vendor"]
)
def test_unreadable_place_holds_until_it_is_acknowledged(home, python, stored, place):
    write(home, {"code/private/.python-version": "3.9.1" * (place != ".pyenv/version"), ".pyenv/version": ""})
    if place == "code/vendor":
        (home / "code/private").rename(home / place)

    def scan(*acknowledged):
        found = without_privileges(lambda: save(toolchains.find(scope(skip=acknowledged))))
        return f"{verdict(found.finds[0])} {found.finds[0].reasons[0]} {found.problems}"

    (home / place).chmod(0)
    try:
        held, recorded, acknowledged = scan(), stored.exists(), scan(home / place)
    finally:
        (home / place).chmod(0o700)
    assert held.startswith(f"hold unreadable: {home / place}: cannot be read")
    assert held.count(str(home / place)) == 2
    assert not recorded
    assert acknowledged.startswith("ready")


def test_landmark_with_no_pin_holds(home, python):
    assert verdicts(python, landmarks=[home / "code"]) == ["ready"]
    assert verdicts(python, landmarks=[home / "code", home / "unmounted"]) == ["hold"]
    assert verdicts(python, landmarks=[projects(home.parent / "disk", 1)]) == ["ready"]


def test_fall_in_the_pin_count_holds_until_it_is_accepted(home, python):
    projects(home / "work", 8)
    assert verdicts(python) == ["ready"]
    for number in range(3):
        shutil.rmtree(home / f"work/p{number}")
    assert verdict(toolchains.recognise([str(python)], scope())[str(python)]) == "ready"  # 6 of 9
    shutil.rmtree(home / "work/p3")
    assert verdict(toolchains.recognise([str(python)], scope())[str(python)]) == "hold"
    assert verdicts(python) == verdicts(python) == ["hold"]
    assert "from 9 to 5" in said(python)
    assert verdicts(python, accept_baseline=True) == verdicts(python) == ["ready"]


def test_other_dirs_neither_trip_nor_inflate_the_baseline(home, python, stored):
    disk, cached = projects(home.parent / "disk", 9), projects(home / ".cache/x", 9)
    for roots in ([disk, cached, home / "code"], [], [disk / "p1"], [home]):
        assert verdicts(python, roots=roots) == ["ready"]
        assert json.loads(stored.read_text())["pins"][str(home)] == 1
    shutil.rmtree(disk)
    assert verdicts(python, roots=[write(disk, {})]) == ["hold"]


def test_removing_worktrees_and_build_output_does_not_trip_the_baseline(home, python):
    for number in range(5):
        worktree = {".git": f"gitdir: {home}/code/other/.git/worktrees/{number}", ".ruby-version": "3.1.2"}
        write(home / f"work/{number}", worktree)
    projects(home / "code/other/build", 5)
    assert verdicts(python) == ["ready"]
    shutil.rmtree(home / "work")
    shutil.rmtree(home / "code/other/build")
    assert verdicts(python) == ["ready"]


def test_removing_virtualenvs_does_not_trip_the_baseline(home, python):
    for number in range(5):
        virtualenv(home / f"work/p{number}/.venv", python)
    assert verdicts(python) == ["skip"]
    shutil.rmtree(home / "work")
    assert verdicts(python) == ["ready"]


@pytest.mark.parametrize("text", ["", "{", "[]", '{"version": 1, "pins": {"/": "x"}}', '{"version": 2}'])
def test_damaged_or_newer_baseline_holds_and_is_left_alone(python, stored, text):
    write(stored.parent, {stored.name: text})
    assert verdicts(python) == ["hold"]
    assert "--accept-baseline" in said(python)
    assert stored.read_text() == text
    assert verdicts(python, accept_baseline=True) == verdicts(python) == ["ready"]


def test_baseline_that_cannot_be_written_does_not_break_the_scan(home, python):
    write(home, {".local/state": "a file"})
    found = save(toolchains.find(scope()))
    assert verdict(found.finds[0]) == "ready"
    assert "was not written" in found.notes[-1]


def test_version_1_baseline_is_readable(stored):
    write(stored.parent, {stored.name: (REPOSITORY / "fixtures/formats/v1/pin-baseline.json").read_bytes()})
    assert baseline.load(Host.current()) == {"/home/a": 42, "/mnt/work": 9}
