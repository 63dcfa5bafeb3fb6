"""Bazel, which keeps a directory of state for each workspace."""

import pwd
from contextlib import suppress
from functools import partial

from dua_clean.model.host import Host
from dua_clean.model.store import CheckoutStore
from dua_clean.model.tool import Tool
from dua_clean.model.toolchain import PinFile
from dua_clean.tools.shared import checkouts
from dua_clean.tools.shared.pin_syntax import version_file


def _places(host: Host) -> list[str]:
    roots = ["<cache>/bazel"]
    if host.platform == "darwin":
        roots.append("/private/var/tmp")  # before Bazel 9
    users = [host.env["USER"]] if host.env.get("USER") else []
    with suppress(KeyError):  # a container's uid may have no name
        users.append(pwd.getpwuid(host.uid).pw_name)
    return [f"{root}/_bazel_{user}" for root in roots for user in users]


_CHECKOUT = partial(checkouts.keyed, file="DO_NOT_BUILD_HERE", algorithm="md5", digits=32)

TOOLS = (
    Tool(
        "bazel",
        checkout_stores=(
            CheckoutStore(
                "bazel", locate=_places, read=_CHECKOUT, rebuild="bazel build //...", locks=("lock",)
            ),
        ),
        pin_files=(PinFile("bazel", version_file("bazel"), (".bazelversion",)),),
        processes="bazel",
    ),
)
