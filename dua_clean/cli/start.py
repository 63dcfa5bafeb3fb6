"""The entry point. Until it knows the platform, it imports nothing that Windows lacks."""

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn


def run() -> NoReturn:
    if os.name != "posix":
        print("dua-clean: it runs on Linux and macOS, and not on Windows.", file=sys.stderr)
        sys.exit(2)
    gc.set_threshold(250_000, 20, 100)  # a scan makes many small objects and hardly any cycles
    from dua_clean.cli.main import main

    gc.freeze()
    status = main(sys.argv[1:])
    with suppress(OSError, AttributeError):
        sys.stdout.flush()
    os._exit(status)  # freeing every candidate one by one would only keep the user waiting
