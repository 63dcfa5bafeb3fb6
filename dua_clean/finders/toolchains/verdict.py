"""The reasons to keep or remove one installed version."""

from collections.abc import Iterator

from dua_clean.finders.toolchains import versions
from dua_clean.finders.toolchains.contents import own_content
from dua_clean.finders.toolchains.installs import Inventory, install_command, uninstall_command
from dua_clean.finders.toolchains.survey import Survey, concerns
from dua_clean.finders.toolchains.values import Install, Origin, Pin
from dua_clean.model import Find, Kind, Reason, hold, proof, review, skip

_SHOWN = 5


def judge(install: Install, inventory: Inventory, survey: Survey) -> Find:
    return Find(
        path=install.path,
        kind=Kind.TOOLCHAIN,
        rule=install.layout.name,
        ecosystem=install.layout.name,
        label=f"{install.tool} {install.name}",
        root=install.root,
        reasons=tuple(_reasons(install, survey)),
        rebuild=install_command(install),
        uninstall=uninstall_command(install, inventory),
    )


def _reasons(install: Install, survey: Survey) -> Iterator[Reason]:
    pins = survey.keepers.get(install.path, [])
    if firm := [pin for pin in pins if pin not in survey.judged]:
        yield from (skip("pinned", text) for text in _describe(firm))
        return
    yield from _holds(install, survey)
    if pins:
        yield from (review("judgment", f"{text}, under [toolchains] judgment") for text in _describe(pins))
    elif not survey.project_pins:
        yield review("no-pins", "no project pins anything, so the projects may be where the scan cannot see")
    else:
        yield proof("unpinned", "no pin file, default, alias or virtualenv that was found asks for it")
    tool = versions.tool_key(install.tool)
    if versions.is_rolling(tool, install.name):
        yield review("rolling", "it follows a channel or branch, which is often used without a pin")
    elif not versions.parse(tool, install.name).numbers:
        yield review("custom", "its name is not a release, so it may be a build of your own")
    yield from own_content(install)


def _holds(install: Install, survey: Survey) -> Iterator[Reason]:
    doubts = [doubt for doubt in survey.doubts if concerns(doubt, install.tool)]
    for doubt in doubts[:_SHOWN]:
        advice = "it may hide a pin, so fix it or list it in [toolchains] skip"
        yield hold("unreadable", f"{doubt.path}: {doubt.text}; {advice}")
    if len(doubts) > _SHOWN:
        yield hold("unreadable", f"and {len(doubts) - _SHOWN} more")
    yield from survey.thin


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
