"""How names, sizes and ages are shown to a person."""

import os
import time
from functools import lru_cache
from itertools import islice

from dua_clean.model import paths
from dua_clean.model.action import RemovePaths, RunCommand
from dua_clean.model.candidate import Candidate, Kind
from dua_clean.model.reasons import Code, Status

_FIXED_UNITS = {
    "gb": ("GB", 1000**3),
    "gib": ("GiB", 1024**3),
    "mb": ("MB", 1000**2),
    "mib": ("MiB", 1024**2),
}
SIZE_FORMATS = ("metric", "binary", "bytes", *_FIXED_UNITS)
_SHORT_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_AGES = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400))
EMPTYING_THE_TRASH = "To empty the trash, use your file manager, or on Linux run: gio trash --empty"
_MOST_NAMED = 4
_USES = {Code.IN_USE, Code.TMUX, Code.ON_PATH, Code.REFERENCED, Code.LINKED, Code.UNIT}


def escape(text: str) -> str:
    """Spell out control characters, bidi marks and undecodable bytes, which a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else _spelt(character) for character in text)


def _spelt(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return _SHORT_ESCAPES.get(character) or ascii(character)[1:-1]


def tilde(path: str, home: str) -> str:
    return "~" + path[len(home) :] if home != "/" and paths.within(path, home) else path


@lru_cache(maxsize=1024)  # thousands of small caches have few sizes
def size(amount: int, style: str = "metric") -> str:
    if style in _FIXED_UNITS:
        unit, length = _FIXED_UNITS[style]
        return f"{amount / length:.2f} {unit}"
    if style == "bytes" or abs(amount) < (1024 if style == "binary" else 1000):
        return f"{amount} B"
    import humanize  # a listing for a script never needs it

    return humanize.naturalsize(amount, binary=style == "binary")


def freed(change: int, style: str = "metric") -> str:
    """The measured change in free space. Other programs write too, so a loss says nothing of ours."""
    return f"Free space grew by {size(change, style)}." if change > 0 else ""


def rest(candidate: Candidate, style: str = "metric") -> str:
    """What becomes of the part of it that would not be freed. Empty if that is too little to matter."""
    usage, find = candidate.usage, candidate.find
    staying = usage.size - usage.reclaim
    if staying * 20 <= usage.size or (find.is_trim and not candidate.ready):
        return ""
    if find.is_trim:
        return f"the other {size(staying, style)} stays"
    if isinstance(find.action, RunCommand) and not usage.shared:
        return f"its tool's command leaves the other {size(staying, style)}"
    if usage.cloned * 2 > staying:
        return f"{size(staying, style)} more is shared with clones or snapshots of its files"
    if frees_store(candidate):
        return f"frees {size(candidate.freed_with_store, style)} together with {find.store}"
    if not usage.shared:
        return f"the other {size(staying, style)} stays"
    others = "projects" if candidate.kind is not Kind.ARTIFACT else find.store or "a store or another project"
    return f"{size(staying, style)} more is shared, hard-linked with {others}"


def frees_store(candidate: Candidate) -> bool:
    """Whether its store holds enough for it alone to be worth a word."""
    return (candidate.freed_with_store - candidate.usage.reclaim) * 20 > candidate.usage.size


def parts(candidate: Candidate) -> str:
    """The first few of the paths that go, where the directory itself stays."""
    action = candidate.find.action
    going = dict.fromkeys(action.paths if isinstance(action, RemovePaths) else ())
    outermost = (path for path in going if going.keys().isdisjoint(paths.ancestors(path)))
    first = [paths.relative(path, candidate.path) for path in islice(outermost, _MOST_NAMED + 1)]
    return escape(", ".join(first[:_MOST_NAMED]) + (" and more" if len(first) > _MOST_NAMED else ""))


def can_be_trimmed(candidate: Candidate) -> bool:
    """It stays only because it is in use, and its tool keeps records of what is dead."""
    if not candidate.find.policy.trim or candidate.find.is_trim:
        return False
    keeping = {reason.code for reason in candidate.reasons if reason.status is not Status.READY}
    return bool(keeping) and keeping <= _USES


def has_nothing_dead(candidate: Candidate) -> bool:
    """It is from a trim scan, and only that keeps it."""
    is_passed = candidate.find.is_trim and candidate.status is Status.SKIP
    return is_passed and any(reason.code is Code.NOTHING_DEAD for reason in candidate.reasons)


def is_hidden(candidate: Candidate) -> bool:
    """Unless it is asked for."""
    return not candidate.ready and (candidate.status is Status.REFUSED or has_nothing_dead(candidate))


def sort_of(name: str, kind: Kind) -> str:
    """A rule's or a tool's name with the kind, unless it says that already."""
    return name if kind in name.lower() else f"{name} {kind}".lstrip()


def age(seconds: float) -> str:
    for unit, span in _AGES:
        if seconds >= span:
            return f"{int(seconds // span)}{unit}"
    return "today"


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def directories(number: int) -> str:
    return count(number, "directory", "directories")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def cause(error: Exception) -> str:
    """An error as a phrase that names its file, if it has one."""
    if not isinstance(error, OSError):
        return str(error)
    what = error.strerror or str(error)
    return f"{os.fsdecode(error.filename)}: {what}" if isinstance(error.filename, str | bytes) else what


def timestamp(moment: float) -> str:
    """UTC in ISO 8601. A file's time can be anything, so it is kept to the years that have four digits."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(min(max(moment, 0), 253402300799)))
