"""The one seam for code that most runs do not need."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any


def lazy(module: str, name: str) -> Callable[..., Any]:
    """A function whose module is imported when it is first called."""
    return partial(_call, module, name)


def _call(module: str, name: str, *arguments: Any, **keywords: Any) -> Any:
    return getattr(import_module(module), name)(*arguments, **keywords)
