"""Installed language versions that nothing pins."""

from collections.abc import Collection

from dua_clean.finders.toolchains import baseline, report
from dua_clean.finders.toolchains.installs import take_inventory
from dua_clean.finders.toolchains.survey import take_survey
from dua_clean.finders.toolchains.values import Doubt, Evidence
from dua_clean.finders.toolchains.verdict import judge
from dua_clean.model import Find, Findings
from dua_clean.scope import Scope


def find(scope: Scope) -> Findings:
    """Every installed version with its verdict. A good scan becomes the baseline for the next."""
    evidence = Evidence()
    inventory = take_inventory(scope.host, evidence)
    unlisted = list(evidence.doubts)
    if not inventory.installs:
        return Findings(problems=_problems(unlisted))
    survey = take_survey(scope, inventory, evidence)
    notes = list(report.notes(scope.host, inventory, survey))
    counts = {tree: count for tree, count in (survey.earlier | survey.counts).items() if count}
    is_news = counts != survey.earlier or scope.accept_baseline
    if is_news and not survey.doubts and not survey.thin and (failure := baseline.save(scope.host, counts)):
        notes.append(f"The pin baseline {baseline.location(scope.host)} was not written: {failure}.")
    finds = tuple(judge(install, inventory, survey) for install in inventory.installs.values())
    return Findings(finds, _problems([*unlisted, *survey.doubts]), tuple(notes))


def recognise(paths: Collection[str], scope: Scope) -> dict[str, Find]:
    """A fresh verdict on each of `paths` that is an installed version. Writes nothing."""
    evidence = Evidence()
    inventory = take_inventory(scope.host, evidence)
    wanted = [inventory.installs[path] for path in paths if path in inventory.installs]
    if not wanted:
        return {}
    survey = take_survey(scope, inventory, evidence)
    return {install.path: judge(install, inventory, survey) for install in wanted}


def _problems(doubts: list[Doubt]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(f"{doubt.path}: {doubt.text}" for doubt in doubts))
