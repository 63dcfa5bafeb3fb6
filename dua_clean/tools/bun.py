"""Bun. Its cache is hard-linked with the installs, so an edit changes both, and it vouches for nothing."""

import os
import re

from dua_clean.model.cache import Sources
from dua_clean.model.tool import Installer, Setting, Tool
from dua_clean.system import formats, textfile
from dua_clean.tools.node.npm import installing
from dua_clean.tools.shared.pin_syntax import version_pins
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.rows import HEX, download, fixed

# fmt: off
_CACHES = (
    fixed("bun", "$BUN_INSTALL_CACHE_DIR", "$BUN_INSTALL/install/cache", "~/.bun/install/cache",
          # The links by name and version, the packages, those from Git or a URL, and the manifests
          children=("{*,@*/*}/[0-9]*@@@[0-9]*", "{,@*/}*@*@@@[0-9]*/", "@{G,GH,T}@*/", f"{HEX * 12}*.git/",
                    f"{HEX * 12}*.npm", ".tmp/", "links/"),
          signs=("*@@@*", "@*/*@@@*", "*.npm"), programs=("bun", "bunx"), clones=("/*.git", "/@G@*"),
          sources=Sources("{*@*@@@[0-9]*,@*/*@*@@@[0-9]*,@G@*,@GH@*,@T@*,links/*}/"),
          doubts=(("links/*", download("projects may link into its global store")),)),
)
# fmt: on
_CONFIG = ("$XDG_CONFIG_HOME/.bunfig.toml", "~/.bunfig.toml")


def _options(root: str) -> list[str]:
    """It leaves no record, but only one of its linkers makes `.bun`."""
    return ["--linker=isolated" if os.path.isdir(f"{root}/node_modules/.bun") else "--linker=hoisted"]


def _pinned(root: str) -> dict[str, str]:
    """Its lockfile is JSON with trailing commas, and has a line for each package."""
    text = textfile.read_text(f"{root}/bun.lock", LARGEST)
    return dict(re.findall(r'(?m)^ +"[^"]+": \["(@?[^"@]+@\d[^"]*)", .*"(sha\d+-[^"]+)"\],?$', text))


_INSTALLER = Installer(
    "node",
    "bun",
    ".bun",
    ("bun.lock", "bun.lockb"),
    "install --frozen-lockfile",
    "install --no-save",
    production="--omit=dev",
    no_scripts="--ignore-scripts",
    options=_options,
    pinned=_pinned,
)

TOOLS = (
    Tool(
        "bun",
        installers=(_INSTALLER,),
        caches=_CACHES,
        settings=(
            Setting("BUN_INSTALL_CACHE_DIR", _CONFIG, formats.toml, ("install/cache/dir", "install/cache")),
        ),
        pin_files=(version_pins("bun"),),
        package_stores=("~/.bun/install",),
        processes="bun",
        at_work=installing("bun", "a|patch"),
        global_packages=("~/.bun/install/global",),
    ),
)
