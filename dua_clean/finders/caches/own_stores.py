"""Stores that their tool's own command empties, and what a walk of one needs to be told."""

import os
from typing import NamedTuple

from dua_clean import paths, patterns
from dua_clean.evidence import programs
from dua_clean.evidence.directories import names_in
from dua_clean.model.cache import Cache
from dua_clean.model.candidate import Find
from dua_clean.model.content import Tree, Visit, Walk
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Status, proof, review


def as_store(find: Find, cache: Cache, scope: Scope) -> Find:
    """Without its tool, it can only be taken whole, by a person's decision."""
    from dua_clean.disposal.actions.command import Clean
    from dua_clean.finders.caches.linkers import link_into

    if any(reason.status is not Status.READY for reason in find.reasons):
        return find
    commands = [command.split() for command in cache.commands]
    words = next((one for one in commands if programs.locate(one[0], scope.host.env)), None)
    linked = link_into(find.path, scope)
    doubts = [linked] if linked else []
    if words is None:
        doubts.append(review(Code.NO_TOOL, f"{commands[0][0]} is not on PATH to run `{_short(commands[0])}`"))
        policy = find.policy._replace(precious=(*find.policy.precious, cache.precious))
        return find._replace(reasons=(*find.reasons, *doubts), policy=policy)

    def filled(text: str) -> str:
        return text.format(path=find.path, parent=paths.parent(find.path))

    env = tuple((name, filled(value)) for name, _, value in (one.partition("=") for one in cache.env))
    names = names_in(f"{find.path}/{cache.command_for_each}") if cache.command_for_each else []
    action = Clean(tuple(map(filled, words)), env=env, each=tuple(n for n in names if n[0].isalnum()))
    said = proof(Code.OWN_COMMAND, f"`{_short(words)}` cleans it, which cannot be undone")
    more = (_UsedPackages(cache.package_sign),) if cache.package_sign else ()
    policy = find.policy._replace(inspections=(*find.policy.inspections, *more))
    return find._replace(reasons=(*find.reasons, said, *doubts), action=action, policy=policy)


def _short(words: list[str]) -> str:
    return " ".join(words[:2] + [word for word in words[2:3] if not word.startswith("--")])


class OwnCopies(NamedTuple):
    """The repositories at these gitignore lines are mirrors that the tool keeps for itself."""

    places: tuple[str, ...]

    def prepare(self, find: Find, walk: Walk) -> Walk:
        return walk

    def judge(self, find: Find, tree: Tree, visit: Visit) -> tuple[Find, Tree]:
        expected = patterns.from_lines(self.places)
        others = (
            marker
            for marker in tree.markers
            if marker.code != "repository"
            or not expected.excluding(os.fsencode(paths.relative(marker.path, find.path)))
        )
        return find, tree._replace(markers=tuple(others))


class _UsedPackages(NamedTuple):
    """A package that an environment has a hard link into stays whole, so none of it is promised."""

    sign: str

    def prepare(self, find: Find, walk: Walk) -> Walk:
        return walk._replace(rows=True)

    def judge(self, find: Find, tree: Tree, visit: Visit) -> tuple[Find, Tree]:
        rows, ending = sorted(tree.rows.each(), key=lambda row: row[0] + b"/"), os.fsencode(f"/{self.sign}")
        packages = {path.removesuffix(ending) for path, _ in rows if path.endswith(ending)}
        sizes, used, package = dict[bytes, int](), set(), b"\0"
        for path, row in rows:
            package = package if path.startswith(package) else path + b"/" if path in packages else b"\0"
            sizes[package] = sizes.get(package, 0) + row.size
            used |= {package} if row.linked else set()
        left = sum(size for package, size in sizes.items() if package not in used or package == b"\0")
        return find, tree._replace(usage=tree.usage._replace(reclaim=min(left, tree.usage.reclaim)))
