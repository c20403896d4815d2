"""The supplier's API, with the addresses that the course hands to a connection."""

import httpx
import pytest

from lab import BadInput
from lab.course import shop
from lab.course.layout import workspace_at
from lab.workspace.state import Secrets

DAY = {"day": "2022-10-02"}


@pytest.fixture
def served(server, tmp_path):
    """A workspace whose inbox is the test's server."""
    workspace = workspace_at(tmp_path)
    workspace.remember(inbox_port=server.port, secrets=Secrets(inbox=server.secret))
    return workspace


def test_prices_depend_on_the_account_and_the_day_alone(server, served):
    def prices(account, day):
        url = f"{shop.supplier_uri(served, account)}/supplier/prices"
        return server.http.get(url, params={"day": day}).raise_for_status().json()

    first = prices("shop", "2022-10-02")
    assert list(first) == ["bagel", "beans", "cake", "coffee", "tea"]
    assert prices("shop", "2022-10-02") == first
    assert prices("shop", "2022-10-03") != first
    assert prices("airport", "2022-10-02") != first


def test_a_token_opens_its_own_account_and_nothing_else(server, served):
    token = httpx.URL(shop.supplier_uri(served, "shop")).password
    url = f"{server.url}/supplier/prices"
    for login in (
        None,
        ("shop", ""),
        ("airport", token),
        ("shop", server.secret),
        ("가게", "열쇠"),
    ):
        assert server.http.get(url, params=DAY, auth=login).status_code == 401
    bearer = {"Authorization": f"Bearer {token}"}
    assert server.http.get(url, params=DAY, headers=bearer).status_code == 401
    assert server.http.get(f"{server.url}/messages", headers=bearer).status_code == 403


@pytest.mark.parametrize(
    ("method", "path", "status", "words"),
    [
        ("POST", "prices?day=2022-10-02", 405, "with GET"),
        ("GET", "prices", 400, "Name the day"),
        ("GET", "prices?day={{ ds }}", 400, "Name the day"),
        ("GET", "price", 404, "only /supplier/prices"),
    ],
)
def test_a_wrong_request_is_told_what_is_wrong(server, served, method, path, status, words):
    answer = server.http.request(method, f"{shop.supplier_uri(served, 'shop')}/supplier/{path}")
    assert (answer.status_code, words in answer.text) == (status, True)


def test_a_cell_does_not_show_the_token(server, served):
    assert repr(shop.supplier_uri(served, "shop")) == f"'http://shop:***@127.0.0.1:{server.port}'"


@pytest.mark.parametrize("account", ["", "two words", "a:b@c", None])
def test_an_account_is_a_plain_name(served, account):
    with pytest.raises(BadInput, match="is not a valid name"):
        shop.supplier_uri(served, account)
