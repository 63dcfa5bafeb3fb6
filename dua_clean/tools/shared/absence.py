"""Tells a checkout that was deleted from one that this process merely cannot see.

Each rule takes a path that `exists` has denied. An OSError from anything here means that the
question could not be answered.
"""

import os
import re

from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.model.reasons import Code, Reason, proof, review
from dua_clean.system.mounts import mount_points
from dua_clean.system.textfile import read_text

FSTAB = "/etc/fstab"

# Where volumes, network shares and a container's mounts come and go, leaving no mount point behind.
_VOLUME_PARENTS = (
    r"/|/Volumes|/mnt|/net|(/run)?/media(/[^/]+)?|/run/user/\d+/(gvfs|doc)|.*/Library/CloudStorage"
)
# The Finder leaves these in a bare mount point too.
_LITTER = (".DS_Store", ".localized")


def exists(path: str) -> bool:
    """Whether anything has this name. A dangling link does: its target may come back."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def by_its_parent(checkout: str, host: Host) -> Reason:
    """It is deleted if the directory that held it is still there, with other things in it."""
    if doubt := out_of_sight(checkout) or _parent_doubt(paths.parent(checkout)):
        return review(Code.UNPROVEN, f"{checkout} is missing, but {doubt}")
    return proof(Code.ORPHAN, f"{checkout} is gone, and the directory that held it is still there")


def out_of_sight(checkout: str) -> str | None:
    nearest = next(filter(exists, paths.ancestors(checkout)))
    if not os.path.isdir(nearest):
        return f"{nearest} is {'a link that leads nowhere' if os.path.islink(nearest) else 'no directory'}"
    physical = os.path.realpath(checkout)
    for volume in _declared_volumes():
        if paths.within(physical, volume) and not os.path.ismount(volume) and volume not in mount_points():
            return f"{volume} is in {FSTAB} and is not mounted"
    return None


def _parent_doubt(parent: str) -> str | None:
    try:
        with os.scandir(parent) as entries:
            empty = all(entry.name in _LITTER for entry in entries)
    except FileNotFoundError:
        return f"so is {parent}, as on a volume that is not mounted"
    except PermissionError:
        return f"{parent} cannot be listed"
    if empty:
        return f"{parent} is empty, like a mount point with nothing mounted"
    if re.fullmatch(_VOLUME_PARENTS, os.path.realpath(parent)):
        return "it may be a volume that is not mounted"
    return None


def _declared_volumes() -> list[str]:
    try:
        lines = read_text(FSTAB).split("\n")
    except (FileNotFoundError, PermissionError):
        return []  # the table only adds doubts, and no proof rests on it
    rows = (line.split() for line in lines if not line.lstrip().startswith("#"))
    points = (row[1] for row in rows if len(row) > 1 and row[1].startswith("/") and row[1] != "/")
    return [os.path.realpath(point.replace("\\040", " ")) for point in points]
