"""The way back: the one command that makes an artifact again, and the recipe that `rebuild` follows."""

from dua_clean.model.candidate import Find


def with_way_back(find: Find) -> Find:
    """For a find of a built-in rule. A config rule's own words are only ever shown."""
    return find
