"""`unpacked.json`: the places into which `restore --to` put saved files, which may still look like output."""

import errno
import json
import os
from typing import Literal, TypedDict

from dua_clean.model.host import Host
from dua_clean.system import textfile
from dua_clean.system.validation import checked

_LARGEST = 64 << 20


class _Record(TypedDict):
    version: Literal[1]
    places: list[str]


def location(host: Host) -> str:
    return os.path.join(host.state_dir, "unpacked.json")


def places(host: Host) -> list[str]:
    """A record that is there and cannot be used is an OSError."""
    try:
        return checked(json.loads(textfile.read_bytes(location(host), _LARGEST)), _Record)["places"]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (ValueError, RecursionError) as error:
        raise OSError(errno.EINVAL, "It is damaged, or from a newer dua-clean", location(host)) from error


def encoded(places: list[str]) -> bytes:
    return json.dumps(_Record(version=1, places=places)).encode()
