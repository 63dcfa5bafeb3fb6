"""uv: its cache, its Pythons and the tools that it installs."""

from dua_clean.model.cache import Cache, Sources
from dua_clean.model.lazy import lazy
from dua_clean.model.tool import Setting, Tool
from dua_clean.model.toolchain import PinFile, VersionManager
from dua_clean.system import formats
from dua_clean.tools.shared.pin_syntax import version_file
from dua_clean.tools.shared.rows import disposable, xdg

# fmt: off
_BUCKETS = (
    "archive", "binaries", "builds", "built-wheels", "environments", "files", "flat-index", "git",
    "interpreter", "osv", "python", "sdists", "simple", "wheels",
)
# Beside the wheels, it holds the environments of `uvx` and of scripts.
_MARKS = (
    "**/*.dist-info/RECORD*", "/pyvenv.cfg", "/CACHEDIR.TAG", "/.gitignore", "/.lock", "/lib64",
    "/bin/python*", "/bin/activate*", "/bin/*.bat", "/lib/*/site-packages/_virtualenv.*",
    "/build/lib*/", "/build/temp.*/", "/target/release/", "/target/wheels/",  # of building a source package
)
_UNPACKED = "{archive-v*/*,environments-v*/*-*,sdists-v*/{pypi/*/*,index/*/*/*,url/*,path/*}/*/src}/"
CACHE = Cache(
    "uv", xdg("uv", "$UV_CACHE_DIR"), disposable("uv"), rebuild="uv sync",
    children=(*(f"{name}-v{{[0-9],[0-9][0-9]}}/" for name in _BUCKETS), ".tmp??????"),
    stays=("CACHEDIR.TAG", ".gitignore", ".lock"),
    signs=("archive-v*", "wheels-v*", "simple-v*", "interpreter-v*", "sdists-v*"),
    command="uv cache clean --no-config --cache-dir {path}", env=("UV_NO_CACHE=0",), wipes=True,
    locks=(".lock",), clones=("/git-v*/**", "/sdists-v*/**", "/built-wheels-v*/**"),
    sources=Sources(_UNPACKED, _MARKS, lazy(f"{__package__}.evidence", "in_uvs_archive")),
    trim=lazy(f"{__package__}.uv_cache", "dead"), serves="Python",
)

_MANAGERS = (
    VersionManager("uv", homes=("$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"), installs="",
                   tool="python", install="uv python install {version}",
                   uninstall="uv python uninstall {version}", shape=r"[a-z]+-\d[^-]*-[a-z]+-\w+-\w+",
                   exact=r"python/[a-z]+-\d+\.\d+\.\d.*", loose=True, own_links=r"[a-z]+-\d+\.\d+[-+].*",
                   variables=("UV_PYTHON",)),
)
# fmt: on

UV = Tool(
    "uv",
    caches=(CACHE,),
    settings=(
        Setting(
            "UV_CACHE_DIR", ("$UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml"), formats.toml, ("cache-dir",)
        ),
    ),
    version_managers=_MANAGERS,
    pin_files=(
        PinFile(
            "python",
            version_file("python"),
            (".python-versions",),
            global_places=("$XDG_CONFIG_HOME/uv/.python-version{,s}",),
        ),
    ),
    package_stores=("$XDG_CACHE_HOME/uv",),
    virtualenvs=("$UV_TOOL_DIR", "$XDG_DATA_HOME/uv/tools", "$UV_PROJECT_ENVIRONMENT"),
    processes="uvx?",
    at_work=r"^uv (?!(tool )?run\b)(.* )?(sync|add|remove|lock|venv|build|install|uninstall|upgrade)\b",
    homes=("$UV_TOOL_DIR",),
    installs=("{$XDG_DATA_HOME/uv/tools,$UV_TOOL_DIR}/*",),
)
