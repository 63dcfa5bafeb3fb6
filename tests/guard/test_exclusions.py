"""A protection or an exclusion works in each spelling, or the run says that it matches nothing."""

import os
import unicodedata

import pytest

from fixtures import projects
from fixtures.build import write
from tests.support.driver import configure, document, run, sweep

pytestmark = pytest.mark.usefixtures("inline")


@pytest.mark.parametrize(
    "spelling",
    [
        "{home}/code/*",
        "{home}/co*/web/",
        "~/code/web",
        "$HOME/alias/web",
        "{home}/CODE/Web",
        "{home}/**/web",
        "w*b",
    ],
)
@pytest.mark.parametrize("by", ["option", "config"])
def test_spelling_keeps_it(home, web, spelling, by):
    other, value = projects.node(home / "other"), spelling.format(home=home)
    configure(f'protect = ["{value} "]' if by == "config" else "")
    done = document("--apply", "--yes", *(("-i", value) if by == "option" else ()))
    assert web.exists() and not other.exists() and done["problems"] == []


def test_accents_in_either_form(home):
    modules = projects.node(home / unicodedata.normalize("NFD", "café"))
    sweep("-i", home / unicodedata.normalize("NFC", "café"))
    assert modules.exists()


def test_entry_that_matches_nothing_is_reported(home, web):
    configure('protect = ["~/code/wbe"]')
    said = run("--once", "-i", "/nowhere/*", "-i", "wbe").stderr
    assert all(f'{entry}" matches nothing' in said for entry in ("/code/wbe", "/nowhere/*", '"wbe'))


as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it plays root under sudo")


def give_away(top):
    for path in (top, *top.rglob("*")):
        os.lchown(path, 4242, 4242)


@as_root
def test_under_sudo_the_owners_protections_apply(home):
    dev = write(home.parent / "dev", {".config/dua-clean/config.toml": 'protect = ["~/code/kept"]'})
    kept, other = (projects.node(dev / "code" / name, in_git=False) for name in ("kept", "other"))
    give_away(dev)
    sweep(dev / "code", env=os.environ | {"SUDO_UID": "4242"})
    assert kept.exists() and not other.exists()


@as_root
@pytest.mark.parametrize("mode", ["delete", "quarantine", "trash"])
def test_sudo_with_the_owners_home_leaves_nothing_of_roots_there(home, mode):
    modules = projects.node(home / "app", in_git=False)
    give_away(home)
    run("--all", "--apply", "--yes", "--mode", mode)
    run("keep", modules.parent)
    assert not modules.exists() and [path for path in home.rglob("*") if path.lstat().st_uid == 0] == []
