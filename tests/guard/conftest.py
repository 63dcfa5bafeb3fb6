import pytest

from fixtures import projects


@pytest.fixture
def web(home):
    """The node_modules of a project that is also reached through a link, `~/alias/web`."""
    (home / "alias").symlink_to("code")
    return projects.node(home / "code/web")
