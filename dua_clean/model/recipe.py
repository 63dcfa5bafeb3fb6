"""How to make a candidate again. It can hold secrets, so it reaches no listing and no plan."""

from typing import NamedTuple

SAVED = "{saved}"  # in a word of a step, the directory that holds the recipe's files


class Step(NamedTuple):
    words: tuple[str, ...]  # run as they are, never through a shell
    directory: str
    env: tuple[tuple[str, str], ...] = ()


class Recipe(NamedTuple):
    steps: tuple[Step, ...]
    files: tuple[tuple[str, str], ...] = ()  # names and text, such as a list of packages
