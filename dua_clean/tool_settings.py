"""Places that tools' own config files set. Each is read as the variable that means the same."""

import os
import re
from contextlib import suppress
from dataclasses import replace

from dua_clean import locations, textfile
from dua_clean.model.host import Host

_NPMRC = ("$NPM_CONFIG_USERCONFIG", "~/.npmrc")
_PNPM = ("<config>/pnpm/rc", "<config>/pnpm/config.yaml", "~/Library/Preferences/pnpm/rc", *_NPMRC)
_CARGO = ("$CARGO_HOME/config.toml", "~/.cargo/config.toml", "~/.cargo/config")
_GO = ("$GOENV", "<config>/go/env")
# The variable, the files in order of preference, and the key in them.
_SETTINGS = (
    ("npm_config_cache", _NPMRC, "cache"),
    ("pnpm_config_store_dir", _PNPM, "store-dir|storeDir"),
    ("YARN_CACHE_FOLDER", ("~/.yarnrc",), "(?:--)?cache-folder"),
    ("YARN_GLOBAL_FOLDER", ("~/.yarnrc.yml",), "globalFolder"),
    ("BUN_INSTALL_CACHE_DIR", ("$XDG_CONFIG_HOME/.bunfig.toml", "~/.bunfig.toml"), "(?:cache[.])?dir"),
    ("PIP_CACHE_DIR", ("$PIP_CONFIG_FILE", "<config>/pip/pip.conf", "~/.pip/pip.conf"), "cache[-_]dir"),
    ("UV_CACHE_DIR", ("$UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml"), "cache-dir"),
    ("POETRY_CACHE_DIR", ("$POETRY_CONFIG_DIR/config.toml", "<config>/pypoetry/config.toml"), "cache-dir"),
    ("CONDA_PKGS_DIRS", ("$CONDARC", "~/.condarc", "~/.mambarc", "~/.conda/.condarc"), "pkgs_dirs"),
    (
        "CCACHE_DIR",
        ("$CCACHE_CONFIGPATH", "<config>/ccache/ccache.conf", "~/.ccache/ccache.conf"),
        "cache_dir",
    ),
    ("COMPOSER_CACHE_DIR", ("<config>/composer/config.json", "~/.composer/config.json"), '"cache-dir"'),
    ("GOCACHE", _GO, "GOCACHE"),
    ("GOMODCACHE", _GO, "GOMODCACHE"),
    ("GOPATH", _GO, "GOPATH"),
    ("CARGO_BUILD_TARGET_DIR", _CARGO, "(?:build[.])?target-dir"),
    ("CARGO_BUILD_BUILD_DIR", _CARGO, "(?:build[.])?build-dir"),
)
# One shape fits INI, TOML, YAML and JSON, as far as one path under one key goes.
_VALUE = r"""(?m)^[ \t]*(?:{})[ \t]*[=: ][ \t]*(?:\n\s*-[ \t]*|\[)?(?:"([^"\n]+)"|'([^'\n]+)'|([^\n#;\]]+))"""


def applied(host: Host) -> Host:
    """With those variables that it does not set itself. A file that cannot be read sets nothing."""
    found = {}
    for variable, places, key in _SETTINGS:
        for file in (path for place in places for path in locations.spellings(place, host)):
            with suppress(OSError):
                text = "" if variable in found else textfile.read_text(file)
                if text and (value := re.search(_VALUE.format(key), text)):
                    found[variable] = _whole(value[value.lastindex or 0].strip(), file)
    return replace(host, env=found | {name: value for name, value in host.env.items() if value})


def _whole(path: str, file: str) -> str:
    """Cargo's relative paths start beside its own directory."""
    is_cargos = "cargo/config" in file and not path.startswith(("/", "~", "$"))
    return os.path.join(os.path.dirname(os.path.dirname(file)), path) if is_cargos else path
