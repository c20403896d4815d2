import socket

import pytest

from tests.gate.inside import mock


@pytest.fixture(scope="session", autouse=True)
def _mock():
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w", "docker"))]:
        pytest.exit("These tests run only in the network namespace that test_gate.py makes.")
    mock.serve()


@pytest.fixture
def seen():
    mock.seen.clear()
    return mock.seen
