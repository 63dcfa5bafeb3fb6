"""A worktree goes with its repository's entry for it, and comes back with it.

The tree always moves first and returns last. So a crash can leave an entry with no tree, which Git
calls prunable, and never a tree with no entry.
"""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypedDict

from dua_clean import display, ownership, paths, textfile
from dua_clean.disposal import moves, tombstones
from dua_clean.evidence.directories import identify, names_in
from dua_clean.model.action import Action, Mode
from dua_clean.model.candidate import Candidate
from dua_clean.validation import checked

if TYPE_CHECKING:
    from dua_clean.disposal.disposer import Disposer

BESIDE_A_SLOT = ".entry"  # in it are record.json and `content`, a copy of the entry


class _Record(TypedDict):
    version: Literal[1]
    entry: str
    commit: str


@dataclass(frozen=True)
class RemoveWorktree(Action):
    entry: str = ""
    commit: str = ""

    def perform(self, candidate: Candidate, mode: Mode, disposer: "Disposer") -> None:
        moves.announce(self.entry)
        disposer.take_tree(candidate, mode, self._copy_beside)
        if mode is not Mode.TRASH and not os.path.lexists(candidate.path):  # a trash cannot bring it back
            try:
                self._remove_entry(disposer)
            except OSError as error:
                disposer.warnings.append(f"{display.cause(error)}; `git worktree prune` removes that entry")

    def _copy_beside(self, slot: str) -> None:
        saved = slot + BESIDE_A_SLOT
        ownership.make_directory(saved)
        _copy(self.entry, f"{saved}/content")
        record = {"version": 1, "entry": self.entry, "commit": self.commit}
        textfile.replace(f"{saved}/record.json", json.dumps(record).encode() + b"\n", 0o600)

    def _remove_entry(self, disposer: "Disposer") -> None:
        def done(failure: str | None, tombstone: str | None) -> None:
            if failure:
                disposer.warnings.append(f"{self.entry} was not wholly removed: {failure}")
            elif tombstone:
                disposer.journal.write("finished", path=tombstone, tombstone=tombstone)

        with moves.opened(self.entry) as descriptor:
            identity = identify(descriptor)
        # Not among the other entries, where Git would take it for one.
        if not disposer.deleter.bury(
            self.entry, identity, 0, done, tombstones.beside(paths.parent(self.entry))
        ):
            disposer.deleter.remove_in_place(self.entry, identity, done)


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
        _copy(f"{saved}/content", draft)
        if not _can_have_its_branch(draft, common, record["commit"]):
            textfile.replace(f"{draft}/HEAD", f"{record['commit']}\n".encode())
        ownership.make_directories(entries, 0o777)
        os.rename(draft, entry)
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
    return os.path.realpath(os.path.join(paths.parent(file), _line(file)))


def _line(file: str) -> str:
    with suppress(FileNotFoundError, NotADirectoryError):
        return os.fsdecode(textfile.read_bytes(file, 256 << 20)).strip()
    return ""


def _copy(source: str, destination: str) -> None:
    """With its owner, which matters under sudo."""
    shutil.copytree(source, destination, symlinks=True)
    if os.geteuid() == 0:
        owner = os.stat(source)
        for above, _, files in os.walk(destination):
            for path in (above, *(f"{above}/{name}" for name in files)):
                os.lchown(path, owner.st_uid, owner.st_gid)
