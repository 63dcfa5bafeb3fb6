"""The JSON document of a listing, a plan and a disposal; and a plan read back as bare choices."""

from __future__ import annotations

import json
import os
import re
import shlex
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from dua_clean import display, paths, textfile
from dua_clean.model import Candidate, Choice, InputError, Kind, Status, Tier, largest_first
from dua_clean.scan.groups import Forest
from dua_clean.scan.totals import Totals
from dua_clean.scope import Scope

VERSION = 1
LARGEST = 64 << 20
MOST_ENTRIES = 200_000


def document(
    candidates: Iterable[Candidate], scope: Scope, problems: Sequence[str] = (), notes: Sequence[str] = ()
) -> dict[str, Any]:
    ordered = largest_first(candidates)
    forest = Forest(candidate for candidate in ordered if candidate.find.rule)
    totals = Totals((candidate for candidate in ordered if candidate.ready), scope.count_hard_links)
    return {
        "version": VERSION,
        "createdAt": display.timestamp(time.time()),
        "home": scope.host.home,
        "roots": list(scope.roots),
        "entries": [_entry(candidate, forest) for candidate in ordered],
        "totals": {"sizeBytes": totals.size, "reclaimBytes": totals.reclaim},
        "problems": sorted(problems),
        "notes": list(notes),
    }


def _entry(candidate: Candidate, forest: Forest) -> dict[str, Any]:
    find, usage = candidate.find, candidate.usage
    group = forest.group_of(candidate)
    return {
        "path": find.path,
        "kind": find.kind,
        "rule": find.rule,
        "tier": candidate.tier,
        "status": Status.SKIP if candidate.status is Status.GONE else candidate.status,
        "sizeBytes": usage.size,
        "reclaimBytes": usage.reclaim,
        "entryCount": usage.entries,
        "newestMTime": display.timestamp(usage.newest),
        "ownerLabel": find.label,
        "group": group.path if group else None,
        "reasons": [f"{reason.code}: {reason.text}" for reason in candidate.reasons],
        "rebuild": find.rebuild,
    }


def encode(content: object, indent: int | None = None) -> bytes:
    """UTF-8 in which names stay legible, except for what a terminal would act on."""
    text = json.dumps(content, ensure_ascii=False, indent=indent)
    if not text.isascii() or "\x7f" in text:
        text = re.sub(
            r"[^\0-~]", lambda one: one[0] if one[0].isprintable() else json.dumps(one[0])[1:-1], text
        )
    return text.encode() + b"\n"


def write(path: str, content: Mapping[str, Any]) -> None:
    """Replace a file whole or not at all."""
    data = encode(content, indent=2)
    target = os.path.realpath(path)
    is_special = os.path.exists(path) and not os.path.isfile(path)
    draft = path if is_special else f"{target}.{os.getpid()}.part"
    try:
        with open(draft, "wb" if is_special else "xb") as file:
            file.write(data)
        if not is_special:
            os.replace(draft, target)
    except OSError as error:
        if not is_special:
            with suppress(OSError):
                os.unlink(draft)
        raise OSError(error.errno, error.strerror, path) from error


def apply_command(file: str, candidates: Sequence[Candidate], scope: Scope) -> str:
    """The command that applies this plan. `apply` trusts only paths, so the rest must be flags."""
    words = ["dua-clean", "apply", f"./{file}" if file.startswith("-") else file]
    # Artifacts are judged against the directory that was scanned; the other kinds only need to be in one.
    roots = {c.find.root for c in candidates if c.find.kind is Kind.ARTIFACT}
    roots |= {c.find.root for c in candidates if not paths.within(c.path, scope.host.home)}
    if any(candidate.find.kind is Kind.TOOLCHAIN for candidate in candidates):
        roots.update(scope.roots)  # so that their pins are read again
    for root in sorted(roots - {scope.host.home}):
        words += "--root", root
    if scope.names:
        words.append(f"--names={','.join(scope.names)}")
    flags = {
        "--apparent-size": scope.apparent_size,
        "--count-hard-links": scope.count_hard_links,
        "--ignore-live": scope.ignore_live,
        "--no-protect-locked": not scope.protect_locked,
        "--allow-review": any(candidate.tier is Tier.REVIEW for candidate in candidates),
    }
    return shlex.join((*words, *(flag for flag, needed in flags.items() if needed), "--yes"))


def read(file: str, spellings: Mapping[str, str], allow_review: bool) -> list[Choice]:
    """Each path of a plan once. `spellings` maps `~` and roots as they are typed to where they are."""
    content = _load(file)
    if not isinstance(content, dict):
        raise InputError(f'{file}: a plan is a JSON object with "version" and "entries".')
    version, entries = content.get("version"), content.get("entries")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{file}: plan version {version} is newer than this dua-clean, which reads {VERSION}."
        )
    if type(version) is not int or version < 1:
        raise InputError(f'{file}: "version" must be {VERSION}.')
    if not isinstance(entries, list):
        raise InputError(f'{file}: "entries" must be a list.')
    if len(entries) > MOST_ENTRIES:
        raise InputError(f"{file}: a plan may have at most {MOST_ENTRIES:,} entries.")
    sizes: dict[str, int | None] = {}
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict) or not isinstance(entry.get("path"), str):
            raise InputError(f'{file}: entry {number} must be an object with a "path" string.')
        size = entry.get("sizeBytes")
        if size is not None and not (type(size) in (int, float) and 0 <= size < 1 << 64):
            raise InputError(f'{file}: "sizeBytes" of entry {number} must be a number of bytes.')
        path = _respell(entry["path"], spellings)
        sizes[path] = min(
            (int(known) for known in (size, sizes.get(path)) if known is not None), default=None
        )
    return [Choice(path, size, None, allow_review) for path, size in sizes.items()]


def _respell(path: str, spellings: Mapping[str, str]) -> str:
    path = path.rstrip("/") or path[:1]
    if typed := paths.nearest(path, spellings):
        return spellings[typed] + path[len(typed) :]
    return path


def _load(file: str) -> object:
    try:
        with open(0 if file == "-" else file, "rb", closefd=file != "-") as source:
            data = source.read(LARGEST + 1)
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}.") from error
    if len(data) > LARGEST:
        raise InputError(f"{file}: a plan may be at most {LARGEST >> 20} MiB.")
    try:
        return json.loads(textfile.decode(data), object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}: line {error.lineno}, column {error.colno}: {error.msg}.") from error
    except RecursionError as error:
        raise InputError(f"{file}: it is nested too deeply to be a plan.") from error
    except ValueError as error:
        raise InputError(f"{file}: {str(error).partition(';')[0]}.") from error


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A key given twice would show a reader one path and remove another."""
    content = dict(pairs)
    if len(content) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f'the key "{key[:40]}" is given twice in one object')
            seen.add(key)
    return content
