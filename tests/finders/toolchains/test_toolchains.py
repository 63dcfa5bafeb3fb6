"""Each manager's layout, defaults and aliases, and what an install's own content means."""

import os
import pickle

import pytest

from dua_clean.model.candidate import Candidate, Kind
from dua_clean.model.host import Host
from dua_clean.model.options import Config, Options, Scope
from dua_clean.model.usage import Usage
from dua_clean.scan.pipeline import save
from dua_clean.scan.toolchains import installed_versions as toolchains
from fixtures.build import write
from fixtures.toolchains import RUST_HOST, UV_PLATFORM, install, link, populate, virtualenv
from tests.support.driver import snapshot


def scope(*roots, accept_baseline=False, **lists):
    config = Config(**{key: tuple(map(str, values)) for key, values in lists.items()})
    return Scope(
        Host.current(), tuple(map(str, roots)), config, Options(depth=1, accept_baseline=accept_baseline)
    )


def verdict(find):
    """`ready` only for what a sweep would take."""
    candidate = Candidate(find, Usage(), find.reasons)
    return "review" if candidate.ready and not candidate.proven else str(candidate.status)


def finds(*roots, **options):
    return {find.path: find for find in save(toolchains.find(scope(*roots, **options))).finds}


def verdicts(*installs, roots=(), **options):
    found = finds(*roots, **options)
    return [verdict(found[str(path)]) for path in installs]


def said(path, *roots, **options):
    return "\n".join(map(str, finds(*roots, **options)[str(path)].reasons))


@pytest.fixture
def project(home):
    """A pin of some other tool, which shows that the scan reached the user's projects."""
    return write(home / "code/other", {".zig-version": "0.13.0\n"})


MANAGERS = [
    ("asdf", "ruby", ".tool-versions", "ruby 3.1.2", "asdf uninstall ruby 3.0.6"),
    ("mise", "node", "mise.toml", '[tools]\nnode = "3.1.2"', "mise uninstall node@3.0.6"),
    ("rbenv", "ruby", ".ruby-version", "ruby-3.1.2", "rbenv uninstall -f 3.0.6"),
    ("nodenv", "node", ".node-version", "v3.1.2", "nodenv uninstall -f 3.0.6"),
    ("pyenv", "python", ".python-version", "3.1.2", "pyenv uninstall -f 3.0.6"),
    ("nvm", "node", ".nvmrc", "3.1.2", ""),
    ("fnm", "node", "package.json", '{"engines": {"node": "3.1.2"}}', "fnm uninstall v3.0.6"),
    ("rustup", "rust", "rust-toolchain", "3.1.2", f"rustup toolchain uninstall 3.0.6-{RUST_HOST}"),
    ("uv", "python", ".python-versions", "3.1.2", f"uv python uninstall cpython-3.0.6-{UV_PLATFORM}"),
    ("sdkman", "groovy", ".sdkmanrc", "groovy=3.1.2", ""),
]


@pytest.mark.parametrize(("manager", "tool", "name", "text", "command"), MANAGERS)
def test_unpinned_version_is_ready_and_pinned_one_is_kept(home, manager, tool, name, text, command):
    pinned, unused = install(home, manager, tool, "3.1.2"), install(home, manager, tool, "3.0.6")
    write(home / "code/app", {name: text})
    found = pickle.loads(pickle.dumps(finds()))
    assert {path: verdict(find) for path, find in found.items()} == {
        str(pinned): "skip",
        str(unused): "ready",
    }
    assert f"pinned: {home}/code/app/{name}" in str(found[str(pinned)].reasons[0])
    going = found[str(unused)]
    assert (going.kind, going.rule, going.ecosystem) == (Kind.TOOLCHAIN, manager, manager)
    assert going.label == f"{tool} {unused.name}"
    assert unused.is_relative_to(going.root)
    assert going.action.command == tuple(command.split())
    assert unused.name in going.rebuild


@pytest.mark.parametrize(
    ("manager", "tool", "name", "text"),
    [
        ("asdf", "ruby", ".tool-versions", "ruby 3.1.2"),
        ("mise", "go", ".config/mise/config.toml", 'tools.go = "3.1"'),
        ("mise", "go", ".config/mise/conf.d/a.toml", 'tools.go = "latest"'),
        ("rbenv", "ruby", ".rbenv/version", "3.1.2"),
        ("nodenv", "node", ".nodenv/version", "3.1.2"),
        ("pyenv", "python", ".pyenv/version", "system\n3.1.2"),
        ("nvm", "node", ".nvm/alias/default", "node"),
        ("rustup", "rust", ".rustup/settings.toml", f'default_toolchain = "3.1.2-{RUST_HOST}"'),
        ("rustup", "rust", ".rustup/settings.toml", '[overrides]\n"/srv/x" = "3.1.2"'),
        ("uv", "python", ".config/uv/.python-version", "3.1"),
    ],
)
def test_global_default_is_kept_but_is_no_project_pin(home, manager, tool, name, text):
    default, other = install(home, manager, tool, "3.1.2"), install(home, manager, tool, "3.0.6")
    write(home, {name: text})
    assert verdicts(default, other) == ["skip", "review"]
    assert str(home / name) in said(default)


def test_global_pin_is_read_through_a_link_into_dotfiles(home):
    default, other = install(home, "asdf", "ruby", "3.1.2"), install(home, "asdf", "ruby", "3.0.6")
    link(
        home / ".tool-versions", write(home / "dotfiles", {".tool-versions": "ruby 3.1.2"}) / ".tool-versions"
    )
    assert verdicts(default, other, judgment=[home / "dotfiles"]) == ["skip", "review"]


@pytest.mark.parametrize(
    ("manager", "variable", "default"),
    [
        ("asdf", "ASDF_DATA_DIR", ".asdf"),
        ("mise", "MISE_DATA_DIR", ".local/share/mise"),
        ("mise", "MISE_INSTALLS_DIR", ".local/share/mise/installs"),
        ("mise", "XDG_DATA_HOME", ".local/share"),
        ("rbenv", "RBENV_ROOT", ".rbenv"),
        ("nodenv", "NODENV_ROOT", ".nodenv"),
        ("pyenv", "PYENV_ROOT", ".pyenv"),
        ("nvm", "NVM_DIR", ".nvm"),
        ("fnm", "FNM_DIR", ".local/share/fnm"),
        ("rustup", "RUSTUP_HOME", ".rustup"),
        ("uv", "UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
        ("sdkman", "SDKMAN_DIR", ".sdkman"),
    ],
)
def test_variable_moves_a_manager_and_paths_are_physical(home, monkeypatch, manager, variable, default):
    moved = install(home.parent / "disk", manager, "tool", "1.2.3")
    install(home, manager, "tool", "4.5.6")
    monkeypatch.setenv(variable, f"{link(home / 'shortcut', home.parent / 'disk')}/{default}/")
    assert list(finds()) == [str(moved)]


def test_variable_that_names_home_turns_no_project_into_a_version(home, project, monkeypatch):
    monkeypatch.setenv("MISE_INSTALLS_DIR", str(home))
    assert finds() == {}


def test_pins_are_pooled_across_managers_and_spellings(home):
    kept = [install(home, manager, "node", "20.1.0") for manager in ("nvm", "fnm", "mise", "nodenv")]
    kept += [install(home, "asdf", "golang", "1.22.1"), install(home, "sdkman", "java", "17.0.9-tem")]
    write(home / "app", {".tool-versions": "nodejs 20.1.0\ngo 1.22.1\njava temurin-17.0.9+9\n"})
    assert verdicts(*kept) == ["skip"] * 6
    assert verdicts(install(home, "asdf", "ruby", "20.1.0")) == ["ready"]


def test_chained_alias_is_followed_and_unused_lts_aliases_pin_nothing(home, project):
    target, old = install(home, "nvm", "node", "20.11.1"), install(home, "nvm", "node", "16.20.2")
    aliases = {"default": "work", "work": "lts/*", "lts/*": "lts/iron", "lts/iron": "v20.11.1"}
    write(home / ".nvm/alias", aliases | {"lts/gallium": "v16.20.2"})
    assert verdicts(target, old) == ["skip", "ready"]


def test_lts_alias_that_is_ahead_of_the_installs_keeps_its_line(home, project):
    behind = install(home, "nvm", "node", "20.9.0")
    write(home / ".nvm/alias", {"default": "lts/*", "lts/*": "lts/iron", "lts/iron": "v20.11.1"})
    assert verdicts(behind) == ["skip"]


def test_alias_loops_end(home, project):
    unused = [install(home, "nvm", "node", "20.1.0"), install(home, "rbenv", "ruby", "3.1.2")]
    write(home / ".nvm/alias", {"default": "a", "a": "b", "b": "a"})
    link(home / ".rbenv/versions/a", "b")
    link(home / ".rbenv/versions/b", "a")
    assert verdicts(*unused) == ["ready", "ready"]


@pytest.mark.parametrize(
    ("manager", "tool", "alias", "inside"),
    [
        ("fnm", "node", ".local/share/fnm/aliases/default", "installation"),
        ("sdkman", "java", ".sdkman/candidates/java/current", ""),
        ("rbenv", "ruby", ".rbenv/versions/3.1", ""),
        ("nvm", "node", ".local/share/mise/installs/node/3.1.2", ""),
    ],
)
def test_link_keeps_its_target_and_is_never_offered(home, project, manager, tool, alias, inside):
    target = install(home, manager, tool, "3.1.2")
    link(home / alias, target / inside)
    assert {path: verdict(find) for path, find in finds().items()} == {str(target): "skip"}


def test_links_that_mise_and_uv_make_unasked_pin_only_when_used(home, project):
    node, python = install(home, "mise", "node", "18.1.1"), install(home, "uv", "python", "3.12.4")
    for name in ("18", "18.1", "latest", "lts-hydrogen"):
        link(node.parent / name, "./18.1.1")
    minor = link(python.parent / f"cpython-3.12-{UV_PLATFORM}", python)
    write(project, {".nvmrc": "18.1.0"})
    assert verdicts(node, python) == ["ready", "ready"]
    virtualenv(project / ".venv", minor)
    write(project, {".nvmrc": "lts/hydrogen"})
    assert verdicts(node, python) == ["skip", "skip"]


def test_pyenv_environment_needs_review_until_a_project_names_it(home, project):
    base = install(home, "pyenv", "python", "3.11.4")
    link(base.parent / "science", virtualenv(base / "envs/science", base))
    assert verdicts(base) == ["review"]
    write(project, {".python-version": "science"})
    assert verdicts(base) == ["skip"]


def test_tool_installed_by_a_manager_keeps_the_python_it_runs_on(home, project):
    python = install(home, "mise", "python", "3.11.4")
    virtualenv(install(home, "mise", "pipx-black", "24.1.0") / "venvs/black", python)
    assert verdicts(python) == ["skip"]


@pytest.mark.parametrize(
    ("manager", "tool", "package"),
    [
        ("nvm", "node", "lib/node_modules/mine/"),
        ("fnm", "node", "installation/lib/node_modules/@mine/cli/"),
        ("pyenv", "python", "lib/python3.9/site-packages/mine-1.0.dist-info/"),
        ("asdf", "ruby", "lib/ruby/gems/3.0.0/gems/mine-1.0/"),
        ("pyenv", "python", "site-packages/mine/"),
        ("asdf", "golang", "packages/src/mine/"),
        ("mise", "go", "bin/mine"),
        ("asdf", "perl", "lib/site_perl/5.38.0/mine.pm"),
        ("asdf", "R", "lib/R/library/mine/"),
        ("asdf", "rust", ".crates.toml"),
    ],
)
def test_own_global_packages_need_review(home, project, manager, tool, package):
    version = write(install(home, manager, tool, "3.9.1"), {package: '"mine 1.0.0" = ["mine"]'})
    assert verdicts(version) == ["review"]
    assert "mine" in said(version)


def test_rolling_channels_and_custom_builds_need_review(home, project):
    names = ("stable", "nightly", "nightly-2024-01-01")
    rust = [install(home, "rustup", "rust", name) for name in names]
    others = [install(home, "asdf", "ruby", name) for name in ("3.5-dev", "ref-abc123", "mine")]
    assert verdicts(*rust, *others) == ["review", "review", "ready", "review", "review", "review"]


def test_pin_only_from_a_judgment_directory_needs_review(home):
    old, shared = install(home, "asdf", "ruby", "2.7.8"), install(home, "asdf", "ruby", "3.1.2")
    write(home, {"archive/a/.ruby-version": "2.7.8", "archive/b/.ruby-version": "3.1.2"})
    write(home, {"archive-new/.ruby-version": "3.1.2"})
    assert verdicts(old, shared, judgment=[home / "archive"]) == ["review", "skip"]
    assert f"{home}/archive/a/.ruby-version" in said(old, judgment=["archive/"])


@pytest.mark.parametrize(
    ("variable", "value"),
    [("PYENV_VERSION", "3.8.1:3.9.1"), ("ASDF_PYTHON_VERSION", "3.9.1"), ("PATH", "/bin:{}/bin")],
)
def test_version_selected_in_this_shell_is_kept(home, project, monkeypatch, variable, value):
    version = install(home, "pyenv", "python", "3.9.1")
    monkeypatch.setenv(variable, value.format(version))
    assert verdicts(version) == ["skip"]


def test_config_that_mise_tracks_outside_home_pins(home):
    kept, unused = install(home, "mise", "node", "20.1.0"), install(home, "mise", "node", "18.1.0")
    outside = write(home.parent / "srv", {"mise.toml": 'tools.node = "20"'})
    link(home / ".local/state/mise/tracked-configs/1", outside / "mise.toml")
    link(home / ".local/state/mise/tracked-configs/2", outside / "deleted/mise.toml")
    assert verdicts(kept, unused) == ["skip", "ready"]


@pytest.mark.parametrize(
    "directories",
    [
        [".rbenv/versions/--all1"],
        [".rbenv/versions/3.1 3.2"],
        [".asdf/installs/ruby/3.1:2"],
        [".asdf/installs/-x/3.1.2"],
        [".rustup/toolchains/1.70.0"],
        [".local/share/mise/installs/npm-prettier/3.0.0"],
        [".local/share/mise/installs/nodejs/20.1.0"],
        [".local/share/mise/installs/go/1.20", ".local/share/mise/installs/go/1.20.3"],
    ],
)
def test_no_uninstall_command_where_it_could_hit_something_else(home, directories):
    write(home, {f"{directory}/": "" for directory in directories})
    assert finds()[str(home / directories[0])].action.command == ()


def test_report_names_pins_with_no_install_and_blind_spots(home):
    populate(home)
    link(home / "work", home.parent / "unmounted")
    write(home / "code/tool", {".ruby-version": "system"})
    virtualenv(home / "code/tool/.venv", home / ".pyenv/versions/3.6.1")
    python, ruby, unfollowed, read, unseen = toolchains.find(scope()).notes
    assert read.startswith("The toolchain scan read ") and read.endswith(" pins.")
    assert python.startswith("python 3.6.1 is not installed")
    assert ruby == f"ruby 3.2.4 is not installed, but is pinned by {home}/code/billing/.ruby-version."
    assert f"{home}/work" in unfollowed
    assert "cannot see" in unseen


def test_demo_home_has_every_ordinary_verdict(home):
    populate(home)
    assert sorted(map(verdict, finds().values())) == ["ready"] * 4 + ["review"] + ["skip"] * 5


def test_recheck_sees_a_new_pin_and_writes_nothing(home, project):
    version = install(home, "rbenv", "ruby", "3.1.2")
    asked = [str(version), str(version / "bin"), str(version.parent), str(link(version.parent / "x", "/usr"))]
    before = snapshot(home)
    assert [verdict(find) for find in toolchains.recognise(asked, scope()).values()] == ["ready"]
    assert snapshot(home) == before
    write(project, {".ruby-version": "3.1.2"})
    assert verdict(toolchains.recognise(asked, scope())[str(version)]) == "skip"


def test_home_is_not_walked_when_there_is_nothing_to_judge(home, project, monkeypatch):
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert toolchains.find(scope(home)).finds == ()
    install(home, "rbenv", "ruby", "3.1.2")
    assert toolchains.recognise([str(project)], scope(home)) == {}
    assert str(home) not in listed
