"""How far a scan is, and what it has to report besides its candidates."""

from dataclasses import dataclass, field


@dataclass
class Progress:
    seen: int = 0  # directories listed and entries sized
    active: int = 0
    most_active: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tombstones: list[str] = field(default_factory=list)
    ages: dict[str, float] = field(default_factory=dict)  # by path, where its project changed later
    incomplete: bool = False  # a root could not be read, or a search was cut short
