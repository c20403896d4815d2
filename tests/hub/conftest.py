"""One real JupyterHub, built and started as docs/hub.md says."""

import pytest

from tests.hub.classroom import Hub, chromium


@pytest.fixture(scope="session")
def hub():
    with Hub().running() as made:
        yield made


@pytest.fixture(scope="module")
def new_page():
    with chromium() as opener:
        yield opener
