"""Python: its caches and builds, pip, pipx and pyenv."""

from functools import partial

from dua_clean.model.cache import Cache
from dua_clean.model.lazy import lazy
from dua_clean.model.rule import Rule
from dua_clean.model.tool import Referrer, Setting, Tool
from dua_clean.model.toolchain import Language, PinFile, VersionManager
from dua_clean.system import formats
from dua_clean.tools.python import bytecode, project_environments, uv
from dua_clean.tools.python.checkers import CHECKERS
from dua_clean.tools.python.virtualenv import LOAD_PATHS, LOCKFILES, MANIFESTS, VIRTUALENV
from dua_clean.tools.shared.pin_syntax import found_by, version_pins
from dua_clean.tools.shared.records import record_of
from dua_clean.tools.shared.rows import HEX, STATE, disposable, fixed, library, own_command, xdg

_SETUP = ("setup.py", "pyproject.toml")

_WITH_PYTHON = (
    r"(pip|setuptools|wheel|packaging|pkg_resources|_distutils_hack|distutils|easy_install|README|__pycache__)"
    r"([-.].*)?"
)

# A lower bound alone is what a library allows, and not what its author uses.
_REQUIRES = r"""(?m)^[ \t]*(?:requires-python|python)\s*=\s*["']([^"'\n]*(?:==|~|<)[^"'\n]*)"""
_PIP_CONFIG = ("$PIP_CONFIG_FILE", "<config>/pip/pip.conf", "~/.pip/pip.conf")
_PIP_KEYS = ("global/cache-dir", "global/cache_dir", "install/cache-dir")

_JUPYTER = (
    *("$JUPYTER_DATA_DIR", "$JUPYTER_PATH", "$XDG_DATA_HOME/jupyter", "~/Library/Jupyter"),
    *("$IPYTHONDIR", "~/.ipython", "/usr/local/share/jupyter", "/usr/share/jupyter"),
)
_ENVIRONMENTS_INSIDE = lazy(f"{__name__}.evidence", "virtualenvs")

# fmt: off
_RULES = (
    Rule("pycache", "Python", ("__pycache__",), "Python writes it again on import", nested=True,
         private=("*.nb[ci]",),  # Numba's
         precious=("*", "!*/", "!.DS_Store", "!*.pyc.[0-9]*", "!*.nb[ci]", "!*.pyo", "!*.pyc")),
    CHECKERS,
    Rule("tox", "Python", (".tox", ".nox"), "tox, or nox", nested=True,
         record=record_of(lazy(f"{__name__}.records", "virtualenvs"), needs_rows=True),
         evidence=_ENVIRONMENTS_INSIDE, way_back=lazy(f"{__name__}.holders", "tox")),
    Rule("pypackages", "Python", ("__pypackages__",), "pdm install",
         manifests=MANIFESTS, lockfiles=LOCKFILES, data=STATE, evidence=_ENVIRONMENTS_INSIDE,
         way_back=lazy(f"{__name__}.holders", "pypackages")),
    Rule("setuptools", "Python", ("build",), "python -m build", beside=_SETUP,
         inside=("bdist.*/", "lib.*/", "temp.*/"), only=("lib/", "lib.*/", "temp.*/", "bdist.*/",
         "scripts-*/"), private=("/temp.*/**/*.o",)),
    Rule("python-dist", "Python", ("dist",), "python -m build", survivors=True,
         beside=_SETUP, inside=("*.whl", "*.tar.gz"), only=("*.whl", "*.tar.gz", ".gitignore")),
    Rule("htmlcov", "Python", ("htmlcov",), "coverage html", inside=("status.json",), survivors=True),
)

_CACHES = (
    Cache("pip", xdg("pip", "$PIP_CACHE_DIR"), disposable("pip"),
          macos=library("pip", "$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"), rebuild="pip install",
          children=(f"{{http,http-v2}}/{HEX}/", f"wheels/{HEX * 2}/",
                    f"selfcheck/{HEX * 56}", "selfcheck.json")),
    # The directory itself is what switches caching on.
    fixed("pyenv", "$PYENV_ROOT/cache", "~/.pyenv/cache",
          children=("{Python,readline}-[0-9]*[0-9].tar.{gz,xz,bz2}",
                    "{pypy,graalpy,openssl-}*.{tar.gz,tar.xz,tar.bz2,zip}",
                    "{Miniconda,Anaconda,Miniforge,Mambaforge}*.sh")),
    Cache("pre-commit", xdg("pre-commit", "$PRE_COMMIT_HOME"),
          own_command("pre-commit gc", "it holds stashes of unstaged work")),
)

_MANAGERS = (
    VersionManager("pyenv", homes=("$PYENV_ROOT", "~/.pyenv"), installs="versions", tool="python",
                   install="pyenv install {version}", uninstall="pyenv uninstall -f {version}",
                   default="version", variables=("PYENV_VERSION",), unable=r"no such command .uninstall"),
)
# fmt: on

_PYTHON = Tool(
    "python",
    rules=(VIRTUALENV, *_RULES),
    caches=_CACHES,
    settings=(Setting("PIP_CACHE_DIR", _PIP_CONFIG, partial(formats.ini, delimiters="=:"), _PIP_KEYS),),
    bytecode=bytecode.source_of,
    surveyed=("pyvenv.cfg",),
    version_managers=_MANAGERS,
    languages=(Language("python", ("lib/*/site-packages/*", "site-packages/*"), _WITH_PYTHON),),
    pin_files=(version_pins("python"), PinFile("python", found_by("python", _REQUIRES), ("pyproject.toml",))),
    package_stores=("$XDG_CACHE_HOME/pip",),
    virtualenvs=(
        *("$PIPX_HOME", "$PIPX_GLOBAL_HOME", "$XDG_DATA_HOME/pipx", "~/.local/pipx"),
        *("$VIRTUAL_ENV", "$PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit", "$XDG_DATA_HOME/pdm"),
    ),
    processes="python|pypy|pip|pdm|pytest|tox|nox|mypy|ruff|jupyter.*|gunicorn|uvicorn",
    at_work=r"^(pip[\d.]*|pipx|pdm) (?!run\b)(.* )?(install|uninstall|wheel|sync|add|remove|update)\b",
    inventory=lazy(f"{__name__}.packages", "inventory"),
    load_paths=tuple(("pyvenv.cfg", pattern) for pattern in LOAD_PATHS),
    referrers=tuple(Referrer(f"{place}/kernels/*/kernel.json") for place in _JUPYTER),
    homes=("$PIPX_HOME",),
    installs=("{$XDG_DATA_HOME/pipx,~/.local/pipx,$PIPX_HOME}/venvs/*",),
    shared_environments=("~/.local",),
)
TOOLS = (_PYTHON, uv.UV, project_environments.PIPENV, project_environments.POETRY, project_environments.HATCH)
