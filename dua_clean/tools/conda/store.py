"""What can go from a `pkgs` directory.

`conda clean` cannot be confined to one: it empties each that any config file lists.
"""

import os
import re
from collections.abc import Iterator

from dua_clean.model import paths
from dua_clean.model.host import Host
from dua_clean.system import globs
from dua_clean.system.directories import names_in
from dua_clean.tools.conda import known_environments, packages
from dua_clean.tools.python import packages as python
from dua_clean.tools.shared.records import LARGEST
from dua_clean.tools.shared.way_back import text_of

# Newer releases of mamba file packages under their channel's URL.
_SCHEMES = "{https,http,file,oci,s3,ftp}/"
_ENDING = re.compile(r"\.(conda|tar\.bz2)$")
_is_archive = re.compile(r".+-.+-.+\.(conda|tar\.bz2)(\.partial)?").fullmatch


def unused(store: str, host: Host) -> Iterator[str]:
    """Every archive, and each unpacked package that no environment links to, if it can be had again."""
    last_copies = _last_copies(store)
    users: dict[str, list[str]] = {}
    for environment in known_environments(host):
        for record in packages.records(environment):
            users.setdefault(record.removesuffix(".json"), []).append(environment)
    todo = [store, *globs.existing(store, _SCHEMES)]
    while todo:
        directory = todo.pop()
        for name in names_in(directory) if not os.path.islink(directory) else ():
            path = f"{directory}/{name}"
            if _ENDING.sub("", name) in last_copies:
                continue
            if not os.path.isdir(path):
                if _is_archive(name):
                    yield path
            elif os.path.lexists(f"{path}/info/index.json"):
                if not _is_hard_linked(path) and not any(_links_to(path, one) for one in users.get(name, ())):
                    yield path
            elif directory != store:
                todo.append(path)


def _last_copies(store: str) -> set[str]:
    """The packages that came only from local files which have gone."""
    gone, at_hand = set[str](), set[str]()
    for url in text_of(f"{store}/urls.txt", LARGEST).splitlines():
        local = python.path_of(url)
        (gone if local and not os.path.isfile(local) else at_hand).add(
            _ENDING.sub("", paths.name(local or url))
        )
    return gone - at_hand


def _is_hard_linked(package: str) -> bool:
    files = (f"{directory}/{name}" for directory, _, names in os.walk(package) for name in names)
    return any(os.lstat(file).st_nlink > 1 for file in files)


def _links_to(package: str, environment: str) -> bool:
    """By the links themselves, since mamba's record calls every link a hard one."""
    try:
        files = packages.files_of(environment, f"{paths.name(package)}.json")
    except (OSError, ValueError):
        return True
    links = filter(os.path.islink, (f"{environment}/{file.path}" for file in files))
    return any(paths.within(os.path.realpath(link), package) for link in links)
