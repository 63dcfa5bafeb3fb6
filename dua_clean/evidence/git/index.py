"""What the bytes of an index file prove, without the cost of listing its entries."""

import hashlib
import re

from dua_clean.evidence.git.layout import GitError
from dua_clean.evidence.git.tracked import GITLINK
from dua_clean.textfile import read_bytes

_LARGEST = 2 << 30
_WHOLE_PATH_VERSIONS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
# A gitlink, or the extensions of a split and of a sparse index: each stands for paths that are not spelt.
_HIDES_PATHS = (GITLINK.to_bytes(4), b"link\0", b"sdir\0")
_CACHED_TREE = re.compile(rb"TREE....\0\d+ \d+\n(.{20})", re.DOTALL)


class IndexFile:
    """Damage is a GitError here, because Git skips the checksum and can list a truncated index as empty."""

    def __init__(self, git_dir: str) -> None:
        self._lowered = b""
        self._mentions: dict[bytes, bool] = {}
        self.tree = ""  # the tree that has exactly these entries, if Git noted one
        try:
            content = read_bytes(git_dir + "/index", _LARGEST)
        except FileNotFoundError:
            return
        if _has_checksum(content, "sha1"):
            if content.startswith(_WHOLE_PATH_VERSIONS) and not _hides_paths(content):
                self._lowered = content.lower()
            if cached := _CACHED_TREE.search(content):
                self.tree = cached[1].hex()
        elif not _has_checksum(content, "sha256") and not _is_whole_without_checksum(content):
            raise GitError("the index is truncated or corrupt")

    def lacks(self, relative: str) -> bool:
        """True if nothing is at or under this path, in any letter case. False proves nothing."""
        if not self._lowered or not relative.isascii():
            return False
        path = relative.lower().encode()
        name = path.rpartition(b"/")[2]
        if name not in self._mentions:
            self._mentions[name] = name in self._lowered
        return not self._mentions[name] or path not in self._lowered


def _hides_paths(content: bytes) -> bool:
    # A search is slow for bytes that end in NUL, of which an index is full, so it tries without first.
    return any(mark[:-1] in content and mark in content for mark in _HIDES_PATHS)


def _has_checksum(content: bytes, algorithm: str) -> bool:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    digest.update(memoryview(content)[: -digest.digest_size])
    return len(content) > digest.digest_size and content.endswith(digest.digest())


def _is_whole_without_checksum(content: bytes) -> bool:
    """`index.skipHash` leaves zeros there. The file must still be long enough for the entries it counts."""
    return content.endswith(bytes(20)) and len(content) >= 32 + 64 * int.from_bytes(content[8:12])
