"""Key bindings that act in the order in which the keys were pressed."""

from textual.binding import Binding, BindingType


def in_order(actions: dict[str, str]) -> list[BindingType]:
    """Textual runs a priority binding before it reads the next key. Others can be overtaken in a burst."""
    return [Binding(keys, action, priority=True) for keys, action in actions.items()]
