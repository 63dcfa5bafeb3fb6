"""Gathers every pin, ties each to the versions it keeps, and judges whether the scan can be trusted."""

import fnmatch
import os
from collections.abc import Iterable
from dataclasses import dataclass

from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.model.options import Scope
from dua_clean.model.reasons import Code, Reason, hold
from dua_clean.model.toolchain import Origin
from dua_clean.scan.toolchains import baseline, versions
from dua_clean.scan.toolchains.defaults import read_defaults, read_referrers
from dua_clean.scan.toolchains.installs import Inventory
from dua_clean.scan.toolchains.pin_walk import walk
from dua_clean.scan.toolchains.pins import Doubt, Evidence, Pin
from dua_clean.scan.toolchains.resolve import resolve

_FROM_PROJECTS = (Origin.PROJECT, Origin.PROJECT_ENVIRONMENT, Origin.TRACKED)


@dataclass(frozen=True)
class PinIndex:
    keepers: dict[str, list[Pin]]  # by the path of the install
    unmet: list[Pin]
    judged: frozenset[Pin]  # those in a judgment directory
    project_pins: int
    doubts: list[Doubt]  # about an installed tool, and not acknowledged
    gaps: list[Reason]  # signs that the scan missed something; they hold every tool
    counts: dict[str, int]  # by tree, for the next baseline
    earlier: dict[str, int]
    pins: int
    closed: list[str]


def index_pins(scope: Scope, inventory: Inventory, evidence: Evidence) -> PinIndex:
    host, config = scope.host, scope.config
    landmarks = {entry: _spellings([entry], host) for entry in config.landmarks}
    judgment, acknowledged = _spellings(config.judgment, host), _spellings(config.skip, host)
    listed = {os.path.realpath(place) for place in judgment.union(*landmarks.values())}
    earlier = {} if scope.options.accept_baseline else baseline.load(host)
    # A tree that had pins is read again unasked, and holds if it has lost them.
    remembered = () if isinstance(earlier, Reason) else filter(paths.is_normal, earlier)
    roots = {*scope.roots, *filter(os.path.isdir, listed), *remembered}
    counts = walk(scope, roots, inventory, read_defaults(host, inventory, evidence), evidence)
    read_referrers(scope, inventory, evidence)

    pins = sorted(set(evidence.pins), key=lambda pin: (pin.source, pin.tool, pin.request, pin.origin.value))
    answers = {
        asked: resolve(*asked, inventory, evidence.aliases) for asked in {(p.tool, p.request) for p in pins}
    }
    keepers: dict[str, list[Pin]] = {}
    for pin in pins:
        for path in answers[pin.tool, pin.request]:
            keepers.setdefault(path, []).append(pin)

    gaps = [
        hold(Code.LANDMARK, f"{entry} is in [toolchains] landmarks, but no pin was found there")
        for entry, places in landmarks.items()
        if not any(_is_in(pin.source, places) for pin in pins)
    ]
    found = {tree: count.found for tree, count in counts.items()}
    gaps += [earlier] if isinstance(earlier, Reason) else baseline.falls(earlier, found)

    # mise also tracks its global config, which is no project's.
    defaults = {os.path.realpath(pin.source) for pin in pins if pin.origin is Origin.DEFAULT}
    own = [
        pin for pin in pins if pin.origin in (*_FROM_PROJECTS, Origin.HIDDEN) and pin.source not in defaults
    ]
    tools = inventory.tools
    return PinIndex(
        keepers=keepers,
        unmet=[pin for pin in pins if not answers[pin.tool, pin.request]],
        judged=frozenset(pin for pin in own if _is_in(pin.source, judgment)),
        project_pins=len({(pin.source, pin.tool) for pin in own if pin.origin in _FROM_PROJECTS}),
        doubts=[
            doubt
            for doubt in sorted(set(evidence.doubts), key=lambda doubt: (doubt.path, doubt.text, doubt.tool))
            if any(concerns(doubt, tool) for tool in tools) and not _is_in(doubt.path, acknowledged)
        ],
        gaps=gaps,
        counts={tree: count.lasting for tree, count in counts.items()},
        pins=len({(pin.source, pin.tool, pin.request[:1] != "/" and pin.request) for pin in pins}),
        closed=evidence.closed,
        earlier={} if isinstance(earlier, Reason) else earlier,
    )


def concerns(doubt: Doubt, tool: str) -> bool:
    return not doubt.tool or versions.tool_key(tool) in versions.tool_keys(doubt.tool)


def _spellings(entries: Iterable[str], host: Host) -> set[str]:
    """Config entries as the walk may spell them. A relative one starts at home."""
    found = set()
    for entry in entries:
        path = os.path.normpath(os.path.join(host.home, entry))
        beside = paths.child(os.path.realpath(paths.parent(path)), paths.name(path))
        found |= {path, beside, os.path.realpath(path)}
    return found


def _is_in(path: str, places: set[str]) -> bool:
    return any(
        paths.within(path, place)
        or fnmatch.fnmatchcase(path, place)
        or fnmatch.fnmatchcase(path, f"{place}/*")
        for place in places
    )
