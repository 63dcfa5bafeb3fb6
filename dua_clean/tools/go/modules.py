"""The files that a module in Go's cache was downloaded with."""

import base64
import hashlib
import os
import re
import zipfile
from contextlib import suppress

from dua_clean.model import paths
from dua_clean.model.evidence import Expected
from dua_clean.system import textfile
from dua_clean.system.directories import all_files_below

_LARGEST = 500 << 20  # as Go allows


def files_of(store: str, module: str) -> list[Expected]:
    name, _, version = paths.relative(module, store).rpartition("@")
    download = f"{store}/cache/download/{name}/@v/{version}"
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(f"{download}.zip") as archive:
        return [
            _expected(entry.filename.partition("@")[2].partition("/")[2], archive.read(entry))
            for entry in archive.infolist()
        ]
    # The hash that Go keeps beside the zip is of all the files together, so it vouches for all or none.
    names = sorted(
        (name for name, _ in all_files_below(module) if paths.name(name) != ".DS_Store"), key=os.fsencode
    )
    files = [_expected(name, textfile.read_bytes(f"{module}/{name}", _LARGEST)) for name in names]
    prefix = re.sub("!(.)", lambda escaped: escaped[1].upper(), f"{name}@{version}")
    listed = os.fsencode("".join(f"{file.digest.hex()}  {prefix}/{file.name}\n" for file in files))
    whole = b"h1:" + base64.b64encode(hashlib.sha256(listed).digest())
    return files if whole == textfile.read_bytes(f"{download}.ziphash").strip() else []


def _expected(name: str, content: bytes) -> Expected:
    return Expected(name, "sha256", hashlib.sha256(content).digest(), len(content))
