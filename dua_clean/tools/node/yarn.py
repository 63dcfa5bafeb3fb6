"""Yarn 1 and Yarn Berry."""

from functools import partial

from dua_clean.model.cache import Cache, Sources
from dua_clean.model.lazy import lazy
from dua_clean.model.rule import Rule
from dua_clean.model.tool import Installer, Setting, Tool
from dua_clean.system import formats
from dua_clean.tools.node.npm import installing
from dua_clean.tools.shared.rows import disposable, download, fixed, library, xdg

# Berry refuses `--pure-lockfile`, which keeps it from migrating a Yarn 1 project.
YARN_1 = Installer(
    "node",
    "yarn",
    ".yarn-integrity",
    ("yarn.lock",),
    "install --frozen-lockfile --pure-lockfile",
    "install --no-lockfile",
    no_scripts="YARN_IGNORE_SCRIPTS=true",
)
BERRY = Installer(
    "node",
    "yarn",
    ".yarn-state.yml",
    ("yarn.lock",),
    "install --immutable",
    "install",
    no_scripts="YARN_ENABLE_SCRIPTS=false --mode=skip-build",
)
PLUG_N_PLAY = (".pnp.js", ".pnp.cjs", ".pnp.data.json")
YARNRC = partial(formats.ini, delimiters=" ")
_BERRY = f"{__package__}.berry_cache"


def _global(name: str) -> tuple[str, ...]:
    return f"$YARN_GLOBAL_FOLDER/{name}", f"$XDG_DATA_HOME/yarn/berry/{name}", f"~/.yarn/berry/{name}"


# fmt: off
_RULES = (
    Rule("yarn-cache", "Node", (".yarn/cache",), "yarn install",
         beside=("yarn.lock",), only=("*.zip", ".gitignore"), evidence=lazy(_BERRY, "project_cache")),
    Rule("yarn-unplugged", "Node", (".yarn/unplugged",), "yarn install", beside=("yarn.lock",),
         survivors=True),
)

CACHE = Cache("yarn", xdg("yarn", "$YARN_CACHE_FOLDER"), disposable("Yarn 1"),
              library("Yarn", "$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"), "yarn install",
              children=("v[0-9]/npm-*/", "v[0-9]/.tmp/*"), clones=("/v[0-9]/.tmp/*",),
              sources=Sources("v[0-9]/npm-*/", (".yarn-tarball.tgz", ".yarn-metadata.json", ".bin/"),
                              lazy(f"{__package__}.yarn_cache", "in_its_tarball")),
              trim=lazy(f"{__package__}.yarn_cache", "unused"), is_evidence=True, serves="Node")
BERRY_CACHE = Cache("yarn-berry", _global("cache"), download("Plug'n'Play projects run straight from it"),
                    rebuild="yarn install", children=("*-*.zip",), stays=(".gitignore",),
                    trim=lazy(_BERRY, "unused"), is_evidence=True, serves="Node")
_CACHES = (CACHE, fixed("yarn-berry", *_global("metadata"), children=("npm/",)), BERRY_CACHE)
# fmt: on

YARN = Tool(
    "yarn",
    rules=_RULES,
    installers=(YARN_1, BERRY),
    caches=_CACHES,
    settings=(
        Setting("YARN_CACHE_FOLDER", ("~/.yarnrc",), YARNRC, ("cache-folder", "--cache-folder")),
        Setting("YARN_GLOBAL_FOLDER", ("~/.yarnrc.yml",), formats.yaml, ("globalFolder",)),
    ),
    package_stores=("~/.yarn",),
    surveyed=PLUG_N_PLAY,
    load_paths=tuple((name, name) for name in PLUG_N_PLAY),
    processes="yarn",
    at_work=installing("yarn|yarnpkg", "focus|unplug") + r"|^yarn(?:pkg)?(?: --cwd \S+| -\S+)*$",
    installs=("$XDG_CONFIG_HOME/yarn/link/{*,@*/*}",),
    global_packages=("$XDG_CONFIG_HOME/yarn/global",),
)
