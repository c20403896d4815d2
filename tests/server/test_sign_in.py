"""With JupyterLab's pass, the login page leads on only to a page of this Airflow."""

import httpx
import pytest

from lab.workspace.browser_pass import Passes


@pytest.mark.parametrize(
    ("wanted", "is_followed"),
    [
        ("/dags/a?try_number=1", True),
        ("{url}/dags/a", True),
        ("{url}.other.test/", False),
        ("https://other.test/", False),
        ("//other.test", False),
        ("/\\other.test", False),
        ("/\t/other.test", False),
        ("", False),
    ],
)
def test_the_login_page_redirects_only_within_airflow(af, wanted, is_followed):
    state = af.workspace.state
    passes = Passes(state.secrets.api)
    wanted = wanted.format(url=state.url)
    with httpx.Client(cookies={passes.cookie: passes.issue()}, trust_env=False) as browser:
        assert browser.get(f"{state.url}/api/v2/dags").is_success
        reply = browser.get(f"{state.url}/auth/login", params={"next": wanted})
    assert reply.headers["location"] == (wanted if is_followed else "/")
