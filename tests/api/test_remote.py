"""What `lab.connect` says before any Airflow has answered."""

import pytest

import lab
from lab.workspace.state import free_port

LOGIN = {"username": "admin", "password": "Zq8-unshown-4k"}


@pytest.mark.parametrize("url", ["localhost:8080", "", "ftp://localhost", "http://", None, 8080])
def test_what_is_no_address_gets_an_example(url):
    with pytest.raises(lab.BadInput, match="not an http or https address") as error:
        lab.connect(url, **LOGIN)
    assert "http://localhost:8080" in error.value.next_step


def test_a_login_in_the_address_is_refused_and_not_repeated():
    with pytest.raises(lab.BadInput, match="The URL contains a login") as error:
        lab.connect("http://admin:abc@127.0.0.1:1")
    assert "abc" not in str(error.value)


def test_a_closed_port_is_named_at_once():
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(lab.NotRunning, match=f"No Airflow answers at {url}.\n  ConnectError"):
        lab.connect(url, **LOGIN)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"token": "a.b.c", **LOGIN}, "were both given"),
        ({"token": "a.b\n.c"}, "contains a line break"),
        ({"token": "토큰"}, "an invalid character"),
        ({"username": "admin", "password": 1234}, "is not a string"),
        ({"read_only": "False", **LOGIN}, "neither True nor False"),
    ],
)
def test_a_login_that_cannot_work_is_refused(options, words):
    with pytest.raises(lab.BadInput, match=words):
        lab.connect("http://127.0.0.1:1", **options)
