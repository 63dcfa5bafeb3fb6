"""Extras are asked of their tools, and only in a run that names the kind.

An extra is no directory. Its path is `OWNER#NAME`, so a plan holds only for the same socket or program.
"""

from collections.abc import Collection

from dua_clean.model import display, paths, shell
from dua_clean.model.candidate import Find, Findings, Kind
from dua_clean.model.extra import Extra, ExtraSource
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, hold, review
from dua_clean.scan.protocol import passed_by
from dua_clean.system import programs
from dua_clean.tools import catalog


def territory(scope: Scope) -> list[str]:
    return []


def find(scope: Scope) -> Findings:
    finds: dict[object, Find] = {}
    notes: dict[str, str] = {}
    for source in _sources(scope):
        if source.tool in notes or (scope.options.only and source.tool not in scope.options.only):
            continue
        try:
            if extra := _ask(source, scope):
                # Two clients may reach one engine, and then name the same things.
                finds.setdefault(extra.action.names or source, _find(source, extra))
        except (OSError, ValueError) as error:
            notes[source.tool] = f"{source.tool} has no extras listed: {_cause(error)}."
    return Findings(tuple(finds.values()), notes=tuple(notes.values()))


def recognise(wanted: Collection[str], scope: Scope) -> dict[str, Find]:
    found: dict[str, Find] = {}
    for source in _sources(scope):
        named = [path for path in wanted if path.endswith(f"#{source.name}")]
        if not named or all(path in found and found[path].rule for path in named):
            continue
        try:
            extra = _ask(source, scope)
        except (OSError, ValueError) as error:
            if programs.locate(source.program, scope.host.env):
                why = hold(Code.NO_ANSWER, f"{source.tool} gave no account of it: {_cause(error)}")
                found = {path: passed_by(path, why) for path in named} | found
            continue
        if extra and (one := _find(source, extra)).path in named:
            found[one.path] = one
    return found


def _sources(scope: Scope) -> list[ExtraSource]:
    if Kind.EXTRA not in scope.kinds:
        return []
    return [source for source in catalog.EXTRAS if source.platform in ("", scope.host.platform)]


def _ask(source: ExtraSource, scope: Scope) -> Extra | None:
    if not programs.locate(source.program, scope.host.env):
        raise ValueError(f"{source.program} is not on PATH")
    return source.ask(scope.host)


def _cause(error: Exception) -> str:
    return display.cause(error).rstrip(".")


def _find(source: ExtraSource, extra: Extra) -> Find:
    command = shell.command(extra.action.commands[0])
    reason = review(Code.EXTRA, f"{extra.what}; `{command}` frees that, and cannot be undone")
    path, label = f"{extra.owner}#{source.name}", source.name.replace("-", " ")
    found = Find(path, Kind.EXTRA, source.tool, source.tool, label, paths.parent(path), (reason,))
    return found._replace(action=extra.action, told=extra.told)
