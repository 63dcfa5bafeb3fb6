"""Environments that a tool keeps away from their projects.

One that its project's lockfile can make again is judged as that project's `.venv` would be. The rest
are for review.
"""

import os
from collections.abc import Callable, Collection, Iterator

from dua_clean.model import paths, shell
from dua_clean.model.candidate import Find, Findings, Kind, Policy
from dua_clean.model.content import Tree
from dua_clean.model.description import Description, Inspection
from dua_clean.model.lazy import lazy
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, proof, refuse, review
from dua_clean.model.visit import Visit
from dua_clean.scan.orphans import orphan_finder
from dua_clean.system import exclusions, globs, locations
from dua_clean.system.markers import first_present
from dua_clean.tools import catalog
from dua_clean.tools.python.virtualenv import VIRTUALENV

_project_of = lazy("dua_clean.tools.python.owners", "project_of")
_POLICY = Policy(precious=(("PG_VERSION", "ibdata1", "WiredTiger", "!**/site-packages/**"),))


def territory(scope: Scope) -> list[str]:
    places = (place for row in catalog.ENVIRONMENTS for place in row.locate(scope.host))
    return [*locations.locate(places, scope.host), *orphan_finder.territory(scope)]


def search(scope: Scope) -> Findings:
    return Findings(tuple(_finds(scope, lambda path: True)))


def recognise(wanted: Collection[str], scope: Scope) -> dict[str, Find]:
    return {one.path: one for one in _finds(scope, wanted.__contains__)}


def _finds(scope: Scope, is_wanted: Callable[[str], bool]) -> Iterator[Find]:
    for row in catalog.ENVIRONMENTS:
        for top in locations.locate(row.locate(scope.host), scope.host):
            for path in _holding(top, row.pattern, is_wanted):
                yield orphan_finder.as_environment(_find(path, row.tool, row.doubt), row.rule)
    stores = orphan_finder.territory(scope)
    stored = [path for top in stores for path in _holding(top, "*/pyvenv.cfg", is_wanted)]
    for path, living in orphan_finder.living_environments(stored, scope).items():
        if living.rule == "poetry" or (living.rule == "pipenv" and living.project):
            found = _find(path, living.rule, proof(Code.RULE, f"{living.rule} keeps it for a project"))
            found = orphan_finder.as_environment(
                found.inspected_by(_OF_ITS_PROJECT), VIRTUALENV, for_project=True
            )
        else:
            found = _find(path, living.rule, review(living.reasons[0].code, living.reasons[0].text))
            found = orphan_finder.as_environment(found, VIRTUALENV)
        yield found._replace(project=living.project, rebuild=living.rebuild)


def _of_its_project(find: Find, tree: Tree, visit: Visit) -> Description:
    if project := find.project or _project_of(find.path, visit.survey()):
        return Description(tuple(_as_its_venv(project, visit.scope)), project=project)
    return Description((review(Code.NO_RECORD, "nothing says which project it belongs to"),))


_OF_ITS_PROJECT = Inspection(_of_its_project)


def _as_its_venv(project: str, scope: Scope) -> Iterator[Reason]:
    for bounds in filter(None, (exclusions.protected_now(scope), exclusions.excluded(scope))):
        if isinstance(bounds, Reason):
            yield bounds
        elif entry := bounds.covering(f"{project}/.venv"):
            yield refuse(bounds.code, f"its project {project} is kept by {entry}")
    if paths.nearest(project, scope.roots) is None:
        yield review(Code.ALIVE, f"its project {project} is not in the directories that were searched")
    if lockfile := first_present(project, VIRTUALENV.lockfiles):
        yield proof(Code.LOCKFILE, f"{project}/{lockfile} says how to make it again")
    else:
        yield review(Code.NO_LOCKFILE, f"its project {project} has no lockfile")


def _holding(top: str, pattern: str, is_wanted: Callable[[str], bool]) -> list[str]:
    found = filter(is_wanted, map(paths.parent, globs.existing(top, pattern)))
    return [path for path in found if os.path.realpath(path) == path]


def _find(path: str, tool: str, reason: Reason) -> Find:
    rebuild = shell.command(("dua-clean", "rebuild", path))
    found = Find(path, Kind.CACHE, tool, tool, paths.name(path), paths.parent(path), (reason,), rebuild)
    return found._replace(policy=_POLICY)
