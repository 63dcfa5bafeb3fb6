"""The mount table. A bind mount has the device of its surroundings, so only the table shows it."""

import os
import re
import sys

from dua_clean import paths

_TABLE = "/proc/self/mountinfo"


def mount_points() -> frozenset[str]:
    """Every mount point. An OSError means that they are unknown, not that there are none."""
    if sys.platform != "linux":
        return frozenset()  # no bind mounts there: each mount shows as a change of device
    with open(_TABLE, "rb") as table:
        points = [line.split(b" ")[4] for line in table]
    if not points:
        raise OSError(f"{_TABLE} is empty")
    return frozenset(
        os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point))
        for point in points
    )


def free_space(path: str) -> int:
    """The bytes that this user could still write on the filesystem of `path`."""
    status = os.statvfs(path)
    return status.f_bavail * status.f_frsize


def can_rename(source: str, destination: str) -> bool:
    """Whether both are on one mount. The destination need not exist yet."""
    while not os.path.lexists(destination):
        destination = paths.parent(destination)
    points = mount_points()
    same_device = os.stat(source).st_dev == os.stat(destination).st_dev
    return same_device and paths.nearest(source, points) == paths.nearest(destination, points)
