"""What is installed, what asks for it, and what could not be read."""

import os
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from dua_clean.finders.toolchains.layouts import Layout

# Among the aliases if mise is told to pass over new releases, so that `latest` may mean any version.
DELAYED = "latest, delayed"
Listings = dict[str, tuple[tuple[int, int], dict[str, os.DirEntry[str]]]]  # each with its directory's stamp


class Install(NamedTuple):
    layout: Layout
    root: str
    tool: str  # as the manager spells it
    name: str
    path: str


class Link(NamedTuple):
    """A version name that stands for a directory somewhere else."""

    tool: str
    name: str
    path: str
    target: str


class Origin(Enum):
    """Where a pin comes from. Only a project's pins show that the walk reached the user's work."""

    PROJECT = "project"
    PROJECT_ENVIRONMENT = "project environment"
    HIDDEN = "hidden"  # under a dot-directory, so perhaps a plugin's or a build's copy
    TRACKED = "tracked"  # a project that mise remembers
    ENVIRONMENT = "environment"
    DEFAULT = "default"
    ALIAS = "alias"
    SHELL = "shell"


class Pin(NamedTuple):
    tool: str
    request: str  # a version as written, or a physical path
    source: str
    origin: Origin


class Doubt(NamedTuple):
    """Something that may hide a pin of `tool`, or of any tool if that is empty."""

    tool: str
    path: str
    text: str


@dataclass
class Evidence:
    """What the readers have gathered so far."""

    pins: list[Pin] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)  # nvm's, by name
    closed: list[str] = field(default_factory=list)  # what macOS keeps from every program, unless told not to
    listings: Listings | None = None  # kept from an earlier walk

    def unreadable(self, tool: str, path: str, error: OSError) -> None:
        self.doubts.append(Doubt(tool, path, f"cannot be read ({error.strerror})"))
