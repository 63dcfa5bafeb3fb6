"""One task's part of the walk. It lists each directory once, by entries and their types.

The search for artifacts and worktrees stops at an artifact, an exclusion and `--depth`. From there the
walk goes on for the sightings alone, unless sizing a candidate gives them.
"""

import errno
import os
import sys
import time
from collections.abc import Set

from dua_clean.model import paths
from dua_clean.model.candidate import Find, Findings, Kind
from dua_clean.model.host import TOMBSTONE_PREFIX
from dua_clean.model.options import Scope
from dua_clean.scan.artifacts import moved
from dua_clean.scan.artifacts.matching import Match, matcher_for
from dua_clean.scan.artifacts.offers import Offers
from dua_clean.scan.artifacts.places import Place
from dua_clean.scan.sightings import SANDBOXES, VIRTUAL, Lookout
from dua_clean.scan.tally import Counting, LargeFile, Tally
from dua_clean.scan.worktrees import worktree_finder
from dua_clean.system import cloud, exclusions
from dua_clean.system.resolver import NoAnswer

_DENIED = "macOS keeps some folders closed; to have them searched, give your terminal Full Disk Access"
_USUAL_TURN, _LONGEST_TURN = 0.02, 0.25  # seconds; the second is for finishing a repository
_SECONDS_PER_ARTIFACT = 0.0003  # of the turn, for sizing and checking it
_ROOT, _UNSEARCHED = -1, -2

# A directory to list: its path, its root, its depth, its place, and whether `space` counts it here.
Stop = tuple[str, str, int, Place | None, bool]


def search_from(root: str) -> Stop:
    return root, root, _ROOT, None, False


def sight_from(path: str, top: str) -> Stop:
    return path, top, _UNSEARCHED, None, False


def is_searched(stop: Stop) -> bool:
    return stop[2] != _UNSEARCHED


def is_counted(stop: Stop) -> bool:
    return stop[4] or stop[2] == _ROOT


class Stretch:
    """Its caller sizes each artifact that it has `met`, with the lookout, or else has it `pass_through`.

    `plain` gets the directories that hold no hidden name, which spares the checks a look for theirs.
    """

    def __init__(
        self,
        scope: Scope,
        tops: Set[str],
        lookout: Lookout,
        plain: set[str],
        counting: Counting | None = None,
    ) -> None:
        self._scope, self._tops, self._lookout, self._plain = scope, tops, lookout, plain
        self._wants_artifacts, self._wants_worktrees = (
            Kind.ARTIFACT in scope.kinds,
            Kind.WORKTREE in scope.kinds,
        )
        self._artifacts, self._offers = matcher_for(scope), Offers(scope)
        self._excluded = exclusions.excluded(scope) or None
        self._resolver = exclusions.resolver(scope)
        # Another root is searched from its own top, which gives each candidate once.
        self._off_limits = {*VIRTUAL, *scope.roots, *map(scope.host.expand, SANDBOXES)}
        self._special = self._off_limits.union(self._resolver.mounts, lookout.limits.closed)
        # A subvolume is a filesystem that the table does not show.
        types = set(self._resolver.mounts.values())
        has_hidden_mounts = scope.options.stay_on_filesystem and (not types or "btrfs" in types)
        self._asks_all = has_hidden_mounts or scope.host.platform == "darwin"
        self._least, self._apart = counting or (0, frozenset())
        self.tally = Tally()
        self.met: list[tuple[Find, list[str] | None]] = []  # each with its subdirectories, if it was listed
        self._large: list[LargeFile] = []
        self._todo: list[Stop] = []
        self._worktrees: list[Find] = []
        self._problems: list[str] = []
        self._notes: list[str] = []
        self._tombstones: list[str] = []
        self._is_incomplete = False

    def run(self, stops: list[Stop], one_step: bool) -> tuple[Findings, list[Stop]]:
        """Its finds are worktrees. It ends between repositories if it can, so one worker opens each."""
        todo, listed, began = self._todo, 0, time.monotonic()
        todo += stops
        most_left = 0 if one_step else 2 if len(stops) == 1 else sys.maxsize  # so that others get a share
        while todo:
            path, root, depth, place, counts = todo.pop()
            listed += 1
            if depth == _UNSEARCHED:
                below = self._lookout.step(path, root)
                todo += [sight_from(one, root) for one in below if one not in self._tops]
            else:
                try:
                    self._visit(path, root, depth, place, counts) if place else self._begin(root)
                except OSError as error:
                    self._report(path, root, error)
            taken = time.monotonic() - began + len(self.met) * _SECONDS_PER_ARTIFACT
            if (
                len(todo) >= most_left
                or taken > _LONGEST_TURN
                or (taken > _USUAL_TURN and not self._is_in_repository())
            ):
                break
        self.tally.add_files(self._large)
        found = Findings(tuple(self._worktrees), tuple(self._problems), tuple(self._notes), listed)
        return found._replace(incomplete=self._is_incomplete, tombstones=tuple(self._tombstones)), todo

    def _is_in_repository(self) -> bool:
        place = self._todo[-1][3] if self._todo else None
        return bool(place and place.project and place.repository)

    def _report(self, path: str, root: str, error: OSError) -> None:
        self._is_incomplete |= path == root
        if error.errno == errno.EPERM and self._scope.host.platform == "darwin" and path != root:
            self._problems.append(_DENIED)
        elif path == root or not isinstance(error, FileNotFoundError | NotADirectoryError):
            self._problems.append(f"{path}: cannot be read: {error.strerror or error}")

    def _begin(self, root: str) -> None:
        if self._least:
            self.tally.passed.append(root)  # until it is counted
        if self._excluded and self._excluded.covering(root):
            self._todo.append(sight_from(root, root))
            return
        self._lookout.begin(root)
        place, reached, match = self._artifacts.descend(root)
        if match is None:
            if place.repository:
                self._met_repository(place.repository, root)
            least = 0 if paths.nearest(root, filter(None, self._apart)) else self._least
            subdirectories, _, size = self._lookout.read(root, least)
            self._branch(root, root, 0, place, subdirectories, self._count(root, size))
            return
        if reached == root:
            self._met_artifact(root, root, match, place, None)
        else:
            self._notes.append(f"{root} is not searched: {match.around(reached)}.")
            self._todo.append(sight_from(root, root))

    def _visit(self, path: str, root: str, depth: int, place: Place, counts: bool) -> None:
        home, match = self._scope.host.home, None
        if counts:
            self.tally.passed.append(path)  # until it is counted
        subdirectories, marks, size = self._lookout.read(path, self._least if counts else 0)
        if not marks or "/." not in "/".join(("", *marks)):
            self._plain.add(path)
        if marks:
            if not paths.within(home, path):
                match = self._artifacts.match_content(path, marks, place)
            if ".git" in marks or "HEAD" in marks:
                self._met_repository(path, root)
        if match or (self._scope.options.names and (match := self._artifacts.match_named(path))):
            self._met_artifact(path, root, match, place, subdirectories)
            return
        counts = counts and self._count(path, size)
        if subdirectories:
            if marks:
                self._todo += map(search_from, moved.by_links(self._scope, path, marks, subdirectories))
            if marks or path == home:
                place = self._artifacts.places.by_content(place, path, marks)
            self._branch(path, root, depth, place, subdirectories, counts)

    def _count(self, path: str, size: tuple[int, bytes, list[LargeFile]] | None) -> bool:
        if size:
            self.tally.passed.pop()
            self.tally.sizes[path], links, large = size
            self._large += large
            if links:
                self.tally.links.append((path, links))
        return bool(size)

    def _branch(
        self, path: str, root: str, depth: int, above: Place, subdirectories: list[str], counts: bool
    ) -> None:
        prefix, artifacts = path.rstrip("/") + "/", self._artifacts
        is_deepest = depth == self._scope.options.depth
        for name in subdirectories:
            below = prefix + name
            place = None if is_deepest else self._place_if_searched(below, above)
            match = place and artifacts.match_name(below, name)
            if place and (not match or paths.within(self._scope.host.home, below)):
                goes_on_counting = counts and below not in self._apart
                self._todo.append((below, root, depth + 1, place, goes_on_counting))
                if goes_on_counting:
                    continue
            elif place and match:
                self._met_artifact(below, root, match, place, None)
            else:
                self._only_sight(below, root)
            if counts:
                self.tally.passed.append(below)

    def _place_if_searched(self, path: str, above: Place) -> Place | None:
        if self._excluded and self._excluded.covering(path):
            return None
        if not self._asks_all and path not in self._special:
            return self._artifacts.places.by_name(above, path)
        if not self._may_enter(path):
            return None
        place = self._artifacts.places.by_name(above, path)
        return None if place.installed and path in self._lookout.limits.closed else place

    def _may_enter(self, path: str) -> bool:
        if path in self._off_limits:
            return False
        try:
            self._resolver.require(path)
        except NoAnswer as error:
            if not error.excluded:
                self._problems.append(f"{path}: cannot be read: {error.strerror}")
            return False
        if self._scope.options.stay_on_filesystem and os.path.ismount(path):
            return False
        return not cloud.is_placeholder(path, self._scope.host)

    def _only_sight(self, path: str, root: str) -> None:
        if path not in self._tops and self._lookout.enters(path, root):
            self._todo.append(sight_from(path, root))

    def _met_repository(self, top: str, root: str) -> None:
        if self._wants_worktrees:
            self._worktrees += worktree_finder.around(top, root, self._scope)

    def _met_artifact(
        self, path: str, root: str, match: Match, place: Place, subdirectories: list[str] | None
    ) -> None:
        if self._wants_worktrees and (
            os.path.lexists(f"{path}/.git") or (path == root and os.path.lexists(f"{path}/HEAD"))
        ):
            self._met_repository(path, root)
        if self._wants_artifacts and (find := self._offers.offer(path, match, place, root)):
            self.met.append((find, subdirectories))
            return
        if self._wants_artifacts and paths.name(path).startswith(TOMBSTONE_PREFIX):
            self._tombstones.append(path)
        self.pass_through(path, root, subdirectories)

    def pass_through(self, artifact: str, root: str, subdirectories: list[str] | None) -> None:
        """For the sightings alone."""
        if subdirectories is not None:
            for name in subdirectories:
                self._only_sight(paths.child(artifact, name), root)
        elif artifact == root:
            self._todo.append(sight_from(root, root))
        else:
            self._only_sight(artifact, root)
