"""How many pins the last good scan found. A sudden fall suggests a scan that missed the projects."""

import contextlib
import json
import os
import tempfile
from collections.abc import Mapping

from dua_clean.model import Host, Reason, hold
from dua_clean.textfile import read_text

VERSION = 1
_RESET = "--accept-baseline resets it"


def location(host: Host) -> str:
    return os.path.join(host.state_dir, "pin-baseline.json")


def load(host: Host) -> dict[str, int] | Reason:
    """The count of each tree, or the hold that an unusable file causes."""
    path = location(host)
    try:
        document = json.loads(read_text(path))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        return hold("baseline", f"{path} cannot be read ({error.strerror}); {_RESET}")
    except (ValueError, RecursionError):
        document = None
    version, counts = (document.get("version"), document.get("pins")) if type(document) is dict else (0, 0)
    if type(version) is int and version > VERSION:
        return hold("baseline", f"{path} was written by a newer dua-clean; {_RESET}")
    if version != VERSION or type(counts) is not dict or any(type(n) is not int for n in counts.values()):
        return hold("baseline", f"{path} is damaged; {_RESET}")
    return counts


def falls(earlier: Mapping[str, int], counts: Mapping[str, int]) -> list[Reason]:
    """Each tree is compared with itself, so other DIRs than last time change nothing."""
    return [
        hold(
            "baseline",
            f"the pin count of {tree} fell from {earlier[tree]} to {count}; if that is right, {_RESET}",
        )
        for tree, count in counts.items()
        if count * 3 < earlier.get(tree, 0) * 2
    ]


def save(host: Host, counts: Mapping[str, int]) -> str | None:
    """Replace the file in one step. Returns why not, since a full disk must not break a scan."""
    temporary = None
    try:
        os.makedirs(host.state_dir, mode=0o700, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(prefix=".pin-baseline-", dir=host.state_dir)
        with open(descriptor, "w", encoding="ascii") as file:
            file.write(json.dumps({"version": VERSION, "pins": counts}, indent=2, sort_keys=True) + "\n")
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, location(host))
    except OSError as error:
        if temporary:
            with contextlib.suppress(OSError):
                os.unlink(temporary)
        return error.strerror or str(error)
    return None
