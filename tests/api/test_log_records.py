import pytest

from lab.api.log_entries import Error, Frame


@pytest.mark.parametrize(
    "library",
    [
        "/usr/lib/python3.12/json/decoder.py",
        "<frozen importlib._bootstrap>",
        ".venv/lib/python3.11/site-packages/httpx/_client.py",
        "venv/lib/python3.13/site-packages/httpx/_client.py",
        "lab/server/guards/slack.py",
    ],
)
def test_an_errors_place_is_the_authors_innermost_line(library):
    files = [library, "dags/orders.py", "plugins/lib/helper.py", library]
    error = Error("ValueError", "", tuple(Frame(file, 1, "f") for file in files))
    assert error.place.file == "plugins/lib/helper.py"
