"""pnpm: its store, its caches and its config."""

from dua_clean.model.cache import Cache
from dua_clean.model.lazy import lazy
from dua_clean.model.tool import Installer, Setting, Tool
from dua_clean.system import formats
from dua_clean.tools.node.npm import NPMRC, installing
from dua_clean.tools.shared.rows import HEX, disposable, native, xdg

_PNPM = ("$pnpm_config_store_dir", "$npm_config_store_dir", "$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store")
_RC = ("<config>/pnpm/rc", "~/Library/Preferences/pnpm/rc", *NPMRC)

COREPACK_HOMES = xdg("node/corepack", "$COREPACK_HOME")
INSTALLER = Installer(
    "node",
    "pnpm",
    ".modules.yaml",
    ("pnpm-lock.yaml",),
    "install --frozen-lockfile",
    "install --no-lockfile",
    no_scripts="npm_config_ignore_scripts=true pnpm_config_ignore_scripts=true",
)
_PRUNE = f"{__package__}.pnpm_prune"
# A prune also clears pnpm's cache and its unused global packages, so those are aimed at nothing.
_AIMED = ("store_dir={path}", "cache_dir={path}/.none", "global_dir={path}/.none")

# fmt: off
STORE = Cache(
    "pnpm", (*_PNPM, "~/.local/share/pnpm/store"), disposable("pnpm"), (*_PNPM, "~/Library/pnpm/store"),
    "pnpm install", children=(f"v[0-9]*/{{files,index}}/{HEX * 2}/", "v[0-9]*/tmp/"),
    signs=("v[0-9]*/files",), command="pnpm store prune --store-dir {path}",
    env=(*(f"{tool}_config_{one}" for tool in ("npm", "pnpm") for one in _AIMED),
         "COREPACK_ENABLE_NETWORK=0"),
    programs=("pnpm",), clones=("/v*/tmp/*",), spares=lazy(_PRUNE, "is_registered"),
    trim=lazy(_PRUNE, "unused"), is_evidence=True, serves="Node",
)
_CACHES = (
    native("pnpm", "pnpm", each="metadata*"),
    native("pnpm", "pnpm", each="v[0-9]*/metadata*"),
    STORE,
)
# fmt: on

PNPM = Tool(
    "pnpm",
    installers=(INSTALLER,),
    caches=_CACHES,
    settings=(
        Setting("pnpm_config_store_dir", ("<config>/pnpm/config.yaml",), formats.yaml, ("storeDir",)),
        Setting("pnpm_config_store_dir", _RC, formats.ini, ("store-dir",)),
    ),
    package_stores=("$XDG_DATA_HOME/pnpm",),
    processes="pnpm",
    at_work=installing("pnpm|pn", "it|fetch|import|patch-commit|approve-builds|rb|ln"),
    homes=("$PNPM_HOME",),
    global_packages=("{$PNPM_HOME,$XDG_DATA_HOME/pnpm,~/Library/pnpm}/global/*",),
)
