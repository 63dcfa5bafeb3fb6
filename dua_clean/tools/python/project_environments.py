"""Poetry, pipenv and Hatch, which keep environments away from their projects."""

from collections.abc import Iterator

from dua_clean.model.host import Host
from dua_clean.model.lazy import lazy
from dua_clean.model.reasons import Code, review
from dua_clean.model.store import CheckoutStore
from dua_clean.model.tool import Environments, Setting, Tool
from dua_clean.model.toolchain import PinFile
from dua_clean.system import formats
from dua_clean.system.locations import locate
from dua_clean.tools.python.virtualenv import VIRTUALENV
from dua_clean.tools.shared.pin_syntax import found_by
from dua_clean.tools.shared.rows import HEX, native
from dua_clean.tools.shared.tool_settings import configured

_POETRY_CONFIG = ("$POETRY_CONFIG_DIR/config.toml", "<config>/pypoetry/config.toml")
_POETRY_CACHE = Setting("POETRY_CACHE_DIR", _POETRY_CONFIG, formats.toml, ("cache-dir",))
_POETRY_ENVIRONMENTS = Setting("POETRY_VIRTUALENVS_PATH", _POETRY_CONFIG, formats.toml, ("virtualenvs/path",))
_OWNERS = f"{__package__}.owners"
_HATCH = ("$HATCH_DATA_DIR", "$XDG_DATA_HOME/hatch", "~/Library/Application Support/hatch")

# fmt: off
_CACHES = (
    native("poetry", "pypoetry/artifacts", "$POETRY_CACHE_DIR/artifacts",
           children=(f"{HEX * 2}/{HEX * 2}/{HEX * 2}/",)),
    native("poetry", "pypoetry/cache", "$POETRY_CACHE_DIR/cache",
           children=(f"repositories/*/{{{HEX * 2},_http}}/",)),
)
# fmt: on


def _poetry_places(host: Host) -> Iterator[str]:
    caches = locate(["$POETRY_CACHE_DIR"], host) or locate(["<cache>/pypoetry"], host)
    yield from ("$POETRY_VIRTUALENVS_PATH", *(f"{cache}/virtualenvs" for cache in caches))
    cache = (configured(_POETRY_CACHE, host) or caches)[0]
    for place in configured(_POETRY_ENVIRONMENTS, host) or ["{cache-dir}/virtualenvs"]:
        yield place.replace("{cache-dir}", cache)


def _pipenv_places(host: Host) -> list[str]:
    return ["$WORKON_HOME", "$XDG_DATA_HOME/virtualenvs", "~/.virtualenvs"]


def _hatch_places(host: Host) -> list[str]:
    return [f"{place}/env/virtual" for place in _HATCH]


POETRY = Tool(
    "poetry",
    caches=_CACHES,
    settings=(_POETRY_CACHE,),
    checkout_stores=(
        CheckoutStore(
            "poetry",
            locate=_poetry_places,
            read=lazy(_OWNERS, "poetry_checkout"),
            rebuild="poetry install",
            has_virtualenvs=True,
        ),
    ),
    virtualenvs=(
        "$XDG_CACHE_HOME/pypoetry/virtualenvs",
        "$POETRY_HOME",
        "$POETRY_DATA_DIR",
        "$XDG_DATA_HOME/pypoetry",
    ),
    surveyed=("poetry.lock",),
    processes="poetry",
    at_work=r"^poetry (?!run\b)(.* )?(install|sync|add|remove|update|lock|build)\b",
)
PIPENV = Tool(
    "pipenv",
    checkout_stores=(
        CheckoutStore(
            "pipenv",
            locate=_pipenv_places,
            read=lazy(_OWNERS, "pipenv_checkout"),
            rebuild="pipenv install",
            has_virtualenvs=True,
        ),
    ),
    pin_files=(
        PinFile(
            "python",
            found_by("python", r"""(?m)^[ \t]*python(?:_full)?_version\s*=\s*["'](\d[\d.]*)"""),
            ("Pipfile",),
        ),
    ),
    virtualenvs=("~/.local/share/virtualenvs",),
    processes="pipenv",
    at_work=r"^pipenv (?!run\b)(.* )?(install|uninstall|sync|update|upgrade)\b",
    shared_environments=("{~/.virtualenvs,$WORKON_HOME}/*",),
)
HATCH = Tool(
    "hatch",
    environments=(
        Environments(
            "hatch",
            _hatch_places,
            "*/*/*/pyvenv.cfg",
            VIRTUALENV,
            review(Code.ENVIRONMENTS, "Hatch keeps it for a project"),
        ),
    ),
    virtualenvs=_HATCH,
    processes="hatch",
)
