"""Versions that a ledger or a link shows to be superseded: extensions, editor servers and agents."""

import json
import os
import re
from collections.abc import Callable, Iterator
from glob import glob
from typing import Any, NamedTuple

from dua_clean import display, locations, paths, textfile
from dua_clean.evidence.directories import names_in
from dua_clean.finders.protocol import from_list
from dua_clean.model.candidate import Find, Kind, Policy, Tier
from dua_clean.model.host import Host
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold, proof, review, skip

_EXTENSION = re.compile(r"(.+?\..+?)-(\d+\.\d+\.\d+.*)")
_UNLISTED = review(Code.LEDGER, "its ledger does not list it, but nothing says that it was replaced")


class _Versions(NamedTuple):
    """`judge` gives a reason for each of the names. An unusable ledger is an OSError or ValueError."""

    tool: str
    place: str
    judge: Callable[[str, list[str], tuple[str, ...], Host], Iterator[Reason]]
    ledgers: tuple[str, ...]
    shape: str = r"v?\d.*"
    locks: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()


def _numbers(name: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,18}", re.split(r"(?<=\d)-", name)[0])]


def _json(path: str, shape: type) -> Any:
    try:
        content = json.loads(textfile.read_text(path))
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, shape):
        raise ValueError(f"{path} is damaged")
    return content


def _extensions(top: str, names: list[str], profiles: tuple[str, ...], host: Host) -> Iterator[Reason]:
    """Each profile has a ledger of its own, and all of them share the directory."""
    ledgers = [f"{top}/extensions.json"]
    for place in locations.locate(profiles, host):
        ledgers += filter(os.path.lexists, (f"{place}/{name}/extensions.json" for name in names_in(place)))
    listed = set()
    for ledger in ledgers:
        for entry in _json(ledger, list):
            try:
                where = entry.get("relativeLocation") or entry.get("location")
                where = where if isinstance(where, str) else where.get("path") or where["fsPath"]
                listed.add(paths.name(where.rstrip("/")).lower())
            except (AttributeError, KeyError) as error:
                raise ValueError(f"{ledger} has an entry with no location") from error
    marked = _json(f"{top}/.obsolete", dict) if os.path.lexists(f"{top}/.obsolete") else {}
    obsolete = {name.lower() for name, value in marked.items() if value}
    current = [
        found.groups() for found in map(_EXTENSION.fullmatch, listed & set(map(str.lower, names))) if found
    ]
    for name in map(str.lower, names):
        extension, version = parts.groups() if (parts := _EXTENSION.fullmatch(name)) else ("", "")
        in_use = [its for other, its in current if other == extension]
        if name in listed:
            yield skip(Code.ACTIVE, "the editor's ledger lists it")
        elif name in obsolete:
            yield proof(Code.SUPERSEDED, "the editor has marked it obsolete, and no ledger lists it")
        elif not in_use:
            yield _UNLISTED
        elif _numbers(version) >= max(map(_numbers, in_use)):
            yield skip(Code.ACTIVE, "it is the newest version, and may be an update that is waiting")
        else:
            yield proof(
                Code.SUPERSEDED, f"the editor's ledger lists {max(in_use, key=_numbers)} in its place"
            )


def _servers(top: str, names: list[str], _: tuple[str, ...], host: Host) -> Iterator[Reason]:
    recent = _json(f"{top}/lru.json", list)
    if not recent or recent[0] not in names:
        raise ValueError(f"{top}/lru.json does not begin with a server that is there")
    for name in names:
        if name == recent[0]:
            yield skip(Code.ACTIVE, "it is the server that was used last")
        else:
            yield proof(Code.SUPERSEDED, f"{recent[0]} was used since") if name in recent else _UNLISTED


def _agents(top: str, names: list[str], pointers: tuple[str, ...], host: Host) -> Iterator[Reason]:
    """The first pointer must be there. An update is downloaded before it moves, so the newest stays too."""
    active = set()
    for number, pointer in enumerate(
        os.path.normpath(os.path.join(top, host.expand(one))) for one in pointers
    ):
        if os.path.islink(pointer):
            target = os.path.realpath(pointer, strict=True)
            named = paths.relative(target, top).partition("/")[0] if paths.within(target, top) else ""
        else:
            named = textfile.read_text(pointer).strip() if not number or os.path.exists(pointer) else ""
        meant = {name for name in names if named and (name == named or name.startswith(f"{named}-"))}
        if not meant and not number:
            raise ValueError(f"{pointer} names none of the versions")
        active |= meant
    newest = max(
        set(names) - active, key=lambda n: (_numbers(n), os.lstat(f"{top}/{n}").st_mtime), default=""
    )
    for name in names:
        if name in active or name == newest:
            yield skip(
                Code.ACTIVE,
                "it is the version in use" if name in active else "it is the newest other version",
            )
        else:
            yield proof(Code.SUPERSEDED, f"{pointers[0]} names {min(active)}, and {newest} is kept too")


_EDITORS = {".vscode": "Code", ".vscode-insiders": "Code - Insiders", ".vscode-oss": "VSCodium"}
_EDITORS |= {".cursor": "Cursor", ".windsurf": "Windsurf"}
_SERVERS = (".vscode-server", ".vscode-server-insiders", ".cursor-server")
_ANY_EXTENSION = r"[^.]+\..+-\d+\.\d+\.\d+.*"
# fmt: off
_TABLE = (
    *(_Versions("vscode", f"~/{home}/extensions", _extensions, (f"<config>/{name}/User/profiles",),
    _ANY_EXTENSION)
      for home, name in _EDITORS.items()),
    *(_Versions("vscode", f"~/{home}/extensions", _extensions, (f"~/{home}/data/User/profiles",),
    _ANY_EXTENSION)
      for home in _SERVERS),
    *(_Versions("vscode", f"~/{home}/cli/servers", _servers, (), r"\w+-\w+(\.staging)?")
      for home in (*_SERVERS, ".vscode", ".vscode-insiders")),
    _Versions("claude", "$XDG_DATA_HOME/claude/versions", _agents, ("~/.local/bin/claude",)),
    _Versions("cursor-agent", "$XDG_DATA_HOME/cursor-agent/versions", _agents,
    ("~/.local/bin/cursor-agent",)),
    _Versions("copilot", "~/.copilot/pkg/universal", _agents, ("~/.local/bin/copilot",)),
    *(_Versions("codex", f"~/.codex/packages/{name}/releases", _agents,
    ("../current", "../auto-update-version"),
                locks=("../../install.lock",))
      for name in ("app-server-daemon", "standalone")),
    *(_Versions("claude", f"<config>/Claude/{name}", _agents, ("../claude-code-vm/.sdk-version",),
                programs=("Claude", "claude-desktop"))
      for name in ("claude-code", "claude-code-vm")),
)
# fmt: on


def territory(scope: Scope) -> list[str]:
    return locations.locate((row.place for row in _TABLE), scope.host)


def _everything(scope: Scope) -> Iterator[Find]:
    for row in _TABLE:
        for top in locations.locate([row.place], scope.host):
            names = [
                name
                for name in sorted(glob("*", root_dir=top))
                if re.fullmatch(row.shape, name) and not os.path.islink(f"{top}/{name}")
            ]
            try:
                reasons = list(row.judge(top, names, row.ledgers, scope.host)) if names else []
            except (OSError, ValueError) as error:
                cause = display.cause(error) if isinstance(error, OSError) else error
                reasons = [hold(Code.LEDGER, f"nothing says which version is in use: {cause}")] * len(names)
            for name, reason in zip(names, reasons, strict=True):
                path = f"{top}/{name}"
                policy = Policy(
                    Tier.ORPHAN, locks=row.locks, programs=row.programs, is_file=os.path.isfile(path)
                )
                yield Find(path, Kind.CACHE, row.tool, row.tool, name, top, (reason,), policy=policy)


search, recognise = from_list(_everything)
