"""Version ranges as npm, uv and mise write them: `^20.1`, `>=3.11,<3.13`, `18 || 20`."""

import re

_BOUND = r"(~>|~=|[<>=!]=?|[~^])?\s*v?((?:\d{1,20}|[xX*])(?>(?:\.(?:\d{1,20}|[xX*]))*))(?:[-+a-z][\w.]*+)?"
_RANGE = rf"(?>(?:(?:{_BOUND})(?:\s+-\s+|\s*\|\|\s*|[\s,]*+))+)"


def is_range(text: str) -> bool:
    return bool(re.search(r"[<>=!~^|]|\s-\s|^[*xX]$", text) and re.fullmatch(_RANGE, text))


def is_open(text: str) -> bool:
    """Whether it only sets a limit, as `>=18` does, and so names no line of releases."""
    return bool(re.search(r"[<>!]|^[*xX]$", text))


def satisfies(numbers: tuple[int, ...], text: str) -> bool:
    """Of one alternative: a range with no `||`."""
    bounds = re.findall(_BOUND, re.sub(r"(\S+)\s+-\s+(\S+)", r">=\1 <=\2", text))
    return bool(bounds) and all(_within(numbers, operator, version) for operator, version in bounds)


def _within(numbers: tuple[int, ...], operator: str, version: str) -> bool:
    bound = tuple(map(int, re.findall(r"\d+", re.split("[xX*]", version)[0])))
    have = (*numbers, 0, 0)[: len(bound)]
    match operator:
        case ">=":
            return have >= bound
        case ">":
            return have >= bound if len(bound) < 3 else have > bound  # Python's >3.11 admits 3.11.1
        case "<=":
            return have <= bound
        case "<":
            return have < bound
        case "!=" | "!":
            return have != bound
        case "^" | "~" | "~>" | "~=":
            fixed = {"^": 1, "~": 2}.get(operator, max(len(bound) - 1, 1))
            return have >= bound and have[:fixed] == bound[:fixed]
    return have == bound
