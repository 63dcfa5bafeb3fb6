"""From a find to the dead part of it, which its tool's own records name."""

from dataclasses import replace
from functools import partial
from itertools import filterfalse

from dua_clean.guard.disk import Disk
from dua_clean.model import display, paths
from dua_clean.model.action import Action, RemovePaths, RunCommand
from dua_clean.model.candidate import Find, Kind
from dua_clean.model.content import Tree, Walk
from dua_clean.model.dead import Dead, Piece
from dua_clean.model.description import Description, Inspection
from dua_clean.model.reasons import Code, Reason, Status, hold, proof, skip
from dua_clean.model.visit import Visit
from dua_clean.system import exclusions, tree

_NO_RECORDS = skip(Code.NOTHING_DEAD, "its tool keeps no records by which a part could be proven dead")
_NOTHING = skip(Code.NOTHING_DEAD, "nothing in it is proven dead")
_ALL_USED = skip(Code.NOTHING_DEAD, "it holds nothing that the installs which stay can do without")
# These speak against taking all of it, and say nothing of a part that is dead.
_ABOUT_THE_WHOLE = (Code.NO_MANIFEST, Code.OWN_COMMAND, Code.LINKED, Code.NO_TOOL, Code.DOWNLOAD)


def narrowed(find: Find, visit: Visit, disk: Disk) -> Find:
    """Under `--trim`, and for a store that installs need, the find with an action for only its dead part."""
    is_trim = visit.scope.options.trim
    if is_trim:  # whatever else is said of it, it never goes whole
        find = find._replace(is_trim=True, action=RemovePaths(()), unit=()).inspected_by(_NONE_FREED)
    if not find.rule or not (is_trim or find.policy.is_evidence):
        return find
    if find.policy.trim is None:
        return find._replace(reasons=(_NO_RECORDS,), policy=find.policy._replace(inspections=(_NONE_FREED,)))
    if any(reason.status is not Status.READY for reason in find.reasons):
        return find
    try:
        dead = find.policy.trim(find, visit)
    except (OSError, ValueError) as error:
        cause = display.cause(error)
        dead = Dead(reasons=(hold(Code.BAD_RECORD, f"its tool's records cannot be used: {cause}"),))
    pieces = [piece for piece in dead.pieces if not is_trim or _is_in_bounds(piece, disk)]
    going = tuple(path for piece in pieces for path in piece.paths)
    reasons = [one for one in find.reasons if not is_trim or one.code not in _ABOUT_THE_WHOLE]
    reasons += dead.reasons
    if not going:
        reasons.append(_NOTHING if is_trim else _ALL_USED)
    elif is_trim and not any(reason.code is Code.DEAD for reason in reasons):
        reasons.append(proof(Code.DEAD, "its tool's own records prove a part of it dead"))
    policy, action = find.policy, _action(dead, pieces, going)
    if isinstance(action, RunCommand):
        policy = policy._replace(dead=going)
    if is_trim:
        kept = policy.inspections[:-1] if find.kind is Kind.CACHE else ()
        policy = policy._replace(inspections=kept, data=(), without_git=(), salvaged=False)
    find = find._replace(reasons=tuple(dict.fromkeys(reasons)), policy=policy, action=action)
    is_walked_whole = is_trim or isinstance(action, RunCommand) or not going
    return find.inspected_by(Inspection(partial(_measure, going))) if is_walked_whole else find


def _is_in_bounds(piece: Piece, disk: Disk) -> bool:
    bounds = [one for one in (disk.protected, disk.excluded) if one and not isinstance(one, Reason)]
    return not bounds or not any(exclusions.keeping(path, path, bounds) for path in piece.paths)


def _action(dead: Dead, pieces: list[Piece], going: tuple[str, ...]) -> Action:
    if dead.command and going:
        names = tuple(piece.name for piece in pieces if piece.name)
        unnamed = tuple(path for piece in pieces if not piece.name for path in piece.paths)
        return RunCommand((dead.command,), dead.env, names, unnamed if dead.takes_names else ())
    return RemovePaths(going)


def _measure(going: tuple[str, ...], find: Find, whole: Tree, visit: Visit) -> Description:
    named = set(going)
    outermost = tuple(path for path in going if named.isdisjoint(paths.ancestors(path)))
    freed = tree.measure_whole(Walk(find.path, parts=outermost)).usage.reclaim if going else 0
    return Description(most_freed=freed)


_NONE_FREED = Inspection(partial(_measure, ()))


def without(action: Action, earlier: Action | None) -> Action | None:
    """The part of a trim that an earlier one did not have. A command without names is all or nothing."""
    if isinstance(action, RemovePaths | RunCommand) and isinstance(earlier, RemovePaths | RunCommand):
        left = tuple(filterfalse(set(earlier.paths).__contains__, action.paths))
        if isinstance(action, RemovePaths):
            return RemovePaths(left) if left else None
        if action.names or action.paths:
            known = earlier.names if isinstance(earlier, RunCommand) else ()
            names = tuple(filterfalse(set(known).__contains__, action.names))
            return replace(action, names=names, paths=left) if names or left else None
    return action
