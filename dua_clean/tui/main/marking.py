"""Marking rows, and overruling the weak signs of use that keep one from being marked."""

from dua_clean.model.candidate import Candidate
from dua_clean.model.groups import Group
from dua_clean.tui import details
from dua_clean.tui.main.browser import Browser


def mark_row(browser: Browser, toggle: bool, step: int) -> None:
    selected = browser.selection()
    in_bulk = isinstance(browser.table.item, Group)
    markable = [c for c in selected if c.proven or (c.ready and not in_bulk)]
    if step and (markable or not selected or in_bulk or not browser.inside):
        browser.table.action_move(step)
        selected = markable
    _mark(browser, markable, toggle)
    if selected and not markable and in_bulk:
        browser.view.hint("Nothing in this group is ready in bulk. Open it with l to see why.")
    elif selected and not markable:
        browser.view.hint(f"It cannot be marked. {details.remedy(selected[0])}")


def mark_all(browser: Browser) -> None:
    shown = browser.selection() if browser.inside else browser.state.shown()
    proven = [candidate for candidate in shown if candidate.proven]
    _mark(browser, proven, toggle=True)
    if shown and not proven:
        browser.view.hint("Nothing here is ready in bulk.")


def overrule(browser: Browser) -> None:
    selected, state = browser.selection(), browser.state
    if weak := [candidate for candidate in selected if candidate.can_be_overruled]:
        browser.hold_cursor()
        state.replace(candidate.overruled() for candidate in state.with_units(weak))
        if browser.inside:
            browser.inside.owner = browser.inside.owner.overruled()
        browser.show_rows()
        browser.view.hint("Overruled. Space marks it, and r takes that back.")
    elif kept := [candidate for candidate in selected if not candidate.ready]:
        browser.view.hint(f"More than a weak sign keeps it. {details.remedy(kept[0])}")
    elif selected:
        browser.view.hint("Nothing keeps it, so there is nothing to overrule.")


def _mark(browser: Browser, candidates: list[Candidate], toggle: bool) -> None:
    browser.hold_cursor()
    together = [candidate for candidate in browser.state.with_units(candidates) if candidate.ready]
    browser.state.mark(together, toggle)
    browser.view.message = []
    browser.view.repaint()
    if (more := len(together) - len(candidates)) and together[0].path in browser.state.marks:
        browser.view.hint(f"Also marked {more:,} more, because they work only together.")
