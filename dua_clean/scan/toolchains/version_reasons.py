"""The reasons to keep or remove one installed version."""

import os
from collections.abc import Iterator

from dua_clean.model.action import Uninstall
from dua_clean.model.candidate import Find, Kind, Policy, Tier
from dua_clean.model.description import Inspection
from dua_clean.model.reasons import Code, Reason, hold, proof, review, skip
from dua_clean.model.toolchain import Origin
from dua_clean.scan.toolchains import later_files, versions
from dua_clean.scan.toolchains.contents import own_content
from dua_clean.scan.toolchains.installs import Inventory, install_command, uninstall_command
from dua_clean.scan.toolchains.pin_index import PinIndex, concerns
from dua_clean.scan.toolchains.pins import Install, Pin
from dua_clean.tools.shared.rows import DATA, STATE

_SHOWN = 5


# Some plugins keep a server's databases in its install.
_DATABASES = (*STATE, "dump.rdb", "appendonly*", "aria_log_control", "mysql.ibd")
_IN_DATA = ("/data/**/*.db", "/data/**/*.sqlite*")  # with these, a walk must report every name
_FIXTURES = ("!**/test*/**", "!**/node_modules/**", "!**/site-packages/**", "!**/gems/**", "!**/share/**")
_POLICY = Policy(
    Tier.ORPHAN,
    precious=((*_DATABASES, *_FIXTURES),),
    data=((*DATA, *_FIXTURES),),
    inspections=(Inspection(later_files.describe, needs_rows=True),),
    worth_saving=(later_files.worth_saving,),
)
_WITH_DATA = _POLICY._replace(precious=((*_DATABASES, *_IN_DATA, *_FIXTURES),))


def judge(install: Install, inventory: Inventory, index: PinIndex) -> Find:
    return Find(
        path=install.path,
        kind=Kind.TOOLCHAIN,
        rule=install.layout.name,
        ecosystem=install.layout.name,
        label=f"{install.tool} {install.name}",
        root=install.root,
        reasons=tuple(_reasons(install, index)),
        rebuild=install_command(install),
        policy=_WITH_DATA if os.path.lexists(f"{install.path}/data") else _POLICY,
        action=Uninstall(uninstall_command(install, inventory), install.layout.unable),
    )


def _reasons(install: Install, index: PinIndex) -> Iterator[Reason]:
    pins = index.keepers.get(install.path, [])
    if firm := [pin for pin in pins if pin not in index.judged]:
        yield from (skip(Code.PINNED, text) for text in _describe(firm))
        return
    yield from _holds(install, index)
    if pins:
        yield from (review(Code.JUDGMENT, f"{text}, under [toolchains] judgment") for text in _describe(pins))
    elif not index.project_pins:
        yield review(
            Code.NO_PINS, "no project pins anything, so the projects may be where the scan cannot see"
        )
    else:
        yield proof(Code.UNPINNED, "no pin file, default, alias or virtualenv that was found asks for it")
    tool = versions.tool_key(install.tool)
    if versions.is_rolling(tool, install.name):
        yield review(Code.ROLLING, "it follows a channel or branch, which is often used without a pin")
    elif not versions.parse(tool, install.name).numbers:
        yield review(Code.CUSTOM, "its name is not a release, so it may be a build of your own")
    yield from own_content(install)


def _holds(install: Install, index: PinIndex) -> Iterator[Reason]:
    doubts = [doubt for doubt in index.doubts if concerns(doubt, install.tool)]
    for doubt in doubts[:_SHOWN]:
        advice = "it may hide a pin, so fix it or list it in [toolchains] skip"
        yield hold(Code.UNREADABLE, f"{doubt.path}: {doubt.text}; {advice}")
    if len(doubts) > _SHOWN:
        yield hold(Code.UNREADABLE, f"and {len(doubts) - _SHOWN} more")
    yield from index.gaps


def _describe(pins: list[Pin]) -> list[str]:
    """One sentence for each source, the global default first."""
    sentences: dict[str, str] = {}
    for pin in sorted(pins, key=lambda pin: pin.origin is not Origin.DEFAULT):
        sentences.setdefault(pin.source, _sentence(pin))
    texts = list(sentences.values())
    return texts if len(texts) <= _SHOWN + 1 else [*texts[:_SHOWN], f"and by {len(texts) - _SHOWN} more"]


def _sentence(pin: Pin) -> str:
    asked = "" if pin.request.startswith("/") else f" ({pin.request})"
    match pin.origin:
        case Origin.DEFAULT:
            return f"{pin.source} selects it globally{asked}"
        case Origin.ALIAS:
            return f"the alias {pin.source} leads to it{asked}"
        case Origin.ENVIRONMENT | Origin.PROJECT_ENVIRONMENT:
            return f"{pin.source} names it as the base interpreter"
        case Origin.SHELL:
            return f"{pin.source} selects it in this shell{asked}"
    return f"{pin.source} asks for it{asked}"
