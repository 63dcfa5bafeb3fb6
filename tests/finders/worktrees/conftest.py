import pytest

from fixtures import worktrees
from fixtures.build import git


@pytest.fixture
def main(home):
    """A main checkout with a remote."""
    return worktrees.cloned(home / "code/app", home.parent / "origin.git")


@pytest.fixture
def merged(main):
    """A worktree whose branch was merged."""
    top = worktrees.with_commit(main, "merged")
    git(main, "merge", "-q", "--no-ff", "-m", "Merge", "merged")
    return top
