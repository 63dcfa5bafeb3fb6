"""Each version manager as one entry of data."""

import os
from typing import NamedTuple

from dua_clean.locations import locate
from dua_clean.model.host import Host


class Layout(NamedTuple):
    """Where one manager keeps its versions. Commands may use `{tool}` and `{version}`."""

    name: str
    homes: tuple[str, ...]  # in the manager's order of preference
    installs: str  # under its home
    install: str
    uninstall: str = ""  # empty for a shell function
    tool: str = ""  # empty where each tool has a directory of versions
    installs_variable: str = ""
    shape: str = r"[^.].*"  # the names that are versions
    exact: str = r".*"  # the `tool/version` that its uninstall takes literally
    loose: bool = False  # its uninstall may also take a longer name that matches
    own_links: str = r"(?!)"  # the links that it makes unasked, which pin nothing by themselves
    default: str = ""  # the file with the global version, under its home
    aliases: str = ""  # a directory of alias files or links, under its home
    prefix: str = ""  # where the files are, under a version's directory


# fmt: off
LAYOUTS = (
    Layout("asdf", homes=("$ASDF_DATA_DIR", "~/.asdf"), installs="installs",
           install="asdf install {tool} {version}", uninstall="asdf uninstall {tool} {version}"),
    Layout("mise", homes=("$MISE_DATA_DIR", "$XDG_DATA_HOME/mise"), installs="installs",
           installs_variable="MISE_INSTALLS_DIR", install="mise install {tool}@{version}",
           uninstall="mise uninstall {tool}@{version}",
           # A backend's directory (npm-prettier) is not its name, and mise reads nodejs as node.
           exact=r"(?!nodejs/|golang/)\w+/.*", loose=True,
           own_links=r"(.*-)?(latest|stable)|lts.*|([a-z][\w-]*-|v)?\d[\d.]*"),
    Layout("rbenv", homes=("$RBENV_ROOT", "~/.rbenv"), installs="versions", tool="ruby",
           install="rbenv install {version}", uninstall="rbenv uninstall -f {version}", default="version"),
    Layout("nodenv", homes=("$NODENV_ROOT", "~/.nodenv"), installs="versions", tool="node",
           install="nodenv install {version}", uninstall="nodenv uninstall -f {version}", default="version"),
    Layout("pyenv", homes=("$PYENV_ROOT", "~/.pyenv"), installs="versions", tool="python",
           install="pyenv install {version}", uninstall="pyenv uninstall -f {version}", default="version"),
    Layout("nvm", homes=("$NVM_DIR", "~/.nvm", "$XDG_CONFIG_HOME/nvm"), installs="versions/node",
           tool="node", install="nvm install {version}", aliases="alias"),
    Layout("fnm", homes=("$FNM_DIR", "$XDG_DATA_HOME/fnm", "~/.fnm", "~/Library/Application Support/fnm"),
           installs="node-versions", tool="node", install="fnm install {version}",
           uninstall="fnm uninstall {version}", exact=r"node/v\d+\.\d+\.\d+", loose=True, aliases="aliases",
           prefix="installation"),
    Layout("rustup", homes=("$RUSTUP_HOME", "~/.rustup"), installs="toolchains", tool="rust",
           install="rustup toolchain install {version}", uninstall="rustup toolchain uninstall {version}",
           # rustup completes a name that has no host triple, and would remove that toolchain instead.
           exact=r".*-[a-z]\w+-(unknown|apple|pc|linux|sun)-.+", default="settings.toml"),
    Layout("uv", homes=("$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"), installs="", tool="python",
           install="uv python install {version}", uninstall="uv python uninstall {version}",
           shape=r"[a-z]+-\d[^-]*-[a-z]+-\w+-\w+", exact=r"python/[a-z]+-\d+\.\d+\.\d.*", loose=True,
           own_links=r"[a-z]+-\d+\.\d+[-+].*"),
    Layout("sdkman", homes=("$SDKMAN_DIR", "~/.sdkman"), installs="candidates",
           installs_variable="SDKMAN_CANDIDATES_DIR", install="sdk install {tool} {version}"),
)
# fmt: on


def home_of(layout: Layout, host: Host) -> str:
    """The home that the manager itself would use: its variable's, or else the first that exists."""
    homes = locate(layout.homes, host)
    return homes[0] if locate(layout.homes[:1], host) else next(filter(os.path.lexists, homes), homes[0])


def installs_of(layout: Layout, host: Host) -> str:
    return locate((f"${layout.installs_variable}", f"{home_of(layout, host)}/{layout.installs}"), host)[0]
