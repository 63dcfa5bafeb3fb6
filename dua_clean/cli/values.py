"""The values of options, each parsed or rejected with a sentence."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable

from dua_clean.model import Kind, Tier

_DAY = 86400
_SECONDS = {"s": 1, "min": 60, "h": 3600, "": _DAY, "d": _DAY, "w": 7 * _DAY, "mo": 30 * _DAY}
_SECONDS["y"] = 365 * _DAY
_NUMBER = r"([0-9]{1,18}(?:\.[0-9]{1,9})?) ?"


def size(text: str) -> int:
    match = re.fullmatch(_NUMBER + r"(?:([kmgt])(i?))?(b?)", text.strip().lower())
    if match is None:
        raise ArgumentTypeError(f"{text!r} is not a size such as 500K, 100M or 2GiB")
    power = " kmgt".index(match[2] or (" " if match[4] else "m"))
    return round(float(match[1]) * float((1024 if match[3] else 1000) ** power))


def duration(text: str) -> float:
    match = re.fullmatch(_NUMBER + r"([a-z]*)", text.strip())
    if match is None or match[2] not in _SECONDS:
        # A bare m is left out: read as minutes where months were meant, it would remove far more.
        raise ArgumentTypeError(f"{text!r} is not a duration such as 90min, 12h, 30d, 2w or 6mo")
    return float(match[1]) * _SECONDS[match[2]]


def whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,18}", text) or int(text) < least:
            raise ArgumentTypeError(f"{text!r} is not a whole number of {least} or more")
        return int(text)

    return parse


def names(text: str) -> list[str]:
    found = [name.strip().rstrip("/") for name in text.split(",")]
    if any(name in ("", ".", "..") or "/" in name for name in found):
        raise ArgumentTypeError(f"{text!r} is not a list of directory names such as dist,out")
    return found


def kinds(text: str) -> list[Kind]:
    try:
        return [Kind(word.strip().removesuffix("s")) for word in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(
            f"{text!r} is not a list of {', '.join(f'{kind}s' for kind in Kind)}"
        ) from None


def tiers(text: str) -> list[Tier]:
    try:
        return [Tier(word.strip()) for word in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a list of {', '.join(Tier)}") from None


def path(text: str) -> str:
    if not text:
        raise ArgumentTypeError("a path cannot be empty")
    return text
