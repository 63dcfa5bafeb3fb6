"""conda, mamba and micromamba."""

from dua_clean.model import paths
from dua_clean.model.cache import Cache, Sources
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree
from dua_clean.model.host import Host
from dua_clean.model.lazy import lazy
from dua_clean.model.reasons import Code, Reason, review
from dua_clean.model.rule import AnyName, Rule
from dua_clean.model.tool import Environments, Setting, Tool
from dua_clean.model.visit import Visit
from dua_clean.system import formats, globs
from dua_clean.system.locations import locate
from dua_clean.tools.conda import pixi
from dua_clean.tools.python.virtualenv import LOAD_PATHS
from dua_clean.tools.shared.records import record_of
from dua_clean.tools.shared.rows import HEX, STATE, disposable
from dua_clean.tools.shared.way_back import has, text_of

_ROOTS = (
    *("~/miniconda3", "~/anaconda3", "~/miniforge3", "~/mambaforge", "~/miniconda", "~/opt/anaconda3"),
    *("~/micromamba", "~/.local/share/mamba", "~/.mamba", "~/.conda"),
)
_CONFIG = (
    *("$CONDARC", "$MAMBARC", "~/.condarc", "~/.mambarc", "~/.conda/condarc"),
    *("$XDG_CONFIG_HOME/conda/.condarc", "$XDG_CONFIG_HOME/conda/condarc"),
    *(f"{root}/.condarc" for root in _ROOTS),
)
_MANIFESTS = ("environment.yml", "environment.yaml", "conda-lock.yml")


def _is_no_base(path: str) -> bool:
    return not any(has(path, name) for name in ("envs", "pkgs", "condabin"))


def _listed(host: Host) -> list[str]:
    return text_of(f"{host.home}/.conda/environments.txt").split("\n")


def _directories_of_environments(host: Host) -> list[str]:
    named = (paths.parent(line) for line in _listed(host) if paths.name(paths.parent(line)) == "envs")
    usual = (f"{root}/envs" for root in ("$MAMBA_ROOT_PREFIX", *_ROOTS))
    found = locate(("$CONDA_ENVS_PATH", "$CONDA_ENVS_DIRS", *usual, *named), host)
    return [path for path in found if not path.endswith("/.pixi/envs")]


def known_environments(host: Host) -> list[str]:
    """Wherever they lie."""
    named = (path for top in _directories_of_environments(host) for path in globs.existing(top, "*/"))
    return locate((*_listed(host), *named, "$MAMBA_ROOT_PREFIX", *_ROOTS), host)


def _slow_to_make(find: Find, tree: Tree, visit: Visit) -> list[Reason]:
    return [review(Code.ENVIRONMENTS, "it is a conda environment, which is slow to make again")]


_ENVIRONMENT = Rule(
    "conda",
    "conda",
    (),
    "conda env create",
    inside=("conda-meta/",),
    data=STATE,
    any_name=AnyName(("conda-meta",), "conda-meta is inside", _is_no_base, _MANIFESTS),
    record=record_of(_slow_to_make),
    way_back=lazy(f"{__name__}.environment", "way_back"),
    evidence=lazy(f"{__name__}.environment", "evidence"),
)
_NAMED = review(Code.ENVIRONMENTS, "it is a named conda environment")

# fmt: off
_CACHES = (
    *(Cache("conda", (*(("$CONDA_PKGS_DIRS", "$MAMBA_ROOT_PREFIX/pkgs") if root == _ROOTS[0] else ()),
                      f"{root}/pkgs"), disposable("conda"), separator=",",
            children=(f"cache/{HEX * 8}*", "cache/repodata_shards.db*", "cache/shards/"),
            more_children=lazy(f"{__name__}.store", "unused"),
            sources=Sources(marks=("/info/",), files=lazy(f"{__name__}.packages", "in_its_list")),
            stays=("urls", "urls.txt", "*.lock", "cache/*.lock"), signs=("urls.txt", "*/info/index.json"),
            locks=("*.lock", "cache/*.lock"), programs=("conda", "mamba", "micromamba"))
      for root in _ROOTS),
)
# fmt: on

_CONDA = Tool(
    "conda",
    rules=(_ENVIRONMENT,),
    caches=_CACHES,
    settings=(Setting("CONDA_PKGS_DIRS", _CONFIG, formats.yaml, ("pkgs_dirs",)),),
    environments=(Environments("conda", _directories_of_environments, "*/conda-meta", _ENVIRONMENT, _NAMED),),
    inventory=lazy(f"{__name__}.environment", "inventory"),
    surveyed=("conda-meta",),
    load_paths=tuple(("conda-meta", pattern) for pattern in LOAD_PATHS),
    at_work=r"^(conda|mamba|micromamba) (?!run\b)(.* )?(create|(un)?install|update|upgrade|remove|build)\b",
    shared_environments=tuple(root + "{,/envs/*}" for root in _ROOTS),
)
TOOLS = (_CONDA, pixi.PIXI)
