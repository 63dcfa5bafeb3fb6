"""`keep` edits the config's `protect`, and nothing else in it."""

import pytest

from dua_clean import api
from fixtures import projects
from tests.support.driver import configure, run, sweep

pytestmark = pytest.mark.usefixtures("inline")

CONFIG = '# Mine, café\nprotect = [\n    "~/a",  # patched\n]\n\n[toolchains]  # last\nskip = []\n'


@pytest.mark.parametrize("name", ["plain", "[slug] *", 'quote"\\ #', "$HOME"])
def test_kept_path_stays_and_its_neighbours_do_not(home, name):
    kept, other = projects.node(home / name), projects.node(home / "s x")
    run("keep", name)
    assert "Already" in run("keep", f"./{name}/").stdout and len(run("keep").stdout.splitlines()) == 1
    sweep(home)
    assert kept.exists() and not other.exists()
    api.keep([kept.parent], remove=True)
    assert api.kept() == [] and sweep(home)[kept]["outcome"] == "removed"


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_comments_encoding_and_line_endings_are_spared(home, encoding, ending):
    saved = CONFIG.replace("\n", ending).encode(encoding)
    file = configure(saved)
    run("keep", projects.node(home / "b"))
    assert "# patched" in (text := file.read_text(encoding)) and '"~/b/node_modules"' in text
    run("keep", "--remove", "b/node_modules")
    assert file.read_bytes() == saved


@pytest.mark.parametrize("words", [["missing"], [".", "missing"], ["--remove", "."], ["--remove"]])
def test_bad_path_changes_nothing(words):
    file = configure(CONFIG)
    run("keep", *words, expect=2)
    assert file.read_text() == CONFIG


def test_why_on_a_kept_project_says_so(home):
    project = projects.node(home / "thesis").parent
    run("keep", project)
    assert f"the config protects {project}" in run("why", project).stdout
