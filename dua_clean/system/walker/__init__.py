"""Listing and sizing directories. It only reads, follows no symlink, and decides nothing.

`reference` defines the two functions. The C extension `_native` gives the same answers faster, and is
used wherever it was built, unless DUA_CLEAN_WALKER=python.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

NAME = "Python"
INTERFACE = 3  # `_native` states its own, so that one built from older source is passed over
if TYPE_CHECKING:
    from dua_clean.system.walker import reference as _walker
else:
    try:
        if os.environ.get("DUA_CLEAN_WALKER") == "python":
            raise ImportError
        _walker, NAME = import_module(f"{__name__}._native"), "compiled"
        if getattr(_walker, "INTERFACE", 1) != INTERFACE:
            raise ImportError
    except ImportError:
        _walker, NAME = import_module(f"{__name__}.reference"), "Python"

list_directory = _walker.list_directory
sum_directories = _walker.sum_directories
