"""The desktop's trash, through Send2Trash."""

import os
import sys
from importlib import import_module

from dua_clean.disposal import moves
from dua_clean.evidence import mounts
from dua_clean.model.candidate import Candidate
from dua_clean.model.host import Host


def reachable(path: str, host: Host) -> bool:
    """Send2Trash falls back to a silent copy across filesystems, which a full disk cannot take."""
    trash = os.path.realpath(_data_home(host) + "/Trash/files") if host.platform == "linux" else host.home
    return mounts.can_rename(path, trash) and os.stat(path).st_dev == os.stat(host.home).st_dev


def send(candidate: Candidate, host: Host) -> None:
    if sys.platform == "darwin":
        from send2trash import send2trash
    else:
        plat_other = import_module("send2trash.plat_other")  # not its GIO backend, which may copy too
        send2trash = plat_other.send2trash
        # It reads these once, at import, and takes an empty XDG_DATA_HOME for the working directory.
        data_home = os.fsencode(_data_home(host))
        vars(plat_other).update(XDG_DATA_HOME=data_home, HOMETRASH_B=data_home + b"/Trash")
    with moves.movable(candidate.path, candidate.usage.identity):
        send2trash(candidate.path)


def _data_home(host: Host) -> str:
    return os.path.realpath(host.xdg("XDG_DATA_HOME"))
