"""The `rebuild` command: the steps that bring back what was removed, shown or run."""

import os

from dua_clean.api import plan_file, rebuilding
from dua_clean.api.rebuilding import Rebuild, Rebuilt
from dua_clean.cli.console import Console
from dua_clean.cli.request import Request
from dua_clean.model import display
from dua_clean.model.host import Host

_MOST_PATHS = 5


def rebuild(request: Request, host: Host, console: Console) -> int:
    problems: list[str] = []
    selected = rebuilding.select(host, request.target, problems.append)
    for problem in problems:
        console.warn(problem)
    results: list[Rebuilt] = []
    if request.json:
        results += rebuilding.run(host, selected) if request.yes else ()
        console.data(plan_file.encode(_document(selected, results, request)))
    elif not selected:
        console.lines("Nothing to rebuild: no disposal has saved any steps.")
    else:
        # Directories with the same steps, such as those of a workspace, are shown once.
        with_salvage = {one.path for one in selected if one.salvage}
        standing = rebuilding.in_the_way(selected)
        alike: dict[tuple[object, ...], list[Rebuild]] = {}
        for one in selected:
            its_steps = one.recipe.steps if one.recipe else tuple(one.lines)
            alike.setdefault(() if one.path in standing else its_steps, []).append(one)
        for steps, members in alike.items():
            _show(members, rebuilding.leader(members).lines if steps else [], standing, console)
            for message in rebuilding.follow(host, members, os.isatty(0)) if request.yes else ():
                if isinstance(message, str):
                    console.lines(console.paint(f"  {message}", "dim"))
                    continue
                results.append(message)
                if not message.ok:
                    console.problem(_result_line(message, console))
                elif message.outcome == "rebuilt" or message.path in with_salvage:
                    console.lines(_result_line(message, console))
        if not request.yes and any(
            steps and (its[0].recipe or its[0].is_built) for steps, its in alike.items()
        ):
            console.prose(f"Dry run: nothing was changed. To run the steps: {request.again_with('--yes')}")
    return int(bool(problems) or not all(result.ok for result in results))


def _show(members: list[Rebuild], lines: list[str], standing: dict[str, str], console: Console) -> None:
    shown = members if lines and members[0].recipe else members[:_MOST_PATHS]
    console.lines(*(console.paint(console.path(one.path), "bold") for one in shown))
    if len(members) > len(shown):
        console.lines(f"and {len(members) - len(shown):,} more")
    if not lines:
        missing = [one.path for one in members if standing[one.path] != one.path]
        console.lines(*(["  exists again, so it is passed over"] if len(missing) < len(members) else []))
        for path in missing:
            why = f"its steps could empty {console.path(standing[path])}, which exists again"
            console.lines(f"  {console.path(path)} is still missing: {why}")
    elif members[0].recipe:
        console.lines(*(f"  {line}" for line in lines))
        if any(one.salvage for one in members):
            when = "before" if members[0].recipe.unpack_first else "after"
            console.lines(f"  Its saved files are put back {when} that.")
    else:
        console.prose(f"  No steps were saved. To make it again yourself: {lines[0]}")


def _result_line(result: Rebuilt, console: Console) -> str:
    why = f"  ({display.escape(result.detail)})" if result.detail else ""
    outcome = console.paint(f"{result.outcome:<9}", "green" if result.ok else "red")
    return f"{outcome}{console.path(result.path)}{why}"


def _document(selected: list[Rebuild], results: list[Rebuilt], request: Request) -> dict[str, object]:
    outcomes = {result.path: result._asdict() for result in results}
    entries = [
        {"path": one.path, "batch": one.batch, "steps": one.lines} | outcomes.get(one.path, {})
        for one in selected
    ]
    return {"version": 1, "dryRun": not request.yes, "entries": entries}
