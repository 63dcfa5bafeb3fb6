"""A worktree goes with its repository's entry for it, and comes back with it.

The tree always moves first and returns last. So a crash can leave an entry with no tree, which Git
calls prunable, and never a tree with no entry.
"""

import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, TypedDict

from dua_clean.disposal import moves, tombstones
from dua_clean.disposal.delete import Deleter, Ending
from dua_clean.disposal.saving import Saving
from dua_clean.model import display, paths
from dua_clean.model.action import RemoveWorktree
from dua_clean.model.candidate import Find
from dua_clean.model.host import Host
from dua_clean.system import ownership, textfile
from dua_clean.system.directories import identify, names_in
from dua_clean.system.git import layout, program
from dua_clean.system.validation import checked

BESIDE_A_SLOT = ".entry"  # in it are record.json and `content`, a copy of the entry
# Gitignore lines for what is saved of an entry: all but what a new checkout has again.
NOT_GITS = (
    *("*", "!*/", "!HEAD", "!ORIG_HEAD", "!FETCH_HEAD", "!REBASE_HEAD", "!AUTO_MERGE", "!COMMIT_EDITMSG"),
    *("!index", "!sharedindex.*", "!/gitdir", "!/commondir", "!/reftable/*", "!/modules/**/packed-refs"),
    *("!/modules/**/objects/**", "!/modules/**/refs/**", "!/modules/**/reftable/*", "!**/hooks/*.sample"),
)


class _Record(TypedDict):
    version: Literal[1]
    entry: str
    commit: str


def keep_commit(find: Find, host: Host) -> None:
    """Before a worktree goes. Like `copy_beside` and `remove`, it passes over any other find."""
    if not isinstance(action := find.action, RemoveWorktree):
        return
    moves.announce(action.entry)
    if action.ref:
        try:
            answer = program.run(
                host, find.path, ("-c", "core.hooksPath=/dev/null", "update-ref", action.ref, action.commit)
            )
        except layout.GitError as error:
            raise OSError(str(error)) from error
        if answer.status:
            raise OSError(f"{action.ref} could not be made to keep its commit: {answer.complaint}")


def copy_beside(find: Find, slot: str) -> None:
    if not isinstance(action := find.action, RemoveWorktree):
        return
    saved = slot + BESIDE_A_SLOT
    ownership.make_directory(saved)
    _copy(action.entry, f"{saved}/content")
    record = {"version": 1, "entry": action.entry, "commit": action.commit}
    textfile.replace(f"{saved}/record.json", json.dumps(record).encode() + b"\n", 0o600)


def remove(find: Find, deleter: Deleter, warn: Callable[[str], None], saving: Saving | None = None) -> None:
    if not isinstance(find.action, RemoveWorktree) or os.path.lexists(find.path):
        return
    entry = find.action.entry

    def done(ending: Ending) -> None:
        failure, tombstone, _ = ending
        if failure:
            warn(f"{entry} was not wholly removed: {failure}")
        elif tombstone:
            deleter.journal.write("finished", path=tombstone, tombstone=tombstone)

    try:
        with moves.opened(entry) as descriptor:
            identity = identify(descriptor)
        # Not among the other entries, where Git would take it for one.
        if not deleter.bury(entry, identity, 0, done, saving, tombstones.beside(paths.parent(entry))):
            deleter.remove_in_place(entry, identity, done, saving)
    except OSError as error:
        warn(f"{display.cause(error)}; `git worktree prune` removes that entry")


def put_back(slot: str, top: str) -> None:
    """Make the entry for the worktree that waits in a slot of the quarantine, if it is one."""
    saved, dot_git = slot + BESIDE_A_SLOT, f"{slot}/{paths.name(top)}/.git"
    if not os.path.isdir(saved):
        return
    try:
        record = checked(json.loads(textfile.read_text(f"{saved}/record.json")), _Record)
    except (ValueError, RecursionError) as error:
        raise OSError(f"{saved}/record.json is damaged, or too new") from error
    entries = paths.parent(record["entry"])
    common = paths.parent(entries)
    if paths.name(entries) != "worktrees" or not os.path.isdir(f"{common}/objects"):
        return  # its files come back all the same
    entry = record["entry"]
    while os.path.lexists(entry) and _named_by(f"{entry}/gitdir") != f"{top}/.git":
        entry += "1"  # a later worktree has taken its name
    moves.announce(entry)
    if not os.path.lexists(entry):
        draft = f"{common}/{paths.name(entry)}.dua-clean"
        shutil.rmtree(draft, ignore_errors=True)
        try:
            _copy(f"{saved}/content", draft)
            has_plain_refs = not os.path.isdir(f"{draft}/reftable")
            if has_plain_refs and not _can_have_its_branch(draft, common, record["commit"]):
                textfile.replace(f"{draft}/HEAD", f"{record['commit']}\n".encode())
            ownership.make_directories(entries, 0o777)
            os.rename(draft, entry)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    if entry != record["entry"]:
        textfile.replace(dot_git, os.fsencode(f"gitdir: {entry}\n"))


def _can_have_its_branch(entry: str, common: str, commit: str) -> bool:
    """Not if that was moved, deleted or checked out elsewhere meanwhile. Then it comes back detached."""
    head = _line(f"{entry}/HEAD")
    branch = head.removeprefix("ref: ")
    others = (common, *(f"{common}/worktrees/{name}" for name in names_in(f"{common}/worktrees")))
    is_taken = any(_line(f"{other}/HEAD") == head for other in others if os.path.exists(f"{other}/index"))
    packed = f"\n{_line(f'{common}/packed-refs')}\n"
    loose = _line(f"{common}/{branch}")
    return not is_taken and (loose == commit if loose else f"\n{commit} {branch}\n" in packed)


def _named_by(file: str) -> str:
    return os.path.realpath(layout.pointer(file)) if os.path.exists(file) else ""


def _line(file: str) -> str:
    with suppress(FileNotFoundError, NotADirectoryError):
        return os.fsdecode(textfile.read_bytes(file, 256 << 20)).strip()
    return ""


def _copy(source: str, destination: str) -> None:
    """With its owner, which matters under sudo."""
    try:
        shutil.copytree(source, destination, symlinks=True)
    except shutil.Error as error:  # a list of every file's failure, as text
        cause = error.args[0][0][2].partition("] ")[2].partition(":")[0]
        raise OSError(f"its repository's entry for it could not be copied: {cause}") from error
    if os.geteuid() == 0:
        owner = os.stat(source)
        for above, _, files in os.walk(destination):
            for path in (above, *(f"{above}/{name}" for name in files)):
                os.lchown(path, owner.st_uid, owner.st_gid)
