"""What `/` takes: a piece of a path or of a reason, or a type, status or reason code; and bounds on size."""

import math
import re
from typing import NamedTuple, Self

from dua_clean.model import values
from dua_clean.model.candidate import Candidate
from dua_clean.model.host import InputError

_BOUND = re.compile(r"(?<!\S)([<>])(=?) ?([\d.]+(?: ?[kmgt]i?)?b?|)(?!\S)")


class Filter(NamedTuple):
    phrase: str = ""
    least: float = 0  # of the bytes that would be freed
    most: float = math.inf

    @classmethod
    def of(cls, text: str, home: str) -> Self:
        text, least, most = text.casefold(), 0.0, math.inf
        for sign, or_equal, amount in _BOUND.findall(text):
            try:
                size = values.size(amount)
            except InputError:
                continue  # it is still being typed
            if sign == ">":
                least = max(least, size + (not or_equal))
            else:
                most = min(most, size - (not or_equal))
        phrase = _BOUND.sub("", text).strip()
        return cls(home.casefold() + phrase[1:] if phrase.startswith("~/") else phrase, least, most)

    def matches(self, candidate: Candidate) -> bool:
        """The text of a proof is left out: nearly every one names some directory or tool."""
        phrase, find = self.phrase, candidate.find
        return self.least <= candidate.usage.reclaim <= self.most and (
            phrase in find.path.casefold()
            or phrase in (find.ecosystem.casefold(), candidate.verdict, find.kind)
            or any(
                phrase == reason.code
                or ((reason.weak or reason.effect != "ok") and phrase in str(reason).casefold())
                for reason in candidate.reasons
            )
        )
