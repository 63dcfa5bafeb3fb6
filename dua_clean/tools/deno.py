"""Deno. Its cache is hard-linked with the installs, so an edit changes both, and it vouches for nothing."""

import os
import re

from dua_clean.model.tool import Installer, Tool
from dua_clean.model.toolchain import Language
from dua_clean.system import formats, textfile
from dua_clean.tools.node.npm import installing
from dua_clean.tools.shared.pin_syntax import version_pins
from dua_clean.tools.shared.records import LARGEST


def _options(root: str) -> list[str]:
    """Without a package.json, it makes `node_modules` only if it is asked to."""
    return [] if os.path.exists(f"{root}/package.json") else ["--node-modules-dir=auto"]


def _pinned(root: str) -> dict[str, str]:
    """A key may go on with `_` and the package's peers."""
    listed = formats.at(formats.json(textfile.read_text(f"{root}/deno.lock", LARGEST)), "npm")
    entries = listed.items() if isinstance(listed, dict) else ()
    return {re.sub(r"(@\d[^_]*)_.*", r"\1", key): str(formats.at(one, "integrity")) for key, one in entries}


_INSTALLER = Installer(
    "node",
    "deno",
    ".deno",
    ("deno.lock",),
    "install --frozen",
    "install --no-lock",
    manifests=("deno.json", "deno.jsonc"),
    production="--prod",
    options=_options,
    pinned=_pinned,
)

TOOLS = (
    Tool(
        "deno",
        installers=(_INSTALLER,),
        languages=(Language("deno", (".deno/bin/*",), "deno"),),
        pin_files=(version_pins("deno"),),
        processes="deno",
        at_work=installing("deno", "cache"),
    ),
)
