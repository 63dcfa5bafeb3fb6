"""Per-checkout state whose checkout is gone.

`stores` is the table of tools, `locations` says where each keeps its state, `records` reads which
checkout a state belongs to, `absence` proves that checkout deleted, and `finder` joins them.
"""

from dua_clean.finders.orphans.finder import find, recognise

__all__ = ["find", "recognise"]
