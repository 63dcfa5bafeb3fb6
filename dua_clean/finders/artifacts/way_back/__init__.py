"""The way back: the one command that makes an artifact again, and the recipe that `rebuild` follows."""

from importlib import import_module
from typing import NamedTuple

from dua_clean import paths
from dua_clean.finders.artifacts.way_back.way import Way, has
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree, Visit, Walk
from dua_clean.model.reasons import Code, review
from dua_clean.model.recipe import as_typed

_WRITE_THEMSELVES = frozenset(("pycache", "python-cache"))  # and come by the thousand
# What is inside, and who then knows the way. A scan loads only those that it meets.
_BY_RECORD = (
    ("pyvenv.cfg", "venv_steps", "virtualenv"),
    ("conda-meta", "conda_steps", "environment"),
    ("CMakeCache.txt", "cmake_steps", "build"),
    ("meson-private", "build_steps", "meson"),
    (".rustc_info.json", "build_steps", "cargo"),
)
_BY_RULE = dict.fromkeys(("web", "vite", "next-export", "nitro"), ("node_steps", "build")) | {
    "cargo": ("build_steps", "cargo")
}


def with_way_back(find: Find) -> Find:
    """For a find of a built-in rule. A config rule's own words are only ever shown."""
    return find if find.rule in _WRITE_THEMSELVES else _inspected(find, _WayBack())


def with_saved_packages(find: Find) -> Find:
    """For a virtualenv or conda environment outside any project: its recipe, and nothing else changed."""
    return _inspected(find, _WayBack(only_recipe=True))


def _inspected(find: Find, inspection: "_WayBack") -> Find:
    return find._replace(policy=find.policy._replace(inspections=(*find.policy.inspections, inspection)))


class _WayBack(NamedTuple):
    only_recipe: bool = False

    def prepare(self, find: Find, walk: Walk) -> Walk:
        return walk

    def judge(self, find: Find, tree: Tree, visit: Visit) -> tuple[Find, Tree]:
        if self.only_recipe and not visit.thorough:
            return find, tree
        try:
            way = _way(find._replace(project=None) if self.only_recipe else find, visit)
            recipe = way.recipe() if way and way.recipe and visit.thorough else None
        except (OSError, ValueError, RecursionError):
            return find, tree  # a record that cannot be read is a matter for the proof
        if way and not self.only_recipe:
            doubts = (review(Code.NOT_FETCHABLE, sentence) for sentence in way.unfetchable[:3])
            command = " && ".join(as_typed(way.steps, paths.parent(find.path) if find.unit else find.project))
            find = find._replace(rebuild=command or find.rebuild, reasons=(*find.reasons, *doubts))
        return find._replace(recipe=recipe or find.recipe), tree


def _way(find: Find, visit: Visit) -> Way | None:
    if paths.name(find.path) == "node_modules":  # Node looks under no other name
        module, function = "node_steps", "install"
    else:
        recorded = ((module, function) for record, module, function in _BY_RECORD if has(find.path, record))
        module, function = next(recorded, _BY_RULE.get(find.rule, ("build_steps", "by_rule")))
    way: Way | None = getattr(import_module(f"{__name__}.{module}"), function)(find, visit)
    return way
